"""The logistic step that every model and every loss shares.

A step has a few input rows x[i] and a list of decisions, each an output row o[k] with a label. A score is
s = x[i]·o[k] + b[i], and the loss is the sum over all i and k of −log σ(±s), with + for label 1. Its derivative by the
score is σ(s) − label, so

    g[i, k] = rate × (label[k] − σ(s))               `score`, then `logistic`
    o[k] += r[k] × Σ_i g[i, k] x[i]                  `update`, in one pass, both
    x[i] += r[i] × Σ_k g[i, k] o[k]                  from the rows as they were

The bias b and a row's own rate r are those of `row_terms`. Where they are 0 and 1, as in the C
program, `terms` is None, and the step is compiled without them.

A row named twice gets both updates. Only a negative that is drawn twice for one step is read after it has changed, as
it is in the C program. Threads update shared rows without locks, on purpose.

Rows are numbers in one matrix. A decision is 2 × row + label. g is stored in tiles, as g[k // TILE, i, k % TILE].
"""

import math
from collections.abc import Callable, Iterator, Sequence

from w2vcli.base.jit.simd import LANES, REGISTERS, Code, Pointer, Value, emitted, exp2, sum_lanes
from w2vcli.training.constants import MAX_INPUTS

TILE = LANES // 2  # decisions scored at once, against two inputs
AHEAD = 16  # how far down the list of decisions rows are prefetched
MAX_POWER = 60.0  # scores count up to this many doublings: ±41.6

RATE, DECAY, BIAS, TERMS = 0, 1, 2, 4  # the places of a row's terms, and the floats that they take up

Row = Callable[[Value], Pointer]


def rows_of(matrix: Pointer, width: Value) -> Row:
    return lambda row: matrix + row * width


def score(code: Code, width: Value, xs: Sequence[Pointer], outputs: Sequence[Pointer]) -> Value:
    """Dot products of one or two inputs with up to TILE outputs: lane i × TILE + k holds xs[i]·outputs[k]."""
    dots = [code.sums(len(outputs)) for _ in xs]
    with code.loop(width, LANES) as column:
        x = [row.load(column) for row in xs]
        for k, output in enumerate(outputs):
            o = output.load(column)
            for i in range(len(xs)):
                dots[i][k] += x[i] * o
    return sum_lanes([dots[i][k] if i < len(xs) and k < len(outputs) else None for i in (0, 1) for k in range(TILE)])


def score_tiles(
    code: Code, row: Row, width: Value, inputs: Pointer, m: Value, decisions: Pointer, n: Value, g: Pointer,
    terms: Pointer | None = None,
) -> Iterator[tuple[Value, list[int], Pointer, Pointer]]:  # fmt: skip
    """Score m inputs, two at a time, against n decisions.

    Yields each vector of scores, a shuffle that blanks its unused lanes, its decisions, and its place in g.
    """
    for k, size in code.groups(n, TILE):
        outputs = [row(decisions[k + j] >> 1) for j in range(size)]
        if terms:
            for j in range(size):
                terms.prefetch((decisions[k + j + AHEAD] >> 1) * TERMS)
        for i, pair in code.groups(m, 2):
            scores = score(code, width, [row(inputs[i + j]) for j in range(pair)], outputs)
            if terms:
                first, last = (terms[inputs[i + j] * TERMS + BIAS].splat() for j in (0, pair - 1))
                scores += first.shuffle([*range(TILE), *range(LANES + TILE, 2 * LANES)], last)
            used = [lane if lane // TILE < pair and lane % TILE < size else LANES + lane for lane in range(LANES)]
            yield scores, used, decisions + k, g + k * MAX_INPUTS + i * TILE


def exponential(scores: Value) -> Value:
    return exp2((scores * math.log2(math.e)).at_most(MAX_POWER).at_least(-MAX_POWER))


def logistic(scores: Value, used: list[int], decisions: Pointer, rate: Value, odds: Pointer) -> Value:
    """g for a vector of scores. Also multiplies `odds` by 1 ÷ the probability that each decision was given.

    That product's logarithm is the loss. It is kept as LANES floats in [1, 2) and then LANES integer exponents, so
    that no logarithm is taken here.
    """
    flip = decisions.load().shuffle([*range(TILE)] * 2) << 31  # the sign bit, where the label is 1
    against = exponential((scores.reinterpret() ^ flip).reinterpret())
    total = against + 1.0

    product = (odds.load() * total.shuffle(used, 1.0)).reinterpret()
    odds.store(0, (product & 0x007FFFFF | 0x3F800000).reinterpret())
    odds.store(LANES, (odds.load(LANES).reinterpret() + ((product >> 23) - 127)).reinterpret())
    return against * ((rate * -1.0).splat().reinterpret() ^ flip).reinterpret() / total


def own_rate(terms: Pointer | None, row: Value) -> Value | None:
    return terms[row * TERMS + RATE].splat() if terms else None


def update(
    code: Code, row: Row, terms: Pointer | None, width: Value, xs: Sequence[Pointer], decisions: Pointer, n: Value,
    g: Pointer,
) -> Iterator[tuple[Value, range, list[list[Value]]]]:  # fmt: skip
    """Update the n output rows, and yield the inputs' gradients for the caller to apply, a strip of columns at a time.

    A strip of the inputs and of their gradients stays in registers while the output rows stream past.
    """
    for column, strip in code.strips(width, min(8, max(1, REGISTERS * 3 // 8 // len(xs)))):
        x = [[(input_row + column).load(at) for at in strip] for input_row in xs]
        gradients = [code.sums(len(strip)) for _ in xs]
        with code.loop(n) as k:
            output, coming = row(decisions[k] >> 1) + column, row(decisions[k + AHEAD] >> 1) + column
            own = g + k // TILE * (TILE * MAX_INPUTS) + k % TILE
            steps = [own[i * TILE].splat() for i in range(len(xs))]
            factor = own_rate(terms, decisions[k] >> 1)
            for v, at in enumerate(strip):
                old = output.load(at)
                for i, step in enumerate(steps):
                    gradients[i][v] += step * old
                parts = [step * x[i][v] for i, step in enumerate(steps)]
                output.store(at, old + sum(parts[1:], parts[0]) * factor if factor else sum(parts, old))
                if at % 16 == 0:
                    coming.prefetch(at)
        yield column, strip, [gradient.values() for gradient in gradients]


def add(target: Pointer, strip: range, gradient: Sequence[Value], factor: Value | None) -> None:
    for at, vector in zip(strip, gradient, strict=True):
        target.store(at, target.load(at) + (vector * factor if factor else vector))


@emitted
def shrink(code: Code, matrix: Pointer, width: Value, number: Value, decay: Value) -> None:
    """Take this share off a row, or half of it at most."""
    row, left = rows_of(matrix, width)(number), (decay * -1.0 + 1.0).at_least(0.5).splat()
    with code.loop(width, LANES) as column:
        row.store(column, row.load(column) * left)


@emitted
def forward(
    code: Code, matrix: Pointer, width: Value, terms: Pointer | None, inputs: Pointer, m: Value,
    decisions: Pointer, n: Value, g: Pointer, rate: Value, odds: Pointer,
) -> None:  # fmt: skip
    """Fill g for m inputs and n decisions, and add their loss to `odds`."""
    row = rows_of(matrix, width)
    for scores, used, own, place in score_tiles(code, row, width, inputs, m, decisions, n, g, terms):
        place.store(0, logistic(scores, used, own, rate, odds))


@emitted
def update_each(
    code: Code, matrix: Pointer, width: Value, terms: Pointer | None, inputs: Pointer, m: Value,
    decisions: Pointer, n: Value, g: Pointer,
) -> None:  # fmt: skip
    """Skip-gram's update: each of at most MAX_INPUTS inputs gets its own gradient."""
    row = rows_of(matrix, width)
    for count in code.cases(m, MAX_INPUTS):
        xs = [row(inputs[i]) for i in range(count)]
        for column, strip, gradients in update(code, row, terms, width, xs, decisions, n, g):
            for i, gradient in enumerate(gradients):
                add(xs[i] + column, strip, gradient, own_rate(terms, inputs[i]))


@emitted
def average(code: Code, matrix: Pointer, width: Value, inputs: Pointer, m: Value, mean: Value, share: Value) -> None:
    """Set row `mean` to `share` × the sum of m rows."""
    row = rows_of(matrix, width)
    for column, strip in code.strips(width, 8):
        total = code.sums(len(strip))
        with code.loop(m) as i:
            x = row(inputs[i]) + column
            for v, at in enumerate(strip):
                total[v] += x.load(at)
        for v, at in enumerate(strip):
            (row(mean) + column).store(at, total[v] * share.splat())


@emitted
def update_all(
    code: Code, matrix: Pointer, width: Value, terms: Pointer | None, inputs: Pointer, m: Value,
    decisions: Pointer, n: Value, g: Pointer, mean: Value,
) -> None:  # fmt: skip
    """CBOW's update: the one input is row `mean`, and each of the m rows behind it gets its whole gradient."""
    row = rows_of(matrix, width)
    for column, strip, (gradient,) in update(code, row, terms, width, [row(mean)], decisions, n, g):
        with code.loop(m) as i:
            add(row(inputs[i]) + column, strip, gradient, own_rate(terms, inputs[i]))
