"""Three details that the papers leave out, each changed alone: two matrices, outputs at zero, a deferred update."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from math import isfinite

import numpy as np
from numpy.random import default_rng
from numpy.typing import NDArray

from w2vcli.base.errors import W2VError
from w2vcli.base.jit.simd import LANES
from w2vcli.base.machine import require_memory
from w2vcli.base.progress import OnProgress, Progress, ignore_progress
from w2vcli.base.settings import NEGATIVE, Settings
from w2vcli.bench import inputs, quality
from w2vcli.bench.quality import Score, Spread
from w2vcli.bench.variants import Variant, list_pairs, train_pairs
from w2vcli.corpus import Corpus
from w2vcli.evaluation import Scores, evaluate
from w2vcli.runs.inputs import Choice
from w2vcli.training.algorithm import Algorithm
from w2vcli.training.cpu.workspace import Workspace, aligned_zeros
from w2vcli.training.schedule import PAIRS, START, random_key
from w2vcli.vectors.vectors import Vectors

BASELINE, SHARED, RANDOM, IMMEDIATE = "baseline", "one shared matrix", "random outputs", "immediate update"
VARIANTS = (BASELINE, SHARED, RANDOM, IMMEDIATE)
SAMPLE, RATE = 1e-4, 0.05  # a minute of training goes further with these than with the C program's
BLOCK = 2048  # tokens
CHUNK = 16  # blocks whose pairs are listed at a time, at most
PROBES = 16  # places in the corpus where the loss is measured
MAX_EPOCHS = 10

Pairs = tuple[NDArray[np.int32], NDArray[np.int32]]  # the source words; for each, its target and then its negatives


@dataclass(frozen=True)
class Outcome:
    name: str
    loss_start: Spread
    loss_end: Spread  # both on the same pairs, freshly drawn from the corpus, with the model held still
    scores: dict[str, Score]


@dataclass(frozen=True)
class Verdict:
    words: int
    seeds: int
    epochs: float  # under 1, only the start of the corpus was used
    pairs: int  # in a run, on average
    variants: list[Outcome]


class PairMaker:
    """The pairs and negatives of training, listed in full so that every variant gets the very same."""

    def __init__(self, corpus: Corpus) -> None:
        vocabulary = corpus.vocabulary
        sample = max(SAMPLE, 5 / len(vocabulary))  # a small vocabulary is not thinned
        settings = Settings(classic=True, independent_negatives=True, sample=sample, dim=1)
        self.block = min(BLOCK, len(corpus.tokens) // 100 + 1)
        self.blocks = -(-len(corpus.tokens) // self.block)
        self.space = Workspace(Algorithm(vocabulary, settings.resolved(1)), corpus.tokens, 1, self.block)

    def pairs(self, blocks: Sequence[int], key: int) -> Pairs:
        most = len(blocks) * self.block * 2 * Settings.window
        sources, words, found = np.empty(most, np.int32), np.empty((most, 1 + NEGATIVE), np.int32), 0
        for block in blocks:
            found += list_pairs(self.space.work, self.space.scratch, block, key, sources[found:], words[found:])
        return sources[:found], words[:found]


def new_variant(name: str, words: int, dim: int, seed: int) -> Variant:
    """For one seed, all start from the same input vectors. Random outputs are drawn as the inputs are."""
    matrix = aligned_zeros(2 * words + 1, -(-dim // LANES) * LANES, np.float32)
    random_rows = words * (2 if name == RANDOM else 1)
    matrix[:random_rows, :dim] = (default_rng([seed, 0]).random((random_rows, dim), np.float32) - 0.5) / dim
    return Variant(matrix, 0 if name == SHARED else words, name == IMMEDIATE)


def train(pairs: Pairs, rate: float, variant: Variant) -> None:
    train_pairs(variant, *pairs, rate)


def mean_loss(pairs: Pairs, variant: Variant) -> float:
    sources, words = variant.matrix[pairs[0]], pairs[1]
    scores = np.stack([np.vecdot(sources, variant.matrix[variant.first_output + column]) for column in words.T], 1)
    losses = np.logaddexp(0, scores[:, 1:]).sum(1, where=words[:, 1:] != words[:, :1]) + np.logaddexp(0, -scores[:, 0])
    return float(losses.sum(dtype=np.float64) / max(len(losses), 1))


def _chunks(length: int, total: int) -> Iterator[tuple[int, range, float]]:
    """Runs that add up to `total` blocks, going round a corpus of `length`: the epoch, the blocks, the share done."""
    done, size = 0, max(1, min(CHUNK, total // 100))
    while done < total:
        epoch, start = divmod(done, length)
        stop = min(start + size, length, start + total - done)
        yield epoch, range(start, stop), done / total
        done += stop - start


def check_claims(
    choice: Choice, seeds: int, pairs: int, threads: int, on_progress: OnProgress = ignore_progress
) -> Verdict:
    """Train each variant from each seed on about `pairs` pairs. Each model has one thread, so the figures repeat."""
    sets, corpus = quality.standard_sets(), inputs.read(choice, on_progress)
    maker, words, dim = PairMaker(corpus), corpus.vocabulary.words, Settings.dim
    length = maker.blocks
    require_memory(4 * (2 * len(VARIANTS) + 2) * len(words) * (dim + LANES), "This experiment", "Set --max-vocab.")
    trial = min(length, 8 * CHUNK)
    if len(words) < 2 or not (found := len(maker.pairs(range(trial), 0)[0])):
        raise W2VError("The corpus has no pair of different words to train on. Use more text, or lower --min-count.")
    total = max(1, min(round(pairs * trial / found), MAX_EPOCHS * length))

    losses, trained = np.zeros((2, len(VARIANTS), seeds)), 0
    scores: list[list[Scores]] = [[] for _ in VARIANTS]
    with ThreadPoolExecutor(threads) as pool:
        for seed in range(seeds):
            variants = [new_variant(name, len(words), dim, seed) for name in VARIANTS]
            places = range(0, min(length, total), -(-min(length, total) // PROBES))
            probe = partial(mean_loss, maker.pairs(places, random_key(seed, START)))
            losses[0, :, seed] = list(pool.map(probe, variants))
            running: Iterator[None] = iter(())
            for epoch, blocks, done in _chunks(length, total):
                chunk = maker.pairs(blocks, random_key(seed, PAIRS, epoch))  # while the one before is trained
                list(running)
                running = pool.map(partial(train, chunk, RATE * (1 - done)), variants)
                trained += len(chunk[0])
                on_progress(Progress("training", int((seed + done) * total), seeds * total, "blocks"))
            list(running)
            losses[1, :, seed] = list(pool.map(probe, variants))
            for name, variant, own, loss in zip(VARIANTS, variants, scores, losses[1, :, seed], strict=True):
                if not isfinite(loss):
                    raise W2VError(f"The variant '{name}' diverged on this corpus. Use more varied text.")
                own.append(evaluate(Vectors(words, variant.matrix[: len(words), :dim]), sets))
            del variants, variant

    outcomes = [
        Outcome(name, Spread.of(first), Spread.of(last), quality.summarise(own))
        for name, first, last, own in zip(VARIANTS, *losses.tolist(), scores, strict=True)
    ]
    return Verdict(len(words), seeds, total / length, trained // seeds, outcomes)
