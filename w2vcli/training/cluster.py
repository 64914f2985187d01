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

from w2vcli.errors import SettingsError, W2VError
from w2vcli.machine import show_bytes, usable_cores
from w2vcli.progress import log
from w2vcli.settings import DEFAULT_LOCAL_WORKERS, MAX_WORKERS, Settings
from w2vcli.training.engines import LANES
from w2vcli.training.plan import ROUNDS, Plan
from w2vcli.training.schedule import Schedule, Slice
from w2vcli.training.shares import Result, Rows, Worker, merge, share_of, turns_of
from w2vcli.training.trainer import Remote
from w2vcli.training.workspace import aligned_zeros

MAX_LANES = 64  # a worker has a lane for each core, up to this many
ROUND_COST = 1e11  # a worker's round has at most this many multiply-adds
ATTEMPTS = 4  # at one round, before a worker that keeps dying ends the run


class Cluster:
    """An engine whose slice is one round: each worker trains on its share, and their changed rows are merged here."""

    def __init__(self, plan: Plan, tokens: NDArray[np.int32], schedule: Schedule, *, lanes: int, cores: int) -> None:
        import ray

        self.plan, self.schedule, shape = plan, schedule, plan.shape
        self.matrix = aligned_zeros(shape.rows, shape.width, np.float32)
        self.model = self.matrix[:, : shape.dim]
        blocks = min(schedule.turns // (ROUNDS * schedule.streams), int(ROUND_COST / plan.token_cost / schedule.block))
        self.slice_turns = schedule.streams * max(blocks // lanes, 1) * lanes
        self.news: Rows | None = None
        self.merges = self.sent = self.received = 0
        self.merging = 0.0

        options = {"max_restarts": -1, "max_task_retries": ATTEMPTS, "scheduling_strategy": "SPREAD"}
        actor, shared_plan = ray.remote(num_cpus=cores, **options)(Worker), ray.put(plan)
        shares = (share_of(tokens, schedule, worker) for worker in range(schedule.streams))
        self.workers = [
            actor.remote(shared_plan, schedule, lanes, max(cores, 1), first, ray.put(share)) for first, share in shares
        ]

    def _round(self, turns: Slice) -> list[Result]:
        """A worker that is new, or was restarted, can't follow the news. It gets the whole model and starts again."""
        import ray

        results: dict[int, Result] = {}
        for attempt in range(ATTEMPTS):
            news = ray.put(self.news if self.news and not attempt else Rows(np.arange(len(self.model)), self.model))
            waiting = [worker for worker in range(len(self.workers)) if worker not in results]
            if attempt:
                log.info("Worker %s was replaced, and redoes its round.", ", ".join(str(n + 1) for n in waiting))
            calls = [
                self.workers[n].train.remote(self.merges, news, turns_of(turns, self.schedule, n)) for n in waiting
            ]
            try:
                results |= {n: result for n, result in zip(waiting, ray.get(calls), strict=True) if result}
            except ray.exceptions.RayError as error:
                cause = str(error).strip().splitlines()[-1]
                raise W2VError(
                    f"A worker failed: {cause} Each machine needs this w2v, and room for the model."
                ) from error
            if len(results) == len(self.workers):
                return [results[worker] for worker in sorted(results)]
        raise W2VError(f"Workers died {ATTEMPTS} times in one round. Check their memory, and add --resume.")

    def train(self, turns: Slice) -> NDArray[np.float64]:
        results = self._round(turns)
        began = time.perf_counter()
        self.news = merge(self.model, self.plan, results, turns.rates[0])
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
        raise SettingsError(f"--workers must be from 1 to {MAX_WORKERS}: with more, the vectors get worse.")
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
        lanes = min(max(own, LANES), MAX_LANES)
        yield Remote(workers, lanes, partial(Cluster, lanes=lanes, cores=own))
