"""An event log as a corpus: the items of each group are a sequence, in the order of time or else of the rows.

The columns of every table are put aside in the temporary folder, and sorted there, so the log need not fit in memory.
A long log is first dealt into parts by its groups, and each part is sorted alone.
"""

import glob
import shutil
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from functools import partial
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from w2vcli.base.errors import W2VError
from w2vcli.base.machine import usable_memory
from w2vcli.base.progress import log
from w2vcli.base.reading import Reading
from w2vcli.base.streams import display_name
from w2vcli.base.tables.opening import open_table
from w2vcli.base.tables.reader import FIRST_MEMORY_LIMIT, Table
from w2vcli.base.tables.times import sort_keys
from w2vcli.base.threads import MAX_FILE_THREADS
from w2vcli.base.tokens import TOKEN_END
from w2vcli.corpus.sources import PIECE_SIZE
from w2vcli.corpus.tables import is_frame

SORT_MEMORY = 1 << 30
PART_EVENTS = 1 << 22  # sorted at a time. A sort that outgrows the memory takes twice as long
MOST_PARTS = 100  # as many files as DuckDB keeps open

_NO_TIME = "('', 'NA', 'N/A', '#N/A', 'NaN', 'nan', 'NaT', 'None', 'NULL', 'null', '\\N')"
_ITEM = r"""CASE WHEN NOT regexp_matches(item, '[\x00\x01\t\r\n]') THEN item
    WHEN regexp_matches(item, '[\x00\x01]') THEN error('an item holds the control character U+0000 or U+0001')
    ELSE trim(regexp_replace(item, '\s*[\t\r\n]\s*', ' ', 'g')) END"""
_IS_WHOLE = f"item <> '' AND owner <> '' AND time NOT IN {_NO_TIME}"
_MARKED = """SELECT CASE WHEN owner IS DISTINCT FROM lag(owner) OVER () THEN chr(1) || item ELSE item END
    FROM (SELECT item, owner FROM ({}) ORDER BY COLUMNS(* EXCLUDE item))"""
_PARQUET = "FORMAT parquet, PARQUET_VERSION v2, COMPRESSION uncompressed, DICTIONARY_SIZE_LIMIT 0"
_LINES = "FORMAT csv, HEADER false, QUOTE '', ESCAPE '', NEW_LINE '\\n'"


def _cells(table: Table, name: str | None) -> str:
    if name is None:
        return "'0'"
    column = table.column(name)
    if column.lists:
        raise W2VError(f"The column {name!r} of {table.name} holds lists. For a sequence in each row, drop --group.")
    if column.floats:  # pandas makes floats of the integers in a column that has a gap
        return rf"nullif(regexp_replace({column.sql}, '\.0$', ''), 'nan')"
    return f"trim({column.sql})"


def _put_aside(source: Any, reading: Reading, target: Path, threads: int) -> None:
    errors = "replace" if reading.replace_invalid else "strict"
    with open_table(source, reading.column, encoding=reading.encoding, errors=errors, threads=threads) as table:
        item, owner, time = (_cells(table, name) for name in (reading.column, reading.group, reading.order))
        cells = f"SELECT {item} AS item, {owner} AS owner, {time} AS time FROM {table.rows}"
        table.write(f"SELECT {_ITEM} AS item, owner, time FROM ({cells})", target, _PARQUET)


def _count_events(table: Table, reading: Reading) -> int:
    ((rows, whole),) = table.run(f"SELECT count(*), count(*) FILTER ({_IS_WHOLE}) FROM {table.rows}")
    columns = " or ".join(map(repr, filter(None, (reading.column, reading.group, reading.order))))
    if not whole:
        raise W2VError(f"There are no events in {table.name}: no row is without an empty {columns}. Check the columns.")
    if whole < rows:
        log.info("Skipping %s of %s rows, which have an empty %s.", f"{rows - whole:,}", f"{rows:,}", columns)
    return whole


def _parts(table: Table, reading: Reading, folder: Path) -> Iterator[str]:
    """A query for each part of the groups, to be run before the next is asked for."""
    count = min(-(-_count_events(table, reading) // PART_EVENTS), MOST_PARTS)
    table.rows = f"(SELECT *, file_index, file_row_number FROM {table.rows} WHERE {_IS_WHOLE})"
    time = sort_keys(table, reading.date_order, f"The column {reading.order!r}") if reading.order else "0"
    keys = f"owner, {time}, (file_index::BIGINT << 40) + file_row_number"
    if count == 1:
        yield f"SELECT {keys}, item FROM {table.rows}"
        return
    part = f"(md5_number(owner) & 65535)::INTEGER % {count}"  # DuckDB's own hash may change with its version
    table.execute("SET partitioned_write_flush_threshold = 65536")  # rows, few enough to stay in the cache
    table.write(f"SELECT {keys}, item, {part} AS part FROM {table.rows}", folder, f"{_PARQUET}, PARTITION_BY part")
    for each in sorted(folder.iterdir()):
        table.parameters["part"] = f"{glob.escape(str(each))}/*"
        yield "FROM read_parquet($part, hive_partitioning = false)"
        shutil.rmtree(each)


def _sorted_text(
    files: list[Path], name: str, reading: Reading, folder: Path, threads: int
) -> Generator[str, None, None]:
    """An item a line, with U+0001 before the first of each group."""
    with open_table(files[0], threads=threads) as table:
        table.name = name
        table.parameters["path"] = [glob.escape(str(file)) for file in files]
        table.memory_limit = max(min(SORT_MEMORY, usable_memory() // 4), FIRST_MEMORY_LIMIT)
        for part in _parts(table, reading, folder / "parts"):
            table.write(_MARKED.format(part), folder / "items", _LINES)
            with (folder / "items").open(encoding="utf-8", newline="") as file:
                yield from iter(partial(file.read, PIECE_SIZE), "")


def event_text(
    tables: Sequence[tuple[Any, int]], reading: Reading, on_read: Callable[[int], None], threads: int
) -> Iterator[str]:
    """Files or frames, each with the amount to tell `on_read`, as the pieces that `list_text` would give.

    A group may span the tables. The order of groups follows from their names, so that of the rows matters only in ties.
    """
    if not tables:
        return
    first, threads = tables[0][0], min(threads, MAX_FILE_THREADS)
    name = "the table" if is_frame(first) else display_name(first) if len(tables) == 1 else "the log"
    with TemporaryDirectory(prefix="w2v-") as folder:
        files = [Path(folder, f"{place}.parquet") for place in range(len(tables))]
        for (source, size), file in zip(tables, files, strict=True):
            _put_aside(source, reading, file, threads)
            on_read(size)
        with closing(_sorted_text(files, name, reading, Path(folder), threads)) as pieces:
            for piece in chain([next(pieces)[1:]], pieces):
                yield piece.replace("\n", TOKEN_END)
