"""Loads the rules for one scan: the built-in ones in use, the plugins', and the user's own."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Mapping
from functools import cache, partial
from importlib import import_module
from types import ModuleType
from typing import Any, NamedTuple

from stratagraph.code_version import has_rule_plugins
from stratagraph.errors import StrataError
from stratagraph.model import expressions as ex
from stratagraph.rules import catalog
from stratagraph.rules.kinds.adder import Adder, row_name
from stratagraph.rules.model import Framework
from stratagraph.rules.registry import Op, Rules, TextRule
from stratagraph.rules.schema import KINDS, LANGUAGES, read_declared
from stratagraph.semantic.values.blanks import is_null
from stratagraph.semantic.values.terms import Term

ENTRY_POINT_GROUP = "stratagraph.rules"


class RuleChoice(NamedTuple):
    declared: Mapping[str, list[dict[str, Any]]]  # the `rules` and `frameworks` of strata.toml
    in_use: Mapping[str, list[str]] | None = None  # paths of frameworks, by family; None: all


class RuleBook:
    def __init__(self, choice: RuleChoice) -> None:
        self._declared = read_declared(choice.declared)
        self._in_use = choice.in_use
        self._by_family: dict[str, Rules] = {}

    def of(self, family: str) -> Rules:
        if family not in self._by_family:
            self._by_family[family] = self._load(family)
        return self._by_family[family]

    def texts_for(self, term: Term) -> list[TextRule]:
        rules = self.of(term.unit.language.family)
        by_op = rules.texts_by_op.get(term.op, [])
        matchers = rules.texts.get(term.written) if term.is_call else None
        if not matchers:
            return by_op
        resolved = term.external
        return [each.rule for each in matchers if not each.objection(term, resolved)] + by_op

    def is_string_function(self, call: Term) -> bool:
        return call.written in self.of(call.unit.language.family).texts

    def _load(self, family: str) -> Rules:
        rules = Rules(family)
        # The first rule that gives a call's text wins, and the user's should.
        for framework in (*self._declared, *_of_plugins(Framework)):
            if family in (framework.language or LANGUAGES):
                rules.include(_of_rows(framework, family))
        for plugin in _of_plugins(Rules):
            if family in plugin.languages:
                rules.include(plugin)
        # A library's `String` comes before the language's, which goes by the name alone.
        for header in sorted(
            catalog.built_in(family), key=lambda each: not (each.modules or each.names)
        ):
            is_unconditional = self._in_use is None or header.always or not header.packages
            if is_unconditional or header.path in (self._in_use or {}).get(family, ()):
                rules.include(_built_in(header.path, family))
        _add_settings(rules)
        return rules


@cache
def _built_in(path: str, family: str) -> Rules:
    framework = catalog.with_rules(path)
    rules = _of_rows(framework, family)
    for name in framework.code:
        module = import_module(f"stratagraph.frameworks.{path.partition('/')[0]}.{name}")
        for each in vars(module).values():
            if type(each) is Rules:
                rules.include(each)
    return rules


def _of_rows(framework: Framework, family: str) -> Rules:
    rules = Rules(family)
    for number, row in enumerate(framework.rules, 1):
        if row.language in ("", family):
            kind = import_module(f"stratagraph.rules.kinds.{KINDS[row.kind].module}")
            kind.add(Adder(rules, framework, row, row_name(framework, number)))
    return rules


def _add_settings(rules: Rules) -> None:
    for op, readers in rules.settings.items():
        rules.texts_by_op[op] = [*readers, *rules.texts_by_op.get(op, ())]
    if rules.settings:
        choices: list[Op] = [ex.Binary, ex.Either, *rules.choices]
        for op in choices:
            rules.texts_by_op.setdefault(op, []).append(partial(_setting_or_fallback, rules))


def _setting_or_fallback(rules: Rules, term: Term) -> list[str] | None:
    """`setting or fallback`, where a setting that is unset leaves no unknown part."""
    choice = term.expression
    if type(choice) is ex.Binary and choice.operator not in ("||", "??", "or"):
        return None
    origins = term.origins()
    found = [_setting(rules, each) for each in origins]
    if all(values is None for values in found):
        return None
    texts: list[str] = []
    for each, values in zip(origins, found, strict=True):
        if not is_null(each):
            texts += each.texts() if values is None else values
            if values and type(choice) is ex.Binary:
                break
    return texts


def _setting(rules: Rules, term: Term) -> list[str] | None:
    for read in rules.settings.get(term.op, ()):
        if (values := read(term)) is not None:
            return values
    return None


def _of_plugins(wanted: type) -> Iterable[Any]:
    return [each for module in plugins() for each in vars(module).values() if type(each) is wanted]


@cache
def plugins() -> list[ModuleType]:
    has_archives = any(map(os.path.isfile, sys.path))  # which only `entry_points` looks into
    if not (has_archives or has_rule_plugins()):
        return []
    from importlib.metadata import entry_points  # slow to import, and to ask

    modules = []
    for entry_point in sorted(entry_points(group=ENTRY_POINT_GROUP), key=lambda each: each.name):
        try:
            modules.append(import_module(entry_point.module))
        except Exception as error:  # it is someone else's code
            name = f"{entry_point.name} ({entry_point.value})"
            cause = f"{type(error).__name__}: {error}"
            raise StrataError(f"the rules plugin {name} cannot be loaded: {cause}") from error
    return modules
