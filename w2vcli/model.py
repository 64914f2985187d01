"""Everything that training has learnt: enough to train further, or to make vectors."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from w2vcli.settings import Reading, Settings
from w2vcli.vocabulary import Vocabulary


@dataclass(frozen=True, eq=False)
class Model:
    """The matrices have `settings.dim` columns and may be views of wider ones. One that isn't used has no rows."""

    vocabulary: Vocabulary
    settings: Settings
    reading: Reading
    input_vectors: NDArray[np.float32]  # a row per word, then, with subwords, a row per n-gram bucket
    output_vectors: NDArray[np.float32]  # a row per word, for negative sampling and full softmax
    fork_vectors: NDArray[np.float32]  # a row per fork of the Huffman tree, the root first
