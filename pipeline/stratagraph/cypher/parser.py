"""Parses a query's text into the tree of tree.py."""

import math
import os
import re
from dataclasses import replace
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any, Literal, NamedTuple

from lark import Lark, Token, Transformer_NonRecursive, UnexpectedToken, v_args
from lark.exceptions import VisitError
from lark.tree import Meta

from stratagraph.cypher import tree
from stratagraph.cypher.errors import InvalidQuery, LimitExceeded, UnsupportedQuery
from stratagraph.cypher.tokens import Tokens
from stratagraph.cypher.tree import Expr, Hop, Match, Pattern, Projection, Query

_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|.)", re.DOTALL)
_ESCAPED = {"t": "\t", "b": "\b", "n": "\n", "r": "\r", "f": "\f", "'": "'", '"': '"', "\\": "\\"}
_MOST_DEPTH = 100
_SHORTEST: dict[str, Literal["one", "all"]] = {"shortestpath": "one", "allshortestpaths": "all"}
_TRUE = Expr("boolean", value=True)
_NULL = Expr("null")


@lru_cache(maxsize=64)
def parse(query: str) -> Query:
    tokens = Tokens(query)
    parser: Any = _grammar().parse_interactive("")
    for index in range(len(tokens)):
        try:
            parser.feed_token(tokens.take(index, parser.choices()))
        except UnexpectedToken:
            raise tokens.unexpected(index) from None
    try:
        parsed = parser.feed_token(Token("$END", ""))
    except UnexpectedToken:
        raise InvalidQuery("the query ends too soon", len(query.rstrip())) from None
    try:
        result = _Clauses(query).transform(parsed)
    except VisitError as error:
        raise error.orig_exc from None
    if result.is_deeper_than(_MOST_DEPTH):
        raise LimitExceeded("the query is nested too deeply")
    return result


@cache
def _grammar() -> Lark:
    text = files(__package__).joinpath("grammar.lark").read_text(encoding="utf-8")
    # Building the tables takes longer than most queries. They are kept beside the bytecode, which
    # is as trusted as they must be. Lark does without them if it cannot read or write there.
    tables = os.path.join(os.path.dirname(__file__), "__pycache__", "grammar.pickle")
    return Lark(text, parser="lalr", lexer="basic", propagate_positions=True, cache=tables)


def _name(token: str) -> str:
    return token[1:-1].replace("``", "`") if token.startswith("`") else str(token)


def _at(token: Token) -> int:
    return token.start_pos or 0


def _variable(token: Token) -> Expr:
    return tree.variable(_name(token), _at(token))


def _string(token: Token) -> str:
    def unescape(match: re.Match[str]) -> str:
        code = match[1]
        if code in ("u", "U"):
            raise ValueError
        # An unknown escape keeps its backslash, so '\d' works in a regular expression.
        return chr(int(code[1:], 16)) if len(code) > 1 else _ESCAPED.get(code, match[0])

    try:
        return _ESCAPE.sub(unescape, token[1:-1]).encode("utf-16", "surrogatepass").decode("utf-16")
    except (ValueError, OverflowError):
        raise InvalidQuery("this string has an invalid Unicode escape", _at(token)) from None


def _integer(token: Token) -> int:
    if len(token) > 32:
        raise InvalidQuery("this integer does not fit in 64 bits", _at(token))
    return int(token, 0)


def _all_of(conditions: list[Expr]) -> Expr:
    first = conditions[0]
    return Expr("and", tuple(conditions), at=first.at) if conditions[1:] else first


def _label_tests(subject: Expr, labels: list[list[Token]]) -> list[Expr]:
    return [Expr("label", (subject,), tuple(map(_name, each)), _at(each[0])) for each in labels]


def _property_tests(subject: Expr, properties: Expr | None) -> list[Expr]:
    pairs = zip(properties.value, properties.args, strict=True) if properties else ()
    return [
        Expr("=", (Expr("property", (subject,), key, value.at), value), at=value.at)
        for key, value in dict(pairs).items()
    ]


class _Element(NamedTuple):
    """A node or a hop, before it is joined into a pattern."""

    variable: Expr
    conditions: list[Expr]
    hop: Hop | None = None


@v_args(meta=True)
class _Expressions(Transformer_NonRecursive[Token, Query]):
    def literal(self, meta: Meta, parts: list[Token]) -> Expr:
        (token,) = parts
        match token.type:
            case "INTEGER":
                return Expr("integer", (), _integer(token), meta.start_pos)
            case "FLOAT" if math.isinf(float(token)):
                raise InvalidQuery("this number is too large", meta.start_pos)
            case "FLOAT":
                return Expr("float", (), float(token), meta.start_pos)
            case "STRING":
                return Expr("string", (), _string(token), meta.start_pos)
            case "NULL":
                return Expr("null", at=meta.start_pos)
        return Expr("boolean", (), token.type == "TRUE", meta.start_pos)

    def parameter(self, meta: Meta, parts: list[Token]) -> Expr:
        return Expr("parameter", (), _name(parts[0][1:]), meta.start_pos)

    def variable(self, meta: Meta, parts: list[Token]) -> Expr:
        return _variable(parts[0])

    def parenthesized(self, meta: Meta, parts: list[Expr]) -> Expr:
        return parts[0]

    def connective(self, meta: Meta, parts: list[Any]) -> Expr:
        left, word, right = parts
        op = word.lower()
        return Expr(op, (*(left.args if left.op == op else (left,)), right), at=_at(word))

    def binary(self, meta: Meta, parts: list[Any]) -> Expr:
        left, *words, right = parts
        return Expr(" ".join(words).lower(), (left, right), at=_at(words[0]))

    def prefix(self, meta: Meta, parts: list[Any]) -> Expr:
        sign, operand = parts
        if sign == "-" and operand.op == "integer" and operand.value > 0:
            return Expr("integer", (), -operand.value, meta.start_pos)
        op = {"-": "negate", "+": "plus"}.get(sign, "not")
        return Expr(op, (operand,), at=meta.start_pos)

    def comparison(self, meta: Meta, parts: list[Any]) -> Expr:
        return _all_of(
            [self.binary(meta, parts[at : at + 3]) for at in range(0, len(parts) - 1, 2)]
        )

    def null_test(self, meta: Meta, parts: list[Any]) -> Expr:
        test = Expr("is null", (parts[0],), at=meta.start_pos)
        return Expr("not", (test,), at=meta.start_pos) if parts[1] else test

    def has_labels(self, meta: Meta, parts: list[Any]) -> Expr:
        return _all_of(_label_tests(*parts))

    def property(self, meta: Meta, parts: list[Any]) -> Expr:
        return Expr("property", (parts[0],), _name(parts[1]), meta.start_pos)

    def index(self, meta: Meta, parts: list[Expr]) -> Expr:
        return Expr("index", tuple(parts), at=meta.start_pos)

    def slice(self, meta: Meta, parts: list[Any]) -> Expr:
        items, start, stop = parts
        bounds = start or Expr("integer", value=0), stop or Expr("integer", value=2**63 - 1)
        return Expr("slice", (items, *bounds), at=meta.start_pos)

    def list_of(self, meta: Meta, parts: list[Any]) -> Expr:
        return Expr("list", tuple(parts[0]), at=meta.start_pos)

    def map(self, meta: Meta, parts: list[Any]) -> Expr:
        keys = tuple(key for key, _ in parts)
        return Expr("map", tuple(value for _, value in parts), keys, meta.start_pos)

    def entry(self, meta: Meta, parts: list[Any]) -> tuple[str, Expr]:
        return _name(parts[0]), parts[1]

    def selector(self, meta: Meta, parts: list[Any]) -> Any:
        return (_name(parts[0]), _variable(parts[0])) if isinstance(parts[0], Token) else parts[0]

    def property_selector(self, meta: Meta, parts: list[Token]) -> tuple[str | None, None]:
        return (None if parts[0].type == "STAR" else _name(parts[0])), None

    def map_projection(self, meta: Meta, parts: list[Any]) -> Expr:
        subject, selectors = _variable(parts[0]), parts[1] or []
        entries = [
            (key, value or Expr("property", (subject,), key, subject.at))
            for key, value in selectors
            if key is not None
        ]
        op = "project all" if len(entries) < len(selectors) else "project"
        return Expr(op, (subject, self.map(meta, entries)), at=meta.start_pos)

    def call(self, meta: Meta, parts: list[Any]) -> Expr:
        name, distinct, args = parts
        op = "distinct call" if distinct else "call"
        return Expr(op, tuple(args), _name(name).lower(), meta.start_pos)

    def count_rows(self, meta: Meta, parts: list[Token]) -> Expr:
        if parts[0].lower() != "count":
            raise InvalidQuery("only count() takes *", _at(parts[1]))
        return Expr("call", (_TRUE,), "count", meta.start_pos)

    def case(self, meta: Meta, parts: list[Any]) -> Expr:
        _, subject, branches, otherwise = parts
        args = (*branches, otherwise or _NULL)
        if subject:
            return Expr("case of", (subject, *args), at=meta.start_pos)
        return Expr("case", args, at=meta.start_pos)

    def comprehension(self, meta: Meta, parts: list[Any]) -> Expr:
        name, _, items, where, result = parts
        args = items, where or _TRUE, result or _variable(name)
        return Expr("comprehension", args, _name(name), meta.start_pos)

    def quantifier(self, meta: Meta, parts: list[Any]) -> Expr:
        word, name, _, items, where = parts
        return Expr(word.lower(), (items, where), _name(name), meta.start_pos)

    def reduce(self, meta: Meta, parts: list[Any]) -> Expr:
        total, _, initial, name, _, items, step = parts
        return Expr("reduce", (items, initial, step), (_name(total), _name(name)), meta.start_pos)

    def pattern_test(self, meta: Meta, parts: list[Pattern]) -> Expr:
        return Expr("pattern", (), self.bare_match(meta, [parts, None]), meta.start_pos)

    def pattern_list(self, meta: Meta, parts: list[Any]) -> Expr:
        name, _, pattern, where, result = parts
        match = Match((replace(pattern, name=name and _name(name)),), where)
        query = Query(((match, Projection((tree.Item(result, "\0item", True),))),))
        return Expr("collect", (), query, meta.start_pos)

    def subquery(self, meta: Meta, parts: list[Any]) -> Expr:
        return Expr(parts[0].lower(), (), parts[1], meta.start_pos)

    def bare_match(self, meta: Meta, parts: list[Any]) -> Query:
        return Query(((Match(tuple(parts[0]), parts[1]),),), at=meta.start_pos)

    def __default__(self, data: str, children: list[Any], meta: Meta) -> Any:
        """Any other rule only groups its parts."""
        return children


@v_args(meta=True)
class _Clauses(_Expressions):
    def __init__(self, query: str) -> None:
        super().__init__(visit_tokens=False)
        self._query = query

    def start(self, meta: Meta, parts: list[Query]) -> Query:
        return parts[0]

    def query(self, meta: Meta, parts: list[Any]) -> Query:
        unions = parts[1::2]
        for union in unions:
            if len(union) != len(unions[0]):
                raise InvalidQuery("UNION and UNION ALL cannot be mixed", _at(union[0]))
        distinct = any(len(union) == 1 for union in unions)
        return Query(tuple(map(tuple, parts[::2])), distinct, meta.start_pos)

    def match(self, meta: Meta, parts: list[Any]) -> Match:
        optional, patterns, where = parts
        return Match(tuple(patterns), where, bool(optional))

    def unwind(self, meta: Meta, parts: list[Any]) -> tree.Unwind:
        return tree.Unwind(parts[0], _variable(parts[1]))

    def projection(self, meta: Meta, parts: list[Any]) -> Projection:
        word, distinct, items, order, skip, limit, where = parts
        final, star = word.type == "RETURN", isinstance(items[0], Token)
        if final and where:
            raise InvalidQuery("RETURN takes no WHERE: filter in a WITH before it", where.at)
        items, order = tuple(items[star:]), tuple(order)
        return Projection(items, final, star, bool(distinct), order, skip, limit, where, _at(word))

    def item(self, meta: Meta, parts: list[Any]) -> tree.Item:
        expression, alias = parts
        if alias or expression.variable:
            return tree.Item(expression, _name(alias) if alias else expression.value, True)
        return tree.Item(expression, self._query[meta.start_pos : meta.end_pos], False)

    def sort_key(self, meta: Meta, parts: list[Any]) -> tree.SortKey:
        return tree.SortKey(parts[0], parts[1] is not None and parts[1].type == "DESC")

    def named_path(self, meta: Meta, parts: list[Any]) -> Pattern:
        pattern: Pattern = parts[2]
        return replace(pattern, name=_name(parts[0]), at=meta.start_pos)

    def shortest_path(self, meta: Meta, parts: list[Any]) -> Pattern:
        function: Token = parts[0]
        pattern: Pattern = parts[1]
        which = _SHORTEST.get(function.lower())
        if which is None:
            raise UnsupportedQuery(f"{function} before a pattern is not supported", meta.start_pos)
        if len(pattern.hops) != 1:
            raise InvalidQuery(f"{function}() takes exactly one relationship", meta.start_pos)
        (hop,) = pattern.hops
        if hop.length is None or hop.length[0] > 1:
            reason = f"{function}() supports only a variable length that starts at 0 or 1"
            raise UnsupportedQuery(reason, hop.at)
        return replace(pattern, hops=(replace(hop, shortest=which),))

    def chain(self, meta: Meta, parts: list[Any]) -> Pattern:
        nodes = tuple(node.variable for node in parts[::2])
        hops = tuple(
            replace(element.hop, left=left.value, right=right.value)
            for element, left, right in zip(parts[1::2], nodes, nodes[1:], strict=False)
        )
        conditions = tuple(each for element in parts for each in element.conditions)
        return Pattern(None, nodes, hops, conditions, meta.start_pos)

    def node(self, meta: Meta, parts: list[Any]) -> _Element:
        name, labels, properties, where = parts[0]
        node = self._element_variable(name, meta)
        tests = _label_tests(node, labels or []) + _property_tests(node, properties)
        return _Element(node, tests + (where.conjuncts() if where else []))

    def hop(self, meta: Meta, parts: list[Any]) -> _Element:
        backward, _, detail, _, forward = parts
        name, types, length, properties, where = detail or [None] * 5
        edge = self._element_variable(name, meta)
        if length is None:
            tests = _property_tests(edge, properties) + (where.conjuncts() if where else [])
        elif where:
            reason = "WHERE inside a variable-length relationship is not supported: use all()"
            raise UnsupportedQuery(reason, where.at)
        else:
            each = tree.variable("\0each")
            tests = [
                Expr("all", (edge, test), each.value, test.at)
                for test in _property_tests(each, properties)
            ]
        direction = bool(forward) - bool(backward)
        at = _at(types[0]) if types else edge.at
        names = tuple(dict.fromkeys(map(_name, types or ())))
        return _Element(edge, tests, Hop(edge.value, "", "", direction, names, length, at=at))

    def length(self, meta: Meta, parts: list[Any]) -> tuple[int, float]:
        _, first, upper = parts
        last = upper[0] if upper else first
        return _integer(first) if first else 1, _integer(last) if last else math.inf

    def _element_variable(self, name: Token | None, meta: Meta) -> Expr:
        at = meta.start_pos
        return _variable(name) if name else tree.variable(tree.hidden_name(at), at)
