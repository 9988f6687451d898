"""Takes the plain imports off the head of a file, in a language with C's comments.

They are up to a sixth of a file's tokens, and a pattern reads them several times as fast as the
parser. From the first statement of any other form on, all is left to the parser.
"""

from __future__ import annotations

import re

DOTTED_NAME = rb"\w++(?:\.\w++)*+"
# A comment that opens another one ends the prelude, since only some languages nest them.
_GAP = rb"(?:\s++|//.*+|/\*(?:[^*/]++|\*(?!/)|/(?!\*))*+\*/)*+"

Statement = tuple[str, str, int]  # its keywords, what it names, and its line


class Prelude:
    def __init__(self, statement: bytes) -> None:
        """`statement` is a pattern with two groups: the keywords and the name."""
        self._match = re.compile(_GAP + statement).match

    def split(self, source: bytes) -> tuple[list[Statement], bytes]:
        """The statements, and the rest of the source with each line at its old number."""
        statements = []
        end, line = 0, 1
        while found := self._match(source, end):
            line += source.count(b"\n", end, found.end())
            end = found.end()
            statements.append((found[1].decode(), found[2].decode(), line))
        return statements, b"\n" * (line - 1) + source[end:]
