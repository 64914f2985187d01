"""Vectors as a table, from pandas, R or a spreadsheet: which row is the header, and which columns hold what."""

import re
from collections import Counter
from dataclasses import dataclass

from w2vcli.base.progress import log
from w2vcli.base.tables.layout import Layout, find_layout, list_names
from w2vcli.base.tables.rows import read_rows
from w2vcli.vectors.formats.names import NUMBER

WORD_TITLE = "word"

_is_number = re.compile(NUMBER.replace(r"\.", "[.,]") + "|(?i:[-+]?(?:nan|inf)|#?n/?a)").fullmatch
_is_word_title = re.compile(r"(?i)unnamed: 0|(word|token|term|node|item|name|key|label|index|id)s?|\w+_id").fullmatch
_is_count_title = re.compile(r"(?i)counts?|freq(uency)?|cluster").fullmatch


@dataclass(frozen=True)
class Columns:
    separator: str
    width: int
    word: int | None  # the place of the words, if there are any
    numbers: list[int]
    unused: list[int]  # those with no name and no cells, where a later cell would be a fault
    decimal_comma: bool
    lines_above: int  # of the title and the header

    @property
    def is_plain(self) -> bool:
        """Whether a row is a word and then numbers, and nothing else."""
        return self.word == 0 and self.numbers == list(range(1, self.width)) and not self.decimal_comma


def _counts(cells: list[str]) -> bool:
    return any(cells == list(map(str, range(start, start + len(cells)))) for start in (0, 1))


def _are_whole(cells: list[str]) -> bool:
    return all(cell.lstrip("-").isdigit() for cell in cells)


def _has_header(layout: Layout, cells: list[list[str]], numeric: list[int]) -> bool:
    """pandas numbers its columns, so that its header looks like a row. Only a toy vector could be 0, 1, 2."""
    label, names = layout.names[0], [layout.names[place] for place in numeric if place]
    if not names or not any(names):
        return False
    if not any(map(_is_number, names)):
        return True
    if not _counts(names):
        return False
    if label == "" or (_is_word_title(label) and names[0] == "0"):
        return True
    fractions = not any(_are_whole(cells[place]) for place in numeric if place)
    least = 4 if names[0] == "1" and label != "0" else 3 if layout.separator == " " else 2
    return fractions and (len(names) >= least or bool(_is_word_title(label)))


def _dimensions(names: list[str], cells: list[list[str]], numeric: list[int]) -> list[int]:
    """The columns of a series such as x0, x1 and x2, if there is one. Else those of numbers, but for ids and counts."""
    filled = sum(map(bool, cells))
    stems = {place: found for place in numeric if (found := re.fullmatch(r"(\D*)(\d{1,9})\W?", names[place]))}
    stem, size = max(Counter(found[1] for found in stems.values()).items(), key=lambda item: item[1], default=("", 0))
    if is_series := size > 1 and 2 * size >= len(numeric):
        places = sorted((place for place in stems if stems[place][1] == stem), key=lambda place: int(stems[place][2]))
    else:
        places = [place for place in numeric if not (_is_word_title(names[place]) or _is_count_title(names[place]))]
    if places[:1] == [0] and _are_whole(cells[0]) and (len(places) == filled or (any(names) and not names[0])):
        places = places[1:]
    doubtful = len(places) == 1 or (not is_series and filled - len(places) > 1)  # as any table with numbers in it is
    return [] if doubtful and any(_are_whole(cells[place]) for place in places) else places


def _word_column(names: list[str], cells: list[list[str]], others: list[int]) -> int:
    """The first of the other columns, unless that only numbers the rows and the next could be the words."""
    if len(others) > 1 and _counts(cells[others[0]]):
        second = cells[others[1]]
        if len(set(second)) == len(second) and (_is_word_title(names[others[1]]) or not all(map(_is_number, second))):
            return others[1]
    return others[0]


def _columns(name: str, sample: str, layout: Layout) -> Columns | None:
    cells = layout.columns() if layout.body else [[cell] * bool(cell) for cell in layout.first]
    numeric = [place for place, some in enumerate(cells) if 2 * sum(map(bool, map(_is_number, some))) > len(some)]
    if not numeric or layout.fit < 0.5:
        return None
    header = bool(layout.body) and _has_header(layout, cells, numeric)
    names = layout.names if header else [""] * layout.width
    if not header and layout.separator in " \t" and not all(line[:1] == '"' for line in sample.splitlines()[:2]):
        return None  # GloVe's format, in which a quote is a word
    numbers = _dimensions(names, cells, numeric)
    others = sorted({place for place, some in enumerate(cells) if some} - set(numbers))
    if not numbers or (len(others) > 1 and not header):
        return None
    word = _word_column(names, cells, others) if others else None
    if word is not None and len(others) > 1:
        left_out = list_names([names[place] or "the row numbers" for place in others if place != word])
        log.info("The words of %s are its column %d. Left out: %s.", name, word + 1, left_out)
    unused = [place for place, some in enumerate(cells) if not some and not names[place]]
    values = "".join(cell for place in numbers for cell in cells[place])
    titles = (row for line, row in read_rows(sample, layout.separator) if line < layout.line)
    damaged = not header and any(len(row) > 1 and _is_number(row[1]) for row in titles)  # a row, and no title
    above = 0 if damaged else layout.line - 1 + header * (1 + "".join(layout.first).count("\n"))
    return Columns(layout.separator, layout.width, word, numbers, unused, "," in values and "." not in values, above)


def find_columns(name: str, sample: str) -> Columns | None:
    """How to read these first lines of a file, if they are a table of vectors."""
    layouts = (find_layout(sample, separators=separator, whole_rows=True) for separator in "\t;|, ")
    return next(filter(None, (_columns(name, sample, layout) for layout in layouts if layout)), None)
