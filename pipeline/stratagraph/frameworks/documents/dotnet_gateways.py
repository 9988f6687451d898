"""YARP's and Ocelot's routes, in settings."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from stratagraph.model.findings.base import HOLE
from stratagraph.model.findings.http import Forward
from stratagraph.rules.api import Rules, Tracer, Unit
from stratagraph.rules.kits import gateways as g
from stratagraph.rules.kits.deployments import home_of_document
from stratagraph.rules.kits.settings import setting
from stratagraph.rules.kits.trees import at, entries_at, items_at, text_at, texts_at
from stratagraph.rules.kits.yarp import yarp_route

rules = Rules()


@rules.on_file
def routes(tracer: Tracer, unit: Unit) -> Iterator[Forward]:
    data = unit.data()
    if data.get("kind") != "dotnet" or unit.is_test:
        return
    tree = data["settings"][0]
    for name, section in [("", tree), *entries_at(tree)]:
        for route in items_at(section, "Routes") or items_at(section, "ReRoutes"):
            if at(route, "ClusterId"):
                yield from _yarp(tracer, unit, name, section, route)
            elif at(route, "UpstreamPathTemplate"):
                yield from _ocelot(unit, home_of_document(tracer, unit), route)


def _yarp(tracer: Tracer, unit: Unit, name: str, section: Any, route: Any) -> Iterator[Forward]:
    cluster = text_at(route, "ClusterId")
    destinations = [key for key, _ in entries_at(section, "Clusters", cluster, "Destinations")]
    # Another environment's file, or a variable, may give the address.
    keys = [f"{name}:Clusters:{cluster}:Destinations:{d}:Address" for d in destinations]
    keys = keys or [f"{name}:Clusters:{cluster}:Destinations:destination1:Address"]
    transforms = [
        (key.lower(), value)
        for each in items_at(route, "Transforms")
        for key, value in entries_at(each)
        if isinstance(value, str)
    ]
    path, order = text_at(route, "Match", "Path"), g.number(at(route, "Order"))
    methods = tuple(map(str.upper, texts_at(route, "Match", "Methods")))
    home = home_of_document(tracer, unit)
    for target in [value for key in keys for value in setting(tracer, unit, key)] or [HOLE]:
        yield yarp_route(unit.path, home, path, target, transforms, order, methods)


def _ocelot(unit: Unit, home: str, route: Any) -> Iterator[Forward]:
    # A placeholder at the end takes the rest of the path.
    upstream = text_at(route, "UpstreamPathTemplate").partition("?")[0]
    upstream = re.sub(r"\{(\w+)\}$", r"{*\1}", upstream)
    pattern = g.path_pattern(upstream, text_at(route, "RouteIsCaseSensitive") != "true")
    downstream = text_at(route, "DownstreamPathTemplate").partition("?")[0]
    addresses = [
        f"{text_at(each, 'Host')}:{text_at(each, 'Port')}"
        for each in items_at(route, "DownstreamHostAndPorts")
    ]
    for address in addresses or [text_at(route, "ServiceName") or HOLE]:
        yield Forward(
            unit.path,
            home,
            pattern,
            f"http://{address}",
            (g.to_template(pattern, downstream),),
            (-g.number(at(route, "Priority"), 1), *g.specificity(upstream)),
            tuple(map(str.upper, texts_at(route, "UpstreamHttpMethod"))),
            new_method=text_at(route, "DownstreamHttpMethod").upper(),
        )
