"""Tells by a name whether the value that it is given is a credential."""

from __future__ import annotations

import re
from functools import lru_cache

from stratagraph.model.patterns import lazy_pattern

# A plain `key` is no such word in code: routing keys and cache keys are far more common.
SECRET_WORD = (
    r"(?:pass(?:word|wd|phrase|code)|pwd|secret|token|credential|authorization|salt"
    r"|(?:api|access|account|admin|aes|auth|app|client|consumer|encryption|hmac|jwt|license|master"
    r"|private|secret|security|shared|signing|subscription)[-_.]?key|accesssignature)"
)
_ENDS_IN_SECRET = lazy_pattern(
    rf"(?i:{SECRET_WORD}s?|(?:^|[-_.])(?:pass|pw))"
    r"(?i:[-_]?(?:value|hash|base(?:64)?|bytes|str|string|\d+))?$|[a-z]Pass$"
)
# Every secret's name has one of these, and looking for them takes a sixth of the time.
NAME_TELLTALES = (
    "pass", "pw", "secret", "token", "cred", "auth", "salt", "key", "signature", "cookie", "pin",
    "pepper",
)  # fmt: skip
_TELLTALE = re.compile("|".join(NAME_TELLTALES))
_WORDS = lazy_pattern(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_SECRET_AMONG_WORDS = lazy_pattern(
    rf"{SECRET_WORD.replace('[-_.]', ' ')}s?\b|\b(?:pass|pw|pin|pepper|creds)\b|\b(?:auth|cookie)$"
)
_KEY_AMONG_WORDS = lazy_pattern(r"\bkeys?\b")
# `TOKEN_URL` and `password_field` are about a secret, and hold none.
_ABOUT_A_SECRET = lazy_pattern(
    r"\b(?:ur[li]|host|address|endpoint|port|path|route|prefix|queue|topic|exchange|subject|table"
    r"|collection|column|field|name|type|kind|label|env|var|param|property|file|dir|pattern|regex"
    r"|format|template|message|error|event|query|sql|view|method|service|api|id)s?$"
)
_SECRET_SETTING = lazy_pattern(
    rf"{SECRET_WORD}|\b(?:pass|pw|keys?|pepper|pin|cert|creds|signature|auth$|cookie$|login$)\b"
)
_HARMLESS_SETTING = lazy_pattern(
    r"\b(?:ur[li]s?|host|address|endpoint|port|path|prefix|queue|topic|exchange|subject|table"
    r"|collection|name|(?:routing|binding|partition) ?keys?)$"
    r"|\b(?:queues?|topics?|exchanges?|routes|clusters)\b(?!.*(?:" + SECRET_WORD + r"|key|pass)$)"
    rf"|^(?!.*(?:{SECRET_WORD}|pass|pw)).*\b(?:routing|binding)\b.*\bkeys?\b"
)

# How surely a name is a secret's.
INNOCENT = 0
HAS_KEY = 1  # `STRIPE_KEY`, but also `SORT_KEY`
HAS_SECRET_WORD = 2  # `DB_PASSWORD_PROD`, but also `passwordReset`
ENDS_IN_SECRET = 3  # `DB_PASSWORD`


@lru_cache(maxsize=65_536)
def secrecy(name: str) -> int:
    if not _TELLTALE.search(name.lower()):
        return INNOCENT
    if _ENDS_IN_SECRET.search(name):
        return ENDS_IN_SECRET
    words = " ".join(words_in(name))
    if _ABOUT_A_SECRET.search(words):
        return INNOCENT
    if _SECRET_AMONG_WORDS.search(words):
        return HAS_SECRET_WORD
    return HAS_KEY if _KEY_AMONG_WORDS.search(words) else INNOCENT


def is_secret_setting(name: str) -> bool:
    """In a settings file the whole name counts, and more names are suspect than in code."""
    words = " ".join(words_in(name))
    if secrecy(name) == ENDS_IN_SECRET:
        return True
    return bool(_SECRET_SETTING.search(words) and not _HARMLESS_SETTING.search(words))


def words_in(name: str) -> list[str]:
    return [word.lower() for word in _WORDS.findall(name)]
