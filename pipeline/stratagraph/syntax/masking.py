"""Takes credentials out of a file's facts, in one place, before any string is stored.

It may err towards masking: a text that a rule needs as a name is read again (see `marks.py`).
"""

from __future__ import annotations

import re
from functools import lru_cache
from itertools import pairwise
from typing import Any

from stratagraph.model import expressions as ex
from stratagraph.model import facts as f
from stratagraph.model.expressions import Expression, written_name
from stratagraph.model.facts import Definition, Facts
from stratagraph.syntax.marks import MASK, has_marks, mark_for, text_behind
from stratagraph.syntax.secret_names import ENDS_IN_SECRET, secrecy
from stratagraph.syntax.secrets import is_secret, looks_like_password, mask, suspects_among

SHORTEST_SECRET_TEXT = 7
LONGEST_LABEL = 80
DEEPEST_WRAPPING = 4  # of what is built around a secret: `Secret(bytes("x"))`
LABEL_POSITIONS = 3  # only a call's first arguments may name the one after them

# Names for a value that has none of its own.
_SURELY_SECRET = "password token secret"
_LIKELY_SECRET = "password given"
# Equal texts are one expression, so to mask a verb once would hide it from all of the file.
_NEVER_SECRET = (MASK, "GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS")
_COMPARING = ("equals", "Equals")
# Libraries' calls whose arguments are credentials from a position on, by lower-case name.
_TAKES_SECRETS = [
    (re.compile(pattern), position, name)
    for name, rows in (
        (
            _SURELY_SECRET,
            (
                (r"(?:set|with|use).*bearer.*|bearer.*|hmac\d+|from_(?:base64_)?secret", 0),
                (r"symmetricsecuritykey|secretkeyspec|secretstr|fernet|signedstring", 0),
                (r"hmacshakeyfor|hashpw|generatefrompassword", 0),
                (r".*(?:basic|digest|plain)_?auth.*|.*credentials?|userpassword|login", 1),
                (r"authenticate|authenticationheadervalue|usernamepassword.*", 1),
                (r"sign|signwith|createhmac|x509certificate2?|simple_bind(?:_s)?", 1),
                (r"getconnection|drivermanagerdatasource|pdo|mysqli(?:_connect)?", 2),
            ),
        ),
        (
            _LIKELY_SECRET,
            (
                (r"btoa|b64encode|(?:hash|compare)sync|checkpw|auth|aes|cookieparser", 0),
                (
                    r".*password.*|.*passphrase.*|newcookiestore|twilio|stripe|sendgrid\w*|hmacsha\d+",
                    0,
                ),
                (r"createasync|(?:en|de)crypt|createcipheriv|pbkdf2\w*|staticcredentials\w*", 1),
                (r"connect|sequelize|ftp(?:_tls)?|create_(?:super)?user|connection", 2),
            ),
        ),
    )
    for pattern, position in rows
]
# The same for methods whose names say nothing without their receiver.
_RECEIVERS_TAKING_SECRETS = {
    "jwt": (("encode", "decode", "verify"), 1),
    "jsonwebtoken": (("verify",), 1),
    "hmac": (("new", "New", "digest"), 0),
    "bcrypt": (("hash", "compare"), 0),
}
_METHODS_TAKING_SECRETS = {
    name for names, _ in _RECEIVERS_TAKING_SECRETS.values() for name in names
}
_MAKES_TEXT = re.compile(
    r"(?i)(?:get|to|as)?_?(?:bytes?|chararray|str|string|secret\w*)"
    r"|from|of|encode|strip|trim|field|into|to_owned|sigil_\w+|"
)
# What these are given are the names of tables and columns, such as `tokens`.
_NAMES_DATA = re.compile(
    r"(?i).*(?:table|columns?|index|constraint|(?:foreign|primary)_?key|model|collection"
    r"|(?:add|remove|rename|alter)field)"
)
_VARIABLE = re.compile(r"[A-Z_\d]+")
# The classes of the values in which `mask_value` may find a text.
TEXT_HOLDERS = frozenset((
    ex.String, ex.Typed, ex.Pair, ex.Either, ex.ListOf, ex.TupleOf, ex.Special, ex.Binary,
    ex.Concat, ex.Call, ex.New,
))  # fmt: skip


def mask_facts(facts: Facts[Definition]) -> None:
    masker = _Masker(facts)
    masker.mask_definitions()
    labels = masker.mask_by_shape()
    masker.mask_pairs()
    masker.mask_uses(labels)
    masker.mask_alternatives()
    if labels:
        masker.mask_labelled_items()
    if has_marks():
        masker.restore_keys()
    facts.data = _masked_data(facts.data)


def mask_value(expressions: list[Expression], index: int, name: str, depth: int = 0) -> None:
    """Masks the text in a value, if that name makes it a secret."""
    value = expressions[index]
    if type(value) is ex.String:
        if value.text not in _NEVER_SECRET and is_secret(name, value.text):
            expressions[index] = ex.String(mark_for(value.text))
    elif depth < DEEPEST_WRAPPING and type(value) in TEXT_HOLDERS:
        for part in _parts_holding_text(expressions, index, name):
            mask_value(expressions, part, name, depth + 1)


def _parts_holding_text(expressions: list[Expression], index: int, name: str) -> list[int]:
    value = expressions[index]
    if type(value) is ex.Typed or type(value) is ex.Pair:
        return [value.value]
    if type(value) in (ex.Either, ex.ListOf, ex.TupleOf, ex.Special):
        return ex.operands(value)
    if type(value) is ex.Binary and value.operator not in ("+", "%"):
        return ex.operands(value)
    if type(value) is ex.Binary or type(value) is ex.Concat:
        # What `passwordReset` is put together from is more likely a URL.
        return ex.operands(value) if secrecy(name) == ENDS_IN_SECRET else []
    if type(value) is not ex.Call and type(value) is not ex.New:
        return []
    if _MAKES_TEXT.fullmatch(written_name(expressions, index)):
        callee = expressions[value.callee]
        if type(callee) is ex.Member and type(expressions[callee.target]) is ex.String:
            return [callee.target]
        return list(value.arguments)
    if len(value.arguments) > 1 and _VARIABLE.fullmatch(_text_at(expressions, value.arguments[0])):
        return list(value.arguments[1:])  # the default of `getenv("NAME", "x")`
    return []


class _Masker:
    def __init__(self, facts: Facts[Definition]) -> None:
        self._facts = facts
        self._expressions: list[Expression] = facts.expressions
        # The file's own functions that take a secret: each such parameter's position and name.
        self._takers: dict[str, list[tuple[int, str]]] = {}

    def mask_definitions(self) -> None:
        for definition in self._facts.definitions:
            has_values = definition.values or (
                definition.annotations and definition.kind == f.FIELD
            )
            if has_values and secrecy(definition.name):
                self._mask_definition(definition)
            for position, parameter in enumerate(definition.parameters):
                if secrecy(parameter.name):
                    self._mask(parameter.default, parameter.name)
                    skipped = definition.parameters[0].flags & f.RECEIVER != 0
                    takes = self._takers.setdefault(definition.name, [])
                    takes.append((position - skipped, parameter.name))

    def mask_by_shape(self) -> set[int]:
        """Returns the texts that may be the label of a secret."""
        labels = set()
        strings = list(self._facts.each(ex.String))
        texts = [string.text for _, string in strings]
        for position in suspects_among(texts):
            index, text = strings[position][0], texts[position]
            masked = text
            if len(text) >= SHORTEST_SECRET_TEXT:
                masked = mark_for(text) if looks_like_password(text) else mask(text)
            if masked != text:
                self._expressions[index] = ex.String(masked)
            if _is_label(masked):
                labels.add(index)
        if "-p" in texts:  # the flag for a password, which has no telltale
            labels.add(strings[texts.index("-p")][0])
        for index, literal in self._facts.each(ex.Literal):
            if len(literal.text) >= SHORTEST_SECRET_TEXT:
                self._expressions[index] = ex.Literal(literal.type_name, mask(literal.text))
        return labels

    def mask_pairs(self) -> None:
        for _, pair in self._facts.each(ex.Pair):
            if pair.name == "auth" and type(self._expressions[pair.value]) is ex.TupleOf:
                self._mask(pair.value, _SURELY_SECRET)
            elif secrecy(pair.name):
                self._mask(pair.value, pair.name)

    def mask_uses(self, labels: set[int]) -> None:
        expressions: list[Any] = self._expressions
        for name, uses in self._facts.uses.items():
            if not name or name in self._takers or _is_suspect(name):
                for index in uses:
                    self._mask_use(expressions[index])
            elif labels:
                for index in uses:
                    use = expressions[index]
                    if type(use) is ex.Assign or not labels.isdisjoint(use.arguments):
                        self._mask_use(use)

    def mask_alternatives(self) -> None:
        """`password == "x"`, `env.PASSWORD || "x"`"""
        for _, binary in self._facts.each(ex.Binary):
            is_beside_text = type(self._expressions[binary.right]) is ex.String
            if is_beside_text and binary.operator not in ("+", "%", "in"):
                self._mask_beside(binary.left, binary.right)
        for _, either in self._facts.each(ex.Either):
            values = either.alternatives
            if len(values) > 1 and type(self._expressions[values[-1]]) is ex.String:
                self._mask_beside(values[-2], values[-1])

    def mask_labelled_items(self) -> None:
        """`["--password", "x"]`, `("X-Api-Key", "x")`"""
        for _, listed in self._facts.each(ex.Items):
            is_pair = type(listed) is ex.TupleOf and len(listed.items) == 2
            for first, second in pairwise(listed.items):
                label = _text_at(self._expressions, first)
                if (is_pair or label.startswith("--")) and _is_label(label):
                    self._mask(second, label)
                elif label == "-p":
                    self._mask(second, _LIKELY_SECRET)

    def restore_keys(self) -> None:
        """Equal texts are one expression. Where one is also a key, as in `urls["x"]`, it stays."""
        for _, subscript in self._facts.each(ex.Subscript):
            key = self._expressions[subscript.key]
            if type(key) is ex.String and (text := text_behind(key.text)) != key.text:
                self._expressions[subscript.key] = ex.String(text)

    def _mask(self, index: int, name: str) -> None:
        mask_value(self._expressions, index, name)

    def _mask_definition(self, definition: Definition) -> None:
        if definition.kind == f.FIELD:
            for value in (*definition.values, *self._annotated_defaults(definition)):
                self._mask(value, definition.name)
        elif definition.kind == f.FUNCTION and secrecy(definition.name) == ENDS_IN_SECRET:
            for value in definition.values:
                self._mask(value, definition.name)

    def _annotated_defaults(self, field: Definition) -> list[int]:
        defaults = []
        for index in field.annotations:
            annotation = self._expressions[index]
            if type(annotation) is ex.Call:
                is_default = "default" in written_name(self._expressions, index).lower()
                for argument in annotation.arguments:
                    given = self._expressions[argument]
                    if is_default or (type(given) is ex.Pair and given.name == "default_value"):
                        defaults.append(argument)
        return defaults

    def _mask_beside(self, named: int, value: int) -> None:
        if len(_text_at(self._expressions, value)) >= SHORTEST_SECRET_TEXT:
            self._mask(value, self._name_of(named))

    def _mask_use(self, use: Expression) -> None:
        if type(use) is ex.Assign:
            if secrecy(name := self._name_of(use.target)):
                self._mask(use.value, name)
        elif type(use) is ex.Call or type(use) is ex.New:
            for argument in use.arguments:
                if type(self._expressions[argument]) in (ex.String, ex.Call, ex.Typed):
                    self._mask_arguments(use)
                    return

    def _mask_arguments(self, call: ex.Invocation) -> None:
        """`setPassword("x")`, `BasicAuth("me", "x")`, `getenv("API_KEY", "x")`"""
        callee = written_name(self._expressions, call.callee)
        for position, name in self._secret_positions(call, callee):
            if 0 <= position < len(call.arguments):
                argument = call.arguments[position]
                if type(self._expressions[argument]) is not ex.Pair:
                    self._mask(argument, name)
        for first, second in pairwise(call.arguments[: LABEL_POSITIONS + 1]):
            label = _text_at(self._expressions, first)
            if _is_label(label) and not _NAMES_DATA.fullmatch(callee):
                following = self._expressions[second]
                is_default = type(following) is not ex.Pair or "default" in following.name.lower()
                is_another_label = type(following) is ex.String and len(call.arguments) > 3
                if is_default and not is_another_label:
                    self._mask(second, label)

    def _secret_positions(self, call: ex.Invocation, callee: str) -> list[tuple[int, str]]:
        """Each position that takes a secret, with the name to judge its value by."""
        taken = _first_secret(callee)
        member = self._expressions[call.callee]
        if type(member) is ex.Member:
            receiver = self._name_of(member.target)
            if callee in _COMPARING:
                return [(0, receiver)]
            methods, first = _RECEIVERS_TAKING_SECRETS.get(receiver.lower(), ((), 0))
            if callee in methods:
                taken = first, _LIKELY_SECRET
        positions = self._takers.get(callee, [])
        if taken is None:
            return positions
        return positions + [(each, taken[1]) for each in range(taken[0], len(call.arguments))]

    def _name_of(self, index: int) -> str:
        """What a variable, a member, a module, an entry or a looked-up setting is called."""
        named = self._expressions[index]
        key = ""
        if type(named) is ex.ParameterRef:
            return self._facts.definitions[named.function].parameters[named.position].name
        if type(named) is ex.ModuleRef:
            return named.specifier
        if type(named) is ex.Member and named.name == "default":
            return self._name_of(named.target)
        if type(named) is ex.Subscript:
            key = _text_at(self._expressions, named.key)
        elif type(named) is ex.Call and len(named.arguments) == 1:
            key = _text_at(self._expressions, named.arguments[0])
        return key or written_name(self._expressions, index)


def _text_at(expressions: list[Expression], index: int) -> str:
    string = expressions[index]
    return string.text if type(string) is ex.String else ""


def _is_label(text: str) -> bool:
    return len(text) < LONGEST_LABEL and " " not in text and "/" not in text and secrecy(text) > 0


@lru_cache(maxsize=65_536)
def _is_suspect(name: str) -> bool:
    """Whether what is assigned to that name, or passed to it, may be a secret."""
    if name in _COMPARING or name in _METHODS_TAKING_SECRETS:
        return True
    return secrecy(name) > 0 or _first_secret(name) is not None


@lru_cache(maxsize=65_536)
def _first_secret(callee: str) -> tuple[int, str] | None:
    """The position from which a call takes secrets, and the name to judge them by."""
    lowered = callee.lower()
    is_setter = lowered.startswith(("set", "with", "pass", "secret", "apikey", "token"))
    if is_setter and secrecy(callee) == ENDS_IN_SECRET:
        return 0, callee
    for pattern, position, name in _TAKES_SECRETS:
        if pattern.fullmatch(lowered):
            return position, name
    return None


def _masked_data(value: Any, name: str = "") -> Any:
    if isinstance(value, str):
        is_named_secret = secrecy(name) == ENDS_IN_SECRET and is_secret(name, value)
        return mark_for(value) if is_named_secret else mask(value)
    if isinstance(value, dict):
        return {key: _masked_data(item, str(key)) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_masked_data(item, name) for item in value]
    return value
