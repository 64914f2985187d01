"""The words of a model, and how often each was seen."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


def most_frequent(counts: NDArray[np.int64], min_count: int = 0, limit: int | None = None) -> NDArray[np.intp]:
    """The places of the highest counts, highest first. Equal counts keep their order."""
    places = np.flatnonzero(counts >= min_count)
    return places[np.argsort(-counts[places], kind="stable")][:limit]


def keep_probabilities(counts: NDArray[np.int64], sample: float) -> NDArray[np.float64]:
    """The C program's subsampling: √r + r, where r is `sample` ÷ the word's frequency. Zero keeps everything."""
    if not sample:
        return np.ones(len(counts))
    ratio = sample * counts.sum(dtype=np.float64) / np.maximum(counts, 1)
    return np.minimum(np.sqrt(ratio) + ratio, 1)


class Pending(NamedTuple):
    """The counts of words that were seen too seldom to join. Only their hashes are kept, which spell out no text."""

    hashes: NDArray[np.uint64]  # ascending
    counts: NDArray[np.int64]


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """Distinct words, most frequent first. A word's place in the list is its id."""

    words: list[str]
    counts: NDArray[np.int64]
    pending: Pending | None = None  # so that such a word can join over several updates

    def __len__(self) -> int:
        return len(self.words)

    @classmethod
    def ranked(
        cls, words: Sequence[str], counts: NDArray[np.int64], min_count: int = 0, limit: int | None = None
    ) -> "Vocabulary":
        """The `limit` most frequent of these words, among those seen `min_count` times. Ties keep their order."""
        order = most_frequent(counts, min_count, limit)
        return cls([words[place] for place in order.tolist()], counts[order])
