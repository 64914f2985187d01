"""w2v's times beside those of its peers."""

from __future__ import annotations

from typing import TYPE_CHECKING

from w2vcli.bench.quality import ANALOGIES
from w2vcli.bench.trainers import US
from w2vcli.plots.figures import Target, color, figure, label
from w2vcli.plots.losses import plain_numbers

if TYPE_CHECKING:
    from w2vcli.bench.commands import Survey
    from w2vcli.bench.peers import Race

GREY = "#a8a8a8"
MODE_TITLES = {
    "sg": "Skip-gram, negative sampling",
    "sg-hs": "Skip-gram, hierarchical softmax",
    "cbow": "CBOW, negative sampling",
    "cbow-hs": "CBOW, hierarchical softmax",
    "independent": "Skip-gram, independent negatives",
    "subwords": "Skip-gram with subwords",
}


def draw_race(race: Race, target: Target) -> None:
    """A panel for each mode. A bar's label has its time and its score, since one means little without the other."""
    modes = [[result for result in race.results if result.mode == mode] for mode in race.settings]
    size = (8, 0.3 * len(race.results) + 0.55 * len(modes) + 0.7)
    with figure(target, size, [result.trainer for result in race.results]) as drawing:
        column = drawing.subplots(len(modes), squeeze=False, sharex=True, height_ratios=list(map(len, modes)))[:, 0]
        for axes, results in zip(column, modes, strict=True):
            results.sort(key=lambda result: result.seconds)
            for place, result in enumerate(results):
                bar = axes.barh(place, result.seconds, 0.7, color=color(0) if result.trainer == US else GREY)
                text = f"{result.seconds:,.1f} s" + f" ({result.ratio:.1f}×)" * (result.trainer != US)
                if score := result.scores.get(ANALOGIES):
                    text += f", {score.mean:.1%} of analogies"
                axes.bar_label(bar, [text], padding=4, fontsize=9)
            axes.set_yticks(range(len(results)), [label(result.trainer) for result in results])
            axes.set_title(MODE_TITLES[results[0].mode], fontsize=11)
            axes.set(ylim=(len(results) - 0.4, -0.6), xlim=(0, 1.6 * max(result.seconds for result in race.results)))
        epochs = next(iter(race.settings.values())).epochs
        column[-1].set_xlabel(
            f"seconds for the whole process: {epochs} × {race.tokens:,} tokens, "
            f"{race.threads} thread{'s' * (race.threads > 1)}, median of {race.runs}"
        )


def draw_survey(survey: Survey, target: Target) -> None:
    """Bars grow from 1: to the right where w2v is the faster."""
    rows = [row for row in survey.rows if row.peers]
    with figure(target, (9, 1.3 + 0.22 * max(len(rows), 3))) as drawing:
        axes = drawing.subplots()
        for place, row in enumerate(rows):
            peer = row.peers[0]
            axes.barh(place, peer.ratio - 1, 0.7, left=1, color=color(peer.ratio < 1))
            text = f"{peer.ratio:,.{1 if peer.ratio > 2 else 2}f}× {peer.name}"
            axes.annotate(text, (max(peer.ratio, 1), place), (4, 0), textcoords="offset points", va="center", size=8)
        names = [f"{row.case} ({row.form})" + f", {row.input}" * (row.input != "-") for row in rows]
        ratios = [1, *(row.peers[0].ratio for row in rows)]
        axes.set_yticks(range(len(rows)), names, fontsize=8)
        axes.set(title="The fastest peer's time ÷ w2v's", xscale="log", ylim=(len(rows) - 0.4, -0.7))
        axes.set_xlim(min(ratios) / 1.5, max(5 * max(ratios), 10))
        axes.axvline(1, color="black", linewidth=0.8)
        axes.grid(axis="x")
        plain_numbers(axes.xaxis)
