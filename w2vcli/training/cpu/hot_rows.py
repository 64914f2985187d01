"""Private copies of the hottest rows.

Nearly every step writes the root of the tree, or a row of some very frequent word. Shared, such rows would travel
between cores all the time. So each thread trains copies of them, and merges a copy when it has had some use.
"""

from typing import NamedTuple

import numpy as np

from w2vcli.base.jit import inner
from w2vcli.base.jit.simd import prefetch_to_write
from w2vcli.training.cpu.copies import LEAD
from w2vcli.training.cpu.damping import expected_damping
from w2vcli.training.cpu.rows import add_change, move


class HotRows(NamedTuple):
    """A thread has a copy of each hot row, in this order, and then a base for each."""

    rows: np.ndarray  # the first `inputs` input rows, and then a run of forks and output rows
    inputs: int
    uses: np.ndarray  # float32: expected in a step
    halves: np.ndarray  # see `damping`
    pause: float  # steps between two looks for copies that are due
    patience: float  # uses between two merges of a copy
    threads: float  # as many as count toward damping


@inner
def shift_run(entries: np.ndarray, count: int, first: int, size: int, to: int) -> None:
    """Change those of entries[:count] that are among the `size` numbers from `first` into the numbers from `to`."""
    start, span, shift = np.int32(first), np.uint32(size), np.int32(to - first)
    for at in range(count):
        entries[at] += shift if np.uint32(entries[at] - start) < span else np.int32(0)


@inner
def merge_hot_rows(
    hot: HotRows, matrix: np.ndarray, first_copy: int, used: np.ndarray, due: np.ndarray, steps: float,
    patience: float, rate: float,
) -> None:  # fmt: skip
    """Count `steps` more steps into `used`, and merge the copies that have had `patience` uses.

    A copy's change since its base is added to the shared row, without a lock, and both start again from there.
    """
    size, width, count = len(hot.rows), matrix.shape[1], 0
    for copy in range(size):
        used[copy] += np.float32(steps) * hot.uses[copy]
        due[np.uint64(count)] = copy
        count += used[copy] >= patience
    for at in range(count):
        copy, coming = due[at], due[min(at + LEAD, count - 1)]
        prefetch_to_write(matrix, hot.rows[coming] * width, width)
        prefetch_to_write(matrix, (first_copy + size + coming) * width, width)
        shared, own, base, uses = hot.rows[copy], first_copy + copy, first_copy + size + copy, np.float64(used[copy])
        if uses:
            scale = expected_damping(uses, hot.threads * uses, hot.halves[copy] / rate)
            add_change(matrix, width, shared, own, base, scale)
        move(matrix, width, own, shared)
        move(matrix, width, base, own)
        used[copy] = 0
