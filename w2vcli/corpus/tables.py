"""A column of a table as a corpus: a row is a sequence.

`column_text` reads one, and `table_columns` tells a table that was given without the name of a column.
"""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from w2vcli.base.errors import W2VError
from w2vcli.base.files import PathLike
from w2vcli.base.reading import Reading
from w2vcli.base.streams import STDIN, open_bytes
from w2vcli.base.tables.layout import SAMPLE_SIZE, TITLE_ROWS, find_layout, is_parquet, json_keys
from w2vcli.base.tables.reader import open_table, place_of
from w2vcli.corpus.sources import PIECE_SIZE, BadText, list_text
from w2vcli.corpus.tokenizer import SENTENCE_END, TOKEN_END

FRAME_ROWS = 1024  # taken from pandas at a time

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
        return _pandas_text(source, column, on_read)
    pieces = _queried_text(source, str(column), reading, on_read, threads)
    return ColumnText(next(pieces), pieces)


def _cut(text: str) -> Iterator[str]:
    return (text[start : start + 2 * PIECE_SIZE] for start in range(0, len(text), 2 * PIECE_SIZE))


def _lines(cells: list[str], reading: Reading | None = None) -> Iterator[str]:
    text = TOKEN_END.join([*cells, ""])
    if text.count(TOKEN_END) > len(cells):
        if reading and reading.replace_invalid:
            yield from _lines([cell.replace("\0", "\ufffd") for cell in cells])
            return
        yield from _lines(cells[: next(row for row, cell in enumerate(cells) if "\0" in cell)])
        raise BadText("this cell holds a zero byte, which is not text. Remove it, or add --replace-invalid.")
    if "\r" in text:
        text = text.replace("\r\n", " ").replace("\r", " ")
    yield from _cut(text.replace("\n", " ").replace(TOKEN_END, "\n"))


def _queried_text(
    source: Any, column: str, reading: Reading, on_read: Callable[[int], None], threads: int
) -> Iterator[Any]:
    """Whether the column holds lists, and then its pieces."""
    frame = is_frame(source)
    if not frame and not isinstance(source, str | os.PathLike):
        raise W2VError(f"A column is read from a file, or a pandas, polars or Arrow table, not {source!r:.60}.")
    errors = "replace" if reading.replace_invalid else "strict"
    with open_table(source, column, encoding=reading.encoding, errors=errors, threads=threads) as table:
        sql, lists = table.column(column)
        if lists:
            marked = f"regexp_matches(array_to_string({sql}, ''), '[\\x00\\x01]')"
            fault = "error('a token holds the control character U+0000 or U+0001')"
            sql = f"CASE WHEN {marked} THEN {fault} ELSE array_to_string({sql}, chr(0)) END"
        yield lists
        left = Path(source).stat().st_size if not frame and Path(source).is_file() else None
        for cells in table.batches(f"coalesce({sql}, '')"):
            size = 0
            for piece in _cut(SENTENCE_END.join([*cells, ""])) if lists else _lines(cells, reading):
                size += len(piece)
                yield piece
            if left is not None:  # DuckDB doesn't say where it is
                size = min(size, left)
                left -= size
            on_read(len(cells) if frame else size)
        on_read(left or 0)


def _pandas_text(frame: Any, column: Any, on_read: Callable[[int], None]) -> ColumnText:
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

    def texts() -> Iterator[str]:
        for cells in batches():
            for row, cell in enumerate(cells):
                if isinstance(cell, Iterable) and not isinstance(cell, str):
                    yield from _lines(list(map(str, cells[:row])))
                    raise BadText(f"every cell must be text, or every one a list of tokens, unlike {cell!r:.60}.")
            yield from _lines(list(map(str, cells)))

    return ColumnText(
        lists, list_text((cell for cells in batches() for cell in cells), lambda _: None) if lists else texts()
    )
