"""Where a corpus's word ids are kept: in memory, or when they are many, in a file with no name."""

import mmap
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import pairwise
from pathlib import Path
from typing import IO

import numpy as np
from numpy.typing import NDArray

from w2vcli.base.errors import W2VError
from w2vcli.base.files import cache_folder, is_stream
from w2vcli.base.machine import usable_memory

MEMORY_IDS = 1 << 25  # more ids than this go to a file
STEP = 1 << 18

_IN_RAM = ("tmpfs", "ramfs", "devtmpfs")


def _is_in_ram(folder: Path) -> bool:
    import psutil

    mounts = {Path(mount.mountpoint): mount.fstype for mount in psutil.disk_partitions(all=True)}
    return next((mounts[place] for place in (folder, *folder.parents) if place in mounts), "") in _IN_RAM


def _open_spill(near: Path | None) -> tuple[IO[bytes], Path]:
    beside = [] if near is None or is_stream(near) else [near if near.is_dir() else near.resolve().parent]
    for folder in (*beside, cache_folder(), Path(tempfile.gettempdir()), Path("/var/tmp")):
        with suppress(OSError):
            if not _is_in_ram(folder.resolve()):
                folder.mkdir(parents=folder not in beside, exist_ok=True)
                return tempfile.TemporaryFile(dir=folder), folder
    raise W2VError(
        "The corpus is too large to keep in memory, and the output, cache and temporary folders are all read-only "
        "or in RAM. Set W2V_CACHE to a folder on a disk."
    )


class IdStore:
    """Ids are appended, then rewritten in place. Use it in a `with`; the array that it gives outlives that."""

    def __init__(self, near: Path | None) -> None:
        self.near = near
        self.size = 0
        self._memory = np.empty(min(MEMORY_IDS, usable_memory() // 16), np.int32)  # pages cost nothing until written
        self._file: IO[bytes] | None = None

    def __enter__(self) -> "IdStore":
        return self

    def __exit__(self, *_: object) -> None:
        if self._file:
            with suppress(OSError):  # closing tries again to write what a full disk refused
                self._file.close()

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise W2VError(
                f"Can't keep the encoded corpus in {self._folder}: {error.strerror}. It needs 4 bytes a token there. "
                "Free some space, or put the output on a larger disk."
            ) from error

    def append(self, ids: NDArray[np.int32]) -> None:
        if self._file is None and self.size + len(ids) > len(self._memory):
            self._file, self._folder = _open_spill(self.near)
            held, self.size, self._memory = self._memory[: self.size], 0, np.empty(0, np.int32)
            self.append(held)
        if self._file is None:
            self._memory[self.size : self.size + len(ids)] = ids
        else:
            with self._explaining():
                self._file.seek(4 * self.size)
                self._file.write(ids.data)
                self._file.flush()
        self.size += len(ids)

    def chunks(self) -> Iterator[NDArray[np.int32]]:
        """The ids held now, a part at a time. A file is read by calls, not through a map, so its pages aren't kept."""
        return (self._read(*span) for span in pairwise([*range(0, self.size, STEP), self.size]))

    def _read(self, start: int, end: int) -> NDArray[np.int32]:
        if self._file is None:
            return self._memory[start:end]
        ids = np.empty(end - start, np.int32)
        with self._explaining():
            self._file.seek(4 * start)
            self._file.readinto(ids.data)  # type: ignore[attr-defined]
        return ids

    def rewrite(self, change: Callable[[NDArray[np.int32]], NDArray[np.int32]]) -> None:
        """Replace each chunk, in order. The ids given back never outnumber, in all, those passed so far."""
        chunks, self.size = self.chunks(), 0
        for ids in chunks:
            self.append(change(ids))

    def array(self) -> NDArray[np.int32]:
        """All the ids, of which there must be some."""
        if self._file is None:
            return self._memory[: self.size]
        with self._explaining():
            self._file.truncate(4 * self.size)
            return np.frombuffer(mmap.mmap(self._file.fileno(), 0), np.int32)
