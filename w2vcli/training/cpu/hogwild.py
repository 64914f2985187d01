"""The default way to use many threads: all train the same rows at once, without locks, as the C program does."""

import numpy as np

from w2vcli.base.jit import inner
from w2vcli.base.jit.parallel import count_up, parallel_kernel
from w2vcli.training.cpu.block import Work, merge_hot, train_block, use_copies
from w2vcli.training.cpu.scratch import Scratch


@inner
def settle(work: Work, scratch: Scratch, slot: int) -> None:
    """Bring a slot's copies and the shared rows together."""
    use_copies(work, scratch, slot, 0)
    merge_hot(work, scratch, slot, 0.0)


@parallel_kernel
def hogwild(
    thread: int, threads: int, work: Work, scratch: Scratch, key: int, blocks: np.ndarray, rates: np.ndarray,
    taken: np.ndarray,
) -> None:  # fmt: skip
    """Train `blocks` at `rates`. A free thread takes the next one by `taken`, a counter that starts at zero.

    With more slots than threads, a thread uses its slots in turn, a block each, which simulates a larger machine.
    """
    slots, slot = len(scratch.totals), thread
    for own in range(thread, slots, threads):
        settle(work, scratch, own)
    turn = count_up(taken)
    while turn < len(blocks):
        train_block(work, scratch, slot, blocks[turn], key, rates[turn])
        slot = slot + threads if slot + threads < slots else thread
        turn = count_up(taken)
    for own in range(thread, slots, threads):
        settle(work, scratch, own)
