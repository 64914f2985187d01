"""What a run computes, whatever it runs on: the tokens kept, the rows of each word, and how often each is used."""

import math

import numpy as np
from numpy.typing import NDArray

from w2vcli.base.settings import Settings
from w2vcli.training import constants
from w2vcli.training.huffman import build_tree
from w2vcli.training.sampling import keep_probabilities, negative_probabilities
from w2vcli.training.shape import Shape
from w2vcli.vectors.subwords import ngram_buckets
from w2vcli.vectors.vocabulary import Vocabulary


class Algorithm:
    """`settings` must be resolved. `frozen` marks the input rows that must not change.

    A step trains a minibatch of context words to predict one centre word, its target, by a list of yes-or-no
    decisions: the forks on its path, itself against some negatives, or both.
    """

    def __init__(self, vocabulary: Vocabulary, settings: Settings, frozen: NDArray[np.bool_] | None = None) -> None:
        self.settings, self.shape, self.frozen = settings, Shape.of(len(vocabulary), settings), frozen
        shape, counts = self.shape, vocabulary.counts

        self.keep = keep_probabilities(counts, settings.sample)
        self.kept = float(np.sum(self.keep * counts) / counts.sum())  # the share of all tokens
        self.targets = self.keep * counts / np.sum(self.keep * counts)  # how often each word is a step's target

        self.most_contexts = constants.LINE_CONTEXTS if settings.whole_line else 2 * settings.window
        shrunk = not (settings.whole_line or settings.fixed_window)
        self.mean_contexts = settings.window + 1 if shrunk else self.most_contexts

        self.uses = np.zeros(shape.rows, np.float32)  # how often a step is expected to use each row
        self.most_decisions = 0  # in a step
        self.tree = build_tree(counts) if settings.hs else None
        if self.tree:
            forks = shape.fork_row(self.tree.turns >> 1)
            self.uses += np.bincount(forks, np.repeat(self.targets, self.tree.depths), shape.rows)
            self.most_decisions += int(self.tree.depths.max())
        self.noise = negative_probabilities(counts, settings.negative_exponent) if settings.negative else np.zeros(0)
        if settings.negative:
            self.uses[shape.first_output :] = self.targets + settings.negative * self.noise
            self.most_decisions += 1 + settings.negative
        self.mean_decisions = float(self.uses[shape.inputs :].sum())
        self.first_loss = math.log(shape.words) if settings.softmax else self.mean_decisions * math.log(2)

        batch = min(max(int(constants.MOST_PILED / max(self.uses.max(), 1)), 1), constants.MAX_INPUTS)
        self.batch = self.most_contexts if settings.cbow else 1 if settings.independent_negatives else batch
        self.uses[: shape.words] = self.targets * min(self.mean_contexts, self.batch)
        self.component_starts, self.components = _components(vocabulary, settings, frozen is not None)


def _components(vocabulary: Vocabulary, settings: Settings, frozen: bool) -> tuple[NDArray, NDArray[np.int32]]:
    """Word w's vector is the mean of rows[starts[w]:starts[w + 1]]. Both are empty if every word is just its row."""
    words = len(vocabulary)
    if not (frozen or settings.subwords):
        return np.zeros(0, np.int64), np.zeros(0, np.int32)
    starts, rows = np.arange(words + 1), np.arange(words, dtype=np.int32)
    if settings.subwords:
        ngram_starts, buckets = ngram_buckets(vocabulary.words, settings.min_n, settings.max_n, settings.buckets)
        starts, rows = starts + ngram_starts, np.insert(buckets + words, ngram_starts[:-1], rows)
    return starts, rows
