"""What a run computes, whatever it runs on: the tokens kept, the rows of each word, and how often each is used."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from w2vcli.base.settings import Settings
from w2vcli.training import constants, row_terms
from w2vcli.training.row_terms import RowTerms
from w2vcli.training.sampling import negative_probabilities
from w2vcli.training.shape import Shape
from w2vcli.vectors.buckets import Buckets
from w2vcli.vectors.huffman import Tree, build_tree
from w2vcli.vectors.subwords import ngram_buckets
from w2vcli.vectors.vocabulary import Vocabulary, keep_probabilities


class Evidence(NamedTuple):
    """By word: its tokens in the corpus, and those that an earlier model's rows of each kind have learnt from."""

    is_old: NDArray[np.bool_]
    new: NDArray
    inputs: NDArray
    forks: NDArray
    outputs: NDArray

    @classmethod
    def of_new_model(cls, counts: NDArray) -> "Evidence":
        return cls(counts < 0, counts, *[np.zeros_like(counts)] * 3)


class Given(NamedTuple):
    """What a model from elsewhere has settled already, and so is not worked out from the counts."""

    keep: NDArray[np.float64] | None = None
    tree: Tree | None = None
    noise: NDArray[np.float64] | None = None
    components: tuple[NDArray, NDArray[np.int32]] | None = None
    buckets: Buckets | None = None  # without `components`, those that the words need are added
    summed: bool = False  # CBOW sums its context and divides the gradient, in place of averaging it


class Algorithm:
    """`settings` must be resolved. `evidence` is what an earlier model knew, if the run goes on from one.

    A step trains a minibatch of context words to predict one centre word, its target, by a list of yes-or-no
    decisions: the forks on its path, itself against some negatives, or both.
    """

    def __init__(
        self, vocabulary: Vocabulary, settings: Settings, evidence: Evidence | None = None, given: Given | None = None
    ) -> None:
        counts, given = vocabulary.counts, given or Given()
        self.settings, self.summed = settings, given.summed
        self.buckets, self.component_starts, self.components = _components(vocabulary, settings, given)
        self.shape = shape = Shape.of(len(vocabulary), settings, self.buckets.rows)

        self.keep = keep_probabilities(counts, settings.sample) if given.keep is None else given.keep
        self.kept = float(np.sum(self.keep * counts) / counts.sum())  # the share of all tokens
        self.targets = self.keep * counts / np.sum(self.keep * counts)  # how often each word is a step's target

        self.most_contexts = constants.LINE_CONTEXTS if settings.whole_line else 2 * settings.window
        shrunk = not (settings.whole_line or settings.fixed_window)
        self.mean_contexts = settings.window + 1 if shrunk else self.most_contexts

        self.uses = np.zeros(shape.rows, np.float32)  # how often a step is expected to use each row
        self.most_decisions = 0  # in a step
        self.tree = (given.tree or build_tree(counts)) if settings.hs else None
        if self.tree:
            forks = shape.fork_row(self.tree.turns >> 1)
            self.uses += np.bincount(forks, np.repeat(self.targets, self.tree.depths), shape.rows)
            self.most_decisions += int(self.tree.depths.max())
        self.noise = negative_probabilities(counts, settings.negative_exponent) if settings.negative else np.zeros(0)
        if given.noise is not None:
            self.noise = given.noise
        if settings.negative:
            self.uses[shape.first_output :] = self.targets + settings.negative * self.noise
            self.most_decisions += 1 + settings.negative
        self.mean_decisions = float(self.uses[shape.inputs :].sum())
        self.first_loss = math.log(shape.words) if settings.softmax else self.mean_decisions * math.log(2)

        assert settings.lr is not None
        hottest, haste = float(self.uses.max()), min(settings.lr / constants.CALM_RATE, 10)
        batch = min(max(int(constants.MOST_PILED / max(hottest, 1) / max(haste, 1) ** 3), 1), constants.MAX_INPUTS)
        self.batch = self.most_contexts if settings.cbow else 1 if settings.independent_negatives else batch
        # Whether a step is scored before the one before it is applied, which piles up twice the updates of a row.
        exact = settings.softmax or settings.independent_negatives
        self.overlapped = not exact and max(hottest * (1 if settings.cbow else batch), 1) * haste <= 1
        self.uses[: shape.words] = self.targets * min(self.mean_contexts, self.batch)
        self.moves: NDArray[np.float64] | None = None  # in an update, the part of its move that each row keeps
        self.terms = self._row_terms(evidence or Evidence.of_new_model(counts))

    def frequency_loss(self) -> float:
        """The loss of a model that knows how frequent each word is, and nothing else."""
        seen = self.targets > 0
        targets, loss = self.targets[seen], 0.0
        if not self.settings.only_negatives:
            loss -= np.sum(targets * np.log(targets))
        if self.settings.negative:
            drawn = self.settings.negative * self.noise[seen] * (1 - targets)
            loss += np.sum(targets * np.log1p(drawn / targets) + drawn * np.log1p(targets / drawn))
        return float(loss)

    def _kept_by_row(self, inputs: NDArray, forks: NDArray, outputs: NDArray) -> NDArray[np.float64]:
        """From tokens by word, those that subsampling keeps of all the words that train each row."""
        shape, sums = self.shape, np.zeros(self.shape.rows)
        if not (inputs.any() or outputs.any()):
            return sums
        sums[: shape.words], sums[shape.first_output :] = inputs * self.keep, (outputs * self.keep)[: shape.outputs]
        if len(self.components):
            by_component = np.repeat(inputs * self.keep, np.diff(self.component_starts))
            sums[: shape.inputs] = np.bincount(self.components, by_component, shape.inputs)
        if self.tree:
            by_fork = np.bincount(self.tree.turns >> 1, np.repeat(forks * self.keep, self.tree.depths))
            sums[shape.inputs : shape.first_output] = by_fork[::-1]
        return sums

    def _row_terms(self, evidence: Evidence) -> RowTerms:
        """With subwords, these are the components' rates. A word's decay and bias are for its whole vector."""
        settings, shape = self.settings, self.shape
        rates, decays, biases = np.zeros((3, shape.rows), np.float32)
        old = self._kept_by_row(evidence.inputs, evidence.forks, evidence.outputs)
        new = self._kept_by_row(evidence.new, evidence.new, evidence.new)
        rates[:] = 1
        if settings.row_rates:
            rates[:] = row_terms.rates((old + new) * settings.epochs * self.mean_contexts, settings)
        if settings.retain and old.any():
            slower, self.moves = row_terms.retention(old, new)
            rates *= slower
        if settings.freeze:
            rates[: shape.words][evidence.is_old] = rates[shape.words : shape.inputs] = 0
        counts = evidence.inputs + evidence.new
        if settings.weight_decay:
            by_word = settings.weight_decay * row_terms.decays(counts * self.keep)
            decays[: shape.words] = by_word / self.mean_contexts
            decays[shape.first_output :] = by_word * min(self.batch / self.mean_contexts, 1)
        if settings.bias:
            biases[: shape.words] = row_terms.biases(counts)
        return RowTerms(rates, decays, biases)


def _components(vocabulary: Vocabulary, settings: Settings, given: Given) -> tuple[Buckets, NDArray, NDArray[np.int32]]:
    """Word w's vector is the mean of rows[starts[w]:starts[w + 1]]. All are empty if every word is just its row."""
    if not settings.subwords:
        return Buckets.dense(0), np.zeros(0, np.int64), np.zeros(0, np.int32)
    words, buckets = len(vocabulary), given.buckets or Buckets.unused(settings.buckets)
    if given.components:
        return buckets, *given.components
    starts, ids = ngram_buckets(vocabulary.words, settings.min_n, settings.max_n, settings.buckets)
    buckets = buckets.using(ids)
    rows = np.insert(buckets.rows_of(ids) + words, starts[:-1], np.arange(words, dtype=np.int32))
    return buckets, starts + np.arange(words + 1), rows
