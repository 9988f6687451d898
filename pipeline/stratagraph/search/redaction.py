"""Takes the credentials out of a file's literals and comments, for search.

Only the scan can tell that `connect("db", "x")` passes a password. So a literal stays only if the
file's facts, which are masked, hold it too. Comments are masked by their text.
"""

from __future__ import annotations

import re
from collections.abc import Iterable

from stratagraph.model.languages import Language, language_of
from stratagraph.search.words import folded
from stratagraph.syntax import literals
from stratagraph.syntax.literals import Piece
from stratagraph.syntax.marks import MARK, MASK
from stratagraph.syntax.secrets import looks_like_password, mask

_HOLES = re.compile(r"\{[^{}]*\}")  # of a format string, which the facts may hold in pieces
_ESCAPE = re.compile(r"\\.")
_SUSPECT = re.compile(
    r"pass|pw|secret|token|key|cred|auth|login|sign|salt|connect|hmac|bearer|admin|root|jwt"
)
_QUOTED = re.compile(r"""(?<!\w)[rbu]?(?:"[^"\n]*+"?|'[^'\n]*+'?)|`[^`\n]*+`""")
_NO_WORD = re.compile(r"(?<!\S)(?=\S*?(?:[^\W\d_]\d|\d[^\W\d_]|\d{4}))\S{6,}")
_TOLD = re.compile(
    r"(?i)((?:pass(?:word|wd|phrase)?|pwd?|secret|token|(?:api|access|secret).?key)"
    r"\s*(?::=|[:=]|(?<=word )is\b)[ \t]*)\S+"
)
_HAS_DIGIT = re.compile(r"\d")
_TOKEN = re.compile(r"[\w!@#$&*]{8,}")
_WORD_AND_NUMBER = re.compile(r"[A-Z][A-Za-z]{4,}\d+|[A-Z][a-z]+(?:\d+[a-z]+){2,}\d*")


def code_language(path: str) -> Language | None:
    """None for what is not code."""
    language = language_of(path)
    return language if language and literals.has_literal_patterns(language.package) else None


class Redactor:
    """For one file. `strings` are the texts in its facts."""

    def __init__(self, strings: Iterable[str]) -> None:
        self._known = {folded(each): each for each in sorted(strings)} | {"": ""}
        self._rendered: dict[Piece, str] = {}

    def is_kept(self, piece: Piece) -> bool:
        """Whether the scan has kept a literal whole."""
        content = piece.parts()[1]
        if folded(content) in self._known:
            return True
        bare = _ESCAPE.sub("", content)
        parts = [bare] if folded(bare) in self._known else _HOLES.split(bare)
        return all(folded(part) in self._known for part in parts)

    def masked(self, piece: Piece) -> str:
        """The piece as it is written, line for line, without credentials."""
        if piece.kind == literals.COMMENT:
            return _with_breaks_of(piece, masked_prose(piece.text))
        if piece.kind != literals.TEXT:
            return piece.text
        return _without_passwords(piece.text) if self.is_kept(piece) else piece.blanked()

    def code(self, piece: Piece) -> str:
        """What a piece adds to the words of the code."""
        if piece.kind in (literals.COMMENT, literals.NUMBER):
            return f" {piece.blanked()}"
        if piece.kind != literals.TEXT:
            return piece.text
        if piece not in self._rendered:  # most literals stand more than once in their file
            kept = self._kept(piece.parts()[1]).replace("\n", " ")
            text = _without_passwords(MARK.sub(" ", kept))
            self._rendered[piece] = _with_breaks_of(piece, f" {text} ")
        return self._rendered[piece]

    def comment(self, piece: Piece) -> str:
        """What a piece adds to the words of the comments."""
        if piece.kind != literals.COMMENT:
            return "\n" * piece.text.count("\n")
        is_quoted = piece.text.endswith(('"', "'")) and piece.text[0] not in "#/%"
        text = piece.parts()[1] if is_quoted else piece.text
        return _with_breaks_of(piece, f" {masked_prose(text)} ")

    def _kept(self, content: str) -> str:
        """What the facts hold of a literal."""
        known = self._known
        if (whole := known.get(folded(content))) is not None:
            return whole
        bare = _ESCAPE.sub("", content)
        parts = [bare] if folded(bare) in known else _HOLES.split(bare)
        return " ".join([known.get(folded(part), "") for part in parts])


def pieces_with_whole_comments(text: str, language: Language) -> list[Piece]:
    """Comments on lines that follow each other are one piece, since they are masked as one text."""
    runs: list[list[Piece]] = []
    for piece in literals.pieces_of_file(text, language):
        is_comment = piece.kind == literals.COMMENT
        is_gap = piece.kind == literals.CODE and piece.text.isspace()
        if runs and runs[-1][0].kind == literals.COMMENT and (is_comment or is_gap):
            runs[-1].append(piece)
        else:
            runs.append([piece])
    return [
        run[0] if len(run) == 1 else run[0]._replace(text="".join([each.text for each in run]))
        for run in runs
    ]


def _with_breaks_of(piece: Piece, text: str) -> str:
    """Masking may have joined lines."""
    return text + "\n" * (piece.text.count("\n") - text.count("\n"))


def _without_passwords(text: str) -> str:
    """Drops what is spelled as people spell passwords, such as `Summer2024`."""

    def masked(token: re.Match[str]) -> str:
        is_password = looks_like_password(token[0]) or _WORD_AND_NUMBER.fullmatch(token[0])
        return MASK if is_password else token[0]

    return _TOKEN.sub(masked, text) if _HAS_DIGIT.search(text) else text


def masked_prose(comment: str) -> str:
    text = _without_passwords(mask(comment))
    lowered = text.casefold()  # far quicker than `re.I`
    if not _SUSPECT.search(lowered):
        return text
    suspects = {n for n, line in enumerate(lowered.split("\n")) if _SUSPECT.search(line)}
    lines = text.split("\n")
    for number, line in enumerate(lines):
        if number in suspects or number - 1 in suspects:
            lines[number] = _NO_WORD.sub(MASK, _TOLD.sub(rf"\1{MASK}", _QUOTED.sub(MASK, line)))
    return "\n".join(lines)
