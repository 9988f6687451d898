"""Lowers TypeScript, JavaScript and the scripts of components."""

from __future__ import annotations

import re
from zlib import crc32

from stratagraph.languages.typescript import (
    forms,
    lower_assignments,
    lower_calls,
    lower_classes,
    lower_docs,
    lower_expressions,
    lower_functions,
    lower_modules,
    lower_objects,
    lower_statements,
    lower_types,
    lower_variables,
    repairs,
)
from stratagraph.languages.typescript.bundles import (
    Bundle,
    hide_inner_definitions,
    is_bundle,
    without_unread_bodies,
)
from stratagraph.languages.typescript.components import COMPONENT_LANGUAGES
from stratagraph.languages.typescript.literal_patterns import code_in
from stratagraph.languages.typescript.walker import Walker
from stratagraph.model.facts import FILE, FUNCTION, TYPE, Definition, Facts
from stratagraph.model.gaps import BUNDLE, note_gap
from stratagraph.model.languages import Language
from stratagraph.syntax.html_forms import add_forms
from stratagraph.syntax.parsing import decode

_PARTS = (
    lower_types, lower_docs, lower_expressions, lower_calls, lower_functions,
    lower_classes, lower_objects, lower_assignments, lower_variables, lower_statements,
    lower_modules,
)  # fmt: skip
_USE_SERVER = re.compile(rb"""(?m)(?:^|\{)[ \t]*["']use server["']""")


def lower(data: bytes, language: Language) -> Facts[Definition]:
    source, grammar_name = code_in(repairs.join_exports(decode(data).encode()), language)
    is_component = language.name in COMPONENT_LANGUAGES
    if grammar_name == "javascript" and not is_component and is_bundle(source):
        facts = _lower_bundle(source)
    else:
        walker = Walker(source, grammar_name, _PARTS)
        walker.is_module = is_component
        facts = walker.run()
    _publish_exports(facts)
    if is_component and b"<form" in data:
        add_forms(facts, decode(data))
    if b"use server" in source:
        _note_server_actions(facts, source)
    return facts


def _lower_bundle(source: bytes) -> Facts[Definition]:
    for text in dict.fromkeys((without_unread_bodies(source), source)):
        walker = Walker(text, "javascript", _PARTS)
        walker.bundle = Bundle(text)
        facts = walker.run()
        if not facts.problem:
            break
    facts.is_bundle = True
    hide_inner_definitions(facts.definitions)
    note_gap("a vendored or generated bundle: only its outline and requests are read", BUNDLE)
    return facts


def _publish_exports(facts: Facts[Definition]) -> None:
    names = [each.name for each in facts.definitions if each.parent == FILE and each.name]
    names += [key[len(forms.EXPORT) :] for key in facts.bindings if key.startswith(forms.EXPORT)]
    facts.published[forms.TOP_LEVEL] = names
    stars = repr([facts.expressions[each] for each in facts.bindings.get(forms.STARS, ())])
    facts.published[forms.STAR_EXPORTS] = [str(crc32(stars.encode()))]


def _note_server_actions(facts: Facts[Definition], source: bytes) -> None:
    """The directive marks the function that it is in, or else all that the file exports."""
    names, line, counted = [], 1, 0
    for found in _USE_SERVER.finditer(source):
        line, counted = line + source.count(b"\n", counted, found.start()), found.start()
        around = [
            each.name
            for each in facts.definitions
            if each.kind == FUNCTION and each.line <= line <= each.end_line
        ]
        names += around[-1:] or [
            each.name
            for each in facts.definitions
            if each.parent == FILE and each.kind != TYPE and each.flags & forms.EXPORTED
        ]
    facts.data["server_actions"] = list(filter(None, names))
