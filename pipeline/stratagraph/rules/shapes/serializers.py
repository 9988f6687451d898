"""What serializers' and validators' annotations say of one member: its wire name, and whether it
is left out, inlined or required. The names are those of Jackson, Gson, Moshi, kotlinx, Bean
Validation, System.Text.Json, Newtonsoft, Go's tags, serde, Pydantic and class-validator.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from stratagraph.model import expressions as ex
from stratagraph.model.patterns import lazy_pattern
from stratagraph.semantic.values.terms import Term

_RENAMING = {
    *("JsonProperty", "JsonPropertyName", "JsonGetter", "JsonbProperty", "SerializedName"),
    *("SerialName", "DataMember", "Json", "FromQuery", "BindProperty"),
}
_NAME_KEYWORDS = ("value", "name", "Name", "PropertyName", "propertyName")
_IGNORING = {"JsonIgnore", "JsonbTransient", "IgnoreDataMember", "Exclude", "JsonBackReference"}
_INLINING = {"JsonUnwrapped"}
_OPENING = {"JsonAnyGetter", "JsonAnySetter", "JsonExtensionData"}
_CONVERTING = {"JsonSerialize", "JsonDeserialize", "JsonConverter", "JsonFormat", "Transform"}
_REQUIRING = {"NotNull", "NotBlank", "NotEmpty", "Required", "JsonRequired", "BindRequired"}
_RELAXING = {"IsOptional", "ValidateIf", "Nullable"}
# Of class-validator, each of which fails on a missing value.
_VALIDATOR = lazy_pattern(r"Is[A-Z]\w+")
_FIELD_MAKERS = ("Field", "field")
_WORD_START = lazy_pattern(r"(?<=[a-z\d])(?=[A-Z])|_")
CUSTOM_METHODS = (
    *("MarshalJSON", "UnmarshalJSON", "toJSON", "to_representation", "jsonSerialize", "as_json"),
)

Naming = Callable[[str], str]


class Serialized(NamedTuple):
    name: str | None = None  # None leaves it to the type's naming
    is_ignored: bool = False
    is_inlined: bool = False  # its fields stand in its owner
    is_open: bool = False  # it stands for any other fields
    is_converted: bool = False  # its type says nothing of its value on the wire
    is_required: bool | None = None  # None leaves it to the language


def serialized(annotations: list[Term], values: list[Term]) -> Serialized:
    """`values` are those that the member is declared with."""
    found = Serialized(is_required=False if values else None)
    for value in values:
        if value.is_call and value.written in _FIELD_MAKERS:
            found = _pydantic_field(value)
    for annotation in annotations:
        found = _with_annotation(found, annotation)
    if any(each.written in _RELAXING for each in annotations) or any(map(_passes_checks, values)):
        found = found._replace(is_required=False)
    return found


def _passes_checks(default: Term) -> bool:
    """Whether it is a real value, where `null` and `""` only fill the place."""
    is_constant = bool(default.constant) and default.constant not in ("null", "default", "...")
    return is_constant or default.op in (ex.New, ex.ListOf)


def _with_annotation(found: Serialized, annotation: Term) -> Serialized:
    name = annotation.written
    if name in _RENAMING:
        found = found._replace(name=_text(annotation.argument(0, *_NAME_KEYWORDS)) or found.name)
        required = annotation.argument(None, "required", "IsRequired", "Required")
        is_required = required.constant == "true" or required.written in ("Always", "AllowNull")
        return found._replace(is_required=True) if is_required else found
    if name == "Expose":
        return found._replace(name=_text(annotation.argument(0).entry("name")) or found.name)
    if name == "serde":
        return _serde(found, annotation)
    if name in _FIELD_MAKERS:  # inside `Annotated`
        return found._replace(name=_pydantic_field(annotation).name or found.name)
    if annotation.receiver.match(ex.ModuleRef) and annotation.receiver.expression == _TAGS:
        return _go_tag(found, name, annotation.argument(0).literal or "")
    if name in _REQUIRING or _VALIDATOR.fullmatch(name):
        is_for_some = bool(annotation.argument(None, "groups"))
        return found if is_for_some else found._replace(is_required=True)
    # JPA has a `Transient` too, which only keeps a member out of the table.
    if name in _IGNORING or (name == "Transient" and "kotlinx" in annotation.callee.external):
        return found._replace(is_ignored=not annotation.parts)  # else only on some condition
    return found._replace(
        is_inlined=found.is_inlined or name in _INLINING,
        is_open=found.is_open or name in _OPENING,
        is_converted=found.is_converted or name in _CONVERTING,
    )


_TAGS = ex.ModuleRef("tag")


def _go_tag(found: Serialized, key: str, text: str) -> Serialized:
    name, *options = text.split(",")
    if key in ("binding", "validate") and "required" in (name, *options):
        return found._replace(is_required=True)
    if key != "json":
        return found
    return found._replace(
        name=name or None, is_ignored=text == "-", is_converted="string" in options
    )


def _serde(found: Serialized, attribute: Term) -> Serialized:
    words = {part.name for part in attribute.parts}
    return found._replace(
        name=attribute.argument(None, "rename").literal or found.name,
        is_ignored=found.is_ignored or "skip" in words,
        is_inlined=found.is_inlined or "flatten" in words,
        is_converted=found.is_converted or any(word.endswith("with") for word in words),
        is_required=False if words & {"default", "skip_deserializing"} else found.is_required,
    )


def _pydantic_field(call: Term) -> Serialized:
    return Serialized(
        _text(call.argument(None, "alias", "serialization_alias", "validation_alias")),
        is_ignored=call.argument(None, "exclude").constant.lower() == "true",
        is_required=False if has_default(call) else None,
    )


def has_default(call: Term) -> bool:
    """Of Pydantic's `Field` and FastAPI's `Query`, where `...` says that there is none."""
    defaults = (call.argument(0, "default"), call.argument(None, "default_factory"))
    return any(each and each.constant != "..." for each in defaults)


def naming_of(annotations: list[Term], alias_generator: Term | None) -> Naming:
    """How a type spells the members that have no name of their own. Case never counts."""
    said = [alias_generator.written] if alias_generator else []
    for each in annotations:
        if each.written == "serde":
            said.append(each.argument(None, "rename_all").literal or "")
        elif each.written in ("JsonNaming", "JsonObject"):
            said += [inner.written for part in each.parts for inner in _all_inside(part)]
    style = " ".join(said).lower()
    for words, separator in ((("snake",), "_"), (("kebab",), "-"), (("camel", "pascal"), "")):
        if any(word in style for word in words):
            return lambda name: _respelled(name, separator)
    return str


def is_custom(annotations: list[Term]) -> bool:
    """Whether a type says that other code writes it."""
    for each in annotations:
        if each.written == "serde" and any(
            p.name in ("from", "into", "try_from", "transparent") for p in each.parts
        ):
            return True
        has_converter = each.written == "JsonConverter" or each.argument(None, "using", "with")
        if has_converter and each.written in (*_CONVERTING, "Serializable"):
            return True
    return False


def defaults_every_field(annotations: list[Term]) -> bool:
    return any(
        each.written == "serde" and any(part.name == "default" for part in each.parts)
        for each in annotations
    )


def _respelled(name: str, separator: str) -> str:
    first, *rest = _WORD_START.sub(" ", name).lower().split() or [name]
    return separator.join([first, *(rest if separator else map(str.capitalize, rest))])


def _all_inside(term: Term) -> list[Term]:
    return [term, *(inner for operand in term.operands for inner in _all_inside(operand))]


def _text(term: Term) -> str | None:
    texts = term.texts() if term else []
    return texts[0] if len(texts) == 1 and texts[0].isprintable() else None
