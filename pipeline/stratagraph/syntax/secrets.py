"""Tells a credential in text: by its shape, or by the name that it is given."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate

from stratagraph.model.patterns import lazy_pattern
from stratagraph.syntax.marks import MASK as MASK
from stratagraph.syntax.marks import mark_for
from stratagraph.syntax.secret_names import (
    ENDS_IN_SECRET,
    HAS_SECRET_WORD,
    INNOCENT,
    NAME_TELLTALES,
    SECRET_WORD,
    is_secret_setting,
    secrecy,
    words_in,
)

SHORTEST_PASSWORD = 6
SHORTEST_TOKEN = 20
SHORTEST_RUN = 16
FEWEST_DIGITS = 2  # in a generated key

_ACTIONS = frozenset(
    {"reset", "forgot", "change", "refresh", "update", "verify", "validate", "revoke", "create"}
)
_SQL = lazy_pattern(
    r"\s*(?:select\s.*\sfrom|insert\s+(?:\w+\s+){0,2}into|update\s.*\sset|delete\s+from|merge\s+into"
    r"|with\s+\w+\s+as|(?:create|alter)\s+(?:table|view|proc\w*|function))\s",
    re.I | re.S,
)
_ROUTE = lazy_pattern(r"(?:https?://|~?/)[\w./:{}<>*?=&%$-]*|[a-z][a-z0-9-]*(?:/[a-z0-9_:{}-]*)+")
_WILDCARD = lazy_pattern(r"(?=.*[*#>])(?:[a-z_-]+|[*#>])(?:\.(?:[a-z_-]+|[*#>]))+")  # of topics
_KEY_NAME = lazy_pattern(r"[A-Za-z ]+|[A-Za-z_]*[._:-][\w.:{}%-]*")  # of a setting, or in a cache
_PASSWORD_SYMBOLS = "!@#$&"
_PASSWORD = lazy_pattern(
    rf"(?=.+[{_PASSWORD_SYMBOLS}])"
    r"(?=.*[A-Za-z]{2})(?=.*\d)(?!.*(?:@[\w-]+\.\w|\$\d$|@[v\d.]+$))"
    r"[A-Za-z\d][\w!@#$&*.-]{7,39}"
)

_PREFIXED = lazy_pattern(
    r"\b(?:(?:AKIA|ASIA)[0-9A-Z]{16}|gh[pousr]_\w{20,}|github_pat_\w{20,}|glpat-[\w-]{16,}"
    r"|xox[abeprs]-[\w-]{10,}|[sr]k_(?:live|test)_\w{10,}|sk-[\w-]{20,}|AIza[\w-]{30,}"
    r"|(?:npm|hf|whsec)_[A-Za-z0-9]{24,}|SG\.[\w-]{16,}\.[\w-]{16,}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)"
)
_PREFIX_MARK = re.compile(r"[_-]|A[KSI]|SG\.|eyJ").search  # each of those has one
_RUN = lazy_pattern(rf"[\w+/-]{{{SHORTEST_RUN},}}=*", re.A)
_HAS_ENOUGH_DIGITS = re.compile("[^0-9]*+[0-9]" * FEWEST_DIGITS).match
_RUNS_MARKED = re.sub(rb"[\w+/-]", b"x", bytes(range(256)))
_SEPARATOR = re.compile(
    r"""[=:'"@]|earer |Basic | -|--"""
).search  # a short text needs one to hold a secret
_ALPHANUMERIC = lazy_pattern(rf"[A-Za-z0-9]{{{SHORTEST_TOKEN},}}")
_TURNS = lazy_pattern(r"[a-z](?=[A-Z\d])|[A-Z](?=\d)|\d(?=[A-Za-z])")
_UUID = lazy_pattern(r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}")
# What must be in the text, and then what is looked for. The first group stays.
_SHAPES = [
    (telltale, lazy_pattern(pattern))
    for telltale, pattern in (
        (
            "PRIVATE KEY",
            r"()-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----[\s\S]*?(?:-----END [A-Z ]*-----|$)",
        ),
        ("@", r"(://[^\s/:@]*:)(?!\d+/|\d{2,5}\?[\w.-]+=)[^\s]{1,200}(?=@[\w\[${%.-]|@$)"),
        ("@", r"(://)[\w-]{20,}(?=@)"),
        ("@", r"((?<![\w.:/-])[\w.-]{1,64}:)(?!//)\S{1,200}(?=@(?:tcp\(|unix\(|/))"),
        ("oracle:", r"(oracle:\w+:\w+/)[^\s@]+(?=@)"),
        ("earer ", r"([Bb]earer )(?![a-z]+\b(?![\w.-]))[\w.~+/=-]{8,}"),
        ("Basic ", r"(Basic )(?![a-zA-Z][a-z]+\b)[A-Za-z0-9+/]{8,}=*"),
        (" -", r"(\b(?:mysql|mariadb)\w*\b[^\n|;&]{0,200}? -p)[^\s-]\S*"),
        (
            " -",
            r"(\b(?:(?:sshpass|docker login|az login|mongo\w*)\b[^\n|;&]{0,200}? -p"
            r"|redis-cli\b[^\n|;&]{0,200}? -a|(?:sqlcmd|bcp|mosquitto_\w+)\b[^\n|;&]{0,200}? -P"
            r"|ldap\w+\b[^\n|;&]{0,200}? -w|zip\b[^\n|;&]{0,200}? -P) ?)\S+",
        ),
        (" -", r"(\b(?:curl|wget)\b[^\n|;&]{0,200}? (?:-u|--user)[ =]['\"]?[^\s:]+:)\S+"),
        ("pass", r"(-(?:store|key)pass |-pass(?:in|out)? pass:)\S+"),
        ("ookie: ", r"([Cc]ookie: )[^\n'\"]+"),
        ("/bot", r"(/bot)\d+:[\w-]+"),
        ("hooks", r"(hooks\.slack\.com/services/|/api/webhooks/\d{10,}/)[\w/-]+"),
    )
]
_TELLTALES = (
    "pass",
    "pw",
    "secret",
    "token",
    "key",
    "credential",
    "sig",
    "ident",
    "salt",
    "sess",
    "auth",
)
# A placeholder (`?`, `%s`, `{0}`, `$1`, `:name`, `@name`) is no secret.
_BARE_VALUE = lazy_pattern(
    rf"""((?:{SECRET_WORD}|[_.]pass|[?&]p(?:w|ass)|sess(?:ion)?_?id|[?&]auth|[?&](?:key|sig|signature))(?:=|\s=\s(?=[^\s;]+(?:;|$))))"""
    r"""(?![?'"]|%[s(dv]|\{\w*\}|\$[\d{(]|[$:@][a-zA-Z_]+\b(?![^\s;&,)]))"""
    r"""(?:[^;&'"\n=]+(?=;)|[^\s;&'"]+)"""
    rf"""|((?:^|\n)[ \t]*[\w.-]{{0,40}}{SECRET_WORD}:[ \t]+)(?:\w+[ ])?[^\s'"]+(?=\n|$)"""
    rf"""|(--{SECRET_WORD}[ ])[^\s'"-]\S*"""
)
_QUOTED_VALUE = lazy_pattern(
    rf"""((?:(?:{SECRET_WORD}|\bpass|\bpw)["']?(?:\s*:\s*[\w\[\]| ]{{1,30}}?)?\s*[=:]?"""
    r"""|identified by)"""
    r"""\s*(["'`]))(?<!\w["'`])(?![\s,)])(?:(?!\2).)+(?=\2)"""
)
# Each of those two has one of these, which are far quicker to look for.
_NAMING = re.compile(
    rf"{SECRET_WORD}|pass|pw|(?:key|sig|signature|auth|sess\w*id)\s?=|identified by"
).search
_DEFAULT = lazy_pattern(r"(\$\{([\w.-]+):[-=]?)([^${}]+)(?=\})")
_INSERTED = lazy_pattern(rf"\s*insert\s[^(]*\([^)]*{SECRET_WORD}", re.I)
_SQL_TEXT = lazy_pattern(r"'(?:[^']|'')+'")
_LONG_RUN = "x" * SHORTEST_RUN
_ALL_TELLTALES = {
    word.lower()
    for word in (*dict(_SHAPES), *_TELLTALES, *NAME_TELLTALES, *_PASSWORD_SYMBOLS, "eyJ")
}
# `key` finds all that `private key` does.
_SHORTEST_TELLTALES = [
    word for word in _ALL_TELLTALES if sum(other in word for other in _ALL_TELLTALES) == 1
]


def suspects_among(texts: Sequence[str]) -> list[int]:
    """The positions of the texts that may be, hold or name a secret.

    `mask`, `looks_like_password` and `secrecy` find nothing in the others. One search through all
    the texts is far quicker than those three on each.
    """
    if not texts:
        return []
    lowered = [text.lower() + "\n" for text in texts]
    ends = list(accumulate(map(len, lowered)))
    joined = "".join(lowered)
    searches = [(joined, word) for word in _SHORTEST_TELLTALES if word in joined]
    suspects = set()
    for searched, word in [*searches, (_outline(joined), _LONG_RUN)]:
        at = searched.find(word)
        while at >= 0:
            position = bisect_right(ends, at)
            suspects.add(position)
            at = searched.find(word, ends[position])
    return sorted(suspects)


def mask(text: str) -> str:
    """`text` without the credentials in it, and without what looks like a generated key."""
    if len(text) < SHORTEST_TOKEN and (text.isidentifier() or not _SEPARATOR(text)):
        return text
    text = mask_credentials(text)
    return _mask_tokens(text) if len(text) >= SHORTEST_TOKEN else text


def mask_credentials(text: str) -> str:
    """`text` without what its own syntax shows to be a credential, as a URL's password."""
    for telltale, shape in _SHAPES:
        if telltale in text:
            text = shape.sub(rf"\1{MASK}", text)
    if "=" in text or ":" in text or "'" in text or '"' in text or "--" in text:
        lowered = text.lower()
        for word in _TELLTALES:
            if word in lowered:
                return _mask_named(text)
    return text


def _outline(text: str) -> str:
    """An `x` for each character that a generated key may have. Bytes are quickest to translate."""
    return text.encode("ascii", "replace").translate(_RUNS_MARKED).decode()


def _mask_tokens(text: str) -> str:
    """Looks at the outline first, which is far quicker than any of the patterns."""
    if _LONG_RUN in _outline(text) or "eyJ" in text:
        if _PREFIX_MARK(text):
            text = _PREFIXED.sub(MASK, text)
        if _HAS_ENOUGH_DIGITS(text):
            text = _RUN.sub(_mask_random, text)
    return text


def mask_setting(name: str, value: str) -> str:
    if _is_secret_value(name, value) or looks_like_password(value):
        return mark_for(value)
    return mask(value)


def looks_like_password(text: str) -> bool:
    """Letters, digits and a symbol that no name has, as password rules make people write."""
    return _PASSWORD.fullmatch(text) is not None


def is_secret(name: str, text: str) -> bool:
    """Whether a text with that name is a credential, and no route, statement or label."""
    certainty = secrecy(name)
    if certainty == INNOCENT or _is_harmless(name, text):
        return False
    if certainty == ENDS_IN_SECRET:
        return True
    if len(text) < SHORTEST_PASSWORD or (text.isupper() and text.isidentifier()):
        return False
    return certainty == HAS_SECRET_WORD or not _KEY_NAME.fullmatch(text)


def _is_secret_value(setting: str, value: str) -> bool:
    return bool(value) and is_secret_setting(setting) and not _is_route(value)


def _is_harmless(name: str, text: str) -> bool:
    if not text or _is_route(text) or _SQL.match(text[:2000]) or _WILDCARD.fullmatch(text):
        return True
    if not re.fullmatch(r"[A-Za-z_.:-]+", text):
        return False
    own, named = set(words_in(text)), set(words_in(name))
    return own <= named or bool(own & named & _ACTIONS)


def _is_route(text: str) -> bool:
    return _ROUTE.fullmatch(text) is not None and (text[0] != "/" or not _is_random(text))


def _mask_named(text: str) -> str:
    if "${" in text:
        text = _DEFAULT.sub(_mask_default, text)
    if 'efault:"' in text:  # a Go struct's tag, whose value is kept apart as well
        text = re.sub(r'(efault:")[^"]+', rf"\1{MASK}", text)
    if not _NAMING(text.lower()):
        return text
    if _INSERTED.match(text):
        return _SQL_TEXT.sub(f"'{MASK}'", text)
    if not _SQL.match(text[:2000]):  # where a bare word is a column
        text = _mask_values(_BARE_VALUE, text)
    return _mask_values(_QUOTED_VALUE, text)


def _mask_values(pattern: re.Pattern[str], text: str) -> str:
    """Masks what follows the group of each match, in any case.

    It searches the text in lower case, since `re.I` makes these patterns several times slower.
    """
    lowered = text.replace("İ", "I").lower()  # that letter alone would become two
    parts: list[str] = []
    start = 0
    for found in pattern.finditer(lowered):
        parts += text[start : found.end(found.lastindex or 0)], MASK
        start = found.end()
    return "".join(parts) + text[start:]


def _mask_default(found: re.Match[str]) -> str:
    """Of `${name:default}`."""
    start, name, value = found.groups()
    return start + mark_for(value) if _is_secret_value(name, value) else found[0]


def _mask_random(run: re.Match[str]) -> str:
    text = run[0]
    is_encoded = text.count("/") * 10 < len(text) and text != text.lower() and text[0] != "/"
    if is_encoded and _is_random(text) and not _UUID.search(text):
        return mark_for(text)
    return _ALPHANUMERIC.sub(lambda run: mark_for(run[0]) if _is_random(run[0]) else run[0], text)


def _is_random(text: str) -> bool:
    """A generated key turns between digits and cases far more often than words do."""
    if len(text) < SHORTEST_TOKEN or sum(map(str.isdigit, text[:200])) < FEWEST_DIGITS:
        return False
    return len(_TURNS.findall(text[:200])) > 0.27 * len(text[:200])
