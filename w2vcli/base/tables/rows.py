"""Rows of cells to and from text, through the csv module: for small files, samples of large ones, and output."""

import csv
import io
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from types import SimpleNamespace

SEPARATORS = "\t,;|"


def read_rows(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each row that holds anything, with the line that it starts on, up to a cell that is over the module's limit."""
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
    line = 1
    with suppress(csv.Error):
        for row in reader:
            if any(cells := [cell.strip(" \t") for cell in row]):
                yield line, cells
            line = reader.line_num + 1


def split_row(line: str, separator: str) -> list[str]:
    """The cells of one line. Where its quotes don't pair up as in CSV, they are part of the words."""
    for quoting in (csv.QUOTE_MINIMAL, csv.QUOTE_NONE):
        rows = csv.reader([line.strip(" \r")], delimiter=separator, quoting=quoting, skipinitialspace=True, strict=True)
        with suppress(csv.Error):
            return [cell.strip(" \t") for cell in next(rows)]
    return [line]


def row_printer(separator: str, quote_all: bool = False) -> Callable[[Iterable[str]], str]:
    """A function from cells to a line, without its end, that any CSV reader splits into the same cells."""
    returned = SimpleNamespace(write=lambda line: line[:-2])  # the module quotes the characters of its own line end
    return csv.writer(returned, delimiter=separator, quoting=csv.QUOTE_ALL if quote_all else csv.QUOTE_MINIMAL).writerow
