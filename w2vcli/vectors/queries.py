"""Exact search by cosine, a tile at a time, so that the matrix is never copied and the scores stay in cache."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import chain, islice
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from w2vcli.base.errors import SettingsError
from w2vcli.base.machine import choose_threads, usable_cores
from w2vcli.base.threads import in_order, owns_process

Floats = NDArray[np.float32]
Ids = NDArray[np.intp]
Job = TypeVar("Job")
Result = TypeVar("Result")

METHODS = ("add", "mul")  # 3CosAdd and 3CosMul
BLOCK = 1024  # queries answered together
TILE = 1 << 19  # floats in a tile of scores, or of gathered rows
MUL_EPSILON = 1e-6  # keeps 3CosMul's divisor above zero; gensim's value


def inverse_lengths(matrix: Floats) -> Floats:
    """One over the length of each row. A row of zeros gets 0, so that its cosines are 0; one not finite gets NaN."""
    with np.errstate(over="ignore", under="ignore"):
        squares = np.vecdot(matrix, matrix).astype(np.float64)
    extreme = np.flatnonzero((squares < 1e-30) | (squares > 1e30))  # float32 can't hold these squares
    for rows in blocks(extreme, BLOCK):
        squares[rows] = np.square(matrix[rows], dtype=np.float64).sum(axis=1)
    scales = np.divide(1, np.sqrt(squares), out=np.zeros_like(squares), where=squares > 1e-76)
    return np.where(np.isfinite(squares), scales, np.nan).astype(np.float32)


def unit(rows: Floats) -> Floats:
    return rows * inverse_lengths(rows)[:, None]


def blocks(ids: Ids, size: int) -> Iterator[Ids]:
    return (ids[start : start + size] for start in range(0, len(ids), size))


def on_all_cores(work: Callable[[Job], Result], jobs: Iterable[Job], threads: int | None = None) -> Iterator[Result]:
    """`map`, with a job on each core, or on at most `threads` of them.

    BLAS's own threads would share only the products, and idle during the selection, so a command turns those off
    meanwhile. The library leaves them, since their number belongs to the whole process.
    """
    waiting, cores = iter(jobs), usable_cores() if threads is None else choose_threads(threads)
    first = list(islice(waiting, 2))
    with ExitStack() as stack:
        if (len(first) > 1 or threads) and owns_process.get():
            from threadpoolctl import threadpool_limits

            stack.enter_context(threadpool_limits(1 if len(first) > 1 else cores, "blas"))
        yield from in_order(work, chain(first, waiting), cores if len(first) > 1 else 1)


class Best:
    """The `top` highest scores of each query among the tiles seen so far. A tie goes to the earlier candidate."""

    def __init__(self, queries: int, top: int) -> None:
        self.queries, self.top = queries, top
        self.bar = np.full((queries, 1), -np.inf, np.float32)  # the score to beat
        self.found: list[tuple[Ids, Ids, Floats]] = []  # query, candidate and score
        self.unsorted = 0

    def add(self, scores: Floats, first: int) -> None:
        """Take the scores (queries × width) of the candidates from `first` on."""
        width = scores.shape[1]
        if first == 0 and width > self.top:
            self.bar = np.nextafter(np.partition(scores, -self.top)[:, -self.top, None], -np.inf)
        hits = np.flatnonzero(scores > self.bar)
        query = hits // width
        self.found.append((query, hits - query * width + first, scores.ravel()[hits]))
        self.unsorted += len(hits)
        if self.unsorted > 2 * self.queries * self.top:
            self.ranked()

    def ranked(self) -> tuple[Ids, Floats]:
        """Candidates and scores (queries × top), best first. Drops the rest, and raises the bar."""
        query, candidate, score = map(np.concatenate, zip(*self.found, strict=True))
        bits = (0 - score).view(np.int32).astype(np.int64)  # 0 - x is never -0.0
        ascending = bits ^ (bits >> 31 & 0x7FFFFFFF)  # integers in the floats' order, so that one key holds the tie too
        order = np.argsort(ascending << 32 | candidate)
        order = order[np.argsort(query[order].astype(np.uint16), kind="stable")]
        kept = order[np.searchsorted(query[order], np.arange(self.queries))[:, None] + np.arange(self.top)]
        self.found = [(query[kept].ravel(), candidate[kept].ravel(), score[kept].ravel())]
        self.bar, self.unsorted = score[kept[:, -1:]], 0
        return candidate[kept], score[kept]


@dataclass(frozen=True)
class Candidates:
    """The rows that may be answers: all of `matrix`, or those in `rows`, which ascend."""

    matrix: Floats
    scales: Floats  # inverse_lengths(matrix)
    rows: Ids | None = None

    def __len__(self) -> int:
        return len(self.matrix if self.rows is None else self.rows)

    def nearest(self, targets: Floats, top: int) -> tuple[Ids, Floats]:
        """For each of at most BLOCK targets, the rows with the highest cosines, and those cosines."""
        rows, cosines = self._search(unit(targets), len(targets), top, lambda cosines: cosines)
        return rows, cosines.clip(-1, 1)

    def analogies(self, terms: Floats, add: Ids, subtract: Ids, method: str, top: int) -> tuple[Ids, Floats]:
        """The same for questions, each a row of `add` and of `subtract`, which index the vectors in `terms`."""
        if method not in METHODS:
            raise SettingsError(f"The method must be {' or '.join(METHODS)}, not {method!r}.")
        terms = unit(terms)
        if method == "add":
            return self.nearest(terms[add].sum(axis=1) - terms[subtract].sum(axis=1), top)

        def multiply(cosines: Floats) -> Floats:
            shifted = (cosines.clip(-1, 1) + 1) / 2
            return shifted[add].prod(axis=1) / (shifted[subtract].prod(axis=1) + MUL_EPSILON)

        return self._search(terms, len(add), top, multiply)

    def _search(self, terms: Floats, queries: int, top: int, score: Callable[[Floats], Floats]) -> tuple[Ids, Floats]:
        """`score` turns the cosines of the unit `terms` (terms × width) into scores (queries × width)."""
        top, dim = min(top, len(self)), self.matrix.shape[1]
        if top == 0:
            return np.empty((queries, 0), np.intp), np.empty((queries, 0), np.float32)
        in_place = self.rows is None and len(terms) < dim and self.matrix.flags.aligned
        width = max(1, TILE // (queries if in_place else max(queries, dim)))
        best = Best(queries, top)
        for first in range(0, len(self), width):
            part = slice(first, first + width) if self.rows is None else self.rows[first : first + width]
            if len(terms) < dim:  # scale whichever is smaller, the products or the rows
                cosines = (terms @ self.matrix[part].T) * self.scales[part]
            else:
                cosines = terms @ (self.matrix[part] * self.scales[part, None]).T
            best.add(score(cosines), first)
        places, scores = best.ranked()
        return places if self.rows is None else self.rows[places], scores
