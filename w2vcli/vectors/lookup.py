"""From words to their rows and vectors."""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import count

import numpy as np
from numpy.typing import ArrayLike, NDArray

from w2vcli.base.errors import SettingsError, UnknownWordError
from w2vcli.vectors.embeddings import Embeddings
from w2vcli.vectors.queries import Floats, Ids
from w2vcli.vectors.spelling import UnknownWordMessage

Word = str | int | np.integer
Term = Word | NDArray[np.floating]

SCANS = 16  # lookups that scan the word list; together they cost less than building the index does


def as_text(word: Word) -> str:
    if not isinstance(word, Word):
        raise TypeError(f"A word is a string or an integer, not {word!r}.")
    return str(word)


class Lookup(Embeddings):
    """The part of `Vectors` that is like a mapping."""

    _lookups = 0

    def __len__(self) -> int:
        return len(self.words)

    def __iter__(self) -> Iterator[str]:
        return iter(self.words)

    def __contains__(self, word: object) -> bool:
        """Whether the word has a row of its own. With subwords, other words have vectors too."""
        return isinstance(word, Word) and self._row(word) is not None

    def __getitem__(self, word: Word | Iterable[Word]) -> Floats:
        """A copy of a word's vector, or for several words, a matrix of them."""
        return self._vector(word) if isinstance(word, Word) else self._stack(list(word))

    def rows(self, words: Iterable[Word]) -> Ids:
        """The row of `matrix` for each word, or -1."""
        return np.fromiter((-1 if row is None else row for row in map(self._row, words)), np.intp)

    @cached_property
    def _index(self) -> dict[str, int]:
        return dict(zip(self.words, count()))

    def _exact_row(self, word: str) -> int | None:
        if self._lookups >= SCANS:
            return self._index.get(word)
        self._lookups += 1  # a count lost between threads only delays the index
        with suppress(ValueError):
            return self.words.index(word)
        return None

    def _row(self, word: Word) -> int | None:
        """The row of the word as it is typed, or else with its accents encoded the other way."""
        text = as_text(word)
        if (row := self._exact_row(text)) is not None or text.isascii():
            return row
        rows = (self._exact_row(unicodedata.normalize(form, text)) for form in ("NFC", "NFD"))
        return next((row for row in rows if row is not None), None)

    def _find(self, word: Word) -> Floats | None:
        if (row := self._row(word)) is not None:
            return self.matrix[row].copy()
        return None if self.subwords is None else self.subwords.vector(str(word))

    def _vector(self, term: Word | ArrayLike) -> Floats:
        if isinstance(term, Word):
            if (found := self._find(term)) is None:
                raise UnknownWordError(UnknownWordMessage(str(term), self.words))
            return found
        with suppress(ValueError):
            vector = np.asarray(term, np.float32)
            if vector.shape == (self.dim,) and np.isfinite(vector).all():
                return vector
        raise SettingsError(f"Expected one word, or a vector of {self.dim} finite numbers, not {term!r:.60}.")

    def _stack(self, terms: Sequence[Term]) -> Floats:
        return np.array([self._vector(term) for term in terms], np.float32).reshape(len(terms), self.dim)
