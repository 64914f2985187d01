"""One worker trains one block of tokens: list the steps, list their decisions, then take the steps."""

import math
from typing import NamedTuple

import numpy as np

from w2vcli.kernels.busy import Busy, merge_busy, shift_run
from w2vcli.kernels.copies import Copies, Parts, close, fill, redirect, write_parts
from w2vcli.kernels.decisions import Decisions, Losses, list_decisions
from w2vcli.kernels.jit import inner, signed
from w2vcli.kernels.pairs import Steps, Text, slide_windows, subsample, whole_lines
from w2vcli.kernels.random import bits
from w2vcli.kernels.simd import LANES, prefetch
from w2vcli.kernels.softmax import judge_softmax
from w2vcli.kernels.step import average, judge, update_all, update_each

LOSS, PREDICTIONS, PAIRS, RATE = range(4)  # the columns of `Desks.totals`. The last is the rate of the latest steps


class Work(NamedTuple):
    """What is trained, and how."""

    matrix: np.ndarray  # float32: the input rows, the forks, the output rows, and then each worker's own rows
    cbow: bool
    room: int  # steps listed at a time
    isolated: bool  # copy every row that is used, and change nothing shared


class Desks(NamedTuple):
    """Scratch space, with a row for each worker in every array."""

    kept: np.ndarray
    radii: np.ndarray
    input_starts: np.ndarray
    inputs: np.ndarray
    targets: np.ndarray
    coming: np.ndarray
    drawn: np.ndarray
    decision_starts: np.ndarray
    decisions: np.ndarray
    home: np.ndarray
    table: np.ndarray
    sources: np.ndarray
    uses: np.ndarray
    own: np.ndarray  # int32: the worker's row for CBOW's mean. Its copies of busy rows follow that row
    busy_uses: np.ndarray
    due: np.ndarray
    g: np.ndarray
    odds: np.ndarray
    totals: np.ndarray  # float64


@inner
def copies_of(desks: Desks, worker: int) -> Copies:
    return Copies(desks.home[worker], desks.table[worker], desks.sources[worker], desks.uses[worker])


@inner
def take_steps(
    work: Work, losses: Losses, steps: Steps, decisions: Decisions, count: int, rate: float, desks: Desks, worker: int
) -> None:
    """Take `count` steps, and add to the worker's totals."""
    matrix, width = work.matrix, work.matrix.shape[1]
    mean, g, odds = desks.own[worker], desks.g[worker], desks.odds[worker]
    exponents = odds.view(np.int32)
    for lane in range(LANES):
        odds[lane], exponents[LANES + lane] = 1, 0
    loss = 0.0
    for step in range(count):
        prefetch(matrix, steps.coming[step] * width, width)
        inputs, m = steps.inputs[np.uint64(steps.starts[step]) :], steps.starts[step + 1] - steps.starts[step]
        entries = decisions.entries[np.uint64(decisions.starts[step]) :]
        n = decisions.starts[step + 1] - decisions.starts[step]
        judged, judged_count = inputs, m
        if work.cbow:
            average(matrix, width, inputs, m, mean[0], np.float32(1) / np.float32(m))
            judged, judged_count = mean, 1
        if losses.words:
            entries, n = losses.every_word, losses.words
            loss += judge_softmax(matrix, judged, judged_count, entries, n, steps.targets[step], g, rate)
        else:
            judge(matrix, width, judged, judged_count, entries, n, g, rate, odds)
        if work.cbow:
            update_all(matrix, width, inputs, m, entries, n, g, mean[0])
        else:
            update_each(matrix, width, inputs, m, entries, n, g)
    for lane in range(LANES):
        loss += math.log(np.float64(odds[lane])) + exponents[LANES + lane] * math.log(2)
    desks.totals[worker, LOSS] += loss
    desks.totals[worker, PREDICTIONS] += count if work.cbow else steps.starts[count]
    desks.totals[worker, PAIRS] += steps.starts[count]
    desks.totals[worker, RATE] = rate


@inner
def write_back(copies: Copies, parts: Parts, matrix: np.ndarray, rate: float) -> None:
    """Add the changes of a worker's copies of words to their parts, without a lock."""
    close(copies)
    for copy in range(copies.home[2]):
        word, own, base = copies.sources[copy], copies.home[0] + copy, copies.home[1] + copy
        write_parts(parts, matrix, word, own, base, 1.0, np.float64(copies.uses[copy]), rate, signed(0), signed(1))
    copies.home[2] = 0


@inner
def train_block(
    work: Work, text: Text, losses: Losses, parts: Parts, busy: Busy, desks: Desks, worker: int, block: int, key: int,
    rate: float,
) -> None:  # fmt: skip
    """Train on one block, with the epoch's random `key`. The last copies made are left for the caller to write back."""
    d, w = desks, worker
    steps = Steps(d.kept[w], d.radii[w], d.input_starts[w], d.inputs[w], d.targets[w], d.coming[w])
    decisions, copies = Decisions(d.drawn[w], d.decision_starts[w], d.decisions[w]), copies_of(desks, worker)
    centre, stop = block * text.block, min((block + 1) * text.block, len(text.tokens))
    draws, home = bits(~key, block), d.own[w, 0] + 1
    if not len(text.spans):
        centre, stop = subsample(text, key, centre, stop, steps)
    while centre < stop:
        if len(text.spans):
            centre, count = whole_lines(text, key, centre, stop, steps, work.room)
        else:
            centre, count = slide_windows(text, centre, stop, steps, work.room)
        if not count:
            continue
        list_decisions(losses, bits(draws, centre), steps.targets, count, decisions)
        if work.isolated or len(parts.starts):
            if not work.isolated:
                write_back(copies, parts, work.matrix, desks.totals[worker, RATE])
            made = copies.home[2]
            redirect(copies, steps.inputs, steps.starts[count], signed(0))
            if work.isolated:
                redirect(copies, decisions.entries, decisions.starts[count], signed(1))
            fill(copies, parts, work.matrix, made)
            for step in range(count):
                steps.coming[step] += copies.table[np.uint64(2 * steps.coming[step] + 1)]
        if len(busy.rows):
            first, outputs = 2 * busy.rows[busy.inputs], len(busy.rows) - busy.inputs
            shift_run(steps.inputs, steps.starts[count], signed(0), busy.inputs, home)
            shift_run(steps.coming, count, signed(0), busy.inputs, home)
            shift_run(decisions.entries, decisions.starts[count], first, 2 * outputs, 2 * (home + busy.inputs))
        take_steps(work, losses, steps, decisions, count, rate, desks, worker)
        merge_busy(busy, work.matrix, home, d.busy_uses[w], d.due[w], count, rate)
