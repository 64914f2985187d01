"""A hash table from 64-bit keys, none of them 0, to numbers. Each row holds a key and its number, or zeros."""

from collections.abc import Iterator

import numpy as np
from numpy import uint64
from numpy.typing import NDArray

from w2vcli.base.jit import inner, kernel
from w2vcli.base.jit.simd import prefetch
from w2vcli.base.machine import require_memory
from w2vcli.corpus.hashing import mix

_AHEAD = 16
_ROWS_AT_ONCE = 1 << 18


@inner
def _home(table: NDArray[np.int64], key: int) -> np.uint64:
    return mix(uint64(key)) & uint64(len(table) - 1)


@inner
def row_of(table: NDArray[np.int64], key: int) -> np.uint64:
    """The row that holds the key, or the empty one where it belongs."""
    row = _home(table, key)
    while table[row, 0] != key and table[row, 0] != 0:
        row = (row + uint64(1)) & uint64(len(table) - 1)
    return row


@kernel
def _add(keys: NDArray[np.int64], amounts: NDArray[np.int64], table: NDArray[np.int64]) -> int:
    """Add each amount to its key's number, and return how many keys are new. The table must have room."""
    new = 0
    for place, key in enumerate(keys):
        prefetch(table, uint64(2) * _home(table, keys[min(place + _AHEAD, len(keys) - 1)]), 1)
        row = row_of(table, key)
        new += table[row, 0] == 0
        table[row, 0] = key
        table[row, 1] += amounts[place]
    return new


@kernel
def _get(keys: NDArray[np.int64], table: NDArray[np.int64], numbers: NDArray[np.int32]) -> None:
    for place, key in enumerate(keys):
        prefetch(table, uint64(2) * _home(table, keys[min(place + _AHEAD, len(keys) - 1)]), 1)
        numbers[place] = table[row_of(table, key), 1]


class Tally:
    """`task` and `remedy` are for the message when it outgrows the memory."""

    def __init__(self, task: str, remedy: str) -> None:
        self.task, self.remedy = task, remedy
        self.table = np.zeros((1, 2), np.int64)
        self.size = 0

    def add(self, keys: NDArray[np.int64], amounts: NDArray[np.int64]) -> None:
        if (needed := (self.size + len(keys)) * 3 // 2) >= len(self.table):
            require_memory(16 << needed.bit_length(), self.task, self.remedy)
            larger = np.zeros((1 << needed.bit_length(), 2), np.int64)
            for old_keys, numbers in self.items():
                _add(old_keys, numbers, larger)
            self.table = larger
        self.size += _add(keys, amounts, self.table)

    def get(self, keys: NDArray[np.int64]) -> NDArray[np.int32]:
        """The number of each key, or 0."""
        _get(keys, self.table, numbers := np.empty(len(keys), np.int32))
        return numbers

    def items(self, at_least: int = 1) -> Iterator[tuple[NDArray[np.int64], NDArray[np.int64]]]:
        for start in range(0, len(self.table), _ROWS_AT_ONCE):
            keys, numbers = self.table[start : start + _ROWS_AT_ONCE].T
            rows = np.flatnonzero(numbers >= at_least)
            yield keys[rows], numbers[rows]
