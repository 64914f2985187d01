"""Distinct tokens, numbered in order of first appearance, with their counts."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from w2vcli.base.errors import W2VError
from w2vcli.base.machine import require_memory
from w2vcli.base.settings import MAX_WORDS
from w2vcli.corpus.hashing import PADDING, Table, look_up

BATCH = 1 << 16  # words handled in one call, so that Ctrl-C is seen and temporary lists stay small
FEWER = "Read less with --max-tokens, or merge spellings with --lowercase and --drop-punctuation."


def padded(text: bytes) -> NDArray[np.uint8]:
    """The text as the kernels take it: read-only, with zero bytes after it."""
    return np.frombuffer(text + bytes(PADDING), np.uint8)


def spans_of(words: Sequence[str]) -> tuple[NDArray[np.uint8], NDArray[np.int32]]:
    """A `padded` text of these words, and where each starts and ends."""
    text = padded("\0".join(words).encode())
    ends = np.flatnonzero(text == 0)[: len(words)]
    return text, np.column_stack([np.append(0, ends + 1)[:-1], ends]).astype(np.int32)


def _zeros(length: int, dtype: type) -> NDArray:
    if (size := length * np.dtype(dtype).itemsize) > 1 << 26:
        require_memory(2 * size, "Counting so many distinct tokens", FEWER)
    return np.zeros(length, dtype)


class Lexicon:
    """Word 0 is the empty word, which stands for a line end. One thread may `add` while any number `find`."""

    def __init__(self) -> None:
        self.size = 0
        self._table = Table(np.zeros(2, np.uint64), np.zeros(0, np.uint8), np.zeros(1, np.int64))
        self._counts = np.zeros(0, np.int64)
        self.add_words([""])

    @property
    def counts(self) -> NDArray[np.int64]:
        return self._counts[: self.size]

    @property
    def spellings(self) -> NDArray[np.uint8]:
        """The words in UTF-8, each followed by a zero byte."""
        spellings = self._table.spellings[: self._table.offsets[self.size]]
        spellings.flags.writeable = False
        return spellings

    @property
    def offsets(self) -> NDArray[np.int64]:
        """Where each word starts in `spellings`, and where the last one ends."""
        return self._table.offsets[: self.size + 1]

    def find(self, text: NDArray[np.uint8], spans: NDArray[np.int32]) -> NDArray[np.int32]:
        """The id of each token of a `padded` text, or MISSING."""
        ids = np.empty(len(spans), np.int32)
        look_up(text, spans, ids, self._table, 0, False)
        return ids

    def add(self, text: NDArray[np.uint8], spans: NDArray[np.int32]) -> NDArray[np.int32]:
        """The id of each token of a `padded` text. New tokens get new ids."""
        ids = np.empty(len(spans), np.int32)
        for first in range(0, len(spans), BATCH):
            part = spans[first : first + BATCH]
            self._reserve(len(part), int((part[:, 1] - part[:, 0]).sum()) + len(part))
            self.size = look_up(text, part, ids[first:], self._table, self.size, True)
        return ids

    def add_words(self, words: Sequence[str]) -> NDArray[np.int32]:
        if len(words) > BATCH:
            return np.concatenate([self.add_words(words[at : at + BATCH]) for at in range(0, len(words), BATCH)])
        return self.add(*spans_of(words))

    def words(self, ids: NDArray[np.integer]) -> list[str]:
        words: list[str] = []
        offsets = self._table.offsets
        for part in np.array_split(ids, len(ids) // BATCH + 1):
            sizes = offsets[part + 1] - offsets[part]
            places = np.repeat(offsets[part] - (sizes.cumsum() - sizes), sizes)
            places += np.arange(len(places))
            words += self._table.spellings[places].tobytes().decode().split("\0")[:-1]
        return words

    def batches(self) -> Iterator[list[str]]:
        """Every word so far, in order of id."""
        for start, end in pairwise([*self.offsets[:-1:BATCH], self.offsets[-1]]):
            yield self._table.spellings[start : end - 1].tobytes().decode().split("\0")

    def _reserve(self, words: int, letters: int) -> None:
        """Make room. Threads that are looking words up keep the old table, so no array is shared with the new one."""
        _, spellings, offsets = self._table
        words += self.size
        letters += int(offsets[self.size]) + PADDING
        if words > MAX_WORDS:
            raise W2VError(f"The corpus has more than {MAX_WORDS:,} distinct tokens, which is the limit. {FEWER}")
        if words < len(offsets) and letters <= len(spellings):
            return
        capacity = max(1 << words.bit_length(), len(offsets))
        letters = max(2 * letters, len(spellings), 16 * capacity)
        table = Table(_zeros(4 * capacity, np.uint64), _zeros(letters, np.uint8), _zeros(capacity, np.int64))
        for first in range(0, self.size, BATCH):
            starts = offsets[first : min(first + BATCH, self.size) + 1]
            spans = (np.column_stack([starts[:-1], starts[1:] - 1]) - starts[0]).astype(np.int32)
            look_up(self.spellings[starts[0] :], spans, np.empty(len(spans), np.int32), table, first, True)
        counts = _zeros(capacity, np.int64)
        counts[: self.size] = self.counts
        self._table, self._counts = table, counts
