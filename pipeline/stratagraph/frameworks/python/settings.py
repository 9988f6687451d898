"""Pydantic's settings classes, and Django's settings module."""

from __future__ import annotations

from collections.abc import Iterator

from stratagraph.model import expressions as ex
from stratagraph.model import facts as f
from stratagraph.model.findings.settings import SettingRead
from stratagraph.model.patterns import lazy_pattern
from stratagraph.projects.paths import ancestors, child
from stratagraph.rules.api import (
    Rules,
    Symbol,
    Term,
    Tracer,
    Unit,
    is_null,
    outside_bases,
    remembered,
    source_file,
)
from stratagraph.rules.kits.setting_reads import reads
from stratagraph.rules.kits.settings import setting

rules = Rules()

_HOLDER = lazy_pattern(r"(?i)conf|settings|cfg")
_BASES = ("pydantic_settings.BaseSettings", "pydantic.BaseSettings", "pydantic.v1.BaseSettings")


@rules.text_of_call("getattr get")
def with_default(call: Term) -> list[str] | None:
    """`getattr(settings, "KEY", default)` and `config.get("key", default)`."""
    given = call.arguments if call.written == "getattr" else [call.receiver, *call.arguments]
    if len(given) != 3 or call.symbol or call.external.startswith("os."):
        return None
    holder, key, default = given
    name = key.literal
    is_setting = _HOLDER.search(holder.name) or (
        call.written == "getattr" and (name or "").isupper()
    )
    if not name or not is_setting or is_null(default):
        return None
    if holder.external == "django.conf.settings" and (values := _django_setting(call, name)):
        return values
    entries = [text for each in call.tracer.entries(holder, name) for text in each.texts()]
    return entries or setting(call.tracer, call.unit, name) or default.texts()


@rules.text_of(ex.Member)
def settings_member(term: Term) -> list[str] | None:
    name, field = term.name, term.symbol
    if field is not None:
        return _pydantic_field(term.tracer, field) if field.kind == f.FIELD else None
    if name.isupper() and term.external == f"django.conf.settings.{name}":
        return _django_setting(term, name)
    return None


def _django_setting(near: Term, name: str) -> list[str] | None:
    for module in _django_modules(near.tracer, near.unit):
        if values := [v for symbol in module.inside(f.FILE, name) for v in symbol.values]:
            return [text for v in values for text in near.tracer.term(module, v).texts()]
    return None


def _pydantic_field(tracer: Tracer, field: Symbol) -> list[str] | None:
    owner = field.outer
    if owner is None or not owner.bases:
        return None
    if not any(name in _BASES for name in outside_bases(tracer, owner)):
        return None
    names, described = _described(tracer, owner, field)
    found = [value for name in names for value in setting(tracer, field.unit, name)]
    return found or (described.argument(0, "default").texts() if described else None)


@rules.on_subtype("BaseSettings", r"pydantic(_settings|\.v1)?")
def fields_read(tracer: Tracer, owner: Symbol) -> Iterator[SettingRead]:
    for field in owner.unit.children(owner.index):
        if (
            field.kind == f.FIELD
            and field.type
            and not field.name.startswith(("_", "model_config"))
        ):
            names, described = _described(tracer, owner, field)
            default = described.argument(0, "default", "default_factory") if described else None
            has_default = bool(default if described else field.values)
            yield from reads(map(str.upper, names), tracer.place(field), False, has_default)


def _described(tracer: Tracer, owner: Symbol, field: Symbol) -> tuple[list[str], Term | None]:
    """The names of a field's variable, and its `Field(...)`."""
    values = [tracer.term(field.unit, value) for value in field.values]
    described = next((each for each in values if each.is_call and each.written == "Field"), None)
    alias = described and described.argument(None, "validation_alias", "alias", "env")
    return alias.texts() if alias else [_prefix(tracer, owner) + field.name], described


def _prefix(tracer: Tracer, owner: Symbol) -> str:
    unit = owner.unit
    given = [
        tracer.term(unit, value).entry("env_prefix")
        for config in unit.inside(owner.index, "model_config")
        for value in config.values
    ] + [
        tracer.term(unit, value)
        for config in unit.inside(owner.index, "Config")
        for prefix in unit.inside(config.index, "env_prefix")
        for value in prefix.values
    ]
    return next((each.texts()[0] for each in given if each), "")


@remembered(on_cycle=())
def _django_modules(tracer: Tracer, viewer: Unit) -> tuple[Unit, ...]:
    """The module that DJANGO_SETTINGS_MODULE names, then the base that it is likely built on."""
    paths = []
    for call in tracer.calls_named(viewer, "setdefault"):
        if call.argument(0).expression == ex.String("DJANGO_SETTINGS_MODULE"):
            module = call.argument(1).texts()[0].replace(".", "/")
            package = module.rpartition("/")[0]
            names = (module, f"{module}/__init__", f"{module}/base", f"{package}/base")
            paths += [child(f, f"{n}.py") for f in ancestors(call.unit.folder) for n in names]
    return tuple(filter(None, (source_file(tracer, path) for path in dict.fromkeys(paths))))
