"""What all workers of a run know beforehand: who trains which blocks, and which rows are merged in which round."""

import numpy as np
from numpy.typing import NDArray

from w2vcli.training.algorithm import Algorithm
from w2vcli.training.cpu import tables, tuning
from w2vcli.training.ray import constants
from w2vcli.training.schedule import Schedule


class Plan:
    """`uses` is `algorithm.uses` by the corpus's own counts, and each of the `workers` has so many `slots`.

    A row's period is a power of two, and the shorter the more it is used. The rows of one period are a tier, which
    sends an equal piece in every round, so that all rounds carry as much.
    """

    def __init__(self, algorithm: Algorithm, uses: NDArray, schedule: Schedule, workers: int, slots: int) -> None:
        self.algorithm, self.schedule, self.workers, self.slots = algorithm, schedule, workers, slots
        at_once, effort = workers * slots, min(workers / constants.MANY_WORKERS, 1)
        self.round_turns = max(round(schedule.turns / (effort * constants.ROUNDS * at_once)), 1) * at_once
        self.loads = _loads(algorithm, uses)
        self.slack = constants.CBOW_SLACK if algorithm.settings.cbow else constants.SLACK
        self.rows = np.flatnonzero(self.loads)  # all that can change
        self.row_bytes = 2 * algorithm.shape.dim
        rounds = schedule.turns / self.round_turns
        room = max(effort * constants.MODELS * len(self.rows) / rounds, constants.FREE_BYTES / self.row_bytes)
        periods = _periods(self.loads[self.rows], room, rounds / (effort * constants.FEWEST_MERGES))
        self._tiers = {int(period): self.rows[periods == period] for period in np.unique(periods)}

    def due(self, round_: int) -> NDArray[np.intp]:
        return np.concatenate([_piece(rows, round_ % period, period) for period, rows in self._tiers.items()])

    def parts(self, rows: NDArray[np.intp], round_: int) -> dict[int, NDArray[np.intp]]:
        """By the worker that merges them. Too few rows to be worth a message to each go to a few, who take turns."""
        count = min(max(len(rows) * self.row_bytes // constants.PART_BYTES, 1), self.workers)
        return {(round_ * count + part) % self.workers: _piece(rows, part, count) for part in range(count)}

    def _turn_seconds(self) -> float:
        """On one core, roughly."""
        return tuning.token_cost(self.algorithm) * self.algorithm.kept * self.schedule.block / constants.CORE_SPEED

    def slice_turns(self) -> int:
        """Between two calls from the driver."""
        seconds = constants.SETTLED_SLICE_SECONDS if self.algorithm.settings.reproducible else constants.SLICE_SECONDS
        turns = min(seconds * self.workers * self.slots / self._turn_seconds(), self.schedule.turns / constants.SLICES)
        return max(int(turns / self.round_turns), 1) * self.round_turns

    def expected_seconds(self, threads: int) -> tuple[float, float]:
        """Roughly, for training on one machine with so many threads, and on all workers."""
        alone, rounds = self._turn_seconds() * self.schedule.turns / threads, self.schedule.turns / self.round_turns
        merging = 2 * rounds * len(self.due(0)) * self.row_bytes / constants.SEND_SPEED
        sharing = 2 * self.schedule.tokens / constants.SEND_SPEED
        overhead = constants.START_SECONDS + rounds * constants.ROUND_SECONDS + sharing
        return alone, overhead + max(alone / self.workers, merging)


def _piece(rows: NDArray[np.intp], number: int, count: int) -> NDArray[np.intp]:
    return rows[len(rows) * number // count : len(rows) * (number + 1) // count]


def _loads(algorithm: Algorithm, uses: NDArray) -> NDArray[np.float32]:
    """Uses ÷ `half` at a rate of 1: of an input row for each pair, and of any other for each prediction."""
    shape, rates = algorithm.shape, algorithm.terms.rates
    uses = np.maximum(uses, 1e-20) / min(algorithm.mean_contexts, algorithm.batch)
    if algorithm.settings.cbow:
        uses[shape.inputs :] *= algorithm.mean_contexts
    if len(algorithm.components):
        by_component = np.repeat(uses[: shape.words], np.diff(algorithm.component_starts))
        uses[: shape.inputs] = np.bincount(algorithm.components, by_component, shape.inputs)
    return (uses / tables.halves(rates) * (rates > 0)).astype(np.float32)


def _periods(loads: NDArray[np.float32], room: float, most: float) -> NDArray[np.int64]:
    """The shortest, up to `most`, with which a round has no more than `room` rows.

    None is 1. A row would then be sent as soon as a merge has moved it, and each worker's next change would only undo
    its last, for ever.
    """
    longest = max(int(np.log2(most)), 1)
    rarity = -np.log2(loads)
    low, high = rarity.min() - longest, rarity.max()
    for _ in range(20):
        middle = (low + high) / 2
        fits = np.exp2(-np.clip(np.ceil(rarity - middle), 1, longest)).sum() <= room
        low, high = (middle, high) if fits else (low, middle)
    return 1 << np.clip(np.ceil(rarity - low), 1, longest).astype(np.int64)
