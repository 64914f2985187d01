"""Evaluation scores as bars, a colour for each file."""

from collections.abc import Sequence

import numpy as np

from w2vcli.evaluation import Scores
from w2vcli.plots.figures import Target, color, figure, label

MAX_SECTIONS = 40  # past this, only the totals are drawn

Bars = list[tuple[str, float | None]]


def _accuracies(scores: Scores) -> Bars:
    if not (analogies := scores.analogies):
        return []
    sections = analogies.sections.items() if len(analogies.sections) <= MAX_SECTIONS else ()
    tallies = [*sections, *analogies.kinds.items(), ("all analogies", analogies)]
    return [(name, tally.accuracy and 100 * tally.accuracy) for name, tally in tallies]


def _correlations(scores: Scores) -> Bars:
    return [(name, pairs.spearman) for name, pairs in scores.pairs.items()]


def draw_scores(results: Sequence[tuple[str, Scores]], target: Target) -> None:
    kinds = [("Analogies answered rightly, %", _accuracies, ".1f"), ("Word pairs, Spearman's ρ", _correlations, ".3f")]
    panels = [(title, [bars(scores) for _, scores in results], style) for title, bars, style in kinds]
    panels = [panel for panel in panels if panel[1][0]]
    names = [[name for name, _ in files[0]] for _, files, _ in panels]
    heights = [len(rows) * (0.1 + 0.16 * len(results)) for rows in names]
    words = [name for name, _ in results] + [name for rows in names for name in rows]
    with figure(target, (8, sum(heights) + 0.7 * len(panels) + 0.5), words) as drawing:
        column = drawing.subplots(len(panels), squeeze=False, height_ratios=heights)[:, 0]
        for axes, rows, (title, files, style) in zip(column, names, panels, strict=True):
            thickness, handles = 0.8 / len(files), []
            for number, bars in enumerate(files):
                places = np.arange(len(rows)) - 0.4 + thickness * (number + 0.5)
                handles.append(axes.barh(places, [value or 0 for _, value in bars], thickness, color=color(number)))
                texts = ["not covered" if value is None else format(value, style) for _, value in bars]
                axes.bar_label(handles[-1], texts, padding=3, fontsize=8)
            axes.set_yticks(range(len(rows)), map(label, rows))
            axes.set(title=title, ylim=(len(rows) - 0.5, -0.5), xmargin=0.1)
            axes.grid(axis="x")
        drawing.legend(handles, [label(name) for name, _ in results], loc="outside lower center", ncols=2)
