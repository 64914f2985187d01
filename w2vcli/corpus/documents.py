"""A corpus as documents: the word ids of each, with a 0 after it even if it is empty, and their names."""

import os
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import Any

import numpy as np

from w2vcli.base.errors import SettingsError, W2VError
from w2vcli.base.progress import OnProgress, Progress
from w2vcli.base.reading import Reading
from w2vcli.base.settings import MAX_TOKEN_BYTES
from w2vcli.base.streams import display_name
from w2vcli.base.tokens import SOFT_BREAK
from w2vcli.corpus.reader import Scan
from w2vcli.corpus.scanning import Scanner
from w2vcli.corpus.sources import PIECE_SIZE, BadText, file_text, short_text
from w2vcli.corpus.store import IdStore
from w2vcli.corpus.tables import column_text
from w2vcli.corpus.texts import Text, stored_sizes
from w2vcli.corpus.tokenizer import Tokenizer
from w2vcli.corpus.wrapping import Unwrapper
from w2vcli.vectors.formats.rows import has_repeats, show

OWN_IDS = "Give each row its own, or leave out --id-column to number the rows."


def _one_line(pieces: Iterable[str], reading: Reading) -> Iterator[str]:
    for piece in pieces:
        yield piece.replace("\n", reading.delimiter or SOFT_BREAK)
    yield "\n"


def _gathered(pieces: Iterable[str]) -> Iterator[str]:
    """Short pieces many at a time, since each costs a scan as much as several thousand bytes do."""
    held, size = [], 0
    for piece in pieces:
        held.append(piece)
        if (size := size + len(piece)) >= PIECE_SIZE:
            yield "".join(held)
            held, size = [], 0
    yield "".join(held)


def file_documents(files: list[str], reading: Reading, on_progress: OnProgress) -> Iterator[Text]:
    """A line for each file."""
    sizes, unwrapper = stored_sizes(files), Unwrapper(always=False)
    total, done = None if None in sizes else sum(filter(None, sizes)), 0

    def on_read(amount: int) -> None:
        nonlocal done
        done += amount
        on_progress(Progress("reading", done, total, "bytes"))

    short: list[str] = []
    held = 0
    for path, size in zip(files, sizes, strict=True):
        text = None
        if size is not None and size <= MAX_TOKEN_BYTES and not reading.delimiter:  # an open quote ends with its file
            text = short_text(path, reading.encoding)
        if text is not None:
            short += _one_line([unwrapper.whole(text)], reading)
            held += size or 0
        if short and (text is None or held >= PIECE_SIZE):
            yield "A short file, line", ["".join(short)]
            on_read(held)
            short, held = [], 0
        if text is None:
            pieces = file_text(path, reading, on_read)
            line = _one_line(pieces if reading.delimiter else unwrapper.pieces(pieces), reading)
            yield f"{display_name(path)}, line", line
    yield "A short file, line", ["".join(short)]


def text_documents(texts: Iterable[str], reading: Reading) -> Iterator[Text]:
    """A line for each string. A missing value, as a table gives it, is an empty text."""
    if isinstance(texts, str | bytes | dict) or hasattr(texts, "columns") or not isinstance(texts, Iterable):
        raise SettingsError(f'texts takes a string for each document, as in ["some text"], not {texts!r:.60}.')

    def lines() -> Iterator[str]:
        for number, text in enumerate(texts, 1):
            if not isinstance(text, str) and str(text) in ("None", "nan", "<NA>"):
                text = ""
            if not isinstance(text, str) or "\0" in text:
                raise W2VError(f"Text {number:,} is not a string of text: {text!r:.60}. Convert or remove it.")
            yield from _one_line([text.removeprefix("\ufeff").replace("\r", "\n")], reading)

    yield "The texts, line", _gathered(lines())


def scan_documents(documents: Iterable[Text], reading: Reading, threads: int, store: IdStore) -> Scan:
    """As `scan_corpus`, for documents that were made a line each."""
    tokenizer = Tokenizer(reading)
    scanner = Scanner(tokenizer, store.append, blank_lines=True)
    scanner.scan(documents, threads)
    lexicon = scanner.lexicon
    return Scan(lexicon, np.arange(lexicon.size, dtype=np.int32), scanner.tokens, "", [], 0).respelt(tokenizer.respell)


def path_names(files: list[str]) -> list[str]:
    if has_repeats(names := [path.replace(os.sep, "/") for path in files]):
        raise W2VError(f"{names[_first_repeat(names)]} is among the files twice. Name each only once.")
    return names


def column_names(source: Any, files: list[str], column: str, reading: Reading, threads: int) -> list[str]:
    """A column of ids, of which only the empty one may come twice."""
    sizes = stored_sizes(files)
    if None in sizes or hasattr(source, "read_all"):
        raise SettingsError("--id-column reads the table twice, which a pipe or a stream can't be. Save it first.")
    tables = [path for path, size in zip(files, sizes, strict=True) if size] if files else [source]
    columns = []
    for table in tables:
        lists, pieces = column_text(table, column, reading, lambda _: None, threads)
        try:
            if lists:
                raise BadText("it holds lists. Name a column with an id for each row.")
            columns.append([cell.strip() for cell in "".join(pieces).split("\n")[:-1]])
        except BadText as fault:
            raise W2VError(f"The column {column!r}: {fault}") from None
    names = [name for cells in columns for name in cells]
    if not has_repeats(list(filter(None, names))):
        return names
    row = _first_repeat(names)
    starts = [start for start in accumulate(map(len, columns), initial=0) if start <= row]
    place = f"{tables[len(starts) - 1] if files else 'The table'}, row {row - starts[-1] + 1:,}"
    raise W2VError(f"{place}: the id {show(names[row])} was used before. {OWN_IDS}")


def _first_repeat(names: list[str]) -> int:
    first: dict[str, int] = {}
    return next(row for row, name in enumerate(names) if name and first.setdefault(name, row) != row)
