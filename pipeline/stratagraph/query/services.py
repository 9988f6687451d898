"""Endpoints, requests, topics, the lineage of tables, and dependencies."""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple

from stratagraph.query.column_flow import column_flow
from stratagraph.query.graph import Edge, Graph, Node, location
from stratagraph.query.names import UnknownName, check_text, matches, near_names
from stratagraph.query.results import Page, Window
from stratagraph.query.tables import some_of


class Services:
    """Names the service of a node: its project, else the folder that an endpoint calls its own."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph

    def of(self, node: Node) -> str:
        if node.kind == "Endpoint" and (service := node.props.get("service")):
            return str(service)
        if node.project:
            return node.project
        return self.at(node.path or "")

    def at(self, path: str) -> str:
        """The service of a file."""
        file = self._graph.file(path)
        return (file and file.project) or self.of_loose(path)

    def of_loose(self, path: str) -> str:
        """The service of a file that is in no project."""
        around = (folder for folder in self._folders if path.startswith(f"{folder}/"))
        return next(around, path.partition("/")[0] if "/" in path else ".")

    @cached_property
    def _folders(self) -> list[str]:
        endpoints = self._graph.of_kind("Endpoint")
        named = {node.props.get("service") or "." for node in endpoints if not node.project}
        return sorted(named, key=lambda folder: (-len(folder), folder))


class Route(NamedTuple):
    node: Node
    service: str
    handlers: list[Node]
    senders: list[Node]
    only_in: str | None = None
    """Where its service has a spec that disagrees with the code: `spec` or `code`."""

    def cells(self) -> dict[str, object]:
        is_inferred = self.node.props.get("origin") == "inferred"
        note = f"only in the {self.only_in}" if self.only_in else "inferred" * is_inferred
        return {
            "endpoint": self.node.name,
            "service": self.service,
            "handler": some_of([node.label for node in self.handlers]),
            "senders": len(self.senders) or "",
            "note": note,
            "location": self.node.location,
        }


class Request(NamedTuple):
    node: Node
    service: str
    status: str
    sender: Node | None
    endpoints: list[Node]

    def cells(self) -> dict[str, object]:
        reached = [f"{node.props.get('service')} {node.name}" for node in self.endpoints]
        return {
            "request": self.node.name,
            "from": self.service,
            "status": self.status,
            "to": some_of(reached) or self.node.props.get("miss") or self.node.props.get("host"),
            "location": self.node.location,
        }


class Party(NamedTuple):
    """A function on one side of a topic."""

    node: Node
    service: str
    line: int | None
    message: str | None
    """The key of the message's Type on this side."""
    is_test: bool


class TopicUse(NamedTuple):
    node: Node
    publishers: list[Party]
    subscribers: list[Party]

    def cells(self) -> dict[str, object]:
        props = self.node.props
        first = next(iter(self.publishers + self.subscribers), None)
        return {
            "topic": self.node.name,
            "on": " ".join(filter(None, (props.get("system"), props.get("exchange")))),
            "published by": some_of([party.service for party in self.publishers]) or "-",
            "subscribed by": some_of([party.service for party in self.subscribers]) or "-",
            "location": location(first.node.path, first.line) if first else self.node.location,
        }


class Access(NamedTuple):
    data: Node
    """The Table or the Column."""
    access: str
    """read, write, or maps: `node` is then the Type that is mapped to the table. A column's way on:
    serves, for an Endpoint that gives it, and receives, for code that reads it of the response.
    """
    node: Node
    service: str
    line: int | None
    queries: list[str]

    def cells(self) -> dict[str, object]:
        sql = " ".join("; ".join(self.queries).split())
        return {
            "data": self.data.key.partition(":")[2],
            "access": self.access,
            "service": self.service,
            "by": self.node.label,
            "location": location(self.node.path, self.line),
            "query": sql if len(sql) <= 100 else f"{sql[:97]}...",
        }


class Dependency(NamedTuple):
    project: Node
    on: Node
    version: str | None

    def cells(self) -> dict[str, object]:
        return {
            "project": self.project.name,
            "depends on": self.on.name,
            "kind": self.on.kind,
            "version": self.version,
            "location": self.project.location,
        }


def endpoints(
    graph: Graph, text: str, service: str | None, window: Window, drift: bool = False
) -> Page[Route]:
    services = Services(graph)
    found = _chosen(graph, services, "Endpoint", text, service)
    with_spec = {services.of(node) for node in graph.of_kind("Endpoint") if "spec" in node.props}

    def only_in(node: Node) -> str | None:
        if "spec" in node.props:
            return "spec" if node.path == node.props["spec"] else None
        is_http = node.props.get("route", "").startswith("/") and not node.name.startswith("RPC ")
        return "code" if is_http and not node.is_test and services.of(node) in with_spec else None

    if drift:
        found = list(filter(only_in, found))
    routes = [
        Route(
            node,
            services.of(node),
            graph.targets(node, "TRIGGERS"),
            [n for n in graph.sources(node, "CALLS_ENDPOINT") if n.kind != "ExternalService"],
            only_in(node),
        )
        for node in window.cut(found)
    ]
    return Page(routes, len(found), window.offset)


def requests(
    graph: Graph, text: str, service: str | None, status: str | None, window: Window
) -> Page[Request]:
    services = Services(graph)
    found = _chosen(graph, services, "ExternalService", text, service)
    found = [node for node in found if status in (None, node.props.get("status"))]
    items = [
        Request(
            node,
            services.of(node),
            node.props.get("status", "unknown"),
            next(iter(graph.targets(node, "CALLED_BY")), None),
            graph.targets(node, "CALLS_ENDPOINT"),
        )
        for node in window.cut(found)
    ]
    return Page(items, len(found), window.offset)


def topics(graph: Graph, text: str, window: Window) -> Page[TopicUse]:
    services = Services(graph)

    def parties(topic: Node, kind: str) -> list[Party]:
        found = [party(edge, graph[edge.dst]) for edge in graph.edges_from([topic.id], [kind])]
        return sorted(found, key=lambda each: (each.is_test, each.node.order))

    def party(edge: Edge, node: Node) -> Party:
        is_test = bool(edge.prop("is_test")) or node.is_test
        return Party(node, services.of(node), edge.line or node.line, edge.prop("message"), is_test)

    found = [node for node in graph.of_kind("Topic") if text.lower() in node.name.lower()]
    found.sort(key=lambda node: (node.name, node.key))
    items = [
        TopicUse(node, parties(node, "PUBLISHED_BY"), parties(node, "SUBSCRIBED_BY"))
        for node in window.cut(found)
    ]
    return Page(items, len(found), window.offset)


def lineage(graph: Graph, name: str, window: Window) -> Page[Access]:
    """Who writes, reads and maps a table or a column, in every database that has one so named."""
    subject, services = _data_named(graph, name), Services(graph)
    found = []
    for data in subject:
        table = graph.sources(data, "CONTAINS")[0] if data.kind == "Column" else data
        for edge in graph.edges_from([data.id], ["QUERIED_BY"]):
            user = graph[edge.dst]
            queries = [t for t in _statements_of(graph, user) if table.name.lower() in t.lower()]
            access, line = edge.prop("access"), edge.line or user.line
            found.append(Access(data, access, user, services.of(user), line, queries))
        for entity in filter(None, map(graph.by_key, table.props.get("entities") or ())):
            found.append(Access(data, "maps", entity, services.of(entity), entity.line, []))
        if data is not table:
            onward = {(a, n.id, line): n for a, n, line in column_flow(graph, table, data)}
            for (access, _, line), node in onward.items():
                found.append(Access(data, access, node, services.of(node), line, []))
    rank = {"maps": 0, "write": 1, "serves": 3, "receives": 4}
    found.sort(key=lambda a: (a.data.key, a.node.is_test, rank.get(a.access, 2), a.node.order))
    return Page.of(found, window, subject)


def _statements_of(graph: Graph, user: Node) -> list[str]:
    """Kept, since a function is asked about for each table that it uses."""
    known: dict[int, list[str]] = graph.shared.setdefault("statements", {})
    if user.id not in known:
        queries = [each for each in graph.sources(user, "QUERIED_BY") if each.kind == "Query"]
        known[user.id] = [query.props.get("text", "") for query in queries]
    return known[user.id]


def dependencies(graph: Graph, name: str | None, reverse: bool, window: Window) -> Page[Dependency]:
    """What a project depends on. For a package, or in `reverse`, the projects that depend on it."""
    kinds = ("Project", "Package")
    subject = graph.of_kind("Project") if name is None else matches(graph, name, kinds)
    if name is not None and not subject:
        raise UnknownName(name, near_names(graph, name, kinds), "no Project or Package")
    inward = [node.id for node in subject if reverse or node.kind == "Package"]
    edges = graph.edges_into(inward, ["DEPENDS_ON"])
    edges += graph.edges_from([] if reverse else [node.id for node in subject], ["DEPENDS_ON"])
    graph.load(end for edge in edges for end in (edge.src, edge.dst))
    found = [Dependency(graph[e.src], graph[e.dst], e.prop("version")) for e in set(edges)]
    found.sort(key=lambda d: (d.project.name, d.project.key, d.on.kind != "Project", d.on.key))
    return Page.of(found, window, subject if name else ())


def package_users(graph: Graph, package: Node) -> list[int]:
    """The code that uses it. Where a file imports it and no use can be told, all of that file."""
    users = graph.sources(package, "USES_PACKAGE")
    told = {node.path for node in users if node.kind != "File"}
    untold = [node.id for node in users if node.path not in told]
    inside = graph.closure(untold, ("CONTAINS",), inward=False)
    return sorted(inside.union(node.id for node in users))


def projects_named(graph: Graph, name: str | None) -> list[Node]:
    """With no name, all of them."""
    found = graph.of_kind("Project") if name is None else matches(graph, name, ["Project"])
    if name is not None and not found:
        raise UnknownName(name, near_names(graph, name, ["Project"]), "no Project")
    return found


def _chosen(
    graph: Graph, services: Services, kind: str, text: str, service: str | None
) -> list[Node]:
    found = [node for node in graph.of_kind(kind) if text.lower() in node.name.lower()]
    if service is not None:
        known = {services.of(node) for node in graph.of_kind(kind) + graph.of_kind("Project")}
        if service not in known:
            from difflib import get_close_matches

            raise UnknownName(service, get_close_matches(service, sorted(known)), "no service")
        found = [node for node in found if services.of(node) == service]
    return sorted(found, key=lambda n: (n.is_test, services.of(n), n.name.split(" ")[::-1], n.key))


def _data_named(graph: Graph, name: str) -> list[Node]:
    """A key, or `[DATABASE.][SCHEMA.]TABLE[.COLUMN]` in any case."""
    check_text(name)
    if (node := graph.by_key(name)) and node.kind in ("Table", "Column"):
        return [node]

    def tables(wanted: str) -> list[Node]:
        return [table for table in every if wanted.lower() in _spellings(table)]

    every = graph.of_kind("Table")
    table, _, column = name.rpartition(".")
    found = tables(name) or [
        node
        for each in tables(table)
        for node in graph.targets(each, "CONTAINS")
        if node.name.lower() == column.lower()
    ]
    if not found:
        kind = "Column" if tables(table) else "Table"
        raise UnknownName(name, near_names(graph, name, [kind]), f"no {kind}")
    return sorted(found, key=lambda node: node.key)


def _spellings(table: Node) -> set[str]:
    database, schema = (table.props.get(part) for part in ("database", "schema"))
    prefixes = ("", f"{schema}.", f"{database}.", f"{database}.{schema}.")
    return {f"{prefix}{table.name}".lower() for prefix in prefixes}
