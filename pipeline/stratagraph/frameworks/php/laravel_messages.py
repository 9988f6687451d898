"""Laravel's jobs, events and scheduler."""

from __future__ import annotations

from collections.abc import Iterator

from stratagraph.frameworks.php import events
from stratagraph.frameworks.php.classes import classes_in, entries_of, method_of, types_of
from stratagraph.model import facts as f
from stratagraph.model.findings.base import Finding
from stratagraph.model.patterns import lazy_pattern
from stratagraph.rules.api import (
    Rules,
    Symbol,
    Term,
    Tracer,
    Unit,
    files_publishing,
    key_of,
    outside_bases,
)
from stratagraph.rules.kits.entries import jobs, schedule_of
from stratagraph.rules.kits.models import later_calls
from stratagraph.rules.kits.routes import setting_of

rules = Rules()

_JOB = lazy_pattern(
    r"Illuminate\..*\.(ShouldQueue|Bus\.Dispatchable|Queueable)|Lorisleiva\..*\.As(Action|Job)"
)
_EVENTS = r".*(Facades\.Event|Events\.Dispatcher)"
_SCHEDULE = r".*(Facades\.Schedule|Scheduling\.Schedule)"
_WHEN = lazy_pattern(r"cron|every|hourly|daily|twice|weekly|monthly|quarterly|yearly")


def _is_listener(symbol: Symbol) -> bool:
    return "Listeners" in (symbol.namespace or "").split(".")


def _job_method(tracer: Tracer, symbol: Symbol) -> Symbol | None:
    is_job = not _is_listener(symbol) and any(map(_JOB.fullmatch, outside_bases(tracer, symbol)))
    return method_of(tracer, symbol, "asJob", "handle", "__invoke") if is_job else None


@rules.on_file
def handlers(tracer: Tracer, unit: Unit) -> Iterator[Finding]:
    for symbol in classes_in(unit):
        if _is_listener(symbol):  # Laravel finds these by their parameters
            for method in unit.children(symbol.index):
                if method.kind == f.FUNCTION and method.name.startswith(("handle", "__invoke")):
                    taken = [*map(key_of, events.taken_by(tracer, method))]
                    yield from events.heard(tracer, taken, method)
        elif symbol.bases and (handler := _job_method(tracer, symbol)):
            yield from events.consumed(tracer, "laravel", symbol, handler)


@rules.on_subtype("EventServiceProvider", owner=r"(Illuminate|Laravel)\..*")
def listed(tracer: Tracer, provider: Symbol) -> Iterator[Finding]:
    for event, listeners in entries_of(setting_of(tracer, provider, "listen")):
        for listener in listeners.items():
            yield from events.heard(
                tracer, events.events_in(event, provider.unit), _run_by(listener)
            )


@rules.on_call("listen", owner=_EVENTS)
def listen(call: Term) -> Iterator[Finding]:
    tracer, listener = call.tracer, _run_by(call.argument(-1))
    if len(call.arguments) > 1:
        named = [e for item in call.argument(0).items() for e in events.events_in(item, call.unit)]
    else:
        named = [*map(key_of, events.taken_by(tracer, listener))] if listener else []
    return events.heard(tracer, named, listener)


def _run_by(given: Term) -> Symbol | None:
    methods = (method_of(given.tracer, each, "handle", "__invoke") for each in types_of(given))
    return next(iter(given.functions()), None) or next(methods, None)


@rules.on_call("event broadcast", owner="event|broadcast")
@rules.on_call("dispatch fire until", owner=_EVENTS)
def fire(call: Term) -> Iterator[Finding]:
    return events.fired(call, call.argument(0))


@rules.on_call(
    "dispatch dispatchSync dispatchNow dispatchIf dispatchUnless dispatchAfterResponse withChain"
    " dispatch_sync dispatch_now chain batch push pushOn later laterOn bulk"
)
def dispatch(call: Term) -> Iterator[Finding]:
    is_laravels = call.written.startswith("dispatch") or call.external.startswith("Illuminate.")
    if call.symbol is not None or not is_laravels:
        return
    tracer, own = call.tracer, call.receiver.type
    if own and "Illuminate.Foundation.Events.Dispatchable" in outside_bases(tracer, own):
        yield from events.fired(call, call.receiver)
        return
    is_itself = own is not None and _job_method(tracer, own) and call.written != "withChain"
    given = [] if is_itself else [item for each in call.arguments for item in each.items()]
    for job in dict.fromkeys([own, *(kind for each in given for kind in types_of(each))]):
        if job and _job_method(tracer, job):
            yield events.queued("laravel", call, job)


@rules.on_call("job call command", owner=_SCHEDULE)
def scheduled(call: Term) -> Iterator[Finding]:
    given = call.argument(0)
    function = _run_by(given) or _command_named(call, given.texts()[0].partition(" ")[0])
    steps = [each for each in later_calls(call) if _WHEN.match(each.written)]
    words = [word for each in steps for word in (each.written, schedule_of(each.argument(0)))]
    when = " ".join(word for word in words if word not in ("", "cron"))
    return jobs("laravel", [function] if function else [], call, when)


def _command_named(call: Term, name: str) -> Symbol | None:
    """Artisan's commands publish their names."""
    for unit in files_publishing(call.tracer, call.unit, "<commands>", name):
        for symbol in unit.children(f.FILE):
            if symbol.kind == f.TYPE:
                return method_of(call.tracer, symbol, "handle", "__invoke")
    return None
