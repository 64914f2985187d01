"""Opening files and standard streams. Input is decompressed according to its content, and never its name."""

import io
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from importlib import import_module
from pathlib import Path
from typing import IO, Any, BinaryIO, cast

from w2vcli.base.errors import W2VError
from w2vcli.base.files import PathLike, atomic_write, check_output

STDIN = "-"
COMPRESSIONS = (".gz", ".bz2", ".xz", ".zst")

_HEAD_BYTES = 10
_PACKED_BYTES = 1 << 16
_SIGNATURES = re.compile(
    rb"(?P<gz>\x1f\x8b\x08)|(?P<bz2>BZh[1-9](1AY&SY|\x17rE8P\x90))|(?P<xz>\xfd7zXZ\x00)"
    rb"|(?P<zst>\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18)|(?P<zip>PK(\x03\x04|\x05\x06))"
)


def display_name(path: PathLike) -> str:
    """What messages call an input."""
    return "standard input" if os.fspath(path) == STDIN else os.fspath(path)


def compression_of(head: bytes) -> str | None:
    match = _SIGNATURES.match(head)
    return match.lastgroup if match else None


@contextmanager
def _blaming(name: str) -> Iterator[None]:
    """Each decompressor has exceptions of its own, with no common base."""
    try:
        yield
    except (W2VError, MemoryError):
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.strerror:
            raise W2VError(f"Can't read {name}: {error.strerror}.") from error
        raise W2VError(f"{name} is damaged or cut short ({error}). Copy or download it again.") from error


class _Source(io.RawIOBase):
    """A stream that starts with the bytes already taken from it, and whose failures are W2VErrors."""

    def __init__(self, stream: Any, name: str, head: bytes = b"") -> None:
        self.stream, self.label, self.head = stream, name, head

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if self.head:
            size = min(len(buffer), len(self.head))
            buffer[:size], self.head = self.head[:size], self.head[size:]
            return size
        with _blaming(self.label):
            return self.stream.readinto(buffer)


class _Members(io.RawIOBase):
    """The content of compressed streams that follow one another, as `cat` and parallel compressors leave them.

    The standard library's readers take padding or damage after the first for the end of the file.
    """

    def __init__(self, packed: IO[bytes], start: Callable[[], Any]) -> None:
        self.packed, self.start, self.member = packed, start, start()

    def readinto(self, buffer: Any) -> int:
        while True:
            data = b""
            if self.member.eof:
                data = self.member.unused_data
                while not (data := data.lstrip(b"\0")):
                    if not (data := self.packed.read(_PACKED_BYTES)):
                        return 0
                self.member = self.start()
            elif self.member.needs_input and not (data := self.packed.read(_PACKED_BYTES)):
                raise EOFError("it ends in the middle of a compressed stream")
            if content := self.member.decompress(data, len(buffer)):
                buffer[: len(content)] = content
                return len(content)


def _zstd() -> Any:
    return import_module("compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd")


def _unpacked(packed: IO[bytes], compression: str) -> Any:
    if compression == "gz":
        from xopen import xopen

        return xopen(packed, "rb", format="gz", threads=0)
    if compression == "bz2":
        from bz2 import BZ2Decompressor

        return _Members(packed, BZ2Decompressor)
    if compression == "xz":
        from lzma import FORMAT_XZ, LZMADecompressor

        return _Members(packed, lambda: LZMADecompressor(FORMAT_XZ))
    window = _zstd().DecompressionParameter.window_log_max  # files made with `zstd --long` need more than the default
    return _Members(packed, lambda: _zstd().ZstdDecompressor(options={window: window.bounds()[1]}))


def _open(path: PathLike) -> io.BufferedReader:
    try:
        return Path(path).open("rb")
    except FileNotFoundError:
        raise W2VError(f"{os.fspath(path)} does not exist. Check the name and the current folder.") from None
    except IsADirectoryError:
        raise W2VError(f"{os.fspath(path)} is a folder. Name a file.") from None
    except OSError as error:
        raise W2VError(f"Can't read {os.fspath(path)}: {error.strerror}.") from error


def _open_zip(file: IO[bytes], name: str) -> IO[bytes]:
    import zipfile

    if not file.seekable():
        raise W2VError(f"{name} is a zip archive, which can't be read from a pipe. Name the file, or use `unzip -p`.")
    archive = zipfile.ZipFile(file)
    members = [item for item in archive.infolist() if not item.is_dir() and Path(item.filename).name[:1] != "."]
    if len(members) != 1:
        raise W2VError(
            f"{name} is a zip archive of {len(members)} files, and only an archive of one can be read. "
            "Unpack it, or if it is a document or a spreadsheet, save it as plain text."
        )
    if members[0].flag_bits & 1:
        raise W2VError(f"{name} is protected by a password. Unpack it first.")
    return archive.open(members[0])


@contextmanager
def open_with_source(path: PathLike) -> Iterator[tuple[io.BufferedReader, IO[bytes]]]:
    """The stream of `open_bytes`, and the file under it, whose position tells how much of it has been read."""
    name = display_name(path)
    with ExitStack() as stack:
        with _blaming(name):
            source: Any = sys.stdin.buffer if os.fspath(path) == STDIN else stack.enter_context(_open(path))
            head = source.read(_HEAD_BYTES)
            if source.seekable() and os.fspath(path) != STDIN:
                source.seek(0)
                stream = source
            else:
                stream = io.BufferedReader(_Source(source, name, head))
            if (compression := compression_of(head)) == "zip":
                stream = io.BufferedReader(_Source(stack.enter_context(_open_zip(stream, name)), name))
            elif compression:
                stream = io.BufferedReader(_Source(stack.enter_context(_unpacked(stream, compression)), name))
        yield cast(io.BufferedReader, stream), source


@contextmanager
def open_bytes(path: PathLike) -> Iterator[io.BufferedReader]:
    """The content of a file, or of standard input for "-": plain, gzip, bzip2, xz, zstd, or a zip of one file.

    `read(n)` gives fewer than n bytes only at the end. Only the stream of a plain file can seek.
    """
    with open_with_source(path) as (stream, _):
        yield stream


def read_lines(path: PathLike, errors: str = "strict") -> list[str]:
    """The lines of a small UTF-8 file, without their ends (LF, CRLF or CR). Blank lines keep their places."""
    with open_bytes(path) as stream:
        content = stream.read()
    try:
        if b"\0" in content:  # valid UTF-8, but the mark of UTF-16 or of a binary file
            raise UnicodeDecodeError("utf-8", content, content.index(0), content.index(0) + 1, "null byte")
        text = content.decode("utf-8-sig", errors)
    except UnicodeDecodeError as error:
        line = len(error.object[: error.start + 1].splitlines())
        raise W2VError(
            f"{display_name(path)}, line {line}: this is not UTF-8 text. Save the file as plain text in UTF-8."
        ) from None
    return [line.removesuffix("\n") for line in io.StringIO(text, newline=None)]


@contextmanager
def open_output(path: Path) -> Iterator[BinaryIO]:
    """An `atomic_write` that is compressed if the name says so."""
    check_output(path)
    with atomic_write(path) as file:
        if (suffix := path.suffix.lower()) not in COMPRESSIONS:
            yield file
        elif suffix == ".zst":  # the only one whose checksum is optional
            with _zstd().open(file, "wb", options={_zstd().CompressionParameter.checksum_flag: 1}) as packed:
                yield packed
        else:
            from xopen import xopen

            compression: Any = suffix[1:]
            with xopen(file, "wb", format=compression, threads=0) as packed:
                yield packed
