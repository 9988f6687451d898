"""The host and the name of a database, from a connection string. Nothing else of it is kept."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from stratagraph.model.findings.data import Connection, Store
from stratagraph.model.patterns import lazy_pattern
from stratagraph.rules.api import Term

_NAME = r"[\w.-]+(?![^\s;?&'\"])"
_FILE = lazy_pattern(r"(?:^|[/\\=:])([\w.-]+\.(?:db|sqlite3?|duckdb|mdf))(?![\w.])", re.I)
_URL = lazy_pattern(rf"(?://(?:.*@)?([^/;?@]*)|@(?:tcp\()?([^/)]*)\)?)/({_NAME})")
_NAMED = lazy_pattern(
    rf"(?:^|[;\s])(?:database(?:name)?|initial catalog|dbname)\s*=\s*({_NAME})", re.I
)
_HOST = lazy_pattern(
    r"(?:(?:^|[;\s])(?:host|server|data source)\s*=\s*(?:tcp:)?|//)([^;\s]+)", re.I
)
_LOCAL = lazy_pattern(r"localhost|127\.0\.0\.1|0\.0\.0\.0|host\.docker\.internal|\.|")


def address(name: str, host: str = "") -> str:
    """Empty if the name is not known."""
    if not re.fullmatch(r"\w[\w.-]*", name):
        return ""
    host = re.split(r"[:,\\]", host)[0].lower()
    is_telling = re.fullmatch(r"[\w.-]+", host) and not _LOCAL.fullmatch(host)
    return f"{host}/{name.lower()}" if is_telling else name.lower()


def address_in(text: str) -> str:
    if named := _NAMED.search(text):
        host = _HOST.search(text)
        return address(named[1], host[1] if host else "")
    if file := _FILE.search(text):
        return f"./{file[1]}"
    url = _URL.search(text)
    return address(url[3], url[1] or url[2] or "") if url else ""


def store_at(addresses: Iterable[str], system: str = "sql", context: str = "") -> Store:
    return Store(system, tuple(sorted(set(addresses) - {""})), context)


def store_opened_by(call: Term, system: str = "sql") -> Store:
    """By a connection string among a call's arguments, or by its options."""
    texts = [text for argument in call.arguments[:2] for text in argument.texts()]
    found = []
    for options in (call, call.argument(0), call.argument(0).entry("connection")):
        if url := options.entry("url", "dsn", "conninfo", "connectionString", "uri"):
            texts += url.texts()
        if name := options.entry("database", "dbname", "db"):
            hosts = options.entry("host", "server").texts()
            found += [address_in(n) or address(n, host) for n in name.texts() for host in hosts]
    return store_at([*found, *map(address_in, texts)], system)


def connection(call: Term, system: str = "sql") -> Iterator[Connection]:
    if (store := store_opened_by(call, system)).addresses:
        yield Connection(call.place, store)
