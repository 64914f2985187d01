"""What depends on how often a row is trained: its own rate, its weight decay, and its bias. --classic has none."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from w2vcli.base.settings import Settings
from w2vcli.training import constants


class RowTerms(NamedTuple):
    """A float32 for each row, in each array."""

    rates: np.ndarray  # its factor on the schedule's rate
    decays: np.ndarray  # at each use as an input or a target, it shrinks by this × the schedule's rate
    biases: np.ndarray  # added to each score of an input row


def rates(pairs: NDArray, settings: Settings) -> NDArray[np.float64]:
    """By the pairs that a row gets in a whole run. The fewer they are, the more each must teach it."""
    assert settings.lr is not None
    most = min(constants.MOST_RATE, max(constants.FASTEST_ROW * (2 if settings.cbow else 1) / settings.lr, 1))
    return np.minimum((constants.USUAL_PAIRS / np.maximum(pairs, 1)) ** constants.RATE_POWER, most)


def retention(old: NDArray, new: NDArray) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """For a row that has learnt from `old` tokens and now gets `new` ones: a factor on its rate, and one on its move.

    Their product is the share of its tokens that are new. A low rate alone would not hold the row, since enough epochs
    take it to wherever the new text alone would have it. So at the end it keeps only a part of its move.
    """
    share = np.divide(new, old + new, out=np.ones(len(new)), where=old > 0)
    kept = np.maximum(share, constants.LEAST_MOVE)
    return share / kept, kept


def decays(kept: NDArray) -> NDArray[np.float64]:
    """For each token, by the tokens of a row in an epoch. The pull to zero so grows only as their square root."""
    return 1 / np.sqrt(np.maximum(kept, 1))


def biases(counts: NDArray) -> NDArray[np.float64]:
    """Most pairs are negatives, so all scores must learn to be low, and that gives all vectors a part in common.

    Words with enough text get that offset for free. Rare words still learn it, so that their vectors, which are mostly
    noise, lie apart from the others.
    """
    squares = np.square(counts, dtype=np.float64)
    return -constants.BIAS * squares / (squares + constants.RARE_COUNT**2)
