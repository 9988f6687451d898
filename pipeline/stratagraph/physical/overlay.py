"""One source, with some files that it lacks taken from another."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence

from stratagraph.physical.ledger import UNSETTLED, Ledger
from stratagraph.physical.names import ancestors, lies_in
from stratagraph.physical.source import Content, Keep, Source, Survey


class Overlay:
    """A `Source` for one scan: it lists both sources when it is made."""

    def __init__(self, main: Source, extra: Source, paths: Collection[str]) -> None:
        """`paths` are the files and folders for which `extra` may stand in."""
        self._main, self._extra = main, extra
        own, offered = main.survey({}), extra.survey({})
        self._git = own.git
        self._stamps = {path: own.stamps[path] for path in own.touched}
        self.added = {
            path for path in offered.touched if path not in self._stamps and lies_in(path, paths)
        }
        self._stamps |= {path: offered.stamps[path] for path in self.added}

    def survey(self, stamps: Mapping[str, str], within: Sequence[str] = ()) -> Survey:
        ledger = Ledger(stamps)
        folders = {folder for path in self._stamps for folder in ancestors(path)}
        for key in stamps.keys() - self._stamps.keys() - folders:
            ledger.remove(key)
        for folder in folders:
            ledger.put(folder, UNSETTLED)
        for path, stamp in self._stamps.items():
            ledger.put_file(path, stamp or UNSETTLED)
        return ledger.survey(self._git)

    def measure(self, paths: Sequence[str], keep: Keep | None = None) -> list[Content]:
        return [self._holder(path).measure([path], keep)[0] for path in paths]

    def read(self, path: str) -> bytes:
        return self._holder(path).read(path)

    def _holder(self, path: str) -> Source:
        return self._extra if path in self.added else self._main
