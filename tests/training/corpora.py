"""Small corpora, and trainers on them."""

import numpy as np
import pytest

from w2vcli.base.reading import Reading
from w2vcli.base.settings import Settings
from w2vcli.corpus import read_corpus
from w2vcli.training.trainer import Trainer

MODES = {
    "skip-gram": {},
    "skip-gram-tree": {"hs": True},
    "cbow": {"cbow": True},
    "cbow-tree": {"cbow": True, "hs": True},
}
KINDS, ROLES = 12, 6


def trainer_on(lines, threads=1, simulated=None, **settings):
    """With as many threads as are asked for, however small the corpus."""
    reading = Reading(min_count=1)
    corpus = read_corpus(lines, reading, threads=1)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("w2vcli.training.cpu.tuning.most_threads", lambda *_: 1000)
        return Trainer(corpus, Settings(**settings), reading, threads=threads, simulated_threads=simulated)


def finish(trainer):
    for _ in trainer.slices():
        pass
    return trainer


def zipf_lines(lines, length, words=300, seed=0):
    weights = 1 / np.arange(1, words + 1)
    return np.random.default_rng(seed).choice(words, (lines, length), p=weights / weights.sum()).tolist()


def planted_lines(count, seed=0):
    """Each line has one word of a kind and a role, among clues to its kind, clues to its role, and common words."""
    rng = np.random.default_rng(seed)
    lines = []
    for kind, role, picks in zip(
        *(rng.integers(0, *shape) for shape in ((KINDS, count), (ROLES, count), (4, (count, 6)))), strict=True
    ):
        clues = [f"kind{kind}.{pick}" for pick in picks[:2]] + [f"role{role}.{pick}" for pick in picks[2:4]]
        lines.append([f"the{picks[4]}", clues[0], clues[2], f"{kind}/{role}", clues[3], clues[1], f"the{picks[5]}"])
    return lines


def planted_accuracy(vectors):
    """The share of the analogies k/r : k/s :: l/r : l/s that are answered among the planted words."""
    planted = [f"{kind}/{role}" for kind in range(KINDS) for role in range(ROLES)]
    asked = [(k, (k + 1) % KINDS, r, (r + 1) % ROLES) for k in range(KINDS) for r in range(ROLES)]
    return np.mean(
        [
            vectors.analogy(f"{k}/{r}", f"{k}/{s}", f"{n}/{r}", among=planted)[0].word == f"{n}/{s}"
            for k, n, r, s in asked
        ]
    )
