"""What the start of a file says of a table: its separator, its quotes, the title above it and its header."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from w2vcli.base.tables.rows import SEPARATORS, read_rows

NO_SEPARATOR = "\x1f"  # that of a table with one column
SAMPLE_SIZE = 1 << 16  # characters, and under the csv module's limit on a cell
SAMPLE_ROWS = 200
NAMES_SHOWN = 30
TITLE_ROWS = 20  # the most that may stand above a header

_is_value = re.compile(r"[-+$€£]?[.,]?\d[-+\d.,:/ TZeE%]*").fullmatch  # a number, a date or a time
_JSON_START = re.compile(r'\s*(\[\s*)?(?=\{\s*"(?:[^"\\\n]|\\.)*"\s*:)')


def list_names(names: list[str]) -> str:
    """Column names, as a message shows them."""
    named = [f"{name!r:.66}" for name in names if name]
    return ", ".join(named[:NAMES_SHOWN]) + (f" and {len(named) - NAMES_SHOWN:,} more" * (len(named) > NAMES_SHOWN))


def is_name(cell: str) -> bool:
    """Whether a cell could be a column's name."""
    return len(cell) <= 64 and len(cell.split()) <= 5 and not _is_value(cell)


@dataclass(frozen=True)
class Layout:
    """A reading of some delimited text."""

    separator: str
    line: int  # that `first` starts on; what is above it is a title
    first: list[str]  # the header, if there is one
    body: list[list[str]]  # some of the rows after it

    @property
    def width(self) -> int:
        """The number of cells in a row. R's headers have one fewer, as do those above rows that end in a separator."""
        extra = self.body and all(len(row) == len(self.first) + 1 for row in self.body)
        if not extra or self.separator == NO_SEPARATOR:
            return len(self.first)
        return len(self.first) + 1

    @property
    def names(self) -> list[str]:
        """The first row as a header, with a name for each cell of the others."""
        if self.width == len(self.first):
            return self.first
        return ["", *self.first] if any(row[-1] for row in self.body) else [*self.first, ""]

    @property
    def fit(self) -> float:
        """The share of the rows that have as many cells as they should."""
        width = self.width
        return sum(len(row) == width for row in self.body) / len(self.body) if self.body else 1.0

    def columns(self) -> list[list[str]]:
        """The cells of the body that hold anything."""
        width = self.width
        return [[row[place] for row in self.body if len(row) == width and row[place]] for place in range(width)]

    def may_have_header(self) -> bool:
        """Names are short, aren't numbers (unless they count the columns), and most don't come again as cells."""
        names = [name for place, name in enumerate(self.first) if name not in ("", str(place), str(place - 1))]
        cells = {cell for row in self.body for cell in row}
        if not names:
            return len(self.first) > 1
        return 3 * sum(not is_name(name) or name in cells for name in names) < len(names)

    def has_prose(self) -> bool:
        return any(sum(cell.count(" ") for cell in cells) > 4 * len(cells) for cells in self.columns())

    def has_values(self) -> bool:
        return any(cells and all(map(_is_value, cells)) for cells in self.columns())


def _layouts(sample: str, separator: str, column: str | None, cut_off: bool) -> Iterator[Layout]:
    found = list(islice(read_rows(sample, separator), SAMPLE_ROWS))
    rows = [cells for _, cells in found]
    if cut_off and len(rows) > 1 and len(rows[-1]) < len(rows[-2]):
        rows[-1] += [""] * (len(rows[-2]) - len(rows[-1]))
    widths = Counter(map(len, rows))
    usual = max(widths, key=lambda width: (widths[width], width), default=0)
    for place, cells in enumerate(rows[: TITLE_ROWS + 1]):
        layout = Layout(separator, found[place][0], cells, rows[place + 1 :])
        if column is not None:
            wanted = column.casefold() in map(str.casefold, cells) and (len(cells) > 1 or separator == NO_SEPARATOR)
        else:  # a spreadsheet pads its title to the table's width
            wanted = layout.width == usual and len(cells) > 1 and any(cells[1:])
            if wanted and len(cells) < usual:
                wanted = not Layout(separator, 0, layout.body[0], layout.body[1:]).may_have_header()
        if wanted:
            yield layout
            return


def find_layout(
    sample: str, column: str | None = None, separators: str = SEPARATORS, whole_rows: bool = False
) -> Layout | None:
    """The reading that fits best, if any gives several columns. With `column`, the header is a row that holds it.

    A sample of SAMPLE_SIZE or more may stop within a row, unless it has `whole_rows`.
    """
    cut_off = len(sample) >= SAMPLE_SIZE and not whole_rows
    separators = "".join(separator for separator in separators if separator in sample)
    if column is not None:
        separators += NO_SEPARATOR
    layouts = [layout for separator in separators for layout in _layouts(sample, separator, column, cut_off)]

    def merit(layout: Layout) -> tuple[int, ...]:
        several = layout.separator != NO_SEPARATOR
        return layout.fit >= 0.9, bool(layout.body), several, -layout.line, layout.separator != ",", layout.width

    if column is not None and layouts:  # further down, the name is more likely a cell
        top = min(layouts, key=lambda layout: layout.line)
        layouts = [layout for layout in layouts if layout.line == top.line or layout.fit >= 0.9]
    return max(layouts, key=merit, default=None)


def json_keys(sample: str) -> list[str] | None:
    """The keys of the first objects, if this starts as JSON Lines or as an array of objects."""
    if not (start := _JSON_START.match(sample)):
        return None
    keys: dict[str, None] = {}
    decoder, at = json.JSONDecoder(), start.end()
    with suppress(ValueError, RecursionError):
        for _ in range(SAMPLE_ROWS):
            record, end = decoder.raw_decode(sample, at)
            keys |= dict.fromkeys(record)
            at = sample.index("{", end)
    return list(keys or dict.fromkeys(re.findall(r'[{,]\s*"([^"\\]*)"\s*:', sample)))  # one object outruns the sample


def is_parquet(head: bytes) -> bool:
    return head.startswith(b"PAR1\x15")
