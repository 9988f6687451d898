"""Facts for a worker on another machine: it asks for a parcel when it needs a file in it."""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence
from itertools import groupby

from stratagraph.execution.budget import packed_bytes_in
from stratagraph.execution.worker import ask, own_memory_limit
from stratagraph.model.compression import decompressed
from stratagraph.physical.names import parent
from stratagraph.rules.tasks import DEFAULT_PACKED_BYTES, Evaluated, Evaluation, evaluate_batch
from stratagraph.semantic.catalog import Catalog
from stratagraph.syntax.listing import Listing

# Neighbours by path, which a file that needs one tends to need too. A request costs the scanner
# far more than a file does.
FILES_PER_PARCEL = 256
MOST_FILES_ASKED = 4 * FILES_PER_PARCEL
HELD_BYTES = 64 * 1024 * 1024

Parcel = dict[str, bytes]  # compressed facts, by key


class Depot:
    """The scanner's side."""

    def __init__(self, catalog: Catalog, load: Callable[[str], bytes], is_large: bool) -> None:
        self._listings, self._load, self._is_large = catalog.listings, load, is_large
        self._lock = threading.Lock()
        self._neighbours: dict[str, list[str]] = {}

        def group(listing: Listing) -> tuple[str, str]:
            """A large job needs most files anyway, so its parcels reach across folders."""
            return listing.family, "" if is_large else parent(listing.path)

        in_order = sorted(self._listings.values(), key=lambda each: (group(each), each.path))
        for _, listings in groupby(in_order, group):
            keys = [each.facts_key for each in listings]
            for start in range(0, len(keys), FILES_PER_PARCEL):
                parcel = keys[start : start + FILES_PER_PARCEL]
                self._neighbours.update(dict.fromkeys(parcel, parcel))

    def supply(self, paths: Sequence[str]) -> tuple[Sequence[str], Parcel]:
        """In a large job, most of a batch's own facts have come already, with a neighbour's."""
        own = [] if self._is_large else [self._listings[path].facts_key for path in paths]
        return paths, self._pack(own)

    def answer(self, keys: list[str]) -> Parcel:
        """Files that are wanted together tend to lie far apart, so they come without neighbours."""
        return self._pack(self._neighbours.get(keys[0], keys) if len(keys) == 1 else keys)

    def _pack(self, keys: list[str]) -> Parcel:
        with self._lock:
            return {key: self._load(key) for key in keys}


class Received:
    """The worker's side."""

    def __init__(self) -> None:
        self._held: Parcel = {}
        self._bytes = 0

    def __call__(self, key: str) -> bytes:
        if key not in self._held:
            self.add(ask([key]))
        return decompressed(self._held[key])

    def fetch(self, keys: list[str]) -> None:
        missing = [key for key in keys if key not in self._held]
        for start in range(0, len(missing), MOST_FILES_ASKED):
            self.add(ask(missing[start : start + MOST_FILES_ASKED]))

    def add(self, parcel: Parcel) -> None:
        if self._bytes > HELD_BYTES:
            self._held, self._bytes = {}, 0
        self._bytes += sum(len(parcel[key]) for key in parcel if key not in self._held)
        self._held |= parcel


def evaluate_shipped(evaluation: Evaluation, batch: tuple[Sequence[str], Parcel]) -> Evaluated:
    assert isinstance(evaluation.load, Received)
    # Half of a worker's memory is left to Dask, the catalog and the facts that are held packed.
    memory = own_memory_limit()
    evaluation.packed_bytes = packed_bytes_in(memory // 2) if memory else DEFAULT_PACKED_BYTES
    evaluation.load.add(batch[1])
    return evaluate_batch(evaluation, batch[0])
