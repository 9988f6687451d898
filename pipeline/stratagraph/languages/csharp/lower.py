"""Lowers a C# file or a Razor component to facts."""

from __future__ import annotations

import re
from array import array

from stratagraph.languages.csharp import (
    lower_declarations,
    lower_expressions,
    lower_functions,
    lower_operators,
    lower_statements,
    lower_types,
)
from stratagraph.languages.csharp import model as m
from stratagraph.languages.csharp.razor import Component
from stratagraph.languages.csharp.trimming import trimmed
from stratagraph.languages.csharp.walker import CSharpWalker
from stratagraph.model import expressions as ex
from stratagraph.model import facts as f
from stratagraph.model.facts import Definition, Facts
from stratagraph.model.languages import Language
from stratagraph.syntax import c_statements
from stratagraph.syntax.parsing import decode
from stratagraph.syntax.prelude import DOTTED_NAME, Prelude

_PARTS = (
    c_statements,
    lower_types,
    lower_expressions,
    lower_operators,
    lower_statements,
    lower_functions,
    lower_declarations,
)
_PRELUDE = Prelude(rb"(?:#(?:nullable|pragma) .*+\s++)*+(using|global using) (%b);" % DOTTED_NAME)


def lower(data: bytes, language: Language) -> Facts[Definition]:
    if language.name == "razor":
        return _lower_component(Component(decode(data), language.stem))
    return _lower_source(trimmed(decode(data).encode()))


def _lower_source(source: bytes) -> Facts[Definition]:
    usings, rest = _PRELUDE.split(source)
    walker = CSharpWalker(rest, _PARTS)
    for keywords, name, _ in usings:
        lower_declarations.add_using(walker, keywords != "using", m.USING, name)
    facts = walker.run()
    is_split = any(each.flags & f.PARTIAL for each in facts.definitions)
    declared = facts.published.setdefault(m.DECLARED, [])
    called = facts.published.setdefault(m.CALLABLE, [])
    for each in facts.definitions:
        if each.name and (is_split or each.visibility != "private"):
            declared.append(each.name)
            if each.form == "method" or (each.kind == f.FIELD and _may_be_delegate(facts, each)):
                called.append(each.name)
    facts.data["usings"] = "\n".join(walker.usings)
    return facts


def _may_be_delegate(facts: Facts[Definition], member: Definition) -> bool:
    written = facts.expressions[member.type]
    if type(written) is ex.Special and written.operands:
        written = facts.expressions[written.operands[-1]]
    if type(written) is ex.TypeName:
        return written.name not in m.KEYWORD_TYPES
    return type(written) is not ex.DefinitionRef


def _lower_component(component: Component) -> Facts[Definition]:
    facts = _lower_source(component.as_csharp().encode())
    facts.published[m.COMPONENTS] = [m.COMPONENTS]

    def fold(line: int) -> int:
        return (line - 1) % component.length + 1

    for definition in facts.definitions:
        definition.line, definition.end_line = fold(definition.line), fold(definition.end_line)
        definition.end_line = max(definition.line, definition.end_line)
    sites = facts.site_numbers()
    sites[3::4] = array("i", map(fold, sites[3::4]))
    facts.set_sites(sites)
    if facts.problem:
        facts.problem = re.sub(r"\d+$", lambda line: str(fold(int(line[0]))), facts.problem)
    return facts
