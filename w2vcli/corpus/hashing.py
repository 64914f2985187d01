"""The hash table that numbers distinct tokens.

A slot is two 64-bit numbers. For a token of up to 12 bytes they hold the token itself and its id, so a look-up touches
one cache line. For a longer token they hold its hash, its length and its id, and the spelling is compared too.
"""

from typing import NamedTuple

import numpy as np
from numpy import uint64
from numpy.typing import NDArray

from w2vcli.base.jit import inner, kernel
from w2vcli.base.jit.bits import eight_bytes
from w2vcli.base.jit.simd import prefetch

MISSING = -1
PADDING = 16  # bytes that may be read past the last token of a text

_INLINE = 12
_BATCH = 64  # slots fetched ahead of their use
_LOW = uint64(0xFFFFFFFF)
_LONG = uint64(0xFF000000)  # no UTF-8 text holds the byte 0xFF
_MIX = uint64(0x9E3779B97F4A7C15)
_MASKS = np.array([(1 << 8 * size) - 1 for size in range(9)], uint64)


class Table(NamedTuple):
    slots: NDArray[np.uint64]  # two numbers for each of a power of two of slots; zeros where empty
    spellings: NDArray[np.uint8]  # the words in order of id, each followed by a zero byte
    offsets: NDArray[np.int64]  # where each word starts in `spellings`, and where the next one will


@inner
def mix(value: np.uint64) -> np.uint64:
    """A hash whose low bits depend on every bit of the value."""
    value = (value ^ value >> uint64(32)) * _MIX
    value = (value ^ value >> uint64(32)) * _MIX
    return value ^ value >> uint64(32)


@inner
def _same(text: NDArray[np.uint8], start: int, other: NDArray[np.uint8], other_start: int, length: int) -> bool:
    """Compare two tokens of at least eight bytes."""
    difference = eight_bytes(text, start + length - 8) ^ eight_bytes(other, other_start + length - 8)
    for step in range(0, length - 8, 8):
        difference |= eight_bytes(text, start + step) ^ eight_bytes(other, other_start + step)
    return difference == 0


@kernel
def look_up(
    text: NDArray[np.uint8], spans: NDArray[np.int32], ids: NDArray[np.int32], table: Table, size: int, add: bool
) -> int:
    """Write to `ids` the id of each token text[spans[i, 0]:spans[i, 1]], none of which holds a zero byte.

    A token that is not in the table is MISSING or, with `add`, takes the next id; the table holds `size` words and must
    have room. Returns the new size. One thread may add while others look up: every cell starts as zero and is written
    once, and half a slot matches nothing, so the race can only make a word that is being added seem MISSING.
    """
    slots, spellings, offsets = table
    wrap = uint64(len(slots) - 2)
    keys = np.empty((_BATCH, 3), uint64)
    for first in range(0, len(spans), _BATCH):
        batch = uint64(min(_BATCH, len(spans) - first))
        for item in range(batch):
            start = spans[uint64(first) + item, 0]
            length = spans[uint64(first) + item, 1] - start
            if length <= _INLINE:
                head = ~(eight_bytes(text, start) & _MASKS[uint64(min(length, 8))])
                tail = eight_bytes(text, start + 8) & _MASKS[uint64(max(length, 8) - 8)]
            else:
                head, tail = eight_bytes(text, start + length - 8), _LONG | uint64(length)
                for step in range(0, length - 8, 8):
                    head = mix(head) + eight_bytes(text, start + step)
                head |= uint64(1 << 63)
            slot = mix(head + tail * _MIX) & wrap
            keys[item, 0], keys[item, 1], keys[item, 2] = head, tail, slot
            prefetch(slots, slot, 1)
        for item in range(batch):
            token = uint64(first) + item
            head, tail, slot = keys[item, 0], keys[item, 1], keys[item, 2]
            start, end = spans[token, 0], spans[token, 1]
            while True:
                entry = slots[slot + uint64(1)]
                word = np.int64(entry >> uint64(32)) - 1  # MISSING in an empty slot
                if entry == 0 or (
                    slots[slot] == head
                    and entry & _LOW == tail
                    and (tail < _LONG or _same(text, start, spellings, offsets[word], end - start))
                ):
                    break
                slot = (slot + uint64(2)) & wrap
            if add and word == MISSING:
                word, size = np.int64(size), size + 1
                for step in range(end - start):
                    spellings[offsets[word] + step] = text[start + step]
                offsets[size] = offsets[word] + end - start + 1
                slots[slot], slots[slot + uint64(1)] = head, uint64(size) << uint64(32) | tail
            ids[token] = word
    return size
