"""A graph in memory, and holding some of its edges out."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import xxhash
from numpy.typing import NDArray

ARCS_AT_ONCE = 1 << 20


def arc_sources(starts: NDArray[np.int64]) -> Iterator[tuple[slice, NDArray[np.int32]]]:
    """Runs of arcs, each with the node that every one of them leaves."""
    for first, stop in pairwise([*range(0, starts[-1], ARCS_AT_ONCE), starts[-1]]):
        low, high = np.searchsorted(starts, [first, stop - 1], "right")
        lengths = np.diff(starts[low - 1 : high + 1].clip(first, stop))
        yield slice(first, stop), np.repeat(np.arange(low - 1, high, dtype=np.int32), lengths)


@dataclass(frozen=True, eq=False)
class Graph:
    """The arcs of node n go to `targets[starts[n]:starts[n + 1]]`, which ascend and are distinct.

    An undirected edge is two arcs, unless it is a self-loop. Weights are above zero.
    """

    names: list[str]
    starts: NDArray[np.int64]
    targets: NDArray[np.int32]
    weights: NDArray[np.float32] | None
    directed: bool

    @property
    def degrees(self) -> NDArray[np.int64]:
        return np.diff(self.starts)

    @property
    def in_degrees(self) -> NDArray[np.int64]:
        if not self.directed:
            return self.degrees
        np.add.at(degrees := np.zeros(len(self.names), np.int64), self.targets, 1)
        return degrees

    def neighbors(self, node: int) -> NDArray[np.int32]:
        return self.targets[self.starts[node] : self.starts[node + 1]]

    def has_arcs(self, pairs: NDArray[np.integer]) -> NDArray[np.bool_]:
        """For each row of two nodes, whether an arc leads from the first to the second."""
        low, stops = self.starts[pairs[:, 0]], self.starts[pairs[:, 0] + 1]
        left = stops - low
        while (half := left // 2).any():
            low += half * (self.targets.take(low + half, mode="clip") <= pairs[:, 1])
            left -= half
        return (low < stops) & (self.targets.take(low, mode="clip") == pairs[:, 1])

    def split(self, is_taken: Callable[[NDArray[np.int32]], NDArray[np.bool_]]) -> tuple["Graph", NDArray[np.int32]]:
        """The graph without the arcs that this picks from rows of two nodes, and their edges. Every node stays."""
        kept, degrees, edges = np.empty(len(self.targets), bool), self.degrees, []
        for arcs, sources in arc_sources(self.starts):
            taken = is_taken(pairs := np.column_stack([sources, self.targets[arcs]]))
            kept[arcs] = ~taken
            np.subtract.at(degrees, sources[taken], 1)
            edges.append(pairs[taken & (self.directed | (sources <= pairs[:, 1]))])
        weights = None if self.weights is None else self.weights[kept]
        rest = replace(self, starts=np.append(0, degrees.cumsum()), targets=self.targets[kept], weights=weights)
        return rest, np.concatenate(edges)

    def hold_out(self, share: float) -> tuple["Graph", NDArray[np.int32]]:
        """`split` for about this share of the edges.

        The choice depends only on the names of an edge's ends, so it is the same however the edges are
        ordered or stored. Arcs both ways between two nodes go together.
        """
        hashes = np.fromiter((xxhash.xxh3_64_intdigest(name.encode()) for name in self.names), np.uint64) | 1
        return self.split(lambda pairs: hashes[pairs[:, 0]] * hashes[pairs[:, 1]] < share * 2.0**64)
