"""Everything that training has learnt: enough to train further, or to make vectors."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from w2vcli.base.reading import Reading
from w2vcli.base.settings import Settings
from w2vcli.vectors.embeddings import Embeddings
from w2vcli.vectors.subwords import Subwords
from w2vcli.vectors.vocabulary import Vocabulary


def _mean(matrix: NDArray[np.float32]) -> NDArray[np.float32]:
    return matrix.mean(axis=0, dtype=np.float64).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Model:
    """The matrices have `settings.dim` columns and may be views of wider ones. One that isn't used has no rows."""

    vocabulary: Vocabulary
    settings: Settings
    reading: Reading
    input_vectors: NDArray[np.float32]  # a row per word, then, with subwords, a row per n-gram bucket
    output_vectors: NDArray[np.float32]  # a row per word, for negative sampling and full softmax
    fork_vectors: NDArray[np.float32]  # a row per fork of the Huffman tree, the root first
    held_center: NDArray[np.float32] | None = None  # removed instead of the mean, so that frozen vectors don't shift

    @classmethod
    def from_rows(cls, words: list[str], matrix: NDArray[np.float32]) -> "Model":
        """What a plain vector file tells of a model: the input rows, and no counts."""
        vocabulary, unused = Vocabulary(words, np.zeros(len(words), np.int64)), np.empty_like(matrix[:0])
        return cls(vocabulary, Settings(dim=matrix.shape[1], center=False), Reading(), matrix, unused, unused)

    @property
    def subwords(self) -> Subwords | None:
        buckets = self.input_vectors[len(self.vocabulary) :]
        return Subwords(self.settings.min_n, self.settings.max_n, buckets) if len(buckets) else None

    def center(self) -> NDArray[np.float32]:
        """The mean of the word vectors, which `settings.center` removes."""
        if self.held_center is not None:
            return self.held_center
        return _mean(replace(self, settings=replace(self.settings, center=False)).embeddings().matrix)

    def embeddings(self, limit: int | None = None) -> Embeddings:
        """The word vectors, or the first `limit` of them. The model's own arrays are never changed.

        They are the input rows themselves, unless there are subwords to add or `settings.center` removes the mean.
        """
        words, subwords = self.vocabulary.words, self.subwords
        if limit is not None and not self.settings.center:  # the mean is always that of all words
            words = words[:limit]
        matrix = self.input_vectors[: len(words)]
        if subwords:
            matrix = subwords.compose(words, matrix)
        if self.settings.center:
            center = _mean(matrix) if self.held_center is None else self.held_center
            matrix = np.subtract(matrix[:limit], center, out=matrix[:limit] if subwords else None)
            subwords = subwords and replace(subwords, center=center)
        return Embeddings(words if limit is None else words[:limit], matrix, subwords)
