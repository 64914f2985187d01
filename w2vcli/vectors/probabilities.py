"""What a model expects beside an input vector: a probability for each word, as it is in the text before subsampling.

Only the tree needs Numba.
"""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from w2vcli.base.settings import CLASSIC
from w2vcli.vectors.model import Model
from w2vcli.vectors.products import products
from w2vcli.vectors.queries import Floats, Ids
from w2vcli.vectors.vocabulary import keep_probabilities


def _parents(counts: NDArray[np.int64]) -> Ids:
    from w2vcli.vectors.huffman import build_tree

    return np.array(build_tree(counts).parents, np.intp)


class Predictor:
    """The model must have output or fork rows. With both, the output rows are used."""

    def __init__(self, model: Model) -> None:
        settings, counts = model.settings, model.vocabulary.counts
        self.model, self.parents = model, None if len(model.output_vectors) else _parents(counts)
        seen = np.maximum(counts, 1)
        offsets = -np.log(keep_probabilities(counts, settings.sample))  # which undoes subsampling
        if self.parents is None and not settings.softmax:  # a score is the log odds against being a negative
            exponent = (
                CLASSIC["negative_exponent"] if settings.negative_exponent is None else settings.negative_exponent
            )
            offsets += exponent * np.log(seen)
        self.offsets = offsets.astype(np.float32)

    def __call__(self, inputs: Floats) -> Floats:
        """For each input vector, a row that sums to 1. An input's bias is the same for all words, and drops out."""
        outputs, parents = self.model.output_vectors, self.parents
        logs = products(inputs, outputs) if parents is None else self._along_paths(inputs, parents)
        logs += self.offsets
        logs -= logs.max(axis=1, keepdims=True)
        np.exp(logs.clip(-60, 0, out=logs), out=logs)  # smaller floats are denormal, and very slow
        return np.multiply(logs, 1 / logs.sum(axis=1, keepdims=True), out=logs)

    def _along_paths(self, inputs: Floats, parents: Ids) -> Floats:
        """The log probability of reaching each word, a level of the tree at a time."""
        scores, size = products(self.model.fork_vectors, inputs), len(self.offsets)
        turns = np.empty((len(scores), 2, len(inputs)), np.float32)
        turns[:, 1] = np.minimum(scores, 0) - np.log1p(np.exp(-np.abs(scores)))
        turns[:, 0] = turns[:, 1] - scores
        logs, above = turns.reshape(-1, len(inputs)), parents[size:]
        levels = [1]
        while levels[-1] < len(above):  # forks are numbered from the root, so their parents ascend
            levels.append(1 + int(np.searchsorted(above[1:] >> 1, levels[-1])))
        for start, end in pairwise(levels):
            turns[start:end] += logs[above[start:end], None]
        return np.ascontiguousarray(logs[parents[:size]].T)
