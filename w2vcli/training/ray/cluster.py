"""The engine of a run on several workers. It tells them how far to train, and sees no rows until it gathers them."""

import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_EXCEPTION, Future, wait
from dataclasses import replace
from itertools import pairwise, takewhile, zip_longest
from typing import Any, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from w2vcli.base.errors import W2VError
from w2vcli.base.machine import show_bytes, usable_cores
from w2vcli.base.progress import log
from w2vcli.base.threads import in_order
from w2vcli.corpus import LINE_END, Corpus
from w2vcli.training.algorithm import Algorithm, Given
from w2vcli.training.cpu import tuning
from w2vcli.training.cpu.engines import REPLICAS
from w2vcli.training.ray import constants
from w2vcli.training.ray.mailbox import Interrupted
from w2vcli.training.ray.plan import Plan
from w2vcli.training.ray.shares import Piece, Share
from w2vcli.training.schedule import Schedule, Slice

Result = TypeVar("Result")


class Team(Protocol):
    """Carries calls to `workers` of the class `Worker`, each of which may use so many `threads`."""

    workers: int
    threads: int

    def call(self, worker: int, method: str, *arguments: Any) -> Future: ...

    def result(self, call: Future) -> Any:
        """Raises `Interrupted` if the worker died."""

    def roll_call(self) -> list[bool]:
        """Wait until all workers are there and can post to each other. Returns what their `halt` does."""


class Cluster:
    """`matrix` is the model as it was last gathered. If a worker dies, all go back to it, and train the same again.

    `simulated_threads` is as for `Trainer`, in each worker.
    """

    def __init__(self, team: Team, simulated_threads: int | None = None) -> None:
        self.team, self._most_slots = team, simulated_threads or team.threads

    def _size(self, algorithm: Algorithm, tokens: int, most_workers: int) -> tuple[int, int]:
        """As many workers, and slots for each, as the corpus can bear."""
        most = tuning.most_threads(algorithm, tokens)
        workers = min(self.team.workers, most_workers, most)
        return workers, REPLICAS if algorithm.settings.reproducible else min(self._most_slots, most // workers)

    def layout(self, algorithm: Algorithm, tokens: int) -> tuple[int, int]:
        """The size of a block and the number of streams, for a new run."""
        workers, slots = self._size(algorithm, tokens, self.team.workers)
        block = tuning.block_size(algorithm, tokens, workers * slots, algorithm.settings.reproducible)
        return block, workers * constants.STREAMS

    def set_up(self, algorithm: Algorithm, corpus: Corpus, schedule: Schedule, turn: int) -> None:
        workers, slots = self._size(algorithm, schedule.tokens, schedule.streams)
        self.plan = plan = Plan(algorithm, _uses(algorithm, corpus), schedule, workers, slots)
        self.threads, self._tokens = min(self.team.threads, slots), corpus.tokens
        self.matrix = np.zeros((algorithm.shape.rows, algorithm.shape.dim), np.float32)
        self.slice_turns, self.sent = plan.slice_turns(), 0
        self._turn = self._gathered = turn  # how far the run has come, and `matrix`
        self._attempt, self._begun, self._next_gather = 0, False, 0.0
        self._calls: list[Future] = []
        if workers < self.team.workers:
            log.info("This run can be shared among only %d of the %d workers.", workers, self.team.workers)
        alone, together = plan.expected_seconds(self.threads)
        if workers > 1 and alone < constants.WORTHWHILE * together:
            log.warning(_TOO_SMALL, alone, together)

    def train(self, turns: Slice) -> NDArray[np.float64]:
        totals = self._persist(lambda: self._advance(self._turn, turns.end))
        self._turn = turns.end
        if turns.end == self.plan.schedule.turns:
            self.gather()
            log.info(_TRAFFIC, show_bytes(self.sent), self.sent / self.matrix.nbytes)
        elif time.monotonic() > self._next_gather:
            self.gather()
        return totals

    def gather(self) -> None:
        """Bring `matrix` up to date."""
        if self._gathered < self._turn:
            for piece, rows in self._persist(self._fetch):
                self.matrix[piece] = rows
            self._gathered = self._turn

    def _each(self, method: str, calls: Iterable[tuple]) -> list[Any]:
        """Make calls at once, each given as a worker and arguments.

        A worker may die after it has answered, with rows on their way that another waits for. Hence the checks.
        """
        self._calls = [self.team.call(worker, method, *arguments) for worker, *arguments in calls]
        waiting = set(self._calls)
        while waiting:
            done, waiting = wait(waiting, constants.CHECK_SECONDS, FIRST_EXCEPTION)
            for call in done:
                self.team.result(call)
            if method in ("load", "train", "settle") and not waiting.isdisjoint(self._calls):
                waiting |= {self.team.call(worker, "check") for worker in range(self.plan.workers)}
        return [self.team.result(call) for call in self._calls]

    def _all(self, method: str, *arguments: Any) -> list[Any]:
        return self._each(method, [(worker, *arguments) for worker in range(self.plan.workers)])

    def _persist(self, work: Callable[[], Result]) -> Result:
        for _ in range(constants.ATTEMPTS):
            try:
                if not self._begun:
                    self._begin()
                return work()
            except Interrupted as error:
                self._begun, cause = False, error
                log.info(_LOST, 100 * self._gathered / self.plan.schedule.turns)
        raise W2VError(_KEPT_DYING.format(constants.ATTEMPTS, cause))

    def _begin(self) -> None:
        """Give the workers what they lack, and take them from `matrix` to where the run is."""
        plan, has_share = self.plan, self.team.roll_call()
        wait(self._calls)  # those that were interrupted
        self._send_shares([worker for worker in range(plan.workers) if not has_share[worker]])
        self._attempt += 1
        self._each("begin", [(worker, plan, worker, self._attempt, self.threads) for worker in range(plan.workers)])
        began = time.monotonic()
        for pieces in self._pieces():
            self._each("load", [(worker, pieces, self.matrix[piece]) for worker, piece in enumerate(pieces)])
        self._plan_gather(began)
        turn = self._gathered
        for turns in takewhile(lambda turns: turns.end <= self._turn, plan.schedule.strides(turn, self.slice_turns)):
            self._advance(turn, turns.end)
            turn = turns.end
        self._begun = True

    def _send_shares(self, workers: list[int]) -> None:
        shares = [Share(self.plan.schedule, worker, self.plan.workers) for worker in workers]
        self._each("make_room", [(share.worker, share.size) for share in shares])

        def packed(run: tuple[int, int, slice]) -> tuple[int, Piece]:
            return run[0], Piece.of(run[1], self._tokens[run[2]])

        runs = [[(share.worker, *run) for run in share.runs()] for share in shares]
        for one_each in zip_longest(*runs):
            self._each("hold", in_order(packed, filter(None, one_each), usable_cores()))

    def _pieces(self) -> Iterator[list[slice]]:
        """The model in turns of a piece for each worker."""
        workers, rows = self.plan.workers, len(self.matrix)
        count = workers * -(-self.matrix.nbytes // (workers * constants.PIECE_BYTES))
        pieces = [slice(*ends) for ends in pairwise(rows * number // count for number in range(count + 1))]
        return (pieces[first : first + workers] for first in range(0, count, workers))

    def _advance(self, turn: int, stop: int) -> NDArray[np.float64]:
        """A reproducible run settles after every slice, so that it makes no difference when it is gathered."""
        totals = np.sum(self._all("train", turn, stop), axis=0)
        if self.plan.algorithm.settings.reproducible:
            self.sent = max(self._all("settle"))
        return totals

    def _fetch(self) -> list[tuple[slice, NDArray[np.float32]]]:
        began, fetched = time.monotonic(), []
        if not self.plan.algorithm.settings.reproducible:
            self.sent = max(self._all("settle"))
        for pieces in self._pieces():
            fetched += list(zip(pieces, self._each("rows", enumerate(pieces)), strict=True))
        self._plan_gather(began)
        return fetched

    def _plan_gather(self, began: float) -> None:
        """`began` is when the model last set out to or from the workers."""
        now = time.monotonic()
        self._next_gather = now + max(constants.GATHER_SECONDS, (now - began) / constants.GATHER_SHARE)


def _uses(algorithm: Algorithm, corpus: Corpus) -> NDArray[np.float32]:
    """With --vocab or --from, a word may be far more frequent in this corpus than the vocabulary says."""
    vocabulary, tokens, step = corpus.vocabulary, corpus.tokens, constants.PIECE_BYTES // 4
    if vocabulary.counts.sum() == corpus.tokens_kept:
        return algorithm.uses
    counts = np.zeros(len(vocabulary) + 1, np.int64)
    for first in range(0, len(tokens), step):
        counts += np.bincount(tokens[first : first + step] - LINE_END, minlength=len(counts))
    components = algorithm.component_starts, algorithm.components
    given = Given(algorithm.keep, algorithm.tree, algorithm.noise, components, algorithm.buckets)
    return Algorithm(replace(vocabulary, counts=counts[1:]), algorithm.settings, given=given).uses


_TOO_SMALL = (
    "This job is too small for a cluster: one worker alone would train it in about %.1f s, and all together need about "
    "%.1f s. Drop --ray."
)
_TRAFFIC = "A worker sent the others at most %s, which is %.0f times the model."
_LOST = "A worker was lost. It is replaced, and all train again from %.0f%% of the run."
_KEPT_DYING = "Workers were lost {} times in a row ({}). Check their memory and network, and add --resume."
