"""Lowers a Java file to facts."""

from __future__ import annotations

from stratagraph.languages.java import (
    lower_declarations,
    lower_expressions,
    lower_statements,
    lower_types,
)
from stratagraph.languages.java.walker import JavaWalker
from stratagraph.model.facts import Definition, Facts
from stratagraph.model.languages import Language
from stratagraph.syntax import c_statements
from stratagraph.syntax.parsing import decode
from stratagraph.syntax.prelude import DOTTED_NAME, Prelude

_PARTS = (c_statements, lower_types, lower_expressions, lower_statements, lower_declarations)
_PRELUDE = Prelude(rb"(package|import|import static) (%b(?:\.\*)?);" % DOTTED_NAME)


def lower(data: bytes, language: Language) -> Facts[Definition]:
    statements, rest = _PRELUDE.split(decode(data).encode())
    walker = JavaWalker(rest, _PARTS)
    for keywords, path, line in statements:
        if keywords == "package":
            walker.facts.data["package"] = path
        else:
            lower_declarations.add_import(walker, path, keywords == "import static", line)
    return walker.run()
