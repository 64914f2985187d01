"""How rows pass between workers, whatever carries them."""

from collections.abc import Callable, Sequence
from threading import Condition

from numpy.typing import NDArray

Post = Callable[[Sequence[int], tuple, NDArray], None]  # has these workers `receive` a label and rows, without waiting


class Interrupted(Exception):
    """A worker has died, or rows were lost on their way, so all workers must begin again."""


class Mailbox:
    """One worker's. All workers label rows alike, so each knows what to wait for. Labels start with the `attempt`."""

    def __init__(self, number: int, attempt: int, post: Post) -> None:
        self.number, self.attempt, self.post = number, attempt, post
        self.sent = 0  # bytes
        self._held: dict[tuple, NDArray] = {}
        self._news, self._closed = Condition(), False

    def send(self, workers: Sequence[int], label: tuple, rows: NDArray) -> None:
        rows.flags.writeable = False  # as those that Ray brings are. Kernels would be compiled for both kinds
        if others := [worker for worker in workers if worker != self.number]:
            self.post(others, (self.attempt, *label), rows)
            self.sent += len(others) * rows.nbytes
        if self.number in workers:
            self.receive((self.attempt, *label), rows)

    def receive(self, label: tuple, rows: NDArray) -> None:
        with self._news:
            if label[0] == self.attempt:
                self._held[label[1:]] = rows
                self._news.notify_all()

    def take(self, labels: Sequence[tuple]) -> list[NDArray]:
        with self._news:
            self._news.wait_for(lambda: self._closed or all(label in self._held for label in labels))
            if self._closed:
                raise Interrupted("rows from another worker never came")
            return [self._held.pop(label) for label in labels]

    def close(self) -> None:
        with self._news:
            self._closed = True
            self._news.notify_all()
