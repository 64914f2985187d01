"""The words on a line that a person typed, where nothing says what separates them."""

from w2vcli.base.tables.rows import split_row


def split_at(line: str, separator: str) -> list[str]:
    return [cell.strip() for cell in split_row(line, separator)]


def split_at_spaces(line: str) -> list[str]:
    return split_at(" ".join(line.split()), " ")


def filled(cells: list[str]) -> list[str]:
    return [cell for cell in cells if cell]


def split_cells(line: str, wanted: int, separators: str = "\t;,|") -> list[str]:
    """Split at the first separator that gives the cells wanted, so that a cell may hold spaces, or else at spaces."""
    for separator in separators:
        if separator in line and len(filled(cells := split_at(line, separator))) >= wanted:
            return cells
    return split_at_spaces(line)
