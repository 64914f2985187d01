"""Words and their vectors: what a vector file holds."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from w2vcli.base.errors import W2VError
from w2vcli.vectors.buckets import Buckets
from w2vcli.vectors.subwords import Subwords


class Embeddings:
    """Distinct words and a float32 matrix with a row for each. `Vectors` adds the queries."""

    counts: NDArray[np.int64] | None = None  # how often training saw each word, where that is known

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

    @classmethod
    def from_gensim(cls, keyed: Any) -> Self:
        """A copy of gensim's `KeyedVectors`, or a model's, with any counts and subwords. Keys become strings."""
        keyed = getattr(keyed, "wv", keyed)
        if not hasattr(keyed, "key_to_index"):
            raise W2VError(f"Expected gensim's KeyedVectors, not {keyed!r:.60}. To read a file, use w2vcli.load.")
        rows = sorted(keyed.key_to_index.values())  # it may have rows that wait for a key
        words = [str(keyed.index_to_key[row]) for row in rows]
        if len(set(words)) < len(words):
            raise W2VError("Two keys are spelt alike, as 7 and '7' are, and would become one word. Rename one of them.")
        subwords = None
        if getattr(keyed, "bucket", 0):
            ngrams = np.array(keyed.vectors_ngrams, np.float32)
            subwords = Subwords(keyed.min_n, keyed.max_n, Buckets.dense(len(ngrams)), ngrams)
        made = cls(words, keyed.vectors[rows], subwords)
        counts = np.array(keyed.expandos.get("count", ()), np.int64)
        made_up = np.array_equal(counts, np.arange(len(counts), 0, -1))  # as gensim does for a file with none
        if len(counts) == len(keyed.vectors) and counts.any() and not made_up:
            made.counts = counts[rows]
        return made

    def to_gensim(self) -> Any:
        """A copy as gensim's `KeyedVectors`, or with subwords its `FastTextKeyedVectors`, with any counts."""
        from gensim.models.fasttext import FastTextKeyedVectors, KeyedVectors

        if subwords := self.subwords:
            keyed = FastTextKeyedVectors(
                self.dim, subwords.min_n, subwords.max_n, subwords.buckets.count, len(self.words)
            )
        else:
            keyed = KeyedVectors(self.dim)
        keyed.index_to_key, keyed.next_index = list(self.words), len(self.words)
        keyed.key_to_index = {word: row for row, word in enumerate(self.words)}
        if self.counts is not None:
            keyed.expandos["count"] = self.counts.astype(np.int64)
        if subwords:  # gensim saves only the parts, so a word's own row is whatever makes their mean its vector
            keyed.vectors_ngrams = subwords.dense_rows()
            keyed.recalc_char_ngram_buckets()
            keyed.adjust_vectors()
            parts = np.array([len(buckets) + 1 for buckets in keyed.buckets_word], np.float32)
            keyed.vectors_vocab = (self.matrix - keyed.vectors) * parts[:, None]
        keyed.vectors = self.matrix.copy()
        return keyed
