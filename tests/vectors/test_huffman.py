import heapq
from fractions import Fraction

import numpy as np
from hypothesis import example, given
from hypothesis import strategies as st

from w2vcli.vectors.huffman import build_tree

FIBONACCI = [1, 1]
while len(FIBONACCI) < 60:
    FIBONACCI.append(sum(FIBONACCI[-2:]))


def least_cost(counts):
    heap, cost = sorted(counts), 0
    while len(heap) > 1:
        joined = heapq.heappop(heap) + heapq.heappop(heap)
        cost += joined
        heapq.heappush(heap, joined)
    return cost


@given(st.lists(st.integers(1, 1000), min_size=1, max_size=60))
@example(FIBONACCI)
@example([5_000_000_000, 3_000_000_000, 1])
def test_the_tree_is_a_full_and_optimal_prefix_code(counts):
    tree = build_tree(np.array(counts))
    codes = [tree.code(word) for word in range(len(counts))]
    assert sum(count * len(code) for count, code in zip(counts, codes, strict=True)) == least_cost(counts)
    assert sum(Fraction(1, 2 ** len(code)) for code in codes) == 1
    forks = {(code[:depth], turn >> 1) for word, code in enumerate(codes) for depth, turn in enumerate(tree.path(word))}
    assert sorted(fork for _, fork in forks) == list(range(len(counts) - 1))
    assert not {prefix for prefix, _ in forks} & set(codes)


def test_the_five_word_tree_of_the_manual():
    tree = build_tree(np.array([40, 25, 15, 12, 8]))
    assert [tree.code(word) for word in range(5)] == ["0", "10", "110", "1111", "1110"]


def test_unseen_words_get_a_shallow_subtree():
    assert build_tree(np.array([9] + [0] * 4096)).depths.max() <= 13
