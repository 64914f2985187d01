"""Which way each source is read: as plain text, as a column of a table, or as sentences that are in memory."""

import os
import re
import stat
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import chain
from typing import Any, NamedTuple

from w2vcli.base.errors import W2VError
from w2vcli.base.progress import log
from w2vcli.base.reading import Reading
from w2vcli.base.settings import MAX_TOKEN_BYTES
from w2vcli.base.streams import STDIN, display_name
from w2vcli.base.tables.layout import list_names
from w2vcli.corpus.arrays import Numbers, holds_integer_lists, integer_batches
from w2vcli.corpus.events import event_text
from w2vcli.corpus.sources import PIECE_SIZE, file_text, list_text, short_text
from w2vcli.corpus.tables import column_text, columns_in, is_frame, table_columns
from w2vcli.corpus.wrapping import Unwrapper

CHECKED_FILES = 20  # of each extension, to see if they are tables
FEWEST_EDGES = 5  # lines, for a note that they may be edges

OnRead = Callable[[int], None]
Text = tuple[str, Iterable[str | Numbers]]  # a place, which a line's number follows in messages, and the pieces


class Texts(NamedTuple):
    lists: bool  # whether the pieces are as `list_text` gives them
    texts: Iterable[Text]


def _basket_delimiter(start: str, name: str, reading: Reading) -> str | None:
    """The character that parts the items, if these lines plainly are lists of items that white space doesn't part."""
    named = re.search(r"(?i)\.(csv|tsv|psv)(\.\w+)?\Z", name)
    if reading.delimiter or (not named and (reading.words_only or reading.drop_punctuation)):
        return None
    lines = [line for line in start[: 1 << 14].split("\n") if line.strip()]
    sample = "\n".join(lines)
    for mark in ",;|\t" if named else ",;":
        items = [item for item in re.split(f"[\n{mark}]", sample) if item.strip()]
        words = len(" ".join(items).split())
        if 2 * sum(mark in line for line in lines) <= len(lines) or words > (5 if named else 3) * len(items):
            continue
        if mark == "\t":
            return "tab" if any(len(item.split()) > 1 for item in items) else None
        if named or (len(lines) > 2 and 10 * len(re.findall(rf"{mark}\s", sample)) < sample.count(mark)):
            return mark if mark == "," else f"'{mark}'"
    return None


def _may_be_edges(start: str, delimiter: str | None) -> bool:
    lines = [line for line in start[: 1 << 16].split("\n")[:-1] if line.strip() and line[0] not in "#%"]
    return len(lines) >= FEWEST_EDGES and all(len(line.split(delimiter)) in (2, 3) for line in lines)


def _unless_a_table(path: str, pieces: Iterator[str], reading: Reading, regular: bool, is_first: bool) -> Iterator[str]:
    name, anyway = display_name(path), "To read it as plain text all the same, add --plain."
    edges = "If it is a list of edges, train with --graph."
    columns = table_columns(path, reading) if regular else None
    start = "" if columns else next(pieces, "")
    if columns := columns or (None if regular else columns_in(start, name, reading)):
        remedy = "Name one with --column NAME." + f" {edges}" * (len(columns) in (2, 3))
        raise W2VError(f"{name} is a table, with the columns {list_names(columns)}. {remedy} {anyway}")
    if mark := _basket_delimiter(start, name, reading):
        remedy = f"Add --delimiter {mark} to part them." + f" {edges}" * _may_be_edges(start, mark.strip("'"))
        raise W2VError(f"The lines of {name} are lists of items. {remedy} {anyway}")
    if is_first and _may_be_edges(start, reading.delimiter):
        log.info("The lines of %s have two or three tokens each. %s", name, edges)
    yield start
    yield from pieces


def plain_texts(
    files: list[str], sizes: list[int | None], reading: Reading, unwrapper: Unwrapper | None, on_read: OnRead
) -> Iterator[Text]:
    """Short files are given many at a time, since each text costs a scan as much as several thousand bytes do."""
    short: list[str] = []
    held = 0
    checked: Counter[str] = Counter()

    def flush() -> Iterator[Text]:
        nonlocal short, held
        if short:
            yield "A short file, line", ["".join(short)]
            on_read(held)
        short, held = [], 0

    for path, size in zip(files, sizes, strict=True):
        checked[extension := os.path.splitext(path)[1]] += 1  # noqa: PTH122 (it is several times as fast)
        check = not reading.plain and (checked[extension] <= CHECKED_FILES or size is None)
        if not check and size is not None and size <= MAX_TOKEN_BYTES:
            text = short_text(path, reading.encoding)
            if text is not None and not (reading.delimiter and '"' in text):  # an open quote ends with its file
                text = unwrapper.whole(text) if unwrapper else text
                short.append(text if text[-1:] in "\n" else text + "\n")
                if (held := held + size) >= PIECE_SIZE:
                    yield from flush()
                continue
        yield from flush()
        pieces = file_text(path, reading, on_read)
        if check:
            pieces = _unless_a_table(path, pieces, reading, size is not None, path is files[0])
        yield f"{display_name(path)}, line", unwrapper.pieces(pieces) if unwrapper else pieces
    yield from flush()


def column_texts(files: list[str], sizes: list[int | None], reading: Reading, on_read: OnRead, threads: int) -> Texts:
    """Empty files are passed over, such as the `_SUCCESS` in a folder of Parquet files."""
    if reading.group is not None:
        logs = [(path, size or 0) for path, size in zip(files, sizes, strict=True) if size != 0]
        return Texts(True, [("Group", event_text(logs, reading, on_read, threads))])
    tables = (
        (path, column_text(path, reading.column, reading, on_read, threads))
        for path, size in zip(files, sizes, strict=True)
        if size != 0
    )
    if not (first := next(tables, None)):
        return Texts(False, [])
    lists = first[1].lists

    def texts() -> Iterator[Text]:
        for path, column in chain([first], tables):
            if column.lists != lists:
                raise W2VError(
                    f"The column {reading.column} holds lists in only one of {first[0]} and {path}. Make them alike."
                )
            yield f"{display_name(path)}, row", column.pieces

    return Texts(lists, texts())


def _sentences(sentences: Any, reading: Reading, on_read: OnRead) -> Iterator[str | Numbers]:
    rest = yield from integer_batches(sentences, negatives=not (reading.words_only or reading.drop_punctuation))
    yield from list_text(rest, on_read)


def memory_texts(source: Any, reading: Reading, on_read: OnRead, threads: int) -> Texts:
    """Token lists, arrays of integers, or a column of a table."""
    table = is_frame(source) or (hasattr(source, "iloc") and hasattr(source, "columns"))
    names = list(getattr(source, "column_names", None) or getattr(source, "columns", ())) if table else []
    if reading.group is not None:
        if not is_frame(source):
            raise W2VError(f"Events are read from a file, or a pandas, polars or Arrow table, not {source!r:.60}.")
        return Texts(True, [("Group", event_text([(source, 0)], reading, on_read, threads))])
    if reading.column is not None:
        if not (names.count(reading.column) == 1 and holds_integer_lists(source[reading.column])):
            column = column_text(source, reading.column, reading, on_read, threads)
            return Texts(column.lists, [("Row", column.pieces)])
        source = source[reading.column]
    elif table:
        known = f", with the columns {list_names(list(map(str, names)))}" * bool(names)
        raise W2VError(f"The corpus is a table{known}. Name the one to read with column=.")
    elif isinstance(source, Mapping) or not isinstance(source, Iterable):
        raise W2VError(f"A corpus is a path, a list of paths or an iterable of token lists, not {source!r:.60}.")

    def pieces() -> Iterator[str | Numbers]:
        for piece in _sentences(source, reading, on_read):
            yield piece
            if isinstance(piece, Numbers):
                on_read(len(piece.values))

    return Texts(True, [("Sentence", pieces())])


def _stored_size(path: str) -> int | None:
    with suppress(OSError):  # opening it will say what is wrong
        if path != STDIN and stat.S_ISREG((about := os.stat(path)).st_mode):  # noqa: PTH116
            return about.st_size
    return None


def stored_sizes(files: list[str]) -> list[int | None]:
    """The bytes in each file, or None for one that can be read only once."""
    return list(map(_stored_size, files))
