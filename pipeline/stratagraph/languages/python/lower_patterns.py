"""The `match` statement: its captures, and how its class patterns narrow the subject."""

from __future__ import annotations

from functools import partial
from keyword import iskeyword

from tree_sitter import Node

from stratagraph.languages.python import forms
from stratagraph.languages.python.lower_assignments import element_of, store
from stratagraph.languages.python.lower_conditions import tested_local
from stratagraph.languages.python.lower_statements import CONSEQUENCE
from stratagraph.languages.python.walker import BODY, PythonWalker, field, parts
from stratagraph.model import expressions as ex
from stratagraph.model.facts import NOTHING
from stratagraph.syntax.flow import Case
from stratagraph.syntax.scopes import Local

GUARD, SUBJECT = field("guard"), field("subject")


def on_match_statement(walker: PythonWalker, node: Node) -> int:
    subjects = node.children_by_field_id(SUBJECT)
    values = [walker.lower(each) for each in subjects]
    subject = values[0] if len(values) == 1 else walker.add(ex.TupleOf(tuple(values)))
    local = tested_local(walker, subjects[0], subject) if len(values) == 1 else None
    body = node.child_by_field_id(BODY)
    clauses = parts(body) if body else []
    cases = [
        Case(partial(_case, walker, each, subject, local), is_default=_takes_all(walker, each))
        for each in clauses
    ]
    walker.branches += 1
    walker.flow.switch(cases, takes_break=False)
    walker.branches -= 1
    return NOTHING


def _case(walker: PythonWalker, clause: Node, subject: int, local: Local | None) -> int:
    patterns = [each for each in parts(clause) if each.type == "case_pattern"]
    if len(patterns) != 1:
        _sequence(walker, patterns, subject)
    elif (matched := _match(walker, patterns[0], subject)) != subject and local is not None:
        walker.assign(local, matched)
    walker.flow.conditions.assume(walker.lower(clause.child_by_field_id(GUARD)), True)
    return walker.lower(clause.child_by_field_id(CONSEQUENCE))


def _takes_all(walker: PythonWalker, clause: Node) -> bool:
    """`case _:` or `case name:`"""
    heads = [walker.text(each) for each in parts(clause)[:-1]]
    return len(heads) == 1 and heads[0].isidentifier() and not iskeyword(heads[0])


def _match(walker: PythonWalker, pattern: Node, value: int) -> int:
    """Bind the pattern's captures. Returns the value as the pattern narrows it."""
    children = parts(pattern)
    if not children:
        return value
    match pattern.type:
        case "case_pattern":
            return _match(walker, children[0], value)
        case "as_pattern":
            value = _match(walker, children[0], value)
            store(walker, children[-1], value)
        case "union_pattern":
            return walker.either([_match(walker, each, value) for each in children])
        case "class_pattern":
            return _class_pattern(walker, children[0], children[1:], value)
        case "list_pattern" | "tuple_pattern":
            _sequence(walker, children, value)
        case "dict_pattern":
            key = NOTHING
            for each in children:
                if each.type == "case_pattern":
                    _match(walker, each, walker.intern(ex.Subscript(value, key)))
                elif each.type == "splat_pattern":
                    _match(walker, each, value)
                else:
                    key = walker.lower(each)
        case "dotted_name" | "splat_pattern" if len(children) == 1 and walker.name_at(children[0]):
            store(walker, children[0], value)
        case _:
            walker.lower(pattern)
    return value


def _sequence(walker: PythonWalker, patterns: list[Node], value: int) -> None:
    shift = 0
    for position, each in enumerate(patterns):
        if walker.text(each).startswith("*"):
            _match(walker, each, walker.intern(ex.ListOf((element_of(walker, value),))))
            shift = len(patterns)
        else:
            _match(walker, each, walker.intern(ex.Part(value, position - shift)))


def _class_pattern(walker: PythonWalker, name: Node, arguments: list[Node], value: int) -> int:
    value = walker.intern(ex.Narrowed(walker.lower(name), value))
    for position, each in enumerate(arguments):
        alias = None
        while each.type in ("case_pattern", "as_pattern") and (inside := parts(each)):
            alias = inside[-1] if each.type == "as_pattern" else alias
            each = inside[0]
        if each.type == "keyword_pattern":
            keyword, *rest = parts(each)
            part = walker.read(walker.member(value, keyword), keyword)
            part = _match(walker, rest[0], part) if rest else part
        else:
            part = _match(
                walker, each, walker.special(forms.POSITIONAL, value, _at(walker, position))
            )
        if alias is not None:
            store(walker, alias, part)
    return value


def _at(walker: PythonWalker, position: int) -> int:
    return walker.intern(ex.Literal("int", str(position)))


def on_dotted_name(walker: PythonWalker, node: Node) -> int:
    first, *rest = ".".join(map(walker.text, parts(node))).split(".")
    value = walker.look_up(first)
    if first not in walker.locals or value in walker.symbolic:
        value = walker.read(value, node)
    return walker.read_members(value, rest, node)
