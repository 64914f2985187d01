"""Training across machines, apart from the transport: a worker's round on its share, and the merge of all rounds."""

import copy
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from w2vcli.base.jit.random import skip
from w2vcli.base.machine import usable_cores
from w2vcli.corpus import LINE_END
from w2vcli.training.algorithm import Algorithm
from w2vcli.training.cpu import tables, tuning
from w2vcli.training.cpu.damping import damping, share_closed
from w2vcli.training.cpu.engines import Replicas
from w2vcli.training.schedule import Schedule, Slice

MARGIN = 256  # tokens on either side of a share for each word of the window, so that windows cross its edges


class Rows(NamedTuple):
    """Some rows of the model."""

    numbers: NDArray[np.intp]
    values: NDArray[np.float32]


class Result(NamedTuple):
    """What a worker changed in a round."""

    rows: Rows
    uses: NDArray[np.float32]
    totals: NDArray[np.float64]


def _blocks_of(schedule: Schedule, replicas: int, worker: int) -> list[int]:
    """Each replica has its own stream. On neighbouring blocks, they would damp the words of their common topic."""
    return schedule.stream_starts()[::replicas][worker : worker + 2].tolist()


def share_of(
    tokens: NDArray[np.int32], schedule: Schedule, replicas: int, worker: int
) -> tuple[int, NDArray[np.int32]]:
    """The first block of a worker's share with its margins, and their tokens."""
    margin = -(-MARGIN * schedule.settings.window // schedule.block)
    first, stop = _blocks_of(schedule, replicas, worker)
    first = max(min(first, schedule.blocks - 1) - margin, 0)
    return first, tokens[first * schedule.block : (stop + margin) * schedule.block]


def turns_of(turns: Slice, schedule: Schedule, replicas: int, worker: int) -> Slice:
    first, stop = _blocks_of(schedule, replicas, worker)
    own = (first <= turns.blocks) & (turns.blocks < stop)
    return turns._replace(blocks=turns.blocks[own], rates=turns.rates[own])


class Worker:
    """Holds one share of the corpus and a copy of the model. Its rounds are reproducible, so one can be redone."""

    def __init__(
        self, algorithm: Algorithm, schedule: Schedule, replicas: int, cores: int, first: int, tokens: NDArray
    ) -> None:
        self.algorithm = copy.deepcopy(algorithm)  # kernels would be compiled again for its read-only arrays
        self.first, self.block = first, schedule.block
        tokens = np.append(tokens, np.int32(LINE_END)) if tokens[-1] != LINE_END else tokens.copy()
        self.engine = Replicas(self.algorithm, tokens, schedule, min(cores, usable_cores()), replicas, record=True)
        self.model = self.engine.matrix[: algorithm.shape.rows, : algorithm.shape.dim]

    def train(self, news: Rows, turns: Slice) -> Result:
        """Take in the rows that the last merge changed, and train."""
        self.model[news.numbers] = news.values
        key = skip(turns.key, self.first * self.block)  # so that the pairs are those of the whole corpus
        totals = self.engine.train(turns._replace(key=key, blocks=turns.blocks - self.first, rates=turns.rates.copy()))
        uses = self._take_uses()
        numbers = np.flatnonzero(uses)
        return Result(Rows(numbers, self.model[numbers]), uses[numbers], totals)

    def _take_uses(self) -> NDArray[np.float32]:
        """By row. A word's uses count for each of its components."""
        uses, composition = self.engine.buffers.changed.copy(), self.engine.space.work.composition
        self.engine.buffers.changed[:] = 0
        if len(composition.starts):
            inputs, words = self.algorithm.shape.inputs, self.algorithm.shape.words
            by_component = np.repeat(uses[:words], np.diff(composition.starts)) * (composition.facts[::3] > 0)
            uses[:inputs] = np.bincount(self.algorithm.components, by_component, inputs)
        return uses


def merge(
    model: NDArray[np.float32], algorithm: Algorithm, replicas: int, results: Sequence[Result], rate: float
) -> Rows:
    """Merge the workers' rows into `model`, by the rule in `damping`, and return those that changed."""
    half = tables.halves(algorithm.terms.rates) / rate
    half[algorithm.shape.inputs :] *= max(tuning.output_slack(algorithm) / min(replicas, 2), 1)  # replicas use some
    uses, apart = np.zeros((2, len(model)))
    for (rows, _), own_uses, _ in results:
        uses[rows] += own_uses
        apart[rows] += share_closed(own_uses, half[rows])
    changed, places = np.flatnonzero(uses), np.cumsum(uses > 0) - 1
    values = np.zeros((len(changed), model.shape[1]), np.float32)
    for (rows, own), _, _ in results:
        values[places[rows]] += own - model[rows]
    values *= damping(uses[changed], apart[changed], half[changed]).astype(np.float32)[:, None]
    values += model[changed]
    model[changed] = values
    return Rows(changed, values)
