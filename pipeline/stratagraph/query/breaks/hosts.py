"""A host that a deployment no longer declares, and a setting, a gateway or a request still names.

The graph keeps no setting's value, so the files that set them are read again.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from posixpath import dirname

from stratagraph.errors import StrataError
from stratagraph.query.breaks.comparison import Comparison, end_at
from stratagraph.query.changes import Side
from stratagraph.query.contracts import Break, End
from stratagraph.query.edits import Edit, Edits, TextFile
from stratagraph.query.graph import Graph, Node

_KEY = re.compile(r"""\s*(?:-\s+)?(?:export\s+|ENV\s+)?["']?([\w.-]+)["']?\s*[:=]\s*""")
_NO_ADDRESS = ("image", "container_name", "hostname", "name", "FROM")
_YAML = (".yml", ".yaml")


def removed_hosts(change: Comparison) -> Iterator[Break]:
    edits = change.edits
    deployments = [each for each in edits.files if each.old.path.endswith(_YAML)]
    if any(each.removed for each in deployments):
        were, are = (
            {edit.old.path: _declared(side, edit.old.path) for edit in deployments}
            for side in (edits.base, edits.head)
        )
        added = {name for path, hosts in are.items() for name in hosts.keys() - were[path].keys()}
        for edit in deployments:
            old, new = were[edit.old.path], are[edit.old.path]
            for host in sorted(old.keys() - new.keys() - added):
                is_renamed = any(new[name] == old[host] for name in new.keys() - old.keys())
                yield from _named_by_settings(change, host, edit, is_renamed)
    yield from _named_by_code(change)


def _declared(side: Side, path: str) -> dict[str, object]:
    """Compose's services and Kubernetes' Services, each with what it runs or selects.

    An override that only adds to a service declares none.
    """
    from stratagraph.formats.deployments import lower_deployment

    found: dict[str, object] = {}
    with suppress(StrataError):
        facts = lower_deployment("\n".join(side.texts.lines(path)))
        data = facts.data if facts else {}
        for each in data.get("workloads", ()):
            if runs := each.get("context") or each.get("image"):
                found |= dict.fromkeys(each.get("names", ()), (runs, each.get("dockerfile")))
        found |= {each.get("name", ""): each.get("selector") for each in data.get("services", ())}
    return {name: runs for name, runs in found.items() if re.fullmatch(r"\w[\w.-]*", name)}


def _named_by_settings(
    change: Comparison, host: str, edit: Edit, is_renamed: bool
) -> Iterator[Break]:
    edits, path = change.edits, edit.old.path
    if _is_declared_anew(edits, host):
        return
    files = [file for file, _ in edits.files_spelling([host]) if not file.is_source]
    others = [
        f.path for f in files if f.path.endswith(_YAML) and host in _declared(edits.head, f.path)
    ]
    is_kept_beside = any(dirname(each) == dirname(path) for each in others)
    if others and re.search(r"(?m)^include:|\bexternal:", edit.new.text):
        return  # this deployment may take it from the other
    provider = _declaration(edit, host)
    for file in files:
        # Another deployment may still have the host, but this one's own settings cannot reach it.
        is_own = dirname(file.path) == dirname(path) and not is_kept_beside
        is_own = is_own and (file.path == path or "env" in file.path.rpartition("/")[2])
        if others and not (is_own and edit.new.lines):
            continue
        for name, index in _settings_naming(file, host):
            readers = _readers(change, name, file.path)
            if readers is None or not (readers or is_renamed):
                continue  # what is left of a service that was retired, or is no setting
            user = end_at(name, file, index)
            message = f"{path} no longer has the host {host}, which the setting {name} names"
            found = Break("removed-host", message, user, provider, host, subject=host)
            is_lone = not (is_renamed or is_own) or not edit.new.lines
            yield found.doubted("it may now run elsewhere" if is_lone else None)


def _is_declared_anew(edits: Edits, host: str) -> bool:
    """In a form that is not read, such as a template or an `extends`."""
    declaring = re.compile(rf"""\s*(?:- |\w*name: *)?["']?{re.escape(host)}["']?:?\s*""")
    return any(declaring.fullmatch(file.lines[index]) for file, index in edits.added())


def _declaration(edit: Edit, host: str) -> End:
    lines = edit.old.lines
    spelling = [n for n in edit.removed if re.search(rf"(?<![\w-]){re.escape(host)}:?$", lines[n])]
    # A service's own name is indented less than where another depends on it.
    index = min(spelling, key=lambda n: len(lines[n]) - len(lines[n].lstrip()), default=0)
    return end_at(host, edit.old, index, in_base=True)


def _settings_naming(file: TextFile, host: str) -> Iterator[tuple[str, int]]:
    name = re.escape(host)
    address = re.compile(
        rf"(?:(?<!lb:)//|@|(?i:host|server|source)=){name}(?![\w.-])|(?<![\w./-]){name}:(?:\d\d|\$)"
    )
    for index, line in enumerate(file.lines):
        key = _KEY.match(line) if host in line else None
        if key is None or key[1] in _NO_ADDRESS:
            continue
        setting, value = key[1], line[key.end() :]
        if setting == "value":  # Kubernetes has the variable's name on the line above
            setting = file.lines[index - 1].rpartition(":")[2].strip(" \"'")
        is_bare = value.strip(" \"',") == host and re.search(r"(?i)host|addr|server", setting)
        if is_bare or address.search(value):
            yield setting, index


def _readers(change: Comparison, word: str, path: str) -> int | None:
    """How many read what the file sets under that word. None if it is no setting, or they left."""
    counts = []
    for graph in (change.before.graph, change.now.graph):
        file = graph.file(path)
        ending = re.compile(rf"(?i)(?:^|[.:]){re.escape(word).replace('__', '(?:__|[.:])')}$")
        own = [e for e in graph.sources(file, "SET_BY") if ending.search(e.name)] if file else []
        edges = graph.edges_from([each.id for each in own], ["READ_BY"])
        counts.append(sum(not each.prop("is_test") for each in edges))
    is_setting = bool(own) or word.isupper()
    return counts[1] if is_setting and (counts[1] or not counts[0]) else None


def _named_by_code(change: Comparison) -> Iterator[Break]:
    """Requests and gateways whose host led to a service in the base, and leads nowhere now."""
    now, before, edits = change
    removed = " ".join(each.old.lines[index] for each in edits.files for index in each.removed)
    words = set(re.findall(r"[\w.-]+", removed.lower()))
    were, are = (
        [(e.props["host"], e) for e in side.requests if e.props.get("host") in words]
        for side in (before, now)
    )
    hosts = {host for host, each in were if _is_aimed(before.graph, each)}
    hosts -= {host for host, each in are if _is_aimed(now.graph, each)}
    users = [(host, now.sender(each)) for host, each in are if host in hosts]
    targets = {e.props["host"] for e in before.graph.of_kind("Forward") if e.props["services"]}
    for rule in now.graph.of_kind("Forward"):
        if rule.props["host"] in targets and not rule.props["services"] and not rule.is_test:
            users.append((rule.props["host"], now.end(rule)))
    for host, user in users:
        declaring = re.compile(
            rf"""(?i)(?:^\s*|name\W+|\(["']){re.escape(host)}["':,)\s]*(?:$|[,)])"""
        )
        for edit in edits.files:
            # A line that was only rewritten may declare it in a form that is not read.
            is_removed = any(declaring.search(edit.old.lines[index]) for index in edit.removed)
            is_kept = edits.first_added(declaring) is not None
            if is_removed and not is_kept and edit.new.lines:
                message = (
                    f"{edit.old.path} no longer has the host {host},"
                    f" which {user.name} in {user.service} sends to"
                )
                yield Break(
                    "removed-host", message, user, _declaration(edit, host), host, subject=host
                )
                break


def _is_aimed(graph: Graph, request: Node) -> bool:
    edges = graph.edges_from([request.id], ["CALLS_ENDPOINT"])
    is_named = any(edge.prop("match") in ("host", "gateway") for edge in edges)
    return is_named or request.props.get("status") == "broken"
