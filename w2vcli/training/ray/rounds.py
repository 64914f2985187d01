"""A worker's rounds: it trains its own copy of the model, and merges the rows that are due with the other workers."""

from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np
from numpy.typing import NDArray

from w2vcli.base.threads import in_order
from w2vcli.training.cpu.engines import NOTHING, Hogwild, Replicas
from w2vcli.training.ray import changes, constants
from w2vcli.training.ray.mailbox import Mailbox
from w2vcli.training.ray.plan import Plan
from w2vcli.training.ray.shares import Share

Changes = NDArray[np.uint16]
LOADED, OWN, MERGED = range(3)  # what rows in the mail are


class Rounds:
    """The copy is in an ordinary engine. `base` is the model as merged so far, which is the same in all workers.

    After a round, the worker sends each part of its changes to the worker that merges that part, merges its own part,
    and sends the result to all. A thread does that while the next round trains, and the results are taken in after it.
    """

    def __init__(self, plan: Plan, tokens: NDArray[np.int32], threads: int, mail: Mailbox) -> None:
        self.plan, self.threads, self.mail = plan, threads, mail
        algorithm, shape = plan.algorithm, plan.algorithm.shape
        self.share = Share(plan.schedule, mail.number, plan.workers)
        shape.require_room(shape.rows)
        kind = Replicas if algorithm.settings.reproducible else Hogwild
        self.engine = kind(algorithm, tokens, plan.schedule, threads, plan.slots)
        self.engine.train(NOTHING)
        self.base = np.zeros((shape.rows, shape.dim), np.float32)
        self._copy = self.engine.matrix[: shape.rows, : shape.dim]
        self._everyone = range(plan.workers)
        self._clocks = np.zeros((2, 2))  # by the last round and the one before: see `_loads`
        self._merged_at = np.zeros(shape.rows)
        self._thread, self._exchanges = ThreadPoolExecutor(1, "w2v merge"), 0
        self._merging: Future[list[tuple]] | None = None

    def load(self, pieces: list[slice], own: NDArray[np.float32]) -> None:
        """Each worker is given one of these pieces of the model, and passes it on to the others."""
        self.mail.send(self._everyone, (LOADED, pieces[0].start, self.mail.number), own)
        taken = self.mail.take([(LOADED, pieces[0].start, worker) for worker in self._everyone])
        for piece, rows in zip(pieces, taken, strict=True):
            self._copy[piece] = self.base[piece] = rows

    def train(self, turn: int, stop: int) -> NDArray[np.float64]:
        totals, size = np.zeros(3), self.plan.round_turns
        while turn < stop:
            end = min((turn // size + 1) * size, stop)
            for turns in self.share.slices(turn, end):
                trained = self.engine.train(turns)
                self._clocks[0] += trained[1:] * turns.rates[0] * self.plan.workers
                totals += trained
            turn = end
            if turn % size == 0:
                self._exchange(self.plan.due(turn // size), turn // size)
        return totals

    def settle(self) -> None:
        """Merge every row. The worker is then as one that has just loaded this model."""
        rows, most = self.plan.rows, self.plan.workers * constants.PIECE_BYTES // self.plan.row_bytes
        self._clocks[1] = self._clocks[0]
        for first in range(0, len(rows), most):
            self._exchange(rows[first : first + most], 0)
        self._take_in()
        self._copy[:] = self.base
        self._clocks[:] = self._merged_at[:] = 0

    def _exchange(self, rows: NDArray[np.intp], round_: int) -> None:
        self._take_in()
        parts = self.plan.parts(rows, round_)
        packed = dict(zip(parts, in_order(self._pack, parts.values(), min(self.threads, len(parts))), strict=True))
        self._exchanges += 1
        self._merging = self._thread.submit(self._merge, self._exchanges, parts, packed, self._clocks.copy())
        self._clocks[1] = self._clocks[0]

    def _pack(self, rows: NDArray[np.intp]) -> Changes:
        packed = np.empty((len(rows), self.base.shape[1]), np.uint16)
        changes.pack(self.engine.matrix, self.base, rows, packed)
        return packed

    def _loads(self, rows: NDArray[np.intp], clocks: NDArray[np.float64]) -> NDArray[np.float64]:
        """For `damping`: the uses of these rows in all workers since they were last merged, ÷ `half`.

        The clocks count predictions and pairs, times their rate, as if all workers were like this one. A round more is
        added, because each worker goes on correcting the same errors while the merge is on its way.
        """
        now, before = clocks[:, (rows < self.plan.algorithm.shape.inputs).astype(np.intp)]
        since, self._merged_at[rows] = now - self._merged_at[rows], now
        return self.plan.loads[rows] * (since + now - before) + 1e-30

    def _merge(self, exchange: int, parts: dict[int, NDArray], packed: dict[int, Changes], clocks: NDArray) -> list:
        mail = self.mail
        for owner in sorted(parts, key=lambda owner: (owner - mail.number) % self.plan.workers):  # not all to one first
            mail.send([owner], (OWN, exchange, mail.number), packed[owner])
        loads = {owner: self._loads(rows, clocks) for owner, rows in parts.items()}
        if mail.number in parts:
            everyones = np.stack(mail.take([(OWN, exchange, worker) for worker in self._everyone]))
            merged = np.empty_like(everyones[0])
            changes.merge(everyones, loads[mail.number], *self.plan.slack, merged)
            mail.send(self._everyone, (MERGED, exchange, mail.number), merged)
        results = mail.take([(MERGED, exchange, owner) for owner in parts])
        return list(zip(parts.values(), packed.values(), results, strict=True))

    def _take_in(self) -> None:
        if self._merging:
            parts, self._merging = self._merging.result(), None
            threads = min(self.threads, len(parts))
            list(in_order(lambda part: changes.take_in(self.engine.matrix, self.base, *part), parts, threads))
