"""A column of a table as a corpus: a row is a sequence.

`column_text` reads one, and `table_columns` tells a table that was given without the name of a column.
"""

import ast
import json
import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from w2vcli.base.errors import W2VError
from w2vcli.base.files import PathLike
from w2vcli.base.reading import Reading
from w2vcli.base.streams import STDIN, open_bytes
from w2vcli.base.tables.layout import SAMPLE_SIZE, TITLE_ROWS, find_layout, is_parquet, json_keys
from w2vcli.base.tables.opening import open_table
from w2vcli.base.tables.reader import place_of
from w2vcli.corpus.sources import PIECE_SIZE, BadText, list_text
from w2vcli.corpus.tokenizer import SENTENCE_END

FRAME_ROWS = 1024  # taken from pandas at a time

_MIXED = "every cell must be text, or every one a list of tokens, unlike"
_ITEM = r"""'(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+"|-?\d++"""
_find_items = re.compile(_ITEM).findall
_is_printed_list = re.compile(rf"\[\s*+(?:(?:{_ITEM}),?+\s*+)*+\]").fullmatch
_is_named_as_table = re.compile(r"(?i)\.(csv|tsv|tab|psv)(\.\w+)?\Z").search
_NAME = r' ?(?:"[^"\n]{0,64}+"|[^\s\t,;|]{0,64}+(?: [^\s\t,;|]{1,64}+){0,4}+)'
_may_have_header = re.compile(rf"(?:.{{0,200}}+\n){{0,{TITLE_ROWS}}}?{_NAME}(?:[\t,;|]{_NAME})++\r?\n").match


class ColumnText(NamedTuple):
    """With `lists`, the pieces are as `list_text` gives them, for `Tokenizer(lists=True)`. Else as `file_text` does."""

    lists: bool
    pieces: Iterator[str]


def is_frame(source: Any) -> bool:
    """Whether this is a table in memory: from pandas, polars or Arrow."""
    return hasattr(source, "__arrow_c_stream__") and (hasattr(source, "columns") or hasattr(source, "read_all"))


def columns_in(start: str, name: str, reading: Reading) -> list[str] | None:
    """As `table_columns`, from the start of a file's text and its name. It serves a pipe, but knows no Parquet."""
    sample = start[:SAMPLE_SIZE]
    if (keys := json_keys(sample)) is not None:
        return keys
    named = bool(_is_named_as_table(name))
    if not (named or _may_have_header(sample)):
        return None
    layout = find_layout(sample)
    if not layout or not layout.body or layout.fit < 0.9 or layout.separator == reading.delimiter:
        return None
    if not layout.may_have_header():
        return [str(place + 1) for place in range(layout.width)] if named and layout.has_prose() else None
    if named:
        return layout.names
    spaced = layout.separator != "\t" and layout.separator + " " in sample.split("\n", layout.line)[layout.line - 1]
    return layout.names if not spaced and len(layout.body) > 1 and (layout.has_values() or layout.has_prose()) else None


def table_columns(path: PathLike, reading: Reading) -> list[str] | None:
    """The names of the columns, if the file is plainly a table. Only a Parquet file makes this import DuckDB.

    Prose, walks and baskets give None, as does a file that `reading.delimiter` splits. So does a pipe, which can be
    read only once: give its first piece to `columns_in`. A table with no header has the columns "1", "2" and so on.
    """
    if os.fspath(path) == STDIN or not Path(path).is_file():
        return None
    with open_bytes(path) as stream:
        head = stream.read(SAMPLE_SIZE)
    if is_parquet(head):
        with open_table(path) as table:
            return table.names
    sample = head.decode(reading.encoding, "replace").removeprefix("\ufeff")
    if "\0" in sample:
        return None
    if len(head) == SAMPLE_SIZE:
        sample = sample.ljust(SAMPLE_SIZE)  # which says that its last row may be cut off
    return columns_in(sample.replace("\r", "\n") if "\n" not in sample else sample, os.fspath(path), reading)


def column_text(
    source: Any, column: Any, reading: Reading, on_read: Callable[[int], None], threads: int = 1
) -> ColumnText:
    """A column of a file, of "-", or of a pandas, polars or Arrow table. A wrong name is refused at once.

    Every row gives exactly one line, even if it is empty or NULL, and a line break in a cell of text is a blank. A
    blank line between the rows of a file is no row, unless the file has one column. `on_read` is told amounts that add
    up to a file's stored bytes, or to a frame's rows. The table is open until the pieces end or are closed.
    """
    if hasattr(source, "iloc"):
        return _pandas_text(source, column, reading, on_read)
    pieces = _queried_text(source, str(column), reading, on_read, threads)
    return ColumnText(next(pieces), pieces)


def _cut(text: str) -> Iterator[str]:
    return (text[start : start + 2 * PIECE_SIZE] for start in range(0, len(text), 2 * PIECE_SIZE))


def _lines(cells: list[str], reading: Reading) -> Iterator[str]:
    text = "\n".join([*cells, ""])
    if "\r" in text or "\n" in "".join(cells):  # which is found much sooner than the line ends are counted
        text = "".join([cell.replace("\r\n", " ").replace("\r", " ").replace("\n", " ") + "\n" for cell in cells])
    if "\0" in text and not reading.replace_invalid:
        yield from _cut(text[: text.index("\0")])
        raise BadText("this cell holds a zero byte, which is not text. Remove it, or add --replace-invalid.")
    yield from _cut(text.replace("\0", "\ufffd"))


def _printed_list(cell: str) -> list[str]:
    if cell and not _is_printed_list(cell):
        raise BadText(f"{_MIXED} {cell!r:.60}.")
    if "\\" not in cell:
        return [item.strip(item[0]) if item[0] in "'\"" else item for item in _find_items(cell)]
    try:
        with suppress(ValueError):
            return json.loads(cell)
        return list(map(ast.literal_eval, _find_items(cell)))
    except (ValueError, SyntaxError):
        raise BadText(f"{_MIXED} {cell!r:.60}.") from None


def _cells_text(batches: Iterator[list[str]], reading: Reading) -> ColumnText:
    """Cells of text, unless the first are lists as Python or JSON prints them, which is how a CSV file holds one."""
    first = next(batches, [])
    batches = chain([first], batches)
    if all(map(_is_printed_list, filter(None, first))) and any(len(_find_items(cell)) > 1 for cell in first):
        return ColumnText(True, list_text(map(_printed_list, chain.from_iterable(batches)), lambda _: None))
    return ColumnText(False, (piece for cells in batches for piece in _lines(cells, reading)))


def _queried_text(
    source: Any, column: str, reading: Reading, on_read: Callable[[int], None], threads: int
) -> Iterator[Any]:
    """Whether the column holds lists, and then its pieces."""
    frame = is_frame(source)
    if not frame and not isinstance(source, str | os.PathLike):
        raise W2VError(f"A column is read from a file, or a pandas, polars or Arrow table, not {source!r:.60}.")
    errors = "replace" if reading.replace_invalid else "strict"
    with open_table(source, column, encoding=reading.encoding, errors=errors, threads=threads) as table:
        found = table.column(column)
        left = Path(source).stat().st_size if not frame and Path(source).is_file() else None

        def batches() -> Iterator[list[str]]:
            nonlocal left
            for cells in table.batches(found, f"coalesce({found.text}, '')"):
                yield cells
                size = len(cells) if frame else sum(map(len, cells))
                if left is not None:  # an estimate, as DuckDB doesn't say where it is
                    size = min(size, left)
                    left -= size
                on_read(size)
            on_read(left or 0)

        if found.lists:
            text = ColumnText(True, (piece for cells in batches() for piece in _cut(SENTENCE_END.join([*cells, ""]))))
        else:
            text = _cells_text(batches(), reading)
        yield text.lists
        yield from text.pieces


def _pandas_text(frame: Any, column: Any, reading: Reading, on_read: Callable[[int], None]) -> ColumnText:
    """The cells are Python's objects already, of any mix of types, which DuckDB would print where they disagree."""
    if not hasattr(frame, "columns"):
        raise W2VError("A Series has no columns. Give its DataFrame, or leave out the column.")
    series = frame.iloc[:, place_of(str(column), list(map(str, frame.columns)), "The table")]
    filled = series.notna().to_numpy()
    first = series.iloc[int(filled.argmax())] if filled.any() else ""
    lists = isinstance(first, Iterable) and not isinstance(first, str | bytes | dict)

    def batches() -> Iterator[list[Any]]:
        for start in range(0, len(series), FRAME_ROWS):
            rows = slice(start, start + FRAME_ROWS)
            cells = zip(series.iloc[rows].tolist(), filled[rows].tolist(), strict=True)
            yield (batch := [cell if there else [] if lists else "" for cell, there in cells])
            on_read(len(batch))

    def texts() -> Iterator[list[str]]:
        for cells in batches():
            for row, cell in enumerate(cells):
                if not isinstance(cell, str) and isinstance(cell, Iterable):
                    yield list(map(str, cells[:row]))
                    raise BadText(f"{_MIXED} {cell!r:.60}.")
            yield list(map(str, cells))

    if lists:
        return ColumnText(True, list_text(chain.from_iterable(batches()), lambda _: None))
    return _cells_text(texts(), reading)
