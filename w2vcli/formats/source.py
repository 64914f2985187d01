"""What every reader shares: an input that knows its place, the limits on headers, and the checks on what was read."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from w2vcli.errors import W2VError
from w2vcli.machine import require_memory
from w2vcli.progress import OnProgress, Progress, ignore_progress, log
from w2vcli.settings import MAX_DIM, MAX_WORDS
from w2vcli.streams import display_name, open_bytes

Matrix = NDArray[np.float32]

HEAD_BYTES = 1 << 16  # how much of a file is used to tell its format
BLOCK_BYTES = 1 << 20  # files are read and written in blocks that stay in the CPU's cache
UNCHECKED_BYTES = 1 << 27  # asking how much memory is free takes longer than reading a matrix this small
DAMAGED = "The file is damaged: copy, download or write it again."


def decode(data: bytes) -> str:
    return data.decode("utf-8", "surrogateescape")


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def show(word: str) -> str:
    """A word in quotes, cut to a length that suits a message."""
    return repr(word if len(word) <= 40 else word[:40] + "...")


class Source:
    """The bytes of a file after decompression, read once from the start, so that a pipe will do."""

    def __init__(self, path: Path, stream: BinaryIO, on_progress: OnProgress) -> None:
        self.path = path
        self.name = display_name(path)
        self.offset = 0
        self.head = self._ahead = stream.read(HEAD_BYTES)
        self.size = path.stat().st_size if stream.seekable() else None  # unknown for a compressed file or a pipe
        self._stream = stream
        self._on_progress = on_progress

    def error(self, problem: str, remedy: str = DAMAGED, *, line: int = 0, offset: int | None = None) -> W2VError:
        place = f", line {line}" if line else "" if offset is None else f", offset {offset}"
        return W2VError(f"{self.name}{place}: {problem}. {remedy}")

    def read(self, size: int) -> bytes:
        """The next bytes: fewer than `size` only at the end."""
        data, self._ahead = self._ahead[:size], self._ahead[size:]
        if len(data) < size:
            data += self._stream.read(size - len(data))
        self.offset += len(data)
        self._on_progress(Progress("reading", self.offset, self.size, "bytes"))
        return data

    def unread(self, data: bytes) -> None:
        self._ahead = data + self._ahead
        self.offset -= len(data)

    def exactly(self, size: int) -> bytes:
        data = self.read(size)
        if len(data) < size:
            raise self.error("the file is cut off", offset=self.offset)
        return data

    def expect(self, size: int, what: str) -> None:
        """Refuse a header that promises more bytes than the file has left."""
        if self.size is not None and size > self.size - self.offset:
            raise self.error(f"the file ends here, too soon for the {what} that its header promises", offset=self.size)

    def check_shape(self, words: int, dim: int) -> None:
        if not 1 <= words <= MAX_WORDS:
            raise self.error(f"the header promises {words:,} words, and a file may hold 1 to {MAX_WORDS:,}", offset=0)
        if not 1 <= dim <= MAX_DIM:
            raise self.error(f"a vector has {dim:,} dimensions, and it may have 1 to {MAX_DIM:,}", offset=0)

    def allocate(self, rows: int, dim: int) -> Matrix:
        if (size := 4 * rows * dim) > UNCHECKED_BYTES:
            require_memory(size, f"{self.name}, with {rows:,} x {dim:,} numbers,", "Read fewer words with --limit.")
        return np.empty((rows, dim), np.float32)


@contextmanager
def open_source(path: Path, on_progress: OnProgress = ignore_progress) -> Iterator[Source]:
    with open_bytes(path) as stream:
        yield Source(path, stream, on_progress)


def blocks(rows: int, row_bytes: int, block_bytes: int = BLOCK_BYTES) -> Iterator[slice]:
    """Cut `rows` rows into runs of about `block_bytes`."""
    step = max(1, block_bytes // row_bytes)
    return (slice(start, min(start + step, rows)) for start in range(0, rows, step))


def first_bad_row(rows: Matrix) -> int | None:
    """The first row that holds a NaN or an infinity."""
    finite = np.isfinite(rows)
    return None if finite.all() else int(finite.all(axis=1).argmin())


def has_repeats(words: list[str]) -> bool:
    hashes = np.sort(np.fromiter(map(hash, words), np.int64, len(words)))  # far cheaper than a set of millions
    return bool((hashes[1:] == hashes[:-1]).any()) and len(set(words)) < len(words)


def drop_repeats(name: str, words: list[str], matrix: Matrix) -> tuple[list[str], Matrix]:
    """Keep the first row of each word. The rows move up within `matrix`."""
    if not has_repeats(words):
        return words, matrix
    first: dict[str, int] = {}
    repeats = [word for row, word in enumerate(words) if first.setdefault(word, row) != row]
    log.info("%s repeats %s. Each word keeps its first row; %d left out.", name, show(repeats[0]), len(repeats))
    kept = np.fromiter(first.values(), np.int64, len(first))
    for block in blocks(len(kept), matrix[0].nbytes):
        matrix[block] = matrix[kept[block]]
    return list(first), matrix[: len(kept)]
