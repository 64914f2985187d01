"""The ways to train a slice on one machine: threads that share rows, or replicas, whose result ignores timing."""

from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from w2vcli.training.algorithm import Algorithm
from w2vcli.training.cpu import tuning
from w2vcli.training.cpu.hogwild import hogwild
from w2vcli.training.cpu.replicas import train_rounds
from w2vcli.training.cpu.workspace import Workspace, aligned_zeros
from w2vcli.training.schedule import Schedule, Slice

REPLICAS = 8

NOTHING = Slice(0, 0, np.zeros(0, np.int64), np.zeros(0), 0)


class Engine(Protocol):
    matrix: NDArray[np.float32]  # the model, laid out as `Shape` says. Between slices, it is the whole state
    slice_turns: int

    def train(self, turns: Slice) -> NDArray[np.float64]:
        """Returns the summed loss, and the numbers of predictions and pairs."""


def _counter() -> NDArray[np.int64]:
    return aligned_zeros(1, 16, np.int64)


class Hogwild:
    """With more `slots` than `threads`, it simulates a machine with a thread for each slot."""

    def __init__(
        self, algorithm: Algorithm, tokens: NDArray[np.int32], schedule: Schedule, threads: int, slots: int
    ) -> None:
        self.space = Workspace(algorithm, tokens, slots, schedule.block)
        self.matrix = self.space.work.matrix
        self.slice_turns = tuning.slice_turns(algorithm, schedule, slots, slots)
        self._launch = hogwild(threads, self.space.work, self.space.scratch)

    def train(self, turns: Slice) -> NDArray[np.float64]:
        self._launch(turns.key, turns.blocks, turns.rates, _counter())
        return self.space.take_totals()


class Replicas:
    """Gives the same bytes on any number of threads."""

    def __init__(
        self, algorithm: Algorithm, tokens: NDArray[np.int32], schedule: Schedule, threads: int, replicas: int
    ) -> None:
        threads = min(threads, replicas)
        self.space = Workspace(algorithm, tokens, replicas, schedule.block, isolated=True)
        self.matrix = self.space.work.matrix
        self.slice_turns = tuning.slice_turns(algorithm, schedule, -(-threads // 2), replicas)
        # Words write to their shared n-grams in the order of the shares, which must then not follow the threads.
        buffers = self.space.merge_buffers(replicas if len(algorithm.components) else threads)
        self._launch = train_rounds(threads, self.space.work, self.space.scratch, buffers)

    def train(self, turns: Slice) -> NDArray[np.float64]:
        self._launch(turns.key, turns.blocks, turns.rates, _counter(), _counter())
        return self.space.take_totals()
