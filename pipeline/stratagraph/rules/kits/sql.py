"""SQL in strings: what every driver's rules share."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Iterator

from msgspec import convert
from msgspec.structs import replace

from stratagraph.model import expressions as ex
from stratagraph.model.findings.base import HOLE, OPEN, Finding, Place
from stratagraph.model.findings.data import Change, Statement, Store
from stratagraph.model.patterns import lazy_pattern
from stratagraph.model.sql import CLICKHOUSE, UNKNOWN, Reading, Use
from stratagraph.rules.api import Term, Tracer, Unit, is_known, remembered
from stratagraph.rules.kits.route_tables import keys_in
from stratagraph.rules.kits.script_files import script_behind

VARIANTS_ALWAYS_READ = 24
_VERBS = r"select|insert|update|delete|merge|replace|upsert|with|create|alter|drop|rename|truncate"
_START = lazy_pattern(
    rf"(?:[\s({{?=]|--[^\n]*\n|/\*.*?\*/)*+({_VERBS}|call|exec|execute|copy|load|bulk|refresh|begin|declare|set|if|do)\b",
    re.I | re.S,
)
_SQL_LIKE = lazy_pattern(
    r"[*=(?_]|\b(?:where|join|order by|limit)\b|\b[A-Z]{4,}\b.*\b[A-Z]{3,}\b", re.S
)
_NAME_LEFT_OPEN = lazy_pattern(
    rf"(?:^|\b(?:from|join|into|update|table|call|exec)\s)[\s\w.\"`\[{HOLE}]??[\s\"`\[]*{OPEN}",
    re.I,
)
_PROCEDURE = lazy_pattern(r"\s*(?:[\w\[\]\"`]+\.)*[\[\"`]?(\w+)[\]\"`]?\s*")
_CLICKHOUSE = lazy_pattern(
    r"\{\w+: ?(?:String|U?Int\d|Float\d|Date|Array\(|UUID|Bool)|\bPREWHERE\b|MergeTree\b"
)
_DEFINITION = lazy_pattern(r"(?i)\b(\w+)\s+as\s*\(\s*select\b")
_NOT_TEXT = (ex.Unknown, ex.Literal, ex.RecordOf, ex.ListOf, ex.DefinitionRef)


def statements(
    call: Term, sql: Callable[[Term], Term], is_proven: bool, store: Callable[[Term], Store]
) -> Iterator[Finding]:
    """A connection often has no known type. Then the text itself must prove to be SQL."""
    if sql(call).op in _NOT_TEXT:
        return
    may_be_wrapped = is_proven or not call.external
    for each in call.supplied(sql, names_its_tables) if may_be_wrapped else [call]:
        texts = [text for text in sql(each).texts() if is_sql(text, is_proven)]
        if texts:
            supplier = each.frames[0].unit if each.frames else each.unit
            is_whole = all(map(is_known, texts)) and len(texts) == 1
            defined = () if is_whole else _defined_in(each.tracer, supplier)
            yield from findings_in(texts, each.place, store(each), is_proven, defined)
        elif script := script_behind(sql(each)):
            yield from findings_in_script(script, each.place, store(each))


def findings_in_script(
    script: Unit, place: Place, store: Store, name: str = ""
) -> Iterator[Finding]:
    """The statements of a document, or those of one name, as code at `place` runs them."""
    data = script.data()
    found = convert(data.get("statements", []), list[Reading])
    for reading, own in zip(found, data.get("names") or [""] * len(found), strict=True):
        if not reading.alterations and name in ("", own):  # the document itself declares those
            yield from findings_of(
                reading, place, replace(store, system=data.get("system", store.system))
            )


def names_its_tables(text: str) -> bool:
    return OPEN not in text or _NAME_LEFT_OPEN.search(text) is None


def is_sql(text: str, is_proven: bool = True) -> bool:
    """`Select a file from disk` parses too."""
    start = _START.match(text)
    if start is None or is_proven:
        return start is not None
    return not start[1].istitle() and _SQL_LIKE.search(text) is not None


def readings(text: str) -> Iterator[Reading]:
    from stratagraph.formats.sql import scripts

    return scripts.readings(text.replace(OPEN, UNKNOWN).replace(HOLE, UNKNOWN))


@remembered(on_cycle=frozenset())
def _defined_in(tracer: Tracer, unit: Unit) -> frozenset[str]:
    """A query that is built in pieces may join a CTE that another string of its file defines."""
    texts = (each.text for _, each in unit.whole().each(ex.String))
    return frozenset([name for text in texts for name in _DEFINITION.findall(text)])


def findings_in(
    texts: Iterable[str],
    place: Place,
    store: Store | None = None,
    is_proven: bool = True,
    defined: Collection[str] = (),
) -> Iterator[Finding]:
    """A name in `defined` is a table only if a schema declares one."""
    for text in _worth_reading(texts):
        store = store or Store()
        target = replace(store, system=CLICKHOUSE) if _CLICKHOUSE.search(text) else store
        for reading in readings(text):
            uses = [replace(e, is_doubtful=True) if e.table in defined else e for e in reading.uses]
            reading = replace(reading, uses=tuple(uses))
            may_be_prose = reading.uses and not reading.text and text.lstrip()[:6].islower()
            if is_proven or not may_be_prose:
                yield from findings_of(reading, place, target, is_proven)


def _worth_reading(texts: Iterable[str]) -> Iterator[str]:
    """Optional clauses multiply a query's variants. After the first few, only those are parsed
    that bring a new word, such as another table or column.
    """
    seen_pieces: set[str] = set()  # between spaces: far quicker to find than words
    seen: set[str] = set()
    for position, text in enumerate(texts):
        pieces = set(text.split()) - seen_pieces
        words = set(re.findall(r"\w+", " ".join(pieces)))
        if position < VARIANTS_ALWAYS_READ or not words <= seen:
            yield text
        seen_pieces |= pieces
        seen |= words


def findings_of(
    reading: Reading, place: Place, store: Store, is_proven: bool = True
) -> Iterator[Finding]:
    for alteration in reading.alterations:
        yield Change(place, alteration, store)
    if reading.uses or reading.calls:
        said = reading.text, reading.columns, reading.calls
        yield Statement(place, reading.uses, store, *said, is_engine_known=is_proven)


def table_access(
    call: Term, tables: Callable[[Term], list[Term]], access: str, store: Store
) -> Iterator[Finding]:
    """For a call that is given a table's name, a list of them, or a dictionary by them."""
    for each in call.supplied(lambda c: next(iter(tables(c)), c.at(0))) if tables(call) else ():
        items = [item for given in tables(each) for item in given.items()]
        texts = [text for item in items for text in keys_in(item) or item.texts()]
        names = [name.strip() for text in texts for name in text.split(",")]
        if store.system in ("sql", CLICKHOUSE):
            paths = [re.sub(r'["`\[\]]', "", name).rpartition(".") for name in names]
            uses = [Use(access, name, schema) for schema, _, name in paths if name.isidentifier()]
        else:
            uses = [Use(access, name) for name in names if re.fullmatch(r"\w[\w.-]*", name)]
        if uses:
            yield Statement(each.place, tuple(uses), store)


def procedure_calls(call: Term, name: Callable[[Term], Term]) -> Iterator[Finding]:
    """For an argument that is a procedure's bare name. It counts only if a script defines one."""
    for each in call.supplied(name, names_its_tables):
        found = [match[1] for text in name(each).texts() if (match := _PROCEDURE.fullmatch(text))]
        if found:
            yield Statement(each.place, calls=tuple(found))
