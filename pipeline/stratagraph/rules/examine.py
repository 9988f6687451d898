"""Applies the rules of a file's family to its calls, assignments, annotations and types."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from operator import attrgetter
from typing import Any

from msgspec.structs import replace

from stratagraph.errors import StrataError, debugging
from stratagraph.model import expressions as ex
from stratagraph.model.facts import FILE
from stratagraph.model.findings.base import Finding
from stratagraph.model.findings.http import INFERRED, Forward
from stratagraph.model.gaps import RULE, note_gap
from stratagraph.rules.registry import UNNAMED_CALLS, Matcher, Rules
from stratagraph.semantic.types.values import External, bare_name
from stratagraph.semantic.units import Symbol, Unit
from stratagraph.semantic.values.terms import Term, external_name
from stratagraph.semantic.values.tracing import Tracer

# The rules for a name, the term and the resolved name that they test, and their own arguments.
Candidates = tuple[Sequence[Matcher[Any]], Term, str, tuple[object, ...]]
_CONDITIONS = attrgetter("conditions")


def examine(tracer: Tracer, unit: Unit, rules: Rules) -> Iterator[Finding]:
    for findings in _findings(tracer, unit, rules):
        for finding in findings:
            if type(finding) is Forward:
                finding = replace(finding, declared=tracer.place_in(unit, FILE, 1))
            yield finding


def _findings(tracer: Tracer, unit: Unit, rules: Rules) -> Iterator[list[Finding]]:
    for matchers, term, resolved, arguments in _candidates(tracer, unit, rules):
        found: list[Finding] = []
        for matcher in matchers:
            if not (matcher.conditions and matcher.objection(term, resolved)):
                found += applied(matcher, *arguments)
        if found:
            # A route is inferred only from a call that no rule explains.
            stated = [each for each in found if getattr(each, "origin", "") != INFERRED]
            is_explained = stated or _is_served(resolved or term.external, rules)
            yield stated if is_explained else found
    for matcher in rules.files:
        if found := applied(matcher, tracer, unit):
            yield found


def _is_served(resolved: str, rules: Rules) -> bool:
    return any(library.covers(resolved) for library in rules.serving)


def applied(matcher: Matcher[Any], *arguments: object) -> list[Finding]:
    """A rule that raises loses only its later findings, and leaves a gap that names it."""
    found: list[Finding] = []
    try:
        found += matcher.rule(*arguments)
    except StrataError:
        raise
    except RecursionError:
        note_gap(f"the rule {matcher.name} gave up: the code is nested too deeply", RULE)
    except Exception as error:
        if debugging():
            raise
        note_gap(f"the rule {matcher.name} failed ({type(error).__name__})", RULE)
    return found


def called_name(call: Term) -> str:
    """The last name by which rules find a call, whatever an import has renamed it to."""
    return _name_of(call.tracer, call.unit, call.unit.call_at(call.index).callee)


def of_annotation(annotation: Term, symbol: Symbol, rules: Rules) -> Candidates:
    resolved = annotation.callee.external
    matchers = rules.annotations.get(resolved.rpartition(".")[2] or annotation.written, ())
    return matchers, annotation, resolved, (annotation, symbol)


def of_subtype(tracer: Tracer, symbol: Symbol, rules: Rules) -> Iterator[Candidates]:
    """A rule that fits several ancestors is given once."""
    resolver = tracer.world.resolver(symbol.unit.language.family)
    taken: set[object] = set()
    for ancestor in resolver.ancestors(resolver.parts(symbol)[0])[1:]:
        name = bare_name(ancestor)
        if name not in rules.subtypes:
            continue
        resolved = external_name(ancestor)
        for index in symbol.bases:
            base = tracer.term(symbol.unit, index)
            matchers = [each for each in rules.subtypes[name] if each.rule not in taken]
            taken.update(each.rule for each in matchers if not each.objection(base, resolved))
            yield matchers, base, resolved, (tracer, symbol)


def _candidates(tracer: Tracer, unit: Unit, rules: Rules) -> Iterator[Candidates]:
    if rules.calls:
        yield from _calls(tracer, unit, rules)
    for name, matchers in rules.assignments.items():
        for index in unit.facts.uses.get(name, ()):
            if (write := tracer.term(unit, index)).op is ex.Assign:
                yield matchers, write, "", (write,)
    for symbol in unit.symbols:
        if symbol.annotations and rules.annotations:
            for annotation in tracer.annotations(symbol):
                yield of_annotation(annotation, symbol, rules)
        if symbol.bases and rules.subtypes:
            yield from of_subtype(tracer, symbol, rules)


def _calls(tracer: Tracer, unit: Unit, rules: Rules) -> Iterator[Candidates]:
    def matchers_of(callee: int) -> Sequence[Matcher[Any]] | None:
        return rules.calls.get(_name_of(tracer, unit, callee))

    for index, matchers in unit.calls_by_callee(matchers_of):
        if not tracer.is_stand_in(unit, index):
            call = tracer.term(unit, index)
            # To resolve a library's call is costly, and a rule with no condition may never ask.
            is_asked = any(map(_CONDITIONS, matchers))
            yield matchers, call, call.external if is_asked else "", (call,)


def _name_of(tracer: Tracer, unit: Unit, index: int) -> str:
    expressions = unit.expressions
    callee = expressions[index]
    if type(callee) is ex.Member and type(expressions[callee.target]) is not ex.ModuleRef:
        return callee.name
    found = tracer.world.resolver(unit.language.family).value(unit, index)
    if type(found) is External:
        return found.name.rpartition(".")[2]
    return UNNAMED_CALLS if type(callee) is ex.Subscript else ex.written_name(expressions, index)
