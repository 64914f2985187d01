"""Which words serve as negatives."""

import numpy as np
from numpy.typing import NDArray

from w2vcli.base.jit import inner, kernel
from w2vcli.base.jit.random import below, bits, within
from w2vcli.base.jit.simd import prefetch


def negative_probabilities(counts: NDArray[np.int64], exponent: float) -> NDArray[np.float64]:
    """In proportion to count ** exponent. A word that was never seen is never drawn."""
    powers = np.where(counts > 0, exponent * np.log(np.maximum(counts, 1)), -np.inf)
    weights = np.exp(powers - powers.max())
    return weights / weights.sum()


def alias_table(probabilities: NDArray[np.float64]) -> NDArray[np.uint32]:
    """For `draw_negatives`, which so takes constant time, by Walker's alias method."""
    table = np.zeros((len(probabilities), 2), np.uint32)
    _fill_alias_table(probabilities * len(table), table, np.zeros(len(table), np.int32))
    return table


@kernel
def _fill_alias_table(shares: np.ndarray, table: np.ndarray, stacks: np.ndarray) -> None:
    """Fill each of the V rows of `table` with a threshold, and the word to draw instead when it is exceeded.

    `shares` average 1 and are used up. `stacks` is scratch; those under 1 fill it from the left, others from the right.
    """
    small, large = 0, len(shares)
    for word in range(len(shares)):
        table[word, 0], table[word, 1] = 0, word
        if shares[word] < 1:
            stacks[small] = word
            small += 1
        else:
            large -= 1
            stacks[large] = word
    while small > 0 and large < len(shares):
        poor, rich = stacks[small - 1], stacks[large]
        table[poor, 0], table[poor, 1] = int(shares[poor] * 0xFFFFFFFF), rich
        shares[rich] -= 1 - shares[poor]
        if shares[rich] < 1:
            stacks[small - 1] = rich
            large += 1
        else:
            small -= 1


@inner
def draw_negatives(table: np.ndarray, key: int, drawn: np.ndarray, count: int) -> None:
    """Fill drawn[:count], and spoil the next. Drawing many at once lets the table's cache misses overlap."""
    for at in range(count):
        prefetch(table, 2 * below(bits(key, at), len(table)), 1)
    for at in range(count):
        random = bits(key, at)
        word = below(random, len(table))
        stays = within(random, table[np.uint64(word), 0])
        drawn[at] = word
        drawn[np.uint64(at + stays)] = table[np.uint64(word), 1]  # any `if` here would be a branch on a coin toss
