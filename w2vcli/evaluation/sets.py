"""Reading analogy questions and rated word pairs."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from w2vcli.base.cells import SEPARATORS, filled, split_cells
from w2vcli.base.errors import W2VError
from w2vcli.base.files import PathLike
from w2vcli.base.streams import display_name, read_lines

_PADDING = SEPARATORS + ' "'  # what a spreadsheet puts around a line of one cell, or none
_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d{1,2})?")
_RATING_COLUMN = re.compile(r"simlex.*|human.*|sim|similarity|relatedness|score|rating|mean", re.IGNORECASE)
_WORD_COLUMN = re.compile(r"(\D+[12]|(word|term|item)[ _]?[ab])", re.IGNORECASE)


@dataclass(frozen=True)
class Analogies:
    questions: list[list[str]]  # a, b, c and the answer
    sections: list[str]  # the section of each question; "" before the first heading


@dataclass(frozen=True)
class Pairs:
    name: str
    words: list[list[str]]
    ratings: list[float]


def _filled_lines(path: PathLike) -> Iterator[tuple[int, str]]:
    return ((number, line) for number, line in enumerate(read_lines(path), 1) if line.strip().strip(_PADDING))


def _is_comment(line: str) -> bool:
    return line.lstrip().startswith(("#", '"# '))


def _bad_line(path: PathLike, number: int, line: str, expected: str) -> W2VError:
    return W2VError(
        f"{display_name(path)}, line {number}: expected {expected}, not '{line.strip():.80}'. "
        "Mend the line, or start it with # to skip it. Put tabs between names that hold spaces."
    )


def read_analogies(path: PathLike) -> Analogies:
    """Google's format: a line `: name` starts a section, and a line `a b c d` says that a is to b as c is to d."""
    questions, sections, section = [], [], ""
    for number, line in _filled_lines(path):
        if _is_comment(line):
            continue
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


def _header(line: str) -> tuple[list[int], int] | None:
    """If the line names columns: where the two words and the rating are, and how many columns there are."""
    names = [name.lstrip("# ") for name in split_cells(line.lstrip("# "), 3)]
    words = [place for place, name in enumerate(names) if _WORD_COLUMN.fullmatch(name)]
    others = [place for place, name in enumerate(names) if name and place not in words and not _NUMBER.fullmatch(name)]
    ratings = others if len(others) == 1 else [place for place in others if _RATING_COLUMN.fullmatch(names[place])]
    return (words + ratings, len(names)) if (len(words), len(ratings)) == (2, 1) else None


def _is_title(line: str, first_pair: str) -> bool:
    """A title lacks the separator that the pairs have. Any other line above them may be a damaged pair."""
    return any(separator in first_pair and separator not in line.strip(_PADDING) for separator in SEPARATORS)


def read_pairs(path: PathLike, name: str | None = None) -> Pairs:
    """A line is two words and a rating. There may be a header, and more columns if it names the three that count."""
    words: list[list[str]] = []
    ratings: list[float] = []
    above: list[tuple[int, str]] = []
    columns, width = [0, 1, 2], 0
    for number, line in _filled_lines(path):
        if not words and (header := _header(line)):
            (columns, width), above = header, []
        elif not _is_comment(line):
            cells = split_cells(line, 3)
            row = [cells[place] for place in columns] if max(columns) < len(cells) <= width else filled(cells)
            if len(row) == 3 and all(row) and _NUMBER.fullmatch(row[2]):
                above = [entry for entry in above if not _is_title(entry[1], line)]
                words.append(row[:2])
                ratings.append(float(row[2].replace(",", ".")))
            else:
                above.append((number, line))
            if above and (words or width):
                break
    if above:
        raise _bad_line(path, *above[0], "two words and a number, or a header such as 'word1 word2 score'")
    if not words:
        raise W2VError(f"{display_name(path)} holds no word pairs. Write one a line, as in: tiger cat 7.35")
    return Pairs(name or Path(path).stem, words, ratings)
