"""Counting and joining pairs of neighbouring words. Id 0 is the line end.

A pair's key is its first id * 2^32 + its second. A table of pairs has shape (a power of two, 2): each row holds a key
and a number, or zeros.
"""

import numpy as np
from numpy import uint64
from numpy.typing import NDArray

from w2vcli.base.jit import inner, kernel
from w2vcli.base.jit.simd import prefetch
from w2vcli.corpus.hashing import mix

_AHEAD = 16


@inner
def _home(table: NDArray[np.int64], key: int) -> np.uint64:
    return mix(uint64(key)) & uint64(len(table) - 1)


@inner
def _row(table: NDArray[np.int64], key: int) -> np.uint64:
    """The row that holds the key, or the empty one where it belongs."""
    row = _home(table, key)
    while table[row, 0] != key and table[row, 0] != 0:
        row = (row + uint64(1)) & uint64(len(table) - 1)
    return row


@kernel
def list_pairs(ids: NDArray[np.int32], previous: int, joinable: NDArray[np.bool_], keys: NDArray[np.int64]) -> int:
    """Write the key of each pair of `joinable` neighbours, and return how many. `previous` is the id before these."""
    found = 0
    for word in ids:
        keys[uint64(found)] = previous << 32 | word
        found += joinable[uint64(previous)] & joinable[uint64(word)]
        previous = word
    return found


@kernel
def add_pairs(keys: NDArray[np.int64], amounts: NDArray[np.int64], table: NDArray[np.int64]) -> int:
    """Add each amount to its key's number, and return how many keys are new. The table must have room."""
    new = 0
    for place, key in enumerate(keys):
        prefetch(table, uint64(2) * _home(table, keys[min(place + _AHEAD, len(keys) - 1)]), 1)
        row = _row(table, key)
        new += table[row, 0] == 0
        table[row, 0] = key
        table[row, 1] += amounts[place]
    return new


@kernel
def join_pairs(
    ids: NDArray[np.int32],
    held: int,
    table: NDArray[np.int64],
    phrase_ids: NDArray[np.int32],
    uses: NDArray[np.int64],
    joined: NDArray[np.int32],
) -> tuple[int, int]:
    """Copy ids to `joined`, which has room for one more, replacing pairs from the left.

    The table gives a pair's number, from 1, which indexes `phrase_ids` and `uses`; the latter is counted up. `held` is
    a word that came before these and may yet start a pair, or 0. Returns the number written, and the next `held`.
    """
    size = 0
    for word in ids:
        if held:
            phrase = table[_row(table, held << 32 | word), 1]
            joined[size] = phrase_ids[phrase] if phrase else held
            size += 1
            if phrase:
                uses[phrase] += 1
                held = 0
                continue
        held = word
        if word == 0:
            joined[size] = 0
            size += 1
    return size, held


@kernel
def spell(
    ids: NDArray[np.int32], spellings: NDArray[np.uint8], offsets: NDArray[np.int64], text: NDArray[np.uint8]
) -> int:
    """Write each word but the last, which only shows what follows, and return the number of bytes.

    A zero byte parts two words, and a newline stands for id 0. `text` has room for the words and a byte after each.
    """
    size = uint64(0)
    for place in range(len(ids) - 1):
        word = uint64(ids[place])
        for letter in range(uint64(offsets[word]), uint64(offsets[word + uint64(1)])):
            text[size] = spellings[letter]
            size += uint64(1)
        if word == 0:
            text[size - uint64(1)] = ord("\n")
        elif ids[place + 1] == 0:
            size -= uint64(1)
    return np.int64(size)  # type: ignore[return-value]
