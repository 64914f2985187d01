"""Exact search by cosine, a tile at a time, so that the matrix is never copied and the scores stay in cache."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from threading import get_ident

import numpy as np

from w2vcli.base.errors import SettingsError
from w2vcli.vectors.products import on_all_cores, products
from w2vcli.vectors.selection import Best, Floats, Ids, most_queries

METHODS = ("add", "mul")  # 3CosAdd and 3CosMul
BLOCK = 1280  # queries answered together
TILE = 1 << 19  # floats in a tile of scores, or of gathered rows
KEPT_BYTES, SPARE_BYTES = 16, 1 << 26  # that `Best` needs for each answer; and that all of them may always take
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


@dataclass(frozen=True)
class Candidates:
    """The rows that may be answers: all of `matrix`, or those in `rows`, which ascend."""

    matrix: Floats
    scales: Floats  # inverse_lengths(matrix)
    rows: Ids | None = None

    def __len__(self) -> int:
        return len(self.matrix if self.rows is None else self.rows)

    def at_a_time(self, top: int) -> int:
        """The most queries to ask together."""
        return max(1, min(BLOCK, TILE // min(top, len(self) + 1) // 4, most_queries(len(self))))

    def nearest(self, targets: Floats, top: int) -> tuple[Ids, Floats]:
        """For each of the targets, the rows with the highest cosines, and those cosines."""
        rows, cosines = self._search(unit(targets), len(targets), top, lambda cosines: cosines)
        return rows, cosines.clip(-1, 1)

    def nearest_to_all(self, top: int, threads: int | None) -> Iterator[tuple[Ids, Floats]]:
        """`nearest` for every row of the matrix, a block at a time.

        The cosines of two blocks serve both, which halves the products, if every row's answers so far fit in memory.
        """
        size, top = self.at_a_time(top), min(top, len(self))
        parts = [slice(start, start + size) for start in range(0, len(self.matrix), size)]
        if self.rows is not None or KEPT_BYTES * top * len(self) > max(self.matrix.nbytes, SPARE_BYTES):
            yield from on_all_cores(lambda part: self.nearest(self.matrix[part], top), parts, threads)
            return
        best = [Best(len(self.matrix[part]), top) for part in parts]

        @cache
        def room(_thread: int) -> Floats:
            """A tile for each thread, which starts on a cache line. New ones would cost page faults."""
            tile = np.empty(size * size + 16, np.float32)
            return tile[-tile.ctypes.data % 64 // 4 :]

        def meet_later_blocks(own: int) -> Best:
            targets = self._units(parts[own])
            for other in range(own, len(parts)):
                cosines = products(targets, self._units(parts[other]), room(get_ident()))
                best[own].add(cosines, parts[other].start)
                if other > own:
                    best[other].add(cosines.T, parts[own].start)
            return best[own]

        for whole in on_all_cores(meet_later_blocks, range(len(parts)), threads):  # whole, as all earlier jobs are done
            rows, cosines = whole.ranked()
            yield rows, cosines.clip(-1, 1)

    def analogies(self, terms: Floats, add: Ids, subtract: Ids, method: str, top: int) -> tuple[Ids, Floats]:
        """`nearest` for questions, each a row of `add` and of `subtract`, which index the vectors in `terms`."""
        if method not in METHODS:
            raise SettingsError(f"The method must be {' or '.join(METHODS)}, not {method!r}.")
        terms = unit(terms)
        if method == "add":
            return self.nearest(terms[add].sum(axis=1) - terms[subtract].sum(axis=1), top)

        def multiply(cosines: Floats) -> Floats:
            shifted = (cosines.clip(-1, 1) + 1) / 2
            return shifted[add].prod(axis=1) / (shifted[subtract].prod(axis=1) + MUL_EPSILON)

        return self._search(terms, len(add), top, multiply)

    def _units(self, rows: slice | Ids) -> Floats:
        return self.matrix[rows] * self.scales[rows, None]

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
                cosines = products(terms, self.matrix[part]) * self.scales[part]
            else:
                cosines = products(terms, self._units(part))
            best.add(score(cosines), first)
        places, scores = best.ranked()
        return places if self.rows is None else self.rows[places], scores
