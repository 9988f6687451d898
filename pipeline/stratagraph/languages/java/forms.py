"""What Java's facts add to the common model."""

from typing import Final

from stratagraph.model.facts import FIRST_FREE_FLAG

# Tags of Special expressions.
ARRAY: Final = "[]"  # element type
CLASS_OF: Final = "class"  # type: `T.class`
TYPE_OF: Final = "typeof"  # value: the type of a `var`
WILDCARD: Final = "?"
ALL_OF: Final = "&"  # *types
CASE: Final = "case"  # the label as a member of the selector, the label as a name
REFERENCE: Final = "::"  # a Member that names a method, or a type for `T::new`
REFERENCE_IN: Final = "::in"  # a REFERENCE, the context that picks its overload
RESULT_OF: Final = "result"  # a lambda: the context of what it returns

# Keys of `Facts.bindings`, beside the simple name of each imported type.
WILDCARDS: Final = "*"
STATIC_IMPORT: Final = "."  # followed by the member's name, or by WILDCARDS
MODULES: Final = "*module"  # `import module m;`

# Before a module's name, these make the namespaces where its declaration publishes.
EXPORTS: Final = "exports "  # its packages
REQUIRES: Final = "requires "  # the modules that it passes on, with `requires transitive`

NESTED: Final = "<nested>"  # a namespace: the types that other types declare
NESTED_IN_STUBS: Final = frozenset(("Entry", "SimpleEntry", "SimpleImmutableEntry"))

# Flags of a lambda: the results that its body's shape allows. Its `bases` are the contexts
# around its `context`, from the inside out, since a generic call is typed by where it stands.
FITS_VOID: Final = FIRST_FREE_FLAG
FITS_VALUE: Final = FIRST_FREE_FLAG << 1
# Flag of a field.
FINAL: Final = FIRST_FREE_FLAG

ARRAY_CLASS: Final = "$Array"  # in the stub `builtins`

_BASE_PACKAGES = (
    "io lang.ref lang.reflect net util util.concurrent util.concurrent.atomic util.function"
    " util.stream"
)


def usual_exports(module: str) -> list[str]:
    """Those packages of a library's module that have a stub or a rule. Most share its name."""
    if module not in ("java.base", "java.se"):
        return [module]
    base = [f"java.{name}" for name in _BASE_PACKAGES.split()]
    return base if module == "java.base" else [*base, "java.net.http", "java.sql"]
