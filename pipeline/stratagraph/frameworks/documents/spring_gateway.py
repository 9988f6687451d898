"""Spring Cloud Gateway's and Zuul's routes, in settings."""

from __future__ import annotations

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import Any

from stratagraph.model.findings.http import Forward
from stratagraph.rules.api import Rules, Tracer, Unit
from stratagraph.rules.kits import gateways as g
from stratagraph.rules.kits.settings import (
    expand_placeholders,
    home_of_settings,
    spring_applications,
)
from stratagraph.rules.kits.spring_gateway import Step, spring_route
from stratagraph.rules.kits.trees import at, entries_at, items_at, text_at, texts_at

rules = Rules()

_SECTIONS = ((), ("mvc",), ("server", "webflux"), ("server", "webmvc"))
LAST = 1 << 20


@rules.on_file
def routes(tracer: Tracer, unit: Unit) -> Iterator[Forward]:
    data = unit.data()
    if data.get("kind") not in ("spring", "served") or unit.is_test:
        return
    for profile, tree in enumerate(data["settings"]):
        gateway, zuul = at(tree, "spring", "cloud", "gateway"), at(tree, "zuul")
        if (gateway or zuul) and (home := home_of_settings(tracer, unit)) is not None:
            name = f"{unit.path} {profile}"
            for section in _SECTIONS:
                yield from _gateway(tracer, unit, name, home, at(gateway, *section))
            yield from _zuul(tracer, unit, name, home, zuul) if zuul else ()


def _gateway(tracer: Tracer, unit: Unit, name: str, home: str, section: Any) -> Iterator[Forward]:
    def expanded(step: Step) -> Step:
        # A rewrite's `${segment}` is no placeholder.
        if step[0] == "rewritepath":
            return step
        return step[0], [expand_placeholders(tracer, unit, each)[0] for each in step[1]]

    defaults = items_at(section, "default-filters")
    for position, route in enumerate(items_at(section, "routes")):
        written = [*items_at(route, "predicates"), *defaults, *items_at(route, "filters")]
        steps = [expanded(_step(each)) for each in written]
        uris = expand_placeholders(tracer, unit, text_at(route, "uri"))
        yield from spring_route(name, home, steps, uris, (g.number(at(route, "order")), position))
    if text_at(section, "discovery", "locator", "enabled") == "true":
        for service in spring_applications(tracer):
            pattern = g.path_pattern(f"/{service}/**", ignores_case=True)
            yield Forward(name, home, pattern, f"lb://{service}", (g.without_segments(1),), (LAST,))


def _step(written: Any) -> Step:
    """`Name=a, b`, or a table with `name` and `args`."""
    if isinstance(written, str):
        name, _, rest = written.partition("=")
        return name.strip().lower(), [each.strip() for each in rest.split(",") if each.strip()]
    name = text_at(written, "name").lower()
    if name == "rewritepath" and text_at(written, "args", "regexp"):
        return name, [text_at(written, "args", key) for key in ("regexp", "replacement")]
    lists = [texts_at({"": each}, "") for each in items_at(written, "args")]
    return name, [part.strip() for each in lists for text in each for part in text.split(",")]


def _zuul(tracer: Tracer, unit: Unit, name: str, home: str, zuul: Any) -> Iterator[Forward]:
    prefix = text_at(zuul, "prefix").rstrip("/")
    strips_prefix = bool(prefix) and text_at(zuul, "strip-prefix") != "false"
    declared = dict(entries_at(zuul, "routes"))
    ignored = re.split(r"[,\s]+", ",".join(texts_at(zuul, "ignored-services")))
    for service in spring_applications(tracer):
        if not any(fnmatchcase(service, glob) for glob in ignored):
            declared.setdefault(service, {})
    for position, (key, route) in enumerate(declared.items()):
        path = route if isinstance(route, str) else text_at(route, "path") or f"/{key}/**"
        rewrites = [g.without_prefix(prefix)] if strips_prefix else []
        own = path.partition("*")[0].strip("/")
        if own and "*" in path and text_at(route, "strip-prefix") != "false":
            rewrites.append((f"/{re.escape(own)}", ""))
        pattern = g.path_pattern(f"{prefix}/{path.lstrip('/')}")
        url = text_at(route, "url") or f"lb://{text_at(route, 'service-id') or key}"
        for target in expand_placeholders(tracer, unit, url):
            target = "" if target.startswith("forward:") else target
            yield Forward(name, home, pattern, target, tuple(rewrites), (position,))
