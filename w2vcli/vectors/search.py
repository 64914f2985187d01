"""Questions about words that cosines answer: neighbors, analogies and the odd one out."""

from collections.abc import Container, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice, repeat
from typing import NamedTuple

import numpy as np

from w2vcli.base.errors import SettingsError, W2VError
from w2vcli.vectors.lookup import Lookup, Term, Word
from w2vcli.vectors.products import on_all_cores
from w2vcli.vectors.queries import Candidates, Floats, Ids, inverse_lengths, unit

Terms = Term | Iterable[Term]
Among = Iterable[Word] | Candidates | None

DEFAULT_TOP = 10


class Neighbor(NamedTuple):
    word: str
    score: float  # the cosine; for an analogy by "mul", the 3CosMul score


class Search(Lookup):
    """The part of `Vectors` that needs only the words and the matrix."""

    def similarity(self, a: Term, b: Term) -> float:
        """The cosine of two words or vectors."""
        first, second = unit(self._stack([a, b]))
        return float(np.clip(first @ second, -1, 1))

    def neighbors(self, word: Term, top: int = DEFAULT_TOP, *, among: Among = None) -> list[Neighbor]:
        """The words nearest to a word or a vector, best first. `among` lists the words that may be answers."""
        return self.analogy(add=[word], top=top, among=among)

    def all_neighbors(
        self,
        words: Iterable[Word] | None = None,
        top: int = DEFAULT_TOP,
        *,
        among: Among = None,
        threads: int | None = None,
    ) -> Iterator[tuple[str, list[Neighbor]]]:
        """Every word, or each of `words`, with its neighbors. Much faster than a loop, and in bounded memory."""
        names = self.words if words is None else [str(word) for word in _listed(words)]
        waiting = iter(names)
        for sizes, rows, cosines in self._neighbor_blocks(None if words is None else names, top, among, threads):
            pairs = zip(map(self.words.__getitem__, rows.tolist()), cosines.tolist(), strict=True)
            found = map(tuple.__new__, repeat(Neighbor), pairs)  # which runs no Python code for each
            for size in sizes.tolist():
                yield next(waiting), list(islice(found, size))

    def neighbor_edges(
        self, top: int = DEFAULT_TOP, *, among: Among = None, threads: int | None = None
    ) -> Iterator[tuple[Ids, Ids, Floats]]:
        """`all_neighbors` as arrays, a block of words at a time: each word's row, its neighbor's, and their cosine."""
        first = 0
        for sizes, rows, cosines in self._neighbor_blocks(None, top, among, threads):
            yield np.repeat(np.arange(first, first := first + len(sizes)), sizes), rows, cosines

    def analogy(
        self,
        *words: Term,
        add: Terms = (),
        subtract: Terms = (),
        method: str = "add",
        top: int = DEFAULT_TOP,
        among: Among = None,
    ) -> list[Neighbor]:
        """`analogy(a, b, c)` answers "a is to b as c is to what?", as does `analogy(add=[b, c], subtract=[a])`.

        The method "add" ranks by cosine to the sum of the unit vectors, and "mul" by 3CosMul. Given words are left out.
        """
        if len(words) not in (0, 3):
            raise SettingsError(f"An analogy takes three words (A is to B as C is to what?), not {len(words)}.")
        plus, minus = [*words[1:], *_listed(add)], [*words[:1], *_listed(subtract)]
        if not (terms := plus + minus):
            raise SettingsError("An analogy needs three words, or words to add and subtract.")
        vectors, places = self._stack(terms), np.arange(len(terms))[None]
        given = {self._row(term) for term in terms if isinstance(term, Word)}
        ids, scores = self._candidates(among).analogies(
            vectors, places[:, : len(plus)], places[:, len(plus) :], method, positive(top) + len(given)
        )
        return self._named(ids[0], scores[0], given, top)

    def shortlist(self, words: Iterable[Word]) -> Candidates:
        """A value for `among` that looks its words up once, for any number of queries."""
        rows = {row for word in ([words] if isinstance(words, Word) else words) if (row := self._row(word)) is not None}
        if not rows:
            raise W2VError("None of the words to choose among has a vector. Check their spelling and case.")
        return Candidates(self.matrix, self._scales, np.array(sorted(rows), np.intp))

    def odd_one_out(self, words: Iterable[Word]) -> str:
        """The word that is farthest from the mean direction of them all."""
        names = [str(word) for word in _listed(words)]
        if len(names) < 3:
            raise SettingsError(f"The odd one out needs a list of at least three words, not {len(names)}.")
        vectors = unit(self._stack(names))
        return names[int(np.argmin(vectors @ vectors.mean(axis=0)))]

    @cached_property
    def _scales(self) -> Floats:
        scales = inverse_lengths(self.matrix)
        if (damaged := np.flatnonzero(np.isnan(scales))).size:
            raise W2VError(f"The vector of '{self.words[damaged[0]]}' is not finite. Remove or replace it.")
        return scales

    def _candidates(self, among: Among) -> Candidates:
        if not isinstance(among, Candidates):
            return Candidates(self.matrix, self._scales) if among is None else self.shortlist(among)
        if among.matrix is not self.matrix:
            raise SettingsError("This shortlist was made by other vectors. Make one with these vectors' `shortlist`.")
        return among

    def _neighbor_blocks(
        self, names: Sequence[str] | None, top: int, among: Among, threads: int | None
    ) -> Iterator[tuple[Ids, Ids, Floats]]:
        """For each block of `names`, or of all words: how many neighbors each has, and all their rows and cosines."""
        candidates, wanted = self._candidates(among), positive(top) + 1
        if names is None:
            own, answers = np.arange(len(self)), candidates.nearest_to_all(wanted, threads)
        else:
            own, size = self.rows(names), candidates.at_a_time(wanted)
            targets = (self._stack(names[start : start + size]) for start in range(0, len(names), size))
            answers = on_all_cores(lambda block: candidates.nearest(block, wanted), targets, threads)
        for rows, cosines in answers:
            others, own = rows != own[: len(rows), None], own[len(rows) :]
            others &= others.cumsum(axis=1) <= top
            yield others.sum(axis=1), rows[others], cosines[others]

    def _named(self, ids: Ids, scores: Floats, given: Container[int | None], top: int) -> list[Neighbor]:
        found = zip(ids.tolist(), scores.tolist(), strict=True)
        return [Neighbor(self.words[row], score) for row, score in found if row not in given][:top]


def _listed(terms: Terms) -> list[Term]:
    """One word or vector as a list of one."""
    is_vector = isinstance(terms, np.ndarray) and terms.ndim == 1 and terms.dtype.kind == "f"
    return [terms] if is_vector or isinstance(terms, Word) else list(terms)  # type: ignore[list-item]


def positive(top: int) -> int:
    if not isinstance(top, int | np.integer) or top < 1:
        raise SettingsError(f"top must be a whole number of at least 1, not {top!r}.")
    return top
