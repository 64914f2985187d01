"""One thread trains one block of tokens: list the minibatches, list their decisions, then take the steps."""

import math
from typing import NamedTuple

import numpy as np

from w2vcli.base.jit import inner, kernel, signed
from w2vcli.base.jit.internals import call_at, pointer_to
from w2vcli.base.jit.random import bits
from w2vcli.base.jit.simd import LANES, prefetch_to_write
from w2vcli.training.cpu.components import Composition
from w2vcli.training.cpu.copies import fill, redirect, write_back
from w2vcli.training.cpu.decisions import Losses, list_decisions
from w2vcli.training.cpu.hot_rows import HotRows, merge_hot_rows, shift_run
from w2vcli.training.cpu.pairs import Text, list_batches, open_block
from w2vcli.training.cpu.scratch import (
    LOSS,
    MEANS,
    PAIRS,
    PREDICTIONS,
    RATE,
    UNMERGED,
    Scratch,
    batches_of,
    copies_of,
    decisions_of,
)


class Work(NamedTuple):
    """What is trained, and how."""

    matrix: np.ndarray  # float32: the input rows, the forks, the output rows, and then each slot's own rows
    terms: np.ndarray  # float32: a rate, a decay and a bias for each of those rows, or empty if all are as in C
    kernel: int  # the address of the one that takes the steps
    copier: int  # that of `copier`, or 0 in the many runs that need not wait for it to compile
    cbow: bool
    room: int  # steps listed at a time
    lead: int  # a target's input row is prefetched so many steps earlier, in time for the windows that hold it
    isolated: bool  # copy every row that is used, and change nothing shared
    text: Text
    losses: Losses
    composition: Composition
    hot: HotRows


@inner
def take_steps(work: Work, scratch: Scratch, slot: int, count: int, rate: float) -> None:
    """Take the `count` steps that are listed, and add to the slot's totals."""
    batches, decisions, odds = batches_of(scratch, slot), decisions_of(scratch, slot), scratch.odds[slot]
    for step in range(count):  # pages of a huge matrix are looked up side by side here, and one by one in the steps
        prefetch_to_write(work.matrix, batches.targets[step] * work.matrix.shape[1], 1)
        prefetch_to_write(work.matrix, (decisions.entries[decisions.starts[step]] >> 1) * work.matrix.shape[1], 1)
    arguments = (
        work.matrix, work.terms, batches.starts, batches.inputs, batches.targets[work.lead :], decisions.starts,
        decisions.entries, signed(scratch.mean_row[slot, 0]), scratch.g[slot], scratch.g.shape[1] // 2, odds, rate,
    )  # fmt: skip
    call_at(work.kernel, count, pointer_to((arguments,)))
    product, doublings = 1.0, 0.0
    for lane in range(LANES):
        product, doublings = product * odds[lane], doublings + odds[LANES + lane]
    scratch.totals[slot, LOSS] += math.log(product) + doublings * math.log(2)
    scratch.totals[slot, PREDICTIONS] += count if work.cbow else batches.starts[count]
    scratch.totals[slot, PAIRS] += batches.starts[count]
    scratch.totals[slot, UNMERGED] += count
    scratch.totals[slot, RATE] = rate


@inner
def _copy_rows(work: Work, scratch: Scratch, slot: int, count: int) -> None:
    batches, decisions, copies = batches_of(scratch, slot), decisions_of(scratch, slot), copies_of(scratch, slot)
    if not work.isolated:
        write_back(copies, work.composition, work.matrix, scratch.totals[slot, RATE])
    made = copies.made[0]
    redirect(copies, batches.inputs, batches.starts[count], 0)
    if work.isolated:
        redirect(copies, decisions.entries, decisions.starts[count], 1)
    fill(copies, work.composition, work.matrix, work.terms, made)
    for step in range(count):
        batches.targets[step] += copies.table[np.uint64(2 * batches.targets[step] + 1)]


@kernel
def copier(count: int, work: Work, scratch: Scratch, slot: int) -> None:
    _copy_rows(work, scratch, slot, count)


@inner
def use_copies(work: Work, scratch: Scratch, slot: int, count: int) -> None:
    """Point the `count` steps that are listed at copies, in a run that has any. A thread writes its last ones back."""
    if work.copier:
        call_at(work.copier, count, pointer_to((work, scratch, signed(slot))))


@inner
def merge_hot(work: Work, scratch: Scratch, slot: int, patience: float) -> None:
    totals, used, due = scratch.totals[slot], scratch.hot_uses[slot], scratch.hot_due[slot]
    first = scratch.mean_row[slot, 0] + MEANS
    merge_hot_rows(work.hot, work.matrix, first, used, due, totals[UNMERGED], patience, totals[RATE])
    totals[UNMERGED] = 0


@inner
def train_block(work: Work, scratch: Scratch, slot: int, block: int, key: int, rate: float) -> None:
    """Train on one block, with the epoch's random `key`. The last copies made are left for the caller to write back."""
    batches, decisions = batches_of(scratch, slot), decisions_of(scratch, slot)
    hot, first_hot = work.hot, scratch.mean_row[slot, 0] + MEANS
    draws = bits(~key, block)
    centre, stop = open_block(work.text, key, block, batches)
    while centre < stop:
        centre, count = list_batches(work.text, key, centre, stop, batches, work.room)
        if not count:
            continue
        list_decisions(work.losses, bits(draws, centre), batches.targets, count, decisions)
        use_copies(work, scratch, slot, count)
        if len(hot.rows):
            first, outputs = 2 * hot.rows[hot.inputs], len(hot.rows) - hot.inputs
            shift_run(batches.inputs, batches.starts[count], 0, hot.inputs, first_hot)
            shift_run(batches.targets, count, 0, hot.inputs, first_hot)
            shift_run(decisions.entries, decisions.starts[count], first, 2 * outputs, 2 * (first_hot + hot.inputs))
        take_steps(work, scratch, slot, count, rate)
        if scratch.totals[slot, UNMERGED] >= hot.pause:
            merge_hot(work, scratch, slot, hot.patience)
