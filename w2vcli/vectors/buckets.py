"""Which row each of fastText's hash buckets has. Most hold no n-gram of any word, are never trained, and share rows."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

SHARED_ROWS = 1024  # they stay as they were drawn, so that a word whose n-grams are all unknown still has a vector


@dataclass(frozen=True, eq=False)
class Buckets:
    """First come `shared` rows, which the buckets take in turn. Then each `used` bucket has a row of its own."""

    count: int
    shared: int
    used: NDArray[np.int32] = field(default_factory=lambda: np.zeros(0, np.int32))

    @classmethod
    def unused(cls, count: int) -> "Buckets":
        return cls(count, min(count, SHARED_ROWS))

    @classmethod
    def dense(cls, count: int) -> "Buckets":
        """A row for each, as in fastText and gensim."""
        return cls(count, count)

    @property
    def rows(self) -> int:
        return self.shared + len(self.used)

    @cached_property
    def _own_rows(self) -> NDArray[np.int32]:
        """By bucket: its own row, or 0."""
        rows = np.zeros(self.count, np.int32)
        rows[self.used] = np.arange(self.shared, self.rows)
        return rows

    def rows_of(self, buckets: NDArray[np.integer]) -> NDArray[np.int32]:
        return np.maximum(self._own_rows[buckets], buckets % self.shared, dtype=np.int32)

    def using(self, buckets: NDArray[np.int32]) -> "Buckets":
        """With a row for each of these that no other bucket has. Earlier rows keep their numbers."""
        if self.shared == self.count:
            return self
        is_new = np.zeros(self.count, bool)
        is_new[buckets], is_new[self.used] = True, False
        return Buckets(self.count, self.shared, np.append(self.used, np.flatnonzero(is_new).astype(np.int32)))
