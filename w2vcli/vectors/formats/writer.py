"""The one way out for vectors: every file is written whole or not at all, and only if it would read back the same."""

from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO

from w2vcli.base.errors import W2VError
from w2vcli.base.files import PathLike
from w2vcli.base.machine import choose_threads
from w2vcli.base.progress import log
from w2vcli.base.settings import MAX_DIM
from w2vcli.base.streams import open_output
from w2vcli.vectors.embeddings import Embeddings
from w2vcli.vectors.formats import binary
from w2vcli.vectors.formats.rows import write_lines
from w2vcli.vectors.formats.targets import choose_format, output_paths
from w2vcli.vectors.model import Model


def write_vectors(
    vectors: Embeddings, path: PathLike, format: str | None = None, *, threads: int | None = None
) -> None:
    """Write vectors so that `path` is replaced only by a whole file. Only fastText's format keeps their n-grams."""
    words, matrix, asked = vectors.words, vectors.matrix, format
    format = choose_format(path, asked, words, vectors.subwords is not None)
    path, threads = Path(path), choose_threads(threads)
    if vectors.subwords and not asked and format != "fasttext":
        log.info(
            "%s can't hold n-grams, so unseen words get no vectors from it. A name ending in .bin keeps them.", path
        )
    if not len(words) or not 1 <= matrix.shape[1] <= MAX_DIM:
        raise W2VError(
            f"A file needs a word or more, of 1 to {MAX_DIM:,} dimensions, and not the shape {matrix.shape}."
        )
    _, *beside = output_paths(path, format)
    if not beside:
        with open_output(path) as file:
            _write_one(file, vectors, format, threads)
        return
    with open_output(beside[0]) as names, open_output(path) as file:  # both are whole before either replaces its file
        write_lines(names, _metadata(words) if format == "projector" else words)
        names.flush()
        if format == "numpy":
            from w2vcli.vectors.formats import arrays

            arrays.write_matrix(file, matrix)
        else:
            from w2vcli.vectors.formats import text

            text.write(file, None, matrix, threads, format)


def write_fasttext(model: Model, path: PathLike) -> None:
    """Write fastText's .bin, with the model's counts, settings and output rows."""
    from w2vcli.vectors.formats import fasttext

    choose_format(path, "fasttext", model.vocabulary.words)
    with open_output(Path(path)) as file:
        fasttext.write(file, model)


def _metadata(words: Sequence[str]) -> Sequence[str]:
    """TensorBoard skips a line that JavaScript finds blank. A second column, which needs titles, fills every line."""
    if all(word.replace("\ufeff", "").strip() for word in words):
        return words
    return ["word\trow", *(f"{word}\t{row}" for row, word in enumerate(words))]


def _write_one(file: BinaryIO, vectors: Embeddings, format: str, threads: int) -> None:
    if format == "binary":
        binary.write(file, vectors.words, vectors.matrix)
    elif format == "fasttext":
        from w2vcli.vectors.formats import fasttext

        fasttext.write_bare(file, vectors)
    elif format == "numpy":
        from w2vcli.vectors.formats import arrays

        arrays.write_archive(file, vectors.words, vectors.matrix)
    else:
        from w2vcli.vectors.formats import text

        text.write(file, vectors.words, vectors.matrix, threads, format)
