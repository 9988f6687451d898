"""Celery: a task's name is a topic, to which the task subscribes."""

from __future__ import annotations

from collections.abc import Iterator

from stratagraph.model import expressions as ex
from stratagraph.model import facts as f
from stratagraph.model.findings.base import Finding, Place
from stratagraph.model.findings.messages import Publish
from stratagraph.model.patterns import lazy_pattern
from stratagraph.rules.api import (
    Library,
    Rules,
    Symbol,
    Term,
    Tracer,
    Unit,
    is_known,
    member_of,
    outside_bases,
)
from stratagraph.rules.kits.consumers import listener_of, subscriptions
from stratagraph.rules.kits.models import is_true
from stratagraph.rules.kits.routes import setting_of
from stratagraph.rules.kits.selectors import in_callers, strings, texts_of
from stratagraph.rules.kits.tasks import accepted, dotted_name, passed

rules = Rules()

_LIBRARY = Library.of("python/celery.toml")
_SENDS = ("delay", "apply_async", "delay_on_commit", "apply_async_on_commit")
_TASK = lazy_pattern(r"celery(\.app\.task)?\.Task")
_DECORATORS = ("task", "shared_task", "periodic_task")


@rules.on_annotation(" ".join(_DECORATORS))
def task(decorator: Term, function: Symbol) -> Iterator[Finding]:
    tracer = decorator.tracer
    if names := [(name, "") for name in _names(decorator, function)]:
        yield from subscriptions(tracer, "celery", names, listener_of(tracer, function))
        is_bound = is_true(decorator.argument(None, "bind"))
        yield from (accepted(tracer, name, function, int(is_bound)) for name, _ in names)


@rules.on_subtype("Task", r"celery(\.app\.task)?")
def task_class(tracer: Tracer, owner: Symbol) -> Iterator[Finding]:
    if run := member_of(tracer, owner, "run"):
        names = [(name, "") for name in _class_names(tracer, owner)]
        yield from subscriptions(tracer, "celery", names, listener_of(tracer, run))


@rules.on_call(f"{' '.join(_SENDS)} s si signature subtask chunks starmap")
def send(call: Term) -> Iterator[Finding]:
    if call.symbol is not None or not call.receiver:
        return
    for made in call.receiver.origins() if call.written in _SENDS else ():
        kind = (made.argument(0) if made.written == "register_task" else made).type
        if kind and any(_TASK.fullmatch(each) for each in outside_bases(call.tracer, kind)):
            yield from (Publish("celery", n, call.place) for n in _class_names(call.tracer, kind))
    is_passed = call.receiver.op is ex.ParameterRef and _LIBRARY.is_used(call.tracer, call.unit)
    for each in in_callers(call, "receiver") if is_passed else [call]:
        for publish in _sent(each.receiver, each.place):
            yield publish
            if (parts := _arguments(call)) is not None:
                yield from passed(publish.topic, each.place, parts)


def _arguments(call: Term) -> list[Term] | None:
    """None if they are not all written there. A chain adds to those of a signature."""
    if not call.written.startswith("apply_async"):
        return call.parts if call.written in _SENDS else None
    given = [each for each in (call.argument(0, "args"), call.argument(1, "kwargs")) if each]
    is_spread = any(each.op is ex.Spread for each in call.parts)
    if is_spread or any(each.op not in (ex.ListOf, ex.RecordOf) for each in given):
        return None
    return [part for each in given for part in each.parts]


@rules.on_call("partial")
def deferred(call: Term) -> Iterator[Publish]:
    """`on_commit(partial(task.delay, key))`."""
    if call.argument(0).op is ex.Member and call.argument(0).written in _SENDS:
        yield from _sent(call.argument(0).receiver, call.place)


@rules.on_file
def beat(tracer: Tracer, unit: Unit) -> Iterator[Publish]:
    """Each `{"task": ..., "schedule": ...}` of a beat schedule, wherever that is set."""
    schedules = {index for index, pair in unit.facts.each(ex.Pair) if pair.name == "schedule"}
    for index, record in unit.facts.each(ex.RecordOf) if schedules else ():
        if not schedules.isdisjoint(record.entries):
            place = _scheduler(tracer, unit)
            names = strings(tracer.term(unit, index), "call.task")
            yield from (Publish("celery", name, place) for name in names if is_known(name))


def _scheduler(tracer: Tracer, unit: Unit) -> Place:
    writes = tracer.uses_in(unit).get("beat_schedule")
    return tracer.site(unit, writes[0]) if writes else tracer.place_in(unit, f.FILE, 1)


@rules.on_call("PeriodicTask create get_or_create update_or_create")
def stored_schedule(call: Term) -> Iterator[Publish]:
    """A row of django-celery-beat."""
    if call.external.startswith("django_celery_beat."):
        names = strings(call, "task defaults.task")
        yield from (Publish("celery", name, call.place) for name in names if is_known(name))


def _sent(task: Term, publisher: Place) -> Iterator[Publish]:
    named = (task, *task.origins())
    for function in filter(None, dict.fromkeys(each.symbol for each in named if not each.is_call)):
        for decorator in task.tracer.annotations(function, *_DECORATORS):
            yield from (Publish("celery", name, publisher) for name in _names(decorator, function))


def _class_names(tracer: Tracer, owner: Symbol) -> list[str]:
    given = setting_of(tracer, owner, "name")
    return texts_of(given) if given else [dotted_name(tracer, owner)]


def _names(decorator: Term, function: Symbol) -> list[str]:
    """Empty if the decorator is not Celery's."""
    callee = decorator.callee
    if function.kind != f.FUNCTION or not _LIBRARY.owns(callee, ".*" if callee.external else None):
        return []
    return strings(decorator, "name") or [dotted_name(decorator.tracer, function)]
