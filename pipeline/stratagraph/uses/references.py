"""Every line that names a symbol: what a rename has to edit.

The text says where the word stands, and the evaluator what it means there. Neither is enough: the
facts keep one site for all of a function's reads of a name, and none for a name in an import.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from stratagraph.errors import StrataError
from stratagraph.model.facts import IMPORT_ROLES
from stratagraph.model.languages import DOCUMENTS, language_of
from stratagraph.query.graph import Graph, Node, location
from stratagraph.query.hierarchy import constructed_types
from stratagraph.query.secret_files import without_secret_values
from stratagraph.query.texts import NOT_TEXT, Texts
from stratagraph.semantic.world import World
from stratagraph.uses.occurrences import IMPORT, TEXT, Occurrence, occurrences
from stratagraph.uses.sites import Judged, Match, Wanted, judge_imports, judge_sites

_USES = ("CALLS", "MAY_CALL", "REFERENCES", "USES_TYPE", "INHERITS", "IMPLEMENTS")
_LONGEST_TEXT = 160
_Verdict = tuple[Match, str]  # and how the line names it


class Reference(NamedTuple):
    path: str
    line: int
    how: str
    """definition, override, import, call, write, use, or text: a comment, a string, or no code."""
    node: Node
    """The symbol around the line, or its File."""
    certain: bool
    text: str

    def cells(self) -> dict[str, object]:
        return {
            "location": location(self.path, self.line),
            "how": self.how if self.certain or self.how == TEXT else f"possible {self.how}",
            "in": "" if self.node.kind == "File" else self.node.label,
            "text": self.text,
        }


class Search:
    """For the references of symbols, or with no `subject`, of the library's name in `wanted`."""

    def __init__(self, graph: Graph, texts: Texts, subject: list[Node], wanted: Wanted) -> None:
        self._graph, self._texts, self._wanted = graph, texts, wanted
        self._subject = subject
        self._declared = {node.path for node in graph.load(wanted.ids)}
        users = graph.load(graph.source_ids(wanted.ids, _USES))
        self._using = {node.path for node in users} | self._declared
        files = [file.id for path in self._declared if (file := graph.file(path or ""))]
        self._importing = graph.source_ids(files, ("IMPORTS",))
        namesakes = graph.select("name = ?", wanted.word)
        self._is_unique = bool(subject) and all(
            node.id in wanted.ids or node.is_constructor for node in namesakes
        )
        languages = filter(None, (language_of(node.path or "") for node in subject))
        self._families = {language.family for language in languages}
        self.unread: list[str] = []
        """The source files whose text could not be read."""

    def run(self, world: World) -> list[Reference]:
        """What is proven first, then what is possible, then text."""
        families = {kin for each in self._families - {DOCUMENTS} for kin in world.layout.kin(each)}
        found: list[Reference] = []
        for file in self._graph.of_kind("File"):
            path, language = file.path or "", language_of(file.path or "")
            is_code = language is not None and language.family != DOCUMENTS
            if language and families:
                is_code = language.family in families
            is_searched = is_code or (self._is_unique and not NOT_TEXT.search(path))
            if (is_searched or path in self._using) and self._has_word(file, is_code):
                found += self._in_file(world, file, is_code)
        return sorted(found, key=lambda r: (not r.certain, r.how == TEXT, r.path, r.line))

    def _has_word(self, file: Node, is_code: bool) -> bool:
        try:
            data = self._texts.data(file)
        except StrataError:
            if self._texts.is_away:
                raise
            self.unread += [file.label] * (is_code and bool(file.props.get("sha256")))
            return False
        if b"\0" in data:  # UTF-16, or no text at all
            return is_code
        return file.path in self._using or self._wanted.word.encode() in data

    def _in_file(self, world: World, file: Node, is_code: bool) -> Iterator[Reference]:
        path, wanted = file.label, self._wanted
        lines = self._texts.lines(path)
        words = list(occurrences(path, lines, wanted.word))
        if not (words or path in self._using):
            return
        symbols = self._graph.symbols_in(path)
        around = [file] * (len(lines) + 1)
        for node in symbols:  # an outer one comes before those inside it
            first, last = node.line or 1, min(node.end_line or 0, len(lines))
            if node.kind != "Member" or around[min(first, len(lines))].kind != "Function":
                around[first : last + 1] = [node] * (last + 1 - first)
        verdicts = self._definitions(symbols)
        if is_code and (unit := world.unit(path)):
            imported = judge_imports(world, unit, wanted)
            aliases = path in self._using or imported == Match.PROVEN
            sites = judge_sites(world, unit, wanted, aliases)
            is_used = any(site.match == Match.PROVEN for site in sites)
            if imported == Match.POSSIBLE and (is_used or file.id in self._importing):
                imported = Match.PROVEN
            elif imported == Match.POSSIBLE and wanted.is_member:
                imported = Match.NO
            _add_sites(verdicts, sites)
            importing = {site.line for site in unit.facts.sites() if site.role in IMPORT_ROLES}
            for word in words:
                # As in `const { a } = require("b")`.
                is_taken = word.line in importing and around[word.line].kind != "Function"
                if word.place == IMPORT or (word.place != TEXT and is_taken):
                    verdicts.setdefault(word.line, (imported, IMPORT))
            self._add_words_without_sites(verdicts, words, around)
        if self._is_unique or any(match == Match.PROVEN for match, _ in verdicts.values()):
            for word in words:
                verdicts.setdefault(word.line, (Match.POSSIBLE, TEXT))
        shown = without_secret_values(path, lines)
        for line, (match, how) in verdicts.items():
            if match and 0 < line <= len(lines):
                text = shown[line - 1].strip()[:_LONGEST_TEXT]
                yield Reference(path, line, how, around[line], match == Match.PROVEN, text)

    def _definitions(self, symbols: list[Node]) -> dict[int, _Verdict]:
        own = {node.id for node in self._subject}
        labels = {f"{node.label}.{node.name}" for node in self._subject}  # of its constructors
        verdicts: dict[int, _Verdict] = {}
        for node in symbols:
            line = node.line or 0
            if node.id in own or (node.label in labels and node.path in self._declared):
                verdicts[line] = (Match.PROVEN, "definition")
            elif node.id in self._wanted.ids and node.kind != "Type":
                verdicts[line] = (Match.PROVEN, "override")
            elif node.name == self._wanted.word:
                verdicts.setdefault(line, (Match.NO, ""))
        return verdicts

    def _add_words_without_sites(
        self, verdicts: dict[int, _Verdict], words: list[Occurrence], around: list[Node]
    ) -> None:
        """A word means what the same spelling meant earlier in its function."""
        is_involved = self._is_unique or any(m == Match.PROVEN for m, _ in verdicts.values())
        # No local hides a type, so there the whole file counts.
        is_type = any(node.kind == "Type" for node in self._subject)
        earlier: dict[tuple[int, str], set[Match]] = defaultdict(set)
        for word in words:
            if word.place == TEXT:
                continue
            holder = around[word.line]
            is_local = holder.kind == "Function" and not is_type
            matches = earlier[holder.id if is_local else 0, word.receiver]
            if word.line in verdicts:
                if is_type or verdicts[word.line][1] not in ("", "definition", "override"):
                    matches.add(verdicts[word.line][0])
            elif not word.receiver and self._wanted.word in holder.props.get("parameters", ()):
                verdicts[word.line] = (Match.NO, "")
            elif len(matches) == 1:
                verdicts[word.line] = (min(matches), "use")
            elif matches or is_involved:
                verdicts[word.line] = (Match.POSSIBLE, "use")


def wanted_symbols(graph: Graph, subject: list[Node]) -> Wanted:
    """A method is renamed with all that it overrides, and all that overrides those."""
    ids = {node.id for node in subject}
    first = subject[0]
    if first.is_constructor:
        ids.update(*(constructed_types(graph, node.id) for node in subject))
        first = next(iter(graph.sources(first, "HAS_METHOD")), first)
    else:
        ids |= graph.closure(ids, ("OVERRIDES",), inward=False)
        ids |= graph.closure(ids, ("OVERRIDES",), inward=True)
    is_member = bool(graph.sources(first, "HAS_METHOD", "HAS_MEMBER"))
    return Wanted(first.name.rpartition(".")[2], ids, is_member=is_member)


def _add_sites(verdicts: dict[int, _Verdict], sites: list[Judged]) -> None:
    """Of a line's sites the surest counts, and of those a call or a write."""
    for site in sorted(sites, key=lambda each: each.how == "use"):
        if site.line not in verdicts or verdicts[site.line][0] < site.match:
            verdicts[site.line] = (site.match, site.how)
