"""Writing files so that a crash, a full disk or a second run never damages them."""

import errno
import io
import os
import shutil
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any, BinaryIO

from w2vcli.base.errors import W2VError
from w2vcli.base.progress import log

PathLike = str | os.PathLike[str]

_STANDARD = {"-": 1, "/dev/stdout": 1, "/dev/stderr": 2}
_MAX_LINKS = 40
_RELEASE_BYTES = 1 << 25


def cache_folder() -> Path:
    """Where compiled kernels and downloads are kept. `W2V_CACHE` moves it. It may be impossible to create."""
    from platformdirs import user_cache_path

    if named := os.environ.get("W2V_CACHE"):
        return Path(named)
    with suppress(RuntimeError):
        if (folder := user_cache_path("w2v")).is_absolute():
            return folder
    return Path(os.devnull, "w2v")  # a user with no home; in a shared temporary folder, others could plant kernels


def _descriptor(path: PathLike) -> int | None:
    """The number of the open file that a name such as /dev/stderr or /dev/fd/3 stands for, through any links."""
    path = Path(path)
    for _ in range(_MAX_LINKS):
        if (name := path.as_posix()) in _STANDARD:
            return _STANDARD[name]
        if path.name.isdecimal() and os.path.realpath(path.parent) == os.path.realpath("/dev/fd"):
            return int(path.name)
        if not path.is_symlink():
            break
        path = path.absolute().parent / path.readlink()
    return None


def is_stdout(path: PathLike) -> bool:
    return _descriptor(path) == 1


def is_stream(path: Path) -> bool:
    """True for a file that the shell opened, a device or a pipe, which is written in place."""
    return _descriptor(path) is not None or (path.exists() and not path.is_file() and not path.is_dir())


def open_stream(path: Path) -> AbstractContextManager[BinaryIO]:
    """Write on from where a stream stands. Opening /dev/stderr by its name would empty the file behind it."""
    if (number := _descriptor(path)) is None:
        return path.open("wb")
    return nullcontext(sys.stdout.buffer) if number == 1 else open(number, "wb", closefd=False)


def _identity(path: PathLike) -> tuple[int, int] | None:
    """What tells one file or folder from another. "-" is whichever file standard input comes from."""
    try:
        about = os.stat(0 if os.fspath(path) == "-" else path)  # noqa: PTH116 (there may be a million inputs)
    except OSError:
        return None
    return about.st_dev, about.st_ino


def check_output(path: Path, inputs: Iterable[PathLike] = ()) -> None:
    """Refuse, before any work is done, an output that can't be written or that is, or is inside, an input."""
    if (number := _descriptor(path)) not in (None, 1):
        try:
            os.write(number, b"")
        except (OSError, OverflowError):
            raise W2VError(f"Can't write {path}: it is not open for writing. Redirect it, or name a file.") from None
    if is_stream(path):
        return
    folder = path.resolve().parent
    if path.is_dir():
        raise W2VError(f"{path} is a folder. Name a file to write.")
    if not folder.is_dir():
        raise W2VError(f"Can't write {path}: the folder {path.parent} does not exist. Create it first.")
    if not os.access(folder, os.W_OK | os.X_OK) or (path.exists() and not os.access(path, os.W_OK)):
        raise W2VError(f"Can't write {path}: it or its folder is read-only. Name another file.")
    own, above = _identity(path), set(map(_identity, path.resolve().parents))
    for source in inputs:
        if not (identity := _identity(source)):
            continue
        if identity == own:
            raise W2VError(f"{path} is an input of this command and would be overwritten. Name another output.")
        if identity in above:
            raise W2VError(f"{path} would become part of the corpus {source}. Name an output outside that folder.")


def free_space(path: Path) -> int:
    """Free bytes on the disk that holds, or would hold, the file."""
    return shutil.disk_usage(path.resolve().parent).free


def disk_of(path: Path) -> int:
    return path.resolve().parent.stat().st_dev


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


class _Flowing(io.FileIO):
    """Sends a long file to the disk as it grows, and gives back the memory of what has arrived there.

    New memory is slow to get in a virtual machine. A slow disk lags behind, so its file stays cached.
    """

    _held = 0

    def write(self, data: Any) -> int:
        self._held += (size := super().write(data))
        if self._held > _RELEASE_BYTES and sys.platform == "linux":
            self._held = 0
            with suppress(OSError):  # it is only advice
                os.posix_fadvise(self.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        return size


def _create(partial: Path, path: Path, like: Iterable[Path]) -> BinaryIO:
    """A new file with the permissions of `path`, less any that one of `like` withholds from other users."""
    olds = [file.stat() for file in (path, *like) if file.is_file()]
    if not olds:
        return io.BufferedWriter(_Flowing(partial, "x"))
    if path.is_file():
        mode = stat.S_IMODE(olds[0].st_mode)
    else:  # what the umask allows; asking for the umask would change it for a moment
        partial.touch(exist_ok=False)
        mode = stat.S_IMODE(partial.stat().st_mode)
        partial.unlink()
    file = io.BufferedWriter(_Flowing(partial, "x", opener=lambda name, flags: os.open(name, flags, 0o600)))
    with suppress(OSError, AttributeError):  # we may not be in that group, and Windows has none
        os.chown(partial, -1, olds[0].st_gid)
    group = os.fstat(file.fileno()).st_gid
    for old in olds:
        mode &= 0o7700 | (old.st_mode if old.st_gid == group else (old.st_mode & 0o7) * 0o11)
    with suppress(OSError):  # some file systems have no permissions
        partial.chmod(mode)
    return file


def _sync(file: BinaryIO) -> None:
    file.flush()
    try:
        os.fsync(file.fileno())
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.ENOSYS, errno.ENOTSUP):  # some file systems can't be asked
            raise


@contextmanager
def atomic_write(path: Path, like: Iterable[Path] = ()) -> Iterator[BinaryIO]:
    """Open a file whose content replaces `path` only once it is whole and on the disk.

    It is no more open to other users than any of the files in `like` that exist.
    """
    try:
        if is_stream(path):
            with open_stream(path) as stream:
                yield stream
            return
        partial, busy = _beside(path, "partial"), f"Another program is writing {path}. Wait, or name another output."
        with _locked(_beside(path, "partial.lock"), busy):
            partial.unlink(missing_ok=True)
            try:
                with _create(partial, path, like) as file:
                    yield file
                    _sync(file)
                partial.replace(path.resolve())
            finally:
                partial.unlink(missing_ok=True)
    except BrokenPipeError:
        raise
    except OSError as error:
        kept = " The previous file is unchanged." if path.is_file() else ""
        raise W2VError(f"Can't write {path}: {error.strerror or error}.{kept}") from error


def numbered_name(path: Path, companion: str = "") -> Path:
    """The first of vectors.1.bin, vectors.2.bin, ... that is free, and is free with `companion` added too."""
    number = 1
    while os.path.lexists(name := path.with_suffix(f".{number}{path.suffix}")) or os.path.lexists(f"{name}{companion}"):
        number += 1
    return name


def stand_in(path: Path) -> Path:
    """Where to write a file whose name the user didn't choose. A link is to be replaced, and not what it leads to."""
    return path.with_name(f".new.{path.name}") if path.is_symlink() else path


def _second_name(path: Path, name: Path) -> None:
    if path.is_symlink():
        name.symlink_to(path.readlink())
        return
    try:
        os.link(path, name)
    except OSError:  # some file systems have no hard links
        with path.open("rb") as old, atomic_write(name, like=[path]) as copy:
            shutil.copyfileobj(old, copy)


@contextmanager
def keeping_old(path: Path, name: Path) -> Iterator[Path]:
    """Give the place for an `atomic_write` of `path`. The file or link that is there now stays, under `name`."""
    place = stand_in(path)
    if not (path.is_file() or path.is_symlink()):
        yield place
        return
    _second_name(path, name)
    old = path.lstat()
    try:
        yield place
        if place != path:
            place.replace(path)
    finally:
        if os.path.lexists(path) and os.path.samestat(old, path.lstat()):  # nothing replaced it after all
            name.unlink()
    log.info("The previous %s is kept as %s.", path, name)
