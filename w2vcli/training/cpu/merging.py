"""Merging the changes that replicas made to their own copies of the same rows, by the rule in `damping`."""

from typing import NamedTuple

import numpy as np

from w2vcli.base.jit import inner
from w2vcli.base.jit.random import scatter
from w2vcli.base.jit.simd import prefetch, prefetch_to_write
from w2vcli.training.cpu.components import FACTS, Composition, pass_on
from w2vcli.training.cpu.copies import LEAD, Copies
from w2vcli.training.cpu.damping import damping, share_closed
from w2vcli.training.cpu.rows import add_change

FIRST, USES, CLOSED, HALF = range(4)  # the columns of `MergeBuffers.rows`


class MergeBuffers(NamedTuple):
    """The space to merge in. The rows are divided into shares, which threads merge side by side."""

    rows: np.ndarray  # (rows, 4) int32: a round's first copy; as floats, its uses and shares closed, and `half`
    lists: np.ndarray  # (shares, 2, copies, 2) int32: a (row, copy) for each first copy, and for each later one
    scales: np.ndarray  # (shares, copies, 2) float32: for each first copy, its scale and the uses of its row
    counts: np.ndarray  # (shares, 32): how many first copies


@inner
def merge_share(
    buffers: MergeBuffers, copies: Copies, composition: Composition, matrix: np.ndarray, rate: float, share: int
) -> None:
    """Merge the copies of this share of the rows, in replica order, so the result doesn't depend on the shares.

    Words that have components are left in their first copies, for `write_words`.
    """
    width, words, sums = matrix.shape[1], len(composition.starts) - 1, buffers.rows.view(np.float32)
    slowness = np.float32(1 / rate)
    firsts, laters, scales = buffers.lists[share, 0], buffers.lists[share, 1], buffers.scales[share]
    shares, count, later = len(buffers.lists), 0, 0
    for replica in range(len(copies.made)):
        mine = count  # its copies in this share are gathered here first, so that no branch is a coin toss
        for copy in range(copies.made[replica, 0]):
            firsts[mine, 0], firsts[mine, 1] = copies.sources[replica, copy], copy
            mine += scatter(firsts[mine, 0] >> 3, shares) == share
        for at in range(count, mine):
            row, copy = firsts[at, 0], firsts[at, 1]
            prefetch_to_write(buffers.rows, 4 * firsts[min(at + 4 * LEAD, mine - 1), 0], 1)
            uses, is_first = np.float32(copies.uses[replica, copy]), buffers.rows[row, FIRST] == 0
            sums[row, USES] += uses
            sums[row, CLOSED] += share_closed(uses, sums[row, HALF] * slowness)
            copy += copies.first_row[replica, 0]
            buffers.rows[row, FIRST] += copy * is_first
            firsts[count, 0], firsts[count, 1], laters[later, 0], laters[later, 1] = row, copy, row, copy
            count += is_first
            later += not is_first
    for at in range(later):
        row, copy, coming = laters[at, 0], laters[at, 1], min(at + LEAD, later - 1)
        prefetch(matrix, laters[coming, 1] * width, width)
        prefetch(matrix, laters[coming, 0] * width, width)
        prefetch_to_write(matrix, buffers.rows[laters[coming, 0], FIRST] * width, width)
        add_change(matrix, width, buffers.rows[row, FIRST], copy, copy + copies.capacity if row < words else row, 1.0)
    for at in range(count):
        row, copy, coming = firsts[at, 0], firsts[at, 1], min(at + LEAD, count - 1)
        prefetch(matrix, firsts[coming, 1] * width, width)
        prefetch_to_write(matrix, firsts[coming, 0] * width, width)
        uses = sums[row, USES]
        scales[at, 1] = uses
        scales[at, 0] = damping(uses, sums[row, CLOSED], sums[row, HALF] * slowness)
        if row >= words:
            add_change(matrix, width, row, copy, row, scales[at, 0])
        buffers.rows[row, FIRST] = buffers.rows[row, USES] = buffers.rows[row, CLOSED] = 0
    buffers.counts[share, 0] = count


@inner
def write_words(
    buffers: MergeBuffers, copies: Copies, composition: Composition, matrix: np.ndarray, rate: float, share: int,
    shares: int,
) -> None:  # fmt: skip
    """Pass the merged changes of words on to this share of their components. Words share some, so order matters."""
    for held in range(len(buffers.lists)):
        for at in range(buffers.counts[held, 0]):
            word, copy = buffers.lists[held, 0, at, 0], buffers.lists[held, 0, at, 1]
            if word < len(composition.starts) - 1:
                start, size = composition.starts[word], composition.starts[word + 1] - composition.starts[word]
                scale, uses = buffers.scales[held, at, 0], buffers.scales[held, at, 1]
                pass_on(
                    matrix, matrix.shape[1], composition.rows[start:], composition.facts[FACTS * start :], size, copy,
                    copy + copies.capacity, scale, uses, rate, share, shares,
                )  # fmt: skip
