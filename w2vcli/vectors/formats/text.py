"""Vectors as text: word2vec's (a line `words dim`, then a row a word), GloVe's (no header), tables and bare rows."""

import re
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, takewhile
from typing import BinaryIO

import numpy as np

from w2vcli.base.settings import MAX_WORDS
from w2vcli.base.threads import MAX_FILE_THREADS, in_order
from w2vcli.vectors.formats import TABLE_SEPARATORS, binary
from w2vcli.vectors.formats.detect import NO_VECTORS
from w2vcli.vectors.formats.lines import Block, is_number, parse_block, print_block
from w2vcli.vectors.formats.rows import Matrix, blocks, decode, packed, show
from w2vcli.vectors.formats.source import Source
from w2vcli.vectors.formats.table import WORD_TITLE, Columns, find_columns

TEXT_BYTES = 1 << 20  # of lines that are parsed together
MAX_LINE_BYTES = 1 << 22  # over 60 for each number of the largest row
SAMPLE_LINES = 25  # that decide the dimensions of a file with no header

# Loading a kernel takes a third of a second. Plain Python is done sooner with this much.
PYTHON_READS_BYTES = 1 << 24
PYTHON_WRITES_NUMBERS = 400_000

GLOVE_UNKNOWN = "<unk>"  # a last row that GloVe's header does not count
MEND = "Mend that line, or write the file again."


def _runs_of_lines(source: Source) -> Iterator[bytes]:
    """The file in runs of whole lines, each ending with a newline. An empty run stands for a line over the limit."""
    if source.head.startswith(BOM_UTF8):
        source.read(len(BOM_UTF8))
    ends_with_returns = b"\n" not in source.head.rstrip() and b"\r" in source.head.rstrip()
    buffer, held = bytearray(MAX_LINE_BYTES + TEXT_BYTES), 0
    view = memoryview(buffer)
    while size := source.read_into(view[held : held + TEXT_BYTES]):
        held += size
        if end := buffer.rfind(b"\r" if ends_with_returns else b"\n", 0, held) + 1:
            lines = bytes(view[:end])
            yield lines.replace(b"\r", b"\n") if ends_with_returns else lines
            view[: held - end] = view[end:held]
            held -= end
        if held > MAX_LINE_BYTES:
            yield b""
            return
    if held:
        yield bytes(view[:held]) + b"\n"


@dataclass
class Layout:
    """What the first lines say of the rest."""

    dim: int
    promised: int | None = None  # the words that the header promises
    named: bool = True  # False for rows of numbers alone
    header_lines: int = 0
    header_bytes: int = 0
    columns: Columns | None = None  # of a table

    @property
    def format(self) -> str:
        if self.columns:
            return "tsv" if self.columns.separator == "\t" else "csv"
        return "text" if self.promised else "glove"


def _table_layout(source: Source, text: bytes) -> Layout | None:
    lines = text.split(b"\n", 2 * SAMPLE_LINES)[:-1]
    if not (columns := find_columns(source.name, decode(b"\n".join(lines).replace(b"\r", b"")))):
        return None
    above = sum(len(line) + 1 for line in lines[: columns.lines_above])
    return Layout(len(columns.numbers), None, columns.word is not None, columns.lines_above, above, columns)


def _find_layout(source: Source, text: bytes, has_word_file: bool) -> Layout:
    start = len(text) - len(text.lstrip(b" \t\r\n"))
    lines = [line for line in text[start:].split(b"\n", SAMPLE_LINES)[:SAMPLE_LINES] if line.strip()]
    rows = [re.findall(rb"[^ \t]+", line.rstrip()) for line in lines]
    only_numbers = rows and all(map(is_number, chain(*rows)))
    if only_numbers and has_word_file and not any(b" " in line.strip() for line in lines):
        return Layout(len(rows[0]), named=False)
    header = binary.HEADER.match(text, start)
    if not (header and int(header[1])) and (table := _table_layout(source, text)):  # pandas may start with ` 0 1`
        return table
    if header:
        return Layout(int(header[2]), int(header[1]), True, text.count(b"\n", 0, header.end()), header.end())
    if only_numbers and 2 * sum(row[0].lstrip(b"-").isdigit() for row in rows) < len(rows):  # whole numbers are ids
        return Layout(len(rows[0]), named=False)
    widths = Counter(len(list(takewhile(is_number, reversed(row[1:])))) for row in rows)
    if not (dim := max(widths, key=widths.__getitem__, default=0)):
        seen = f", and this is {show(decode(lines[0]).strip())}" if lines else ""
        problem = f"this is no vector file: a row is a word and numbers, with spaces or commas between{seen}"
        raise source.error(problem, NO_VECTORS, line=text.count(b"\n", 0, start) + 1)
    if dim == 1 and all(row[-1].isdigit() for row in rows):
        raise source.error("this is a list of words and counts, and holds no vectors", "Make some with `w2v train`.")
    return Layout(dim)


def read(source: Source, limit: int | None, has_word_file: bool) -> tuple[Layout, list[str], Matrix]:
    """The layout, the words (none unless it is `named`) and the rows."""
    runs = _runs_of_lines(source)
    first = next(runs, b"")
    while 0 < first.count(b"\n", 0, MAX_LINE_BYTES) < 3 and (run := next(runs, None)) is not None:  # very wide rows
        if not run:
            runs = iter([run])
            break
        first += run
    layout = _find_layout(source, first, has_word_file)
    dim, promised = layout.dim, layout.promised
    source.check_shape(1 if promised is None else promised, dim)
    wanted = min(limit or MAX_WORDS, promised or MAX_WORDS)
    most = wanted if source.size is None else min(wanted, source.size // (2 * dim) + 1)  # whatever the header claims
    matrix = source.allocate(most if promised else 0, dim)
    likely_bytes = min(source.size or (most * dim * 10 if promised else 0), wanted * dim * 10)

    def parse(job: tuple[int, bytes]) -> Block:
        number, text = job
        if not text and number:
            return Block(text, matrix[:0].copy(), problem=f"the line is over the limit of {MAX_LINE_BYTES:,} bytes")
        compiled = max(likely_bytes, number * TEXT_BYTES) > PYTHON_READS_BYTES
        return parse_block(text, dim, layout.named, compiled, layout.columns)

    words: list[str] = []
    count, line = 0, layout.header_lines + 1
    jobs = enumerate(chain([first[layout.header_bytes :]], runs))
    for block in in_order(parse, jobs, source.threads if (likely_bytes or np.inf) > PYTHON_READS_BYTES else 1):
        if wanted == promised != limit and block.words[wanted - count :] == [GLOVE_UNKNOWN]:
            wanted += 1
        taken = min(len(block.rows), wanted - count)
        if count + taken > len(matrix):  # the system remaps the pages, and copies nothing
            source.check_memory(more := count + taken - len(matrix) if promised else taken + count // 8, dim)
            matrix.resize((len(matrix) + more, dim), refcheck=False)
        matrix[count : count + taken] = block.rows[:taken]
        words += block.words[:taken]
        count += taken
        if count == limit:
            break
        if taken < len(block.rows):
            most_rows = f"{promised:,} that the header promises" if promised else f"{wanted:,} that are the limit"
            problem = f"more rows follow the {most_rows}"
            raise source.error(
                problem, "Mend the header, or write the file again.", line=line + block.lines_before(taken)
            )
        line += len(block.rows) + block.blank_lines
        if block.problem:
            raise source.error(block.problem, MEND, line=line)
    if promised and count < wanted:
        raise source.error(
            f"the file ends after {count:,} of the {promised:,} rows that its header promises", line=line
        )
    matrix.resize((count, dim), refcheck=False)
    return layout, words, matrix


def write(file: BinaryIO, words: Sequence[str] | None, matrix: Matrix, threads: int, format: str) -> None:
    """With no words, the rows hold numbers alone, separated by tabs."""
    compiled, table = matrix.size > PYTHON_WRITES_NUMBERS, TABLE_SEPARATORS.get(format)

    def print_lines(block: slice) -> bytes | memoryview:
        return print_block(None if words is None else words[block], packed(matrix, block), compiled, table)

    if format == "text":
        file.write(b"%d %d\n" % matrix.shape)
    elif table:
        file.write(table.join([WORD_TITLE, *map(str, range(matrix.shape[1]))]).encode() + b"\n")
    threads = min(threads, MAX_FILE_THREADS) if compiled else 1
    for text in in_order(print_lines, blocks(len(matrix), 4 * matrix.shape[1]), threads):
        file.write(text)
