"""Reading analogy questions and rated word pairs."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import permutations
from pathlib import Path
from typing import NamedTuple

from w2vcli.base.cells import filled, split_cells
from w2vcli.base.errors import W2VError
from w2vcli.base.files import PathLike
from w2vcli.base.streams import display_name, read_lines
from w2vcli.base.tables.layout import SAMPLE_ROWS, TITLE_ROWS, find_layout
from w2vcli.base.tables.rows import SEPARATORS

MAX_RELATED_PAIRS = 1000  # in one section: each is asked against every other

_PADDING = SEPARATORS + ' "'  # what a spreadsheet puts around a line of one cell, or none
_is_number = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d{1,2})?").fullmatch
_names_rating = re.compile(r"(?i)simlex.*|human.*|sim|similarity|relatedness|score|rating|mean|average|gold").fullmatch
_names_word = re.compile(r"(?i)(w|word|term|item)[ _]?[1-4]|(word|term|item)[ _]?[a-d]").fullmatch
_is_letter = re.compile(r"(?i)[a-d]([*']|_?star)?").fullmatch
_names_answer = re.compile(r"(?i)target|answer|expected|solution|gold").fullmatch
_names_section = re.compile(r"(?i)type|category|section|relation").fullmatch


@dataclass(frozen=True)
class Analogies:
    questions: list[list[str]]  # a, b, c and the answer; any of them may be alternatives, as in bus/coach
    sections: list[str]  # the section of each question; "" before the first heading


@dataclass(frozen=True)
class Pairs:
    name: str
    words: list[list[str]]
    ratings: list[float]


class _Row(NamedTuple):
    number: int
    line: str
    cells: list[str]
    separated: bool  # by more than blanks

    @property
    def is_comment(self) -> bool:
        return _is_comment(self.line)

    def pick(self, places: list[int], width: int) -> list[str]:
        """The cells under the header's names or, if there is none or the row doesn't match it, all that are filled."""
        fits = places and max(places) < len(self.cells) <= width
        return [self.cells[place] for place in places] if fits else filled(self.cells)


def _is_comment(line: str) -> bool:
    return line.lstrip().startswith(("#", '"# '))


def _rows(path: PathLike, least: int) -> list[_Row]:
    """Each line that holds anything, split at the file's separator if that gives `least` cells, else at blanks."""
    lines = [(number, line) for number, line in enumerate(read_lines(path), 1) if line.strip().strip(_PADDING)]
    sample = [line for _, line in lines[:SAMPLE_ROWS] if not _is_comment(line) and not line.startswith(":")]
    layout = find_layout("\n".join(sample))
    separator = layout.separator if layout and layout.width >= least else "\t"
    return [
        _Row(number, line, split_cells(line, least, separator), separator in line.strip().strip(_PADDING))
        for number, line in lines
    ]


def _without_title(rows: list[_Row]) -> list[_Row]:
    """A title lacks the separator that all the rows below it have. Any other line may be a damaged row."""
    start = next((place for place, row in enumerate(rows) if row.separated), 0)
    return rows[start:] if all(row.separated for row in rows[start:]) else rows


def _bad_line(path: PathLike, row: _Row, expected: str) -> W2VError:
    return W2VError(
        f"{display_name(path)}, line {row.number}: expected {expected}, not '{row.line.strip():.80}'. "
        "Mend the line, or start it with # to skip it. Put tabs between names that hold spaces."
    )


def _heading(row: _Row) -> str | None:
    words, bare = filled(row.cells), row.line.strip().strip(_PADDING)
    return bare[1:].strip().strip(_PADDING) if bare[:1] == ":" and (len(words) != 4 or words[0] == ":") else None


def _question_columns(row: _Row, below: list[_Row]) -> list[int]:
    """If the row names columns: where the words are, and then the section if it has one."""
    places: list[int] = []
    for names_word in (_names_word, _is_letter):
        if not any(names_word(cell) for other in below[:SAMPLE_ROWS] for cell in other.cells):  # else they are words
            places = places or [place for place, name in enumerate(row.cells) if names_word(name)]
    places.sort(key=lambda place: row.cells[place].lower())
    if len(places) == 3:
        places += [place for place, name in enumerate(row.cells) if _names_answer(name)][:1]
    if len(places) != 4:
        return places if len(places) == len(row.cells) == 2 else []
    return places + [place for place, name in enumerate(row.cells) if _names_section(name)][:1]


def _below_header(rows: list[_Row]) -> tuple[list[_Row], list[int], int]:
    """The rows of questions, and the header's places and width if there is one."""
    for place, row in enumerate(rows[: min(TITLE_ROWS, len(rows) - 1)]):
        if places := _question_columns(row, rows[place + 1 :]):
            return rows[place + 1 :], places, len(row.cells)
        if len(filled(row.cells)) == 4 and row.separated == rows[-1].separated:
            break
    return _without_title(rows) if rows and len(filled(rows[0].cells)) != 4 else rows, [], 0


def _from_related(path: PathLike, entries: list[tuple[str, list[str]]]) -> Iterator[tuple[str, list[str]]]:
    related = defaultdict(list)
    for section, pair in entries:
        related[section or Path(path).stem].append(pair)
    for section, pairs in related.items():
        if len(pairs) > MAX_RELATED_PAIRS:
            raise W2VError(
                f"{display_name(path)} has {len(pairs):,} pairs in one section, and the limit is "
                f"{MAX_RELATED_PAIRS:,}, as each is asked against every other. Add headings such as ': plurals'."
            )
        yield from ((section, first + second) for first, second in permutations(pairs, 2))


def read_analogies(path: PathLike) -> Analogies:
    """A line `a b c d` says that a is to b as c is to d, and a line `: name` starts a section, as in Google's set.

    There may be a header that names the columns. Lines of two words, as in BATS, are each asked against the others.
    """
    rows = [row for row in _rows(path, 2) if not row.is_comment]
    headings = {row.number: name for row in rows if (name := _heading(row)) is not None}
    body, places, width = _below_header([row for row in rows if row.number not in headings])
    related = 2 * sum(len(row.pick(places, width)) == 2 for row in body) > len(body)
    size = 2 if related and not all(len(row.line.split()) == 4 for row in body) else 4
    entries, section = [], ""
    for row in rows:
        section = headings.get(row.number, section)
        if row.number not in headings and row.number >= body[0].number:
            words = row.pick(places, width)
            if len(words) != size and not places:
                words = filled(split_cells(row.line, size))
            if len(words) != (len(places) or size) or not all(words[:size]):
                raise _bad_line(path, row, f"{'two' if size == 2 else 'four'} words, or a heading such as ': family'")
            entries.append(("".join(words[size:]) or section, words[:size]))
    entries = list(_from_related(path, entries)) if size == 2 else entries
    if not entries:
        raise W2VError(f"{display_name(path)} holds no questions. Write one a line, as in: man king woman queen")
    return Analogies([words for _, words in entries], [section for section, _ in entries])


def _pair_columns(row: _Row) -> list[int]:
    """If the row names columns: where the two words and the rating are."""
    names = [name.lstrip("# ") for name in row.cells[row.cells[0] == "#" and not row.separated :]]
    named = [place for place, name in enumerate(names) if name and not _is_number(name)]
    words = [place for place in named if _names_word(names[place])]
    words = words or [place for place in named if re.fullmatch(r"\D+[12]", names[place])][:2]
    words.sort(key=lambda place: names[place][-1].lower())
    others = [place for place in named if place not in words]
    ratings = [place for place in others if _names_rating(names[place])]
    if not words and len(named) == 3 and ratings == named[2:]:
        return named
    ratings = others if len(others) == 1 else ratings
    return words + ratings if (len(words), len(ratings)) == (2, 1) else []


def _unnamed_pair_columns(rows: list[_Row]) -> list[int]:
    """With no header: after two words, the one column of numbers (as in SimVerb), or their mean (as in Rare Words)."""
    width = min((len(filled(row.cells)) for row in rows), default=0)
    if width < 4 or not all(row.separated for row in rows):
        return []
    numeric = [place for place in range(width) if all(_is_number(row.cells[place]) for row in rows)]
    if len(numeric) == 1 and numeric[0] > 1 and len({len(row.cells) for row in rows}) == 1:
        return [0, 1, *numeric]
    if numeric == [0, 3] and len({row.cells[0] for row in rows}) == len(rows):  # the rows are numbered
        return [1, 2, 3]
    if width > 5 and numeric == list(range(2, width)):
        ratings = ([_rating(cell) for cell in row.cells[2:] if _is_number(cell)] for row in rows)
        if all(min(single) <= mean <= max(single) for mean, *single in ratings):
            return [0, 1, 2]
    return []


def _is_rated(row: _Row) -> bool:
    return (row.separated or len(row.cells) == 3) and any(map(_is_number, row.cells[2:]))


def _rating(cell: str) -> float:
    return float(cell.replace(",", "."))


def read_pairs(path: PathLike, name: str | None = None) -> Pairs:
    """A line is two words and a rating. There may be a header, and more columns if it is clear which three count."""
    rows, places, width = _rows(path, 3), [], 0
    for place, row in enumerate(rows):
        if found := _pair_columns(row):
            body, places, width = rows[place + 1 :], found, len(row.cells)
        elif not row.is_comment and _is_rated(row):
            break
    body = [row for row in (body if places else rows) if not row.is_comment]
    if not places:
        body = body if body and _is_rated(body[0]) else _without_title(body)
        places, width = _unnamed_pair_columns(body), max((len(row.cells) for row in body), default=0)
    pairs = Pairs(name or Path(path).stem, [], [])
    for row in body:
        cells = row.pick(places, width)
        if len(cells) != 3 or not all(cells) or not _is_number(cells[2]):
            raise _bad_line(path, row, "two words and a number, or a header such as 'word1 word2 score'")
        pairs.words.append(cells[:2])
        pairs.ratings.append(_rating(cells[2]))
    if not pairs.words:
        raise W2VError(f"{display_name(path)} holds no word pairs. Write one a line, as in: tiger cat 7.35")
    return pairs
