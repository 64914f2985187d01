"""A vector for each line, row or file of text."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from w2vcli.base.errors import SettingsError, W2VError
from w2vcli.base.files import PathLike
from w2vcli.base.machine import choose_threads
from w2vcli.base.options import require_known, spelt
from w2vcli.base.progress import OnProgress, ignore_progress, log
from w2vcli.base.reading import TOKENISING, Reading
from w2vcli.base.settings import Settings
from w2vcli.corpus import Source, file_names
from w2vcli.corpus.averages import averages, word_table
from w2vcli.corpus.collocations import IdText, Search
from w2vcli.corpus.documents import OWN_IDS, column_names, file_documents, path_names, scan_documents, text_documents
from w2vcli.corpus.reader import scan_corpus
from w2vcli.corpus.store import IdStore
from w2vcli.runs.outputs import Outputs
from w2vcli.vectors.formats.rows import show
from w2vcli.vectors.queries import Floats
from w2vcli.vectors.vectors import Vectors, read_vectors

READING_OPTIONS = (*TOKENISING, "normalize", "use_phrases", "column", "plain", "encoding", "replace_invalid")


@dataclass(frozen=True)
class Summary:
    """What was read, and how much of it had vectors."""

    documents: int
    per: str  # "line", "row", "file" or "text"
    empty: int  # documents with no known word, whose vectors are zeros
    tokens: int  # a phrase counts as one
    tokens_known: int
    dim: int
    output: str | None
    format: str | None


class DocumentVectors(Vectors):
    """A row for each document, in order. `words` are their ids."""

    summary: Summary


def _reading(vectors: Vectors, options: dict[str, Any], phrases: bool) -> Reading:
    """The vectors' tokenising, changed by the options given. Lines are never joined, since each is a document."""
    require_known(options, READING_OPTIONS, "embed")
    given = {name: value for name, value in options.items() if value is not None} | {"join_lines": False}
    if "use_phrases" in given:
        return Reading.from_given(given)
    trained = vectors.reading
    given = {"normalize": trained.normalize, "use_phrases": trained.use_phrases if phrases else None} | given
    return Reading(**trained.changed_by(given))


def _unit(corpus: Any, texts: Any, per: str | None, reading: Reading, files: list[str]) -> str:
    """What a document is."""
    if (corpus is None) == (texts is None):
        raise SettingsError("Give either a corpus, as `train` takes it, or texts=[...] with a string a document.")
    if per not in (None, "line", "file"):
        raise SettingsError(f"--per must be line or file, not {per!r}.")
    if texts is not None and (per or reading.column is not None):
        raise SettingsError("Each of the texts is a document. Leave out per and column.")
    if per == "file" and (reading.column is not None or not files):
        raise SettingsError("--per file takes files of plain text. With a table, each row is a document: leave it out.")
    if reading.column is not None or texts is not None:
        return "row" if texts is None else "text"
    return per or ("file" if any(Path(name).is_dir() for name in _named(corpus, files)) else "line")


def _named(corpus: Any, files: list[str]) -> list[Path]:
    return list(map(Path, corpus if isinstance(corpus, list | tuple) else [corpus])) if files else []


def _describe(reading: Reading) -> str:
    options = [spelt(name, value) for name, value in asdict(reading.tokenising).items() if value and name in TOKENISING]
    phrases = f", looking for {len(reading.use_phrases):,} phrases" if reading.use_phrases else ""
    return (f"read with {' '.join(options)}" if options else "split at spaces") + phrases


def _without_spacers(parts: Iterable[Floats], names: list[str]) -> Iterator[Floats]:
    """Leave out the rows with neither an id nor a known word, such as a spreadsheet's empty ones."""
    has_id, done = np.array(list(map(bool, names))), 0
    for means in parts:
        kept = has_id[done : done + len(means)]
        for row in np.flatnonzero(means.any(axis=1) & ~kept):
            raise W2VError(f"Row {done + row + 1:,} has text, but no id. {OWN_IDS}")
        done += len(means)
        yield means[kept]
    log.info(f"Left out {np.count_nonzero(~has_id):,} of the {done:,} rows, which have neither an id nor a known word.")


def embed(
    vectors: Vectors | PathLike,
    corpus: Source | None = None,
    output: PathLike | None = None,
    *,
    texts: Iterable[str] | None = None,
    per: str | None = None,
    id_column: str | None = None,
    weighted: bool = True,
    phrases: bool = True,
    format: str | None = None,
    keep_old: bool = False,
    threads: int | None = None,
    on_progress: OnProgress | None = None,
    **options: Any,
) -> DocumentVectors:
    """A vector for each line, row, file or token list of a corpus that `train` would take, or for each of `texts`.

        documents = w2vcli.embed(vectors, "reviews.csv", column="text", id_column="id")
        matrix = w2vcli.embed(vectors, texts=["A first text.", "Another."]).matrix

    Text is tokenised as in training, unless `options` (READING_OPTIONS) say otherwise. With `keep_old`, an existing
    `output` stays under a numbered name. The other keywords are named after the options of `w2v embed`.
    """
    source = () if corpus is None else corpus
    threads, progress, files = choose_threads(threads), on_progress or ignore_progress, file_names(source)
    outputs = Outputs(None if output is None else Path(output), format, keep_old)
    stored = [] if isinstance(vectors, Vectors) else [Path(vectors)]
    outputs.check_paths(Settings(), [*files, *_named(corpus, files), *stored])
    if not isinstance(vectors, Vectors):
        vectors = read_vectors(vectors, threads=threads, on_progress=progress)
    reading = _reading(vectors, options, phrases)
    per = _unit(corpus, texts, per, reading, files)
    if id_column is not None and per != "row":
        raise SettingsError("--id-column names the rows of a table. Name the column of text with --column too.")
    names = path_names(files) if per == "file" else None
    if id_column is not None:
        names = column_names(corpus, files, str(id_column), reading, threads)
    named = list(filter(None, names or ()))
    outputs.settle_format(named)

    near = next(iter(outputs.files), None)
    with IdStore(near) as ids, IdStore(near) as numbers:
        if per == "file":
            scan = scan_documents(file_documents(files, reading, progress), reading, threads, ids)
        elif texts is not None:
            scan = scan_documents(text_documents(texts, reading), reading, threads, ids)
        else:
            scan = scan_corpus(source, reading, threads, ids.append, progress, blank_lines=True, files=files)
        ids.rewrite(scan.word_ids.take)
        text = IdText(scan.lexicon, ids, progress)
        if reading.use_phrases:
            text.join_phrases(reading, Search())
        table, counts = word_table(vectors, text.lexicon, weighted), text.lexicon.counts
        tokens, known = int(counts[1:].sum()), int(counts[table.places >= 0].sum())
        if not known:
            raise W2VError(
                f"No word of the text has a vector, when it is {_describe(reading)}. Check the vectors, or say how "
                "to read it, with --lowercase, --drop-punctuation or --delimiter."
            )
        filled, parts = [], averages(text.chunks("embedding"), table)
        for means in _without_spacers(parts, names) if names and len(named) < len(names) else parts:
            numbers.append(means.ravel().view(np.int32))  # which keeps many on a disk
            filled.append(means.any(axis=1))
        matrix, empty = numbers.array().view(np.float32).reshape(-1, vectors.dim), ~np.concatenate(filled)

    documents = DocumentVectors(named or list(map(str, range(1, len(matrix) + 1))), matrix, distinct=True)
    log.info("The text was %s. Of its tokens, %.1f%% have a vector.", _describe(reading), 100 * known / tokens)
    if empty.any():
        first = show(documents.words[int(empty.argmax())])
        log.info(f"No word is known in {empty.sum():,} of the {len(empty):,} {per}s, such as {first}. Those get zeros.")
    outputs.write_vectors(documents, threads)
    written = str(output) if outputs.vectors else None
    documents.summary = Summary(len(matrix), per, int(empty.sum()), tokens, known, vectors.dim, written, outputs.format)
    return documents
