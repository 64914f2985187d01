"""Arithmetic on whole rows of the one matrix."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from w2vcli.base.jit.simd import Code, Pointer, Value, emitted

LINE = 16  # floats in a cache line
RATE, DECAY, BIAS, TERMS = 0, 1, 2, 4  # the places of a row's terms, and the floats that they take up


@dataclass(frozen=True)
class Rows:
    """Emits code that goes through rows in strips, which fit in registers. A known `width` makes it faster."""

    code: Code
    matrix: Pointer
    width: Value | int

    def at(self, number: Value) -> Pointer:
        return self.matrix + number * self.width

    def strips(self, most: int = 8) -> Iterator[tuple[Value, range]]:
        return self.code.strips(self.width, most)

    def prefetch(self, number: Value, column: Value, strip: range) -> None:
        for at in range(0, strip.stop, LINE):
            (self.at(number) + column).prefetch(at, to_write=True)

    def add(self, number: Value, column: Value, strip: range, changes: Sequence[Value], factor: Value | None) -> None:
        row = self.at(number) + column
        for at, change in zip(strip, changes, strict=True):
            row.store(at, row.load(at) + (change * factor if factor else change))

    def average(self, numbers: Pointer, count: Value, mean: Value, share: Value, lead: int = 0) -> None:
        """Set row `mean` to `share` × the sum of `count` rows. With a `lead`, prefetch so far down their list."""
        for column, strip in self.strips():
            total = self.code.sums(len(strip))
            with self.code.loop(count) as i:
                for v, at in enumerate(strip):
                    total[v] += (self.at(numbers[i]) + column).load(at)
                if lead:
                    self.prefetch(numbers[i + lead], column, strip)
            for v, at in enumerate(strip):
                (self.at(mean) + column).store(at, total[v] * share.splat())


@emitted
def move(code: Code, matrix: Pointer, width: Value, target: Value, source: Value) -> None:
    rows = Rows(code, matrix, width)
    for column, _ in rows.strips(1):
        rows.at(target).store(column, rows.at(source).load(column))


@emitted
def add_change(
    code: Code, matrix: Pointer, width: Value, target: Value, after: Value, before: Value, scale: Value
) -> None:
    rows = Rows(code, matrix, width)
    for column, strip in rows.strips(1):
        rows.add(target, column, strip, [rows.at(after).load(column) - rows.at(before).load(column)], scale.splat())
