"""Hierarchical softmax: building the Huffman tree. Nodes 0 to V − 1 are the words, and node V + f is fork f."""

import numpy as np

from w2vcli.kernels.jit import kernel


@kernel
def join_nodes(rarest_first: np.ndarray, weights: np.ndarray, parents: np.ndarray, depths: np.ndarray) -> None:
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
def trace_paths(parents: np.ndarray, starts: np.ndarray, turns: np.ndarray) -> None:
    """Fill `turns` with each word's path, root first."""
    size = len(starts) - 1
    for word in range(size):
        node = word
        for at in range(starts[word + 1] - 1, starts[word] - 1, -1):
            turns[at] = parents[node]
            node = size + (parents[node] >> 1)
