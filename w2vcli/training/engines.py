"""The ways to train a slice on one machine: threads that share rows, or lanes whose result never depends on timing."""

from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from w2vcli.kernels.block import Desks
from w2vcli.kernels.combine import Ledger
from w2vcli.kernels.rounds import train_rounds
from w2vcli.kernels.sweep import sweep
from w2vcli.training.plan import HALF, Plan
from w2vcli.training.schedule import Schedule, Slice
from w2vcli.training.workspace import Workspace, aligned_zeros

LANES = 8
SLICE_COST = 1.5e10  # multiply-adds for each thread between two visits to Python: about a tenth of a second
SLICES = 100  # at least, where the run is long enough, so that the loss curve has some detail

NOTHING = Slice(0, 0, np.zeros(0, np.int64), np.zeros(0), 0)


class Engine(Protocol):
    matrix: NDArray[np.float32]  # the model, laid out as `Shape` says. Between slices, it is the whole state
    slice_turns: int

    def train(self, turns: Slice) -> NDArray[np.float64]:
        """Returns the summed loss, and the numbers of predictions and pairs."""


def _slice_turns(plan: Plan, schedule: Schedule, threads: int, unit: int) -> int:
    affordable = int(SLICE_COST * threads / (plan.token_cost * schedule.block))
    return max(min(affordable, max(schedule.turns // SLICES, 8 * threads)) // unit, 1) * unit


class Threads:
    """`workers` above `threads` take turns on them, which simulates a larger machine."""

    def __init__(self, plan: Plan, tokens: NDArray[np.int32], schedule: Schedule, threads: int, workers: int) -> None:
        self.space = space = Workspace(plan, workers, schedule.block)
        self.matrix = space.work.matrix
        self.slice_turns = _slice_turns(plan, schedule, workers, workers)
        text = plan.text(tokens, schedule.block)
        self.fixed = (threads, space.work, text, plan.losses, space.parts, space.busy, space.desks)

    def train(self, turns: Slice) -> NDArray[np.float64]:
        sweep(*self.fixed, turns.key, turns.blocks, turns.rates, aligned_zeros(1, 16, np.int64))
        return self.space.take_totals()


def _new_ledger(plan: Plan, desks: Desks, shares: int, record: bool) -> Ledger:
    sources = desks.sources
    copies = min(sources.size, plan.shape.rows + sources.shape[1]) + 1
    return Ledger(
        home=desks.home,
        sources=sources,
        uses=desks.uses,
        rows=aligned_zeros(plan.shape.rows, 4, np.int32),
        lists=np.zeros((shares, 2, sources.size + 1, 2), np.int32),
        scales=np.zeros((shares, copies, 2), np.float32),
        counts=aligned_zeros(shares, 32, np.int32),
        changed=np.zeros(plan.shape.rows * record, np.float32),
        first_fork=plan.shape.inputs,
        input_half=HALF,
        output_half=plan.output_half,
    )


class Lanes:
    """Gives the same bytes on any number of threads. With `record`, `ledger.changed` counts the uses of each row."""

    def __init__(
        self, plan: Plan, tokens: NDArray[np.int32], schedule: Schedule, threads: int, lanes: int, record: bool = False
    ) -> None:
        threads = min(threads, lanes)
        self.space = space = Workspace(plan, lanes, schedule.block, isolated=True)
        self.matrix, desks = space.work.matrix, space.desks
        self.slice_turns = _slice_turns(plan, schedule, -(-threads // 2), lanes)
        # Words write to their shared n-grams in the order of the shares, which must then not follow the threads.
        shares = lanes if len(plan.parts.starts) else threads
        self.ledger = _new_ledger(plan, desks, shares, record)
        text = plan.text(tokens, schedule.block)
        self.fixed = (threads, space.work, text, plan.losses, space.parts, space.busy, desks, self.ledger)

    def train(self, turns: Slice) -> NDArray[np.float64]:
        train_rounds(*self.fixed, turns.key, turns.blocks, turns.rates)
        return self.space.take_totals()
