"""The input of every reader: a stream that knows its place, and holds what a header claims against the limits."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from w2vcli.base.errors import W2VError
from w2vcli.base.files import PathLike
from w2vcli.base.machine import require_memory
from w2vcli.base.progress import OnProgress, Progress, ignore_progress
from w2vcli.base.settings import MAX_DIM, MAX_WORDS
from w2vcli.base.streams import display_name, open_bytes
from w2vcli.base.threads import MAX_FILE_THREADS, in_order
from w2vcli.vectors.formats.rows import BLOCK_BYTES, Matrix, blocks, first_bad_row

if TYPE_CHECKING:
    from io import BufferedIOBase

HEAD_BYTES = 1 << 16  # how much of a file is used to tell its format
LARGE_BYTES = 1 << 27  # a smaller matrix is read before the free memory is known, or threads have started
PAGE_BYTES = 4096
DAMAGED = "The file is damaged: copy, download or write it again."


class Source:
    """The bytes of a file after decompression, read once from the start, so that a pipe will do."""

    def __init__(
        self, path: PathLike, stream: "BufferedIOBase", size: int | None, on_progress: OnProgress, threads: int = 1
    ) -> None:
        self.path = Path(path)
        self.name = display_name(path)
        self.size = size  # None for a compressed file or a pipe
        self.threads = min(threads, MAX_FILE_THREADS)  # that the reader may use
        self.offset = 0
        self.head = self._ahead = stream.read(HEAD_BYTES)
        self.on_read: Callable[[memoryview], None] | None = None  # sees every byte, for a checksum
        self._stream = stream
        self._on_progress = on_progress

    def error(self, problem: str, remedy: str = DAMAGED, *, line: int = 0, offset: int | None = None) -> W2VError:
        place = f", line {line}" if line else "" if offset is None else f", offset {offset}"
        return W2VError(f"{self.name}{place}: {problem}. {remedy}")

    def read_into(self, buffer: memoryview) -> int:
        """Fill a buffer of bytes, and return how many there were: fewer only at the end."""
        size = min(len(self._ahead), len(buffer))
        buffer[:size], self._ahead = self._ahead[:size], self._ahead[size:]
        if size < len(buffer):
            size += self._stream.readinto(buffer[size:])
        if self.on_read:
            self.on_read(buffer[:size])
        self.offset += size
        self._on_progress(Progress("reading", self.offset, self.size, "bytes"))
        return size

    def read(self, size: int) -> bytes:
        buffer = np.empty(size, np.uint8).data
        return bytes(buffer[: self.read_into(buffer)])

    def unread(self, data: bytes | memoryview) -> None:
        self._ahead = bytes(data) + self._ahead
        self.offset -= len(data)

    def fill(self, array: NDArray) -> None:
        """Read the whole of a contiguous array."""
        if self.read_into(array.reshape(-1).view(np.uint8).data) < array.nbytes:
            raise self.error("the file is cut off", offset=self.offset)

    def exactly(self, size: int) -> bytes:
        """The next `size` bytes. Memory grows only as they arrive, whatever a header claims."""
        self.expect(size, f"{size:,} bytes")
        return b"".join(part.tobytes() for part in self._parts(size))

    def skip(self, size: int) -> None:
        self.expect(size, f"{size:,} bytes")
        if self.size is not None and not self.on_read and size > len(self._ahead):
            self.offset, self._ahead = self._stream.seek(self.offset + size), b""
        else:
            for _ in self._parts(size):
                pass

    def _parts(self, size: int) -> Iterator[NDArray[np.uint8]]:
        for block in blocks(size, 1):
            self.fill(part := np.empty(block.stop - block.start, np.uint8))
            yield part

    def expect(self, size: int, what: str) -> None:
        """Refuse a header that promises more bytes than the file has left."""
        if self.size is not None and size > self.size - self.offset:
            raise self.error(
                f"the file is cut off, too short for the {what} that its header promises", offset=self.size
            )

    def expect_end(self, what: str) -> None:
        end = self.offset
        if self.read(BLOCK_BYTES).strip():
            raise self.error(f"more follows the {what} that the header promises", offset=end)

    def check_shape(self, words: int, dim: int) -> None:
        if not 1 <= words <= MAX_WORDS:
            raise self.error(f"the header promises {words:,} words, and a file may hold 1 to {MAX_WORDS:,}", offset=0)
        if not 1 <= dim <= MAX_DIM:
            raise self.error(f"a vector has {dim:,} dimensions, and it may have 1 to {MAX_DIM:,}", offset=0)

    def check_memory(self, rows: int, dim: int) -> None:
        if (size := 4 * rows * dim) > LARGE_BYTES:
            require_memory(size, f"Reading {rows:,} x {dim:,} numbers from {self.name}", "Read fewer with --limit.")

    def allocate(self, rows: int, dim: int) -> Matrix:
        """An empty matrix. Getting its pages from the system can take longer than reading, so all threads do that."""
        self.check_memory(rows, dim)
        matrix = np.empty((rows, dim), np.float32)
        if LARGE_BYTES < matrix.nbytes <= (self.size or 0) and self.threads > 1:
            pages = matrix.reshape(-1)[:: PAGE_BYTES // 4]
            list(
                in_order(
                    lambda part: part.fill(0), np.array_split(pages, 8 * matrix.nbytes // LARGE_BYTES), self.threads
                )
            )
        return matrix

    def fill_rows(self, matrix: Matrix, dtype: np.dtype | str = "<f4") -> None:
        """Read a matrix that is stored row after row, and refuse a number that is no finite float32."""
        for block in blocks(len(matrix), 4 * matrix.shape[1]):
            rows, start = matrix[block], self.offset
            stored = rows if rows.dtype == dtype and rows.flags.c_contiguous else np.empty(rows.shape, dtype)
            self.fill(stored)
            with np.errstate(all="ignore"):
                rows[:] = stored  # costs nothing if they are the same array
            if (bad := first_bad_row(rows)) is not None:
                raise self.error("a vector holds a NaN or an infinity", offset=start + bad * stored[0].nbytes)


@contextmanager
def open_source(path: PathLike, on_progress: OnProgress = ignore_progress, threads: int = 1) -> Iterator[Source]:
    with open_bytes(path) as stream:
        size = os.fstat(stream.fileno()).st_size if stream.seekable() else None
        yield Source(path, stream, size, on_progress, threads)
