"""Workers as Ray's actors. Ray places them, carries the calls and the rows, and restarts one that dies."""

import logging
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import ExitStack, contextmanager
from typing import Any

from numpy.typing import NDArray

from w2vcli.base.errors import SettingsError, W2VError
from w2vcli.base.machine import usable_cores
from w2vcli.base.progress import log
from w2vcli.base.settings import DEFAULT_LOCAL_WORKERS, MAX_WORKER_THREADS, MAX_WORKERS, Settings
from w2vcli.base.version import __version__
from w2vcli.training.ray import constants
from w2vcli.training.ray.cluster import Cluster
from w2vcli.training.ray.guard import guarded, replace
from w2vcli.training.ray.mailbox import Interrupted
from w2vcli.training.ray.worker import Worker


class Actor(Worker):
    """A worker's process."""

    def meet(self, peers: list[Any], version: str) -> bool:
        if version != __version__:
            raise W2VError(f"It has w2v {__version__}, and this is {version}.")
        self._peers, self.post = peers, self._post
        return self.halt()

    def _post(self, workers: Sequence[int], label: tuple, rows: NDArray) -> None:
        import ray

        mail = self._begun().mail
        shared = ray.put(rows) if len(workers) > 1 and rows.nbytes >= constants.INLINE_BYTES else rows
        for worker in workers:
            delivery = self._peers[worker].receive.remote(label, shared).future()
            delivery.add_done_callback(lambda done: mail.close() if done.exception() else None)


class Actors:
    """A `Team` on a Ray cluster, which sets aside so many `cores` for each worker."""

    def __init__(self, ray: Any, workers: int, cores: int) -> None:
        self.ray, self.workers, self.cores, self.threads = ray, workers, cores, max(cores, 1)
        options = {"max_restarts": -1, "max_concurrency": constants.CALLS, "scheduling_strategy": "SPREAD"}
        actor = ray.remote(num_cpus=cores, enable_task_events=False, **options)(Actor)
        self._actors = [actor.remote() for _ in range(workers)]

    def call(self, worker: int, method: str, *arguments: Any) -> Future:
        return getattr(self._actors[worker], method).remote(*arguments).future()

    def result(self, call: Future) -> Any:
        errors = self.ray.exceptions
        try:
            return call.result()
        except errors.RayError as error:
            cause = getattr(error, "cause", error)
            said = (str(cause).strip() or type(cause).__name__).splitlines()[-1].rstrip(".")
            never_began = getattr(error, "actor_init_failed", False)
            if isinstance(cause, Interrupted | errors.RayError) and not never_began:
                raise Interrupted(said) from error
            raise W2VError(f"A worker failed: {said}. Each machine needs this w2v, and room for the model.") from error

    def roll_call(self) -> list[bool]:
        meets = (actor.meet.options(max_task_retries=constants.ATTEMPTS) for actor in self._actors)
        calls = [meet.remote(self._actors, __version__).future() for meet in meets]
        if missing := wait(calls, constants.NOTICE_SECONDS).not_done:
            log.warning("Waiting for Ray to place %s.", self._lack(len(missing)))
            if missing := wait(calls, constants.PATIENCE_SECONDS).not_done:
                raise W2VError(_BUSY.format(self._lack(len(missing))))
        return [self.result(call) for call in calls]

    def _lack(self, missing: int) -> str:
        free, cores = (get().get("CPU", 0) for get in (self.ray.available_resources, self.ray.cluster_resources))
        return f"{missing} of {self.workers} workers (cores for each: {self.cores}; free: {free:g} of {cores:g})"

    def dismiss(self) -> None:
        for actor in self._actors:
            self.ray.kill(actor)


_BUSY = (
    "The Ray cluster is busy, or has lost a machine, and has no room for {}. Wait for its other jobs, or choose "
    "--workers that fit. With --resume, a run goes on from its checkpoint."
)


def _join(ray: Any, address: str) -> None:
    """Under the guard, which puts the environment back."""
    options = {}
    if address == "local":
        options = {"num_cpus": usable_cores(), "num_gpus": 0, "resources": {"TPU": 0}, "include_dashboard": False}
    else:
        os.environ.setdefault("RAY_gcs_server_port_wait_time_s", "1")  # one try at a wrong address, and not twenty
    try:
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False, **options)
    except (ConnectionError, ValueError, RuntimeError, ImportError, ray.exceptions.RayError) as error:
        said = " ".join(str(error).split())
        remedy = ". Install the same Ray and Python on every machine." * ("Version mismatch" in said)
        raise W2VError(f"Can't use Ray at {address}: {said}{remedy}") from error


@contextmanager
def connect(address: str, workers: int | None, settings: Settings) -> Iterator[Cluster]:
    """Join a cluster, or with "local", start one. By default there is a worker for each machine.

    The workers start while the caller reads its corpus.
    """
    if workers is not None and not 1 <= workers <= MAX_WORKERS:
        raise SettingsError(f"--workers must be from 1 to {MAX_WORKERS}: the scores have been checked only that far.")
    if settings.softmax:
        raise SettingsError("--softmax changes every row at every step, so it can't be trained with --ray.")
    with ExitStack() as stack:
        with guarded(loopback=address == "local") as ray:
            if was_joined := ray.is_initialized():
                log.info("This process is already on a Ray cluster, so that one is used.")
            else:
                # Or Ray would report a worker's death on standard output, which may be carrying the vectors.
                replace(stack, "ray._private.worker", "_worker_logs_enabled", False)
                stack.callback(ray.shutdown)
                _join(ray, address)
        nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
        cores = sorted((int(node["CPU"]) for node in nodes if node.get("CPU")), reverse=True)
        if not cores:
            raise W2VError(f"The Ray cluster at {address} has no machine with cores. Start its workers first.")
        workers = workers or (DEFAULT_LOCAL_WORKERS if address == "local" else min(len(cores), MAX_WORKERS))
        own = min(min(cores[:workers]) // -(-workers // len(cores)), MAX_WORKER_THREADS)
        is_busy = ray.available_resources().get("CPU", 0) < workers * own
        team = Actors(ray, workers, own)
        if was_joined:
            stack.callback(team.dismiss)
        if is_busy:
            team.roll_call()
        yield Cluster(team)
