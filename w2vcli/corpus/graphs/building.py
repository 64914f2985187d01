"""From edges in any order to a `Graph`, by two counting sorts: in linear time, with 16 bytes an edge at the most."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy import uint64
from numpy.typing import NDArray

from w2vcli.base.graph import Graph, arc_sources
from w2vcli.base.jit import kernel
from w2vcli.base.jit.simd import prefetch
from w2vcli.base.machine import require_memory
from w2vcli.corpus.splitting import tally

MAX_WEIGHT = float(np.finfo(np.float32).max)
_AHEAD = 16


class Edges(NamedTuple):
    """Some edges. Their ends are ids in a lexicon, where 0 is a missing name."""

    ends: NDArray[np.int32]
    weights: NDArray[np.float32] | None


def bad_weight(weights: NDArray[np.float64]) -> int | None:
    """The place of the first that is negative, too large or no number."""
    good = (weights >= 0) & (weights <= MAX_WEIGHT)
    return None if good.all() else int(good.argmin())


@kernel
def _scatter(
    rows: np.ndarray, nodes: np.ndarray, weights: np.ndarray, places: np.ndarray, to: np.ndarray, to_weights: np.ndarray
) -> None:
    """Put each node, with its weight if there are any, at the next place of its row."""
    last = len(rows) - 1
    for at in range(len(rows)):
        prefetch(places, rows[min(at + 2 * _AHEAD, last)], 1)
        prefetch(to, places[rows[min(at + _AHEAD, last)]], 1)
        place = uint64(places[rows[at]])
        places[rows[at]] += 1
        to[place] = nodes[at]
        if len(to_weights):
            to_weights[place] = weights[at]


@kernel
def _merge_repeats(starts: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> None:
    """In place, adding their weights up."""
    kept = arc = 0
    for node in range(len(starts) - 1):
        while arc < starts[node + 1]:
            target, weight = targets[arc], 0.0
            while arc < starts[node + 1] and targets[arc] == target:
                weight += weights[arc] if len(weights) else 0
                arc += 1
            targets[kept] = target
            if len(weights):
                weights[kept] = min(weight, MAX_WEIGHT)
            kept += 1
        starts[node + 1] = kept


def _arcs(edges: Edges, nodes: NDArray[np.int32], directed: bool) -> Iterator[tuple[np.ndarray, ...]]:
    """Sources, targets and weights. An edge with a missing end, or a weight of 0, is none."""
    sources, targets = nodes.take(edges.ends[:, 0]), nodes.take(edges.ends[:, 1])
    weights = np.ones(len(sources), np.float32) if edges.weights is None else edges.weights
    real = (sources >= 0) & (targets >= 0) & (weights > 0)
    yield (sources, targets, weights) if real.all() else (sources[real], targets[real], weights[real])
    if not directed:
        real &= sources != targets
        yield (targets, sources, weights) if real.all() else (targets[real], sources[real], weights[real])


def build_graph(names: list[str], nodes: NDArray[np.int32], parts: list[Edges], directed: bool) -> Graph:
    """`nodes` has the node for each id, or -1. `parts` is emptied, to free its memory."""
    weighted = any(part.weights is not None for part in parts)
    size = sum(len(part.ends) for part in parts) * (2 - directed)
    require_memory(4 * size * (1 + weighted + directed), "A graph with so many edges", "Use fewer edges.")
    starts, reverse_starts = np.zeros((2, len(names) + 1), np.int64)
    for part in parts:
        for sources, targets, _ in _arcs(part, nodes, directed):
            tally(sources, starts[1:])
            tally(targets, reverse_starts[1:])
    starts, reverse_starts = starts.cumsum(), reverse_starts.cumsum()

    def room() -> tuple[NDArray[np.int32], NDArray[np.float32]]:
        return np.empty(starts[-1], np.int32), np.empty(starts[-1] * weighted, np.float32)

    places, (origins, origin_weights) = reverse_starts.copy(), room()
    while parts:
        for sources, targets, weights in _arcs(parts.pop(), nodes, directed):
            _scatter(targets, sources, weights, places, origins, origin_weights)
    places, (targets, weights) = starts.copy(), room()
    for arcs, ends in arc_sources(reverse_starts):
        _scatter(origins[arcs], ends, origin_weights[arcs], places, targets, weights)
    _merge_repeats(starts, targets, weights)
    weights = weights[: starts[-1]]
    differ = len(weights) and weights.min() < weights.max()
    return Graph(names, starts, targets[: starts[-1]], weights if differ else None, directed)
