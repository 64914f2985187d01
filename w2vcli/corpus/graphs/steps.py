"""The kernels of node2vec's walk. DeepWalk's is the one with p = q = 1.

A walker that came from `previous` takes an arc in proportion to its weight, times 1/p if it leads back, 1 if it leads
to where an arc of `previous` does too, and 1/q otherwise. No table for pairs of arcs is kept. An arc is drawn by its
weight alone, and accepted by its factor. What 1/p has over the other factors is drawn apart, so a small p costs
nothing. A walker that has been refused too often works its distribution out in full. Each way is exact.
"""

from typing import NamedTuple

import numpy as np
from numpy import uint64
from numpy.typing import NDArray

from w2vcli.base.graph import Graph
from w2vcli.base.jit import inner, kernel, signed
from w2vcli.base.jit.random import bits
from w2vcli.base.jit.simd import prefetch

WALKERS = 64  # that take their steps in turn, so that each one's memory is fetched while the others work
FREE_TRIES = 8
_ARCS_IN_WORD = 6  # of the filter, which then passes about 1 in 25 of the pairs that are no arc


class Arcs(NamedTuple):
    """A graph as walkers need it. Without weights, `sums` and `guide` are empty, and with q = 1, `filter` is."""

    starts: NDArray[np.int64]
    targets: NDArray[np.int32]
    sums: NDArray[np.float64]  # at arc + node: the weight of the node's arcs before this one
    guide: NDArray[np.int32]  # for each of a node's equal shares of weight, one to an arc, the first arc that it meets
    filter: NDArray[np.uint64]  # Bloom's, with two bits of one word for each arc
    directed: bool

    @classmethod
    def of(cls, graph: Graph, q: float) -> "Arcs":
        size, weighted = len(graph.targets), graph.weights is not None
        sums, guide = np.zeros((size + len(graph.names)) * weighted), np.empty(size * weighted, np.int32)
        words = np.zeros((size // _ARCS_IN_WORD + 1) * (q != 1), uint64)
        arcs = cls(graph.starts, graph.targets, sums, guide, words, graph.directed)
        if graph.weights is not None:
            _fill_sums(arcs, graph.weights)
        if len(words):
            _fill_filter(arcs)
        return arcs


@inner
def _uniform(key: int, counter: int) -> float:
    return signed(uint64(bits(key, counter)) >> uint64(11)) * 2.0**-53


@inner
def _in_filter(words: int, node: int, target: int) -> tuple[np.uint64, np.uint64]:
    """The word for an arc, and its bits there."""
    mixed, one = uint64(bits(node << 32, target)), uint64(1)
    word = (mixed >> uint64(32)) * uint64(words) >> uint64(32)
    return word, one << (mixed & uint64(63)) | one << (mixed >> uint64(6) & uint64(63))


@kernel
def _fill_filter(arcs: Arcs) -> None:
    for node in range(len(arcs.starts) - 1):
        for arc in range(arcs.starts[node], arcs.starts[node + 1]):
            word, mask = _in_filter(len(arcs.filter), node, signed(arcs.targets[arc]))
            arcs.filter[word] |= mask


@kernel
def _fill_sums(arcs: Arcs, weights: np.ndarray) -> None:
    starts, _, sums, guide, _, _ = arcs
    for node in range(len(starts) - 1):
        first, stop = starts[node], starts[node + 1]
        for arc in range(first, stop):
            sums[arc + node + 1] = sums[arc + node] + weights[arc]
        arc = first
        for share in range(stop - first):
            while sums[arc + node + 1] < sums[stop + node] * share / (stop - first):
                arc += 1
            guide[first + share] = arc - first


@inner
def _weight(sums: np.ndarray, node: int, first: int, stop: int) -> float:
    """Of a run of a node's arcs."""
    return sums[uint64(stop + node)] - sums[uint64(first + node)] if len(sums) else float(stop - first)


@inner
def _find(starts: np.ndarray, targets: np.ndarray, node: int, target: int) -> int:
    """The arc between two nodes, or -1."""
    arc = starts[uint64(node)]
    left = starts[uint64(node + 1)] - arc
    while left > 1:
        half = left >> 1
        arc += half * (targets[uint64(arc + half)] <= target)
        left -= half
    return arc if left and targets[uint64(arc)] == target else -1


@inner
def _draw_in_full(arcs: Arcs, previous: int, node: int, p: float, q: float, key: int) -> int:
    """An arc, in time that grows with the smaller of the two nodes' degrees, so that a hub costs no more than a leaf.

    The arcs to shared neighbours, and the one back, cut the node's arcs into runs that all have the factor 1/q. One of
    these parts is drawn as they go by, and then an arc within it.
    """
    starts, targets, sums, _, _, _ = arcs
    first, stop, back = starts[node], starts[node + 1], _find(starts, targets, node, previous)
    own = stop - first <= starts[previous + 1] - starts[previous]
    at, end = (first, stop) if own else (starts[previous], starts[previous + 1])
    total, low, high, shared = 0.0, first, first + 1, -1
    while first < stop:
        while shared < first and at < end:
            found = _find(starts, targets, previous if own else node, signed(targets[at]))
            shared = at if own and found >= 0 else found
            at += 1
        cut = min(shared if shared >= first else stop, back if back >= first else stop)
        cut, factor = (cut, 1 / q) if cut > first else (first + 1, 1 / p if first == back else 1.0)
        part = factor * _weight(sums, node, first, cut)
        total += part
        if _uniform(key, cut) * total < part:
            low, high = first, cut
        first = cut
    first, wanted = low, _uniform(key, -1) * _weight(sums, node, low, high)
    while high - low > 1:
        middle = (low + high) >> 1
        low, high = (middle, high) if _weight(sums, node, first, middle) <= wanted else (low, middle)
    return low


_STATE = np.dtype(
    [
        *((name, np.int64) for name in ("place", "end", "key", "previous", "node", "arc", "target")),
        ("refusals", np.int64),  # in a row; 0 once `target` is accepted
        ("drawn", np.float64),  # a weight within the node's arcs
        ("back", np.float64),  # the weight of the arc to `previous`
    ]
)


@inner
def _propose(arcs: Arcs, walkers: np.ndarray, count: int) -> None:
    """Draw an arc for each walker by weight alone. Each loop asks for the memory that the next will read."""
    starts, targets, sums, guide, words, _ = arcs
    for at in range(count):
        walker = walkers[at]
        walker.key = bits(walker.key, 1)
        first, stop, share = starts[uint64(walker.node)], starts[uint64(walker.node + 1)], _uniform(walker.key, 2)
        walker.arc, walker.drawn = first + int(share * (stop - first)), share
        prefetch(guide if len(guide) else targets, walker.arc, 1)
    for at in range(count if len(guide) else 0):
        walker = walkers[at]
        walker.drawn *= sums[starts[walker.node + 1] + walker.node]
        walker.arc = starts[walker.node] + guide[walker.arc]
        prefetch(sums, walker.arc + walker.node + 1, 1)
        prefetch(targets, walker.arc, 1)
    for at in range(count):
        walker = walkers[at]
        while len(guide) and sums[walker.arc + walker.node + 1] < walker.drawn:
            walker.arc += 1
        walker.target = targets[uint64(walker.arc)]
        prefetch(starts, walker.target, 1)
        if len(words):
            prefetch(words, _in_filter(len(words), walker.previous, walker.target)[0], 1)


@inner
def _accept(arcs: Arcs, walkers: np.ndarray, count: int, p: float, q: float) -> None:
    """Accept each walker's `target` if its factor is above a random height. Or refuse it, or replace it."""
    starts, targets, sums, _, words, directed = arcs
    top, bottom = max(1.0, 1 / q), min(1.0, 1 / q)
    for at in range(count):
        walker = walkers[at]
        previous, node, target = walker.previous, walker.node, walker.target
        if previous >= 0:
            first, stop, extra = starts[uint64(node)], starts[uint64(node + 1)], 0.0
            if 1 / p > top:
                if directed:
                    back = _find(starts, targets, node, previous)
                    walker.back = _weight(sums, node, back, back + 1) if back >= 0 else 0.0
                extra = (1 / p - top) * walker.back / _weight(sums, node, first, stop)
            height = _uniform(walker.key, 3) * (top + extra)
            if height >= top:
                walker.target, walker.refusals = previous, 0
                continue
            factor = 1 / p if target == previous else 1 / q
            if len(words):
                word, mask = _in_filter(len(words), previous, target)
                in_doubt = (words[word] & mask == mask) & (target != previous) & (height >= bottom)
                factor = 1.0 if in_doubt and _find(starts, targets, previous, target) >= 0 else factor
            walker.refusals = (walker.refusals + 1) * (height >= factor)
            if walker.refusals > FREE_TRIES and walker.refusals > min(
                stop - first, starts[previous + 1] - starts[previous]
            ):
                walker.arc = _draw_in_full(arcs, previous, node, p, q, bits(walker.key, 4))
                walker.target, walker.refusals = targets[walker.arc], 0
        if len(sums) and not walker.refusals:
            walker.back = _weight(sums, node, walker.arc, walker.arc + 1)


@inner
def _walk_together(arcs: Arcs, walkers: np.ndarray, count: int, p: float, q: float, ids: np.ndarray) -> None:
    starts = arcs.starts
    while count:
        _propose(arcs, walkers, count)
        if p != 1 or q != 1:
            _accept(arcs, walkers, count, p, q)
        for at in range(count - 1, -1, -1):
            walker = walkers[at]
            moves = walker.refusals == 0  # no branch depends on it, as that would be on a coin toss
            ids[uint64(walker.place)] = walker.target + 1
            walker.place += moves
            walker.previous += moves * (walker.node - walker.previous)
            walker.node += moves * (walker.target - walker.node)
            if walker.place == walker.end or starts[uint64(walker.node)] == starts[uint64(walker.node + 1)]:
                count -= 1
                walkers[at] = walkers[count]


@kernel
def walk(arcs: Arcs, origins: np.ndarray, length: int, p: float, q: float, key: int, ids: np.ndarray) -> int:
    """Write a walk from each origin to `ids`, as node + 1, each followed by 0, and return how many ids that is.

    `ids` is zeros, length + 1 for each origin. A walk ends early at a node with no arcs. The nth uses only the nth
    number of `key`.
    """
    walkers, count = np.zeros(WALKERS, _STATE), 0
    for number in range(len(origins)):
        walker, node, place = walkers[count], origins[number], number * (length + 1)
        ids[place] = node + 1
        walker.place, walker.end, walker.key = place + 1, place + length, bits(key, number)
        walker.previous, walker.node, walker.refusals, walker.back = -1, node, 0, 1
        count += arcs.starts[node + 1] > arcs.starts[node]
        if count == WALKERS or number == len(origins) - 1:
            _walk_together(arcs, walkers, count, p, q, ids)
            count = 0
    kept, last = uint64(0), 0
    for word in ids:
        ids[kept] = word
        kept += uint64((word | last) != 0)
        last = word
    return signed(kept)
