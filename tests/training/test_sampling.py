import numpy as np
import pytest

from w2vcli.base.jit import kernel
from w2vcli.base.settings import Settings
from w2vcli.training.algorithm import Algorithm
from w2vcli.training.cpu import tables
from w2vcli.training.cpu.decisions import REUSE_GAP, Decisions, list_decisions
from w2vcli.training.sampling import negative_probabilities
from w2vcli.vectors.vocabulary import Vocabulary


def _list(losses, key, targets, count, decisions):
    list_decisions(losses, key, targets, count, decisions)


_list.__module__ = list_decisions.__module__  # the cache then follows that module's sources
compiled_list = kernel(_list)


def decisions_for(counts, target, steps, reuse=1, **settings):
    """The output words and labels of each step."""
    algorithm = Algorithm(
        Vocabulary(list(map(str, counts)), np.array(counts)), Settings(**settings).resolved(len(counts))
    )
    lists = Decisions(*np.zeros((3, 8 * steps + 500), np.int32))
    compiled_list(tables.losses(algorithm)._replace(reuse=reuse), 7, np.full(steps, target, np.int32), steps, lists)
    entries = lists.entries[: lists.starts[steps]]
    return (entries >> 1) - algorithm.shape.first_output, entries & 1, lists.starts[: steps + 1]


@pytest.mark.parametrize("exponent", [0.75, 1, 0, -0.5])
@pytest.mark.parametrize("counts", [[900, 90, 50, 9, 9, 2, 1], [5_000_000_000, 3_000_000_000, 1], [4, 4, 4]])
def test_negatives_are_drawn_by_count_to_the_exponent(counts, exponent):
    words, labels, starts = decisions_for(counts, 1, 40_000, negative_exponent=exponent)
    expected = np.array(counts, float) ** exponent
    expected *= 200_000 / expected.sum()
    drawn = np.bincount(words[labels == 0], minlength=len(counts))
    assert np.all(np.abs(drawn - expected) <= 5 * np.sqrt(expected))
    assert np.array_equal(np.flatnonzero(labels), starts[:-1])
    assert set(words[starts[:-1]]) == {1}


def test_a_word_that_was_never_seen_is_never_drawn():
    assert negative_probabilities(np.array([4, 1, 0]), -1) == pytest.approx([0.2, 0.8, 0])
    words, _, _ = decisions_for([4, 1, 0], 0, 10_000, negative_exponent=0)
    assert set(words) == {0, 1}


def test_reused_negatives_come_back_after_the_gap_and_are_then_replaced():
    words, _, _ = decisions_for([*[5] * 5000, 0], 5000, 8 * REUSE_GAP, reuse=4)
    runs = words.reshape(2, 4, REUSE_GAP * 6)
    assert (runs == runs[:, :1]).all()
    assert len(set(words)) > 0.9 * 2 * REUSE_GAP * 5
