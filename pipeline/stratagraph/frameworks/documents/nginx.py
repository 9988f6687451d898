"""nginx as a gateway."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from stratagraph.frameworks.documents.gateway_homes import homes_of, variables_of
from stratagraph.frameworks.documents.nginx_locations import locations_of
from stratagraph.model.findings.http import Forward, Host
from stratagraph.model.patterns import lazy_pattern
from stratagraph.rules.api import Rules, Tracer, Unit
from stratagraph.rules.kits import gateways as g
from stratagraph.rules.kits.deployments import (
    interpolated,
)

rules = Rules()

_QUERY = lazy_pattern(r"\??\$(?:is_args|args|query_string)")
_WHOLE_PATH = lazy_pattern(r"\$(?:request_uri|uri)")


@rules.on_file
def locations(tracer: Tracer, unit: Unit) -> Iterator[Forward | Host]:
    found = locations_of(tracer, unit) if "nginx" in unit.data() else []
    for home in homes_of(tracer, unit) if found else ():
        variables = variables_of(tracer, home)
        for position, location in enumerate(found):
            pattern, rank = _matching(location, position, found)
            target, rewrites = _passing(location, pattern, variables)
            hosts = tuple([host.lower() for host in location["hosts"]])
            yield from (Host(host, home) for host in hosts if "." in host and host[-1].isalpha())
            yield Forward(
                unit.path, home, pattern, target, rewrites, rank, (), hosts, location["port"]
            )


def _matching(
    location: dict[str, Any], position: int, others: list[dict[str, Any]]
) -> tuple[str, tuple[int, ...]]:
    """An exact path wins, then the longest prefix if it has `^~`, then the first regex."""
    modifier, path = location["modifier"], location["path"]
    if modifier == "=":
        return f"^{re.escape(path)}$", (0,)
    if modifier.startswith("~"):
        return "(?i)" * (modifier == "~*") + path, (2, position)
    if not modifier:
        return f"^{re.escape(path)}", (3, -len(path))
    longer = [o["path"] for o in others if not o["modifier"] and o["path"][:-1].startswith(path)]
    return "^" + "".join(f"(?!{re.escape(p)})" for p in longer) + re.escape(path), (1, -len(path))


def _passing(
    location: dict[str, Any], pattern: str, variables: dict[str, str]
) -> tuple[str, tuple[g.Rewrite, ...]]:
    """A target with a path puts that in place of the location's; one without passes it whole."""
    rewrites = [g.whole_substitution(a, _QUERY.sub("", b)) for a, b in location["rewrites"]]
    written = _WHOLE_PATH.split(_QUERY.sub("", location["target"]))
    address, slash, path = re.sub(r"://", "\0", written[0], count=1).partition("/")
    target, path = interpolated(address.replace("\0", "://"), variables), slash + path
    if len(written) > 1:
        rewrites.append(g.with_prefix(path))
    elif path and location["is_computed"]:
        rewrites = [g.whole_substitution(pattern, re.sub(r"\$([a-z]\w*)", r"${\1}", path))]
    elif path and not rewrites:
        rewrites = [g.substitution(pattern, interpolated(path, variables))]
    return target, tuple(rewrites)
