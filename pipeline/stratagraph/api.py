"""`Index`: every query, fresh and on one whole generation. The CLI and servers present these."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from stratagraph.errors import NoIndex, StrataError
from stratagraph.execution.interpreter import collector_paused
from stratagraph.indexing.freshness import AWAY, FOLLOWS, IN_PROGRESS, refresh_in_turn
from stratagraph.indexing.indexer import Indexer, Paths
from stratagraph.indexing.location import Location, Provenance, index_of_part, locate
from stratagraph.physical.worktree import WorkTree
from stratagraph.query import calls, names
from stratagraph.query.graph import SYMBOL_KINDS, Graph, Node, reading
from stratagraph.query.results import Answer, Page, Window
from stratagraph.scanning.progress import running_scan
from stratagraph.store import reader
from stratagraph.store.database import read_meta
from stratagraph.store.members import load_members

if TYPE_CHECKING:
    from datetime import date

    from duckdb import DuckDBPyConnection

    from stratagraph.cypher.saved import SavedQuery
    from stratagraph.physical.churn import Churn
    from stratagraph.query.base import Sides
    from stratagraph.query.check import Check
    from stratagraph.query.coverage import Coverage
    from stratagraph.query.explanation import Explanation
    from stratagraph.query.frames import Frames
    from stratagraph.query.impact import Focus, Impact
    from stratagraph.query.overview import Overview
    from stratagraph.query.review import Review
    from stratagraph.query.selection.commands import Plan
    from stratagraph.query.service_map import ServiceMap
    from stratagraph.query.services import Access, Dependency, Request, Route, TopicUse
    from stratagraph.query.sources import Entry, Listing
    from stratagraph.query.sql import Rows
    from stratagraph.query.texts import Texts
    from stratagraph.scanning.options import OnProgress, ScanOptions
    from stratagraph.search.results import Embedding, Hits
    from stratagraph.search.searcher import Searcher
    from stratagraph.uses.libraries import Undeclared
    from stratagraph.uses.references import Reference

Name = str | Node
PathLike = str | os.PathLike[str]
Result = TypeVar("Result", bound=Answer)
# Long enough for another thread to look for changes, and too short to sit out a real scan.
_TURN_SECONDS = 0.5
_CODE = (*SYMBOL_KINDS, "File", "Endpoint", "EntryPoint")
_CHANGEABLE = (*_CODE, "Folder", "Topic", "Table", "Column", "Setting", "Package")
Limit = int | None


class Index:
    """Any thread may call any method. An answer is whole unless it is given a `limit`."""

    def __init__(
        self,
        path: PathLike | None = None,
        *,
        root: PathLike | None = None,
        index: PathLike | None = None,
        fresh: bool = True,
    ) -> None:
        whole = locate(path, root, index)
        part = None if root or index else index_of_part(path, whole)
        found, self.folder = part or whole
        self._extent = part and f"this index covers only {found.relative_to(whole.root)}"
        self.fresh = fresh
        self.note: str | None = None
        """Why the last refresh left the index as it was, if it did."""
        self.allow_history: Callable[[Path], None] = lambda repository: None
        """May refuse a repository whose objects complete a checkout or a submodule, by raising."""
        self.allow_member: Callable[[Path, bool], None] = self._stay_in_root
        """The same for the folder of a workspace's member, and whether it is read through git."""
        # An index may come from someone else. What it records never overrules a known root.
        self._knows_root = bool(path or root or not index)
        self.root: Path | None = found
        try:
            recorded = self._provenance.root_for(self.folder)
        except NoIndex:
            if not (fresh and self._knows_root and running_scan(self.folder)):
                raise
            recorded = found  # the first scan is running, and a query may wait for it
        if not self._knows_root:
            self.root = recorded
        self._is_foreign = self.root != recorded and self._provenance.branch is None
        self.indexer = Indexer(Location(self.root or found, self.folder))
        self._turn = threading.Lock()

    def __repr__(self) -> str:
        return f"<stratagraph.Index {str(self.folder)!r}>"

    def refresh(self, paths: Paths = (), options: ScanOptions | None = None) -> str | None:
        """Take in what changed on disk, or only in `paths`. Returns why not, if it could not."""
        if self._is_foreign:
            self.note = AWAY
            return self.note
        has_turn = self._turn.acquire(timeout=_TURN_SECONDS)
        try:
            note = self.indexer.refresh(paths, options)
        except NoIndex:
            if not running_scan(self.folder):
                raise
            note = IN_PROGRESS
        finally:
            if has_turn:
                self._turn.release()
        self.note = note
        return note

    def require_fresh(self, note: str | None) -> None:
        """Refuse a verdict if `note`, from a refresh, says that it would be about other files."""
        if note is None:
            return
        advice = ""
        if note.startswith(FOLLOWS):
            if not (self._knows_root and self.root and (self.root / ".git").exists()):
                return  # there is no work tree that the user could mean
            advice = ", not the work tree: to ask about the branch, give --index without --root"
        raise StrataError(f"no verdict, since the index cannot be refreshed: {note}{advice}")

    def status(self, unresolved: int = 0) -> dict[str, Any]:
        """What the index holds, and whether a scan is writing it. This never refreshes."""
        from stratagraph.indexing.status import index_status

        return index_status(self.folder, unresolved)

    @contextmanager
    def snapshot(self) -> Iterator[Graph]:
        """One whole generation to read as you like; `.connection` is read-only SQLite."""
        self._catch_up()
        with reading(self.folder) as graph:
            yield graph

    def ask(self, query: Callable[[Graph], Result]) -> Result:
        """Run any query on a snapshot, and stamp its answer."""
        with collector_paused():
            return self._answer(query, self._catch_up())

    def find(
        self,
        name: str,
        *,
        kind: str | None = None,
        limit: Limit = None,
        offset: int = 0,
    ) -> Page[Node]:
        """Every node of that name. `*` and `?` make it a pattern, in which case does not count."""
        return self.ask(
            lambda graph: names.find(graph, self._in_root(name), kind, Window(limit, offset))
        )

    def search(
        self,
        query: str,
        limit: Limit = 20,
        offset: int = 0,
        *,
        kind: str | None = None,
        path: str | None = None,
        vectors: bool = True,
        progress: OnProgress = None,
    ) -> Hits:
        """The code that best fits a name or a sentence, in all files or those under `path`.

        The first search builds the text index. Vectors take part once `embed` has made them.
        """
        from stratagraph.search.ranking import Scope

        scope, window = Scope(kind, path and self._in_root(path)), Window(limit, offset)
        search = self._searcher.search
        return self.ask(lambda g: search(g, self.texts(g), query, scope, window, vectors, progress))

    def embed(self, *, scheduler: str | None = None, progress: OnProgress = None) -> Embedding:
        """Give every function and type a vector, with the model that the environment chooses."""
        embed = self._searcher.embed  # for minutes, so the garbage collector stays on
        return self._answer(
            lambda g: embed(g, self.texts(g), scheduler, progress), self._catch_up()
        )

    def update_search(
        self,
        *,
        build_text: bool = False,
        progress: OnProgress = None,
        stop: threading.Event | None = None,
    ) -> None:
        """Bring the text index and the vectors, where they exist, up to the last generation.

        This never scans. `stratagraph.search.follower.Follower` calls it in the background.
        """
        with reading(self.folder) as graph:
            self._searcher.follow(graph, self.texts(graph), build_text, progress, stop)

    def callers(
        self, name: Name, *, depth: int = 1, limit: Limit = None, offset: int = 0
    ) -> Page[calls.Call]:
        """What calls it: directly, through an interface, by a request or by a message.

        It may also be a topic, a table, or a library's function such as `os.Getenv`.
        """
        window = Window(limit, offset)

        def run(graph: Graph) -> Page[calls.Call]:
            try:
                return calls.callers(graph, self._resolve_step(graph, name), depth, window)
            except names.UnknownName:
                from stratagraph.uses.answers import library_callers

                if direct := library_callers(graph, self.folder, str(name)):
                    return calls.callers_from(graph, direct, depth, window)
                raise

        return self.ask(run)

    def references(self, name: Name, *, limit: Limit = None, offset: int = 0) -> Page[Reference]:
        """Every line that names a symbol or a library's function, imports included."""
        from stratagraph.uses.answers import references

        text = self._in_root(name) if isinstance(name, str) else name.key
        window = Window(limit, offset)
        return self.ask(lambda g: references(g, self.folder, self.texts(g), text, window))

    def callees(
        self, name: Name, *, depth: int = 1, limit: Limit = None, offset: int = 0
    ) -> Page[calls.Call]:
        """What it calls, with the implementations and constructors behind those calls."""
        window = Window(limit, offset)
        return self.ask(lambda g: calls.callees(g, self._resolve_step(g, name), depth, window))

    def implementations(self, name: Name, *, limit: Limit = None, offset: int = 0) -> Page[Node]:
        """A type's subtypes or a method's overriders, direct or not."""
        window = Window(limit, offset)
        return self.ask(
            lambda g: calls.implementations(g, self._resolve(g, name, SYMBOL_KINDS), window)
        )

    def path(self, source: Name, target: Name) -> Page[calls.Call]:
        """A shortest chain of calls, requests and messages. Empty if there is none."""
        return self.ask(
            lambda g: calls.call_path(
                g, self.texts(g), *(self._resolve_step(g, n) for n in (source, target))
            )
        )

    def outline(self, name: Name, *, limit: Limit = None, offset: int = 0) -> Page[Entry]:
        """The symbols in a file or a symbol, or a folder's entries."""
        from stratagraph.query.sources import outline

        kinds, window = (*SYMBOL_KINDS, "File", "Folder"), Window(limit, offset)
        return self.ask(lambda g: outline(g, self._resolve(g, name, kinds), window))

    def show(self, name: Name, *, limit: Limit = None, offset: int = 0) -> Listing:
        """The lines of a symbol or a file."""
        from stratagraph.query.sources import show

        window = Window(limit, offset)
        return self.ask(lambda g: show(g, self.texts(g), self._resolve(g, name, _CODE), window))

    def endpoints(
        self,
        text: str = "",
        *,
        service: str | None = None,
        drift: bool = False,
        limit: Limit = None,
        offset: int = 0,
    ) -> Page[Route]:
        """The endpoints whose name holds `text`, with their handlers and senders.

        With `drift`, only those that a service's spec has and its code lacks, or the reverse.
        """
        from stratagraph.query.services import endpoints

        return self.ask(lambda g: endpoints(g, text, service, Window(limit, offset), drift))

    def requests(
        self,
        text: str = "",
        *,
        service: str | None = None,
        status: str | None = None,
        limit: Limit = None,
        offset: int = 0,
    ) -> Page[Request]:
        """Outgoing requests. A `status` is bound, broken, outside or unknown."""
        from stratagraph.query.services import requests

        return self.ask(lambda g: requests(g, text, service, status, Window(limit, offset)))

    def topics(self, text: str = "", *, limit: Limit = None, offset: int = 0) -> Page[TopicUse]:
        """The topics whose name holds `text`, with their publishers and subscribers."""
        from stratagraph.query.services import topics

        return self.ask(lambda g: topics(g, text, Window(limit, offset)))

    def lineage(self, name: str, *, limit: Limit = None, offset: int = 0) -> Page[Access]:
        """Who maps, writes and reads `TABLE` or `TABLE.COLUMN`."""
        from stratagraph.query.services import lineage

        return self.ask(lambda g: lineage(g, name, Window(limit, offset)))

    def deps(
        self,
        name: str | None = None,
        *,
        reverse: bool = False,
        limit: Limit = None,
        offset: int = 0,
    ) -> Page[Dependency]:
        """What projects depend on. For a package, or in `reverse`, who depends on it."""
        from stratagraph.query.services import dependencies

        return self.ask(lambda g: dependencies(g, name, reverse, Window(limit, offset)))

    def unused_packages(
        self, project: str | None = None, *, limit: Limit = None, offset: int = 0
    ) -> Page[Dependency]:
        """The packages that a project declares, and neither imports nor mentions."""
        from stratagraph.query.packages import unused_packages
        from stratagraph.query.services import projects_named

        window = Window(limit, offset)
        return self.ask(
            lambda g: unused_packages(g, self.texts(g), projects_named(g, project), window)
        )

    def undeclared_packages(
        self, project: str | None = None, *, limit: Limit = None, offset: int = 0
    ) -> Page[Undeclared]:
        """The modules that a project imports from outside, and that none of its packages gives."""
        from stratagraph.uses.answers import undeclared_packages

        window = Window(limit, offset)
        return self.ask(lambda g: undeclared_packages(g, self.folder, project, window))

    def map(self, *, limit: Limit = None, offset: int = 0) -> ServiceMap:
        """Projects, services and databases, and what joins them."""
        from stratagraph.query.service_map import service_map

        return self.ask(lambda g: service_map(g, Window(limit, offset)))

    def coverage(
        self, service: str | None = None, *, limit: Limit = None, offset: int = 0
    ) -> Coverage:
        """How much of each service was read, and all that was not."""
        from stratagraph.physical.departures import find_departures
        from stratagraph.query.coverage import coverage

        absent: Collection[str] = ()
        if self.root and self.root.is_dir() and self._provenance.branch is None:
            absent = find_departures(self.root, self.folder, ()).omitted
        return self.ask(lambda g: coverage(g, service, Window(limit, offset), absent))

    def overview(self, *, limit: Limit = None, offset: int = 0) -> Overview:
        """The repository's parts and what each uses, its entry points and its most used types."""
        from stratagraph.query.overview import overview

        return self.ask(lambda graph: overview(graph, Window(limit, offset)))

    def explain(self, location: str) -> Explanation:
        """What the calls on `FILE:LINE` resolve to, the values that they are given, and which rule
        takes each, or why none does.
        """
        from stratagraph.explaining import explain, split_location
        from stratagraph.query.explanation import Explanation

        path, line = split_location(location)
        path = self._in_root(path).removeprefix("./")
        return self.ask(
            lambda g: Explanation(path, line, *explain(g.connection, self.folder, path, line))
        )

    def unused(self, *, public: bool = False, limit: Limit = None, offset: int = 0) -> Page[Node]:
        """Symbols that nothing uses or mentions. `public` also lists exported ones."""
        from stratagraph.query.unused import unused

        return self.ask(lambda g: unused(g, self.texts(g), public, Window(limit, offset)))

    def churn(
        self, *, since: date | str | None = None, limit: Limit = None, offset: int = 0
    ) -> Page[Churn]:
        """Each file's commits, authors' count and last change. It reads git's whole history."""
        from stratagraph.query.churn import churn

        return self.ask(lambda g: churn(g, self._tips(g), since, Window(limit, offset)))

    def impact(
        self,
        name: Name | None = None,
        *,
        base: str | None = None,
        depth: int | None = None,
        sections: Collection[str] = (),
        limit: Limit = None,
        offset: int = 0,
    ) -> Impact:
        """All that depends on `name`, or on what changed since the merge base with `base`.

        It lists what is at most `depth` steps away, and with `sections` only those fields' items.
        """
        from stratagraph.query.impact import Focus, impact

        window = Window(limit, offset)
        focus = Focus(depth, [sections] if isinstance(sections, str) else sections)

        if name is not None and base is None:
            return self.ask(
                lambda g: impact(
                    g, self.texts(g), self._resolve(g, name, _CHANGEABLE), window, focus
                )
            )
        if name is None and base is not None:
            return self._judge(base, lambda sides: _impact_between(sides, window, focus))
        raise StrataError("an impact needs either a name or a base revision")

    def tests(
        self,
        base: str,
        *,
        runner: str | None = None,
        program: str | None = None,
        arguments: Sequence[str] = (),
    ) -> Plan:
        """The commands that run the tests of what changed since the merge base with `base`.

        With `runner`, only that one's. `program` then replaces how it is started, and `arguments`
        are added to each command.
        """
        from stratagraph.query.impact import Focus
        from stratagraph.query.selection.commands import Options, plan

        if not base:
            raise StrataError("tests are chosen for a change: give a base revision")
        options = Options(runner, program, arguments)

        def run(sides: Sides) -> Plan:
            found = _impact_between(sides, Window(None), Focus(sections=["test_files"]))
            answer = plan(sides.head.graph, found.test_files.items, options)
            answer.base = sides.commit
            return answer

        return self._judge(base, run)

    def check(
        self, base: str | None = None, *, strict: bool = False, limit: Limit = None, offset: int = 0
    ) -> Check:
        """Broken contracts and rules: with `base`, those that are new since the merge base.

        A `strict` check also fails on a possible break, and on changed source that is not read.
        """
        from stratagraph.physical.git import path_from_top
        from stratagraph.query.check import check

        if strict and base is None:
            raise StrataError("a strict check is about a change: give a base revision")
        window = Window(limit, offset)

        def run(sides: Sides) -> Check:
            answer = check(
                sides.head,
                sides.base,
                self._rules(sides),
                window,
                strict=strict,
                unread_submodules=sides.unread_submodules,
            )
            answer.base = sides.commit
            answer.root_in_repository = path_from_top(self._repository())
            return answer

        return self._judge(base, run)

    def review(self, base: str, *, strict: bool = False, limit: Limit = None) -> Review:
        """The check of a change and its impact, as one short summary."""
        from stratagraph.query.review import Review

        check = self.check(base, strict=strict, limit=limit)
        answer = Review(check, self.impact(base=check.base, limit=limit))
        answer.generation, answer.note = check.generation, check.note
        return answer

    def sql(
        self,
        statement: str,
        parameters: Sequence[Any] | Mapping[str, Any] = (),
        *,
        seconds: float = 10,
        limit: Limit = None,
        offset: int = 0,
    ) -> Rows:
        """One SELECT over `nodes` and `edges`, in SQLite's dialect."""
        from stratagraph.query.sql import sql

        return self.ask(lambda g: sql(g, statement, parameters, seconds, Window(limit, offset)))

    def cypher(
        self,
        query: str,
        parameters: Mapping[str, Any] | None = None,
        *,
        seconds: float = 30,
        limit: Limit = None,
        offset: int = 0,
    ) -> Rows:
        """A read-only openCypher query."""
        from stratagraph.query.sql import cypher

        return self.ask(lambda g: cypher(g, query, parameters, seconds, Window(limit, offset)))

    def arrow(self) -> Frames:
        """`nodes` and `edges` as Arrow tables."""
        from stratagraph.query.frames import arrow

        with self.snapshot() as graph:
            return arrow(graph.connection)

    def pandas(self) -> Frames:
        """`nodes` and `edges` as pandas frames."""
        from stratagraph.query.frames import in_pandas

        return in_pandas(self.arrow())

    def dask(self) -> Frames:
        """`nodes` and `edges` as Dask frames."""
        from stratagraph.query.frames import in_dask

        return in_dask(self.arrow())

    def duckdb(self) -> DuckDBPyConnection:
        """A new in-memory database with the tables `nodes` and `edges`."""
        from stratagraph.query.frames import in_duckdb

        return in_duckdb(self.arrow())

    def networkx(self, kinds: Collection[str] | None = None) -> Any:
        """A MultiDiGraph whose nodes are keys. With `kinds`, only such edges and their ends."""
        from stratagraph.query.frames import networkx

        with self.snapshot() as graph:
            return networkx(graph.connection, [kinds] if isinstance(kinds, str) else kinds)

    def export(self, form: str, folder: PathLike) -> list[Path]:
        """Write the graph as `parquet` or `graphml`. Returns the files."""
        from stratagraph.query.frames import write_graphml, write_parquet

        writers = {"parquet": write_parquet, "graphml": write_graphml}
        if form not in writers:
            raise StrataError(f"cannot export as {form}: the forms are {', '.join(writers)}")
        with self.snapshot() as graph:
            return writers[form](graph.connection, Path(folder))

    def view(
        self, file: PathLike | None = None, source: str = "blanked", *, base: str | None = None
    ) -> Path:
        """Write the service map as one offline HTML page, by default into the index's folder.

        Its `source` is `blanked` (no comments, and no literals but names), `full` or `none`.
        With `base`, it shows what was added, removed and broken since the merge base.
        """
        from stratagraph.query.changes import Side
        from stratagraph.query.output import replacing
        from stratagraph.view.page import PageMaker, is_page

        path = Path(file or self.folder / "view.html").absolute()
        maker = PageMaker(self.root, self.folder, source)
        if base is None:
            page = self.ask(lambda graph: maker.make(Side(graph, self.texts(graph))))
        else:
            page = self._judge(base, lambda sides: maker.make(sides.head, sides.base))
        with replacing([path], is_page) as (draft,):
            draft.write_text(page.html, encoding="utf-8", errors="replace")
        return path

    def texts(self, graph: Graph) -> Texts:
        """A snapshot's files: from the work tree, or from git if the index follows a branch."""
        from stratagraph.query.texts import Texts

        if records := load_members(graph.connection):
            from stratagraph.indexing.members import recorded_members
            from stratagraph.physical.workspace import Workspace

            members = recorded_members(self.folder, records, self.allow_member)
            return Texts(graph, Workspace(members))
        if self.root is None or not self.root.is_dir():
            return Texts(graph, None)
        if self._provenance.branch is None:
            return Texts(graph, WorkTree(self.root, self.folder))
        from stratagraph.physical.commit import CommitTree

        try:
            return Texts(graph, CommitTree(self.root, self._head(graph), None))
        except StrataError:
            return Texts(graph, None)

    def _rules(self, sides: Sides) -> list[SavedQuery]:
        from stratagraph.cypher import saved_queries
        from stratagraph.query.base import rules_of

        rules = {each.name: each for each in saved_queries(self.root) if each.is_rule}
        if sides.is_completed:  # a sparse checkout may leave the rules out
            rules |= {each.name: each for each in rules_of(sides.head)}
        return list(rules.values())

    def _stay_in_root(self, member: Path, reads_history: bool) -> None:
        if self._knows_root and not (self.root and member.is_relative_to(self.root)):
            raise StrataError(f"{member} is outside the root: give --index alone")

    def _catch_up(self, any_size: bool = False) -> str | None:
        return refresh_in_turn(self.refresh, self.folder, any_size) if self.fresh else self.note

    def _judge(self, revision: str | None, query: Callable[[Sides], Result]) -> Result:
        """Run a query whose answer is a verdict: on today's files, all of them, or not at all."""
        from stratagraph.query.base import open_sides
        from stratagraph.query.changes import Side

        def judge(graph: Graph) -> Result:
            if revision is not None and load_members(graph.connection):
                raise StrataError(
                    "a workspace has no revisions: in a member's checkout, give it as --workspace"
                )
            location = Location(self._repository(), self.folder)
            indexed, is_work_tree = Side(graph, self.texts(graph)), self._provenance.branch is None
            with open_sides(location, indexed, revision, is_work_tree, self.allow_history) as sides:
                answer = query(sides)
            answer.note = "; ".join(filter(None, (answer.note, sides.note))) or None
            return answer

        note = self._catch_up(any_size=True)
        self.require_fresh(note)
        with collector_paused():
            return self._answer(judge, note)

    def _answer(self, query: Callable[[Graph], Result], note: str | None) -> Result:
        with reading(self.folder) as graph:
            answer = query(graph)
            answer.generation = reader.generation(graph.connection)
        answer.note = "; ".join(filter(None, (note, self._extent, answer.note))) or None
        return answer

    @cached_property
    def _provenance(self) -> Provenance:
        with reading(self.folder) as graph:
            return Provenance.decode(read_meta(graph.connection, "source"))

    @cached_property
    def _searcher(self) -> Searcher:
        from stratagraph.search.searcher import Searcher

        return Searcher(self.folder, self.root if self._knows_root else None)

    def _resolve(self, graph: Graph, name: Name, kinds: Collection[str]) -> list[Node]:
        return names.resolve(
            graph, self._in_root(name) if isinstance(name, str) else name.key, kinds
        )

    def _resolve_step(self, graph: Graph, name: Name) -> list[Node]:
        """Code, else a topic or a table: those are often named as their types are."""
        try:
            return self._resolve(graph, name, _CODE)
        except names.UnknownName:
            if not names.matches(graph, getattr(name, "key", str(name)), calls.DATA_KINDS):
                raise
        return self._resolve(graph, name, calls.DATA_KINDS)

    def _in_root(self, name: str) -> str:
        return name.removeprefix(os.path.join(self.root, "")) if self.root else name

    def _tips(self, graph: Graph) -> dict[str, tuple[Path, str]]:
        """The root and the revision of each member, or of `""` for one repository."""
        tips = {}
        for name, record in load_members(graph.connection).items():
            root = (self.folder / record.root).resolve()
            self.allow_member(root, True)
            tips[name] = (root, record.commit or "HEAD")
        return tips or {"": (self._repository(), self._head(graph))}

    def _head(self, graph: Graph) -> str:
        return reader.summary(graph.connection).commit or "HEAD"

    def _repository(self) -> Path:
        if self.root is None:
            raise StrataError("the index is away from its sources: give their folder as the root")
        return self.root


def _impact_between(sides: Sides, window: Window, focus: Focus) -> Impact:
    from stratagraph.query.changes import compare
    from stratagraph.query.impact import impact_of_changes

    old, new = sides.base, sides.head
    assert old is not None
    changes = compare(old, new)
    answer = impact_of_changes(old.graph, new.graph, changes, new.texts, window, focus, old.texts)
    answer.base = sides.commit
    return answer
