"""Rewriting a file in another format."""

from dataclasses import dataclass
from pathlib import Path

from w2vcli.base.errors import SettingsError, W2VError
from w2vcli.base.files import PathLike, check_output
from w2vcli.base.progress import OnProgress, ignore_progress, log
from w2vcli.vectors.embeddings import Embeddings
from w2vcli.vectors.formats import MATRICES
from w2vcli.vectors.formats.reader import read_contents
from w2vcli.vectors.formats.targets import choose_format, output_paths, require_path
from w2vcli.vectors.formats.writer import write_fasttext, write_vectors


@dataclass(frozen=True)
class Conversion:
    source_format: str
    format: str
    words: int
    dim: int
    files: list[Path]


def convert(
    source: PathLike,
    target: PathLike,
    format: str | None = None,
    *,
    matrix: str = "vectors",
    limit: int | None = None,
    words: PathLike | None = None,
    threads: int | None = None,
    on_progress: OnProgress = ignore_progress,
) -> Conversion:
    """Write the word vectors of `source`, or the words' rows of its "input" or "output" `matrix`, as trained.

    `words` names the words of a bare matrix.
    """
    if matrix not in MATRICES:
        raise SettingsError(f"--matrix must be one of {', '.join(MATRICES)}, not {matrix!r}.")
    require_path(source)
    format = choose_format(target, format)
    files = output_paths(target, format)
    for file in files:
        check_output(file, [source])
    whole = matrix == "output" or format == "fasttext"
    contents = read_contents(source, limit=limit, whole=whole, words=words, threads=threads, on_progress=on_progress)
    if contents.word_file:
        for file in files:
            check_output(file, [contents.word_file])
    elif words is not None:
        raise SettingsError(f"{source} has words of its own. Leave out --words.")

    model = contents.model
    names = model.vocabulary.words[:limit]
    if matrix == "input":
        write_vectors(Embeddings(names, model.input_vectors[: len(names)]), target, format, threads=threads)
    elif matrix == "output":
        if not len(model.output_vectors):
            raise W2VError(
                f"{source} has no output vectors for its words. Only a fastText file or a model saved with "
                "`w2v train --save-model` has them, and only if it was trained with negatives or full softmax."
            )
        write_vectors(Embeddings(names, model.output_vectors[:limit]), target, format, threads=threads)
    elif format == "fasttext" and model.vocabulary.counts.any() and len(names) == len(model.vocabulary):
        write_fasttext(model, target)
    else:
        write_vectors(model.embeddings(limit), target, format, threads=threads)
        if model.subwords and format != "fasttext":
            log.info(
                "The %s format has no n-grams, so unseen words get no vectors. --format fasttext keeps them.", format
            )
    return Conversion(contents.format, format, len(names), model.settings.dim, files)
