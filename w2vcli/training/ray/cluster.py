"""Training on a Ray cluster. Ray places the workers, carries the rows, and restarts a worker that dies."""

import logging
import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from importlib.util import find_spec
from typing import Any
from unittest import mock

import numpy as np
from numpy.typing import NDArray

from w2vcli.base.errors import SettingsError, W2VError
from w2vcli.base.machine import show_bytes, usable_cores
from w2vcli.base.progress import log
from w2vcli.base.settings import DEFAULT_LOCAL_WORKERS, MAX_WORKERS, Settings
from w2vcli.training import constants
from w2vcli.training.algorithm import Algorithm
from w2vcli.training.cpu import tuning
from w2vcli.training.cpu.engines import REPLICAS
from w2vcli.training.cpu.workspace import aligned_zeros
from w2vcli.training.ray.shares import Result, Rows, Worker, merge, share_of, turns_of
from w2vcli.training.schedule import Schedule, Slice
from w2vcli.training.trainer import Remote

ROUND_COST = 1e11  # a worker's round has at most this many multiply-adds
ATTEMPTS = 4  # at one round, before a worker that keeps dying ends the run


class Actor:
    """A worker's process. After a restart it has no worker, and asks for one by returning None."""

    worker: Worker | None = None
    merges = 0  # that the next news should follow

    def train(self, setup: tuple | None, merges: int, news: Rows, turns: Slice) -> Result | None:
        if setup:
            self.worker = Worker(*setup)
        elif merges != self.merges:  # Ray sent the call again, and this copy has moved on
            return None
        self.merges = merges + 1
        return self.worker.train(news, turns) if self.worker else None


class Cluster:
    """An engine whose slice is one round: each worker trains on its share, and their changed rows are merged here."""

    def __init__(
        self, algorithm: Algorithm, tokens: NDArray[np.int32], schedule: Schedule, *, replicas: int, cores: int
    ) -> None:
        import ray

        self.algorithm, self.schedule, self.replicas, shape = algorithm, schedule, replicas, algorithm.shape
        self.matrix = aligned_zeros(shape.rows, shape.width, np.float32)
        self.model = self.matrix[:, : shape.dim]
        affordable = int(ROUND_COST / (tuning.token_cost(algorithm) * schedule.block * replicas))
        self.slice_turns = schedule.streams * max(
            min(schedule.turns // (constants.ROUNDS * schedule.streams), affordable), 1
        )
        self.news: Rows | None = None
        self.merges = self.sent = self.received = 0
        self.merging = 0.0

        options = {"max_restarts": -1, "max_task_retries": ATTEMPTS, "scheduling_strategy": "SPREAD"}
        actor = ray.remote(num_cpus=cores, **options)(Actor)
        self.actors = [actor.remote() for _ in range(schedule.streams // replicas)]
        self.setup = lambda worker: (
            algorithm,
            schedule,
            replicas,
            max(cores, 1),
            *share_of(tokens, schedule, replicas, worker),
        )

    def _round(self, turns: Slice) -> list[Result]:
        """A worker that is new, or was restarted, gets its share and the whole model. The others get only the news."""
        import ray

        results: dict[int, Result] = {}
        for attempt in range(ATTEMPTS):
            afresh = attempt or not self.merges
            news = ray.put(Rows(np.arange(len(self.model)), self.model) if afresh else self.news)
            calls = {}
            for worker, actor in enumerate(self.actors):
                if worker not in results:
                    if attempt:
                        log.info("Worker %d was replaced, and redoes its round.", worker + 1)
                    setup = self.setup(worker) if afresh else None
                    calls[worker] = actor.train.remote(
                        setup, self.merges, news, turns_of(turns, self.schedule, self.replicas, worker)
                    )
            try:
                results |= {worker: result for worker, call in calls.items() if (result := ray.get(call))}
            except ray.exceptions.RayError as error:
                cause = str(error).strip().splitlines()[-1]
                raise W2VError(
                    f"A worker failed: {cause} Each machine needs this w2v, and room for the model."
                ) from error
            if len(results) == len(self.actors):
                return [results[worker] for worker in sorted(results)]
        raise W2VError(f"Workers died {ATTEMPTS} times in one round. Check their memory, and add --resume.")

    def train(self, turns: Slice) -> NDArray[np.float64]:
        results = self._round(turns)
        began = time.perf_counter()
        self.news = merge(self.model, self.algorithm, self.replicas, results, turns.rates[0])
        self.merging += time.perf_counter() - began
        self.merges += 1
        self.sent += sum(array.nbytes for result in results for array in (*result.rows, result.uses)) // len(results)
        self.received += sum(array.nbytes for array in self.news)
        if turns.end == self.schedule.turns:
            sizes = (show_bytes(total / self.merges) for total in (self.sent, self.received))
            log.info(_TRAFFIC, f"{self.merges:,}", *sizes, 1000 * self.merging / self.merges)
        return np.sum([result.totals for result in results], axis=0)


_TRAFFIC = "In each of %s rounds, on average, a worker sent %s and received %s, and the merge took %.0f ms."


def _start_local(ray: Any) -> None:
    """Start a cluster that listens on loopback only and contacts nothing else.

    Even with its dashboard and usage statistics off, Ray starts a process that asks cloud metadata servers where it is
    running, and no option prevents that. So the function that starts it is replaced.
    """
    with (
        mock.patch("ray._private.services.start_api_server", return_value=("", None)),
        mock.patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False),
    ):
        ray.init(
            "local",
            num_cpus=usable_cores(),
            num_gpus=0,
            resources={"TPU": 0},  # counting them asks a metadata server too
            include_dashboard=False,
            logging_level=logging.ERROR,
            log_to_driver=False,
        )


@contextmanager
def connect(address: str, workers: int | None, settings: Settings) -> Iterator[Remote]:
    """Join a cluster, or with "local", start one. By default there is a worker for each machine."""
    if workers is not None and not 1 <= workers <= MAX_WORKERS:
        raise SettingsError(f"--workers must be from 1 to {MAX_WORKERS}: the scores have been checked only that far.")
    if settings.softmax:
        raise SettingsError("--softmax changes every row at every step, so it can't be trained with --ray.")
    if not find_spec("ray"):
        raise W2VError("--ray needs Ray. In w2v's source folder, run: pip install '.[ray]'")
    quiet = {"RAY_USAGE_STATS_ENABLED": "0", "OPENBLAS_NUM_THREADS": "1"}
    loopback = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"} if address == "local" else {}
    with mock.patch.dict(os.environ, quiet | loopback), ExitStack() as stack:
        import ray

        if ray.is_initialized():
            log.info("This process is already on a Ray cluster, so that one is used.")
        else:
            stack.callback(ray.shutdown)
            try:
                if address == "local":
                    _start_local(ray)
                else:
                    ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
            except (ConnectionError, ValueError) as error:
                raise W2VError(f"Can't reach Ray at {address}: {error}") from error
        cores = [
            int(node["Resources"]["CPU"]) for node in ray.nodes() if node["Alive"] and node["Resources"].get("CPU")
        ]
        if not cores:
            raise W2VError(f"The Ray cluster at {address} has no machine with cores. Start its workers first.")
        workers = workers or (DEFAULT_LOCAL_WORKERS if address == "local" else min(len(cores), MAX_WORKERS))
        own = min(cores) // -(-workers // len(cores))
        replicas = min(max(own, 1), REPLICAS)  # each damps the others, and with more the vectors get worse
        yield Remote(workers, replicas, partial(Cluster, replicas=replicas, cores=own))
