"""fastText's character n-grams: those of "<word>", hashed into buckets. Plain NumPy, so that queries need no Numba."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from w2vcli.vectors.buckets import Buckets
from w2vcli.vectors.centering import Centering

LINE_END = "</s>"  # fastText gives this word no n-grams
FNV_BASIS = 2166136261
FNV_PRIME = np.uint32(16777619)
BATCH_WORDS = 4096
GATHER_BYTES = 1 << 19


def _hash_batch(words: Sequence[str], min_n: int, max_n: int) -> tuple[NDArray[np.int64], NDArray[np.uint32]]:
    """How many n-grams each word has, and their hashes, by word, then first character, then length.

    A hash is kept for every character of every word, and each round extends all of them by one character.
    """
    marked = [b"<>" if word == LINE_END else f"<{word}>".encode("utf-8", "surrogateescape") for word in words]
    data = np.frombuffer(b"".join(marked) + b"<" * max_n, np.int8)  # padded, so that every round can look ahead
    values = data.astype(np.uint32)  # fastText's bytes are signed
    places = np.flatnonzero((data.view(np.uint8) & 0xC0) != 0x80)  # where each character starts
    widths = np.diff(places, append=len(data))
    sizes = np.array([len(word) for word in marked])
    word_ends = np.searchsorted(places, np.cumsum(sizes))
    lengths = np.diff(word_ends, prepend=0)
    characters = word_ends[-1]
    room = np.repeat(word_ends, lengths) - np.arange(characters)  # characters from each one to its word's end
    room[np.repeat(sizes == 2, lengths)] = 0

    leading = values[places]
    running = np.full(characters, FNV_BASIS, np.uint32)
    hashes = np.empty((characters, max_n - min_n + 1), np.uint32)
    for n in range(1, max_n + 1):
        last = slice(n - 1, n - 1 + characters)
        running ^= leading[last]
        running *= FNV_PRIME
        wide, byte = np.flatnonzero(widths[last] > 1), 1
        while len(wide):
            running[wide] = (running[wide] ^ values[places[last][wide] + byte]) * FNV_PRIME
            byte += 1
            wide = wide[widths[last][wide] > byte]
        if n >= min_n:
            hashes[:, n - min_n] = running

    fits = room[:, None] >= np.arange(min_n, max_n + 1)
    if min_n == 1:  # "<" and ">" alone are no n-grams
        fits[word_ends - lengths, 0] = fits[word_ends - 1, 0] = False
    return np.add.reduceat(fits.ravel(), (word_ends - lengths) * fits.shape[1], dtype=np.int64), hashes[fits]


def ngram_buckets(
    words: Sequence[str], min_n: int, max_n: int, buckets: int
) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
    """The buckets of word `i` are `ids[starts[i] : starts[i + 1]]`, in fastText's order. Returns (starts, ids)."""
    starts = np.zeros(len(words) + 1, np.int64)
    ids = [np.empty(0, np.int32)]
    min_n = max(min_n, 1)
    if buckets and min_n <= max_n:
        for first in range(0, len(words), BATCH_WORDS):
            counts, hashes = _hash_batch(words[first : first + BATCH_WORDS], min_n, max_n)
            starts[first + 1 : first + 1 + len(counts)] = counts
            ids.append((hashes % np.uint32(buckets)).astype(np.int32))
    return np.cumsum(starts), np.concatenate(ids)


@dataclass(frozen=True, eq=False)
class Subwords:
    """The rows of the hash buckets of the n-grams of `min_n` to `max_n` characters.

    `centering`, if given, counts as applied to every row, which saves a copy of them all.
    """

    min_n: int
    max_n: int
    buckets: Buckets
    rows: NDArray[np.float32]
    centering: Centering | None = None

    def dense_rows(self, part: slice = slice(None)) -> NDArray[np.float32]:
        """A new row for each bucket, or for a part of them, as fastText and gensim keep them."""
        rows = self.rows[self.buckets.rows_of(np.arange(*part.indices(self.buckets.count)))]
        return self.centering(rows) if self.centering else rows

    def vector(self, word: str) -> NDArray[np.float32] | None:
        """The vector of a word that has no row of its own, or None if it has no n-grams either."""
        sums, counts = self.sums([word])
        return sums[0] / counts[0] if counts[0, 0] else None

    def sums(self, words: Sequence[str]) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """For each word, the sum of its n-grams' rows, and in a column, how many they are."""
        starts, ids = ngram_buckets(words, self.min_n, self.max_n, self.buckets.count)
        counts, ids = np.diff(starts), self.buckets.rows_of(ids)
        sums = np.zeros((len(words), self.rows.shape[1]), np.float32)
        for count in set(counts.tolist()) - {0}:  # words with equally many n-grams make one rectangular gather
            alike = np.flatnonzero(counts == count)
            step = max(1, GATHER_BYTES // (count * sums[0].nbytes))
            for first in range(0, len(alike), step):
                batch = alike[first : first + step]
                sums[batch] = self.rows[ids[starts[batch] + np.arange(count)[:, None]]].sum(axis=0)
        column = counts.astype(np.float32)[:, None]
        return self.centering(sums, column) if self.centering else sums, column

    def compose(self, words: Sequence[str], own_rows: NDArray[np.float32]) -> NDArray[np.float32]:
        """The vectors of known words: for each, the mean of its own row and its n-grams' rows."""
        vectors = np.empty(own_rows.shape, np.float32)
        for first in range(0, len(words), BATCH_WORDS):
            batch = slice(first, first + BATCH_WORDS)
            sums, counts = self.sums(words[batch])
            np.divide(sums + own_rows[batch], counts + 1, out=vectors[batch])
        return vectors
