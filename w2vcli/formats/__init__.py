"""Vector files. Readers go by content, and writers by name. A format's module is imported only when it is used."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from w2vcli.errors import SettingsError
from w2vcli.files import PathLike, atomic_write, check_output
from w2vcli.progress import OnProgress, ignore_progress

if TYPE_CHECKING:
    from w2vcli.vectors import Vectors

FORMATS = ("binary", "text", "glove", "fasttext", "numpy", "projector")


def read_vectors(
    path: PathLike, *, limit: int | None = None, threads: int | None = None, on_progress: OnProgress = ignore_progress
) -> Vectors:
    """Read a vector or model file of any format, or only its first `limit` words."""
    from w2vcli.formats import binary
    from w2vcli.formats.source import drop_repeats, open_source
    from w2vcli.vectors import Vectors

    with open_source(Path(path), on_progress) as source:
        return Vectors(*drop_repeats(source.name, *binary.read(source, limit)))


def choose_format(path: PathLike, format: str | None = None, words: Sequence[str] = ()) -> str:
    """The format to write: `format`, else the one that the name asks for. Refuses words that it can't hold."""
    from w2vcli.formats.names import check_words

    format = format or ("binary" if Path(path).suffix.lower() == ".bin" else "text")
    if format not in FORMATS:
        raise SettingsError(f"--format must be one of {', '.join(FORMATS)}, not {format!r}.")
    check_words(words, format)
    return format


def estimate_size(format: str, words: Sequence[str], dim: int, buckets: int = 0) -> int:
    """An upper bound on the bytes written. `format` may also be "model". Only that and "fasttext" store buckets."""
    from w2vcli.formats.source import encode

    matrices = {"fasttext": 2, "model": 3}.get(format, 1)
    rows = matrices * len(words) + (buckets if matrices > 1 else 0)
    number = 16 if format in ("text", "glove", "projector") else 4
    return 4096 + len(encode("".join(words))) + 16 * len(words) + rows * dim * number


def write_vectors(vectors: Vectors, path: PathLike, format: str | None = None, *, threads: int | None = None) -> None:
    """Write vectors so that `path` is replaced only by a whole file."""
    from w2vcli.formats import binary

    path = Path(path)
    format = choose_format(path, format, vectors.words)
    check_output(path)
    with atomic_write(path) as file:
        binary.write(file, vectors.words, vectors.matrix)
