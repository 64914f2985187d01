"""What a worker can be asked to do, whatever carries the calls. They may come on several threads at once."""

import copy

import numpy as np
from numpy.typing import NDArray

from w2vcli.corpus import LINE_END
from w2vcli.training.ray.mailbox import Interrupted, Mailbox, Post
from w2vcli.training.ray.plan import Plan
from w2vcli.training.ray.rounds import Rounds
from w2vcli.training.ray.shares import Piece


class Worker:
    """One that has been restarted has lost everything, and answers with `Interrupted` until it begins again."""

    post: Post | None = None  # the transport sets it
    _tokens: NDArray[np.int32] | None = None
    _rounds: Rounds | None = None

    def _begun(self) -> Rounds:
        if not self._rounds:
            raise Interrupted("a worker was restarted")
        return self._rounds

    def halt(self) -> bool:
        """Stop waiting for the others. Returns whether it still has its share of the corpus."""
        if self._rounds:
            self._rounds.mail.close()
        return bool(self._rounds)

    def make_room(self, tokens: int) -> None:
        self._tokens = np.full(tokens, LINE_END, np.int32)

    def hold(self, piece: Piece) -> None:
        if self._tokens is None:
            raise Interrupted("a worker was restarted")
        piece.write_to(self._tokens)

    def begin(self, plan: Plan, number: int, attempt: int, threads: int) -> None:
        if self._tokens is None or self.post is None:
            raise Interrupted("a worker was restarted")
        self._rounds = None  # so that there is room for the new one
        plan = copy.deepcopy(plan)  # kernels would be compiled again for read-only arrays
        self._rounds = Rounds(plan, self._tokens, threads, Mailbox(number, attempt, self.post))

    def check(self) -> None:
        """Raises `Interrupted` if rows that it sent may never arrive."""
        self._begun().mail.take([])

    def receive(self, label: tuple, rows: NDArray) -> None:
        self._begun().mail.receive(label, rows)

    def load(self, pieces: list[slice], own: NDArray[np.float32]) -> None:
        self._begun().load(pieces, own)

    def train(self, turn: int, stop: int) -> NDArray[np.float64]:
        return self._begun().train(turn, stop)

    def settle(self) -> int:
        """Returns the bytes that it has sent to other workers since it began."""
        self._begun().settle()
        return self._begun().mail.sent

    def rows(self, piece: slice) -> NDArray[np.float32]:
        return self._begun().base[piece]
