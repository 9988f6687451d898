"""The one model that every language is lowered to.

Facts are a pure function of a file's bytes and hold no path, so they are cached by content hash.
"""

from __future__ import annotations

import struct
from array import array
from collections.abc import Iterator, Sequence
from functools import cache, reduce
from itertools import accumulate, count
from operator import add, or_
from typing import TYPE_CHECKING, Any, Final, Generic, TypeVar

from msgspec import Struct

from stratagraph.model import expressions as ex
from stratagraph.model.gaps import Gap

if TYPE_CHECKING:
    AnyExpression = ex.Expression
else:
    AnyExpression = reduce(or_, ex.KINDS)  # the decoder needs the classes listed

NOTHING: Final = 0  # the index of the unknown expression, in every file
FILE: Final = -1  # in place of a definition's index: the file itself


# Roles of a Site.
CALLED: Final = 0  # a Call or a New
READ: Final = 1  # a name or a member, of a value or a type
WRITTEN: Final = 2  # an Assign
IMPORTED: Final = 3  # what an import brings in
MENTIONED: Final = 4  # as READ, but a function that is named so is not passed on
IMPORTED_LATER: Final = 5  # as IMPORTED, but not when the file is loaded
IMPORTED_FOR_TYPES: Final = 6  # as IMPORTED, but never when the code runs
IMPLIED: Final = 7  # syntax that may call a special method, such as an operator
IMPORT_ROLES: Final = (IMPORTED, IMPORTED_LATER, IMPORTED_FOR_TYPES)

# Kinds of definition.
TYPE: Final = "Type"
FUNCTION: Final = "Function"
FIELD: Final = "Member"

# Flags of a definition.
HIDDEN: Final = 1  # no node: a lambda, an overload's bare signature, an anonymous type
STATIC: Final = 2
ABSTRACT: Final = 4
VIRTUAL: Final = 8
OVERRIDE: Final = 16
ASYNC: Final = 32
TEST: Final = 64
EXTENSION: Final = 128  # its first parameter is the receiver
PARTIAL: Final = 256
GENERATED: Final = 512  # implied by the source, as a record's accessor
FIRST_FREE_FLAG: Final = 1024  # a language's own flags start here

# Flags of a parameter.
OPTIONAL: Final = 1
VARIADIC: Final = 2  # its `type` is that of one argument
KEYWORDS: Final = 4  # takes every other keyword
KEYWORD_ONLY: Final = 8
RECEIVER: Final = 16  # `self`: filled by the object when the function is called on one


class Parameter(Struct, array_like=True, gc=False):
    name: str
    type: int = NOTHING
    default: int = NOTHING
    flags: int = 0
    annotations: tuple[int, ...] = ()


class Definition(Struct, array_like=True, eq=False):
    """A type, function or member. Fields that hold an `int` hold an expression, unless noted."""

    kind: str
    # A Type: class, interface, struct, enum, record, alias, delegate, object, module.
    # A Function: function, method, constructor, property, setter, lambda.
    # A Member: field, property, constant, variable.
    form: str
    name: str
    parent: int  # a definition's index, or FILE
    line: int
    end_line: int
    flags: int = 0
    signature: str = ""
    visibility: str = "public"
    namespace: str | None = None  # set on what other files find by namespace and name
    receiver: str = ""  # the name of its type, for a method that is declared outside it
    overload: str = ""  # what its key adds to its name: `(int,String)`, "`1"
    type: int = NOTHING  # a member's type, a function's result, an alias's target
    values: list[int] = []  # a member's assigned values, a function's returned ones
    parameters: list[Parameter] = []
    type_parameters: list[tuple[str, int]] = []  # name, bound
    bases: list[int] = []
    annotations: list[int] = []  # each a name, or a Call of one
    context: int = NOTHING  # for a lambda: the Call, New, Typed or Assign that gives it its type
    # Set once the whole file is lowered:
    qualified_name: str = ""
    key: str = ""
    slot: int = 0  # the low half of its node's id; when hidden, that of the symbol around it


class Site(Struct, gc=False):
    """A place where an expression is used, and so may become an edge."""

    role: int
    expression: int
    owner: int  # the definition that the edge starts from, or FILE
    line: int


_SITE_BYTES: Final = struct.calcsize("4i")

AnyKind = TypeVar("AnyKind", bound=ex.Expression)
AnyDefinition = TypeVar("AnyDefinition", bound=Definition)


class Facts(Struct, Generic[AnyDefinition], array_like=True):
    definitions: list[AnyDefinition] = []  # a parent comes before its children
    expressions: list[AnyExpression] = []
    # Names of the file's top level that are not definitions: imports, exports, aliases.
    # A language keeps its other lists here too, under keys that are not names, such as "*".
    bindings: dict[str, list[int]] = {}
    published: dict[str, list[str]] = {}  # namespace -> the names that other files find here
    data: dict[str, Any] = {}  # plain values, with no expression or line in them
    packed_sites: bytes = b""
    problem: str | None = None  # why the file was not read in full
    # Set once the whole file is lowered, so that nothing has to look at every expression:
    ops: bytes = b""  # the `number` of each expression's class
    uses: dict[str, list[int]] = {}  # calls and assignments, by the name that each is written with
    gaps: list[Gap] = []  # the limits that lowering hit
    is_bundle: bool = False  # vendored or generated, so its calls and references are not linked

    def indexes(self, *kinds: type[ex.Expression]) -> Iterator[int]:
        """The indexes of the expressions of these classes."""
        # Splitting at their marks passes over all other expressions in one call.
        between = self.ops.translate(_marking(kinds)).split(b"\1")[:-1]
        return map(add, accumulate(map(len, between)), count())

    def each(self, *kinds: type[AnyKind]) -> Iterator[tuple[int, AnyKind]]:
        """The expressions of these classes, each after its index."""
        expressions: list[Any] = self.expressions
        indexes = list(self.indexes(*kinds))
        return zip(indexes, map(expressions.__getitem__, indexes), strict=True)

    def sites(self) -> Iterator[Site]:
        """Inner ones come first: the site of `g()` before that of `f(g())`."""
        numbers = iter(self.site_numbers())
        return map(Site, numbers, numbers, numbers, numbers)

    def site_numbers(self) -> array[int]:
        """The four fields of each site in turn."""
        packed, count = self.packed_sites, len(self.packed_sites) // _SITE_BYTES
        plain = bytearray(len(packed))
        for at in range(_SITE_BYTES):
            plain[at::_SITE_BYTES] = packed[at * count : (at + 1) * count]
        return array("i", plain)

    def set_sites(self, numbers: Sequence[int]) -> None:
        """Keeps every site's first byte, then every second, and so on, which compresses better."""
        plain = struct.pack(f"{len(numbers)}i", *numbers)
        self.packed_sites = b"".join([plain[at::_SITE_BYTES] for at in range(_SITE_BYTES)])


@cache
def _marking(kinds: tuple[type[ex.Expression], ...]) -> bytes:
    return bytes([issubclass(kind, kinds) for kind in ex.KINDS]).ljust(256, b"\0")
