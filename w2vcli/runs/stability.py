"""How far neighbors and cosines can be trusted: train on many resamples of a corpus, and see what stays."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextvars import ContextVar
from dataclasses import fields, replace
from itertools import chain
from threading import Event
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from w2vcli.base.errors import SettingsError
from w2vcli.base.machine import choose_threads, usable_memory
from w2vcli.base.options import require_known, require_ranges
from w2vcli.base.progress import OnProgress, Progress, ignore_progress, log
from w2vcli.base.reading import Reading
from w2vcli.base.settings import MAX_WORDS, Settings, require_share
from w2vcli.corpus import Corpus, Source
from w2vcli.runs.findings import MAX_RUNS, RUNS, NeighborShare, PairStability, Stability, WordStability
from w2vcli.runs.inputs import Choice
from w2vcli.runs.resamples import Units, read_units
from w2vcli.training.shape import Shape
from w2vcli.training.start import complete
from w2vcli.training.trainer import Trainer
from w2vcli.vectors.lookup import Word
from w2vcli.vectors.search import DEFAULT_TOP
from w2vcli.vectors.spelling import split_pair
from w2vcli.vectors.vectors import Vectors

STUDENT_T = (1.40, 1.59, 2.56, 2.82, 2.37, 1.96)  # its 97.5th percentile, as a polynomial in 1 ÷ the degrees of freedom
READING = {field.name for field in fields(Reading)} - {"walking"}  # walks are no sample of the data, but made from it
SETTINGS = {field.name for field in fields(Settings)} - {"retain", "freeze"}  # which are for further training

_repeating = ContextVar("repeating", default=False)  # what training has to say, only the whole corpus's run says
log.addFilter(lambda _: not _repeating.get())


class Answers(NamedTuple):
    """What one run says of the words and pairs that it has."""

    neighbors: dict[str, list[str]]
    cosines: dict[tuple[str, str], float]


def _train_all(
    units: Units, settings: Settings, reading: Reading, runs: int, threads: int, on_progress: OnProgress,
    ask: Callable[[Vectors], Answers],
) -> tuple[Vectors, list[Answers]]:  # fmt: skip
    """The vectors of the whole corpus, and each resample's answers.

    Each run takes a thread, which is quicker than sharing one run and repeats exactly, unless memory is short.
    """
    shape = Shape.of(len(units.corpus.vocabulary), settings, settings.buckets * settings.subwords)  # at most
    need = 4 * ((shape.rows + shape.result_rows) * shape.width + len(units.corpus.tokens))
    at_once = max(min(threads, usable_memory() // (2 * need)), 1)
    done, stop = [0.0] * (runs + 1), Event()

    def train(run: int, corpus: Corpus, seed: int) -> Vectors:
        trainer = Trainer(corpus, replace(settings, seed=seed), reading, threads=threads // at_once)
        for result in trainer.slices():
            done[run] = result.done / trainer.total
            if stop.is_set():
                break
        return Vectors.of(trainer.model)

    def answer(run: int) -> Answers:
        _repeating.set(True)
        random = np.random.default_rng([settings.seed % 2**64, run])
        corpus = units.resample(random, reading.min_count)
        if len(corpus.vocabulary) < 2 or len(corpus.tokens) == 2 * corpus.tokens_kept:  # no line has a pair
            return Answers({}, {})
        return ask(train(run, corpus, int(random.integers(2**63))))

    with ThreadPoolExecutor(at_once, "w2v") as pool:
        try:
            whole = pool.submit(lambda: train(0, units.whole(), settings.seed))
            answers = [pool.submit(answer, run) for run in range(1, runs + 1)]
            futures: list[Future[Any]] = [whole, *answers]
            for future in futures:
                waiting = True
                while waiting:
                    waiting = bool(wait([future], 0.2).not_done)
                    on_progress(Progress("training", int(sum(done)), len(done), "runs"))
                future.result()  # a failure ends them all
        finally:
            stop.set()
            pool.shutdown(cancel_futures=True)
    return whole.result(), [future.result() for future in answers]


def _of_word(word: str, whole: Vectors, answers: Sequence[Answers], counts: dict[str, int]) -> WordStability:
    lists = [run.neighbors[word] for run in answers if word in run.neighbors]
    runs = Counter(chain.from_iterable(lists))
    shared = sum(n * (n - 1) for n in runs.values()) / len(lists) / (len(lists) - 1) if len(lists) > 1 else None
    neighbors = [
        NeighborShare(other, n / len(answers), whole.similarity(word, other), counts[other])
        for other, n in runs.items()
    ]
    neighbors.sort(key=lambda neighbor: (-neighbor.share, -neighbor.cosine))
    return WordStability(word, counts[word], len(lists), shared, neighbors)


def _of_pair(pair: tuple[str, str], whole: Vectors, answers: Sequence[Answers]) -> PairStability:
    """Related words have lower cosines in half the text, so the resamples give the interval's width, not its place."""
    cosine, cosines = whole.similarity(*pair), [run.cosines[pair] for run in answers if pair in run.cosines]
    if len(cosines) < 2:
        return PairStability(*pair, cosine, None, None, cosines)
    margin = float(np.polyval(STUDENT_T, 1 / (len(cosines) - 1)) * np.std(cosines, ddof=1))
    return PairStability(*pair, cosine, max(cosine - margin, -1.0), min(cosine + margin, 1.0), cosines)


def _split(pair: tuple[Word, Word] | str, known: Vectors | tuple[()]) -> tuple[Word, Word]:
    if not isinstance(pair, str) and len(pair) != 2:
        raise SettingsError(f'pairs takes pairs of words, as in [("war", "peace")], and {pair!r} is no pair.')
    return split_pair(pair, known, "--pair") if isinstance(pair, str) else pair


def stability(
    corpus: Source,
    words: Word | Iterable[Word] = (),
    pairs: Iterable[tuple[Word, Word] | str] = (),
    *,
    runs: int = RUNS,
    top: int = DEFAULT_TOP,
    resample: str | None = None,
    threads: int | None = None,
    on_progress: OnProgress | None = None,
    **options: Any,
) -> Stability:
    """Train `runs` times on random halves of a corpus, and once on all of it. The corpus is read once.

        found = w2vcli.stability("speeches/", ["war", "tariff"], [("war", "peace")], lowercase=True)

    Each run gives the `top` neighbors of each word, and the cosine of each pair. `resample` is "files", "lines",
    "passages", or "none" to change only the seed. `options` are those of `train` that change the result.
    """
    require_known(options, READING | SETTINGS, "stability")
    require_ranges(SimpleNamespace(runs=runs, top=top), runs=(2, MAX_RUNS), top=(1, MAX_WORDS))
    words, pairs = (
        [words] if isinstance(words, Word) else list(words),
        [pairs] if isinstance(pairs, str) else list(pairs),
    )
    if not words + [_split(pair, ()) for pair in pairs]:
        raise SettingsError("Name the words to check after the corpus, or pairs of them with --pair A:B.")
    given = {name: value for name, value in options.items() if value is not None}
    settings = Settings(**{name: given.pop(name) for name in SETTINGS & given.keys()})
    require_share(settings.sample)
    reading = Choice(corpus, Reading.from_given(given)).suited_to(settings).reading
    threads, progress = choose_threads(threads), on_progress or ignore_progress

    units = read_units(corpus, reading, resample, threads, progress)
    vocabulary = units.corpus.vocabulary
    known = Vectors(vocabulary.words, np.empty((len(vocabulary), 0), np.float32), distinct=True)

    def spelt(word: Word) -> str:
        known[word]  # raises, with suggestions
        return known.words[known.rows([word])[0]]

    names = list(dict.fromkeys(map(spelt, words)))
    couples = list(dict.fromkeys((spelt(a), spelt(b)) for a, b in (_split(pair, known) for pair in pairs)))

    def ask(vectors: Vectors) -> Answers:
        found = vectors.all_neighbors([word for word in names if word in vectors], top, threads=1)
        return Answers(
            {word: [neighbor.word for neighbor in neighbors] for word, neighbors in found},
            {(a, b): vectors.similarity(a, b) for a, b in couples if a in vectors and b in vectors},
        )

    whole, answers = _train_all(units, complete(settings, vocabulary.counts), reading, runs, threads, progress, ask)
    counts = dict(zip(vocabulary.words, vocabulary.counts.tolist(), strict=True))
    of_words = [_of_word(word, whole, answers, counts) for word in names]
    return Stability(runs, top, units.kind, len(units), of_words, [_of_pair(pair, whole, answers) for pair in couples])
