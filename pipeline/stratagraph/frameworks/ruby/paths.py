"""The paths of Rails, Sinatra and Grape as those of a Route."""

from __future__ import annotations

import re

from stratagraph.model.findings.base import HOLE, OPEN
from stratagraph.model.patterns import lazy_pattern
from stratagraph.rules.kits.route_syntax import MAX_VARIANTS

_INNERMOST_GROUP = lazy_pattern(r"\(([^()]*)\)\??")


def variants(path: str) -> list[str]:
    """A part in parentheses may be left out. The shortest comes first."""
    path = path.replace("(.:format)", "").replace(OPEN, HOLE)
    found: list[str] = []
    waiting = [path]
    while waiting and len(found) < MAX_VARIANTS:
        path = waiting.pop()
        if group := _INNERMOST_GROUP.search(path):
            before, after = path[: group.start()], path[group.end() :]
            waiting += [before + group[1] + after, before + after]
        else:
            found.append(_with_braces(path))
    return list(dict.fromkeys(found))


def _with_braces(path: str) -> str:
    path = re.sub(r":(\w+)(\??)", r"{\1\2}", path.removesuffix("/?"))
    path = re.sub(r"\*(\w*)", lambda star: f"{{*{star[1] or 'splat'}}}", path)
    return "/" + "/".join(filter(None, path.split("/")))
