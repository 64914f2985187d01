"""Word vectors, usable without the trainer."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from w2vcli.subwords import Subwords


class Vectors:
    """Distinct words and a float32 matrix with a row for each. With `subwords`, unseen words get vectors too."""

    def __init__(self, words: Sequence[str], matrix: NDArray[np.float32], subwords: Subwords | None = None) -> None:
        self.words = words
        self.matrix = matrix
        self.subwords = subwords
