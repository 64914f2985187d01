"""Rows as lines of text, a block at a time.

`parse_line` defines what a line means. On a large file, a kernel takes the plain lines and leaves it the others.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from w2vcli.base.settings import MAX_TOKEN_BYTES
from w2vcli.vectors.formats.names import NUMBER
from w2vcli.vectors.formats.rows import Matrix, decode, encode, show

FLOAT32_OVERFLOW = 2.0**128 - 2.0**103  # the least number that rounds to infinity

is_number = re.compile(NUMBER.encode()).fullmatch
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
    if (
        line[:1] == b" "
        and len(fields := line.split()) == dim
        and line.startswith(fields[0], 1)
        and is_number(fields[0])
    ):
        named = False  # the empty word, which gensim saves for those who split their text at each space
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


@dataclass
class Block:
    """The rows in some lines, up to the first that has a problem."""

    text: bytes
    rows: Matrix
    words: list[str] = field(default_factory=list)  # empty if the lines hold only numbers
    blank_lines: int = 0
    problem: str | None = None

    def lines_before(self, row: int) -> int:
        return [number for number, line in enumerate(self.text.split(b"\n")) if line.strip()][row]


def parse_block(text: bytes, dim: int, named: bool, compiled: bool) -> Block:
    """Parse lines that each end with a newline."""
    block = Block(text, rows := np.empty((len(text) // (2 * dim) + 1, dim), np.float32))
    names: list[bytes] = []
    at = count = 0
    if compiled:
        from w2vcli.vectors.formats.decimals import parse_rows

        data, scratch = np.frombuffer(text, np.uint8), np.empty(len(text), np.uint8)
    while at < len(text):
        if compiled:
            at, parsed, used = parse_rows(data, at, named, rows[count:], scratch)
            names.append(scratch[:used].tobytes())
            count += parsed
            if at == len(text):
                break
        line = text[at : text.index(b"\n", at)]
        at += len(line) + 1
        if not line.strip():
            block.blank_lines += 1
            continue
        try:
            name, rows[count] = parse_line(line, dim, named)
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


def print_block(words: Sequence[str] | None, rows: Matrix, compiled: bool) -> bytes | memoryview:
    """Lines of the shortest decimals that give back each float32. With no words, tabs separate them."""
    labels, separator = (b"\n" * len(rows), b"\t") if words is None else (_labels(words), b" ")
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
