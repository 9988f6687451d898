"""The members that Java's compiler adds to enums and records, and the means to add others."""

from __future__ import annotations

from collections.abc import Sequence

from stratagraph.languages.java.walker import JavaWalker
from stratagraph.model import expressions as ex
from stratagraph.model import facts as f
from stratagraph.model.facts import NOTHING, Definition, Parameter


def add_implicit(
    walker: JavaWalker, index: int, members: list[int], fields: dict[str, int]
) -> None:
    """These get no node: a call of a record's accessor is a read of the component."""
    owner, own = walker.definitions[index], walker.intern(ex.DefinitionRef(index))
    implicit = []
    if owner.form == "enum":
        name = Parameter("name", walker.primitive("String"))
        implicit.append(generate(walker, owner, "values", walker.array_of(own), flags=f.STATIC))
        implicit.append(generate(walker, owner, "valueOf", own, [name], f.STATIC))
    elif owner.form == "record":
        written = [walker.definitions[i] for i in members]
        taken = {(d.name, d.overload) for d in written if d.kind == f.FUNCTION}
        for component in walker.components:
            if (component.name, "()") not in taken and component.name in fields:
                held = walker.definitions[fields[component.name]]
                implicit.append(generate(walker, held, held.name, held.type))
                implicit[-1].values = [own_field(walker, held.name)]
        if (owner.name, walker.overload_of(walker.components)) not in taken:
            implicit.append(generate(walker, owner, owner.name, NOTHING, walker.components))
    for definition in implicit:
        definition.flags |= f.HIDDEN
        definition.overload = ""


def generate(
    walker: JavaWalker,
    at: Definition,
    name: str,
    result: int,
    parameters: Sequence[Parameter] = (),
    flags: int = 0,
) -> Definition:
    """Add a method that the source implies, or with no `result` a constructor."""
    form = "method" if result else "constructor"
    method = Definition(f.FUNCTION, form, name, walker.current, at.line, at.line)
    method.flags, method.type, method.parameters = flags | f.GENERATED, result, [*parameters]
    method.overload = walker.overload_of(parameters)
    walker.definitions.append(method)
    return method


def own_field(walker: JavaWalker, name: str) -> int:
    return walker.intern(ex.Member(walker.intern(ex.This(walker.scope)), name))
