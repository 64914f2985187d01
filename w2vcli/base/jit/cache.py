"""Where compiled kernels are kept.

Numba's own cache notices edits only to the file of the cached function, fails where nothing is writable, lets two
processes mix up their entries, and runs a damaged one. Here each entry is a file of its own, with a checksum, and its
name depends on every source file that the kernel could have taken code or a constant from.
"""

import functools
import re
import sys
from contextlib import suppress
from pathlib import Path

import xxhash

from w2vcli.base.errors import W2VError
from w2vcli.base.files import atomic_write, cache_folder
from w2vcli.base.progress import log

_ROOT = Path(__file__).parents[3]
_IMPORT = re.compile(rb"\nfrom (w2vcli[\w.]*) import ([^(\n]+|\([^)]+)")
_CHECKSUM_BYTES = 8


def _file_of(module: str) -> Path | None:
    place = _ROOT.joinpath(*module.split("."))
    return next((path for path in (place.with_suffix(".py"), place / "__init__.py") if path.is_file()), None)


@functools.cache
def _read(module: str) -> tuple[bytes, list[str]]:
    """The hash of one of our modules, and those of ours that it imports. Any other name has neither."""
    path = _file_of(module)
    if not path or module == __name__:  # nothing that this module imports is compiled
        return b"", []
    source, imported = path.read_bytes(), []
    for package, names in _IMPORT.findall(source):
        imported.append(parent := package.decode())
        if _ROOT.joinpath(*parent.split(".")).is_dir():
            imported += [f"{parent}.{name}" for name in re.findall(r"\w+", names.decode())]
    return xxhash.xxh3_128_digest(source), imported


@functools.cache
def hash_sources(module: str) -> str:
    """Of a module, and of all that it imports from this package, however indirectly."""
    modules = [module]
    for name in modules:
        modules += [other for other in dict.fromkeys(_read(name)[1]) if other not in modules]
    return xxhash.xxh3_128_hexdigest(b"".join(_read(name)[0] for name in modules))


def folder() -> Path:
    return cache_folder() / "kernels"


def entry(name: str, *facts: object) -> Path:
    """The file for a kernel. `facts` are all else that its machine code depends on."""
    return folder() / f"{name}.{xxhash.xxh3_64_hexdigest(repr((sys.version, facts)).encode())}"


@functools.cache
def _announce_compiling() -> None:
    log.info("Compiling the kernels of this job for this CPU. They are kept, so it starts at once next time.")


def load(path: Path) -> bytes | None:
    """None if the entry is missing or damaged."""
    with suppress(OSError):
        stored = path.read_bytes()
        if xxhash.xxh3_64_digest(content := stored[_CHECKSUM_BYTES:]) == stored[:_CHECKSUM_BYTES]:
            return content
    _announce_compiling()
    return None


def save(path: Path, content: bytes) -> None:
    with suppress(OSError, W2VError):  # with nowhere to write, the next run compiles again
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(path) as file:
            file.write(xxhash.xxh3_64_digest(content) + content)
