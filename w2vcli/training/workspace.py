"""The memory of a run: one matrix for the model and the workers' own rows, and the workers' scratch lists."""

import numpy as np
from numpy.typing import DTypeLike, NDArray

from w2vcli.kernels.block import Desks, Work
from w2vcli.kernels.decisions import REUSE_GAP
from w2vcli.kernels.simd import LANES
from w2vcli.kernels.softmax import ROW
from w2vcli.kernels.step import AHEAD, TILE
from w2vcli.training.plan import Plan

LINE = 128  # bytes. Arrays start on a pair of cache lines, so that no vector straddles one and no two workers share one


def aligned_zeros(rows: int, columns: int, dtype: DTypeLike) -> NDArray:
    size = rows * columns * np.dtype(dtype).itemsize
    raw = np.zeros(size + LINE, np.uint8)
    return raw[-raw.ctypes.data % LINE :][:size].view(dtype).reshape(rows, columns)


class Workspace:
    """Room for `workers` workers that take `block` tokens at a time. `isolated` workers copy every row they use."""

    def __init__(self, plan: Plan, workers: int, block: int, isolated: bool = False) -> None:
        shape, composed = plan.shape, len(plan.parts.starts) > 0
        window_steps = -(-plan.contexts // plan.batch)  # at most
        room = max(1, min(1024, 32768 // max(plan.most_decisions, plan.batch)))
        if composed and not isolated:
            room = min(room, 64)
        spanned = workers * (block * plan.kept if isolated else min(room, block * plan.kept))
        self.parts = plan.parts._replace(loads=plan.parts.loads * np.float32(spanned))
        steps = room + window_steps
        inputs, decisions = steps * plan.batch, steps * plan.most_decisions

        copied_words = copied = 0
        if isolated:
            copied_words = min(
                shape.words, block * (plan.contexts + 1) if plan.settings.whole_line else block + plan.contexts
            )
            copied = min(shape.rows, copied_words + block * window_steps * plan.most_decisions)
        elif composed:
            copied = min(shape.words, inputs)
        self.busy = plan.busy(1 if isolated else workers)
        first_copy = 1 + 2 * len(self.busy.uses)
        own_rows = first_copy + copied * (2 if composed else 1) + 1
        rows = shape.rows + workers * own_rows
        shape.require_room(workers * own_rows)
        self.work = Work(aligned_zeros(rows, shape.width, np.float32), plan.settings.cbow, room, isolated)

        def desk(size: int, dtype: DTypeLike = np.int32) -> NDArray:
            return aligned_zeros(workers, (size + AHEAD + LANES + 31) // 32 * 32, dtype)

        self.desks = Desks(
            kept=desk(block + 2 * plan.settings.window + 2),
            radii=desk(block + 2 * plan.settings.window + 2),
            input_starts=desk(steps),
            inputs=desk(inputs),
            targets=desk(steps),
            coming=desk(steps),
            drawn=desk((steps + REUSE_GAP) * plan.losses.negatives),
            decision_starts=desk(steps),
            decisions=desk(decisions),
            home=desk(3),
            table=desk(2 * (shape.rows if isolated else shape.words * composed)),
            sources=desk(copied),
            uses=desk(copied),
            own=desk(1),
            busy_uses=desk(len(self.busy.uses), np.float32),
            due=desk(len(self.busy.uses)),
            g=desk((max(plan.most_decisions, plan.losses.words) // TILE + 2) * ROW, np.float32),
            odds=desk(2 * LANES, np.float32),
            totals=desk(4, np.float64),
        )
        self.desks.own[:, 0] = shape.rows + own_rows * np.arange(workers)
        self.desks.home[:, 0] = self.desks.own[:, 0] + first_copy
        self.desks.home[:, 1] = self.desks.home[:, 0] + copied

    def take_totals(self) -> NDArray[np.float64]:
        """The loss, predictions and pairs since the last call."""
        totals = self.desks.totals[:, :3].sum(axis=0)
        self.desks.totals[:, :3] = 0
        return totals
