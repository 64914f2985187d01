"""Everything that training has learnt: enough to train further, or to make vectors."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from w2vcli.settings import Reading, Settings
from w2vcli.subwords import Subwords
from w2vcli.vectors import Vectors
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

    def vectors(self, limit: int | None = None) -> Vectors:
        """The word vectors, or the first `limit` of them. The model's own arrays are never changed.

        They are the input rows themselves, unless there are subwords to add or `settings.center` removes the mean.
        """
        words = self.vocabulary.words
        buckets = self.input_vectors[len(words) :]
        if limit is not None and not self.settings.center:  # the mean is always that of all words
            words = words[:limit]
        matrix = self.input_vectors[: len(words)]
        subwords = None
        if len(buckets):
            subwords = Subwords(self.settings.min_n, self.settings.max_n, buckets)
            matrix = subwords.compose(words, matrix)
        if self.settings.center:
            center = matrix.mean(axis=0, dtype=np.float64).astype(np.float32)
            matrix = np.subtract(matrix[:limit], center, out=matrix[:limit] if subwords else None)
            subwords = subwords and replace(subwords, center=center)
        return Vectors(words if limit is None else words[:limit], matrix, subwords)
