"""From a step's target word to the decisions it trains: the forks on its path, its negatives, or all words."""

from typing import NamedTuple

import numpy as np

from w2vcli.base.jit import inner
from w2vcli.base.jit.simd import copy, prefetch
from w2vcli.training.constants import REUSE_GAP
from w2vcli.training.sampling import draw_negatives


class Losses(NamedTuple):
    """What the losses need. A decision is 2 × row + label."""

    first_output: int  # word w's output row is first_output + w, and fork f's is first_output − 1 − f
    negatives: int
    reuse: int  # how many steps each draw of negatives serves: a power of two
    alias: np.ndarray  # (V, 2)
    path_starts: np.ndarray  # with the tree, word w's decisions are paths[path_starts[w]:path_starts[w + 1]]
    paths: np.ndarray
    softmax_words: int  # V with full softmax, else 0


class Decisions(NamedTuple):
    """Step s has entries[starts[s]:starts[s + 1]]."""

    drawn: np.ndarray
    starts: np.ndarray
    entries: np.ndarray


@inner
def list_decisions(losses: Losses, key: int, targets: np.ndarray, count: int, decisions: Decisions) -> None:
    """Fill `decisions` for `count` steps. The target comes first, so that a negative that equals it can be told."""
    entries, drawn, negatives = decisions.entries, decisions.drawn, losses.negatives
    period = REUSE_GAP * losses.reuse
    halvings = 0
    while 1 << halvings < period:
        halvings += 1
    draws = ((count >> halvings) + 1) * REUSE_GAP * negatives
    draw_negatives(losses.alias, key, drawn, draws)
    for at in range(draws):
        drawn[at] = 2 * (losses.first_output + drawn[at])
    end = 0
    for step in range(count if len(losses.path_starts) else 0):  # so that the cache misses overlap
        prefetch(losses.paths, losses.path_starts[np.uint64(targets[step])], 2 * 16)
    for step in range(count):
        target = targets[step]
        if negatives:
            entries[np.uint64(end)] = 2 * (losses.first_output + target) + 1
            first = ((step >> halvings) * REUSE_GAP + (step & REUSE_GAP - 1)) * negatives
            copy(entries, end + 1, drawn, first, negatives)
            end += 1 + negatives
        if len(losses.path_starts):
            start = losses.path_starts[np.uint64(target)]
            depth = losses.path_starts[np.uint64(target + 1)] - start
            copy(entries, end, losses.paths, start, depth)
            end += depth
        for word in range(losses.softmax_words):
            entries[np.uint64(end + word)] = 2 * (losses.first_output + word) + (word == target)
        end += losses.softmax_words
        decisions.starts[step + 1] = end
