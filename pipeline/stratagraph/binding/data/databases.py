"""Which database a finding is about.

Connections that share an address are one database. A home with one such database keeps all its
tables there; any other has a database that is named after it.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from stratagraph.binding.services import PART_OF_A_SERVICE, Services
from stratagraph.model.findings.base import Place
from stratagraph.model.findings.data import Store
from stratagraph.model.patterns import lazy_pattern
from stratagraph.model.sql import CLICKHOUSE
from stratagraph.projects.layout import Layout
from stratagraph.projects.paths import ancestors, base_name, below

_DATABASE_FOLDER = lazy_pattern(r"(?i).*?\w[-_](?:db|database)(?=/)")
_SHARED_BY_ALL = ("dynamodb", "elasticsearch")  # one name means one table in every service
_DEFAULT_NAMES = ("postgres", "test", "db", "app", "database", "mydb", "testdb")


class Database(NamedTuple):
    identity: str
    name: str
    system: str
    has_address: bool = False


class Viewer(NamedTuple):
    """Where a name is looked up from."""

    home: str
    database: Database
    is_certain: bool  # the finding itself says which database


class Databases:
    def __init__(self, services: Services, stores: Iterable[tuple[str, Store]]) -> None:
        """`stores` have an address or a context. Each comes after the path of its file."""
        self._services, self._layout = services, services.layout
        self._homes: dict[str, str] = {}
        self._merged: dict[tuple[str, str], str] = {}
        self._viewers: dict[tuple[str, Store, bool], Viewer] = {}
        self._contexts: dict[str, set[str]] = defaultdict(set)
        self._of_context: dict[str, str] = {}
        # All that this class knows besides the services.
        self.stores = sorted(
            {(self.home(path), s.system, s.addresses, s.context) for path, s in stores}
        )
        self._with_clickhouse = {home for home, system, *_ in self.stores if system == CLICKHOUSE}
        firsts: dict[tuple[str, str], list[str]] = {}
        connected = []
        for home, system, given, context in self.stores:
            if context:
                self._contexts[self._home_of_key(context)].add(context)
            if given:
                addresses = _identifying_addresses(home, given)
                connected.append((home, system, addresses[0]))
                if context:
                    # Services that share a library's context each keep their own database.
                    self._of_context.setdefault(context, addresses[0])
                    addresses = [*firsts.setdefault((context, home), addresses), *addresses]
                self._merge(system, addresses)
        self._of_home: dict[tuple[str, str], set[Database]] = defaultdict(set)
        for home, system, address in connected:
            self._of_home[home, system].add(self._at(system, address))

    def home(self, path: str) -> str:
        """The service's home, or the project around it: a project's programs share its schema."""
        if path not in self._homes:
            project = self._layout.project_of(path, None)
            home = project.folder if project else self._services.placement(path, None).home
            self._homes[path] = self._home_of_script(path, home) if is_script(path) else home
        return self._homes[path]

    def _home_of_script(self, path: str, home: str) -> str:
        """`db/orders/x.sql` is the orders service's, and `ledger-db/` is a home of its own."""
        for above in ancestors(path.rpartition(".")[0]):
            if len(above) > len(home):
                namesakes = self._layout.cached(_folders_by_name).get(base_name(above), ())
                if inside := [folder for folder in namesakes if below(folder, home)]:
                    return inside[-1]
        own = _DATABASE_FOLDER.match(path, len(home))
        return path[: own.end()] if own else home

    def viewer(self, place: Place, store: Store) -> Viewer:
        key = (self.home(place.path), store, place.is_test)
        if key not in self._viewers:
            self._viewers[key] = self._viewer(*key)
        return self._viewers[key]

    def naming(self, viewer: Viewer, name: str) -> Viewer:
        """The viewer of a name that is qualified by its database."""
        if name.lower() == viewer.database.name.lower():
            return viewer
        return Viewer(viewer.home, self._at("sql", name.lower()), True)

    def shares_code(self, home: str, other: str) -> bool:
        """Whether one of the two can see the other's code."""
        services = self._services
        return home == other or other in services.seen_by(home) or other in services.seeing(home)

    def _viewer(self, home: str, store: Store, is_test: bool) -> Viewer:
        if store.system in _SHARED_BY_ALL:
            return Viewer(home, Database(store.system, store.system, store.system), True)
        if store.addresses and not is_test:
            address = _identifying_addresses(home, store.addresses)[0]
            return Viewer(home, self._at(store.system, address), True)
        if context := store.context:
            home = self._home_of_key(context)
            if context in self._of_context:
                return Viewer(home, self._at(store.system, self._of_context[context]), True)
            if len(self._contexts.get(home, ())) > 1:
                return Viewer(
                    home, Database(context, context.rpartition("::")[2], store.system), True
                )
        # A library has the database of those that use it.
        for homes in ({home}, self._services.seeing(home)):
            found = {each for near in homes for each in self._of_home.get((near, store.system), ())}
            if len(found) == 1:
                return Viewer(home, found.pop(), False)
            if found:
                break
        if store.system == CLICKHOUSE and home not in self._with_clickhouse:
            holders = self._with_clickhouse.intersection(self._services.seen_by(home))
            if len(holders) == 1:  # a library has the migrations
                return self._viewer(holders.pop(), store, is_test)._replace(home=home)
        project = self._layout.project_of(f"{home}/*".lstrip("/"), None)
        name = project.name if project and project.folder == home else base_name(home) or "default"
        return Viewer(home, Database(f"./{home}".rstrip("/"), name, store.system), False)

    def _home_of_key(self, key: str) -> str:
        return self.home(key.partition("::")[0])

    def _merge(self, system: str, addresses: list[str]) -> None:
        first, *others = sorted({self._first(system, address) for address in addresses})
        self._merged.update({(system, other): first for other in others})

    def _first(self, system: str, address: str) -> str:
        while (system, address) in self._merged:
            address = self._merged[system, address]
        return address

    def _at(self, system: str, address: str) -> Database:
        first = self._first(system, address)
        return Database(first, base_name(first), system, True)


def is_script(path: str) -> bool:
    return path.lower().endswith(("sql", ".ddl"))


def _folders_by_name(layout: Layout) -> dict[str, list[str]]:
    folders = defaultdict(list)
    for project in layout.projects.values():
        if not PART_OF_A_SERVICE.fullmatch(base_name(project.folder)):
            folders[base_name(project.folder)].append(project.folder)
    return dict(folders)


def _identifying_addresses(home: str, addresses: tuple[str, ...]) -> list[str]:
    """Prefers addresses with a real host. Files and default names such as `postgres` get the
    service's folder as a prefix, so that two services do not share one by accident.
    """
    hosted = [each for each in addresses if "/" in each and not each.startswith("./")]
    return hosted or [
        f"./{home}/{base_name(each)}".replace("//", "/")
        if each.startswith("./") or each in _DEFAULT_NAMES
        else each
        for each in addresses
    ]
