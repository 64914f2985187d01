"""A flat map of some words and their neighbors, with an arrow for each analogy pair."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from w2vcli.base.errors import SettingsError
from w2vcli.plots.figures import color, figure, label
from w2vcli.plots.labels import Points, spread
from w2vcli.vectors.queries import unit
from w2vcli.vectors.vectors import Vectors

MAX_WORDS = 300
SCALING_ROUNDS = 300


@dataclass(frozen=True)
class Place:
    word: str
    near: str | None  # the given word whose neighbor this is; None for a given word
    x: float
    y: float


@dataclass(frozen=True)
class WordMap:
    places: list[Place]
    pairs: Sequence[tuple[str, str]]
    projection: str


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


def lay_out(vectors: Vectors, words: Sequence[str], pairs: Sequence[tuple[str, str]], top: int) -> WordMap:
    """Place the words, the `top` neighbors of each, and the words of the pairs.

    Pairs call for a linear projection, which keeps equal offsets equal. Without them, distances matter more.
    """
    near: dict[str, str | None] = dict.fromkeys([*words, *(word for pair in pairs for word in pair)])
    if top and len(near) <= MAX_WORDS:
        found = [(word, *neighbor) for word, neighbors in vectors.all_neighbors(words, top) for neighbor in neighbors]
        for word, neighbor, _ in sorted(found, key=lambda entry: -entry[2]):  # a shared one goes to the nearer word
            near.setdefault(neighbor, word)
    if len(near) > MAX_WORDS:
        raise SettingsError(f"A legible map holds {MAX_WORDS} words, not {len(near):,}. Name fewer, or lower --top.")
    rows = unit(vectors[list(near)]).astype(np.float64)
    points = principal_plane(rows) if pairs else keep_distances(rows, principal_plane(rows))
    places = [Place(word, near[word], x, y) for word, (x, y) in zip(near, points.tolist(), strict=True)]
    return WordMap(places, pairs, "principal components" if pairs else "multidimensional scaling")


def draw_map(word_map: WordMap, path: Path) -> None:
    places = word_map.places
    numbers = {place.word: number for number, place in enumerate(places)}
    arrows = [(numbers[a], numbers[b]) for a, b in word_map.pairs]
    shades = {word: color(side) for pair in word_map.pairs for side, word in enumerate(pair)}
    others = [place.word for place in places if place.near is None and place.word not in shades]
    shades |= {word: color(number) for number, word in enumerate(others, 2 if arrows else 0)}
    width = max(8, 1.15 * len(places) ** 0.5)
    with figure(path, (width, 0.78 * width), numbers) as drawing:
        axes, texts = drawing.subplots(), []
        for place in places:
            given, shade = place.near is None, shades[place.word if place.near is None else place.near]
            axes.plot(place.x, place.y, "o", color=shade, markersize=6 if given else 3.5)
            texts.append(axes.text(place.x, place.y, label(place.word), ha="center", va="center", color=shade))
            texts[-1].set(fontsize=11 if given else 9, fontweight="bold" if given else "normal", in_layout=False)
        for start, end in ((places[a], places[b]) for a, b in arrows):
            style = {"arrowstyle": "-|>", "color": "#777777", "shrinkA": 5, "shrinkB": 5}
            axes.annotate("", (end.x, end.y), (start.x, start.y), arrowprops=style, zorder=1)
        axes.set(xmargin=0.14, ymargin=0.08, title=f"{len(places)} words in two dimensions, by {word_map.projection}")
        axes.set_aspect("equal", adjustable="datalim")
        axes.set_axis_off()
        spread(axes, texts, arrows)
