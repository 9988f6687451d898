"""Which service a file is part of, and which a host name means. Every domain asks here.

A service is known by its *home*: the folder of its code.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import NamedTuple

from stratagraph.model.findings.base import HOLE, Place
from stratagraph.model.findings.http import LOCAL, Host
from stratagraph.model.languages import code_families, family_traits
from stratagraph.model.patterns import lazy_pattern
from stratagraph.projects.layout import Layout
from stratagraph.projects.paths import ancestors, base_name, child, folder_name, is_sample, parent

# Folders that are a part of a service, and never one of their own.
PART_OF_A_SERVICE = lazy_pattern(
    r"(?i)db|database|data|sql|schemas?|migrations?|alembic|prisma|src|lib|scripts|tests?"
)
_TOP_FOLDER = lazy_pattern(r"(?:(?:services|apps|packages|databases)/)?[^/]*")
_LOCAL_NAMES = lazy_pattern(r"127\.0\.0\.1|0\.0\.0\.0|10\.0\.2\.2|\[::1?\]|host\.docker\.internal")
_IN_CLUSTER = lazy_pattern(r"([^.]+)\.([^.]+)\.svc(?:\..*)?")
_NAMED_ENDPOINT = lazy_pattern(r"^_[\w-]+\.")  # .NET's service discovery: `_grpc.basket`


class Placement(NamedTuple):
    home: str
    servers: tuple[str, ...]  # every service that runs the code: its own, and those that use it


class Services:
    def __init__(self, layout: Layout, load_hosts: Callable[[], Iterable[Host]]) -> None:
        self.layout, self._load_hosts = layout, load_hosts
        self._placements: dict[tuple[str, str | None], Placement] = {}
        self._resolved: dict[tuple[str, int], list[str] | None] = {}

    @cached_property
    def deployed(self) -> set[str]:
        """The folders that the repository's settings give a host name."""
        hosts = (host for named in self._hosts.values() for host in named)
        return {host.home for host in hosts if host.home is not None}

    def home(self, place: Place) -> str:
        return self.placement(place.path, place.manifest).home

    def placement(self, path: str, manifest: str | None) -> Placement:
        """The home is the nearest folder that is deployed or is that project's; else a top one."""
        key = (parent(path), manifest)
        if key not in self._placements:
            self._placements[key] = self._place(*key)
        return self._placements[key]

    def name(self, home: str) -> str:
        return self.layout.cached(_project_names).get(home) or home or folder_name(home)

    def project_around(self, home: str) -> str:
        """For one of several programs in a project, that project's folder. Else `home` itself."""
        is_folder = not home.startswith("/") and "." not in base_name(home)
        if is_folder and home not in self.layout.cached(_project_names):
            for family in code_families():
                if family_traits(family).has_many_programs:
                    project = self.layout.project_of(f"{home}/*", family)
                    if project:
                        return project.folder
        return home

    def seen_by(self, home: str) -> set[str]:
        """The homes whose code this one can use."""
        return self.layout.cached(_relatives)[0].get(home, set())

    def seeing(self, home: str) -> set[str]:
        """The homes that can use this one's code."""
        return self.layout.cached(_relatives)[1].get(home, set())

    def resolve(self, host: str, port: int) -> list[str] | None:
        """The homes that an address means: none if it is not ours, and None if it may be any."""
        if (host, port) not in self._resolved:
            self._resolved[host, port] = self._resolve(host, port)
        return self._resolved[host, port]

    @cached_property
    def _hosts(self) -> dict[str, list[Host]]:
        hosts = defaultdict(list)
        for host in self._load_hosts():
            hosts[host.name].append(host)
        return dict(hosts)

    def _resolve(self, host: str, port: int) -> list[str] | None:
        names = declared_names(host)
        declared = next((self._hosts[name] for name in names if name in self._hosts), [])
        at_port = [each for each in declared if port and each.port == port]
        if at_port or names == [LOCAL]:
            declared = at_port
        if homes := sorted({each.home for each in declared if each.home is not None}):
            return homes
        if member := next(filter(None, map(self.layout.repository_named, names)), None):
            return self._homes_in(member)
        if declared:
            return []
        return None if _IN_CLUSTER.fullmatch(_bare(host)) or "." not in names[0] else []

    def _homes_in(self, member: str) -> list[str]:
        """A member's name counts as its host, and means any service in it."""
        if member in self.deployed:
            return [member]
        folders = {*self.layout.cached(_project_names), *self.deployed}
        inside = [each for each in folders if each.startswith(f"{member}/") and not is_sample(each)]
        return sorted({member, *inside})

    def _top_folder(self, folder: str) -> str:
        top = folder.partition("/")[0]
        return self.layout.repository_named(top) or _top_folder(folder)

    def _place(self, folder: str, manifest: str | None) -> Placement:
        project = self.layout.projects.get(manifest or "")
        project = project or self.layout.built_around(child(folder, "*"))
        deployed = next((each for each in ancestors(folder) if each in self.deployed), None)
        known = [each for each in (deployed, project and project.folder) if isinstance(each, str)]
        home = max(known, key=len) if known else self._top_folder(folder)
        servers = {home}
        # A project inside a deployed folder is part of it, unless that holds them all.
        if home != deployed and (deployed or "" not in self.layout.cached(_project_names)):
            servers.update(known)
        if project and home == project.folder:
            users = self.layout.cached(_library_users).get(project.manifest, set())
            servers |= users if home != deployed else users & self.deployed
        return Placement(home, tuple(sorted(servers)))


def declared_names(host: str) -> list[str]:
    """The names under which settings may declare a URL's host, the most exact first."""
    host = _bare(host)
    if in_cluster := _IN_CLUSTER.fullmatch(host):
        return [f"{in_cluster[1]}.{in_cluster[2]}", in_cluster[1]]
    if host.count(".") == 1 and host.endswith((".default", f".{HOLE}")):
        return [host, host.partition(".")[0]]
    return [LOCAL if _LOCAL_NAMES.fullmatch(host) else host]


def _bare(host: str) -> str:
    return _NAMED_ENDPOINT.sub("", host.removesuffix("."))


def _top_folder(folder: str) -> str:
    top = _TOP_FOLDER.match(folder)
    return top[0] if top and not PART_OF_A_SERVICE.fullmatch(top[0]) else ""


def _project_names(layout: Layout) -> dict[str, str]:
    names: dict[str, str] = {}
    for family in layout.ecosystems:
        for project in layout.members(family):
            names.setdefault(project.folder, project.name)
    for project in layout.built.projects:
        names.setdefault(project.folder, project.name)
    return names


def _library_users(layout: Layout) -> dict[str, set[str]]:
    """For each manifest, the folders of the projects that depend on it."""
    users = defaultdict(set)
    for family in layout.ecosystems:
        for project in layout.members(family):
            if project.siblings:
                peers = project.settings.get("peers", ())
                for manifest in layout.visible(project, family).difference(peers):
                    users[manifest].add(project.folder)
    return dict(users)


def _relatives(layout: Layout) -> tuple[dict[str, set[str]], dict[str, set[str]]]:
    seen, seeing = defaultdict(set), defaultdict(set)
    for family, ecosystem in layout.ecosystems.items():
        for project in ecosystem.projects:
            for manifest in layout.visible(project, family):
                if other := layout.projects.get(manifest):
                    seen[project.folder].add(other.folder)
                    seeing[other.folder].add(project.folder)
    return dict(seen), dict(seeing)
