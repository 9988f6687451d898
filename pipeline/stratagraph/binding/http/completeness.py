"""Whether all of a service's routes are known. Only then is a request that fits none broken."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection
from functools import cached_property

from stratagraph.binding.domain import Context
from stratagraph.binding.http import keys
from stratagraph.model.findings.base import HOLE
from stratagraph.model.findings.http import UnknownRoutes
from stratagraph.model.patterns import lazy_pattern

_FILE_NAME = lazy_pattern(
    r"\.(?:html?|m?js|css|map|json|xml|txt|ico|png|jpe?g|gif|svg|webp|woff2?|wasm)$"
)


class Completeness:
    def __init__(self, context: Context, beyond_code: Collection[str]) -> None:
        """`beyond_code` are the homes that have routes which only a spec shows."""
        self._context, self._beyond_code = context, beyond_code

    def served_otherwise(self, server: str, path: str) -> str:
        """Why the service is taken to answer the path with no Endpoint, as it does for a page."""
        from stratagraph.binding.http.patterns import search  # slow to import, and seldom needed

        fitting = (
            e for e in self._unknown.get(server, ()) if e.pattern and search(e.pattern, path)
        )
        return next((each.reason for each in fitting), "")

    def doubt(self, server: str, path: str) -> str:
        """Why the service may serve the path after all. Empty if it surely does not."""
        for unknown in self._unknown.get(server, ()):
            start = unknown.prefix.partition(HOLE)[0].partition("{")[0].rstrip("/")
            if not unknown.pattern and path.lower().startswith(start.lower()):
                return unknown.reason
        if _FILE_NAME.search(path):
            return "it may be a static file"
        if self._context.stored.is_offered(keys.inferred_routes(server)):
            return "some of the service's routes are only inferred"
        if server in self._beyond_code:
            return "some of the service's routes are known only from a spec"
        return ""

    @cached_property
    def _unknown(self) -> dict[str, list[UnknownRoutes]]:
        found = defaultdict(list)
        for each in self._context.stored.every(UnknownRoutes):
            place = each.place
            if not place.is_test:
                for server in self._context.services.placement(place.path, place.manifest).servers:
                    found[server].append(each)
        return found
