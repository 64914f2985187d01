"""What the start of a list of edges or labels says of it: its comments, its separator, its header and its columns."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from w2vcli.base.errors import W2VError
from w2vcli.base.progress import log
from w2vcli.base.tables.layout import TITLE_ROWS, list_names
from w2vcli.base.tables.reader import place_of
from w2vcli.base.tables.rows import SEPARATORS, read_rows
from w2vcli.base.walking import Walking

SAMPLE_SIZE = 1 << 14  # characters that a layout is judged by

_ENDING = r"[ _.]?(node)?[ _.]?(id|name)?"
_SOURCES = rf"(source|src|from|start|head|origin|sender|follower|citing|parent){_ENDING}"
_TARGETS = rf"(target|tgt|dst|dest|destination|to|end|tail|receiver|recipient|followee|cited|child){_ENDING}"
_WEIGHTS = r"(edge[ _.]?)?(weights?|w|count|value|strength)"
_OTHERS = rf"(node|user|item|person|friend|neighbou?r|vertex|label|class|group|category)s?{_ENDING}|id|name"
_is_heading = re.compile("|".join([_SOURCES, _TARGETS, _OTHERS]), re.IGNORECASE).fullmatch
_is_number = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?").fullmatch
_LINE_COMMENT = re.compile(r"(?m)^[ \t]*[#%].*")
_SPACED_COMMENT = re.compile(r"(?m)^[ \t]*[#%]+(?!\S).*")
_LAST_COMMENT = re.compile(r"(?m)[ \t]#(?!\S).*")
_ATTRIBUTES = re.compile(r"(?m)\{(?:.*'weight': (?:np\.\w+\()?([^,})]*))?.*\}$")


class EdgeLayout(NamedTuple):
    separator: str | None  # None for any run of white space
    header: list[str] | None
    above: int  # lines before the first edge
    width: int  # cells in the longest of the first rows
    attributes: bool  # whether lines end with a dict, as NetworkX writes them

    def cleaned(self, lines: str) -> str:
        """With comments blanked, and the weight in place of each dict.

        In a table, and where an edge's second name starts with # or %, a comment needs a space after its mark.
        """
        if "#" in lines or "%" in lines:
            mark = re.escape(self.separator or " \t")
            marked_names = self.header or re.search(rf"(?m)^(?![#%]+\s)[^\n{mark}]+[{mark}]+ ?[#%]\w", lines)
            lines = (_SPACED_COMMENT if marked_names else _LINE_COMMENT).sub("", lines)
            lines = lines if self.separator else _LAST_COMMENT.sub("", lines)
        return _ATTRIBUTES.sub(r"\1", lines) if self.attributes else lines

    def rows(self, lines: str) -> list[tuple[int, list[str]]]:
        """The cells of each line that holds any, with its number."""
        if self.separator:
            return list(read_rows(self.cleaned(lines), self.separator))
        return [(at, cells) for at, line in enumerate(self.cleaned(lines).split("\n"), 1) if (cells := line.split())]


def _separator(lines: list[str]) -> str | None:
    """Tabs count as any white space between numbers. R puts spaces between its cells, and quotes around them."""
    parted = [line for line in lines if re.search(rf"[ {SEPARATORS}]", line)]
    for mark in sorted(SEPARATORS, key=lambda mark: mark == ","):
        if 2 * sum(mark in line for line in parted) > len(parted):
            loose = any("\t" not in line for line in parted) or all(map(_is_number, " ".join(lines).split()))
            return None if mark == "\t" and loose else mark
    return " " if any(re.search(r'(^| )"[^"]+"( |$)', line) for line in parted) else None


def _stem(name: str) -> str:
    return re.sub(r"(\d+|[ _.][abxy]|[AB])$", "", name)


def _has_usual_names(row: list[str]) -> bool:
    return sum(bool(_is_heading(cell)) for cell in row) > 1


def _is_header(first: list[str], body: list[list[str]]) -> bool:
    """Headings don't come again as cells. They stand over numbers, or are the usual words, or are like id1 and id2."""
    if len(first) > 2 and not first[0]:  # over a frame's index
        return True
    cells = {cell for row in body for cell in row if cell}
    if len(first) < 2 or any(cell in cells or _is_number(cell) for cell in first):
        return False
    columns = [[row[place] for row in body if place < len(row) and row[place]] for place in range(len(first))]
    if any(column and all(map(_is_number, column)) for name, column in zip(first, columns, strict=True) if name):
        return True
    twins = _stem(first[0]) == _stem(first[1]) and body and _stem(first[0]) not in map(_stem, cells)
    return bool(twins) or _has_usual_names(first)


def _title_rows(rows: list[list[str]]) -> int:
    """A title has fewer cells than the header below it, which has the usual names."""
    top = rows.index(max(rows, key=len))
    return top if _has_usual_names(rows[top]) else 0


def find_edge_layout(sample: str, separator: str | None = None, column: str | None = None) -> EdgeLayout:
    """From some whole lines. A first row that holds `column` is a header, unless that is a number."""
    attributes = bool(re.search(r"(?m)\s\{('.*)?\}$", sample))
    layout = EdgeLayout(None, None, 0, 0, attributes)
    text = layout.cleaned(sample).strip() or _SPACED_COMMENT.sub("", sample)  # every name may start with a mark
    lines = [line.strip() for line in text.split("\n") if line.strip()]
    layout = layout._replace(separator=separator or _separator(lines))
    if not (rows := layout.rows(sample)):
        return layout
    rows = rows[_title_rows([list(filter(None, cells)) for _, cells in rows[: TITLE_ROWS + 1]]) :]
    (line, first), body = rows[0], [cells for _, cells in rows[1:]]
    layout = layout._replace(width=max(len(cells) for _, cells in rows))
    if sample.startswith("%%MatrixMarket"):  # its first row has the sizes
        return layout._replace(above=line)
    named = column is not None and not column.isdigit() and column.casefold() in map(str.casefold, first)
    if not (named or _is_header(first, body)):
        return layout
    numbered = body and all(len(row) == len(first) + 1 and row[-1] for row in body)  # as R writes its row names
    return layout._replace(header=[""] * bool(numbered) + first, above=line)


def edge_columns(names: Sequence[str], headed: bool, walking: Walking, table: str) -> list[int]:
    """The places of the source, the target and, if there is one, the weight. Without a header, names are numbers."""

    def place(given: str | None, usual: str) -> int | None:
        if given is not None:
            return place_of(given, list(names), table)
        return next((at for at, name in enumerate(names) if re.fullmatch(usual, name, re.IGNORECASE)), None)

    source, target = place(walking.source, _SOURCES), place(walking.target, _TARGETS)
    weight = place(walking.weight, _WEIGHTS)
    if source is None or target is None:
        rest = [at for at, name in enumerate(names) if name and at != weight]
        if len(rest) < 2 or (headed and len(rest) > 2 and _stem(names[rest[0]]) != _stem(names[rest[1]])):
            raise W2VError(
                f"{table} has the columns {list_names(list(names))}. Name the ends of an edge with --source and "
                "--target, and any weights with --weight."
            )
        source, target = rest[:2]
    if weight is None and not headed and walking.source is None and len(names) > 2:
        weight = 2
    if weight in (source, target) or walking.weighted is False:
        return [source, target]
    if weight is None and walking.weighted:
        raise W2VError(f"{table} has no column of weights. Name one with --weight, or drop --weighted.")
    if weight is None and (unused := [name for at, name in enumerate(names) if name and at not in (source, target)]):
        log.info("The edges have no weights. To take them from %s, add --weight NAME.", list_names(unused))
    return [source, target] if weight is None else [source, target, weight]
