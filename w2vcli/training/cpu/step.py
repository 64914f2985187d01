"""The step that every model and every loss shares.

A step has a few input rows x[i] and a list of decisions, each an output row o[k] with a label. A score is
s = x[i]·o[k] + b[i], and the loss is the sum over all i and k of −log σ(±s), with + for label 1. Its derivative by the
score is σ(s) − label, so

    g[i, k] = rate × (label[k] − σ(s))               `score`, then `differentiate`
    o[k] += r[k] × Σ_i g[i, k] x[i]                  `update`, with both
    x[i] += r[i] × Σ_k g[i, k] o[k]                  from the rows as they were

The bias b and a row's own rate r are those of `row_terms`. In the C program they are 0 and 1.

All of g is found first. The inputs are then applied a group at a time, so that later ones read output rows that earlier
ones have changed, as in the C program. So may a negative that is drawn twice. A row named twice gets both updates.
Threads update shared rows without locks, on purpose.

Rows are numbers in one matrix. A decision is 2 × row + label. One that contradicts the step's first, as a negative that
is the target does, is left out.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from w2vcli.base.jit.random import scatter
from w2vcli.base.jit.simd import LANES, REGISTERS, Code, Pointer, Value, sum_lanes
from w2vcli.training.cpu.losses import Scores, logistic, softmax
from w2vcli.training.cpu.rows import BIAS, DECAY, RATE, TERMS, Rows

HELD = REGISTERS * 3 // 4  # vectors that stay in registers through a loop
ONE_PASS = HELD // 6  # inputs, at most, of which three vectors and their gradients can be held
TILE = 8  # decisions scored at once, at most
AHEAD = 64  # how many decisions early a row is prefetched, where one input walks the tree. Other steps need half

Gradients = tuple[Value, range, list[list[Value]]]  # a strip of columns, and its vectors for each input


class Form(NamedTuple):
    """What a step is compiled for."""

    width: int
    cbow: bool
    summed: bool  # see `Given`
    group: int  # inputs that update the output rows at once: an even number, or 1 if a step never has more
    decisions: int  # in every step, or 0 if their number varies
    panel: int  # floats of g for one input, or two
    softmax: bool
    terms: bool  # rows have terms of their own
    overlapped: bool  # a step is scored before the one before it is applied

    @property
    def single(self) -> bool:
        """A step scores one row: CBOW's mean, or its only input."""
        return self.group == 1

    @property
    def abreast(self) -> int:
        """The inputs in a panel of g, which has their numbers in turn, for each decision."""
        return 1 if self.single else 2

    @property
    def tile(self) -> int:
        """The decisions scored at once: as many as the registers can hold the sums of."""
        return min(TILE, (REGISTERS - 4) // self.abreast)


@dataclass(frozen=True)
class Step:
    """One step: m inputs and n decisions. Its methods emit the code of its phases."""

    code: Code
    form: Form
    rows: Rows
    terms: Pointer
    inputs: Pointer
    m: Value
    decisions: Pointer
    n: Value | int
    mean: Value  # the row for CBOW's mean
    g: Pointer
    rate: Value

    @property
    def scored(self) -> Value | int:
        """The rows that are scored against each decision."""
        return 1 if self.form.single else self.m

    def _g(self, i: Value, k: Value) -> Pointer:
        """The address of g[i, k], for the first input of a panel."""
        return self.g + (i // 2 * self.form.panel + k * self.form.abreast)

    def _term(self, number: Value, which: int) -> Value:
        return self.terms[number * TERMS + which]

    def _own_rate(self, number: Value) -> Value | None:
        return self._term(number, RATE).splat() if self.form.terms else None

    def _biases(self, numbers: list[Value]) -> Value:
        if self.form.cbow:
            total = self.code.sums(1)
            with self.code.loop(self.m) as each:
                total[0] += self._term(self.inputs[each], BIAS).splat()
            return total[0] / self.m.as_float().splat()
        biases = [self._term(number, BIAS).splat() for number in numbers]
        return biases[0].shuffle([lane + lane % 2 * LANES for lane in range(LANES)], biases[-1])

    def score(self) -> None:
        """Set g to the scores."""
        code, form, rows = self.code, self.form, self.rows
        if form.cbow:
            rows.average(self.inputs, self.m, self.mean, code.number(1.0) / (1.0 if form.summed else self.m.as_float()))
        for k, size in code.groups(self.n, form.tile):
            outputs = [rows.at(self.decisions[k + j] >> 1) for j in range(size)]
            for i, count in code.groups(self.scored, 2):
                numbers = [self.mean] if form.cbow else [self.inputs[i + each] for each in range(count)]
                xs = [*map(rows.at, numbers)]
                dots = code.sums(size * len(xs))
                for start, strip in rows.strips():
                    for at in strip:
                        x = [(row + start).load(at) for row in xs]
                        for j, output in enumerate(outputs):
                            o = (output + start).load(at)
                            for lane, vector in enumerate(x, j * len(x)):
                                dots[lane] += vector * o
                sums = [dot for dot in dots.values() for _ in range(form.abreast // count)]  # an odd input fills both
                for at in range(0, len(sums), LANES):
                    scores = sum_lanes(sums[at : at + LANES])
                    self._g(i, k).store(at, scores + self._biases(numbers) if form.terms else scores)

    def _scores(self, i: Value) -> Iterator[Scores]:
        """The vectors of g for the inputs from i."""
        code, abreast = self.code, self.form.abreast
        own = [lane // abreast for lane in range(LANES)]
        n = code.number(self.n) if isinstance(self.n, int) else self.n
        for k in code.turns(self.n, LANES // abreast):
            decisions = (self.decisions + k).load().shuffle(own)
            used = (code.vector(own) < (n - k).splat()) & decisions.differs((self.decisions[0] ^ 1).splat())
            if not self.form.single:
                used &= code.vector(lane % 2 for lane in range(LANES)) < (self.m - i).splat()
            yield Scores(self._g(i, k), decisions << 31, used)

    def differentiate(self, odds: Pointer) -> None:
        """Turn the scores in g into the gradients, and add their loss to `odds`."""
        rate = (self.rate / self.m.as_float() if self.form.summed else self.rate).splat()
        for i in self.code.turns(self.scored, 2):
            if self.form.softmax:
                softmax(self.code, partial(self._scores, i), self.form.abreast, rate, odds)
            else:
                logistic(self._scores(i), rate, odds)

    def _outputs(self, column: Value, strip: range, prefetch: bool = True) -> Iterator[tuple[Value, Pointer]]:
        """Each decision's number, and its row from `column` on."""
        ahead = AHEAD if self.form.single and not self.form.decisions else AHEAD // 2
        for k in self.code.turns(self.n):
            coming = self.decisions[k + ahead] >> 1
            yield k, self.rows.at(self.decisions[k] >> 1) + column
            if prefetch:
                self.rows.prefetch(coming, column, strip)
                if self.form.terms:
                    self.terms.prefetch(coming * TERMS)

    def _steps(self, first: Value, count: int, k: Value) -> Iterator[Value]:
        return (self._g(first + i // 2 * 2, k)[i % 2].splat() for i in range(count))

    def _in_one_pass(self, inputs: Sequence[Value], first: Value) -> Iterator[Gradients]:
        """Update the output rows. Yields the inputs' gradients for the caller to apply, a strip of columns at a time.

        A strip of the inputs and of their gradients stays in registers while the output rows stream past.
        """
        for column, strip in self.rows.strips(min(8, HELD // 2 // len(inputs) or 1)):
            x = [[(self.rows.at(number) + column).load(at) for at in strip] for number in inputs]
            gradients = [self.code.sums(len(strip)) for _ in inputs]
            for k, output in self._outputs(column, strip):
                steps, factor = [*self._steps(first, len(inputs), k)], self._own_rate(self.decisions[k] >> 1)
                for v, at in enumerate(strip):
                    old = output.load(at)
                    for gradient, step in zip(gradients, steps, strict=True):
                        gradient[v] += step * old
                    parts = [step * x[i][v] for i, step in enumerate(steps)]
                    output.store(at, old + sum(parts[1:], parts[0]) * factor if factor else sum(parts, old))
            yield column, strip, [gradient.values() for gradient in gradients]

    def _in_two_passes(self, inputs: Sequence[Value], first: Value) -> Iterator[Gradients]:
        """The same for few registers, which hold first the gradients, and then the inputs as they were."""
        for column, strip in self.rows.strips(HELD // len(inputs)):
            gradients, x = [self.code.sums(len(strip)) for _ in inputs], []
            for k, output in self._outputs(column, strip):
                olds = [*map(output.load, strip)]
                for gradient, step in zip(gradients, self._steps(first, len(inputs), k), strict=True):
                    for v, old in enumerate(olds):
                        gradient[v] += step * old
            for v, at in enumerate(strip):
                x.append([(self.rows.at(number) + column).load(at) for number in inputs])
                yield column, strip[v : v + 1], [[gradient[v]] for gradient in gradients]
            for k, output in self._outputs(column, strip, prefetch=False):
                news, factor = [*map(output.load, strip)], self._own_rate(self.decisions[k] >> 1)
                for i, step in enumerate(self._steps(first, len(inputs), k)):
                    news = [new + (step * factor if factor else step) * x[v][i] for v, new in enumerate(news)]
                for at, new in zip(strip, news, strict=True):
                    output.store(at, new)

    def update(self, turn: Value) -> None:
        """In skip-gram, each input gets its own gradient. In CBOW, each gets the whole of the mean's."""
        code, form, rows = self.code, self.form, self.rows
        if form.summed:  # g is divided by m for the inputs' sake, so the output rows need m times the sum
            rows.average(self.inputs, self.m, self.mean, self.m.as_float())
        if form.cbow:
            for column, strip, (gradient,) in self._in_one_pass([self.mean], code.number(0)):
                with code.loop(self.m) as i:
                    rows.add(self.inputs[i], column, strip, gradient, self._own_rate(self.inputs[i]))
        else:
            for first, count in code.groups(self.scored, form.group):
                inputs = [self.inputs[first + i] for i in range(count)]
                update_outputs = self._in_one_pass if count <= ONE_PASS else self._in_two_passes
                for column, strip, gradients in update_outputs(inputs, first):
                    for number, gradient in zip(inputs, gradients, strict=True):
                        rows.add(number, column, strip, gradient, self._own_rate(number))
        if form.terms:  # weight decay: of the target, and of one input in the place of all, which is quicker
            self._shrink(self.decisions[0] >> 1, self.rate)
            self._shrink(self.inputs[scatter(turn, self.m)], self.rate * self.m.as_float())

    def _shrink(self, number: Value, rate: Value) -> None:
        """By half at most."""
        left = (self._term(number, DECAY) * rate * -1.0 + 1.0).at_least(0.5).splat()
        for column, strip in self.rows.strips():
            row = self.rows.at(number) + column
            for at in strip:
                row.store(at, row.load(at) * left)
