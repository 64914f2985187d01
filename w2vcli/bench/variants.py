"""Skip-gram with negative sampling, pair by pair as in the C program, with the switches of `w2v bench init`.

Training never uses this kernel, so the switches cost it nothing.
"""

import math
from typing import NamedTuple

import numpy as np

from w2vcli.base.jit import inner, kernel
from w2vcli.base.jit.random import bits
from w2vcli.base.jit.simd import LANES, Code, Pointer, Value, emitted, exp2, prefetch, sum_lanes
from w2vcli.training.cpu.block import Work
from w2vcli.training.cpu.decisions import list_decisions
from w2vcli.training.cpu.pairs import list_batches, open_block
from w2vcli.training.cpu.scratch import Scratch, batches_of, decisions_of


class Variant(NamedTuple):
    """A model, and how to update it."""

    matrix: np.ndarray  # float32, in whole vectors: the input rows, the output rows, and one row for the gradient
    first_output: int  # word w's output row is first_output + w, so 0 shares one matrix
    immediate: bool  # change the input after each decision, not once after all


@emitted
def _decide(
    code: Code, matrix: Pointer, width: Value, source: Value, output: Value, gradient: Value, sign: Value, rate: Value
) -> None:
    """Add g × the output row to the gradient, and g × the source row to the output row. `sign` is 1 for a target."""
    x, o, gathered = (matrix + row * width for row in (source, output, gradient))
    dot = code.sums(1)
    with code.loop(width, LANES) as column:
        dot[0] += x.load(column) * o.load(column)
    score = sum_lanes(dot.values()).shuffle([0] * LANES)
    odds = exp2((score * (sign * math.log2(math.e)).splat()).at_most(60.0).at_least(-60.0))  # of the right answer
    g = (sign * rate).splat() / (odds + 1.0)
    with code.loop(width, LANES) as column:
        gathered.store(column, gathered.load(column) + g * o.load(column))
        o.store(column, o.load(column) + g * x.load(column))


@emitted
def _apply(code: Code, matrix: Pointer, width: Value, source: Value, gradient: Value) -> None:
    """Add the gradient to the source row, and clear it."""
    x, gathered = (matrix + row * width for row in (source, gradient))
    with code.loop(width, LANES) as column:
        x.store(column, x.load(column) + gathered.load(column))
        gathered.store(column, code.sums(1)[0])


@kernel
def train_pairs(variant: Variant, sources: np.ndarray, words: np.ndarray, rate: float) -> None:
    """Train each of `sources` against its row of `words`: the target, and then the negatives."""
    matrix, first = variant.matrix, variant.first_output
    width, gradient = matrix.shape[1], len(matrix) - 1
    for pair in range(len(sources)):
        coming = min(pair + 2, len(sources) - 1)
        prefetch(matrix, sources[coming] * width, width)
        for k in range(words.shape[1]):
            prefetch(matrix, (first + words[coming, k]) * width, width)
            if k == 0 or words[pair, k] != words[pair, 0]:
                _decide(matrix, width, sources[pair], first + words[pair, k], gradient, -1.0 if k else 1.0, rate)
            if variant.immediate or k == words.shape[1] - 1:
                _apply(matrix, width, sources[pair], gradient)


@inner
def _list_pairs(work: Work, scratch: Scratch, block: int, key: int, sources: np.ndarray, words: np.ndarray) -> int:
    batches, decisions = batches_of(scratch, 0), decisions_of(scratch, 0)
    centre, stop = open_block(work.text, key, block, batches)
    found = 0
    while centre < stop:
        centre, count = list_batches(work.text, key, centre, stop, batches, work.room)
        list_decisions(work.losses, bits(bits(~key, block), centre), batches.targets, count, decisions)
        for step in range(count):
            sources[found] = batches.inputs[step]
            for k in range(words.shape[1]):
                words[found, k] = (decisions.entries[decisions.starts[step] + k] >> 1) - work.losses.first_output
            found += 1
    return found


@kernel
def list_pairs(work: Work, scratch: Scratch, block: int, key: int, sources: np.ndarray, words: np.ndarray) -> int:
    """Write out the pairs and negatives that --independent-negatives trains in a block, and count them."""
    return _list_pairs(work, scratch, block, key, sources, words)
