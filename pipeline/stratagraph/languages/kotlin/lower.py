"""Lowers a Kotlin file to facts."""

from __future__ import annotations

from stratagraph.languages.kotlin import (
    lower_calls,
    lower_classes,
    lower_expressions,
    lower_file,
    lower_members,
    lower_statements,
    lower_types,
)
from stratagraph.languages.kotlin.walker import KotlinWalker
from stratagraph.model.facts import Definition, Facts
from stratagraph.model.languages import Language
from stratagraph.syntax.parsing import decode
from stratagraph.syntax.prelude import DOTTED_NAME, Prelude

_PARTS = (
    lower_types, lower_expressions, lower_calls, lower_statements, lower_members, lower_classes,
    lower_file,
)  # fmt: skip
_PRELUDE = Prelude(rb"(package|import) (%b(?:\.\*)?)(?=\n\s*+[^\s.;])" % DOTTED_NAME)


def lower(data: bytes, language: Language) -> Facts[Definition]:
    statements, rest = _PRELUDE.split(decode(data).encode())
    walker = KotlinWalker(rest, language.stem, _PARTS)
    for keyword, path, line in statements:
        if keyword == "package":
            walker.facts.data["package"] = path
        else:
            lower_file.add_import(walker, path.removesuffix(".*"), path.rpartition(".")[2], line)
    return walker.run()
