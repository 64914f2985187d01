"""What Python users call. The commands call it too."""

from __future__ import annotations

from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict, Unpack

from w2vcli.base.errors import SettingsError
from w2vcli.base.files import PathLike
from w2vcli.base.progress import OnProgress, ignore_progress
from w2vcli.vectors.spelling import split_pair

if TYPE_CHECKING:
    from w2vcli.corpus import Source
    from w2vcli.runs.summary import TrainedVectors
    from w2vcli.vectors.vectors import Vectors, Word


class Options(TypedDict, total=False):
    """The options of `w2v train` that change the result, with underscores for dashes."""

    lowercase: bool
    drop_punctuation: bool
    words_only: bool
    delimiter: str | None
    normalize: bool | None
    encoding: str
    replace_invalid: bool
    max_tokens: int | None
    min_count: int
    max_vocab: int | None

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
    center: bool
    subwords: bool
    min_n: int
    max_n: int
    buckets: int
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


def _pair(pair: tuple[Word, Word] | str) -> tuple[str, str] | str:
    if isinstance(pair, str):
        split_pair(pair, (), "--watch")  # only a check: which colon parts the words depends on the vocabulary
        return pair
    if len(pair) != 2:
        raise SettingsError(f'watch takes pairs of words, as in [("three", "four")], and {pair!r} is no pair.')
    return str(pair[0]), str(pair[1])


def train(
    corpus: Source | None = None,
    output: PathLike | None = None,
    *,
    format: str | None = None,
    keep_old: bool = False,
    vocab: PathLike | None = None,
    start_from: PathLike | None = None,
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

    Nothing is written unless `output` or `save_model` names a file, and then the run keeps a checkpoint beside it.
    With `keep_old`, an existing `output` stays under a numbered name. `start_from` is the command's `--from`; the other
    keywords are named after their options. Notes go to the logger "w2vcli".
    """
    for name in options.keys() - Options.__annotations__.keys():
        near = [_GENSIM_NAMES[name]] if name in _GENSIM_NAMES else get_close_matches(name, Options.__annotations__, 1)
        raise SettingsError(f"train() has no option {name!r}." + "".join(f" Look at {ours!r}." for ours in near))

    from w2vcli.runs.outputs import Outputs
    from w2vcli.runs.run import Job, run

    def path(name: PathLike | None) -> Path | None:
        return None if name is None else Path(name)

    job = Job(
        source=corpus,
        options={name: value for name, value in options.items() if value is not None},
        outputs=Outputs(path(output), format, keep_old, path(save_model), path(log)),
        vocab=vocab,
        start_from=path(start_from),
        threads=threads,
        resume=resume,
        checkpoint_every=checkpoint_every,
        watch=[_pair(pair) for pair in watch],
        ray=ray,
        workers=workers,
        on_progress=on_progress or ignore_progress,
    )
    return run(job)


def load(path: PathLike, *, limit: int | None = None) -> Vectors:
    """Read a vector or model file of any format, compressed or not, or only its first `limit` words."""
    from w2vcli.vectors.vectors import read_vectors

    return read_vectors(path, limit=limit)
