"""What a subclass hands to its base classes, so that two subclasses' values are not mixed."""

from __future__ import annotations

from itertools import takewhile

from stratagraph.model import expressions as ex
from stratagraph.model import facts as f
from stratagraph.model.gaps import limited
from stratagraph.semantic.types.values import Instance
from stratagraph.semantic.units import Symbol, type_around
from stratagraph.semantic.values.terms import Frame, Term, external_name

MAX_CONSTRUCTIONS = 64


def subclass_of(member: Symbol, holder: Term, use: Term) -> Symbol | None:
    """The type of the object whose member is used, if it only inherits that member."""
    bare_name = None if holder else use.match(ex.Name)
    kind = _type_around(use, bare_name.scope) if bare_name else holder.type
    if kind is None or kind is member.outer:
        return None
    return kind if member.outer in _ancestry(use, kind)[1:] else None


def overriding_values(holder: Term, member: Symbol) -> list[Term]:
    """Those of the member that takes its place, where the object is known to be of a subclass."""
    kind = holder.type
    if kind is None or kind is member.outer:
        return []
    found = holder.resolver.find_members(kind, member.name, 0)
    if member in found:
        return []
    return [holder.tracer.term(each.unit, value) for each in found for value in each.values]


def base_calls(
    asking: Term, kind: Symbol, base: Symbol | None, frames: tuple[Frame, ...]
) -> list[Term]:
    """The calls by which a type's constructors reach that of `base`, or else a library's.

    `frames` is the context inside its own constructor, where that is known.
    """
    calls: list[Term] = []
    for each in takewhile(lambda ancestor: ancestor is not base, _ancestry(asking, kind)):
        if onward := _calls_upward(asking, each):
            contexts = [asking.tracer.entering(call) for call in calls] or [frames]
            calls = [Term(c.tracer, c.unit, c.index, inside) for inside in contexts for c in onward]
            calls = limited(calls, MAX_CONSTRUCTIONS, "constructions of one class")
    return calls


def is_in_sibling(site: Term, kind: Symbol, member: Symbol) -> bool:
    """Whether a write is to an heir of the member that no object of type `kind` can be of."""
    around = site.target.receiver.type or _type_around(
        site, site.tracer.owners(site.unit).get(site.index, (f.FILE,))[0]
    )
    if around is None:
        return False
    line = _ancestry(site, around)
    return member.outer in line and kind not in line and around not in _ancestry(site, kind)


def _ancestry(asking: Term, kind: Symbol) -> list[Symbol]:
    """The type, then its ancestors in the project."""
    ancestors = asking.resolver.ancestors(kind)
    return [a.symbol for a in ancestors if isinstance(a, Instance) and not a.symbol.unit.is_library]


def _type_around(site: Term, definition: int) -> Symbol | None:
    around = None if definition == f.FILE else type_around(site.unit.symbols[definition])
    return around and site.resolver.parts(around)[0]


def _calls_upward(asking: Term, kind: Symbol) -> list[Term]:
    tracer, resolver = asking.tracer, asking.resolver
    above = _ancestry(asking, kind)[1:]
    outside = {external_name(each) for each in resolver.ancestors(kind)} - {""}
    found = []
    for part in resolver.parts(kind):
        unit = part.unit
        own = {s.index for s in unit.symbols if s.outer is part and s.form == "constructor"}
        for index, (owner, _) in tracer.owners(unit).items():
            if (owner in own or owner == part.index) and (call := tracer.term(unit, index)).is_call:
                run = tracer.function_run_by(call)
                if run and run[1].form == "constructor":
                    found += [call] * (resolver.owner_of(run[1]) in above)
                elif call.external in outside:
                    found.append(call)
    return found
