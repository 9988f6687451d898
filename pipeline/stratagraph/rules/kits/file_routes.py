"""Routes that a file's path declares: the URL, the exported handler, and its verbs."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from stratagraph.model import expressions as ex
from stratagraph.model import facts as f
from stratagraph.model.findings.http import UnknownRoutes
from stratagraph.model.patterns import lazy_pattern
from stratagraph.projects.paths import ancestors, below, child
from stratagraph.rules.api import Symbol, Term, Tracer, Unit, exported, layout_of
from stratagraph.rules.kits.gateways import path_pattern
from stratagraph.rules.kits.routes import Handler, handler_at, joined, unwrapped, verbs
from stratagraph.rules.model import ANY, VERBS

Served = list[tuple[str, Handler]]

_PARAMETER = lazy_pattern(r"\[(\[?)(\.\.\.)?([\w-]*)(?:=\w+)?\]\]?")
_NOT_IN_URL = lazy_pattern(r"\(.*\)|@.*")  # folders that only group files
_HANDLER_ENTRIES = ("handler", "fn", "handle", "resolve")
_REFUSAL = lazy_pattern(
    r"(?i)^405$|method.*not.?(?:allowed|supported)|(?:unsupported|invalid).?method"
)
_EQUAL, _UNEQUAL = ("===", "=="), ("!==", "!=")


def depends_on(tracer: Tracer, unit: Unit, *packages: str) -> bool:
    """By whole names, since `next-themes` is not Next.js. A workspace's root may hold them."""
    if unit.project is None:
        return False
    layout, family = layout_of(tracer), unit.language.family
    projects = (layout.project_at(folder, family) for folder in ancestors(unit.project.folder))
    return any(name in each.packages for each in projects if each for name in packages)


def folder_inside(unit: Unit, folders: Iterable[str]) -> str | None:
    """The file's folder, from the first of those folders of its project that holds it."""
    top = unit.project.folder if unit.project else ""
    insides = (below(unit.folder, child(top, folder)) for folder in folders)
    inside = next((each for each in insides if each is not None), None)
    # A route may well be called `/api/test`, so only the part outside says whether it is a test.
    outside = child(top, unit.path.rpartition("/")[2])
    return None if unit.language.is_test(outside) else inside


def route_of(base: str, folder: str, name: str = "") -> str:
    """`[id]`, `[[id]]` and `[...rest]` are parameters."""
    steps = [step for step in folder.split("/") if not _NOT_IN_URL.fullmatch(step)]
    return _PARAMETER.sub(_parameter, joined(base, *steps, name, ""))


def unlisted(tracer: Tracer, unit: Unit, route: str, reason: str) -> UnknownRoutes:
    """For a route that answers more than its Endpoints say, as a page does."""
    pattern = path_pattern(re.sub(r"\{(\*?)[^{}]*?(\??)\}", r"{\1_\2}", route))
    pattern = pattern.replace("?P<p__>", "")
    return UnknownRoutes(tracer.place_in(unit, f.FILE, 1), reason, pattern=pattern)


def served_by_export(tracer: Tracer, unit: Unit, name: str, verb: str) -> Served:
    """A handler for `ANY` gets the verbs that it has a table of, or that it tests for."""
    symbol, terms = exported(tracer, unit, name)
    if verb == ANY and (listed := [each for term in terms for each in _by_verb(term)]):
        return listed
    if symbol and symbol.kind == f.FUNCTION:
        functions = [symbol]
    else:
        functions = [each for term in terms for each in functions_in(term)]
    methods = [verb]
    if verb == ANY and functions:
        methods = [each for function in functions for each in tested_verbs(tracer, function)]
    shown = [each for each in functions if not each.flags & f.HIDDEN] or filter(None, [symbol])
    found = [handler_at(tracer, each) for each in shown]
    if terms and not found:
        found = [Handler(tracer.place_in(unit, f.FILE, 1))]
    return [(method, handler) for method in dict.fromkeys(methods) for handler in found]


def functions_in(term: Term) -> list[Symbol]:
    """The handler inside middleware, which may take it in an object: `guard({handler})`."""
    made = [term]
    for each in made:
        if each.is_call:
            for argument in each.arguments:
                if argument.op is ex.RecordOf and (given := argument.entry(*_HANDLER_ENTRIES)):
                    return unwrapped(given)
            made += each.arguments
    return unwrapped(term)


def _by_verb(term: Term) -> Served:
    """`byMethod({GET: list, POST: add})`"""
    made = [term] if term.is_call else term.tracer.step(term)
    for call in made:
        for argument in call.arguments:
            if argument.is_call:
                made.append(argument)
            elif entries := [(verb, e) for verb in VERBS if (e := argument.entry(verb))]:
                return [(verb, each) for verb, entry in entries for each in _handlers(call, entry)]
    return []


def _handlers(call: Term, given: Term) -> list[Handler]:
    functions = functions_in(given)
    return [handler_at(call.tracer, each) for each in functions] or [Handler(call.place)]


def tested_verbs(tracer: Tracer, function: Symbol) -> list[str]:
    """Those that it compares its request's `method` with, and ANY unless it refuses the others."""
    unit, facts = function.unit, function.unit.whole()
    found: list[str] = []
    for test in _tests(tracer, function):
        found += verbs(test.receiver) if test.is_call else verbs(*test.operands)
    found = list(dict.fromkeys(found))
    real = [verb for verb in found if verb not in ("OPTIONS", "HEAD")]
    words = (
        tracer.term(unit, index).constant or tracer.term(unit, index).written
        for index in facts.indexes(ex.Literal, ex.String, ex.New)
    )
    is_closed = len(real) > 1 or (real and any(map(_REFUSAL.search, words)))
    return found if is_closed else [*real, ANY]


def _tests(tracer: Tracer, function: Symbol) -> Iterator[Term]:
    """A test that counts only beside another condition says nothing of the whole handler."""
    unit, facts = function.unit, function.unit.whole()
    tests = {}
    for index, binary in facts.each(ex.Binary):
        test = tracer.term(unit, index)
        is_comparison = binary.operator in (*_EQUAL, *_UNEQUAL)
        if is_comparison and any(_is_method(each, function) for each in test.operands):
            tests[index] = test
    for index in facts.uses.get("includes", ()):
        if _is_method((test := tracer.term(unit, index)).argument(0), function):
            tests[index] = test
    partial: set[int] = set()
    joint = set(tests)
    for index, binary in facts.each(ex.Binary):
        if binary.operator == "&&":
            if joint >= {binary.left, binary.right}:
                joint.add(index)
            else:
                partial |= {binary.left, binary.right}
    for index, test in tests.items():
        if index not in partial or test.tag in _EQUAL:
            yield test


def _is_method(term: Term, function: Symbol) -> bool:
    while term.op in (ex.Narrowed, ex.Typed, ex.Binary) or term.written.endswith("Case"):
        term = term.inner or term.receiver or term.operands[0]
    if term.op is not ex.Member or term.written != "method":
        return False
    while term.op in (ex.Narrowed, ex.Typed, ex.Member):
        term = term.inner or term.receiver
    return term.op is ex.ParameterRef and term.function is function


def _parameter(found: re.Match[str]) -> str:
    is_optional, is_rest, name = found.groups()
    name = name.replace("-", "_") or "_"
    return f"{{*{name}}}" if is_rest else f"{{{name}?}}" if is_optional else f"{{{name}}}"
