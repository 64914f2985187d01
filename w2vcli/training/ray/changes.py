"""Changes to rows as they travel: in bfloat16, the high half of a float32, which has its range and 8 bits of it."""

from typing import Any

import numpy as np

from w2vcli.base.jit import inner, kernel
from w2vcli.training.cpu.damping import expected_damping


@inner
def _narrow(value: Any) -> Any:
    return np.uint16(np.uint32(np.float32(value).view(np.uint32) + np.uint32(0x8000)) >> np.uint32(16))


@inner
def _widen(half: Any) -> Any:
    return np.uint32(np.uint32(half) << np.uint32(16)).view(np.float32)


@kernel
def pack(matrix: np.ndarray, base: np.ndarray, rows: np.ndarray, changes: np.ndarray) -> None:
    """How far each of `rows` has moved from its base."""
    for at in range(len(rows)):
        row = np.uint64(rows[at])
        for column in range(base.shape[1]):
            changes[at, column] = _narrow(matrix[row, column] - base[row, column])


@kernel
def merge(changes: np.ndarray, loads: np.ndarray, slack: float, power: int, merged: np.ndarray) -> None:
    """Add up changes[worker, row] by the rule in `damping`. `loads` are each row's uses in all workers ÷ its `half`.

    The changes themselves refine that. Their sizes tell among how many workers the uses were shared, which for a rare
    word may be one. And as far as their directions differ they correct different errors, so the load is multiplied by a
    `power` of their mean cosine, or at the least 1 ÷ `slack`. Where that overshoots, all workers turn back together,
    and the whole load counts again.
    """
    total, squares = np.zeros((2, merged.shape[1]), np.float32)
    for at in range(len(merged)):
        sizes = squared_sizes = apart = together = 1e-30
        for worker in range(len(changes)):
            largest = np.uint16(0)
            for column in range(len(total)):
                change = changes[worker, at, column]
                total[column] += _widen(change)
                squares[column] += _widen(change) * _widen(change)
                largest = max(largest, np.uint16(change & 0x7FFF))
            sizes += _widen(largest)
            squared_sizes += np.float64(_widen(largest)) ** 2
        for column in range(len(total)):
            apart += squares[column]
            together += total[column] * total[column]
        sharers = max(sizes**2 / squared_sizes, 1.001)
        cosine = min(max((together / apart - 1) / (sharers - 1), 0.0), 1.0)
        load = loads[at] * max(cosine**power, 1 / slack)
        scale = np.float32(expected_damping(load / sharers, load, 1.0))
        for column in range(len(total)):
            merged[at, column] = _narrow(total[column] * scale)
            total[column] = squares[column] = 0


@kernel
def take_in(matrix: np.ndarray, base: np.ndarray, rows: np.ndarray, own: np.ndarray, merged: np.ndarray) -> None:
    """Put the merged change in the place of a worker's `own`. What it has learnt since, or lost to rounding, stays."""
    for at in range(len(rows)):
        row = np.uint64(rows[at])
        for column in range(base.shape[1]):
            change = _widen(merged[at, column])
            base[row, column] += change
            matrix[row, column] += change - _widen(own[at, column])
