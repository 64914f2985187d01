"""The one way in for vectors: whatever the file, it becomes a Model."""

from codecs import BOM_UTF8
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from w2vcli.base.errors import SettingsError, W2VError
from w2vcli.base.files import PathLike
from w2vcli.base.machine import choose_threads
from w2vcli.base.progress import OnProgress, ignore_progress, log
from w2vcli.base.streams import display_name, open_bytes
from w2vcli.vectors.formats import binary
from w2vcli.vectors.formats.detect import detect
from w2vcli.vectors.formats.rows import Matrix, decode, drop_repeats, show
from w2vcli.vectors.formats.source import Source, open_source
from w2vcli.vectors.formats.targets import require_path, word_file
from w2vcli.vectors.model import Model


@dataclass(frozen=True)
class Contents:
    format: str  # one of FORMATS, or "model"
    model: Model  # our own model files are checksummed as a whole, so this can have more words than the limit
    run: dict[str, Any] | None = None  # of a checkpoint
    repeats: list[str] = field(default_factory=list)  # the word of each row that was left out
    word_file: Path | None = None  # where the words were, if not in the file itself


def _from_rows(path: PathLike, format: str, words: list[str], matrix: Matrix, found: Path | None = None) -> Contents:
    words, matrix, repeats = drop_repeats(words, matrix)
    if repeats:
        note = "%s has %s more than once. Each word keeps its first row, which leaves out %d."
        log.info(note, display_name(path), show(repeats[0]), len(repeats))
    return Contents(format, Model.from_rows(words, matrix), repeats=repeats, word_file=found)


def _find_word_file(path: Path, format: str) -> Path | None:
    """The file that we would write beside this one, else that of gensim's or TensorFlow's export for the projector."""
    if not path.is_file():
        return None
    places = [word_file(path, format)]
    if format == "projector" and (path.name.endswith("_tensor.tsv") or path.name == "vectors.tsv"):
        places.append(path.with_name(path.name.removesuffix("tensor.tsv").removesuffix("vectors.tsv") + "metadata.tsv"))
    return next((place for place in places if place and place.is_file()), None)


def _read_word_file(path: Path, format: str) -> list[str]:
    with open_bytes(path) as stream:
        lines = [line for line in stream.read().removeprefix(BOM_UTF8).splitlines() if line.strip(b" \t")]
    if format == "projector" and lines and b"\t" in lines[0]:  # several columns, which then have titles
        lines = [line.partition(b"\t")[0] for line in lines[1:]]
    return list(map(decode, lines))


def _match(name: str, words: list[str], rows: int, where: object, at_least: bool = False) -> None:
    if len(words) < rows or (len(words) > rows and not at_least):
        raise W2VError(f"{name} has {rows:,} rows, but {where} has {len(words):,} words. Each row needs one word.")


def _read_rows(source: Source, format: str, limit: int | None, words_at: Path | None) -> Contents:
    """Read text or a .npy, either of which may keep its words in another file."""
    pair = "numpy" if format == "numpy" else "projector"
    found = words_at or _find_word_file(source.path, pair)
    if format == "numpy":
        from w2vcli.vectors.formats import arrays

        rows, matrix = arrays.read_matrix(source, limit)
    else:
        from w2vcli.vectors.formats import text

        layout, words, matrix = text.read(source, limit, found is not None)
        if layout.named:
            return _from_rows(source.name, layout.format, words, matrix)
        rows = len(matrix)
    if found is None:
        remedy = f"Put them in {word_file(source.path, pair)}, one a line, or name their file to `w2v convert --words`."
        raise source.error("this file holds numbers, and no words", remedy)
    words = _read_word_file(found, pair)
    _match(source.name, words, rows, found, at_least=pair == "projector" and rows == limit)
    return _from_rows(source.name, pair, words[: len(matrix)], matrix, found)


def _is_zip(path: Path) -> bool:
    with suppress(OSError):  # which the reader meets too, and reports
        if path.is_file():
            with path.open("rb") as file:
                return file.read(4) == b"PK\3\4"
    return False


def read_contents(
    path: PathLike,
    *,
    limit: int | None = None,
    whole: bool = False,
    words: PathLike | None = None,
    threads: int | None = None,
    on_progress: OnProgress = ignore_progress,
) -> Contents:
    """Read a file of any format. `whole` keeps the output and fork rows. `words` names the words of a bare matrix."""
    require_path(path)
    if limit is not None and (not hasattr(limit, "__index__") or limit < 1):
        raise SettingsError(f"--limit must be a whole number of at least 1, not {limit!r}.")
    if _is_zip(Path(path)):
        from w2vcli.vectors.formats import arrays

        if archive := arrays.read_archive(Path(path), limit, on_progress):
            names, rows, matrix = archive
            _match(str(path), names, rows, "it")
            return _from_rows(path, "numpy", names[:limit], matrix)
    with open_source(path, on_progress, choose_threads(threads)) as source:
        format = detect(source)
        if format == "binary":
            return _from_rows(path, format, *binary.read(source, limit))
        if format == "model":
            from w2vcli.vectors.formats import model

            return Contents(format, *model.read(source, whole))
        if format == "fasttext":
            from w2vcli.vectors.formats import fasttext

            return Contents(format, fasttext.read(source, limit, whole))
        return _read_rows(source, format, limit, None if words is None else Path(words))


def read_as_model(path: PathLike, *, threads: int | None = None, on_progress: OnProgress = ignore_progress) -> Model:
    """All that a file of any format offers to train from. A plain vector file has input rows alone, and counts of 0."""
    return read_contents(path, whole=True, threads=threads, on_progress=on_progress).model
