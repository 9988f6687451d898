"""What lies behind a call's static target: constructors, and which calls are dispatched."""

from __future__ import annotations

from posixpath import dirname, join, split

from stratagraph.model.languages import language_of
from stratagraph.query.graph import SYMBOL_KINDS, Edge, Graph, Node

_ByQualifiedName = dict[str, list[tuple[int, str]]]


def constructors(graph: Graph, type_: Node) -> set[int]:
    """Those that building the type may run first: its own, else its nearest base's."""
    level, seen = [type_], {type_.id}
    while level:
        if found := {each for node in level for each in _own_constructors(graph, node)}:
            return found
        level = [n for node in level for n in graph.targets(node, "INHERITS") if n.id not in seen]
        seen.update(node.id for node in level)
    return set()


def constructed_types(graph: Graph, constructor: int) -> set[int]:
    """Its type, and the subtypes that have no constructor of their own."""
    found: set[int] = set()
    level = graph.source_ids([constructor], ("HAS_METHOD",))
    while level:
        found |= level
        subtypes = graph.source_ids(level, ("INHERITS",)) - found
        level = {n.id for n in graph.load(subtypes) if not _own_constructors(graph, n)}
    return found


def is_abstract(graph: Graph, method: Node) -> bool:
    owners = graph.sources(method, "HAS_METHOD")
    in_interface = any(owner.props.get("form") == "interface" for owner in owners)
    return in_interface or bool(method.props.get("is_abstract"))


def count_implementations(graph: Graph, method: Node) -> int:
    """How many methods outside tests a call of this one may run, itself included."""
    counts: dict[int, int] = graph.shared.setdefault("implementations", {})
    if method.id not in counts:
        below = graph.load(graph.closure([method.id], ("OVERRIDES",), inward=True))
        own = not is_abstract(graph, method)
        counts[method.id] = own + sum(not each.is_test for each in below)
    return counts[method.id]


def variants(graph: Graph, node: Node) -> list[Node]:
    """The symbols that stand in its place in a build for another platform or with other options."""
    language = language_of(node.path or "")
    if language is None or node.kind not in SYMBOL_KINDS:
        return []
    keys = _keys_of_namesakes(graph, node)
    if len(keys) < 2:
        return []
    folder, name = split(node.path or "")

    def namesakes(start: str) -> list[Node]:
        found = graph.load(n for n, key in keys if key.startswith(start) and n != node.id)
        if not language.namespaces_by_folder:  # there, a variable may stand for a function
            found = [each for each in found if each.kind == node.kind]
        return sorted((n for n in found if n.language == node.language), key=lambda n: n.order)

    if language.namespaces_by_folder:
        return [each for each in namesakes(folder) if dirname(each.path or "") == folder]
    if language.traits.has_conditional_namesakes or _is_actual(node):
        return [each for each in namesakes("") if each.project == node.project]
    # In the same file, or as in `map.ios.ts` and `map.android.ts`.
    found = namesakes(join(folder, name.partition(".")[0]) + ".")
    return [each for each in found if _with_overload(each) == _with_overload(node)]


def _keys_of_namesakes(graph: Graph, node: Node) -> list[tuple[int, str]]:
    """The id and the key of each node with its qualified name, itself included."""
    known: dict[str, _ByQualifiedName] = graph.shared.setdefault("namesakes", {})
    if node.name not in known:  # asked once for the thousands that may be named `Meta`
        found: _ByQualifiedName = {}
        statement = "SELECT id, key, qualified_name FROM nodes WHERE name = ?"
        for each, key, qualified_name in graph.connection.execute(statement, (node.name,)):
            found.setdefault(qualified_name, []).append((each, key))
        known[node.name] = found
    return known[node.name].get(node.qualified_name or "", [])


def _with_overload(node: Node) -> str:
    return node.key.partition("::")[2].partition("#")[0]


def _is_actual(node: Node) -> bool:
    if "actual " not in node.props_json:
        return False
    return "actual" in (node.props.get("signature") or "").partition("(")[0].split()[:-1]


def is_super_call(graph: Graph, edge: Edge) -> bool:
    """An override that calls, on itself, the method that it overrides. That is not dispatched."""
    return (
        '"this"' in edge.props_json
        and graph[edge.src].name == graph[edge.dst].name
        and edge.dst in graph.closure([edge.src], ("OVERRIDES",), inward=False)
    )


def _own_constructors(graph: Graph, type_: Node) -> list[int]:
    return [method.id for method in graph.targets(type_, "HAS_METHOD") if method.is_constructor]
