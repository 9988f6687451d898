"""Which folder each deployed thing is built from, by its image, its build or its handler."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from stratagraph.formats.trees import NAMESPACE
from stratagraph.model.findings.base import HOLE
from stratagraph.model.gaps import within
from stratagraph.model.languages import DOCUMENTS, code_families
from stratagraph.model.patterns import lazy_pattern
from stratagraph.projects.layout import Layout
from stratagraph.projects.paths import ancestors, base_name, below, child, is_outside, join, parent
from stratagraph.rules.api import Tracer, Unit, remembered
from stratagraph.rules.kits.functions import handler_file
from stratagraph.rules.kits.references import deployed
from stratagraph.semantic import keys

MAX_VALUE = 4000
MAX_REFERENCES = 8
_REFERENCE = lazy_pattern(r"\$\{(\w+)(?::?([-?+])([^${}]*))?\}|\$\((\w+)\)|\$([A-Za-z_]\w*)")


class Workload(NamedTuple):
    """A Compose service, a container, a skaffold artifact or a cloud function."""

    unit: Unit
    entry: dict[str, Any]  # as formats/ gives it
    home: str | None  # the folder of its code; the file, for a gateway that has only settings
    files: tuple[str, ...]  # what it mounts or copies
    is_foreign: bool = False  # its image is someone else's


def documents(tracer: Tracer, key: str, namespace: str = NAMESPACE) -> list[Unit]:
    """Those whose data has the key."""
    return tracer.world.publishers(DOCUMENTS, namespace, key)


def whole_layout(tracer: Tracer) -> Layout:
    """For looking at the projects of every family."""
    tracer.memory.reads.add(keys.LAYOUT)
    return tracer.world.layout


@remembered(on_cycle=(), lasting=True)
def workloads(tracer: Tracer) -> tuple[Workload, ...]:
    declared = [
        _built(tracer, unit, entry)
        for unit in documents(tracer, "workloads")
        for entry in deployed(tracer, unit, "workloads")
    ]
    by_image: dict[str, set[str]] = {}
    by_name: dict[tuple[str, str], str] = {}
    for each in declared:
        if each.home is not None:
            for name in each.entry.get("names", ())[:1]:
                by_name.setdefault((each.unit.folder, name), each.home)
            if "image" in each.entry:
                by_image.setdefault(_image(each)[1], set()).add(each.home)
    placed = [
        each
        if each.home is not None
        else each._replace(home=_home(tracer, each, by_image, by_name))
        for each in declared
    ]
    placed = [each if each.home is not None else _as_member(tracer, each) for each in placed]
    # A patch has no image, and is for the workload of its name.
    homes = {each.entry.get("name"): each.home for each in placed if each.home is not None}
    for position, each in enumerate(placed):
        if each.home is None and "image" not in each.entry and "name" in each.entry:
            placed[position] = each._replace(home=homes.get(each.entry["name"]))
    owners = {_image(each)[0] for each in placed if each.home is not None}
    return tuple(
        [
            each._replace(is_foreign=bool(owners) and _image(each)[0] not in owners | {HOLE})
            if each.home is None and "image" in each.entry
            else each
            for each in placed
        ]
    )


def workloads_in(tracer: Tracer, unit: Unit) -> list[Workload]:
    return _by_file(tracer).get(unit.path, []) if "workloads" in unit.data() else []


@remembered(on_cycle={}, lasting=True)
def _by_file(tracer: Tracer) -> dict[str, list[Workload]]:
    found: dict[str, list[Workload]] = {}
    for each in workloads(tracer):
        found.setdefault(each.unit.path, []).append(each)
    return found


def environment(tracer: Tracer, workload: Workload) -> dict[str, str]:
    entry, folder = workload.entry, workload.unit.folder
    found: dict[str, str] = {}
    for path in entry.get("env_files", ()):
        found |= _env_file(tracer, join(folder, path))
    maps = _config_maps(tracer) if "env_maps" in entry or "env_entries" in entry else {}
    for name in entry.get("env_maps", ()):
        found |= maps.get(name, {})
    for variable, name, key in entry.get("env_entries", ()):
        if key in maps.get(name, {}):
            found[variable] = maps[name][key]
    known = found | entry.get("env", {}) if "names" not in entry else {}
    known |= _env_file(tracer, child(folder, ".env"))
    own = {k: interpolated(v, known) for k, v in entry.get("env", {}).items() if v is not None}
    # These take their value from a secret, or from whoever starts the deployment.
    passed = {name: known.get(name) or HOLE for name in entry.get("env_names", ())}
    return passed | found | own


def interpolated(text: str, variables: Mapping[str, str | None]) -> str:
    """As a shell, Compose or Kubernetes would fill it in, with a HOLE for what is not set."""

    def value(found: re.Match[str]) -> str:
        own = variables.get(found[1] or found[4] or found[5])
        if own and found[0] not in own and within(len(own), MAX_VALUE, "characters in a variable"):
            return own
        return found[3] if found[2] == "-" else HOLE

    for _ in range(MAX_REFERENCES):  # a default or a value may refer to others
        if "$" not in text or not within(len(text), 4 * MAX_VALUE, "characters in a setting"):
            break
        text = _REFERENCE.sub(value, text)
    return text


def home_of_document(tracer: Tracer, unit: Unit) -> str:
    """The folder of the application that a settings file lies in."""
    if resources := re.match(r"(?:(.*)/)?src/\w+/resources/", unit.path):
        return resources[1] or ""
    folder = re.sub(r"(^|/)(Properties|configs?|conf|wwwroot)$", "", unit.folder)
    project = whole_layout(tracer).project_of(unit.path, None)
    if project and (project.folder or not holds_code(tracer, folder)):
        return project.folder
    return folder


def holds_code(tracer: Tracer, folder: str) -> bool:
    return not folder or any(
        tracer.world.exists(family, f"{folder}/") for family in code_families()
    )


def _built(tracer: Tracer, unit: Unit, entry: dict[str, Any]) -> Workload:
    if "function" in entry:
        code = join(unit.folder, entry["code"])
        file = handler_file(tracer, unit, entry)
        is_here = file is not None or (bool(code) and HOLE not in code and holds_code(tracer, code))
        return Workload(unit, entry, code if is_here else None, (file.path,) if file else ())
    files = [_in_member(tracer, join(unit.folder, mount)) for mount in entry.get("mounts", ())]
    variables = _env_file(tracer, child(unit.folder, ".env")) if "context" in entry else {}
    written = interpolated(entry.get("context", HOLE), variables)
    context = _in_member(tracer, join(unit.folder, written))
    if HOLE in written or "://" in written or is_outside(context):
        return Workload(unit, entry, None, tuple(files))
    stated = join(context, interpolated(entry.get("dockerfile", "Dockerfile"), variables))
    dockerfile = _in_member(tracer, stated)
    recipe = tracer.world.unit(dockerfile)
    image = recipe.data().get("image", {}) if recipe else {}
    copied = [join(context, each.lstrip("/")) for each in image.get("copied", ())]
    copied = [_in_member(tracer, each) for each in copied]
    if dockerfile != stated:
        context = dockerfile.partition("/")[0]
    names = [*image.get("programs", ()), *entry.get("arguments", {}).values()]
    home = next(_candidates(tracer, context, dockerfile, copied, names), None)
    files += [each for each in copied if each != context]
    if home is None:
        home = next(iter(_gateway_files(tracer, files)), context)
    return Workload(unit, entry, home, tuple(files))


def _in_member(tracer: Tracer, path: str) -> str:
    """One repository of a workspace may expect the others to be checked out below it or beside it:
    `deploy/src/cart/Dockerfile` is `cart/Dockerfile`, if `deploy` has no such folder.
    """
    layout, parts = whole_layout(tracer), path.split("/")
    for position in range(1, len(parts) if layout.built.repositories else 0):
        member, folder = layout.repository_named(parts[position]), "/".join(parts[: position + 1])
        if member and member != parts[0]:
            is_there = holds_code(tracer, folder) or tracer.world.exists(DOCUMENTS, f"{folder}/")
            return path if is_there else "/".join([member, *parts[position + 1 :]])
    return path


def _as_member(tracer: Tracer, workload: Workload) -> Workload:
    """An image whose name tells nothing is built from the member that the workload is named for."""
    name = next(iter(workload.entry.get("names", ())), workload.entry.get("name", ""))
    member = whole_layout(tracer).repository_named(name)
    return workload._replace(home=member) if member and holds_code(tracer, member) else workload


def _candidates(
    tracer: Tracer, context: str, dockerfile: str, copied: list[str], names: list[str | None]
) -> Iterator[str]:
    """Many services are built from one wide context, so what else tells them apart comes first."""
    beside = parent(dockerfile)
    if below(beside, context) and holds_code(tracer, beside):
        yield beside
    for name in filter(None, names):
        if (folder := join(context, name)) != context and holds_code(tracer, folder):
            yield folder
        named = _folders_by_name(tracer).get(_plain(name), ())
        inside = [folder for folder in named if below(folder, context)]
        if len(inside) == 1:
            yield inside[0]
    layout = whole_layout(tracer)
    own = layout.project_of(child(context, "*"), None)
    if context not in copied:
        folders = [each for each in dict.fromkeys(copied) if holds_code(tracer, each)]
        projects = {p.folder for f in folders if (p := layout.project_of(child(f, "*"), None))}
        if len(folders) == 1 and (not context or projects - {own.folder if own else None}):
            yield folders[0]
        variant = _plain(re.sub(r"(?i)dockerfile", "", base_name(dockerfile)))
        yield from (each for each in folders if _plain(base_name(each)) == variant)
        if folders or not copied or not _gateway_files(tracer, copied):
            yield from [context] if holds_code(tracer, context) else ()
    elif holds_code(tracer, context):
        yield context
    if own and own.folder:
        yield own.folder


def _home(
    tracer: Tracer,
    workload: Workload,
    by_image: dict[str, set[str]],
    by_name: dict[tuple[str, str], str],
) -> str | None:
    """Of a workload that is not built where it is declared."""
    for name in workload.entry.get("names", ())[:1]:
        if (workload.unit.folder, name) in by_name:  # an override file
            return by_name[workload.unit.folder, name]
    if "image" not in workload.entry:
        return None
    image, named = _image(workload)[1], _folders_by_name(tracer)
    homes = by_image.get(image) or named.get(image)
    for unit in [] if homes else documents(tracer, "renamed_images"):
        for old, new in unit.data()["renamed_images"]:
            if old == workload.entry["image"].partition(":")[0]:
                homes = by_image.get(_plain(base_name(new))) or named.get(_plain(base_name(new)))
    if not homes and _image(workload)[0]:
        # `acme/shop-cart` for the folder `cart`; the longest name first.
        words = re.split(r"[-_.]", base_name(workload.entry["image"]).partition(":")[0].lower())
        tails = ["".join(words[at:]) for at in range(1, len(words))]
        buildable = {unit.folder for unit in documents(tracer, "image")}
        homes = next(filter(None, (named.get(tail, set()) & buildable for tail in tails)), None)
    if homes:
        nearest = [h for f in ancestors(workload.unit.folder) for h in [_only_below(homes, f)] if h]
        return nearest[0][0] if nearest else None
    mounted = [each for each in workload.files if holds_code(tracer, each)]
    gateways = _gateway_files(tracer, list(workload.files))
    is_runtime = re.fullmatch(r"node|python|golang|maven|gradle|sdk|openjdk|rust|elixir|bun", image)
    return next(iter([*(mounted if gateways or is_runtime else ()), *gateways]), None)


def _only_below(homes: set[str], folder: str) -> list[str]:
    inside = [home for home in homes if below(home, folder) is not None]
    return inside if len(inside) == 1 else []


def _gateway_files(tracer: Tracer, files: list[str]) -> list[str]:
    kinds = ("nginx", "forwards") if files else ()
    paths = [unit.path for kind in kinds for unit in documents(tracer, kind)]
    return [path for path in paths if any(below(path, each) is not None for each in files)]


def _image(workload: Workload) -> tuple[str, str]:
    """Its owner and its bare name. An image that is built with no name has the owner HOLE."""
    written = interpolated(workload.entry.get("image", f"{HOLE}/"), {})
    owner, _, name = written.partition("@")[0].rpartition("/")
    return owner, _plain(name.partition(":")[0])


def _plain(name: str) -> str:
    return re.sub(r"[^a-z0-9]", "", name.lower())


@remembered(on_cycle={}, lasting=True)
def _folders_by_name(tracer: Tracer) -> dict[str, set[str]]:
    """A folder with a Dockerfile is meant before a project of the same name that has none."""
    projects: dict[str, set[str]] = {}
    for project in whole_layout(tracer).projects.values():
        for name in (base_name(project.name), base_name(project.folder)):
            projects.setdefault(_plain(name), set()).add(project.folder)
    built: dict[str, set[str]] = {}
    for unit in documents(tracer, "image"):
        if holds_code(tracer, unit.folder):
            built.setdefault(_plain(base_name(unit.folder)), set()).add(unit.folder)
    return {name: folders for name, folders in (projects | built).items() if name}


@remembered(on_cycle={}, lasting=True)
def _config_maps(tracer: Tracer) -> dict[str, dict[str, str]]:
    maps: dict[str, dict[str, str]] = {}
    for unit in documents(tracer, "maps"):
        for each in deployed(tracer, unit, "maps"):
            name = each.get("name", "")
            for path in each.get("env_files", ()):
                maps[name] = _env_file(tracer, join(unit.folder, path)) | maps.get(name, {})
            maps[name] = each.get("values", {}) | maps.get(name, {})
    return maps


def _env_file(tracer: Tracer, path: str) -> dict[str, str]:
    """A repository seldom holds the real file, so its example stands in."""
    for name in (path, f"{path}.example", f"{path}.sample"):
        unit = tracer.world.unit(name)
        if unit and unit.data().get("kind") == "env":
            values: dict[str, str] = unit.data()["settings"][0]
            return {key: interpolated(value, values) for key, value in values.items() if value}
    return {}
