"""Counting and joining pairs of neighbouring words, which may have connector words between them. Id 0 is the line end.

Each id has a role: a word that may be joined has its place among those, from 1; a connector has minus its place among
the connectors; any other has 0. A pair's key has for digits the first role, the connectors and the last role.
"""

from typing import NamedTuple

import numpy as np
from numpy import uint64
from numpy.typing import NDArray

from w2vcli.base.jit import inner, kernel, signed
from w2vcli.base.phrases import MAX_CONNECTORS
from w2vcli.corpus.tallies import row_of


class Roles(NamedTuple):
    of: NDArray[np.int32]  # for each id
    words: int  # the base of a word's digit
    connectors: int  # the base of each of the MAX_CONNECTORS digits between; 0 stands for no connector


@inner
def _pair_at(ids: NDArray[np.int32], start: int, roles: Roles) -> tuple[int, int]:
    """The key of the pair that starts here, or 0, and the place of its last word, which may be past the end."""
    key, last = signed(roles.of[uint64(ids[start])]), start + 1
    if key <= 0:
        return 0, start
    for _ in range(MAX_CONNECTORS * (roles.connectors > 1)):
        key *= roles.connectors
        if last < len(ids) and roles.of[ids[last]] < 0:
            key -= roles.of[ids[last]]
            last += 1
    role = roles.of[uint64(ids[last])] if last < len(ids) else 0
    return (key * roles.words + role) * (role > 0), last


@kernel
def list_pairs(ids: NDArray[np.int32], roles: Roles, keys: NDArray[np.int64]) -> tuple[int, int]:
    """Write the key of each pair. Returns how many, and the place from which the ids must be given again with more."""
    found = 0
    for start in range(len(ids)):
        key, last = _pair_at(ids, start, roles)
        if last == len(ids):
            return found, start
        keys[uint64(found)] = key
        found += key != 0
    return found, len(ids)


@kernel
def join_pairs(
    ids: NDArray[np.int32], roles: Roles, table: NDArray[np.int64], phrase_ids: NDArray[np.int32], uses: NDArray
) -> tuple[int, int]:
    """Replace pairs from the left, in place. Returns the number of ids now, and the place as `list_pairs` does.

    The table gives a pair's number, from 1, which indexes `phrase_ids` and `uses`; the latter is counted up.
    """
    size = start = 0
    while start < len(ids):
        key, last = _pair_at(ids, start, roles)
        if last == len(ids):
            break
        phrase = table[row_of(table, key), 1] if key else 0
        uses[phrase] += 1
        ids[size] = phrase_ids[phrase] if phrase else ids[start]
        size += 1
        start = last + 1 if phrase else start + 1
    return size, start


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
