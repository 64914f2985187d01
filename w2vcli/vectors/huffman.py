"""The Huffman tree of hierarchical softmax: frequent words get short paths.

While it is built, nodes 0 to V − 1 are the words, and node V + f is fork f.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from w2vcli.base.jit import kernel


@dataclass(frozen=True, eq=False)
class Tree:
    """Each word's path from the root. Forks are numbered from the root, busiest first."""

    starts: NDArray[np.int64]  # word w's path is turns[starts[w]:starts[w + 1]]
    turns: NDArray[np.int32]  # 2 × fork + the branch taken there
    parents: NDArray[np.int32] | None = None  # for each node, the turn that leads to it

    @property
    def depths(self) -> NDArray[np.int64]:
        return np.diff(self.starts)

    def path(self, word: int) -> NDArray[np.int32]:
        return self.turns[self.starts[word] : self.starts[word + 1]]

    def code(self, word: int) -> str:
        return "".join(map(str, self.path(word) & 1))


def build_tree(counts: NDArray[np.int64]) -> Tree:
    """An optimal tree for these counts, in any order. It has one fork fewer than there are words."""
    size = len(counts)
    rarest_first = np.argsort(-counts, kind="stable")[::-1].copy()
    weights = np.zeros(2 * size - 1)
    weights[:size] = np.maximum(counts, 0.5)  # words that were never seen would otherwise hang in one long chain
    parents, depths = np.zeros((2, 2 * size - 1), np.int32)
    _join_nodes(rarest_first, weights, parents, depths)
    starts = np.concatenate([[0], np.cumsum(depths[:size], dtype=np.int64)])
    turns = np.zeros(starts[-1], np.int32)
    _trace_paths(parents, starts, turns)
    return Tree(starts, turns, parents)


@kernel
def _join_nodes(rarest_first: np.ndarray, weights: np.ndarray, parents: np.ndarray, depths: np.ndarray) -> None:
    """Join the two lightest nodes until one is left, which is fork 0.

    Of the arrays of 2V − 1 nodes, this fills the forks' `weights`, all `depths`, and `parents` (2 × fork + branch).
    Forks come out in order of weight, so the lightest node is always at the head of the words or of the forks.
    """
    size = len(rarest_first)
    next_word, next_fork = 0, 2 * size - 2
    for fork in range(size - 2, -1, -1):
        for branch in range(2):
            no_forks = next_fork == size + fork
            if next_word < size and (no_forks or weights[rarest_first[next_word]] <= weights[next_fork]):
                node = rarest_first[next_word]
                next_word += 1
            else:
                node = next_fork
                next_fork -= 1
            parents[node] = 2 * fork + branch
            weights[size + fork] += weights[node]
    for node in range(size + 1, 2 * size - 1):
        depths[node] = depths[size + (parents[node] >> 1)] + 1
    for node in range(size if size > 1 else 0):
        depths[node] = depths[size + (parents[node] >> 1)] + 1


@kernel
def _trace_paths(parents: np.ndarray, starts: np.ndarray, turns: np.ndarray) -> None:
    """Fill `turns` with each word's path, root first."""
    size = len(starts) - 1
    for word in range(size):
        node = word
        for at in range(starts[word + 1] - 1, starts[word] - 1, -1):
            turns[at] = parents[node]
            node = size + (parents[node] >> 1)
