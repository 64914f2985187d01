"""Matrix products, and jobs made of them, on all cores.

BLAS's own threads would share only the products, and idle during the rest, so each core gets whole jobs. BLAS must then
keep to the thread that calls it. A command tells it so. The library may not, since the number of BLAS's threads belongs
to the whole process: it cuts each product into pieces that are too small for BLAS to share out.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from contextvars import ContextVar, copy_context
from itertools import chain, islice
from typing import TypeVar

import numpy as np

from w2vcli.base.machine import choose_threads, usable_cores
from w2vcli.base.threads import in_order, owns_process
from w2vcli.vectors.selection import Floats

Job = TypeVar("Job")
Result = TypeVar("Result")

PIECE = (1 << 19) - 1  # the most multiplications that OpenBLAS leaves to one thread
SIDES = (64, 32, 16)  # of a piece, in rows

_in_pieces = ContextVar("in_pieces", default=False)


def _cut(rows: Floats, size: int) -> Iterator[tuple[slice, Floats]]:
    """Rows as pieces × size × dim, with no copy: as many pieces as fit, and then one that ends at the last row."""
    size = min(size, len(rows))
    whole = len(rows) - len(rows) % size
    for part in [slice(whole), *[slice(-size, None)] * (whole < len(rows))]:
        yield part, rows[part].reshape(-1, size, rows.shape[1])


def products(a: Floats, b: Floats, room: Floats | None = None) -> Floats:
    """`a @ b.T`, for a job of `on_all_cores`. It is written at the start of `room`, if that is given."""
    size = len(a) * len(b)
    result = (np.empty(size, np.float32) if room is None else room[:size]).reshape(len(a), len(b))
    if not (_in_pieces.get() and a.size and b.size):
        return np.matmul(a, b.T, out=result)
    width = next((side for side in SIDES if side * side * a.shape[1] <= 2 * PIECE), SIDES[-1])
    height = next((side for side in SIDES if side * width * a.shape[1] <= PIECE), SIDES[-1])
    for columns, right in _cut(b, width):
        turned = right.mT.copy() if len(a) > a.shape[1] else right.mT  # faster, and no larger than the result
        for rows, left in _cut(a, height):
            pieces = result[rows, columns].reshape(*left.shape[:2], *right.shape[:2])
            np.matmul(left[:, None], turned, out=pieces.swapaxes(1, 2))
    return result


def on_all_cores(work: Callable[[Job], Result], jobs: Iterable[Job], threads: int | None = None) -> Iterator[Result]:
    """`map`, with a job on each core, or on at most `threads` of them. A single job gets BLAS's threads."""
    waiting, cores = iter(jobs), usable_cores() if threads is None else choose_threads(threads)
    first, context = list(islice(waiting, 2)), copy_context()
    several = len(first) > 1
    context.run(_in_pieces.set, several and not owns_process.get())
    with ExitStack() as stack:
        if (several or threads) and owns_process.get():
            from threadpoolctl import threadpool_limits

            stack.enter_context(threadpool_limits(1 if several else cores, "blas"))
        yield from in_order(lambda job: context.copy().run(work, job), chain(first, waiting), cores if several else 1)
