"""Writing files so that a crash, a full disk or a second run never damages them."""

import os
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import BinaryIO

from w2vcli.base.errors import W2VError

PathLike = str | os.PathLike[str]


def cache_folder() -> Path:
    """Where compiled kernels and downloads are kept. `W2V_CACHE` moves it."""
    from platformdirs import user_cache_path

    return Path(os.environ.get("W2V_CACHE") or user_cache_path("w2v"))


def is_stdout(path: PathLike) -> bool:
    return os.fspath(path) in ("-", "/dev/stdout")


def is_stream(path: Path) -> bool:
    """True for standard output, a device or a pipe, which is written in place."""
    return is_stdout(path) or (path.exists() and not path.is_file() and not path.is_dir())


def _is_same_file(path: Path, source: Path) -> bool:
    """A source of "-" is whichever file standard input comes from."""
    try:
        return os.path.samestat(path.stat(), os.fstat(0) if str(source) == "-" else source.stat())
    except OSError:
        return False


def check_output(path: Path, inputs: Iterable[PathLike] = ()) -> None:
    """Refuse, before any work is done, an output that can't be written or that is, or is inside, an input."""
    if is_stream(path):
        return
    folder = path.resolve().parent
    if path.is_dir():
        raise W2VError(f"{path} is a folder. Name a file to write.")
    if not folder.is_dir():
        raise W2VError(f"Can't write {path}: the folder {path.parent} does not exist. Create it first.")
    if not os.access(folder, os.W_OK | os.X_OK) or (path.exists() and not os.access(path, os.W_OK)):
        raise W2VError(f"Can't write {path}: it or its folder is read-only. Name another file.")
    for source in map(Path, inputs):
        if _is_same_file(path, source):
            raise W2VError(f"{path} is an input of this command and would be overwritten. Name another output.")
        if source.resolve() in path.resolve().parents:
            raise W2VError(f"{path} would become part of the corpus {source}. Name an output outside that folder.")


def free_space(path: Path) -> int:
    """Free bytes on the disk that holds, or would hold, the file."""
    return shutil.disk_usage(path.resolve().parent).free


def _is_at(file: BinaryIO, path: Path) -> bool:
    return path.exists() and os.path.samestat(os.fstat(file.fileno()), path.stat())


@contextmanager
def _locked(path: Path, busy: str) -> Iterator[None]:
    """Hold an empty file against other writers, and remove it afterwards.

    The lock dies with its process, so the file that a killed run leaves is taken over by the next one.
    """
    import portalocker

    while True:
        if path.is_symlink():
            path.unlink()
        with path.open("ab") as file:
            try:
                portalocker.lock(file, portalocker.LockFlags.EXCLUSIVE | portalocker.LockFlags.NON_BLOCKING)
            except portalocker.AlreadyLocked:
                raise W2VError(busy) from None
            except portalocker.LockException:
                pass  # this file system has no locks, which is no reason not to write to it
            if not _is_at(file, path):  # its last holder removed it between our open and our lock
                continue
            try:
                yield
            finally:
                if os.name == "nt":  # Windows removes no file that is open, by us or by the next holder
                    file.close()
                with suppress(OSError):
                    path.unlink()
            return


def _beside(path: Path, suffix: str) -> Path:
    target = path.resolve()
    return target.with_name(f".{target.name}.{suffix}")


@contextmanager
def claim(path: Path) -> Iterator[None]:
    """Reserve an output for the length of a run."""
    with _locked(_beside(path, "lock"), f"Another run is writing {path}. Wait for it, or name another output."):
        yield


def remove(path: Path) -> None:
    """Delete a file, and whatever a killed `atomic_write` left of it."""
    for file in (_beside(path, "partial"), _beside(path, "partial.lock"), path):
        file.unlink(missing_ok=True)


@contextmanager
def atomic_write(path: Path) -> Iterator[BinaryIO]:
    """Open a file whose content replaces `path` only once it is whole and on the disk."""
    try:
        if is_stream(path):
            with nullcontext(sys.stdout.buffer) if is_stdout(path) else path.open("wb") as stream:
                yield stream
            return
        partial, busy = _beside(path, "partial"), f"Another program is writing {path}. Wait, or name another output."
        with _locked(_beside(path, "partial.lock"), busy):
            partial.unlink(missing_ok=True)
            try:
                with partial.open("xb") as file:
                    if path.exists():
                        shutil.copymode(path, partial)
                    yield file
                    file.flush()
                    os.fsync(file.fileno())
                partial.replace(path.resolve())
            finally:
                partial.unlink(missing_ok=True)
    except BrokenPipeError:
        raise
    except OSError as error:
        kept = " The previous file is unchanged." if path.is_file() else ""
        raise W2VError(f"Can't write {path}: {error.strerror or error}.{kept}") from error


def numbered_name(path: Path) -> Path:
    """The first of vectors.1.bin, vectors.2.bin, ... that does not exist."""
    number = 1
    while (name := path.with_suffix(f".{number}{path.suffix}")).exists():
        number += 1
    return name
