"""The reproducible way to use many threads: lanes train on copies while nothing shared changes, and then combine."""

import numpy as np

from w2vcli.kernels.block import Desks, Work, copies_of, train_block
from w2vcli.kernels.busy import Busy
from w2vcli.kernels.combine import Ledger, combine_share, write_words
from w2vcli.kernels.copies import Parts, close
from w2vcli.kernels.decisions import Losses
from w2vcli.kernels.jit import inner, parallel_kernel, prange, signed
from w2vcli.kernels.pairs import Text


@inner
def open_lane(desks: Desks, lane: int) -> None:
    desks.home[lane, 2] = 0  # in a `prange` body, Numba would drop this store to a tuple's array as dead


@inner
def close_lane(desks: Desks, lane: int) -> None:
    close(copies_of(desks, lane))


@parallel_kernel
def train_rounds(
    threads: int, work: Work, text: Text, losses: Losses, parts: Parts, busy: Busy, desks: Desks, ledger: Ledger,
    key: int, blocks: np.ndarray, rates: np.ndarray,
) -> None:  # fmt: skip
    """Train `blocks` at `rates`, one for each lane in each round. No two threads ever write the same row."""
    lanes, shares = len(desks.totals), len(ledger.lists)
    for first in range(0, len(blocks), lanes):
        for lane in prange(lanes):
            turn = first + signed(lane)
            open_lane(desks, signed(lane))
            if turn < len(blocks):
                train_block(work, text, losses, parts, busy, desks, signed(lane), blocks[turn], key, rates[turn])
                close_lane(desks, signed(lane))
        for share in prange(shares):
            combine_share(ledger, parts, work.matrix, rates[first], signed(share), shares)
        if len(parts.starts):
            for share in prange(threads):
                write_words(ledger, parts, work.matrix, rates[first], signed(share), threads)
