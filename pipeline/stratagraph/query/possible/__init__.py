"""The net of possible breaks, which needs no parser.

When a change removes the last spelling of a route, a procedure, a topic, a column or a setting
from what provides it, and another place still spells it where no edge explains that, the change
may break that place. Each module here finds the lost names of one kind.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence

from stratagraph.query.contracts import POSSIBLE, Break, End
from stratagraph.query.edits import Edits, TextFile
from stratagraph.query.possible.columns import lost_columns
from stratagraph.query.possible.lost import Lost
from stratagraph.query.possible.procedures import lost_procedures
from stratagraph.query.possible.routes import lost_routes
from stratagraph.query.possible.settings import lost_settings
from stratagraph.query.possible.topics import lost_topics

_FINDERS = (lost_routes, lost_procedures, lost_topics, lost_columns, lost_settings)


def possible_breaks(edits: Edits, known: Sequence[Break]) -> list[Break]:
    """One for each pair of files, unless a `known` finding names that pair already."""
    lost = [each for finder in _FINDERS for each in finder(edits)]
    kept: set[Lost] = set()
    users: dict[Lost, dict[str, End]] = defaultdict(dict)
    for file, each in _files_that_may_spell(edits, lost):
        for index in file.lines_with(each.words):
            if not each.pattern.search(file.lines[index]):
                continue
            if each.is_kept(file, index):
                kept.add(each)
            elif file.path not in users[each] and each.is_used(file, index):
                users[each][file.path] = End(file.path, file.service, file.path, index + 1)
    reported = {(each.user.path, each.provider and each.provider.path) for each in known}
    found: dict[tuple[object, ...], Break] = {}
    for each in lost:
        for user in users[each].values():
            if each not in kept and (user.path, each.provider.path) not in reported:
                found.setdefault((user, each.what), _warning(each, user))
    return list(found.values())


def _files_that_may_spell(edits: Edits, lost: list[Lost]) -> Iterator[tuple[TextFile, Lost]]:
    by_word: dict[str, list[Lost]] = defaultdict(list)
    for each in lost:
        for word in each.words:
            by_word[word].append(each)
    for file, words in edits.files_spelling(by_word):
        for each in dict.fromkeys(each for word in words for each in by_word[word]):
            yield file, each


def _warning(lost: Lost, user: End) -> Break:
    message = (
        f"{lost.provider.service} no longer has the {lost.what} {lost.name},"
        f" which {user.service} still spells here"
    )
    identity = f"{user.service} {lost.what} {lost.name} {user.path}"
    return Break(POSSIBLE, message, user, lost.provider, identity, is_error=False)
