"""The proxies of development servers, in vite.config, proxy.conf, vue.config and webpack.config."""

from __future__ import annotations

import re
from collections.abc import Iterator

from stratagraph.model import expressions as ex
from stratagraph.model.findings.base import HOLE
from stratagraph.model.findings.http import Forward
from stratagraph.model.patterns import lazy_pattern
from stratagraph.rules.api import Rules, Term, Tracer, Unit, is_known
from stratagraph.rules.kits.dev_proxies import proxy_rule
from stratagraph.rules.kits.gateways import Rewrite, substitution
from stratagraph.rules.kits.records import pairs_of

rules = Rules()

_FILES = lazy_pattern(r"(?:vite|vue|webpack|rsbuild|rspack|proxy)\.(?:[\w.]+\.)?(?:conf|dev)")


@rules.on_file
def proxies(tracer: Tracer, unit: Unit) -> Iterator[Forward]:
    name = unit.path.rpartition("/")[2]
    if not _FILES.match(name):
        return
    if name.startswith("proxy"):
        tables = [*unit.bound("export="), *unit.bound("export default")]
    else:
        tables = [each.value for _, each in unit.facts.each(ex.Pair) if each.name == "proxy"]
    home = unit.project.folder if unit.project else unit.folder
    listed = [rule for table in tables for rule in _rules(tracer.term(unit, table))]
    for position, (context, options) in enumerate(listed):
        rewrites = list(_rewrites(options))
        for target in (options.entry("target") or options).texts():
            yield proxy_rule(unit.path, home, context, target, rewrites, position)


def _rules(table: Term) -> Iterator[tuple[str, Term]]:
    """`{context: options}`, or a list of options that have a `context`."""
    for item in table.items():
        if contexts := item.entry("context"):
            texts = [text for each in contexts.items() for text in each.texts()]
            yield from ((text, item) for text in texts if is_known(text))
        else:
            yield from ((key, value) for key, value in pairs_of(item) if key.startswith(("/", "^")))


def _rewrites(options: Term) -> Iterator[Rewrite]:
    for pattern, replacement in pairs_of(options.entry("pathRewrite")):
        yield substitution(pattern, replacement.texts()[0])
    for function in options.entry("rewrite", "pathRewrite").functions():
        for value in function.values[:1]:
            for link in reversed(options.tracer.term(function.unit, value).chain()):
                old = link.argument(0)
                if link.written == "replace" and (pattern := _pattern(old)):
                    yield substitution(pattern, link.argument(1).texts()[0])
                elif link.op is not ex.ParameterRef:
                    yield ".*", HOLE


def _pattern(term: Term) -> str:
    for made in term.origins():
        if ex.is_literal(made.expression, "RegExp"):
            return str(made.constant)
        is_regex = made.is_call and made.written == "RegExp"
        if is_known(text := (made.argument(0) if is_regex else made).texts()[0]):
            return text if is_regex else re.escape(text)
    return ""
