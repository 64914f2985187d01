"""Removing what all word vectors have in common. It changes only the finished vectors, never a model's rows."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Centering:
    """Takes the direction of `mean` out of each vector, so that the mean becomes zero.

    Subtracting the mean would do that too, but makes every untrained vector −mean. Model files of version 1 do it.
    """

    mean: NDArray[np.float32]
    subtracts: bool

    @classmethod
    def of(cls, matrix: NDArray[np.float32], subtracts: bool) -> Self:
        return cls(matrix.mean(axis=0, dtype=np.float64).astype(np.float32), subtracts)

    def __call__(self, rows: NDArray[np.float32], summed: NDArray[np.float32] | int = 1) -> NDArray[np.float32]:
        """A centered copy of rows, each of which is the sum of `summed` vectors."""
        if self.subtracts:
            return rows - summed * self.mean
        parts = (np.vecdot(rows, self.mean) / (np.vecdot(self.mean, self.mean) or 1))[:, None] * self.mean
        return np.subtract(rows, parts, out=parts)
