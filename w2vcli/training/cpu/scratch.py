"""The lists that kernels work in. Every array has a row, a slot, for each thread or replica."""

from typing import NamedTuple

import numpy as np

from w2vcli.base.jit import inner
from w2vcli.training.cpu.copies import Copies
from w2vcli.training.cpu.decisions import Decisions
from w2vcli.training.cpu.pairs import Batches

MEANS = 2  # rows of a slot for CBOW's means
# The columns of `Scratch.totals`. The last two are the rate of the latest steps, and the steps since hot rows merged.
LOSS, PREDICTIONS, PAIRS, RATE, UNMERGED = range(5)


class Scratch(NamedTuple):
    batches: Batches
    decisions: Decisions
    copies: Copies
    mean_row: np.ndarray  # int32: the first of the slot's MEANS in the matrix. Its copies of hot rows follow them
    hot_uses: np.ndarray
    hot_due: np.ndarray
    g: np.ndarray
    odds: np.ndarray
    totals: np.ndarray  # float64


@inner
def batches_of(scratch: Scratch, slot: int) -> Batches:
    kept, radii, starts, inputs, targets = scratch.batches
    return Batches(kept[slot], radii[slot], starts[slot], inputs[slot], targets[slot])


@inner
def decisions_of(scratch: Scratch, slot: int) -> Decisions:
    drawn, starts, entries = scratch.decisions
    return Decisions(drawn[slot], starts[slot], entries[slot])


@inner
def copies_of(scratch: Scratch, slot: int) -> Copies:
    first_row, capacity, made, table, sources, uses, components = scratch.copies
    return Copies(first_row[slot], capacity, made[slot], table[slot], sources[slot], uses[slot], components[slot])
