"""The default way to use many threads: all train the same rows at once, without locks, as the C program does."""

import numpy as np

from w2vcli.kernels.block import RATE, Desks, Work, copies_of, train_block, write_back
from w2vcli.kernels.busy import Busy, merge_busy
from w2vcli.kernels.copies import Parts
from w2vcli.kernels.decisions import Losses
from w2vcli.kernels.jit import inner, parallel_kernel, prange, signed
from w2vcli.kernels.pairs import Text
from w2vcli.kernels.simd import take_ticket


@inner
def settle(work: Work, parts: Parts, busy: Busy, desks: Desks, worker: int) -> None:
    """Bring a worker's copies and the shared rows together."""
    write_back(copies_of(desks, worker), parts, work.matrix, desks.totals[worker, RATE])
    merge_busy(
        busy,
        work.matrix,
        desks.own[worker, 0] + 1,
        desks.busy_uses[worker],
        desks.due[worker],
        signed(0),
        desks.totals[worker, RATE],
    )


@parallel_kernel
def sweep(
    threads: int, work: Work, text: Text, losses: Losses, parts: Parts, busy: Busy, desks: Desks, key: int,
    blocks: np.ndarray, rates: np.ndarray, tickets: np.ndarray,
) -> None:  # fmt: skip
    """Train `blocks` at `rates`. A free thread takes the next one by `tickets`, a counter that starts at zero.

    Where `desks` has more workers than there are threads, a thread plays its workers in turn, a block each.
    """
    workers = len(desks.totals)
    for thread in prange(threads):
        worker = first = signed(thread)
        for own in range(first, workers, threads):
            settle(work, parts, busy, desks, own)
        turn = take_ticket(tickets)
        while turn < len(blocks):
            train_block(work, text, losses, parts, busy, desks, worker, blocks[turn], key, rates[turn])
            worker = worker + threads if worker + threads < workers else first
            turn = take_ticket(tickets)
        for own in range(first, workers, threads):
            settle(work, parts, busy, desks, own)
