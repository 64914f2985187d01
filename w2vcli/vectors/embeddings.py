"""Words and their vectors: what a vector file holds."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from w2vcli.base.errors import W2VError
from w2vcli.vectors.subwords import Subwords


class Embeddings:
    """Distinct words and a float32 matrix with a row for each. `Vectors` adds the queries."""

    def __init__(self, words: Sequence[str], matrix: NDArray[np.float32], subwords: Subwords | None = None) -> None:
        self.words = [str(word) for word in words] if len(words) and type(words[0]) is not str else words
        self._matrix = np.asarray(matrix, np.float32).view()
        self._matrix.flags.writeable = False
        self.subwords = subwords
        if self.matrix.ndim != 2 or len(self.matrix) != len(words):
            raise W2VError(f"{len(words):,} words need a matrix with a row each, not one of shape {self.matrix.shape}.")

    @property
    def matrix(self) -> NDArray[np.float32]:
        """A row for each word. It is read-only, because the rows' lengths are remembered from one query to the next."""
        return self._matrix

    @property
    def dim(self) -> int:
        return self.matrix.shape[1]
