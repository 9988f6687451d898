"""Runs the .sql files of this package, over Parquet partitions and tables in memory.

A statement may select from another .sql file in its folder, by that file's name.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import duckdb
import pyarrow as pa

from stratagraph.errors import StrataError, UnusableIndex
from stratagraph.model.findings.base import Finding
from stratagraph.model.findings.tables import PARTITIONS, table_of_found
from stratagraph.model.ids import SLOT_BITS, SLOT_MASK, file_id, last_id
from stratagraph.model.links import COMMON_KINDS, EDGES, LINK_NUMBERS
from stratagraph.model.partitions import SCHEMAS, columns_of

R = TypeVar("R")

# Arrow is quicker for many rows, but is bound twice, and an edit's joins are mostly planning.
FEW_FILES = 20
BYTES_PER_THREAD = 128_000_000  # with less, a hash join may fail instead of spilling

PathsOf = Callable[[str, Collection[int] | None], list[str]]

_GLOB = re.compile(r"[*?\[]")
_SOURCE = re.compile(r"(?:FROM|JOIN) (\w+)")


class Partition(NamedTuple):
    """A stored table. Where it has no rows, `empty` gives its columns."""

    name: str
    empty: Callable[[], pa.Table]
    files: Collection[int] | None = None  # only these files' rows are needed


def findings_partition(kind: type[Finding]) -> Partition:
    return Partition(PARTITIONS[kind], partial(table_of_found, kind, []))


class Joins:
    """One DuckDB connection, which a long-lived process keeps between scans."""

    def __init__(self, spill: Path) -> None:
        self._connection = duckdb.connect(
            config={
                "autoinstall_known_extensions": False,
                "autoload_known_extensions": False,
                "enable_external_file_cache": False,  # it would keep every segment ever read
                "python_enable_replacements": False,
                "temp_directory": str(spill),
                "threads": 1,
            }
        )
        self._paths_of: PathsOf = lambda partition, files: []
        self._memory: int | None = None
        self._threads = 1

    def start(self, paths_of: PathsOf, memory: int | None, cores: int) -> None:
        """For one scan. With no `memory`, DuckDB takes its default share of the machine's."""
        self._paths_of = paths_of
        if memory != self._memory:
            limit = f"SET memory_limit = '{memory}B'" if memory else "RESET memory_limit"
            self._connection.execute(limit)
            self._memory = memory
        threads = max(1, min(cores, memory // BYTES_PER_THREAD)) if memory else cores
        if threads != self._threads:
            self._connection.execute(f"SET threads = {threads:d}")
            self._threads = threads

    def run(
        self,
        name: str,
        files: Collection[int] = (),
        among: Mapping[str, Collection[int]] | None = None,
        /,
        **tables: pa.Table,
    ) -> list[list[Any]]:
        """The columns of `<name>.sql`. In it, `$files` lists file numbers, whose ids lie between
        `$low` and `$high`. Of a partition in `among`, only those files' rows are needed.
        """
        query = _statement(name)
        if files:
            numbers = ", ".join(map(str, files))
            if len(files) > FEW_FILES:  # one literal is planned much sooner than thousands
                numbers = f"SELECT unnest('[{numbers}]'::BIGINT[])"
            query = query.replace("$files", numbers)
            query = query.replace("$low", str(file_id(min(files))))
            query = query.replace("$high", str(last_id(max(files))))
        partitions = {
            each: Partition(each, SCHEMAS[each].empty_table, (among or {}).get(each))
            for each in _SOURCE.findall(_statement(name))
            if each in SCHEMAS
        }
        with self._sources(query, partitions | tables) as whole:
            if not 0 < len(files) <= FEW_FILES:
                return columns_of(self._connection.sql(whole).to_arrow_table())
            rows = self._connection.execute(whole).fetchall()
            return [[row[i] for row in rows] for i in range(len(self._connection.description))]

    def rows(self, name: str, row: Callable[..., R], /, **tables: pa.Table | Partition) -> list[R]:
        """The rows of `<name>.sql`, each made by calling `row` with its columns."""
        with self._sources(_statement(name), tables) as whole:
            return [row(*values) for values in self._connection.execute(whole).fetchall()]

    @contextmanager
    def _sources(self, query: str, tables: Mapping[str, pa.Table | Partition]) -> Iterator[str]:
        """Gives the query with its tables defined, and explains its failures."""
        readers, in_memory = [], {}
        for name, table in tables.items():
            if not isinstance(table, Partition):
                in_memory[name] = table
            elif paths := self._paths_of(table.name, table.files):
                readers.append(f"{name} AS NOT MATERIALIZED (FROM {_parquet_reader(paths)})")
            else:
                in_memory[name] = table.empty()
        for name, table in in_memory.items():
            self._connection.register(name, table)
        try:
            yield f"WITH {', '.join(readers)} FROM ({query}\n)" if readers else query
        except duckdb.InterruptException:
            raise KeyboardInterrupt from None
        except duckdb.OutOfMemoryException:
            raise StrataError("binding needs more memory: raise --memory-limit") from None
        except (duckdb.BinderException, duckdb.ParserException, duckdb.CatalogException):
            raise
        except duckdb.Error as error:  # a damaged Parquet file fails in many ways
            cause = str(error).splitlines()[0]
            raise UnusableIndex(f"the index's segments cannot be read ({cause})") from None
        finally:
            for name in in_memory:
                self._connection.unregister(name)


@cache
def _statement(name: str) -> str:
    """With the files that it selects from put before it, each once."""
    *used, (_, query) = _with_sources(Path(__file__).parent / f"{name}.sql").items()
    named = ", ".join(f"{each} AS ({text}\n)" for each, text in used)
    return f"WITH {named} FROM ({query}\n)" if used else query


def _with_sources(path: Path) -> dict[str, str]:
    """Statements by name, each after those that it selects from."""
    query, statements = _with_constants(path.read_text(encoding="utf-8")), {}
    for each in dict.fromkeys(_SOURCE.findall(query)):
        if each not in SCHEMAS and path.with_stem(each).is_file():
            statements.update(_with_sources(path.with_stem(each)))
    return statements | {path.stem: query}


def _with_constants(text: str) -> str:
    kinds = [COMMON_KINDS.index(EDGES[link][0]) for link in range(len(EDGES))]
    ids = {"SLOT_BITS": SLOT_BITS, "SLOT_MASK": SLOT_MASK}
    constants = {**LINK_NUMBERS, **ids, "kind_by_link": kinds}
    return re.sub(r"\$(\w+)", lambda found: str(constants.get(found[1], found[0])), text)


def _parquet_reader(paths: Sequence[str]) -> str:
    literals = (_quoted(_GLOB.sub(r"[\g<0>]", path)) for path in paths)
    return f"read_parquet([{', '.join(literals)}], hive_partitioning = false)"


def _quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
