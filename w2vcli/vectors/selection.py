"""Keeping the highest scores of each query, from tiles of scores that are seen once."""

from threading import Lock

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Ids = NDArray[np.intp]

GROUPS = 8  # for each score wanted. With that many, few of the best share a group
BUFFER = 256  # elements. NumPy copies a row that is shorter than its buffer, which halves the speed of a comparison


def most_queries(candidates: int) -> int:
    """That one `Best` can hold: a query's number and a candidate's share 32 bits."""
    return 1 << 32 - candidates.bit_length()


def _reversed(bits: NDArray[np.uint32]) -> NDArray[np.uint32]:
    """The bits of floats as integers that ascend where the floats descend, and back."""
    return np.where(bits >> 31, bits, bits ^ 0x7FFFFFFF)


def _places(mask: NDArray[np.bool_]) -> tuple[Ids, Ids]:
    """`np.nonzero` for a matrix with few true cells, in whichever order it is stored."""
    if not mask.flags.c_contiguous:
        return _places(np.ascontiguousarray(mask.T))[::-1]
    flat = mask.ravel()
    eights = (np.append(flat, [False] * (-flat.size % 8)) if flat.size % 8 else flat).view(np.uint64)
    (used,) = (eights != 0).nonzero()
    (within,) = eights[used].view(bool).nonzero()
    cells = used[within >> 3] << 3 | within & 7
    rows = cells // mask.shape[1]
    return rows, cells - rows * mask.shape[1]


def _floor(scores: Floats, top: int) -> Floats:
    """For each row, a score that `top` of it reach, and few more: the `top`th highest among the maxima of groups."""
    groups = max(GROUPS * top, int(scores.shape[1] ** 0.5))
    if (size := scores.shape[1] // groups) > 1:
        scores = scores[:, : size * groups].reshape(len(scores), size, groups).max(axis=1)
    return np.partition(np.ascontiguousarray(scores), -top)[:, -top, None]


class Best:
    """The `top` highest scores of each query among the tiles seen so far. A tie goes to the earlier candidate.

    Tiles may come in any order, from any thread. A score that passes its query's bar is kept as one integer: the query,
    the score and the candidate, from the highest bit down. So one plain sort ranks them all.
    """

    def __init__(self, queries: int, top: int) -> None:
        self.top, self.shift = top, 32 - (queries - 1).bit_length()
        self.starts = np.arange(queries, dtype=np.uint64) << self.shift << 32
        self.bar = np.full((queries, 1), -np.inf, np.float32)  # `top` scores of the query have reached it
        self.keys: list[NDArray[np.uint64]] = []
        self.held, self.end = 0, 0  # keys, and the candidate after the last that was seen
        self.lock = Lock()

    def add(self, scores: Floats, first: int) -> None:
        """Take the scores (queries × width) of the candidates from `first` on."""
        with self.lock, np.errstate():
            np.setbufsize(BUFFER)  # until the end of this block, and only for this thread
            if not self.keys and scores.shape[1] > self.top:
                self.bar = _floor(scores, self.top)
            query, place = _places(scores > self.bar if self.keys and first >= self.end else scores >= self.bar)
            ranks = _reversed((scores[query, place] + 0).view(np.uint32))  # x + 0 is never -0.0
            self.keys.append(self.starts[query] | ranks.astype(np.uint64) << self.shift | (place + first).view("u8"))
            self.held, self.end = self.held + len(query), max(self.end, first + scores.shape[1])
            if self.held > 2 * len(self.starts) * self.top:
                self.ranked()

    def ranked(self) -> tuple[Ids, Floats]:
        """Candidates and scores (queries × top), best first. Drops the rest, and raises the bar."""
        keys = np.concatenate(self.keys)
        keys.sort()
        kept = keys[np.searchsorted(keys, self.starts)[:, None] + np.arange(self.top)]
        scores = _reversed((kept >> self.shift).astype(np.uint32)).view(np.float32)
        self.keys, self.held, self.bar = [kept.ravel()], kept.size, scores[:, -1:].copy()
        return (kept & (1 << self.shift) - 1).astype(np.intp), scores
