"""The two tables that training draws from: which tokens to keep, and which words serve as negatives."""

import numpy as np
from numpy.typing import NDArray

from w2vcli.kernels.negative import fill_alias_table


def keep_probabilities(counts: NDArray[np.int64], sample: float) -> NDArray[np.float64]:
    """The C program's subsampling: √r + r, where r is `sample` ÷ the word's frequency. Zero keeps everything."""
    if not sample:
        return np.ones(len(counts))
    ratio = sample * counts.sum(dtype=np.float64) / np.maximum(counts, 1)
    return np.minimum(np.sqrt(ratio) + ratio, 1)


def negative_probabilities(counts: NDArray[np.int64], exponent: float) -> NDArray[np.float64]:
    """In proportion to count ** exponent. A word that was never seen is never drawn."""
    powers = np.where(counts > 0, exponent * np.log(np.maximum(counts, 1)), -np.inf)
    weights = np.exp(powers - powers.max())
    return weights / weights.sum()


def alias_table(probabilities: NDArray[np.float64]) -> NDArray[np.uint32]:
    table = np.zeros((len(probabilities), 2), np.uint32)
    fill_alias_table(probabilities * len(table), table, np.zeros(len(table), np.int32))
    return table
