"""Environment variables, and properties: `@Value`, `Environment`, `@ConfigurationProperties`."""

from __future__ import annotations

import re
from collections.abc import Iterator

from stratagraph.model import expressions as ex
from stratagraph.model import facts as f
from stratagraph.model.findings.base import HOLE
from stratagraph.model.findings.settings import SettingRead
from stratagraph.rules.api import Rules, Symbol, Term, Tracer, Unit
from stratagraph.rules.kits.setting_reads import asked_by, placeholders, reads
from stratagraph.rules.kits.settings import expand_placeholders, setting, values_of, variable

rules = Rules()

_ENVIRONMENT = re.compile(
    r"(org\.springframework\.core\.env\.)?\w*(Environment|PropertyResolver)\.\w+"
)
_SYSTEM = re.compile(r"(java\.lang\.)?System\.\w+")
_HOLDS_SQL = ("Select", "Insert", "Update", "Delete", "Query")  # whose `${x}` is a parameter
_EXPRESSION = re.compile(r"#\{.*\}")


@rules.setting_of(ex.Call)
def _read(call: Term) -> list[str] | None:
    name, key = call.written, call.argument(0)
    if name == "getenv" and key and _SYSTEM.fullmatch(call.external):
        return values_of(variable, key)
    if name in ("get", "getOrDefault"):
        if any(each.is_call and each.written == "getenv" for each in call.receiver.origins()):
            return values_of(variable, key, call.argument(1))
    elif name in ("getProperty", "getRequiredProperty"):
        if _ENVIRONMENT.fullmatch(call.external) or _SYSTEM.fullmatch(call.external):
            return values_of(setting, key, call.argument(-1) if call.argument(1) else None)
    elif name == "orElse" and call.receiver.written == "ofNullable":
        found = [_read(each) for each in call.receiver.argument(0).origins() if each.is_call]
        if any(values is not None for values in found):
            return [text for values in found for text in values or ()] or key.texts()
    return None


@rules.on_call("getenv getProperty getRequiredProperty")
def call_read(call: Term) -> Iterator[SettingRead]:
    if _SYSTEM.fullmatch(call.external) or _ENVIRONMENT.fullmatch(call.external):
        is_variable, has_default = call.written == "getenv", bool(call.argument(1))
        yield from asked_by(call, lambda each: each.argument(0), is_variable, has_default)


@rules.on_file
def injected_reads(tracer: Tracer, unit: Unit) -> Iterator[SettingRead]:
    """Any annotation may hold a placeholder, as `@Value` and the listeners do."""
    for symbol in unit.symbols:
        indexes = symbol.annotations
        for parameter in symbol.parameters:
            if parameter.annotations:
                indexes = [*indexes, *parameter.annotations]
        for index in indexes:
            annotation = tracer.term(unit, index)
            if annotation.written == "ConfigProperty":
                names, default = (annotation.argument(None, k) for k in ("name", "defaultValue"))
                yield from reads(names.texts(), tracer.place(symbol), False, bool(default))
            elif annotation.is_call and not annotation.written.endswith(_HOLDS_SQL):
                for part in annotation.parts:
                    text = (part.inner or part).literal
                    if text and "${" in text:
                        yield from placeholders(text, tracer.place(symbol))


@rules.on_annotation("ConfigurationProperties")
def properties_read(annotation: Term, owner: Symbol) -> Iterator[SettingRead]:
    tracer = annotation.tracer
    prefix = _prefix(tracer, owner)
    for field in owner.unit.children(owner.index) if prefix else ():
        if field.kind == f.FIELD and not field.flags & f.STATIC:
            name = f"{prefix}.{field.name}"
            yield from reads([name], tracer.place(field), False, bool(field.values))


@rules.text_of(ex.Name, ex.Member)
def field_value(term: Term) -> list[str] | None:
    field = term.symbol
    if field is None or field.kind != f.FIELD:
        return None
    if (injected := _injected(term.tracer.annotations(field))) is not None:
        return injected
    prefix = _prefix(term.tracer, field.outer) if field.outer else None
    if prefix is None or field.flags & f.STATIC:
        return None
    return setting(term.tracer, field.unit, f"{prefix}.{field.name}") or None


@rules.text_of(ex.ParameterRef)
def parameter_value(term: Term) -> list[str] | None:
    function = term.function
    annotations = list(function.parameters[term.position].annotations)
    if len(function.parameters) == 1:  # a setter's annotation is for its parameter
        annotations += function.annotations
    return _injected([term.at(index) for index in annotations])


def _injected(annotations: list[Term]) -> list[str] | None:
    for each in annotations:
        # Lombok's @Value has no argument.
        if each.written == "Value" and (written := each.argument(0, "value")):
            return [
                _EXPRESSION.sub(HOLE, value)
                for text in written.texts()
                for value in expand_placeholders(each.tracer, each.unit, text)
            ]
        if each.written == "ConfigProperty":
            default = each.argument(None, "defaultValue")
            return values_of(setting, each.argument(None, "name"), default)
    return None


def _prefix(tracer: Tracer, owner: Symbol) -> str | None:
    """Of a properties class, or of a class inside one that is the type of one of its fields."""
    for annotation in tracer.annotations(owner, "ConfigurationProperties"):
        given = annotation.argument(0, "prefix", "value")
        return given.texts()[0] if given else ""
    around = owner.outer
    while around is not None and (outer := _prefix(tracer, around)) is not None:
        for field in owner.unit.children(around.index):
            if field.kind == f.FIELD and tracer.term(owner.unit, field.type).written == owner.name:
                return f"{outer}.{field.name}"
        around = around.outer
    return None
