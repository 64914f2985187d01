"""Random numbers as a hash of a key and a counter, so that they depend on no thread and have no state to save."""

from typing import Any

import numpy as np

from w2vcli.base.jit import formula, inner, kernel, signed

STRIDE = 0x9E3779B97F4A7C15


def skip(key: int, count: int) -> int:
    """The key of the same stream without its first `count` numbers."""
    return (key + count * STRIDE + 2**63) % 2**64 - 2**63


@inner
def bits(key: int, counter: int) -> int:
    """64 random bits, by SplitMix64. They can serve as the key of another stream."""
    x = np.uint64(key) + np.uint64(counter) * np.uint64(STRIDE)
    x = (x ^ (x >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return signed(x ^ (x >> np.uint64(31)))


@inner
def below(random: int, bound: int) -> int:
    """A number in range(bound), for a bound of up to 2 ** 32, from the high half of the bits."""
    return signed((np.uint64(random) >> np.uint64(32)) * np.uint64(bound) >> np.uint64(32))


@inner
def within(random: int, threshold: int) -> bool:
    """True with probability (threshold + 1) ÷ 2 ** 32, from the low half of the bits."""
    return random & 0xFFFFFFFF <= signed(threshold)


@formula
def scatter(number: Any, bound: Any) -> Any:
    """A cheap hash into range(bound), of 8 bits, which spreads consecutive numbers evenly."""
    return (number * 157 & 255) * bound >> 8


@kernel
def fill_bits(key: int, numbers: np.ndarray) -> None:
    for counter in range(len(numbers)):
        numbers[counter] = bits(key, counter)


@kernel
def fill_uniform(key: int, matrix: np.ndarray, first: int, stop: int, dim: int, spread: float) -> None:
    """Set the first `dim` columns of rows `first` to `stop` to uniform numbers in ±spread."""
    scale = np.float32(spread / 2**31)
    for row in range(first, stop):
        for column in range(dim):
            matrix[row, column] = np.float32(np.int32(bits(key, row * dim + column) >> 32)) * scale
