"""What Python users call. The commands call it too."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict, Unpack

from w2vcli.base.errors import SettingsError
from w2vcli.base.files import PathLike
from w2vcli.base.options import require_known
from w2vcli.base.phrases import Phrases
from w2vcli.base.progress import OnProgress, ignore_progress
from w2vcli.vectors.spelling import split_pair

if TYPE_CHECKING:
    from w2vcli.corpus import Source
    from w2vcli.corpus.phrases import FoundPhrases
    from w2vcli.evaluation.labels import Labels
    from w2vcli.runs.sessions import SessionReport
    from w2vcli.runs.summary import TrainedVectors
    from w2vcli.runs.tuning import Tuning
    from w2vcli.vectors.vectors import Vectors, Word

TUNING_SECONDS = 60


class ReadingOptions(TypedDict, total=False):
    """The options that say how a corpus is read, with underscores for dashes."""

    column: str | None
    group: str | None
    order: str | None
    date_order: str | None
    lowercase: bool
    drop_punctuation: bool
    words_only: bool
    delimiter: str | None
    normalize: bool | None
    join_lines: bool | None
    plain: bool | None
    encoding: str
    replace_invalid: bool
    max_tokens: int | None
    min_count: int
    max_vocab: int | None
    use_phrases: Phrases | None


class Options(ReadingOptions, total=False):
    """The options of `w2v train` that change the result."""

    phrases: bool
    phrase_threshold: float | None
    phrase_passes: int | None
    connectors: str | None

    graph: bool
    directed: bool | None
    weighted: bool | None
    source: str | None
    target: str | None
    weight: str | None
    hold_out: float
    walks: int
    walk_length: int
    p: float
    q: float

    cbow: bool
    hs: bool
    negative: int
    softmax: bool
    independent_negatives: bool
    negative_exponent: float
    classic: bool
    dim: int
    window: int
    fixed_window: bool
    whole_line: bool
    sample: float
    lr: float
    epochs: int
    shuffle: bool
    row_rates: bool
    weight_decay: float
    bias: bool
    center: bool
    subwords: bool
    min_n: int
    max_n: int
    buckets: int
    retain: bool
    freeze: bool
    reproducible: bool
    seed: int


_GENSIM_NAMES = {
    "vector_size": "dim",
    "size": "dim",
    "sg": "cbow",
    "alpha": "lr",
    "iter": "epochs",
    "ns_exponent": "negative_exponent",
    "max_final_vocab": "max_vocab",
    "max_vocab_size": "max_vocab",
    "shrink_windows": "fixed_window",
    "bucket": "buckets",
    "sentences": "corpus",
    "corpus_file": "corpus",
    "callbacks": "on_progress",
}


def _given(options: Mapping[str, Any], known: type, call: str) -> dict[str, Any]:
    require_known(options, known.__annotations__, call, _GENSIM_NAMES if known is Options else {})
    return {name: value for name, value in options.items() if value is not None}


def _pair(pair: tuple[Word, Word] | str) -> tuple[str, str] | str:
    if isinstance(pair, str):
        split_pair(pair, (), "--watch")  # only a check: which colon parts the words depends on the vocabulary
        return pair
    if len(pair) != 2:
        raise SettingsError(f'watch takes pairs of words, as in [("three", "four")], and {pair!r} is no pair.')
    return str(pair[0]), str(pair[1])


def _start(start_from: PathLike | Vectors | None) -> Path | Vectors | None:
    from w2vcli.vectors.vectors import Vectors

    if isinstance(start_from, Vectors):
        return start_from
    if not isinstance(start_from, str | os.PathLike | None):
        raise SettingsError(f"start_from takes a path or w2v's Vectors, not {start_from!r:.60}.")
    return None if start_from is None else Path(start_from)


def train(
    corpus: Source | None = None,
    output: PathLike | None = None,
    *,
    format: str | None = None,
    keep_old: bool = False,
    vocab: PathLike | None = None,
    start_from: PathLike | Vectors | None = None,
    save_model: PathLike | None = None,
    threads: int | None = None,
    resume: bool = False,
    checkpoint_every: float | None = None,
    log: PathLike | None = None,
    watch: Iterable[tuple[Word, Word] | str] = (),
    ray: str | None = None,
    workers: int | None = None,
    on_progress: OnProgress | None = None,
    **options: Unpack[Options],
) -> TrainedVectors:
    """Train vectors on a path, a list of paths, or any iterable of token lists, which is read only once.

        vectors = w2vcli.train("corpus.txt", dim=200, cbow=True)
        vectors = w2vcli.train([["milk", "bread"], ["bread", "jam"]], min_count=1)
        vectors = w2vcli.train("edges.txt", graph=True, q=0.5)

    Nothing is written unless `output` or `save_model` names a file, and then the run keeps a checkpoint beside it.
    With `keep_old`, an existing `output` stays under a numbered name. `start_from` is the command's `--from`; the other
    keywords are named after their options. Notes go to the logger "w2vcli".
    """
    given = _given(options, Options, "train")

    from w2vcli.runs.outputs import Outputs
    from w2vcli.runs.run import Job, run

    def path(name: PathLike | None) -> Path | None:
        return None if name is None else Path(name)

    job = Job(
        source=corpus,
        options=given,
        outputs=Outputs(path(output), format, keep_old, path(save_model), path(log)),
        vocab=vocab,
        start_from=_start(start_from),
        threads=threads,
        resume=resume,
        checkpoint_every=checkpoint_every,
        watch=[_pair(pair) for pair in watch],
        ray=ray,
        workers=workers,
        on_progress=on_progress or ignore_progress,
    )
    return run(job)


def tune(
    corpus: Source | None = None,
    *,
    seconds: float = TUNING_SECONDS,
    analogies: PathLike | Iterable[PathLike] = (),
    pairs: PathLike | Iterable[PathLike] = (),
    labels: Labels | None = None,
    threads: int | None = None,
    on_progress: OnProgress | None = None,
    **options: Unpack[Options],
) -> Tuning:
    """Search for about `seconds` among the settings that `options` leaves open. The corpus is as for `train`.

        best = w2vcli.tune("events.csv", column="item", group="user", order="time")
        vectors = w2vcli.train("events.csv", column="item", group="user", order="time", **best.options)

    With no evaluation set, it holds out the last items of sessions, or some edges of a graph.
    """
    from w2vcli.evaluation import read_sets
    from w2vcli.evaluation.labels import label_pairs
    from w2vcli.runs import tuning
    from w2vcli.runs.outputs import Outputs
    from w2vcli.runs.run import Job

    given = _given(options, Options, "tune")
    sets = read_sets(*([paths] if isinstance(paths, str | os.PathLike) else paths for paths in (analogies, pairs)))
    job = Job(corpus, given, Outputs(None), threads=threads, on_progress=on_progress or ignore_progress)
    return tuning.tune(job, sets, None if labels is None else label_pairs(labels), seconds)


def find_phrases(
    corpus: Source,
    output: PathLike | None = None,
    *,
    save: PathLike | None = None,
    score: str | None = None,
    threshold: float | Iterable[float] | None = None,
    passes: int | None = None,
    joiner: str | None = None,
    connectors: str | Iterable[str] | None = None,
    threads: int | None = None,
    on_progress: OnProgress | None = None,
    **options: Unpack[ReadingOptions],
) -> FoundPhrases:
    """Find the words that go together in any corpus that `train` takes, or with `use_phrases`, which of those occur.

        phrases = w2vcli.find_phrases("corpus.txt", lowercase=True, connectors="english")
        phrases.apply("The Secretary of State")  # ["the", "secretary_of_state"]

    `output` gets the corpus with them joined, and `save` the phrases. `threshold` is one number, or one for each pass.
    """
    from w2vcli.base.machine import choose_threads
    from w2vcli.base.reading import Reading
    from w2vcli.corpus.collocations import Search
    from w2vcli.corpus.phrases import join_phrases

    reading = Reading.from_given(_given(options, ReadingOptions, "find_phrases"))
    thresholds = None if threshold is None else list(threshold) if isinstance(threshold, Iterable) else [threshold]
    named = {
        "score": score,
        "thresholds": thresholds or None,
        "passes": passes,
        "joiner": joiner,
        "connectors": connectors,
    }
    search = _given(named, Search, "find_phrases")
    if search and reading.use_phrases is not None:
        raise SettingsError("--use-phrases joins saved phrases, and finds none. Drop the options that find them.")
    progress = on_progress or ignore_progress
    return join_phrases(
        corpus, output, reading, Search(**search), threads=choose_threads(threads), save=save, on_progress=progress
    )


def score_sessions(
    vectors: Vectors,
    sessions: Source,
    *,
    trained_on: Source | None = None,
    top: int = 10,
    threads: int | None = None,
    on_progress: OnProgress | None = None,
    **options: Unpack[ReadingOptions],
) -> SessionReport:
    """How well the last item of each session is predicted, by the vectors, by co-occurrence and by popularity.

    The sessions are any corpus that `train` takes, and are read as in training. The baselines are counted in
    `trained_on`, or else in the sessions without their last items. A model that has seen those is trained again.
    """
    from w2vcli.runs.sessions import report_on_sessions

    given = _given(options, ReadingOptions, "score_sessions")
    return report_on_sessions(vectors, sessions, given, trained_on, top, threads, on_progress or ignore_progress)


def load(path: PathLike, *, limit: int | None = None) -> Vectors:
    """Read a vector or model file of any format, compressed or not, or only its first `limit` words."""
    from w2vcli.vectors.vectors import read_vectors

    return read_vectors(path, limit=limit)
