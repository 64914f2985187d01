"""With subwords, a word is trained as one row, the mean of its components, so the step never sees the n-grams."""

from typing import NamedTuple

import numpy as np

from w2vcli.base.jit import inner
from w2vcli.base.jit.random import scatter
from w2vcli.base.jit.simd import Code, Pointer, Value, copy, emitted, prefetch
from w2vcli.training.cpu.damping import expected_damping
from w2vcli.training.cpu.rows import Rows

LEAD = 16  # components are prefetched this many turns before their use

# What is known of each component of a word: its row's rate ÷ the word's, which is the mean of its components'; the
# uses that the row is expected to have in all copies; and `half`, for which see `damping`.
WEIGHT, LOAD, HALF, FACTS = range(4)


class Composition(NamedTuple):
    """What a word's input vector is made of."""

    starts: np.ndarray  # word w is the mean of its components, rows[starts[w]:starts[w + 1]]
    rows: np.ndarray
    facts: np.ndarray  # float32: FACTS for each of `rows`


@inner
def list_components(composition: Composition, rows: np.ndarray, count: int, listed: np.ndarray) -> None:
    """List the components of the words among rows[:count] end to end, so that prefetching can cross words."""
    starts, end = composition.starts, 0
    for at in range(count):
        prefetch(starts, rows[min(at + LEAD, count - 1)], 1)
        if rows[at] < len(starts) - 1:
            start, size = starts[rows[at]], starts[rows[at] + 1] - starts[rows[at]]
            copy(listed, end, composition.rows, start, size)
            end += size


@emitted
def compose(code: Code, matrix: Pointer, width: Value, listed: Pointer, size: Value, word: Value) -> None:
    """Set row `word` to the mean of the first `size` rows that are `listed`."""
    Rows(code, matrix, width).average(listed, size, word, code.number(1.0) / size.as_float(), LEAD)


@emitted
def pass_on(
    code: Code, matrix: Pointer, width: Value, listed: Pointer, facts: Pointer, size: Value, word: Value, base: Value,
    scale: Value, uses: Value, rate: Value, share: Value, shares: Value,
) -> None:  # fmt: skip
    """Add row `word`'s change from `base`, undivided as in fastText, to each component in this share of the rows."""
    rows, slowness = Rows(code, matrix, width), code.number(1.0) / rate
    for column, strip in rows.strips():
        after, before = rows.at(word) + column, rows.at(base) + column
        changes = [(after.load(at) - before.load(at)) * scale.splat() for at in strip]
        with code.loop(size) as i:
            weight, load, half = (facts[i * FACTS + which] for which in (WEIGHT, LOAD, HALF))
            is_mine = (scatter(listed[i], shares) ^ share) < 1
            with code.when(is_mine & (code.number(0.0) < weight)):
                damped = weight * expected_damping(uses, load.where(uses < load, uses), half * slowness)
                rows.add(listed[i], column, strip, changes, damped.splat())
                rows.prefetch(listed[i + LEAD], column, strip)
