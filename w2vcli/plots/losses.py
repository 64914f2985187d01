"""What a pair costs under each loss, and how that grows with the vocabulary."""

from __future__ import annotations

from typing import TYPE_CHECKING

from w2vcli.plots.figures import Target, color, figure

if TYPE_CHECKING:
    from matplotlib.axis import Axis

    from w2vcli.bench.losses import Comparison


def plain_numbers(axis: Axis) -> None:
    """Label a log axis with 0.1 and 10,000, not with powers."""
    axis.set_major_formatter(lambda value, _: f"{value:,.10g}")
    axis.set_minor_formatter(lambda *_: "")


def draw_losses(result: Comparison, target: Target) -> None:
    with figure(target, (12, 4.4)) as drawing:
        bars, times, rows = drawing.subplots(1, 3)
        names, sizes = [cost.name for cost in result.losses], [point.words for point in result.growth]
        for number, cost in enumerate(result.losses):
            bar = bars.bar(number, 1000 * cost.seconds, 0.6, color=color(number))
            text = f"{cost.seconds:.3g} s" if cost.seconds >= 0.1 else f"{1000 * cost.seconds:.3g} ms"
            bars.bar_label(bar, [text + f"\n{cost.speedup:,.0f}×" * (number > 0)], padding=3)
            times.plot(sizes, [1e6 * point.seconds_per_pair[cost.name] for point in result.growth], marker="o")
            rows.plot(sizes, [point.rows_per_pair[cost.name] for point in result.growth], marker="o")
        bars.set_xticks(range(len(names)), [name.replace(" ", "\n") for name in names])
        bars.set(title=f"{result.pairs:,} pairs, {result.words:,} words", ylabel="milliseconds, on one thread")
        times.set(title="Time for one pair", ylabel="microseconds")
        rows.set(title="Output rows for one pair", ylabel="rows")
        for axes in (bars, times, rows):
            axes.set_yscale("log")
            plain_numbers(axes.yaxis)
            axes.grid(axis="y")
        bars.margins(y=0.15)
        rows.set_ylim(bottom=1)
        for axes in (times, rows):
            axes.set(xscale="log", xlabel="words in the vocabulary")
            plain_numbers(axes.xaxis)
        drawing.legend(times.lines, names, loc="outside lower center", ncols=len(names))
