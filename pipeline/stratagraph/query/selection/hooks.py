"""Tells which symbols the language, a library or a container may run with no call in the source."""

from __future__ import annotations

import re
from collections.abc import Iterable

from stratagraph.model.languages import traits_of
from stratagraph.query.graph import Node

# Any other annotation may hand its symbol to a framework.
_INERT = frozenset(
    """staticmethod classmethod abstractmethod overload override final contextmanager wraps cache
    lru_cache asynccontextmanager dataclass total_ordering runtime_checkable deprecated Deprecated
    Override SuppressWarnings SafeVarargs Nullable NonNull NotNull Nonnull JvmStatic JvmOverloads
    Obsolete MethodImpl Pure inline must_use cold derive allow cfg doc property setter
    cached_property""".split()  # noqa: SIM905
)
_BRACKETS = re.compile(r"<[^<>]*>|\[[^\[\]]*\]")
_EMPTY_BASES = re.compile(r"\b(?:Generic|Protocol|ABC|object|metaclass *=[^,)]*)(?=\s*[,)])")
_BASE = re.compile(r"(?:\b(?:extends|implements)\b| < |[,:(])\s*(?![\w.]*\.\s*[,)])[A-Za-z_\\]")


def is_registered(node: Node, ignored: Iterable[str] = ()) -> bool:
    if not node.is_annotated:
        return False
    return bool(set(node.props.get("annotations") or ()).difference(_INERT, ignored))


def is_special(node: Node) -> bool:
    """The language or its standard library calls it: an operator, a marshaller, a finalizer."""
    name = node.name.partition("/")[0]
    is_named = re.fullmatch(traits_of(node.language).special_methods, node.name)
    return bool(is_named) or not name.rstrip("?!").lstrip("#$").isidentifier()


def fulfils_foreign_method(node: Node) -> bool:
    """For a method that overrides nothing in the repository: it says that it overrides."""
    props, is_needed_anyway = node.props, traits_of(node.language).is_needed_anyway
    return bool(
        "override" in (props.get("signature") or "").partition("(")[0].split()
        or {"Override", "override"}.intersection(props.get("annotations") or ())
        or (is_needed_anyway and is_needed_anyway(node.name, props))
    )


def bases_written(type_: Node) -> int:
    """How many its header names, of those that may call its methods."""
    header, count = type_.props.get("signature") or "", 1
    while count:
        header, count = _BRACKETS.subn("", header)
    return len(_BASE.findall(_EMPTY_BASES.sub("", header)))


def is_only_declared(user: Node, type_: Node) -> bool:
    """Whether a use of a type is an annotation in the user's header, which makes no object."""
    header = user.props_json.partition('"signature":')[2].partition(',"visibility"')[0]
    before, name, _ = header.rpartition(type_.name)
    return bool(name) and user.kind != "Type" and not re.search(r"=\s*[\w.]*$", before)
