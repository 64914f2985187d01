"""From a step's target word to the yes-or-no decisions it trains: the forks on its path, its negatives, or both."""

from typing import NamedTuple

import numpy as np

from w2vcli.base.jit import inner
from w2vcli.base.jit.simd import copy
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
    every_word: np.ndarray  # with full softmax, a decision for each word


class Decisions(NamedTuple):
    """Step s has entries[starts[s]:starts[s + 1]]."""

    drawn: np.ndarray
    starts: np.ndarray
    entries: np.ndarray


@inner
def list_decisions(losses: Losses, key: int, targets: np.ndarray, count: int, decisions: Decisions) -> None:
    """Fill `decisions` for `count` steps. A negative that equals the target is left out."""
    entries, negatives = decisions.entries, losses.negatives
    period = REUSE_GAP * losses.reuse
    halvings = 0
    while 1 << halvings < period:
        halvings += 1
    draw_negatives(losses.alias, key, decisions.drawn, ((count >> halvings) + 1) * REUSE_GAP * negatives)
    end = 0
    for step in range(count):
        target = targets[step]
        if len(losses.path_starts):
            start = losses.path_starts[np.uint64(target)]
            depth = losses.path_starts[np.uint64(target + 1)] - start
            copy(entries, end, losses.paths, start, depth)
            end += depth
        if negatives:
            entries[np.uint64(end)] = 2 * (losses.first_output + target) + 1
            end += 1
            at = ((step >> halvings) * REUSE_GAP + (step & REUSE_GAP - 1)) * negatives
            for _ in range(negatives):
                word = decisions.drawn[np.uint64(at)]
                entries[np.uint64(end)] = 2 * (losses.first_output + word)
                end += word != target
                at += 1
        decisions.starts[step + 1] = end
