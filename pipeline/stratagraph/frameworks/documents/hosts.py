"""The names and ports by which deployments and settings make a service known."""

from __future__ import annotations

import re
from collections.abc import Iterator

from stratagraph.model.findings.http import LOCAL, Host
from stratagraph.model.findings.settings import relaxed
from stratagraph.model.gaps import within
from stratagraph.model.patterns import lazy_pattern
from stratagraph.projects.paths import join
from stratagraph.rules.api import Rules, Tracer, Unit, remembered
from stratagraph.rules.kits.deployments import (
    Workload,
    documents,
    interpolated,
    whole_layout,
    workloads,
)
from stratagraph.rules.kits.gateways import number
from stratagraph.rules.kits.references import deployed
from stratagraph.rules.kits.settings import (
    expand_placeholders,
    flattened,
    home_of_settings,
    spring_applications,
)

rules = Rules()

MAX_OVERLAYS = 6
_PORT_KEYS = ("serverport", "quarkushttpport", "micronautserverport", "port")
_URL_KEYS = lazy_pattern(r"urls|aspnetcoreurls|.*applicationurl|kestrelendpoints.*url")


@rules.on_file
def compose_services(tracer: Tracer, unit: Unit) -> Iterator[Host]:
    if not any("names" in entry for entry in unit.data().get("workloads", ())):
        return
    for each in workloads(tracer):
        if each.unit is unit and (each.home is not None or each.is_foreign):
            yield from (Host(name.lower(), each.home) for name in each.entry["names"])
            for written in each.entry.get("ports", ()) if each.home is not None else ():
                if port := number("".join(interpolated(written, {}).split(":")[-2:-1])):
                    yield Host(LOCAL, each.home, port)


@rules.on_file
def kubernetes_services(tracer: Tracer, unit: Unit) -> Iterator[Host]:
    for service in deployed(tracer, unit, "services"):
        name, namespace = service.get("name", ""), service.get("namespace")
        selector = service.get("selector", [""])
        selected = [
            each
            for each in _by_label(tracer).get(selector[0], ())
            if set(selector) <= set(each.entry["labels"])
            and (not namespace or each.entry.get("namespace", namespace) == namespace)
        ]
        # Other files may hold other systems, or other versions of this one.
        selected = [each for each in selected if each.unit is unit] or selected
        homes: list[str | None] = [each.home for each in selected if each.home is not None]
        is_foreign = all(each.is_foreign for each in selected) if selected else False
        if not homes and (is_foreign or not service.get("alias", ".local").endswith(".local")):
            homes = [None]
        for home in homes:
            yield Host(name, home)
            if namespace:
                yield Host(f"{name}.{namespace}", home)
            for renamed, space in _overlaid(tracer, unit.path, name, ()):
                yield Host(renamed, home)
                if space:
                    yield Host(f"{renamed}.{space}", home)


def _overlaid(tracer: Tracer, path: str, name: str, seen: tuple[str, ...]) -> list[tuple[str, str]]:
    """The names and namespaces that kustomizations give to a Service of that file or folder."""
    found = []
    for unit in _overlays(tracer).get(path, ()):
        if unit.path not in seen and within(len(seen), MAX_OVERLAYS, "overlays of one manifest"):
            overlay = unit.data()["overlay"]
            renamed = overlay["namePrefix"] + name + overlay["nameSuffix"]
            found.append((renamed, overlay["namespace"]))
            found += _overlaid(tracer, unit.folder, renamed, (*seen, unit.path))
    return found


@remembered(on_cycle={}, lasting=True)
def _overlays(tracer: Tracer) -> dict[str, list[Unit]]:
    """By the paths that they include."""
    index: dict[str, list[Unit]] = {}
    for unit in documents(tracer, "overlay"):
        for path in unit.data()["overlay"]["resources"]:
            index.setdefault(join(unit.folder, path), []).append(unit)
    return index


@rules.on_file
def own_addresses(tracer: Tracer, unit: Unit) -> Iterator[Host]:
    data = unit.data()
    if "settings" not in data or unit.is_test:
        return
    if (home := home_of_settings(tracer, unit)) is None:
        return
    if data["kind"] == "spring":
        yield from (
            Host(name, home) for name, at in spring_applications(tracer).items() if at == home
        )
    elif data["kind"] in ("env", "config"):
        # At the top of many projects, a port may be any one's.
        folders = [project.folder for project in whole_layout(tracer).projects.values()]
        if home not in folders or (not home and any(folders)):
            return
    for key, value in (pair for tree in data["settings"] for pair in flattened(tree)):
        ports = []
        if relaxed(key) in _PORT_KEYS:
            ports = expand_placeholders(tracer, unit, value)
        elif _URL_KEYS.fullmatch(relaxed(key)):
            ports = re.findall(r":(\d+)", value)
        yield from (Host(LOCAL, home, port) for port in map(number, ports) if port > 0)


@remembered(on_cycle={}, lasting=True)
def _by_label(tracer: Tracer) -> dict[str, list[Workload]]:
    index: dict[str, list[Workload]] = {}
    for each in workloads(tracer):
        for label in each.entry.get("labels", ()):
            index.setdefault(label, []).append(each)
    return index
