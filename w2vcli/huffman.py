"""The Huffman tree of hierarchical softmax: frequent words get short paths."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from w2vcli.kernels import hierarchical


@dataclass(frozen=True, eq=False)
class Tree:
    """Each word's path from the root. Forks are numbered from the root, busiest first."""

    starts: NDArray[np.int64]  # word w's path is turns[starts[w]:starts[w + 1]]
    turns: NDArray[np.int32]  # 2 × fork + the branch taken there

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
    hierarchical.join_nodes(rarest_first, weights, parents, depths)
    starts = np.concatenate([[0], np.cumsum(depths[:size], dtype=np.int64)])
    turns = np.zeros(starts[-1], np.int32)
    hierarchical.trace_paths(parents, starts, turns)
    return Tree(starts, turns)
