"""Putting a label beside each point, clear of the points, the arrows and the other labels."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.text import Text

Points = NDArray[np.float64]  # n × 2, in pixels

GAPS = np.repeat([8, 16, 28, 44, 64, 90, 120, 160], 16)[:, None]  # from a point to its label, in pixels
ANGLES = np.tile(np.arange(16) * np.pi / 8, len(GAPS) // 16)
DIRECTIONS = np.column_stack([np.cos(ANGLES), np.sin(ANGLES)])
DOT = 6  # half the side of the square that is kept clear around a point


def _overlaps(centres: Points, half: Points, others: Points, other_halves: Points | float) -> NDArray[np.intp]:
    return (np.abs(centres[:, None] - others) < half + other_halves).all(axis=2).sum(axis=1)


def choose_places(points: Points, sizes: Points, frame: Points, lines: Points) -> Points:
    """The centre of each label: the nearest free place, within the frame's two corners, taking the labels in order."""
    halves, centres = sizes / 2 + (3, 1), np.empty_like(points)
    for number, (point, half) in enumerate(zip(points, halves, strict=True)):
        options = point + DIRECTIONS * GAPS + half * (2 * DIRECTIONS).clip(-1, 1)
        clashes = _overlaps(options, half, centres[:number], halves[:number]) + _overlaps(options, half, points, DOT)
        clashes += 3 * ((options - half < frame[0]) | (options + half > frame[1])).any(axis=1)
        crossed = _overlaps(options, half, lines, 2) > 0
        cost = 1000 * clashes + 30 * crossed + GAPS[:, 0] + np.abs(DIRECTIONS[:, 1]) - 0.5 * DIRECTIONS[:, 0]
        centres[number] = options[cost.argmin()]
    return centres


def spread(axes: Axes, texts: Sequence[Text], arrows: Sequence[tuple[int, int]]) -> None:
    """Move texts, each centred on its point, to free places. One that ends up far away gets a line back."""
    axes.figure.draw_without_rendering()  # type: ignore[union-attr]
    axes.set_autoscale_on(False)
    points = axes.transData.transform([text.get_position() for text in texts])
    sizes = np.array([text.get_window_extent().size for text in texts])
    lines = np.array([np.linspace(points[a], points[b], 60) for a, b in arrows]).reshape(-1, 2)
    centres = choose_places(points, sizes, axes.bbox.get_points(), lines)
    to_data = axes.transData.inverted().transform
    for text, point, centre, size in zip(texts, points, centres, sizes, strict=True):
        text.set_position(tuple(to_data(centre)))
        edge = point.clip(centre - size / 2, centre + size / 2)
        if np.hypot(*(edge - point)) > 18:
            axes.plot(*to_data([point, edge]).T, color=text.get_color(), linewidth=0.5, alpha=0.6, zorder=1)
