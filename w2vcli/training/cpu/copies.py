"""Training on copies of rows, which are made on first use and whose changes are written back later.

With subwords, a word's copy is the mean of its components. And a replica of a reproducible run copies every row it
uses, so that nothing shared changes under it.
"""

from typing import NamedTuple

import numpy as np

from w2vcli.base.jit import inner
from w2vcli.base.jit.simd import prefetch, prefetch_to_write
from w2vcli.training.cpu.components import FACTS, Composition, compose, list_components, pass_on
from w2vcli.training.cpu.rows import TERMS, move

LEAD = 12  # rows are prefetched this many turns before their use


class Copies(NamedTuple):
    """Copy c, of row sources[c], is row first_row + c. A composed word's copy has its base `capacity` rows later."""

    first_row: np.ndarray  # one number
    capacity: int
    made: np.ndarray  # one number: how many copies there are
    table: np.ndarray  # two numbers for each row: its uses so far, and how many rows further on its copy is
    sources: np.ndarray
    uses: np.ndarray  # by copy, after `close`
    components: np.ndarray  # of the words that the last `fill` copied, end to end


@inner
def redirect(copies: Copies, entries: np.ndarray, count: int, shift: int) -> None:
    """Point entries[:count], which hold a row `shift` bits up, at copies. `fill` must then make the new ones."""
    table, sources = copies.table, copies.sources
    first = made = copies.made[0]
    for entry in entries[:count]:
        prefetch_to_write(table, 2 * (entry >> shift), 1)
    for entry in entries[:count]:  # no `if`, which would be a branch on a coin toss
        sources[np.uint64(made)] = row = entry >> shift
        uses = table[np.uint64(2 * row)]
        table[np.uint64(2 * row)] = uses + 1
        made += uses == 0
    for copy in range(first, made):
        table[np.uint64(2 * sources[copy] + 1)] = copies.first_row[0] + copy - sources[copy]
    for at in range(count):
        entries[at] += table[np.uint64(2 * (entries[at] >> shift) + 1)] << shift
    copies.made[0] = made


@inner
def fill(copies: Copies, composition: Composition, matrix: np.ndarray, terms: np.ndarray, first: int) -> None:
    """Make the copies from number `first` on."""
    width, own, count = matrix.shape[1], copies.first_row[0], copies.made[0]
    words, listed = len(composition.starts) - 1, 0
    if words > 0:
        list_components(composition, copies.sources[first:], count - first, copies.components)
    for copy in range(first, count):
        row, coming = copies.sources[copy], copies.sources[min(copy + LEAD, count - 1)]
        prefetch(matrix, coming * width, width)
        prefetch_to_write(matrix, (own + copy + LEAD) * width, width)
        if len(terms):
            prefetch(terms, coming * TERMS, 1)
            for term in range(TERMS):
                terms[np.uint64((own + copy) * TERMS + term)] = terms[np.uint64(row * TERMS + term)]
        if row < words:
            size = composition.starts[row + 1] - composition.starts[row]
            compose(matrix, width, copies.components[listed:], size, own + copy)
            move(matrix, width, own + copies.capacity + copy, own + copy)
            listed += size
        else:
            move(matrix, width, own + copy, row)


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
    starts, count, listed = composition.starts, copies.made[0], 0
    for copy in range(count):
        word, coming, own = copies.sources[copy], copies.sources[min(copy + 2, count - 1)], copies.first_row[0] + copy
        prefetch(composition.facts, FACTS * starts[coming], FACTS * (starts[coming + 1] - starts[coming]) + 15)
        size, uses = starts[word + 1] - starts[word], np.float32(copies.uses[copy])
        pass_on(
            matrix, matrix.shape[1], copies.components[listed:], composition.facts[FACTS * starts[word] :], size, own,
            own + copies.capacity, 1.0, uses, rate, 0, 1,
        )  # fmt: skip
        listed += size
    copies.made[0] = 0
