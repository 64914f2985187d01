"""What a name asks to be written: its format, its files, and their size."""

import os
from collections.abc import Sequence
from pathlib import Path

from w2vcli.base.errors import SettingsError, W2VError
from w2vcli.base.files import PathLike, is_stream
from w2vcli.base.streams import COMPRESSIONS
from w2vcli.vectors.buckets import SHARED_ROWS
from w2vcli.vectors.formats import FORMATS, TABLE_SEPARATORS
from w2vcli.vectors.formats.names import check_words
from w2vcli.vectors.formats.rows import encode

_BY_SUFFIX = {".bin": "binary", ".npy": "numpy", ".npz": "numpy", ".csv": "csv", ".tsv": "tsv"}
_WORD_FILES = {"projector": (".tsv", ".metadata.tsv"), "numpy": (".npy", ".words.txt")}


def require_path(path: object) -> None:
    if not isinstance(path, str | os.PathLike):
        raise W2VError(f'A vector file is named by its path, or by "-" for a standard stream, not by {path!r:.80}.')


def _uncompressed(path: PathLike) -> Path:
    path = Path(path)
    return path.with_suffix("") if path.suffix.lower() in COMPRESSIONS else path


def choose_format(path: PathLike, format: str | None = None, words: Sequence[str] = (), subwords: bool = False) -> str:
    """The format to write: `format`, else the one that the name asks for. Refuses words that it can't hold.

    With `subwords`, a .bin is fastText's, which keeps them.
    """
    require_path(path)
    named = _BY_SUFFIX.get(_uncompressed(path).suffix.lower(), "text")
    format = format or ("fasttext" if subwords and named == "binary" else named)
    if format not in FORMATS:
        raise SettingsError(f"--format must be one of {', '.join(FORMATS)}, not {format!r}.")
    if format == "numpy" and _uncompressed(path) != Path(path):
        raise SettingsError(f"NumPy can't open a compressed file. Name it {_uncompressed(path).stem}.npy or .npz.")
    if len(output_paths(path, format)) > 1 and (is_stream(Path(path)) or Path(path).parent == Path("/dev")):
        raise SettingsError(f"The {format} format is two files, and can't go to {path}. Name a file.")
    check_words(words, format)
    return format


def word_file(path: PathLike, format: str) -> Path | None:
    """Where the words go, for a format that keeps them in a second file."""
    path = _uncompressed(path)
    if format not in _WORD_FILES:
        return None
    usual, suffix = _WORD_FILES[format]
    return path.parent / (path.name.removesuffix(usual) + suffix)


def output_paths(path: PathLike, format: str) -> list[Path]:
    """Every file that writing to `path` replaces."""
    beside = None if format == "numpy" and Path(path).suffix.lower() == ".npz" else word_file(path, format)
    return [Path(path), beside] if beside else [Path(path)]


def estimate_size(format: str, words: Sequence[str], dim: int, buckets: int = 0) -> int:
    """An upper bound on the bytes written. `format` may also be "model". Only that and "fasttext" store buckets."""
    matrices = {"fasttext": 2, "model": 3}.get(format, 1)
    rows = matrices * len(words) + (buckets if matrices > 1 else 0) + (format in TABLE_SEPARATORS)
    listed = 8 * buckets + 4 * dim * min(buckets, SHARED_ROWS) if format == "model" else 0
    number = 16 if format in ("text", "glove", "projector", *TABLE_SEPARATORS) else 4
    spelling = {"model": 6, "numpy": 4, "csv": 2, "tsv": 2}.get(format, 1)  # JSON's escapes, UTF-32, and quotes
    return 4096 + spelling * len(encode("".join(words))) + 16 * len(words) + rows * dim * number + listed
