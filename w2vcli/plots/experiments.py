"""How loss, scores, time and memory follow what an experiment changes."""

from __future__ import annotations

from math import nan
from typing import TYPE_CHECKING

from w2vcli.bench.quality import ANALOGIES
from w2vcli.plots.figures import Target, color, figure

if TYPE_CHECKING:
    from w2vcli.bench.claims import Verdict
    from w2vcli.bench.scaling import Scaling

AXIS_TITLES = {"threads": "threads", "dim": "dimensions", "tokens": "millions of tokens"}


def draw_verdict(verdict: Verdict, target: Target) -> None:
    """A panel for each figure, with a dot for each seed and a stroke at their mean."""
    variants = verdict.variants
    panels = {"Loss (lower is better)": ([variant.loss_end for variant in variants], 1)}
    for name in (name for name in variants[0].scores if all(name in variant.scores for variant in variants)):
        title, scale = ("Analogies, %", 100) if name == ANALOGIES else (f"{name}, Spearman's ρ", 1)
        panels[title] = ([variant.scores[name] for variant in variants], scale)
    with figure(target, (max(7, 1.5 + 2.8 * len(panels)), 3.2)) as drawing:
        row = drawing.subplots(1, len(panels), squeeze=False, sharey=True)[0]
        for axes, (title, (spreads, scale)) in zip(row, panels.items(), strict=True):
            for place, spread in enumerate(spreads):
                values = [scale * value for value in spread.values]
                axes.plot(values, [place] * len(values), "o", color=color(place), alpha=0.55)
                axes.plot(scale * spread.mean, place, "|", color=color(place), markersize=20, markeredgewidth=2)
            axes.set_title(title, fontsize=11)
            axes.locator_params(axis="x", nbins=4)
            axes.grid(axis="x")
        row[0].set_yticks(range(len(variants)), [variant.name for variant in variants])
        row[0].set_ylim(len(variants) - 0.5, -0.5)
        drawing.supxlabel(f"A dot for each seed, and a stroke at their mean. {verdict.pairs:,} pairs a run.", size=10)


def draw_scaling(scaling: Scaling, target: Target) -> None:
    """A column for each thing that is varied, and a row each for time, memory and score."""
    scored = any(ANALOGIES in point.scores for points in scaling.axes.values() for point in points)
    with figure(target, (1.2 + 3.4 * len(scaling.axes), 5 + 2 * scored)) as drawing:
        grid = drawing.subplots(2 + scored, len(scaling.axes), squeeze=False, sharex="col")
        for column, (axis, points) in zip(grid.T, scaling.axes.items(), strict=True):
            values = [point.value / (1e6 if axis == "tokens" else 1) for point in points]
            column[0].plot(values, [point.seconds for point in points], "o-", label="whole process")
            column[0].plot(values, [point.training_seconds for point in points], "o-", label="training alone")
            column[1].plot(values, [point.peak_bytes / 1e6 for point in points], "o-")
            if scored:
                accuracies = [100 * p.scores[ANALOGIES].mean if ANALOGIES in p.scores else nan for p in points]
                column[2].plot(values, accuracies, "o-")
            column[0].set_title(f"By {AXIS_TITLES[axis].split()[-1]}")
            column[-1].set_xlabel(AXIS_TITLES[axis])
            if axis == "threads":
                column[-1].set_xscale("log", base=2)
                column[-1].set_xticks(values, [str(point.value) for point in points])
        for row, title in zip(grid, ("seconds", "peak MB", "analogies, %"), strict=False):
            row[0].set_ylabel(title)
            for axes in row:
                axes.set_ylim(0, 1.1 * axes.get_ylim()[1])
                axes.grid()
        drawing.legend(handles=list(grid[0, 0].lines), loc="outside upper right", ncols=2)
