"""Razor Pages, whose routes are their files' paths."""

from __future__ import annotations

from collections.abc import Iterator

from stratagraph.model import facts as f
from stratagraph.model.findings.http import Route
from stratagraph.model.patterns import lazy_pattern
from stratagraph.rules.api import Rules, Tracer, Unit, source_file
from stratagraph.rules.kits.routes import Handler, declarations, handler_at, joined

rules = Rules()

_PAGE = lazy_pattern(r"(?:^|/)(?:Areas/([^/]+)/)?Pages/(.*)\.cshtml$")
_HANDLER = lazy_pattern(r"On(Get|Post|Put|Patch|Delete|Head)(?:[A-Z]\w*)?")


@rules.on_file
def page(tracer: Tracer, unit: Unit) -> Iterator[Route]:
    found = _PAGE.search(unit.path) if "page" in unit.data() else None
    if found is None:
        return
    template = unit.data()["page"]["template"].removeprefix("~")
    own = joined(found[1] or "", found[2])
    if template.startswith("/"):
        routes = [joined(template, "")]
    else:  # an index is named for its folder, and is reached by its own name too
        names = dict.fromkeys([own.removesuffix("/Index"), own])
        routes = [joined(name, template, "") for name in names]
    for verb, handler in _handlers(tracer, unit):
        yield Route(verb, routes[0], "razor", *handler, ignores_case=True, aliases=(*routes[1:],))


def _handlers(tracer: Tracer, page: Unit) -> list[tuple[str, Handler]]:
    """A page is shown for GET even if its model has no handler for that."""
    code = source_file(tracer, f"{page.path}.cs")
    models = [each for each in code.children(f.FILE) if each.bases] if code else []
    served = [
        (found[1].upper(), handler_at(tracer, method, model))
        for model in models
        for method, *_ in declarations(tracer, model)
        if method.visibility == "public" and (found := _HANDLER.fullmatch(method.name))
    ]
    if all(verb != "GET" for verb, _ in served):
        served.append(("GET", Handler(tracer.place_in(page, f.FILE, 1))))
    return served
