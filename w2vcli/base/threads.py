"""Python threads for work that releases the GIL, and the thread pools of a process that is ours."""

import os
import sys
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextvars import ContextVar
from typing import TypeVar

Job = TypeVar("Job")
Result = TypeVar("Result")

MAX_FILE_THREADS = 8  # more would only wait for the one thread that reads or writes the file

# Set by commands. The library is a guest in its process, and leaves Numba's and BLAS's thread pools as they are.
owns_process = ContextVar("owns_process", default=False)


def in_order(
    work: Callable[[Job], Result], jobs: Iterable[Job], threads: int, is_small: Callable[[Job], bool] | None = None
) -> Generator[Result, None, None]:
    """`map` on several threads, which keep only a few jobs ahead of the caller.

    If `jobs` raises, the results before that come first. A job that `is_small` is not worth handing to a thread.
    """
    if threads == 1:
        yield from map(work, jobs)
        return
    from concurrent.futures import Future, ThreadPoolExecutor

    waiting: deque[Future[Result]] = deque()

    def submitted(pool: ThreadPoolExecutor) -> Iterator[Future[Result]]:
        done: Future[Result]
        try:
            for job in jobs:
                if is_small and is_small(job):
                    done = Future()
                    done.set_result(work(job))
                    yield done
                else:
                    yield pool.submit(work, job)
        except Exception as error:
            done = Future()
            done.set_exception(error)
            yield done

    with ThreadPoolExecutor(threads, "w2v") as pool:
        for future in submitted(pool):
            waiting.append(future)
            while waiting and (len(waiting) > 2 * threads or waiting[0].done()):
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()


def at_once(work: Callable[[int], object], threads: int) -> None:
    """Call `work` with each number under `threads`, on that many threads, of which the caller's is one."""
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(max(threads - 1, 1), "w2v") as pool:
        others = [pool.submit(work, thread) for thread in range(1, threads)]
        work(0)
        for other in others:
            other.result()


def size_pools(threads: int | None) -> None:
    """For a command that trains: the pools would otherwise start a thread for every core, whatever --threads says.

    Each library reads its variables when it is imported.
    """
    from w2vcli.base.machine import usable_cores

    if "numba" not in sys.modules:
        cores = usable_cores()
        threads = max(min(threads or cores, cores), 1)
        os.environ.update(NUMBA_NUM_THREADS=str(threads), NUMBA_THREADING_LAYER="workqueue", OPENBLAS_NUM_THREADS="1")
