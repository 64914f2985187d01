"""word2vec's binary format: a line `words dim`, then each word, a space, its little-endian float32s and a newline.

Some writers leave the newline out. Nothing here is compiled, so that a query never waits for Numba.
"""

import re
from collections.abc import Sequence
from typing import BinaryIO

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from w2vcli.base.errors import W2VError
from w2vcli.base.settings import MAX_TOKEN_BYTES
from w2vcli.vectors.formats.rows import BLOCK_BYTES, Matrix, blocks, decode, encode, first_bad_row, packed, show
from w2vcli.vectors.formats.source import Source

HEADER = re.compile(rb"[ \t]*(\d{1,30})[ \t]+(\d{1,30})[ \t]*\r?\n")


def split_records(data: bytes | memoryview, dim: int) -> list[bytes]:
    """What precedes each whole vector at the start of `data`: a newline or none, the word, and a space.

    The regex engine steps over a vector without looking at it. The second branch swallows whatever is left.
    """
    labels = re.findall(rb"(?s)(\n?+[^ ]{0,%d}+ ).{%d}|.+" % (MAX_TOKEN_BYTES, 4 * dim), data)
    if labels and not labels[-1]:
        labels.pop()
    return labels


def _refuse_spaced_word(source: Source, data: bytes, start: int, dim: int) -> None:
    """A space ends a word, so a word that holds one shifts all that follows. Newlines after the vectors show it."""
    row = rb"\n?+[^ ]*+ .{%d}(?=\n)" % (4 * dim)
    spaced = rb"\n?+([^\0- ]{1,99}+(?: [^\0- ]{1,99}+){1,20}?) .{%d}\n" % (4 * dim)
    if found := re.match(rb"(?s)(?:%s)*+%s" % (row, spaced), data):
        problem = f"the word {show(decode(found[1]))} holds a space, which in word2vec's binary format ends a word"
        remedy = "Save the vectors as text, or put underscores for the spaces."
        raise source.error(problem, remedy, offset=start + found.start(1))


def read(source: Source, limit: int | None) -> tuple[list[str], Matrix]:
    header = HEADER.match(source.head)
    assert header, "told apart by its header"
    promised, dim = int(header[1]), int(header[2])
    source.read(header.end())
    source.check_shape(promised, dim)
    rows, row_bytes = min(promised, limit or promised), 4 * dim
    source.expect(rows * (row_bytes + 1), f"{promised:,} words of {dim:,} dimensions")
    matrix = source.allocate(rows, dim)
    words: list[str] = []
    buffer = np.empty(BLOCK_BYTES, np.uint8)
    vectors_at = sliding_window_view(buffer, row_bytes)
    start, data = 0, buffer.data[:0]
    try:
        while (done := len(words)) < rows:
            start = source.offset
            data = buffer.data[: source.read_into(buffer.data)]
            labels = split_records(data, dim)[: rows - done]
            if not labels:
                problem = "is cut off" if len(data) < BLOCK_BYTES else f"has a word over {MAX_TOKEN_BYTES:,} bytes"
                raise source.error(
                    f"row {done + 1:,} of the {promised:,} that the header promises {problem}", offset=start
                )
            names = np.frombuffer(joined := b"".join(labels), np.uint8)
            spaces = names == ord(" ")
            starts = np.flatnonzero(spaces) + np.arange(1, row_bytes * len(labels), row_bytes)
            if (stray := (names[1:] == ord("\n")) & ~spaces[:-1]).any():
                row = int(np.count_nonzero(spaces[: stray.argmax() + 1]))
                problem = f"row {done + row + 1:,} does not start where {dim:,} dimensions would put it"
                raise source.error(problem, offset=start + starts[row] - len(labels[row]))
            words += decode(joined[:-1].translate(None, b"\n")).split(" ")
            block = vectors_at[starts].view("<f4")
            if (bad := first_bad_row(block)) is not None:
                problem = f"the vector of {show(words[done + bad])} holds a NaN or an infinity"
                raise source.error(problem, offset=start + starts[bad])
            matrix[done : len(words)] = block
            source.unread(data[starts[-1] + row_bytes :])
        if limit is None or limit > promised:
            source.expect_end(f"{promised:,} words")
    except W2VError:
        _refuse_spaced_word(source, bytes(data), start, dim)
        raise
    return words, matrix


def write(file: BinaryIO, words: Sequence[str], matrix: Matrix) -> None:
    rows, dim = matrix.shape
    file.write(b"%d %d" % (rows, dim))
    for block in blocks(rows, 4 * dim):
        labels = np.frombuffer(encode("\n" + " \n".join(words[block]) + " "), np.uint8)
        spaces = labels == ord(" ")
        places = np.arange(len(labels)) + 4 * dim * (np.cumsum(spaces) - spaces)
        data = np.empty(places[-1] + 1 + 4 * dim, np.uint8)
        data[places] = labels
        vectors = packed(matrix, block).view(np.uint8)
        sliding_window_view(data, 4 * dim, writeable=True)[places[spaces] + 1] = vectors
        file.write(data.data)
    file.write(b"\n")
