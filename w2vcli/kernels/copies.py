"""Training on copies of rows, which are made on first use and whose changes are written back later.

With subwords, a word's copy is the mean of its rows, so the step never sees the n-grams. Frozen rows are never written
back. And a lane of a reproducible run copies every row it uses, so that nothing shared changes under it.
"""

from typing import NamedTuple

import numpy as np

from w2vcli.kernels.jit import inner
from w2vcli.kernels.simd import LANES, Code, Pointer, Value, emitted, prefetch
from w2vcli.kernels.step import average, rows_of

LEAD = 4  # rows are prefetched this many turns before their use


class Parts(NamedTuple):
    """What a word's input vector is made of. With neither subwords nor frozen rows, all three are empty."""

    starts: np.ndarray  # word w is the mean of rows[starts[w]:starts[w + 1]]
    rows: np.ndarray
    frozen: np.ndarray  # bool by input row


class Copies(NamedTuple):
    """Copy c, of row sources[c], is row home[0] + c. A word with parts has its base at home[1] + c."""

    home: np.ndarray  # the two first rows, and then the number of copies
    table: np.ndarray  # a hash table of copy numbers plus one, whose size is a power of two
    sources: np.ndarray
    uses: np.ndarray  # by copy


@emitted
def move(code: Code, matrix: Pointer, width: Value, target: Value, source: Value) -> None:
    row = rows_of(matrix, width)
    with code.loop(width, LANES) as column:
        row(target).store(column, row(source).load(column))


@emitted
def add_change(
    code: Code, matrix: Pointer, width: Value, target: Value, after: Value, before: Value, scale: Value
) -> None:
    row = rows_of(matrix, width)
    with code.loop(width, LANES) as column:
        change = row(after).load(column) - row(before).load(column)
        row(target).store(column, row(target).load(column) + change * scale.splat())


@inner
def redirect(copies: Copies, entries: np.ndarray, count: int, shift: int) -> None:
    """Point entries[:count], which hold a row `shift` bits up, at copies. `fill` must then make the new ones."""
    table, sources, mask = copies.table, copies.sources, len(copies.table) - 1
    home, made = copies.home[0], copies.home[2]
    for at in range(count):
        row = entries[at] >> shift
        place = np.uint64(row * 0x9E3779B1 >> 16 & mask)
        while table[place] and sources[np.uint64(table[place] - 1)] != row:
            place = np.uint64(np.int64(place) + 1 & mask)
        if not table[place]:
            sources[np.uint64(made)], copies.uses[np.uint64(made)] = row, 0
            made += 1
            table[place] = made
        copies.uses[np.uint64(table[place] - 1)] += 1
        entries[at] += home + table[place] - 1 - row << shift
    copies.home[2] = made


@inner
def fill(copies: Copies, parts: Parts, matrix: np.ndarray, first: int) -> None:
    """Make the copies from number `first` on."""
    width, home, bases, count = matrix.shape[1], copies.home[0], copies.home[1], copies.home[2]
    words = len(parts.starts) - 1
    for copy in range(first, count):
        row, coming = copies.sources[copy], copies.sources[min(copy + (1 if words > 0 else LEAD), count - 1)]
        if coming < words:
            for part in range(parts.starts[coming], parts.starts[coming + 1]):
                prefetch(matrix, parts.rows[part] * width, width)
        else:
            prefetch(matrix, coming * width, width)
        if row < words:
            size = parts.starts[row + 1] - parts.starts[row]
            average(matrix, width, parts.rows[parts.starts[row] :], size, home + copy, 1 / size)
            move(matrix, width, bases + copy, home + copy)
        else:
            move(matrix, width, home + copy, row)


@inner
def write_parts(
    parts: Parts, matrix: np.ndarray, word: int, after: int, before: int, scale: float, share: int, shares: int
) -> None:
    """Add a word's change, undivided as in fastText, to each of its parts that is in this share of the rows."""
    for part in range(parts.starts[word], parts.starts[word + 1]):
        row = parts.rows[part]
        if not parts.frozen[row] and (shares == 1 or row % shares == share):
            add_change(matrix, matrix.shape[1], row, after, before, scale)


@inner
def forget(copies: Copies) -> None:
    if copies.home[2]:
        copies.home[2] = 0
        for place in range(len(copies.table)):
            copies.table[place] = 0
