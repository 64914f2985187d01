"""A flat map of some words and their neighbors, with an arrow for each analogy pair."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from w2vcli.base.errors import SettingsError
from w2vcli.plots.figures import Target, color, figure, label
from w2vcli.plots.labels import Points, spread
from w2vcli.vectors.queries import Floats, unit
from w2vcli.vectors.vectors import Vectors

MAX_WORDS = 300
SCALING_ROUNDS = 300

Arrows = Sequence[tuple[int, int]]  # from one place to another, by their numbers


@dataclass(frozen=True)
class Place:
    word: str
    near: int | None  # the number of the given word whose neighbor this is; None for a given word
    x: float
    y: float


@dataclass(frozen=True)
class WordMap:
    places: list[Place]
    arrows: Arrows
    projection: str
    variance: float  # the share of these words' variance that the map shows

    @property
    def caption(self) -> str:
        words = f"{len(self.places)} word{'s' * (len(self.places) > 1)}"
        return f"{words}, by {self.projection}. The map shows {self.variance:.0%} of their variance."


def principal_plane(rows: Points) -> Points:
    """The rows on their first two principal axes, each turned so that the first row is on its negative side."""
    left, strengths, _ = np.linalg.svd(rows - rows.mean(axis=0), full_matrices=False)
    points = np.pad(left * strengths, ((0, 0), (0, 1)))[:, :2]
    return points * np.where(points[0] > 0, -1, 1)


def keep_distances(rows: Points, points: Points) -> Points:
    """Move points until their distances match those of the unit rows as well as a plane allows (SMACOF)."""
    wanted = np.sqrt((2 - 2 * rows @ rows.T).clip(0))
    for _ in range(SCALING_ROUNDS):
        actual = np.hypot(*(axis[:, None] - axis for axis in points.T))
        ratios = np.divide(wanted, actual, out=np.zeros_like(actual), where=actual > 1e-9)
        points = (ratios.sum(axis=1)[:, None] * points - ratios @ points) / len(points)
    return points


def variance_shown(rows: Points, points: Points) -> float:
    """The share of the rows' variance that their places explain, by least squares. Principal axes explain the most."""
    rows, points = rows - rows.mean(axis=0), points - points.mean(axis=0)
    explained, total = np.square(points @ np.linalg.lstsq(points, rows)[0]).sum(), np.square(rows).sum()
    return float(explained / total) if total > 1e-12 else 1.0


def flatten(words: Sequence[tuple[str, int | None]], vectors: Floats, arrows: Arrows, linear: bool) -> WordMap:
    """Place words, each with its vector, and with the number of the word that it is a neighbor of, if it is one."""
    rows = unit(vectors).astype(np.float64)
    points = principal_plane(rows) if linear else keep_distances(rows, principal_plane(rows))
    places = [Place(word, near, x, y) for (word, near), (x, y) in zip(words, points.tolist(), strict=True)]
    projection = "principal components" if linear else "multidimensional scaling"
    return WordMap(places, arrows, projection, variance_shown(rows, points))


def lay_out(vectors: Vectors, words: Sequence[str], pairs: Sequence[tuple[str, str]], top: int) -> WordMap:
    """Place the words, the `top` neighbors of each, and the words of the pairs.

    Pairs call for a linear projection, which keeps equal offsets equal. Without them, distances matter more.
    """
    near: dict[str, int | None] = dict.fromkeys([*words, *(word for pair in pairs for word in pair)])
    numbers = {word: number for number, word in enumerate(near)}
    if top and len(near) <= MAX_WORDS:
        found = [(word, *neighbor) for word, neighbors in vectors.all_neighbors(words, top) for neighbor in neighbors]
        for word, neighbor, _ in sorted(found, key=lambda entry: -entry[2]):  # a shared one goes to the nearer word
            near.setdefault(neighbor, numbers[word])
    if len(near) > MAX_WORDS:
        raise SettingsError(f"A legible map holds {MAX_WORDS} words, not {len(near):,}. Name fewer, or lower --top.")
    return flatten(list(near.items()), vectors[list(near)], [(numbers[a], numbers[b]) for a, b in pairs], bool(pairs))


def draw_map(word_map: WordMap, target: Target, sides: Sequence[str] = ()) -> None:
    """`sides` name the colours of the arrows' two ends, in a legend."""
    places, arrows = word_map.places, word_map.arrows
    shades = {number: color(side) for arrow in arrows for side, number in enumerate(arrow)}
    others = [number for number, place in enumerate(places) if place.near is None and number not in shades]
    shades |= {number: color(shade) for shade, number in enumerate(others, 2 if arrows else 0)}
    width = max(8, 1.15 * len(places) ** 0.5)
    with figure(target, (width, 0.78 * width), [*(place.word for place in places), *sides]) as drawing:
        axes, texts = drawing.subplots(), []
        for number, place in enumerate(places):
            given, shade = place.near is None, shades[number if place.near is None else place.near]
            axes.plot(place.x, place.y, "o", color=shade, markersize=6 if given else 3.5)
            texts.append(axes.text(place.x, place.y, label(place.word), ha="center", va="center", color=shade))
            texts[-1].set(fontsize=11 if given else 9, fontweight="bold" if given else "normal", in_layout=False)
        for start, end in ((places[a], places[b]) for a, b in arrows):
            style = {"arrowstyle": "-|>", "color": "#777777", "shrinkA": 5, "shrinkB": 5}
            axes.annotate("", (end.x, end.y), (start.x, start.y), arrowprops=style, zorder=1)
        if sides:
            dots = [axes.lines[number] for number in arrows[0]]
            axes.legend(dots, map(label, sides), loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2)
        drawing.supxlabel(word_map.caption, size=10, wrap=True)
        axes.set(xmargin=0.14, ymargin=0.08)
        axes.set_aspect("equal", adjustable="datalim")
        axes.set_axis_off()
        spread(axes, texts, arrows)
