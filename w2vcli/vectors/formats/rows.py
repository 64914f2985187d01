"""What readers and writers alike do to words and rows, a block at a time."""

from collections.abc import Callable, Iterable, Iterator
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from w2vcli.base.errors import W2VError

Matrix = NDArray[np.float32]

BLOCK_BYTES = 1 << 19  # a block stays in the CPU's cache, and holds the largest row there can be


def decode(data: bytes) -> str:
    return data.decode("utf-8", "surrogateescape")


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def show(word: str) -> str:
    """A word in quotes, cut to a length that suits a message."""
    return repr(word if len(word) <= 40 else word[:40] + "...")


def blocks(rows: int, row_bytes: int) -> Iterator[slice]:
    """Cut `rows` rows into runs of about BLOCK_BYTES."""
    step = max(1, BLOCK_BYTES // row_bytes)
    return (slice(start, min(start + step, rows)) for start in range(0, rows, step))


def first_bad_row(rows: Matrix) -> int | None:
    """The first row that holds a NaN or an infinity."""
    finite = np.isfinite(rows)
    return None if finite.all() else int(finite.all(axis=1).argmin())


def packed(matrix: Matrix, block: slice) -> Matrix:
    """Some rows as they are stored: contiguous and little-endian. Refuses what no reader would take back."""
    rows = np.ascontiguousarray(matrix[block], "<f4")
    if (bad := first_bad_row(rows)) is not None:
        raise W2VError(f"Row {block.start + bad:,} holds a NaN or an infinity, so nothing was saved. Mend or drop it.")
    return rows


def write_rows(write: Callable[[memoryview], object], matrix: Matrix) -> None:
    """Pass on a matrix of any strides as raw rows, with no copy of the whole."""
    for block in blocks(len(matrix), 4 * matrix.shape[1]):
        write(packed(matrix, block).data.cast("B"))


def write_lines(file: BinaryIO, words: Iterable[str]) -> None:
    file.write(encode("\n".join(words) + "\n"))


def has_repeats(words: list[str]) -> bool:
    hashes = np.sort(np.fromiter(map(hash, words), np.int64, len(words)))  # far cheaper than a set of millions
    return bool((hashes[1:] == hashes[:-1]).any()) and len(set(words)) < len(words)


def drop_repeats(words: list[str], matrix: Matrix) -> tuple[list[str], Matrix, list[str]]:
    """Keep the first row of each word, by moving rows up within `matrix`. Also gives the words of those dropped."""
    if not has_repeats(words):
        return words, matrix, []
    first: dict[str, int] = {}
    repeats = [word for row, word in enumerate(words) if first.setdefault(word, row) != row]
    kept = np.fromiter(first.values(), np.int64, len(first))
    for block in blocks(len(kept), matrix[0].nbytes):
        matrix[block] = matrix[kept[block]]
    return list(first), matrix[: len(kept)], repeats
