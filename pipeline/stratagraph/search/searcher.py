"""One index's search: its text, its vectors if it has any, and the order of results."""

from __future__ import annotations

import sqlite3
import threading
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from stratagraph.errors import MissingExtra, StrataError
from stratagraph.query import names
from stratagraph.query.graph import Graph
from stratagraph.query.results import Window
from stratagraph.query.texts import Texts
from stratagraph.scanning.options import OnProgress
from stratagraph.search.choice import Choice
from stratagraph.search.database import Damaged, Database
from stratagraph.search.passages import Words
from stratagraph.search.ranking import KINDS, Scope, rank
from stratagraph.search.results import Embedding, Hit, Hits
from stratagraph.search.text import TextIndex, count_unread
from stratagraph.store.database import read_meta

if TYPE_CHECKING:
    from stratagraph.search.vectors import VectorIndex

LONGEST_QUERY = 2000
EMBEDDED_BY_A_SEARCH = 32
_PASSAGE = "SELECT words.* FROM documents JOIN words ON words.rowid = id WHERE digest = ? LIMIT 1"
Result = TypeVar("Result")


class Searcher:
    """Keep one for as long as the process lives: it holds the model and the vectors."""

    def __init__(self, index: Path, root: Path | None) -> None:
        self._text = TextIndex(index, root)
        self._text_database = Database(index, "text")
        self._vector_database = Database(index, "vectors")
        self._vector_index: VectorIndex | None = None
        self._tried: str | None = None

    def search(
        self,
        graph: Graph,
        texts: Texts,
        query: str,
        scope: Scope,
        window: Window,
        use_vectors: bool,
        progress: OnProgress,
    ) -> Hits:
        _check(query)
        scope = _checked(scope)

        def answer(text: sqlite3.Connection) -> Hits:
            notes, ranked, model = [], None, None
            if unread := count_unread(text):
                notes.append(f"{unread:,} files cannot be read: only their names were searched")
            if use_vectors and self._vector_database.path.exists():
                try:
                    vectors = self._vectors()
                    is_current = self._catch_up(text, vectors)
                    ranked = rank(text, graph, query, scope, vectors.near(query))
                    model = vectors.choice.label
                    if not is_current:
                        notes.append("the newest code has no vectors yet: run `strata embed`")
                except StrataError as error:
                    notes.append(f"the answer is from text alone: {error}")
            if ranked is None:
                ranked = rank(text, graph, query, scope, None)
            # The text may be of a later generation than this snapshot.
            found = [Hit(node, *each[1:]) for each in ranked if (node := graph.by_key(each.key))]
            hits = Hits(window.cut(found), len(found), window.offset, model=model)
            hits.note = "; ".join(notes) or None
            is_sentence = len(query.split()) > 1
            if use_vectors and is_sentence and not self._vector_database.path.exists():
                hits.hint = (
                    "This is by words alone. Run `strata embed` once to find by meaning too."
                )
            return hits

        return self._with_text(graph, texts, progress, answer)

    def embed(
        self, graph: Graph, texts: Texts, scheduler: str | None, progress: OnProgress
    ) -> Embedding:
        def attempt() -> Embedding:
            self._text_revision(graph, texts, progress)
            return self._embed(is_asked=True, scheduler=scheduler, progress=progress)

        return _healing(attempt)

    def follow(
        self,
        graph: Graph,
        texts: Texts,
        build_text: bool,
        progress: OnProgress,
        stop: threading.Event | None,
    ) -> None:
        has_vectors = self._vector_database.path.exists()
        if build_text or has_vectors or self._text_database.path.exists():
            revision = self._text_revision(graph, texts, progress)
            if has_vectors and not self._vectors().is_at(revision):
                self._embed(is_asked=False, progress=progress, stop=stop)

    def _catch_up(self, text: sqlite3.Connection, vectors: VectorIndex) -> bool:
        """A search embeds a small edit itself, once, if that needs no service."""
        revision = str(read_meta(text, "revision"))
        is_local = not (vectors.choice.ollama or vectors.choice.qdrant)
        if is_local and revision != self._tried and not vectors.is_at(revision):
            self._tried = revision
            with suppress(StrataError):
                self._embed(is_asked=False, most=EMBEDDED_BY_A_SEARCH)
        return vectors.is_at(revision)

    def _text_revision(self, graph: Graph, texts: Texts, progress: OnProgress) -> str:
        return self._with_text(graph, texts, progress, lambda t: str(read_meta(t, "revision")))

    def _embed(self, **options: Any) -> Embedding:
        if not (self._vector_database.is_writable() and self._text_database.is_writable()):
            raise StrataError(f"cannot write {self._vector_database.path}: it is read-only")
        with self._text_database.opened() as text:
            text.execute("BEGIN")
            revision = str(read_meta(text, "revision"))
            # Tests come last, so that an embedding that is cut short has done what matters most.
            rows = text.execute(
                "SELECT digest FROM documents WHERE digest NOT NULL ORDER BY is_test"
            )
            digests = dict.fromkeys(digest for (digest,) in rows)

            def passages(wanted: Collection[bytes]) -> dict[bytes, str]:
                found = {
                    digest: Words._make(text.execute(_PASSAGE, (digest,)).fetchone()).passage()
                    for digest in digests
                    if digest in wanted
                }
                text.rollback()
                return found

            return self._vectors().update(digests, passages, revision, **options)

    def _with_text(
        self,
        graph: Graph,
        texts: Texts,
        progress: OnProgress,
        use: Callable[[sqlite3.Connection], Result],
    ) -> Result:
        def attempt() -> Result:
            with self._text.at(graph, texts, progress) as text:
                return use(text)

        return _healing(attempt)

    def _vectors(self) -> VectorIndex:
        try:
            from stratagraph.search.vectors import VectorIndex
        except ImportError:
            raise MissingExtra.named("embed") from None
        choice = Choice.of_environment()
        if self._vector_index is None or self._vector_index.choice != choice:
            self._vector_index = VectorIndex(self._vector_database, choice)
        return self._vector_index


def _healing(attempt: Callable[[], Result]) -> Result:
    try:
        return attempt()
    except Damaged:
        return attempt()


def _check(query: str) -> None:
    if not query.strip():
        raise StrataError("a search needs a name or some words")
    if len(query) > LONGEST_QUERY:
        raise StrataError(f"a search cannot be longer than {LONGEST_QUERY:,} characters")
    names.check_text(query)


def _checked(scope: Scope) -> Scope:
    kind = names.known_kind(scope.kind) if scope.kind else None
    if kind and kind not in KINDS:
        raise StrataError(f"search finds no {kind}: its kinds are {', '.join(KINDS)}")
    names.check_text(path := scope.path or "")
    return Scope(kind, None if path in ("", ".") else path.removeprefix("./").rstrip("/") or None)
