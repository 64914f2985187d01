"""fastText's character n-grams."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Subwords:
    """A row for each hash bucket of the n-grams of `min_n` to `max_n` characters."""

    min_n: int
    max_n: int
    rows: NDArray[np.float32]
