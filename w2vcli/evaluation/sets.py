"""Reading analogy questions and rated word pairs."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from w2vcli.cells import SEPARATORS, filled, split_cells
from w2vcli.errors import W2VError
from w2vcli.files import PathLike
from w2vcli.progress import log
from w2vcli.streams import display_name, read_lines

_PADDING = SEPARATORS + ' "'  # what a spreadsheet puts around a line of one cell, or none
_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d{1,2})?")
_RATING_COLUMN = re.compile(r"simlex.*|human.*|sim|similarity|relatedness|score|rating|mean", re.IGNORECASE)
_WORD_COLUMN = re.compile(r"(word|term|w)[ _]?[12ab]", re.IGNORECASE)


@dataclass(frozen=True)
class Analogies:
    questions: list[list[str]]  # a, b, c and the answer
    sections: list[str]  # the section of each question; "" before the first heading


@dataclass(frozen=True)
class Pairs:
    name: str
    words: list[list[str]]
    ratings: list[float]


def _content(path: PathLike) -> Iterator[tuple[int, str]]:
    """The numbered lines that are neither blank nor comments."""
    for number, line in enumerate(read_lines(path), 1):
        bare = line.strip().strip(_PADDING)
        if bare and not line.lstrip().startswith("#") and not bare.startswith("# "):
            yield number, line


def _bad_line(path: PathLike, number: int, line: str, expected: str) -> W2VError:
    return W2VError(
        f"{display_name(path)}, line {number}: expected {expected}, not '{line.strip():.80}'. "
        "Mend the line, or start it with # to skip it. Put tabs between names that hold spaces."
    )


def read_analogies(path: PathLike) -> Analogies:
    """Google's format: a line `: name` starts a section, and a line `a b c d` says that a is to b as c is to d."""
    questions, sections, section = [], [], ""
    for number, line in _content(path):
        words, bare = filled(split_cells(line, 4)), line.strip().strip(_PADDING)
        if bare.startswith(":") and (len(words) != 4 or words[0] == ":"):
            section = bare[1:].strip().strip(_PADDING)
        elif len(words) == 4:
            questions.append(words)
            sections.append(section)
        else:
            raise _bad_line(path, number, line, "four words, or a heading such as ': family'")
    if not questions:
        raise W2VError(f"{display_name(path)} holds no questions. Write one a line, as in: man king woman queen")
    return Analogies(questions, sections)


def _named_columns(header: list[str]) -> list[int] | None:
    """Where the two words and the rating are, if the header says."""
    words = [place for place, name in enumerate(header) if _WORD_COLUMN.fullmatch(name)]
    ratings = [place for place, name in enumerate(header) if _RATING_COLUMN.fullmatch(name)]
    return words + ratings if (len(words), len(ratings)) == (2, 1) else None


def read_pairs(path: PathLike, name: str | None = None) -> Pairs:
    """A line is two words and a rating. There may be a header, and more columns if it names the three that count."""
    words: list[list[str]] = []
    ratings, skipped, columns, width = [], [], None, 0
    for number, line in _content(path):
        cells = split_cells(line, 3)
        row = [cells[place] for place in columns] if columns and max(columns) < len(cells) <= width else filled(cells)
        if len(row) == 3 and all(row) and _NUMBER.fullmatch(row[2]):
            words.append(row[:2])
            ratings.append(float(row[2].replace(",", ".")))
        elif not words and not columns and (columns := _named_columns(cells)):
            width = len(cells)
        elif words or columns or (len(row) > 2 and any(map(_NUMBER.fullmatch, row[2:]))):
            raise _bad_line(path, number, line, "two words and a number")
        else:
            skipped.append((number, line))
    if len(skipped) > 3 or (skipped and not words):
        raise _bad_line(path, *skipped[0], "two words and a number")
    if not words:
        raise W2VError(f"{display_name(path)} holds no word pairs. Write one a line, as in: tiger cat 7.35")
    for number, line in skipped:
        log.info("%s, line %d: taking '%.80s' for a heading.", display_name(path), number, line.strip())
    return Pairs(name or Path(path).stem, words, ratings)
