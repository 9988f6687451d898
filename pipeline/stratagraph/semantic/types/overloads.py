"""Matches arguments to parameters, and picks the overloads that fit a call best."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

from stratagraph.model import expressions as ex
from stratagraph.model import facts as f
from stratagraph.semantic.types.hierarchy import same_type
from stratagraph.semantic.types.values import (
    NULL,
    External,
    Function,
    Instance,
    Signature,
    Union,
    Value,
    Variable,
    is_open,
    substitute,
)
from stratagraph.semantic.units import Symbol, Unit

if TYPE_CHECKING:
    from stratagraph.semantic.types.resolver import Resolver

# The cost of passing an argument. Between EXACT and GENERIC it is a distance up the hierarchy.
EXACT = 0
GENERIC = 30
UNKNOWN = 35  # the same for every overload, so it decides nothing
TO_ROOT = 40
DOUBTFUL = 60  # possible only through a part of a library that we do not know
IMPOSSIBLE = 1000


class Conversions(NamedTuple):
    """A language's built-in types, by their bare names."""

    root: str = "Object"  # what everything converts to
    widenings: Mapping[str, tuple[str, ...]] = {}  # what each converts to, the best first
    closed: frozenset[str] = frozenset()  # no type derives from these
    not_null: frozenset[str] = frozenset()
    spreading_is_last_resort: bool = False  # what fits without it wins; no other drawback counts
    trailing_flag: int = 0  # of a lambda that goes to the last parameter, wherever it stands
    gathers_keywords: bool = False  # those that no parameter is named for make up a last argument


class Candidate(NamedTuple):
    symbol: Symbol
    types: list[Value | None]  # of the parameter that each argument goes to
    costs: list[int]
    drawbacks: tuple[bool, bool, bool]  # spreads its arguments, is generic, needs a default


def pair_arguments(
    resolver: Resolver, function: Function, symbol: Symbol, unit: Unit, call: ex.Invocation
) -> list[tuple[int, int]] | None:
    """Each argument's parameter position and expression. None if the call cannot fit."""
    parameters = symbol.parameters
    first = position = resolver.receivers_filled(function, symbol)
    pairs = []
    spread = False
    arguments, trailing = call.arguments, []
    if resolver.conversions.trailing_flag and _ends_in_trailing_lambda(resolver, unit, call):
        if len(parameters) <= first:
            return None
        trailing = [(len(parameters) - 1, arguments[-1])]
        arguments, parameters = arguments[:-1], parameters[:-1]
    for argument in arguments:
        expression = unit.expressions[argument]
        if type(expression) is ex.Spread:
            spread = True
        elif type(expression) is ex.Pair:
            named = [i for i, each in enumerate(parameters) if each.name == expression.name]
            named = named or [i for i, each in enumerate(parameters) if each.flags & f.KEYWORDS]
            if named:
                pairs.append((named[0], argument))
                # A positional argument may follow a named one that is in its own place.
                position += named[0] == position and not parameters[position].flags & f.KEYWORDS
            elif type(call) is not ex.New and not resolver.conversions.gathers_keywords:
                return None
        elif position >= len(parameters) or parameters[position].flags & (
            f.KEYWORDS | f.KEYWORD_ONLY
        ):
            return None
        elif not spread:
            pairs.append((position, argument))
            position += not parameters[position].flags & f.VARIADIC
    pairs += trailing
    if position == len(parameters):
        return pairs
    given = dict(pairs)
    for position in () if spread else range(first, len(parameters)):
        if position not in given and not parameters[position].flags & _NOT_REQUIRED:
            return resolver.pair_around_defaults(symbol, call)
    return pairs


_NOT_REQUIRED = f.OPTIONAL | f.VARIADIC | f.KEYWORDS


def _ends_in_trailing_lambda(resolver: Resolver, unit: Unit, call: ex.Invocation) -> bool:
    last = unit.expressions[call.arguments[-1] if call.arguments else f.NOTHING]
    flag = resolver.conversions.trailing_flag
    return type(last) is ex.DefinitionRef and unit.symbols[last.definition].flags & flag != 0


def choose_overloads(
    resolver: Resolver, function: Function, unit: Unit, call: ex.Invocation
) -> tuple[Symbol, ...]:
    """None, one, or those that what is known of the arguments cannot tell apart."""
    fitting = [
        (symbol, pairs)
        for symbol in function.symbols
        if (pairs := pair_arguments(resolver, function, symbol, unit, call)) is not None
        and len(function.arguments) in (0, len(symbol.type_parameters))
    ]
    if len(fitting) < 2:
        return tuple([symbol for symbol, _ in fitting])
    # A file tends to make the same call with the same types, as a test does of `assertThat`.
    known, key = resolver.memory.expressions, (function, *_argument_keys(resolver, unit, call))
    if key not in known:
        candidates = [weigh(resolver, function, symbol, unit, pairs) for symbol, pairs in fitting]
        known[key] = best_of(resolver, candidates)
    chosen: tuple[Symbol, ...] = known[key]
    return chosen


def _argument_keys(resolver: Resolver, unit: Unit, call: ex.Invocation) -> list[object]:
    """Each argument's value, and with it the expression if that decides where it goes."""
    keys: list[object] = [type(call)]
    for argument in call.arguments:
        value, expression = resolver.value(unit, argument), unit.expressions[argument]
        is_plain = type(expression) is not ex.Pair and type(expression) is not ex.Spread
        keys.append(value if is_plain else (value, expression))
    return keys


def best_of(resolver: Resolver, candidates: list[Candidate]) -> tuple[Symbol, ...]:
    """Those that are possible, and that no other beats."""
    candidates = [each for each in candidates if IMPOSSIBLE not in each.costs]
    for beats in (_is_surer, _is_earlier, _is_cheaper, _is_narrower, _is_plainer):
        if len(candidates) > 1:
            candidates = [
                each
                for each in candidates
                if not any(
                    other is not each and beats(resolver, other, each) for other in candidates
                )
            ] or candidates
    return tuple([each.symbol for each in candidates])


def weigh(
    resolver: Resolver, function: Function, symbol: Symbol, unit: Unit, pairs: list[tuple[int, int]]
) -> Candidate:
    declared = resolver.parameter_types(symbol)
    types, costs = [], []
    spreads = any(each.flags & f.VARIADIC for each in symbol.parameters)
    for position, argument in pairs:
        wanted = declared[position] if position < len(declared) else None
        if is_open(wanted):
            bindings = resolver.receiver_bindings(function.this, symbol)
            bindings.update(zip(resolver.type_variables(symbol), function.arguments, strict=False))
            wanted = substitute(wanted, bindings)
        actual = resolver.value(unit, argument)
        cost = resolver.conversion_cost(actual, wanted)
        if symbol.parameters[position].flags & f.VARIADIC and actual is not None:
            whole = resolver.generic(resolver.list_type, wanted)
            if (as_whole := resolver.conversion_cost(actual, whole)) < min(cost, GENERIC):
                wanted, cost, spreads = whole, as_whole, False
        types.append(wanted)
        costs.append(cost)
        if cost == IMPOSSIBLE:
            break
    if resolver.conversions.spreading_is_last_resort and len(pairs) < len(declared):
        types.append(declared[-1])  # an empty list of arguments still has a narrowest type
        costs.append(EXACT)
    defaulted = len(pairs) + resolver.receivers_filled(function, symbol) < len(symbol.parameters)
    return Candidate(symbol, types, costs, (spreads, bool(symbol.type_parameters), defaulted))


def _is_surer(resolver: Resolver, one: Candidate, other: Candidate) -> bool:
    return one.costs.count(DOUBTFUL) < other.costs.count(DOUBTFUL)


def _is_earlier(resolver: Resolver, one: Candidate, other: Candidate) -> bool:
    if not resolver.conversions.spreading_is_last_resort or UNKNOWN in one.costs:
        return False
    return one.drawbacks[0] < other.drawbacks[0]


def _is_cheaper(resolver: Resolver, one: Candidate, other: Candidate) -> bool:
    pairs = list(zip(one.costs, other.costs, strict=False))
    return all(a <= b for a, b in pairs) and any(a < b for a, b in pairs)


def _is_narrower(resolver: Resolver, one: Candidate, other: Candidate) -> bool:
    """Every parameter that differs is a subtype of the other's, and its argument is known."""
    differing = [
        (mine, theirs, cost)
        for mine, theirs, cost in zip(one.types, other.types, one.costs, strict=False)
        if not same_type(mine, theirs)
    ]
    return bool(differing) and all(
        cost != UNKNOWN
        and resolver.conversion_cost(mine, theirs)
        < min(DOUBTFUL, resolver.conversion_cost(theirs, mine))
        for mine, theirs, cost in differing
    )


def _is_plainer(resolver: Resolver, one: Candidate, other: Candidate) -> bool:
    return not resolver.conversions.spreading_is_last_resort and one.drawbacks < other.drawbacks


def conversion_cost(resolver: Resolver, actual: Value | None, wanted: Value | None) -> int:
    rules = resolver.conversions
    if actual is None or (type(actual) is External and actual.is_result):
        return UNKNOWN
    if wanted is None:
        return GENERIC
    if actual == wanted:
        return EXACT
    if type(wanted) is Union:
        return min(resolver.conversion_cost(actual, each) for each in wanted.alternatives)
    if type(actual) is Union:
        return max(resolver.conversion_cost(each, wanted) for each in actual.alternatives)
    have, want = builtin_name(actual), builtin_name(wanted)
    if actual is NULL:
        return IMPOSSIBLE if want in rules.not_null else GENERIC
    if type(wanted) is Variable:
        bound = resolver.bound(wanted)
        fits = is_open(bound) or resolver.conversion_cost(actual, bound) < IMPOSSIBLE
        return GENERIC if fits else IMPOSSIBLE
    if want == rules.root and type(actual) is not Function:
        return TO_ROOT
    if type(actual) is Variable:
        return resolver.conversion_cost(
            resolver.bound(actual) or resolver.builtin(rules.root), wanted
        )
    if type(actual) is Function or type(actual) is Signature:
        return _function_cost(resolver, actual, wanted)
    if want in (widenings := rules.widenings.get(have, ())):
        return 1 + widenings.index(want)
    return _subtype_cost(resolver, actual, wanted)


def _function_cost(resolver: Resolver, actual: Function | Signature, wanted: Value) -> int:
    signature = resolver.signature_of(wanted)
    if signature is None:
        known = type(wanted) is Instance or builtin_name(wanted) in resolver.conversions.closed
        return IMPOSSIBLE if known else DOUBTFUL
    if type(actual) is Function and actual.symbols[0].form == "lambda":
        extra = len(signature.parameters) - len(actual.symbols[0].parameters)
        return EXACT if extra == 0 else DOUBTFUL if extra > 0 else IMPOSSIBLE
    return EXACT


def _subtype_cost(resolver: Resolver, actual: Value, wanted: Value) -> int:
    if (type(actual) is not Instance and type(actual) is not External) or (
        type(wanted) is not Instance and type(wanted) is not External
    ):
        return GENERIC if type(actual) is type(wanted) else DOUBTFUL
    lineage = resolver.lineage(actual)
    bare = Instance(wanted.symbol) if type(wanted) is Instance else External(wanted.name)
    for distance, ancestor in enumerate(lineage):
        if same_type(ancestor, bare):
            inner = map(resolver.conversion_cost, ancestor.arguments, wanted.arguments)
            costs = [cost for cost in inner if cost != UNKNOWN]
            return IMPOSSIBLE if IMPOSSIBLE in costs else min(distance + any(costs), GENERIC - 1)
    rules = resolver.conversions
    if not builtin_name(wanted) or builtin_name(actual) == rules.root:
        return IMPOSSIBLE  # a library's type cannot derive from the project's
    if builtin_name(wanted) in rules.closed:
        # An outside constant, as `Charset.NAME`, may have any type.
        return DOUBTFUL if type(actual) is External and actual.name[-1:].isupper() else IMPOSSIBLE
    if builtin_name(actual) in rules.closed:
        return IMPOSSIBLE
    return DOUBTFUL if any(map(builtin_name, lineage)) else IMPOSSIBLE


def builtin_name(value: Value | None) -> str:
    """The bare name of a type from outside the project, else ""."""
    if type(value) is External:
        return value.name.rpartition(".")[2]
    return value.symbol.name if type(value) is Instance and value.symbol.unit.is_library else ""
