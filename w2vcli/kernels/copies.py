"""Training on copies of rows, which are made on first use and whose changes are written back later.

With subwords, a word's copy is the mean of its rows, so the step never sees the n-grams. Frozen rows are never written
back. And a lane of a reproducible run copies every row it uses, so that nothing shared changes under it.
"""

import math
from typing import NamedTuple

import numpy as np

from w2vcli.kernels.jit import inner
from w2vcli.kernels.simd import LANES, Code, Pointer, Value, emitted, prefetch
from w2vcli.kernels.step import average, rows_of

LEAD = 12  # rows are prefetched this many turns before their use


class Parts(NamedTuple):
    """What a word's input vector is made of. With neither subwords nor frozen rows, the arrays are empty."""

    starts: np.ndarray  # word w is the mean of rows[starts[w]:starts[w + 1]]
    rows: np.ndarray
    loads: (
        np.ndarray
    )  # like `rows`: the uses that the row is expected to have in all copies at once. Infinite if frozen
    half: float  # see `damping`


class Copies(NamedTuple):
    """Copy c, of row sources[c], is row home[0] + c. A word with parts has its base at home[1] + c."""

    home: np.ndarray  # the two first rows, and then the number of copies
    table: np.ndarray  # two numbers for each row: its uses so far, and how many rows further on its copy is
    sources: np.ndarray
    uses: np.ndarray  # by copy, after `close`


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
def damping(uses: float, all_uses: float, half: float) -> float:
    """How much of a copy's change to keep, when it had `uses` of the `all_uses` that like copies of its row had.

    Copies of a much-used row all correct the same errors, so the sum of their changes overshoots and diverges, while
    their mean wastes training. Say that n uses close the share n ÷ (n + half) of a row's error. This scales the sum to
    close the share that all the uses together would have. `half` is a constant of the model, divided by the rate.
    """
    return (uses + half) / (max(uses, all_uses) + half)


@inner
def redirect(copies: Copies, entries: np.ndarray, count: int, shift: int) -> None:
    """Point entries[:count], which hold a row `shift` bits up, at copies. `fill` must then make the new ones."""
    table, sources = copies.table, copies.sources
    first = made = copies.home[2]
    for at in range(count):  # no `if`, which would be a branch on a coin toss
        row = entries[at] >> shift
        prefetch(table, 2 * (entries[min(at + 8 * LEAD, count - 1)] >> shift), 1)
        sources[np.uint64(made)] = row
        made += table[np.uint64(2 * row)] == 0
        table[np.uint64(2 * row)] += 1
    for copy in range(first, made):
        table[np.uint64(2 * sources[copy] + 1)] = copies.home[0] + copy - sources[copy]
    for at in range(count):
        entries[at] += table[np.uint64(2 * (entries[at] >> shift) + 1)] << shift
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
            prefetch(matrix, (home + copy + LEAD) * width, width)
        if row < words:
            size = parts.starts[row + 1] - parts.starts[row]
            average(matrix, width, parts.rows[parts.starts[row] :], size, home + copy, 1 / size)
            move(matrix, width, bases + copy, home + copy)
        else:
            move(matrix, width, home + copy, row)


@inner
def write_parts(
    parts: Parts, matrix: np.ndarray, word: int, copy: int, base: int, scale: float, uses: float, rate: float,
    share: int, shares: int,
) -> None:  # fmt: skip
    """Add a word's change, undivided as in fastText, to each of its parts that is in this share of the rows."""
    half = parts.half / rate
    for part in range(parts.starts[word], parts.starts[word + 1]):
        row, load = parts.rows[part], parts.loads[part]
        if load < math.inf and (row * 157 & 255) * shares >> 8 == share:
            add_change(matrix, matrix.shape[1], row, copy, base, scale * damping(uses, np.float64(load), half))


@inner
def close(copies: Copies) -> None:
    """Move the counts of uses from the table, which is left empty, to `uses`."""
    for copy in range(copies.home[2]):
        place = np.uint64(2 * copies.sources[copy])
        copies.uses[copy] = copies.table[place]
        copies.table[place] = copies.table[place + np.uint64(1)] = 0
