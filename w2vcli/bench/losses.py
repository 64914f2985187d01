"""Full softmax, the Huffman tree and negative sampling: the same pairs, the production kernels, one thread."""

import math
import sys
import time
from bisect import bisect_left
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from w2vcli.base.errors import W2VError
from w2vcli.base.progress import OnProgress, Progress, ignore_progress, log
from w2vcli.base.settings import Settings
from w2vcli.bench import PAIRS, inputs
from w2vcli.corpus import LINE_END, Corpus
from w2vcli.runs.inputs import Choice
from w2vcli.training.algorithm import Algorithm
from w2vcli.training.cpu.engines import Hogwild
from w2vcli.training.schedule import Schedule, Slice
from w2vcli.training.start import randomise
from w2vcli.vectors.vocabulary import Vocabulary

SOFTMAX, TREE, NEGATIVES = "full softmax", "hierarchical softmax", "negative sampling"
_CLASSIC = Settings(classic=True, sample=0, epochs=1)
LOSSES = {SOFTMAX: replace(_CLASSIC, softmax=True), TREE: replace(_CLASSIC, hs=True), NEGATIVES: _CLASSIC}

PARTS = 20  # the pairs are trained in this many blocks, and the losses are those of the last
SECONDS = 25  # for the whole experiment, unless the number of pairs is given
LEAST_SECONDS = 3  # for full softmax, however long reading and compiling took
GROWTH_ROWS = 2e7  # for each point of its growth, full softmax gets the pairs that touch this many rows
SEARCHED = 1_000_000  # tokens, for the first pairs
TIMED_SECONDS = 0.1  # a trial is repeated until it has been timed for this long, or for four times that with its resets
EMPTY_CALLS = 7

# This thread's own time leaves out what other programs take. On Windows it moves only every 16 ms.
_clock = time.perf_counter if sys.platform == "win32" else time.thread_time


class NoPairsError(W2VError):
    """No two words share a line."""


@dataclass(frozen=True)
class Cost:
    name: str
    seconds: float
    pairs_per_second: float
    rows_per_pair: float
    loss_start: float  # the untrained model's, on the last pairs
    loss_end: float  # on those same pairs, when training reaches them
    speedup: float  # over full softmax
    projected_pass_seconds: float  # one epoch on one thread, without subsampling


@dataclass(frozen=True)
class Growth:
    """What a pair costs with only the most frequent `words`, by loss."""

    words: int
    seconds_per_pair: dict[str, float]
    rows_per_pair: dict[str, float]


@dataclass(frozen=True)
class Comparison:
    words: int
    dim: int
    pairs: int
    projected_pass_pairs: int
    losses: list[Cost]
    growth: list[Growth]


@dataclass(frozen=True)
class Sample:
    """Tokens, and the random key that fixes their windows. Every loss sees the same pairs in them."""

    tokens: NDArray[np.int32]
    key: int


class Trial:
    """A model and the production engine, for one sample."""

    def __init__(self, algorithm: Algorithm, sample: Sample) -> None:
        self.algorithm, self.key = algorithm, sample.key
        schedule = Schedule(algorithm.settings, len(sample.tokens), -(-len(sample.tokens) // PARTS), 1)
        self.engine = Hogwild(algorithm, sample.tokens, schedule, 1, 1)
        self.blocks = np.arange(schedule.blocks)

    def reset(self) -> None:
        randomise(self.engine.matrix, self.algorithm.shape, self.algorithm.settings)

    def train(self, blocks: NDArray[np.int64], learn: bool = True) -> tuple[float, float, int]:
        """The seconds, summed loss and pairs. The rate stays at its start, as it does early in a long run."""
        turns = Slice(0, self.key, blocks, np.full(len(blocks), self.algorithm.settings.lr if learn else 0.0), 0)
        began = _clock()
        loss, _, pairs = self.engine.train(turns).tolist()
        return _clock() - began, loss, int(pairs)

    def rows_per_pair(self) -> float:
        """Untrained, each yes-or-no decision costs ln 2, so the loss counts the rows that the kernel touched."""
        if self.algorithm.settings.softmax:
            return self.algorithm.shape.words
        self.reset()
        _, loss, pairs = self.train(self.blocks, learn=False)
        return loss / pairs / math.log(2)

    def seconds_per_pair(self) -> float:
        """From one call for all blocks, less the time of an empty call: Python's share.

        The fastest of the repeats counts, since whatever else the machine does can only add time.
        """
        times: list[float] = []
        overheads: list[float] = []
        until = _clock() + 4 * TIMED_SECONDS
        while not times or (sum(times) < TIMED_SECONDS and _clock() < until):
            self.reset()  # this clears the caches, and the empty calls bring Python's code back
            overheads += [self.train(self.blocks[:0])[0] for _ in range(EMPTY_CALLS)]
            seconds, _, pairs = self.train(self.blocks)
            times.append(seconds)
        return max(min(times) - min(overheads), min(times) / 10) / pairs


def _algorithm(vocabulary: Vocabulary, settings: Settings) -> Algorithm:
    return Algorithm(vocabulary, settings.resolved(int(vocabulary.counts.sum())))


def first_pairs(corpus: Corpus, wanted: int, words: int) -> tuple[Sample, int]:
    """The start of the corpus, cut after `wanted` pairs of its most frequent `words`, and how many it really has."""
    tokens = corpus.tokens[: SEARCHED + 2 * wanted]
    tokens = tokens[tokens < words]
    places = np.flatnonzero((tokens[:-1] != LINE_END) & (tokens[1:] != LINE_END))[:wanted]  # each makes two pairs
    if not len(places):
        raise NoPairsError("No line at the start of the corpus has two words of the vocabulary. Use running text.")
    tokens = tokens[: places[-1] + 2]
    counter = _algorithm(Vocabulary(["a", "b"], np.ones(2, np.int64)), replace(_CLASSIC, hs=True, dim=1))

    def cut(key: int, length: int) -> Sample:
        return Sample(np.append(tokens[:length], np.int32(LINE_END)), key)

    def count(key: int, length: int) -> int:
        trial = Trial(counter, Sample(np.minimum(cut(key, length).tokens, 0), key))
        return trial.train(trial.blocks, learn=False)[2]

    for key in range(50):  # a token adds several pairs, so only some keys give the very number
        length = bisect_left(range(len(tokens)), wanted, lo=2, key=partial(count, key))
        if (pairs := count(key, length)) <= wanted:
            break
    return cut(key, length), pairs


def _growth(corpus: Corpus, words: int) -> Growth:
    vocabulary = Vocabulary(corpus.vocabulary.words[:words], corpus.vocabulary.counts[:words])
    many, few = (first_pairs(corpus, pairs, words)[0] for pairs in (PAIRS, max(30, int(GROWTH_ROWS / (words + 1000)))))
    seconds, rows = {}, {}
    for name, settings in LOSSES.items():
        trial = Trial(_algorithm(vocabulary, settings), few if settings.softmax else many)
        seconds[name], rows[name] = trial.seconds_per_pair(), trial.rows_per_pair()
    return Growth(words, seconds, rows)


def _train(name: str, trial: Trial, pairs: int, on_progress: OnProgress) -> tuple[float, float, float, float]:
    """The seconds, the rows a pair, and the loss at the start and the end."""
    rows = trial.rows_per_pair()
    trial.reset()
    seconds, done, losses = 0.0, 0, {}
    for block in trial.blocks:
        took, loss, count = trial.train(trial.blocks[block : block + 1])
        seconds, done = seconds + took, done + count
        if count:
            losses[int(block)] = loss / count
        on_progress(Progress(name, done, pairs, "pairs"))
    last = max(losses)
    trial.reset()
    _, loss, count = trial.train(trial.blocks[last : last + 1], learn=False)
    if seconds < 3 * TIMED_SECONDS:
        seconds = trial.seconds_per_pair() * pairs
    return seconds, rows, loss / count, losses[last]


def compare_losses(choice: Choice, pairs: int | None = None, on_progress: OnProgress = ignore_progress) -> Comparison:
    """With no number of `pairs`, all three losses get fewer than usual if full softmax would take too long."""
    deadline = time.perf_counter() + SECONDS
    corpus = inputs.read(choice, on_progress)
    words = len(corpus.vocabulary)
    if words < 2:
        raise W2VError("The vocabulary has only one word, so there is nothing to predict. Lower --min-count.")
    smaller = [size for power in range(2, 9) for size in (10**power, 3 * 10**power) if 1.5 * size < words]
    growth = []
    for size in smaller[:: 1 if len(smaller) < 8 else 2]:
        on_progress(Progress("growing the vocabulary", size, words, "words"))
        with suppress(NoPairsError):
            growth.append(_growth(corpus, size))
    growth.append(_growth(corpus, words))

    if pairs is None:
        affordable = max(deadline - time.perf_counter(), LEAST_SECONDS) / growth[-1].seconds_per_pair[SOFTMAX]
        pairs = min(PAIRS, max(100, int(float(f"{affordable:.1e}"))))
        if pairs < PAIRS:
            log.info(
                f"Full softmax over {words:,} words has time for {pairs:,} pairs here, so all three losses get "
                f"that many. To wait for more, add --pairs {PAIRS}."
            )
    sample, pairs = first_pairs(corpus, pairs, words)
    pass_pairs = round(pairs * corpus.tokens_kept / np.count_nonzero(sample.tokens != LINE_END))
    costs: list[Cost] = []
    for name, settings in LOSSES.items():
        seconds, *figures = _train(name, Trial(_algorithm(corpus.vocabulary, settings), sample), pairs, on_progress)
        rows, start, end = figures
        speedup = costs[0].seconds / seconds if costs else 1.0
        costs.append(Cost(name, seconds, pairs / seconds, rows, start, end, speedup, seconds * pass_pairs / pairs))
    return Comparison(words, _CLASSIC.dim, pairs, pass_pairs, costs, growth)
