"""Splitting a line that a person typed, or a spreadsheet saved, into words and numbers."""

import csv
from contextlib import suppress

SEPARATORS = "\t;,|"


def split_at(line: str, separator: str) -> list[str]:
    """Cells may be quoted as in CSV. Where the quotes don't pair up that way, they are part of the words."""
    cells = line.split(separator)
    if '"' in line:
        with suppress(csv.Error):
            cells = next(csv.reader([line.strip(" ")], delimiter=separator, skipinitialspace=True, strict=True))
    return [cell.strip() for cell in cells]


def split_at_spaces(line: str) -> list[str]:
    return split_at(" ".join(line.split()), " ") if '"' in line else line.split()


def filled(cells: list[str]) -> list[str]:
    return [cell for cell in cells if cell]


def split_cells(line: str, wanted: int) -> list[str]:
    """Split at the first separator that gives the cells wanted, so that a cell may hold spaces, or else at spaces."""
    for separator in SEPARATORS:
        if separator in line and len(filled(cells := split_at(line, separator))) >= wanted:
            return cells
    return split_at_spaces(line)
