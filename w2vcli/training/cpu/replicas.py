"""The reproducible way to use many threads: replicas train on copies while nothing shared changes, and then merge."""

import numpy as np

from w2vcli.base.jit import inner
from w2vcli.base.jit.parallel import count_up, parallel_kernel, wait_for
from w2vcli.training.cpu.block import Work, train_block
from w2vcli.training.cpu.copies import close
from w2vcli.training.cpu.merging import MergeBuffers, merge_share, write_words
from w2vcli.training.cpu.scratch import Scratch, copies_of


@inner
def _train_replica(
    work: Work, scratch: Scratch, replica: int, key: int, blocks: np.ndarray, rates: np.ndarray, turn: int
) -> None:
    copies = copies_of(scratch, replica)
    copies.made[0] = 0
    if turn < len(blocks):
        train_block(work, scratch, replica, blocks[turn], key, rates[turn])
        close(copies)


@parallel_kernel
def train_rounds(
    _thread: int, threads: int, work: Work, scratch: Scratch, buffers: MergeBuffers, key: int, blocks: np.ndarray,
    rates: np.ndarray, taken: np.ndarray, done: np.ndarray,
) -> None:  # fmt: skip
    """Train `blocks` at `rates`, one for each replica in each round. No two threads ever write the same row.

    A round's tasks come in three phases: train each replica, merge each share of the rows, and pass the changes of
    words on to their components. A free thread takes the next task, and waits until the phase before it is done.
    """
    replicas, shares = len(scratch.totals), len(buffers.lists)
    tasks = replicas + shares + (threads if len(work.composition.starts) else 0)
    ticket = count_up(taken)
    while ticket // tasks * replicas < len(blocks):
        first, task = ticket // tasks * replicas, ticket % tasks
        if task < replicas:
            wait_for(done, ticket - task)
            _train_replica(work, scratch, task, key, blocks, rates, first + task)
        elif task < replicas + shares:
            share = task - replicas
            wait_for(done, ticket - share)
            merge_share(buffers, scratch.copies, work.composition, work.matrix, rates[first], share)
        else:
            share = task - replicas - shares
            wait_for(done, ticket - share)
            write_words(buffers, scratch.copies, work.composition, work.matrix, rates[first], share, threads)
        count_up(done)
        ticket = count_up(taken)
