"""One thread trains one block of tokens: list the minibatches, list their decisions, then take the steps."""

import math
from typing import NamedTuple

import numpy as np

from w2vcli.base.jit import inner, signed
from w2vcli.base.jit.random import bits
from w2vcli.base.jit.simd import LANES, prefetch
from w2vcli.training.cpu.copies import Composition, fill, redirect, write_back
from w2vcli.training.cpu.decisions import Losses, list_decisions
from w2vcli.training.cpu.hot_rows import HotRows, merge_hot_rows, shift_run
from w2vcli.training.cpu.pairs import Text, list_batches, open_block
from w2vcli.training.cpu.scratch import LOSS, PAIRS, PREDICTIONS, RATE, Scratch, batches_of, copies_of, decisions_of
from w2vcli.training.cpu.softmax import forward_softmax
from w2vcli.training.cpu.step import BIAS, DECAY, TERMS, average, forward, shrink, update_all, update_each


class Work(NamedTuple):
    """What is trained, and how."""

    matrix: np.ndarray  # float32: the input rows, the forks, the output rows, and then each slot's own rows
    terms: np.ndarray | None  # float32: a rate, a decay and a bias for each of those rows, unless all are as in C
    cbow: bool
    summed: bool  # see `Given`
    room: int  # steps listed at a time
    isolated: bool  # copy every row that is used, and change nothing shared
    text: Text
    losses: Losses
    composition: Composition
    hot: HotRows


@inner
def take_steps(work: Work, terms: np.ndarray | None, scratch: Scratch, slot: int, count: int, rate: float) -> None:
    """Take the `count` steps that are listed, and add to the slot's totals.

    `terms` is `work.terms`: Numba drops a branch on None only for an argument.
    """
    matrix, width, losses = work.matrix, work.matrix.shape[1], work.losses
    batches, decisions = batches_of(scratch, slot), decisions_of(scratch, slot)
    mean, g, odds = scratch.mean_row[slot], scratch.g[slot], scratch.odds[slot]
    exponents = odds.view(np.int32)
    for lane in range(LANES):
        odds[lane], exponents[LANES + lane] = 1, 0
    loss = 0.0
    for step in range(count):
        prefetch(matrix, batches.coming[step] * width, width)
        if terms is not None:
            prefetch(terms, batches.coming[step] * TERMS, 1)
        inputs, m = batches.inputs[np.uint64(batches.starts[step]) :], batches.starts[step + 1] - batches.starts[step]
        entries = decisions.entries[np.uint64(decisions.starts[step]) :]
        n = decisions.starts[step + 1] - decisions.starts[step]
        hidden, hidden_count = inputs, m
        if work.cbow:
            average(matrix, width, inputs, m, mean[0], np.float32(1) / np.float32(1 if work.summed else m))
            hidden, hidden_count = mean, 1
            if terms is not None:
                total = np.float32(0)
                for i in range(m):
                    total += terms[np.uint64(inputs[i] * TERMS + BIAS)]
                terms[np.uint64(mean[0] * TERMS + BIAS)] = total / np.float32(m)
        if losses.softmax_words:
            entries, n = losses.every_word, losses.softmax_words
            loss += forward_softmax(matrix, hidden, hidden_count, entries, n, batches.targets[step], g, rate)
        else:
            forward(matrix, width, terms, hidden, hidden_count, entries, n, g, rate / m if work.summed else rate, odds)
        if work.summed:  # g is divided by m for the inputs' sake, so the output rows need m times the sum
            average(matrix, width, inputs, m, mean[0], np.float32(m))
        if work.cbow:
            update_all(matrix, width, terms, inputs, m, entries, n, g, mean[0])
        else:
            update_each(matrix, width, terms, inputs, m, entries, n, g)
        if terms is not None:  # weight decay: of the target, and of one input in the place of all, which is quicker
            target, chosen = entries[0] >> 1, inputs[np.uint64((step * 157 & 255) * m >> 8)]
            shrink(matrix, width, target, rate * terms[np.uint64(target * TERMS + DECAY)])
            shrink(matrix, width, chosen, rate * m * terms[np.uint64(chosen * TERMS + DECAY)])
    for lane in range(LANES):
        loss += math.log(np.float64(odds[lane])) + exponents[LANES + lane] * math.log(2)
    scratch.totals[slot, LOSS] += loss
    scratch.totals[slot, PREDICTIONS] += count if work.cbow else batches.starts[count]
    scratch.totals[slot, PAIRS] += batches.starts[count]
    scratch.totals[slot, RATE] = rate


@inner
def train_block(work: Work, scratch: Scratch, slot: int, block: int, key: int, rate: float) -> None:
    """Train on one block, with the epoch's random `key`. The last copies made are left for the caller to write back."""
    batches, decisions, copies = batches_of(scratch, slot), decisions_of(scratch, slot), copies_of(scratch, slot)
    composition, hot, first_hot = work.composition, work.hot, scratch.mean_row[slot, 0] + 1
    draws = bits(~key, block)
    centre, stop = open_block(work.text, key, block, batches)
    while centre < stop:
        centre, count = list_batches(work.text, key, centre, stop, batches, work.room)
        if not count:
            continue
        list_decisions(work.losses, bits(draws, centre), batches.targets, count, decisions)
        if work.isolated or len(composition.starts):
            if not work.isolated:
                write_back(copies, composition, work.matrix, scratch.totals[slot, RATE])
            made = copies.made[0]
            redirect(copies, batches.inputs, batches.starts[count], signed(0))
            if work.isolated:
                redirect(copies, decisions.entries, decisions.starts[count], signed(1))
            fill(copies, composition, work.matrix, work.terms, made)
            for step in range(count):
                batches.coming[step] += copies.table[np.uint64(2 * batches.coming[step] + 1)]
        if len(hot.rows):
            first, outputs = 2 * hot.rows[hot.inputs], len(hot.rows) - hot.inputs
            shift_run(batches.inputs, batches.starts[count], signed(0), hot.inputs, first_hot)
            shift_run(batches.coming, count, signed(0), hot.inputs, first_hot)
            shift_run(decisions.entries, decisions.starts[count], first, 2 * outputs, 2 * (first_hot + hot.inputs))
        take_steps(work, work.terms, scratch, slot, count, rate)
        merge_hot_rows(hot, work.matrix, first_hot, scratch.hot_uses[slot], scratch.hot_due[slot], count, rate)
