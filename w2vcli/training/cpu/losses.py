"""From scores to g, which is the rate × (the label − the probability), and to the loss.

The loss is the logarithm of the odds: the product of 1 ÷ the probability of each right answer. They are kept as LANES
floats in [1, 2) and then LANES integer exponents, so that no step takes a logarithm.
"""

import math
from collections.abc import Callable, Iterable
from typing import NamedTuple

from w2vcli.base.jit.simd import LANES, Code, Pointer, Value, exp2

MAX_POWER = 60.0  # scores count up to this many doublings: ±41.6


class Scores(NamedTuple):
    """A vector of scores."""

    g: Pointer
    signs: Value  # the sign bit, in the lanes whose label is 1
    used: Value  # which lanes hold a score


def _exponential(scores: Value) -> Value:
    return exp2((scores * math.log2(math.e)).at_most(MAX_POWER).at_least(-MAX_POWER))


def _flip(vector: Value, signs: Value) -> Value:
    return (vector.reinterpret() ^ signs).reinterpret()


def _multiply(odds: Pointer, factors: Value) -> None:
    product = (odds.load() * factors).reinterpret()
    odds.store(0, (product & 0x007FFFFF | 0x3F800000).reinterpret())
    odds.store(LANES, (odds.load(LANES).reinterpret() + ((product >> 23) - 127)).reinterpret())


def logistic(vectors: Iterable[Scores], rate: Value, odds: Pointer) -> None:
    """Each score is a yes-or-no decision."""
    for g, signs, used in vectors:
        against = _exponential(_flip(g.load(), signs))
        total = against + 1.0
        _multiply(odds, total.where(used, 1.0))
        g.store(0, (against * _flip(rate * -1.0, signs) / total).where(used, 0.0))


def softmax(code: Code, vectors: Callable[[], Iterable[Scores]], inputs: int, rate: Value, odds: Pointer) -> None:
    """Each input's scores are one choice among all words. The lanes hold so many `inputs` in turn.

    The output rows always sum to zero, so the scores need no shift to stay in range.
    """
    sums = code.sums(1)
    for g, _, used in vectors():
        g.store(0, powers := _exponential(g.load()))
        sums[0] += powers.where(used, 0.0)
    total = sums[0]
    for bit in range(inputs.bit_length() - 1, LANES.bit_length() - 1):
        total += total.shuffle(lane ^ 1 << bit for lane in range(LANES))
    for g, signs, used in vectors():
        powers, is_target = g.load(), used & (signs < 0)
        _multiply(odds, (total / powers).where(is_target, 1.0))
        g.store(0, rate.where(is_target, 0.0) - rate * powers / total)
