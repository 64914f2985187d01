"""Training on copies of rows, which are made on first use and whose changes are written back later.

With subwords, a word's copy is the mean of its rows, so the step never sees the n-grams. And a replica of a
reproducible run copies every row it uses, so that nothing shared changes under it.
"""

from typing import NamedTuple

import numpy as np

from w2vcli.base.jit import inner, signed
from w2vcli.base.jit.simd import LANES, Code, Pointer, Value, emitted, prefetch
from w2vcli.training.cpu.damping import expected_damping
from w2vcli.training.cpu.step import TERMS, average, rows_of

LEAD = 12  # rows are prefetched this many turns before their use


class Composition(NamedTuple):
    """What a word's input vector is made of. Without subwords, the arrays are empty."""

    starts: np.ndarray  # word w is the mean of its components, rows[starts[w]:starts[w + 1]]
    rows: np.ndarray
    weights: np.ndarray  # like `rows`: the row's rate ÷ the word's, which is the mean of its components'
    loads: np.ndarray  # like `rows`: the uses that the row is expected to have in all copies
    halves: np.ndarray  # like `rows`: see `damping`


class Copies(NamedTuple):
    """Copy c, of row sources[c], is row first_row + c. A composed word's copy has its base `capacity` rows later."""

    first_row: np.ndarray  # one number
    capacity: int
    made: np.ndarray  # one number: how many copies there are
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
def redirect(copies: Copies, entries: np.ndarray, count: int, shift: int) -> None:
    """Point entries[:count], which hold a row `shift` bits up, at copies. `fill` must then make the new ones."""
    table, sources = copies.table, copies.sources
    first = made = copies.made[0]
    for at in range(count):  # no `if`, which would be a branch on a coin toss
        row = entries[at] >> shift
        prefetch(table, 2 * (entries[min(at + 8 * LEAD, count - 1)] >> shift), 1)
        sources[np.uint64(made)] = row
        made += table[np.uint64(2 * row)] == 0
        table[np.uint64(2 * row)] += 1
    for copy in range(first, made):
        table[np.uint64(2 * sources[copy] + 1)] = copies.first_row[0] + copy - sources[copy]
    for at in range(count):
        entries[at] += table[np.uint64(2 * (entries[at] >> shift) + 1)] << shift
    copies.made[0] = made


@inner
def fill(copies: Copies, composition: Composition, matrix: np.ndarray, terms: np.ndarray | None, first: int) -> None:
    """Make the copies from number `first` on."""
    width, own, count = matrix.shape[1], copies.first_row[0], copies.made[0]
    words = len(composition.starts) - 1
    for copy in range(first, count):
        row, coming = copies.sources[copy], copies.sources[min(copy + (1 if words > 0 else LEAD), count - 1)]
        if coming < words:
            for at in range(composition.starts[coming], composition.starts[coming + 1]):
                prefetch(matrix, composition.rows[at] * width, width)
        else:
            prefetch(matrix, coming * width, width)
            prefetch(matrix, (own + copy + LEAD) * width, width)
        if terms is not None:
            prefetch(terms, coming * TERMS, 1)
            for term in range(TERMS):
                terms[np.uint64((own + copy) * TERMS + term)] = terms[np.uint64(row * TERMS + term)]
        if row < words:
            size = composition.starts[row + 1] - composition.starts[row]
            average(matrix, width, composition.rows[composition.starts[row] :], size, own + copy, 1 / size)
            move(matrix, width, own + copies.capacity + copy, own + copy)
        else:
            move(matrix, width, own + copy, row)


@inner
def write_components(
    composition: Composition, matrix: np.ndarray, word: int, copy: int, base: int, scale: float, uses: float,
    rate: float, share: int, shares: int,
) -> None:  # fmt: skip
    """Add a word's change, undivided as in fastText, to each of its components that is in this share of the rows."""
    for at in range(composition.starts[word], composition.starts[word + 1]):
        row, weight = composition.rows[at], composition.weights[at]
        if weight and (row * 157 & 255) * shares >> 8 == share:
            load, half = np.float64(composition.loads[at]), composition.halves[at] / rate
            damped = scale * weight * expected_damping(uses, load, half)
            add_change(matrix, matrix.shape[1], row, copy, base, damped)


@inner
def close(copies: Copies) -> None:
    """Move the counts of uses from the table, which is left empty, to `uses`."""
    for copy in range(copies.made[0]):
        place = np.uint64(2 * copies.sources[copy])
        copies.uses[copy] = copies.table[place]
        copies.table[place] = copies.table[place + np.uint64(1)] = 0


@inner
def write_back(copies: Copies, composition: Composition, matrix: np.ndarray, rate: float) -> None:
    """Add the changes of a thread's copies of words to their components, without a lock."""
    close(copies)
    for copy in range(copies.made[0]):
        word, own, uses = copies.sources[copy], copies.first_row[0] + copy, np.float64(copies.uses[copy])
        write_components(composition, matrix, word, own, own + copies.capacity, 1.0, uses, rate, signed(0), signed(1))
    copies.made[0] = 0
