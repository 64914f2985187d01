"""What stays when a corpus is resampled, and what moves between two sets of vectors."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from w2vcli.base.errors import SettingsError
from w2vcli.plots.figures import Target, color, figure, label
from w2vcli.plots.wordmap import draw_map, flatten

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from w2vcli.evaluation.comparison import Change, Comparison
    from w2vcli.runs.findings import Stability, WordStability

COLUMNS, MAX_ROWS = 3, 160  # of panels; of bars and pairs, one above the other
MAPPED_WORDS, MAPPED_NEIGHBORS = 6, 4


def check_room(words: int, top: int, pairs: int) -> None:
    """Refuse, before any training, more than a picture of `stability` holds."""
    if -(-words // COLUMNS) * (top + 4) + pairs > MAX_ROWS:
        raise SettingsError("So many neighbors and pairs don't fit in one picture. Name fewer, or lower --top.")


def _draw_shares(axes: Axes, word: WordStability, found: Stability) -> None:
    neighbors = word.neighbors[: found.top]
    bars = axes.barh(range(len(neighbors)), [100 * neighbor.share for neighbor in neighbors], 0.7)
    axes.bar_label(bars, fmt="%.0f", padding=3, fontsize=8)
    axes.set_yticks(range(len(neighbors)), [label(neighbor.word, 24) for neighbor in neighbors])
    axes.set(xlim=(0, 112), xticks=[0, 50, 100], ylim=(found.top - 0.4, -0.6))
    axes.set_xlabel(f"% of runs with it in the top {found.top}")
    axes.set_title(label(word.word, 24) + f" (in {word.runs} runs)" * (word.runs < found.runs), fontsize=11)


def _draw_intervals(axes: Axes, found: Stability) -> None:
    names = []
    for row, pair in enumerate(found.pairs):
        runs = len(pair.cosines)
        names.append(f"{label(pair.a, 24)} : {label(pair.b, 24)}" + f" (in {runs} runs)" * (runs < found.runs))
        axes.plot(np.array([pair.low, pair.high], float), [row, row], "|-", color=color(0))
        axes.plot(pair.cosine, row, "o", color=color(0))
    axes.set_yticks(range(len(names)), names)
    axes.set(xlabel="cosine in the whole corpus, with its 95% interval", ylim=(len(names) - 0.4, -0.6))
    axes.grid(axis="x")


def draw_stability(found: Stability, target: Target) -> None:
    """A panel of bars for each word, and under them one for all the pairs."""
    check_room(len(found.words), found.top, len(found.pairs))
    rows = -(-len(found.words) // COLUMNS)
    columns = -(-len(found.words) // rows) if rows else 1
    heights = [0.9 + 0.22 * found.top] * rows + [0.7 + 0.3 * len(found.pairs)] * bool(found.pairs)
    texts = [word.word for word in found.words] + [near.word for w in found.words for near in w.neighbors[: found.top]]
    texts += [word for pair in found.pairs for word in (pair.a, pair.b)]
    with figure(target, (max(7, 3.6 * columns), sum(heights) + 0.7), texts) as drawing:
        grid = drawing.add_gridspec(len(heights), columns, height_ratios=heights)
        for number, word in enumerate(found.words):
            _draw_shares(drawing.add_subplot(grid[divmod(number, columns)]), word, found)
        if found.pairs:
            _draw_intervals(drawing.add_subplot(grid[-1, :]), found)
        drawing.supxlabel(found.caption, size=10)


def draw_changes(found: Comparison, changes: Sequence[Change], names: tuple[str, str], target: Target) -> None:
    """One map, with an arrow from each of the first words in a to itself in b, and its neighbors at either end."""
    words: list[tuple[str, int | None]] = []
    rows, arrows = [], []
    for change in changes[:MAPPED_WORDS]:
        ours, theirs = ([change.word, *near[:MAPPED_NEIGHBORS]] for near in (change.neighbors_a, change.neighbors_b))
        arrows.append((len(words), len(words) + len(ours)))
        for first, side in zip(arrows[-1], (ours, theirs), strict=True):
            words += [(word, first if rank else None) for rank, word in enumerate(side)]
        rows += [found.a[ours], found.b[theirs] @ found.rotation]
    draw_map(flatten(words, np.concatenate(rows), arrows, linear=False), target, names)
