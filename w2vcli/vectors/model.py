"""Everything that training has learnt: enough to train further, or to make vectors."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from w2vcli.base.reading import Reading
from w2vcli.base.settings import Settings
from w2vcli.vectors.buckets import Buckets
from w2vcli.vectors.centering import Centering
from w2vcli.vectors.embeddings import Embeddings
from w2vcli.vectors.subwords import Subwords
from w2vcli.vectors.vocabulary import Vocabulary

INPUTS, OUTPUTS, FORKS = range(3)
ROWS_AT_A_TIME = 1 << 12


@dataclass(frozen=True, eq=False)
class Model:
    """The matrices have `settings.dim` columns and may be views of wider ones. One that isn't used has no rows."""

    vocabulary: Vocabulary
    settings: Settings
    reading: Reading
    input_vectors: NDArray[np.float32]  # a row per word, then, with subwords, those of the n-grams' buckets
    output_vectors: NDArray[np.float32]  # a row per word, for negative sampling and full softmax
    fork_vectors: NDArray[np.float32]  # a row per fork of the Huffman tree, the root first
    held_center: NDArray[np.float32] | None = None  # stands for the mean, so that frozen vectors don't shift
    subtracts_mean: bool = False  # see `Centering`
    assumed_counts: NDArray[np.int64] | None = None  # by word, beside its count: for rows that began as plain vectors
    used_buckets: NDArray[np.int32] = field(default_factory=lambda: np.zeros(0, np.int32))  # see `Buckets`

    @classmethod
    def from_rows(cls, words: list[str], matrix: NDArray[np.float32]) -> "Model":
        """What a plain vector file tells of a model: the input rows, and no counts."""
        vocabulary, unused = Vocabulary(words, np.zeros(len(words), np.int64)), np.empty_like(matrix[:0])
        return cls(vocabulary, Settings(dim=matrix.shape[1], center=False), Reading(), matrix, unused, unused)

    @property
    def subwords(self) -> Subwords | None:
        settings, rows, used = self.settings, self.input_vectors[len(self.vocabulary) :], self.used_buckets
        buckets = Buckets(settings.buckets, len(rows) - len(used), used)
        return Subwords(settings.min_n, settings.max_n, buckets, rows) if len(rows) else None

    @property
    def matrices(self) -> tuple[NDArray[np.float32], ...]:
        return self.input_vectors, self.output_vectors, self.fork_vectors

    def embeddings(self, limit: int | None = None) -> Embeddings:
        """The word vectors, or the first `limit` of them. The model's own arrays are never changed.

        They are the input rows themselves, unless there are subwords to add or `settings.center` is on.
        """
        words, subwords = self.vocabulary.words, self.subwords
        if limit is not None and not self.settings.center:  # the mean is always that of all words
            words = words[:limit]
        matrix = self.input_vectors[: len(words)]
        if subwords:
            matrix = subwords.compose(words, matrix)
        if self.settings.center:
            held, subtracts = self.held_center, self.subtracts_mean
            centering = Centering.of(matrix, subtracts) if held is None else Centering(held, subtracts)
            matrix, subwords = centering(matrix[:limit]), subwords and replace(subwords, centering=centering)
        return Embeddings(words if limit is None else words[:limit], matrix, subwords)


class ModelStream(NamedTuple):
    """A model whose rows come a block at a time, so that they can be read straight into the matrix of a run."""

    outline: Model  # only the lengths of its matrices count
    blocks: Callable[[], Iterator[tuple[int, int, NDArray[np.float32]]]]  # which matrix, the first row, and the rows

    @classmethod
    def of(cls, model: Model) -> Self:
        def blocks() -> Iterator[tuple[int, int, NDArray[np.float32]]]:
            for which, matrix in enumerate(model.matrices):
                for first in range(0, len(matrix), ROWS_AT_A_TIME):
                    yield which, first, matrix[first : first + ROWS_AT_A_TIME]

        return cls(model, blocks)
