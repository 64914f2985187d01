"""Three details that the papers leave out, each changed alone: two matrices, outputs at zero, a deferred update."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from math import isfinite

import numpy as np
from numpy.random import Generator, default_rng
from numpy.typing import NDArray

from w2vcli.bench import inputs, quality
from w2vcli.bench.quality import Score, Spread
from w2vcli.corpus import LINE_END, Corpus
from w2vcli.errors import W2VError
from w2vcli.evaluation import Scores, evaluate
from w2vcli.formats.vocabulary import Choice
from w2vcli.kernels.simd import LANES
from w2vcli.kernels.variants import Variant, train_pairs
from w2vcli.machine import require_memory
from w2vcli.progress import OnProgress, Progress, ignore_progress
from w2vcli.sampling import alias_table, keep_probabilities, negative_probabilities
from w2vcli.settings import CLASSIC, NEGATIVE, Settings
from w2vcli.training.workspace import aligned_zeros
from w2vcli.vectors import Vectors

BASELINE, SHARED, RANDOM, IMMEDIATE = "baseline", "one shared matrix", "random outputs", "immediate update"
VARIANTS = (BASELINE, SHARED, RANDOM, IMMEDIATE)
SAMPLE, RATE = 1e-4, 0.05  # a minute of training goes further with these than with the C program's
CHUNK = 1 << 15  # tokens whose pairs are listed at a time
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
    """The C program's pairs and negatives, listed in full so that every variant gets the very same."""

    def __init__(self, corpus: Corpus) -> None:
        counts = corpus.vocabulary.counts
        kept = keep_probabilities(counts, max(SAMPLE, 5 / len(counts)))  # a small vocabulary is not thinned
        self.tokens, self.keep = corpus.tokens, np.append(kept, 1)  # the last is LINE_END's
        self.thresholds, self.others = alias_table(
            negative_probabilities(counts, CLASSIC["negative_exponent"])
        ).T.copy()

    def pairs(self, start: int, stop: int, random: Generator) -> Pairs:
        tokens = self.tokens[start:stop]
        tokens = tokens[random.random(len(tokens)) < self.keep[tokens]]
        lines, radii = np.cumsum(tokens == LINE_END), random.integers(Settings.window, size=len(tokens)) + 1
        offsets = np.delete(np.arange(-Settings.window, Settings.window + 1), Settings.window)
        centres, which = np.nonzero((abs(offsets) <= radii[:, None]) & (tokens != LINE_END)[:, None])
        contexts = (centres + offsets[which]).clip(-1, len(tokens))
        inside = (np.append(np.where(tokens == LINE_END, -1, lines), -1)[contexts]) == lines[centres]
        centres, contexts = centres[inside], contexts[inside]
        drawn = random.integers(len(self.others), size=(len(centres), 1 + NEGATIVE), dtype=np.int32)
        stays = random.integers(2**32, size=drawn.shape, dtype=np.uint32) <= self.thresholds.take(drawn)
        words = np.where(stays, drawn, self.others.view(np.int32).take(drawn))
        words[:, 0] = tokens[centres]
        return tokens[contexts], words

    def probe(self, length: int, random: Generator) -> Pairs:
        """Pairs from all over the first `length` tokens."""
        size = -(-length // PROBES)
        parts = [self.pairs(start, start + min(size, CHUNK // 16), random) for start in range(0, length, size)]
        return np.concatenate([sources for sources, _ in parts]), np.concatenate([words for _, words in parts])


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


def _spans(length: int, total: int) -> Iterator[tuple[int, int, float]]:
    """Chunks that add up to `total` tokens, going round a corpus of `length`, each with the share done before it."""
    done, size = 0, max(100, min(CHUNK, total // 100))
    while done < total:
        start = done % length
        stop = min(start + size, length, start + total - done)
        yield start, stop, done / total
        done += stop - start


def check_claims(
    choice: Choice, seeds: int, pairs: int, threads: int, on_progress: OnProgress = ignore_progress
) -> Verdict:
    """Train each variant from each seed on about `pairs` pairs. Each model has one thread, so the figures repeat."""
    sets, corpus = quality.standard_sets(), inputs.read(choice, on_progress)
    maker, words, length, dim = PairMaker(corpus), corpus.vocabulary.words, len(corpus.tokens), Settings.dim
    require_memory(4 * (2 * len(VARIANTS) + 2) * len(words) * (dim + LANES), "This experiment", "Set --max-vocab.")
    trial = min(length, 8 * CHUNK)
    if len(words) < 2 or not (found := len(maker.pairs(0, trial, default_rng(0))[0])):
        raise W2VError("The corpus has no pair of different words to train on. Use more text, or lower --min-count.")
    total = max(100, min(pairs * trial // found, MAX_EPOCHS * length))

    losses, trained = np.zeros((2, len(VARIANTS), seeds)), 0
    scores: list[list[Scores]] = [[] for _ in VARIANTS]
    with ThreadPoolExecutor(threads) as pool:
        for seed in range(seeds):
            random, variants = default_rng([seed, 1]), [new_variant(name, len(words), dim, seed) for name in VARIANTS]
            probe = partial(mean_loss, maker.probe(min(length, total), random))
            losses[0, :, seed] = list(pool.map(probe, variants))
            running: Iterator[None] = iter(())
            for start, stop, done in _spans(length, total):
                chunk = maker.pairs(start, stop, random)  # while the one before is trained
                list(running)
                running = pool.map(partial(train, chunk, RATE * (1 - done)), variants)
                trained += len(chunk[0])
                on_progress(Progress("training", int((seed + done) * total), seeds * total, "tokens"))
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
