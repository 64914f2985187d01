"""Workers as threads of this process, to show how a cluster would train: `Trainer(..., cluster=simulated(8, 16))`."""

from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from numpy.typing import NDArray

from w2vcli.training.ray.cluster import Cluster
from w2vcli.training.ray.worker import Worker


class Threads:
    """A `Team` whose calls are plain ones."""

    def __init__(self, workers: int, threads: int = 1) -> None:
        self.workers, self.threads = workers, threads
        self.members = [Worker() for _ in range(workers)]
        self._pool = ThreadPoolExecutor(2 * workers, "w2v worker")

    def call(self, worker: int, method: str, *arguments: Any) -> Future:
        return self._pool.submit(getattr(self.members[worker], method), *arguments)

    def result(self, call: Future) -> Any:
        return call.result()

    def roll_call(self) -> list[bool]:
        for member in self.members:
            member.post = self._post
        return [member.halt() for member in self.members]

    def _post(self, workers: Sequence[int], label: tuple, rows: NDArray) -> None:
        for worker in workers:
            self.members[worker].receive(label, rows)


def simulated(workers: int, threads: int) -> Cluster:
    """Each worker has one real thread, which plays its `threads` in turn."""
    return Cluster(Threads(workers), simulated_threads=threads)
