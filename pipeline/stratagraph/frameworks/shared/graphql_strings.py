"""GraphQL in the code's strings, and the calls that hand an operation to a client."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator
from functools import lru_cache

from stratagraph.formats.graphql_syntax import Document, parse
from stratagraph.model import expressions as ex
from stratagraph.model import facts as f
from stratagraph.model.findings.base import Finding, Place
from stratagraph.model.findings.graphql import OperationUse, SchemaField, Selection
from stratagraph.model.patterns import lazy_pattern
from stratagraph.rules.api import Rules, Term, Tracer, Unit, is_known, source_file
from stratagraph.rules.kits.graphql import is_only_client, selections_in_file

rules = Rules()

_COMMENTS = r'(?:\s|#.*+|"""[\s\S]*?"""|"[^"\n]*+")*+'
_START = lazy_pattern(
    rf"{_COMMENTS}(?:(?:query|mutation|subscription)\s*+\w*+\s*+[({{@]|fragment\s+\w+\s+on\s"
    r"|(?:extend\s+)?(?:(?:type|interface|input|enum)\s+\w+[^{}=;.<]*+|schema\s*)\{"
    r"|scalar\s+\w+\s*\n|directive\s+@)"
)
_SHORTHAND = lazy_pattern(rf"{_COMMENTS}\{{\s*\w[^\"]")  # counts only under a tag, or as a `query`
_TAGS = lazy_pattern(r"(?i)gql|graphql|parse")
_SENDING = lazy_pattern(
    r"(?i).*(?:query|mutat|subscri|request|execute|gql|graphql).*|document|fetch|post|stringify"
)
_LOCAL = lazy_pattern(r"(?:read|write|update)(?:Query|Fragment)|(?:refetch|invalidate)Queries")
_HOOK = lazy_pattern(r"use([A-Z]\w*?)(?:Lazy|Suspense)?(?:Query|Mutation|Subscription)")
_GENERATED = lazy_pattern(r"([A-Z]\w*)Document")
_SUFFIXES = (".graphql", ".gql")
_AROUND = (ex.Invocation, ex.Pair, ex.RecordOf, ex.Typed, ex.Either, ex.Items, ex.Assign)


@rules.on_file
def held(tracer: Tracer, unit: Unit) -> Iterator[Finding]:
    """Each document, at the constant or the function that has it."""
    facts = unit.facts
    starts = {i for i, each in facts.each(ex.String) if "{" in each.text and _may_be(each.text)}
    if not starts:
        return
    joined = {i: each.parts for i, each in facts.each(ex.Concat) if starts & {*each.parts}}
    starts = starts.difference(*joined.values()) | joined.keys()
    holders = {
        operand: index for index, each in facts.each(*_AROUND) for operand in ex.operands(each)
    }
    constants = {value: each for each in unit.whole().definitions for value in each.values}
    for index in sorted(starts):
        chain = [index]
        while chain[-1] in holders and chain[-1] not in constants:
            chain.append(holders[chain[-1]])
        is_tagged = len(chain) > 1 and _is_tag(tracer.term(unit, chain[1]))
        document = _parsed(tracer.term(unit, index), is_tagged)
        calls = [each for each in chain if each in tracer.owners(unit)]
        if document is None:
            continue
        if chain[-1] in constants and constants[chain[-1]].kind == f.FIELD:
            yield from _declared(tracer, unit, document, tracer.place(constants[chain[-1]]))
        elif calls:
            yield from _declared(tracer, unit, document, tracer.site(unit, calls[0]))
        elif chain[-1] in constants:
            yield from _declared(tracer, unit, document, tracer.place(constants[chain[-1]]))


@rules.on_file
def sent(tracer: Tracer, unit: Unit) -> Iterator[Finding]:
    uses = unit.facts.uses
    for name in filter(_may_send, uses):
        for call in (tracer.term(unit, index) for index in uses[name]):
            if not call.is_call or _is_tag(call) or tracer.is_stand_in(unit, call.index):
                continue
            given = [*call.arguments[:2], call.argument(None, "query", "document", "json")]
            options = [each.entry("query", "mutation", "document") for each in given]
            found = [finding for each in given if each for finding in _sent(call, each, False)]
            found += [finding for each in options if each for finding in _sent(call, each, True)]
            hook = _HOOK.fullmatch(name)
            if hook and not found and call.symbol is None:
                found.append(OperationUse(hook[1], call.place))
            yield from found


@lru_cache(maxsize=16_384)
def _may_send(name: str) -> bool:
    return bool(_SENDING.fullmatch(name)) and not _LOCAL.fullmatch(name)


def _sent(call: Term, given: Term, is_named_query: bool) -> list[Finding]:
    found: list[Finding] = []
    for made in given.origins():
        is_tagged = _is_tag(made)
        for text in made.argument(0).origins() if is_tagged else [made]:
            if document := _parsed(text, is_tagged or is_named_query):
                selections = _selections(document, call.place, is_sent=True)
                found += [each for each in selections if not each.is_fragment]
    if not found and given.op in (ex.Name, ex.Member):
        found += _imported(call, given)
        if generated := _GENERATED.fullmatch(given.written):
            found.append(OperationUse(generated[1], call.place))
    return found


def _imported(call: Term, given: Term) -> Iterator[Finding]:
    """`import orders from "./orders.graphql"`, and one of a file's operations by its name."""
    for imported in map(given.at, given.unit.bound(given.written)):
        module = imported.receiver.match(ex.ModuleRef)
        if module and module.specifier.endswith(_SUFFIXES):
            path = posixpath.normpath(posixpath.join(given.unit.folder, module.specifier))
            unit = source_file(call.tracer, path)
            for each in selections_in_file(call.tracer, unit, call.place) if unit else []:
                if imported.written in ("default", each.name):
                    yield each


def _is_tag(term: Term) -> bool:
    is_alone = term.is_call and len(term.arguments) == 1
    return is_alone and _TAGS.fullmatch(term.written) is not None


def _may_be(text: str) -> bool:
    return bool(_START.match(text) or _SHORTHAND.match(text))


def _parsed(term: Term, is_tagged: bool) -> Document | None:
    """What is put into a template is left out, unless it is a known string."""
    if term.op not in (ex.String, ex.Concat):
        return None
    parts = term.operands or [term]
    if not any(_may_be(part.constant) for part in parts if part.op is ex.String):
        return None
    texts = [part.texts()[0] for part in parts]
    text = "".join(each if is_known(each) else " " for each in texts)
    if not (_START.match(text) or (is_tagged and _SHORTHAND.match(text))):
        return None
    document = parse(text)
    return document if document.is_whole else None


def _declared(tracer: Tracer, unit: Unit, document: Document, place: Place) -> Iterator[Finding]:
    may_be_served = not is_only_client(tracer, unit)
    for each in document.types:
        if each.keyword in ("type", "interface", "schema"):
            for field in each.fields:
                yield SchemaField(
                    each.name,
                    field.name,
                    field.result,
                    place,
                    False,
                    may_be_served,
                    arguments=field.arguments,
                )
    yield from _selections(document, place, is_sent=False)


def _selections(document: Document, place: Place, is_sent: bool) -> Iterator[Selection]:
    for each in document.executables:
        yield Selection(
            each.type, each.name, each.steps, place, each.keyword == "fragment", is_sent
        )
