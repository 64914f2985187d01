"""Turning settings and a vocabulary into the tables and sizes that the kernels take."""

import math

import numpy as np
from numpy.typing import NDArray

from w2vcli.huffman import build_tree
from w2vcli.kernels.busy import Busy
from w2vcli.kernels.copies import Parts
from w2vcli.kernels.decisions import Losses
from w2vcli.kernels.pairs import LINE_CONTEXTS, Text
from w2vcli.kernels.scan import LINE_END
from w2vcli.kernels.step import AHEAD, MAX_INPUTS
from w2vcli.sampling import alias_table, keep_probabilities, negative_probabilities
from w2vcli.settings import Settings
from w2vcli.subwords import ngram_buckets
from w2vcli.training.shape import Shape
from w2vcli.vocabulary import Vocabulary

BLOCK = 1024  # tokens that a worker takes at a time
LANE_BLOCK = 8192  # at most, for a lane: with many words, small blocks would spend their time copying rows
BLOCK_COST = 4e8  # but fewer where they would take more than this many multiply-adds
ROUNDS = 1250  # and fewer where a worker would get fewer blocks than this in a run

MOST_PILED = 20  # updates of one row in a step. Many negatives from few words would pile up more, and diverge

REUSE, LANE_REUSE = 4, 8  # windows that each draw of negatives serves: in skip-gram, and in lanes, which copy each row
REUSE_ABOVE = 10_000  # words. With fewer, all rows are in cache anyway

HALF = 1.0  # uses × rate: see `damping`. Twice this lets a small vocabulary oscillate, and less slows learning
# Among many words, most uses of an output row are as an easy negative, which hardly moves it. So in lanes an output
# row gets another HALF for each so many words, up to a limit.
WORDS_A_HALF, MOST_HALVES, MOST_CBOW_HALVES = 10_000, 3, 6
# Threads have copies of so many rows between them, since more threads damp them more, but each has at least the second.
BUSY_WORDS, FEWEST_BUSY_WORDS = 1024, 32
BUSY_FORKS, FEWEST_BUSY_FORKS = 2048, 256
MOST_BUSY_WORDS = 256  # for one thread
SPARED = 0.75  # of a thread's own copy, in `damping`: two threads can nearly add their changes up, and score better so
BUSY_USES = 128  # of a row in all threads together, between merges


class Plan:
    """All that is fixed for a run, apart from the corpus. `settings` must be resolved."""

    def __init__(self, vocabulary: Vocabulary, settings: Settings, frozen: NDArray[np.bool_] | None = None) -> None:
        self.settings, self.shape = settings, Shape.of(len(vocabulary), settings)
        shape, counts = self.shape, vocabulary.counts

        kept = keep_probabilities(counts, settings.sample)
        self.kept = float(kept @ counts / counts.sum())  # the share of all tokens
        self.keep = (np.append(kept, 1) * 0xFFFFFFFF).astype(np.uint32)
        targets = kept * counts / np.sum(kept * counts)  # how often each word is a step's target

        self.contexts = LINE_CONTEXTS if settings.whole_line else 2 * settings.window  # at most
        contexts = self.contexts if settings.whole_line or settings.fixed_window else settings.window + 1  # on average

        self.uses = np.zeros(shape.rows, np.float32)  # how often a step is expected to use each row
        self.most_decisions = 0  # in a step
        self.losses = self._losses(counts, targets)
        batch = min(max(int(MOST_PILED / max(self.uses.max(), 1)), 1), MAX_INPUTS)
        self.batch = self.contexts if settings.cbow else 1 if settings.independent_negatives else batch
        self.uses[: shape.words] = targets * min(contexts, self.batch)
        self.parts = _parts(vocabulary, settings, targets * contexts, frozen)
        halves = min(max(shape.words / WORDS_A_HALF, 1), MOST_CBOW_HALVES if settings.cbow else MOST_HALVES)
        self.output_half = HALF * halves

        self.decisions = float(self.uses[shape.inputs :].sum())  # in a step, on average
        self.first_loss = math.log(shape.words) if settings.softmax else self.decisions * math.log(2)
        dots = (self.decisions + self.losses.words) * (1 if settings.cbow else contexts) + contexts
        fetched = self.decisions + max(len(self.parts.rows) / shape.words, 1)  # rows, each as slow as a few products
        self.token_cost = 3 * (dots + 4 * fetched) * max(shape.width, 64)  # multiply-adds for a kept token, roughly

    def _losses(self, counts: NDArray[np.int64], targets: NDArray[np.float64]) -> Losses:
        """Also adds each loss's part to `uses` and `most_decisions`."""
        settings, shape = self.settings, self.shape
        path_starts, paths, alias = np.zeros(0, np.int64), np.zeros(0, np.int32), np.zeros((0, 2), np.uint32)
        if settings.hs:
            tree = build_tree(counts)
            rows = shape.first_output - 1 - (tree.turns >> 1)
            path_starts, paths = tree.starts, _padded(2 * rows + (tree.turns & 1))
            self.uses += np.bincount(rows, np.repeat(targets, tree.depths), shape.rows)
            self.most_decisions += int(tree.depths.max())
        if settings.negative:
            drawn = negative_probabilities(counts, settings.negative_exponent)
            alias = alias_table(drawn)
            self.uses[shape.first_output :] = targets + settings.negative * drawn
            self.most_decisions += 1 + settings.negative
        reuse = LANE_REUSE if settings.reproducible else 1 if settings.cbow else REUSE
        softmax_words = shape.words * settings.softmax
        return Losses(
            first_output=shape.first_output,
            negatives=settings.negative,
            reuse=reuse if shape.words > REUSE_ABOVE and not settings.independent_negatives else 1,
            alias=alias,
            path_starts=path_starts,
            paths=paths,
            words=softmax_words,
            every_word=_padded(2 * (shape.first_output + np.arange(softmax_words))),
        )

    def block_size(self, tokens: int, workers: int, lanes: bool) -> int:
        """A small corpus gets small blocks, so that the workers never hold much of a run between them."""
        share = tokens * self.settings.epochs // (ROUNDS * workers)
        most = min(max(self.shape.words // 8, BLOCK), LANE_BLOCK) if lanes else BLOCK
        return max(1, min(most, int(BLOCK_COST / self.token_cost), max(16, share)))

    def text(self, tokens: NDArray[np.int32], block: int) -> Text:
        settings = self.settings
        spans = _line_spans(tokens, block) if settings.whole_line else np.zeros((0, 2), np.int64)
        shrink = 1 if settings.fixed_window else settings.window
        return Text(tokens, self.keep, spans, block, settings.window, shrink, self.batch)

    def busy(self, workers: int) -> Busy:
        """One worker needs no copies, and full softmax, where every row is equally busy, has no use for them."""
        shape, wanted = self.shape, workers > 1 and not self.settings.softmax
        words = wanted * min(shape.words, MOST_BUSY_WORDS, max(BUSY_WORDS // workers, FEWEST_BUSY_WORDS))
        inputs = 0 if len(self.parts.starts) else words
        forks = wanted * min(shape.forks, max(BUSY_FORKS // workers, FEWEST_BUSY_FORKS))
        outputs = min(shape.outputs, words)
        rows = np.r_[:inputs, shape.first_output - forks : shape.first_output + outputs]
        return Busy(rows, inputs, self.uses[rows], HALF, max(BUSY_USES / workers, 2.0), workers - SPARED)


def _padded(entries: NDArray[np.integer]) -> NDArray[np.int32]:
    """Kernels read whole vectors, and prefetch, past the end of a list."""
    return np.concatenate([entries, np.zeros(4 * AHEAD, np.int32)], dtype=np.int32)


def _parts(vocabulary: Vocabulary, settings: Settings, uses: NDArray, frozen: NDArray | None) -> Parts:
    """The loads are for one position. A workspace scales them to the number of positions that its copies span."""
    if frozen is None and not settings.subwords:
        return Parts(np.zeros(0, np.int64), np.zeros(0, np.int32), np.zeros(0, np.float32), HALF)
    starts, rows = np.arange(len(uses) + 1), np.arange(len(uses), dtype=np.int32)
    if settings.subwords:
        ngram_starts, buckets = ngram_buckets(vocabulary.words, settings.min_n, settings.max_n, settings.buckets)
        starts, rows = starts + ngram_starts, np.insert(buckets + len(uses), ngram_starts[:-1], rows)
    loads = np.bincount(rows, np.repeat(uses, np.diff(starts)))[rows].astype(np.float32)
    return Parts(starts, rows, loads if frozen is None else np.where(frozen[rows], np.float32(np.inf), loads), HALF)


def _line_spans(tokens: NDArray[np.int32], block: int) -> NDArray[np.int64]:
    """For each block, where the line of its first token starts, and where that of its last token ends."""
    blocks = -(-len(tokens) // block)
    after_last_end, first_end = np.zeros(blocks + 1, np.int64), np.full(blocks + 1, len(tokens))
    for start in range(0, len(tokens), 1 << 22):
        ends = start + np.flatnonzero(tokens[start : start + (1 << 22)] == LINE_END)
        np.maximum.at(after_last_end, ends // block + 1, ends + 1)
        np.minimum.at(first_end, ends // block, ends)
    starts = np.maximum.accumulate(after_last_end)[:-1]
    next_end = np.minimum.accumulate(first_end[::-1])[::-1][1:]
    last = np.minimum(np.arange(1, blocks + 1) * block, len(tokens)) - 1
    return np.stack([starts, np.where(tokens[last] == LINE_END, last, next_end)], axis=1)
