"""Combining the changes that several lanes made to their own copies of the same rows.

For a row that is used now and then, the changes simply add up. For others the sum is scaled down, by the rule that
`copies.damping` explains, but with each lane's real count of uses.
"""

from typing import Any, NamedTuple

import numpy as np

from w2vcli.kernels.copies import LEAD, Parts, add_change, write_parts
from w2vcli.kernels.jit import inner
from w2vcli.kernels.simd import prefetch

FIRST, USES, CLOSED = range(3)  # the columns of `Ledger.rows`


class Ledger(NamedTuple):
    """The lanes' copies, as in `Copies` but with a row for each lane, and the space to combine them in."""

    home: np.ndarray
    sources: np.ndarray
    uses: np.ndarray
    rows: np.ndarray  # (rows, 4) int32, zero between rounds: the first copy, then as floats all uses and shares closed
    lists: np.ndarray  # (shares, 2, copies, 2) int32: a (row, copy) for each first copy, and for each later one
    scales: np.ndarray  # (shares, copies, 2) float32: for each first copy, its scale and the uses of its row
    counts: np.ndarray  # (shares, 32): how many first copies
    changed: np.ndarray  # float32 by row, or empty: every use is added here
    first_fork: int  # the rows before it are inputs
    input_half: float
    output_half: float


def share_closed(uses: Any, half: Any) -> Any:
    return uses / (uses + half)


_closed = inner(share_closed)


@inner
def combine_share(ledger: Ledger, parts: Parts, matrix: np.ndarray, rate: float, share: int, shares: int) -> None:
    """Combine the copies of this share of the rows, in lane order, so the result doesn't depend on the shares.

    Words that have parts are left in their first copies, for `write_words`.
    """
    width, words, sums = matrix.shape[1], len(parts.starts) - 1, ledger.rows.view(np.float32)
    input_half, output_half = np.float32(ledger.input_half / rate), np.float32(ledger.output_half / rate)
    firsts, laters, scales = ledger.lists[share, 0], ledger.lists[share, 1], ledger.scales[share]
    count = later = 0
    for lane in range(len(ledger.home)):
        mine = count  # this lane's copies in this share are gathered here first, so that no branch is a coin toss
        for copy in range(ledger.home[lane, 2]):
            firsts[mine, 0], firsts[mine, 1] = ledger.sources[lane, copy], copy
            mine += (firsts[mine, 0] >> 3 & 255) * shares >> 8 == share
        for at in range(count, mine):
            row, copy = firsts[at, 0], firsts[at, 1]
            prefetch(ledger.rows, 4 * firsts[min(at + 4 * LEAD, mine - 1), 0], 1)
            uses, is_first = np.float32(ledger.uses[lane, copy]), ledger.rows[row, FIRST] == 0
            sums[row, USES] += uses
            sums[row, CLOSED] += _closed(uses, input_half if row < ledger.first_fork else output_half)
            copy += ledger.home[lane, 0]
            ledger.rows[row, FIRST] += copy * is_first
            firsts[count, 0], firsts[count, 1], laters[later, 0], laters[later, 1] = row, copy, row, copy
            count += is_first
            later += not is_first
    to_base = ledger.home[0, 1] - ledger.home[0, 0]
    for at in range(later):
        row, copy, coming = laters[at, 0], laters[at, 1], min(at + LEAD, later - 1)
        prefetch(matrix, laters[coming, 1] * width, width)
        prefetch(matrix, laters[coming, 0] * width, width)
        prefetch(matrix, ledger.rows[laters[coming, 0], FIRST] * width, width)
        add_change(matrix, width, ledger.rows[row, FIRST], copy, copy + to_base if row < words else row, 1.0)
    for at in range(count):
        row, copy, coming = firsts[at, 0], firsts[at, 1], min(at + LEAD, count - 1)
        prefetch(matrix, firsts[coming, 1] * width, width)
        prefetch(matrix, firsts[coming, 0] * width, width)
        uses = sums[row, USES]
        scales[at, 1] = uses
        scales[at, 0] = _closed(uses, input_half if row < ledger.first_fork else output_half) / sums[row, CLOSED]
        if row >= words:
            add_change(matrix, width, row, copy, row, scales[at, 0])
        if len(ledger.changed):
            ledger.changed[row] += uses
        ledger.rows[row, FIRST] = ledger.rows[row, USES] = ledger.rows[row, CLOSED] = 0
    ledger.counts[share, 0] = count


@inner
def write_words(ledger: Ledger, parts: Parts, matrix: np.ndarray, rate: float, share: int, shares: int) -> None:
    """Pass the combined changes of words on to this share of their parts. Words share n-grams, so order matters."""
    to_base = ledger.home[0, 1] - ledger.home[0, 0]
    for held in range(len(ledger.lists)):
        for at in range(ledger.counts[held, 0]):
            word, copy = ledger.lists[held, 0, at, 0], ledger.lists[held, 0, at, 1]
            if word < len(parts.starts) - 1:
                scale, uses = np.float64(ledger.scales[held, at, 0]), np.float64(ledger.scales[held, at, 1])
                write_parts(parts, matrix, word, copy, copy + to_base, scale, uses, rate, share, shares)
