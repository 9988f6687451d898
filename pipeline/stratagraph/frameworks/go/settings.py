"""Flags, viper, and structs whose tags name their variables."""

from __future__ import annotations

from collections.abc import Iterator

from stratagraph.model import expressions as ex
from stratagraph.model import facts as f
from stratagraph.model.findings.settings import SettingRead
from stratagraph.model.patterns import lazy_pattern
from stratagraph.rules.api import Rules, Symbol, Term
from stratagraph.rules.kits.setting_reads import asked_by, reads
from stratagraph.rules.kits.settings import setting, values_of, variable

rules = Rules()

_VIPER = lazy_pattern(r"github\.com/spf13/viper(\.(New|Viper|GetViper))?\.\w+")


@rules.setting_of(ex.Call, choices=(ex.Call,))
def _read(call: Term) -> list[str] | None:
    name = call.written
    if name in ("Get", "GetString", "GetInt") and _VIPER.fullmatch(call.external):
        keys = call.argument(0).texts()
        return values_of(setting, call.argument(0)) or [
            text
            for each in call.tracer.calls_named(call.unit, "SetDefault")
            if _VIPER.fullmatch(each.external) and each.argument(0).texts() == keys
            for text in each.argument(1).texts()
        ]
    if name in ("String", "Int") and call.external == f"flag.{name}":
        return [text for text in call.argument(1).texts() if text]
    return None


@rules.on_call("Get GetString GetInt GetBool GetDuration GetStringSlice")
def viper_read(call: Term) -> Iterator[SettingRead]:
    if _VIPER.fullmatch(call.external):
        yield from asked_by(call, lambda each: each.argument(0), is_variable=False)


@rules.on_annotation("env envconfig")
def tag_read(tag: Term, field: Symbol) -> Iterator[SettingRead]:
    has_default = bool(tag.tracer.annotations(field, "envDefault", "default", "env-default"))
    return reads(_tag(tag, field, tag.written), tag.tracer.place(field), has_default=has_default)


@rules.text_of(ex.Member)
def tagged_field(term: Term) -> list[str] | None:
    field = term.symbol
    if field is None or field.kind != f.FIELD or not field.annotations:
        return None
    names = _tag(term, field, "env", "envconfig")
    found = [value for name in names for value in variable(term.tracer, field.unit, name)]
    if not found and (key := _key(term)):
        found = setting(term.tracer, field.unit, key)
    defaults = term.tracer.annotations(field, "envDefault", "default", "env-default")
    return found or [text for each in defaults for text in each.argument(0).texts()] or None


def _key(term: Term) -> str:
    """`a.b` for `config.A.B`, by the tags of the fields on the way."""
    field = term.symbol if term.op is ex.Member else None
    names = _tag(term, field, "mapstructure", "yaml", "koanf") if field else []
    outer = _key(term.receiver) if names else ""
    return ".".join(filter(None, [outer, *names[:1]]))


def _tag(term: Term, field: Symbol, *names: str) -> list[str]:
    tags = term.tracer.annotations(field, *names)
    return [text.partition(",")[0] for each in tags for text in each.argument(0).texts()]
