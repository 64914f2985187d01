"""Rows as lines of text, a block at a time.

`parse_line` defines what a line means. On a large file, a kernel takes the plain lines and leaves it the others.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from w2vcli.base.settings import MAX_TOKEN_BYTES
from w2vcli.base.tables.rows import row_printer, split_row
from w2vcli.vectors.formats.names import NUMBER
from w2vcli.vectors.formats.rows import Matrix, decode, encode, show
from w2vcli.vectors.formats.table import Columns

FLOAT32_OVERFLOW = 2.0**128 - 2.0**103  # the least number that rounds to infinity

is_number = re.compile(NUMBER.encode()).fullmatch
# The empty word, which gensim saves for those who split their text at each space, or a space, from a segmenter.
_BLANK_WORD = re.compile(rb"(?:( )(?= \S*\.))? %s(?!\S)" % NUMBER.encode())
_may_not_stay_text = re.compile(rf"{NUMBER}\Z|[-+=@]").match
_FIRST_FIELD = re.compile(rb"[ \t]*+([^ \t]*+)")


class BadLine(Exception):
    """Says what is wrong with a line. The reader adds where it is."""


def ends_in_value(name: bytes) -> bool:
    """Whether the end of a name, as of `web 2.0`, could as well be the start of a row that is too long."""
    for part in reversed(name.split()[1:]):
        if not is_number(part):
            break
        if not part.lstrip(b"+-").isdigit():
            return True
    return False


def _numbers(fields: list[bytes]) -> list[float]:
    try:
        values = list(map(float, fields))
        if sum(map(abs, values)) < FLOAT32_OVERFLOW and b"_" not in b"".join(fields):
            return values
    except ValueError:
        pass
    for text in fields:
        if not (is_number(text) and abs(float(text)) < FLOAT32_OVERFLOW):
            hint = ": write it with a decimal point" if is_number(text.replace(b",", b".")) and b"," in text else ""
            raise BadLine(f"{show(decode(text))} should be one of {len(fields):,} finite numbers{hint}")
    return values


def parse_line(line: bytes, dim: int, named: bool) -> tuple[bytes, list[float]]:
    """The last `dim` fields are the numbers, and all before them is the name, which so may hold spaces."""
    name = b""
    if named and (blank := _BLANK_WORD.match(line)) and len(line.split()) == dim:
        name, named = blank[1] or b"", False
    if named:
        first = _FIRST_FIELD.match(line)
        assert first
        name, line = first[1], line[first.end() :]
    fields = line.rsplit(None, dim) if named else line.split()
    if named and len(fields) > dim:
        rest = fields.pop(0)
        name += rest
        set_off = line[len(rest)] == ord("\t") and b"\t" not in rest[-len(rest.split()[-1]) - 1 :]
        if not set_off and ends_in_value(name):
            raise BadLine(
                f"there are more than {dim:,} numbers, or {show(decode(name))} is a name and needs a tab next"
            )
    if len(fields) != dim:
        whose = f"the row of {show(decode(name.strip()))}" if named else "the row"
        raise BadLine(f"{whose} has {len(fields):,} of {dim:,} numbers, separated by spaces or tabs")
    return name, _numbers(fields)


def parse_cells(line: bytes, columns: Columns) -> tuple[bytes, list[float]]:
    """A row of a table."""
    cells = split_row(decode(line), columns.separator)
    if len(cells) == columns.width - 1 and columns.separator == " " and line[:1] == b" ":
        cells.insert(0, "")
    if len(cells) <= max(*columns.numbers, columns.word or 0) or any(cells[columns.width :]):
        raise BadLine(f"the row has {len(cells):,} cells, and the others have {columns.width:,}")
    if any(cells[place] for place in columns.unused if place < len(cells)):
        raise BadLine("the row has a cell in a column that is empty in the first rows")
    fields = [encode(cells[place]) for place in columns.numbers]
    name = b"" if columns.word is None else encode(cells[columns.word])
    return name, _numbers([field.replace(b",", b".") for field in fields] if columns.decimal_comma else fields)


@dataclass
class Block:
    """The rows in some lines, up to the first that has a problem."""

    text: bytes
    rows: Matrix
    words: list[str] = field(default_factory=list)  # empty if the lines hold only numbers
    blank_lines: int = 0
    problem: str | None = None
    padding: bytes | None = None  # what a blank line may hold, if more than white space

    def lines_before(self, row: int) -> int:
        return [number for number, line in enumerate(self.text.split(b"\n")) if line.strip(self.padding)][row]


def parse_block(text: bytes, dim: int, named: bool, compiled: bool, columns: Columns | None = None) -> Block:
    """Parse lines that each end with a newline."""
    block = Block(text, rows := np.empty((len(text) // (2 * dim) + 1, dim), np.float32))
    names: list[bytes] = []
    at = count = separator = 0
    if columns:
        block.padding, separator = b" \t\r" + columns.separator.encode(), ord(columns.separator)
        compiled &= columns.is_plain
    if compiled:
        from w2vcli.vectors.formats.decimals import parse_rows

        data, scratch = np.frombuffer(text, np.uint8), np.empty(len(text), np.uint8)
    while at < len(text):
        if compiled:
            at, parsed, used = parse_rows(data, at, named, separator, rows[count:], scratch)
            names.append(scratch[:used].tobytes())
            count += parsed
            if at == len(text):
                break
        line = text[at : text.index(b"\n", at)]
        at += len(line) + 1
        if not line.strip(block.padding):
            block.blank_lines += 1
            continue
        try:
            name, rows[count] = parse_cells(line, columns) if columns else parse_line(line, dim, named)
        except BadLine as error:
            block.problem = str(error)
            break
        names.append(name + b"\n")
        count += 1
    if named:
        block.words = decode(b"".join(names)).split("\n")[:-1]
        if max(map(len, block.words), default=0) > MAX_TOKEN_BYTES // 4:
            for row, word in enumerate(block.words):
                if len(encode(word)) > MAX_TOKEN_BYTES:
                    count, block.problem = row, f"a word is over the limit of {MAX_TOKEN_BYTES:,} bytes"
                    block.blank_lines = block.lines_before(row) - row
                    break
    block.rows = rows[:count]
    return block


def _labels(words: Sequence[str]) -> bytes:
    """What starts each row, then a newline: the word and a space, or a tab if the word ends like a row of numbers."""
    labels = encode(" \n".join(words) + " \n")
    if labels.count(b" ") == len(words):
        return labels
    return b"".join(name + (b"\t\n" if ends_in_value(name) else b" \n") for name in map(encode, words))


def _cells(words: Sequence[str], separator: str) -> bytes:
    """As `_labels`, for a table. In CSV, quotes also mark as text a word that looks like a number or a formula."""
    plain, quoted = row_printer(separator), row_printer(separator, quote_all=separator == ",")
    return encode("".join((quoted if _may_not_stay_text(word) else plain)([word]) + separator + "\n" for word in words))


def print_block(
    words: Sequence[str] | None, rows: Matrix, compiled: bool, table: str | None = None
) -> bytes | memoryview:
    """Lines of the shortest decimals that give back each float32. `table` is the separator of a table's cells."""
    if words is None:
        labels, separator = b"\n" * len(rows), b"\t"
    else:
        labels, separator = (_cells(words, table), table.encode()) if table else (_labels(words), b" ")
    if not compiled:
        numbers = rows.astype("S24")
        if np.array_equal(numbers.astype(np.float64).astype(np.float32), rows):  # else rounding twice would change one
            starts = labels.split(b"\n")
            return b"".join(
                start + separator.join(row) + b"\n" for start, row in zip(starts, numbers.tolist(), strict=False)
            )
    from w2vcli.vectors.formats.decimals import NUMBER_BYTES, print_rows

    text = np.empty(len(labels) + NUMBER_BYTES * rows.size, np.uint8)
    bits = rows.view(np.uint32)
    bits.flags.writeable = False  # read-only or not, so that the kernel is compiled once
    return text.data[: print_rows(np.frombuffer(labels, np.uint8), bits, ord(separator), text)]
