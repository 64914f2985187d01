"""The one way out for vectors: every file is written whole or not at all, and only if it would read back the same."""

from pathlib import Path
from typing import BinaryIO

from w2vcli.errors import W2VError
from w2vcli.formats import binary, output_paths
from w2vcli.formats.rows import write_lines
from w2vcli.settings import MAX_DIM
from w2vcli.streams import open_output
from w2vcli.vectors import Vectors


def write(vectors: Vectors, path: Path, format: str, threads: int) -> None:
    words, matrix = vectors.words, vectors.matrix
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
        write_lines(names, words)
        names.flush()
        if format == "numpy":
            from w2vcli.formats import arrays

            arrays.write_matrix(file, matrix)
        else:
            from w2vcli.formats import text

            text.write(file, None, matrix, threads)


def _write_one(file: BinaryIO, vectors: Vectors, format: str, threads: int) -> None:
    if format == "binary":
        binary.write(file, vectors.words, vectors.matrix)
    elif format == "fasttext":
        from w2vcli.formats import fasttext

        fasttext.write_bare(file, vectors)
    elif format == "numpy":
        from w2vcli.formats import arrays

        arrays.write_archive(file, vectors.words, vectors.matrix)
    else:
        from w2vcli.formats import text

        text.write(file, vectors.words, vectors.matrix, threads, header=format == "text")
