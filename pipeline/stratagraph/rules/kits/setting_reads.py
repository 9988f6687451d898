"""What the rules share that tell who reads a setting."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from operator import attrgetter

from stratagraph.model import expressions as ex
from stratagraph.model import facts as f
from stratagraph.model.findings.base import Place
from stratagraph.model.findings.settings import SettingRead
from stratagraph.model.patterns import lazy_pattern
from stratagraph.rules.api import Term, Tracer, Unit, is_known, remembered

_PLACEHOLDER = lazy_pattern(r"\$\{\s*([\w.\[\]-]+)\s*(:)?")


def reads(
    names: Iterable[str], reader: Place, is_variable: bool = True, has_default: bool = False
) -> Iterator[SettingRead]:
    for name in names:
        if name and is_known(name):
            yield SettingRead(name, reader, is_variable, has_default)


def asked_by(
    call: Term, key: Callable[[Term], Term], is_variable: bool = True, has_default: bool = False
) -> Iterator[SettingRead]:
    """Of `getenv(key)`. Behind a helper, the reader is whoever names the key."""
    for each in call.supplied(key):
        outer = call.tracer.term(each.frames[0].unit, each.frames[0].call) if each.frames else None
        names, falls_back = key(each).texts(), has_default
        if outer:  # what a helper is given after the key is its default
            is_key_last = len(outer.parts) < 2 or outer.parts[-1].texts() == names
            falls_back = not is_key_last or has_fallback(outer)
        yield from reads(names, each.place, is_variable, falls_back or has_fallback(call))


def entries_read(
    tracer: Tracer, unit: Unit, holders: tuple[str, ...]
) -> Iterator[tuple[Term, Place]]:
    """Each `holder.KEY` and `holder["KEY"]`, by the last name of the holder."""
    expressions = unit.expressions
    named = map(expressions.__getitem__, unit.facts.indexes(ex.Lookup, ex.Member))
    if set(holders).isdisjoint(map(attrgetter("name"), named)):  # as in most files
        return iter(())
    wanted = {
        index
        for index, each in unit.facts.each(ex.Member, ex.Subscript)
        if getattr(expressions[each.target], "name", "") in holders  # type: ignore[attr-defined]
    }
    return places_of(tracer, unit, wanted)


def places_of(tracer: Tracer, unit: Unit, wanted: set[int]) -> Iterator[tuple[Term, Place]]:
    """Those expressions, once for each function that reads them."""
    for site in unit.facts.sites() if wanted else ():
        if site.expression in wanted and site.role in (f.READ, f.MENTIONED):
            yield tracer.term(unit, site.expression), tracer.place_in(unit, site.owner, site.line)


def entry_names(entry: Term) -> list[str]:
    return entry.key.texts() if entry.op is ex.Subscript else [entry.name]


def placeholders(text: str, reader: Place) -> Iterator[SettingRead]:
    """Of each `${key}` and `${key:default}`."""
    for name, default in _PLACEHOLDER.findall(text):
        yield from reads([name], reader, False, bool(default))


def has_fallback(read: Term) -> bool:
    """Whether its file has it before an `or`."""
    return read.index in _before_or(read.tracer, read.unit)


@remembered(on_cycle=frozenset())
def _before_or(tracer: Tracer, unit: Unit) -> frozenset[int]:
    choices = (each for _, each in unit.whole().each(ex.Binary))
    return frozenset(each.left for each in choices if each.operator in ("||", "??", "or"))
