"""Code that nothing seems to use. Deleting live code is the costly mistake, so doubt keeps it.

The graph proposes, and the text of the repository has a veto: it sees export lists, templates,
settings and names in strings.
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Callable
from functools import cache, cached_property, partial
from pathlib import Path

from stratagraph.errors import StrataError
from stratagraph.model.languages import DOCUMENTS, language_of, traits_of
from stratagraph.query.graph import Graph, Node
from stratagraph.query.hierarchy import variants
from stratagraph.query.results import Page, Window
from stratagraph.query.texts import NOT_TEXT, PROSE, Texts, spans
from stratagraph.store import reader

_EXTENDS = ("INHERITS", "IMPLEMENTS")
_USES = ("CALLS", "MAY_CALL", "REFERENCES", "USES_TYPE", "TRIGGERS", *_EXTENDS)
# Any other annotation may hand its symbol to a framework.
_INERT_ANNOTATIONS = {"staticmethod", "classmethod", "property", "dataclass", "SuppressWarnings"}
_INERT_ANNOTATIONS |= {"inline", "must_use", "cold", "derive"}
# Names that a runtime or a tool looks for.
_CONVENTIONAL = re.compile(
    r"__\w+__|_\w+_|_|main|Main|init|default|Program|Startup|Meta|Config|serialVersionUID"
    r"|(read|write)(Object|Resolve|Replace)\w*|finalize|Finalize|pytest_\w+|__unittest|_repr_\w+"
)
_GENERATED = re.compile(r"(\.pb\.go|_pb2(_grpc)?\.pyi?|\.g\.cs|\.[dD]esigner\.cs|\.d\.ts)$")
# A class that is named so stands in for a library's object, and has the methods that it calls.
_STAND_IN = re.compile(r"Wrap|Adapter|Proxy|Shim|Dummy|Fake|Null|Noop|NoOp")
_BASES = re.compile(r"\b(?:extends?|implements|include|prepend)\b| < |[,:(]")
_WORD_BYTES = bytes(c if chr(c).isalnum() or c == 95 or c > 127 else 32 for c in range(256))
_SHORTEST_PREFIX = 2
_AFTER_QUALIFIER = re.compile(rb"(?<=\w[.:\\]|::|\\\\)")
_QUOTE, _WORD_END = re.compile(b"[\"']"), re.compile(rb"\b")


def unused(graph: Graph, texts: Texts, public: bool, window: Window) -> Page[Node]:
    """`public` also lists what is exported, which other repositories may use."""
    statement = Path(__file__).with_name("unused.sql").read_text(encoding="utf-8")
    unresolved = reader.unresolved_names(graph.connection)
    bundles = reader.bundles(graph.connection)
    idle = {node for (node,) in graph.connection.execute(statement)}
    found = [
        node
        for node in graph.load(idle)
        if node.name not in unresolved
        and node.path not in bundles
        and (public or not _is_exported(node))
        and not _is_implicit(node)
    ]
    found = [
        node
        for node in found
        if not _may_be_hook(graph, node)
        and not _has_live_part(graph, node)
        and not _has_used_twin(graph, node, idle)
    ]
    mentioned = _mentioned(graph, texts, found, public) if found else set()
    found = [n for n in found if n.id not in mentioned and not _is_needed_in_text(texts, n)]
    inside = graph.closure([node.id for node in found], ("CONTAINS",), inward=False)
    return Page.of(sorted((n for n in found if n.id not in inside), key=lambda n: n.order), window)


def _is_exported(node: Node) -> bool:
    """With no access control, a name is exported by a mention of it, which the text shows."""
    is_visible = node.props.get("visibility") in ("public", "protected", "export")
    by_mention = traits_of(node.language).has_no_access_control and node.kind != "Member"
    return is_visible and not by_mention


def _is_implicit(node: Node) -> bool:
    props, is_needed_anyway = node.props, traits_of(node.language).is_needed_anyway
    return bool(
        node.is_constructor
        or props.get("is_generated")
        or _is_registered(node)
        or "override" in (props.get("signature") or "").split()
        or not node.name.isidentifier()
        or (is_needed_anyway and is_needed_anyway(node.name, props))
        or _CONVENTIONAL.fullmatch(node.name)
        or _GENERATED.search(node.path or "")
        or re.search(traits_of(node.language).hook_paths, f"/{node.path}")
    )


def _is_needed_in_text(texts: Texts, node: Node) -> bool:
    is_needed = traits_of(node.language).is_needed_in_text
    return bool(is_needed and is_needed(node.name, node.line or 1, texts.lines(node.path or "")))


def _has_used_twin(graph: Graph, node: Node, idle: set[int]) -> bool:
    """A call reaches only one of the symbols that stand for each other on different platforms."""
    return any(twin.id not in idle for twin in variants(graph, node))


def _is_registered(node: Node) -> bool:
    return node.is_annotated and not _INERT_ANNOTATIONS.issuperset(node.props["annotations"])


def _may_be_hook(graph: Graph, node: Node) -> bool:
    """A base from outside may call a method, or find its subclasses; a serializer reads fields."""
    if node.kind == "Type":
        return _bases_written(node) > 0 and node.props.get("visibility") != "private"
    traits = traits_of(node.language)
    for owner in graph.sources(node, "HAS_METHOD", "HAS_MEMBER"):
        if node.kind == "Member" and (
            node.props.get("visibility") != "private" or owner.props.get("annotations")
        ):
            return True
        if owner.props.get("form") in ("object", "enum", "interface"):
            return True
        if traits.is_duck_typed and _STAND_IN.search(owner.name):
            return True
        if traits.has_implicit_interfaces and node.props.get("visibility") == "public":
            return True  # it may satisfy an interface from outside
        is_visible = node.props.get("visibility") != "private" or traits.has_no_access_control
        if is_visible and (_is_registered(owner) or _has_base_from_outside(graph, owner)):
            return True
    return False


def _has_base_from_outside(graph: Graph, type_: Node) -> bool:
    """Its subtypes' other bases count too, since it may be a mixin."""
    answers: dict[int, bool] = graph.shared.setdefault("bases from outside", {})
    if type_.id not in answers:
        family = {type_.id} | graph.closure([type_.id], _EXTENDS, inward=True)
        family |= graph.closure(family, _EXTENDS, inward=False)
        known = Counter(edge.src for edge in graph.edges_from(family, _EXTENDS))
        answers[type_.id] = any(_bases_written(n) > known[n.id] for n in graph.load(family))
    return answers[type_.id]


def _bases_written(type_: Node) -> int:
    """At least as many as there are."""
    return len(_BASES.findall(type_.props.get("signature") or ""))


def _has_live_part(graph: Graph, node: Node) -> bool:
    """A class may be named nowhere, and still hold `main`, a handler or an extension method."""
    if node.kind != "Type":
        return False
    parts = graph.closure([node.id], ("CONTAINS", "HAS_METHOD"), inward=False)
    edges = graph.edges_into(parts, (*_USES, "SUBSCRIBED_BY", "DELIVERS_TO"))
    return any(edge.src not in parts and edge.src != node.id for edge in edges) or any(
        part.name in ("main", "Main")
        or _is_registered(part)
        or "(this " in (part.props.get("signature") or "")
        for part in graph.load(parts)
    )


def _mentioned(graph: Graph, texts: Texts, candidates: list[Node], public: bool) -> set[int]:
    """Those whose name stands anywhere that neither they nor a namesake account for."""
    by_word: dict[bytes, list[Node]] = defaultdict(list)
    for node in candidates:
        name = node.name.encode()
        by_word[name].append(node)
        # As in `getattr(self, "visit_" + kind)`.
        for end in re.finditer(b"_", name[:-1]):
            if end.start() >= _SHORTEST_PREFIX:
                by_word[name[: end.end()]].append(node)
    paths_of = cache(partial(_paths_of, graph))
    by_class = _methods_by_class(graph, candidates)
    is_wanted = (by_word.keys() | by_class.keys()).__contains__
    mentioned: set[int] = set()
    for file in graph.of_kind("File"):
        path = file.path or ""
        is_prose = path.endswith(PROSE)
        if NOT_TEXT.search(path) or (is_prose and public):
            continue
        data = _searchable_bytes(texts, file)
        counts = Counter(filter(is_wanted, _words(data)))
        if not (is_prose or _is_test_file(path)):
            for word in by_class.keys() & counts:
                if _is_loaded_by_name(data, word, path):
                    mentioned.update(by_class.pop(word))
        declaring = _DeclaringFile(graph, texts, path)
        for word in by_word.keys() & counts:
            for node in by_word[word]:
                if node.id in mentioned or (is_prose and node.props.get("visibility") != "public"):
                    continue
                if word != node.name.encode() or not (
                    declaring.explains(node, counts[word])
                    if path == node.path
                    else _means_namesake(node, path, paths_of)
                ):
                    mentioned.add(node.id)
            by_word[word] = [node for node in by_word[word] if node.id not in mentioned]
    return mentioned


def _methods_by_class(graph: Graph, candidates: list[Node]) -> dict[bytes, set[int]]:
    """The methods that need no base class to be called, by the name of each class that has them."""
    found: dict[bytes, set[int]] = defaultdict(set)
    for node in candidates:
        if traits_of(node.language).is_duck_typed and node.props.get("visibility") != "private":
            owners = graph.source_ids([node.id], ("HAS_METHOD",))
            for owner in graph.load(owners | graph.closure(owners, _EXTENDS, inward=True)):
                found[owner.name.encode()].add(node.id)
    return found


def _is_test_file(path: str) -> bool:
    language = language_of(path)
    return language is not None and language.is_test(path)


def _is_loaded_by_name(data: bytes, name: bytes, path: str) -> bool:
    """As `"auth.Backend"` in the settings. What loads that class may call any of its methods."""
    language = language_of(path)
    is_code = language is not None and language.family != DOCUMENTS
    end = _QUOTE if is_code else _WORD_END
    start = data.find(name)  # a pattern for each name would take longer to compile than to run
    while start >= 0:
        if _AFTER_QUALIFIER.match(data, start) and end.match(data, start + len(name)):
            return True
        start = data.find(name, start + 1)
    return False


def _searchable_bytes(texts: Texts, file: Node) -> bytes:
    try:
        data = texts.data(file)
        if b"\0" in data:  # perhaps UTF-16
            data = "\n".join(texts.lines(file.path or "")).encode()
    except StrataError:
        if texts.is_away:
            raise
        return b""  # a link or a huge file
    return data


def _words(data: bytes) -> list[bytes]:
    return data.translate(_WORD_BYTES).split()


class _DeclaringFile:
    """Read at most once, however many candidates it declares."""

    def __init__(self, graph: Graph, texts: Texts, path: str) -> None:
        self._graph, self._texts, self._path = graph, texts, path

    def explains(self, node: Node, mentions: int) -> bool:
        """Whether all the file's mentions of a symbol are inside it, or only declare it."""
        if mentions == 1:
            return True
        span, declarations = self._spans[node.id], traits_of(node.language).declarations
        first, end = span.start - 1, span.stop - 1
        own = self._lines[first:end]
        if declarations:
            others = [line for line in self._lines[:first] + self._lines[end:] if node.name in line]
            own += [" ".join(re.findall(declarations, line)) for line in others]
        return _words("\n".join(own).encode()).count(node.name.encode()) >= mentions

    @cached_property
    def _lines(self) -> list[str]:
        return self._texts.lines(self._path)

    @cached_property
    def _spans(self) -> dict[int, range]:
        return spans(self._graph.symbols_in(self._path), self._lines)


def _means_namesake(node: Node, path: str, paths_of: Callable[[str], set[str | None]]) -> bool:
    """Whether another file's mention of the name is that of another symbol."""
    traits = traits_of(node.language)
    is_part = node.qualified_name != node.name
    if is_part and (traits.is_duck_typed or traits.has_implicit_interfaces):
        return False
    if traits.has_conditional_namesakes:
        return False  # another platform's build may mean this one, and not its namesake
    return path in paths_of(node.name)


def _paths_of(graph: Graph, name: str) -> set[str | None]:
    """The files that declare or use a symbol of that name."""
    named = graph.select("name = ?", name)
    users = graph.load(graph.source_ids([n.id for n in named], _USES))
    return {each.path for each in named + users}
