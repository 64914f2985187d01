"""Word vectors, usable without the trainer."""

import unicodedata
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import chain, count, islice, starmap
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from w2vcli.base.errors import SettingsError, UnknownWordError, W2VError
from w2vcli.base.files import PathLike
from w2vcli.base.progress import OnProgress, ignore_progress, log
from w2vcli.base.reading import Reading
from w2vcli.vectors.embeddings import Embeddings
from w2vcli.vectors.formats.reader import read_contents
from w2vcli.vectors.formats.rows import drop_repeats, has_repeats, show
from w2vcli.vectors.formats.writer import write_vectors
from w2vcli.vectors.inferred_reading import infer_reading
from w2vcli.vectors.model import Model
from w2vcli.vectors.queries import BLOCK, TILE, Candidates, Floats, Ids, inverse_lengths, on_all_cores, unit
from w2vcli.vectors.recommending import Recommendation, Scorer, best_items, model_scorer, whole_model
from w2vcli.vectors.spelling import UnknownWordMessage
from w2vcli.vectors.subwords import Subwords

Word = str | int | np.integer
Term = Word | NDArray[np.floating]
Terms = Term | Iterable[Term]
Among = Iterable[Word] | Candidates | None

DEFAULT_TOP = 10
MODEL_BESIDE = ".w2v"  # added to the name of a vector file, for the model that a run on items saves with it
SCANS = 16  # lookups that scan the word list; together they cost less than building the index does


class Neighbor(NamedTuple):
    word: str
    score: float  # the cosine; for an analogy by "mul", the 3CosMul score


class Vectors(Embeddings):
    """Distinct words and a float32 matrix with a row for each. With `subwords`, unseen words get vectors too.

    An integer stands for its decimal string, never for a row number. The matrix is neither copied nor changed, and any
    number of threads may query at once. To query a changed matrix, make a new `Vectors`.
    """

    _lookups = 0
    _recorded: Reading | None = None  # how a model's text was read; no other file says
    _model: Model | None = None  # that these are all the vectors of
    _stored: Path | None = None  # a model file that may hold the rest, which is read only on demand

    def __init__(
        self, words: Sequence[str], matrix: Floats, subwords: Subwords | None = None, *, distinct: bool = False
    ) -> None:
        """A word that is listed twice keeps its first row, in a copy of the matrix. `distinct` skips the check."""
        super().__init__(words, matrix, subwords)
        if not distinct and has_repeats(names := list(self.words)):
            names, rows, repeats = drop_repeats(names, self.matrix.copy())
            log.info("%s is listed more than once. Each word keeps its first row.", show(repeats[0]))
            super().__init__(names, rows, subwords)

    @classmethod
    def of(cls, model: Model, limit: int | None = None) -> Self:
        """A model's word vectors, or the first `limit` of them."""
        found = model.embeddings(limit)
        vectors = cls(found.words, found.matrix, found.subwords, distinct=True)
        vectors._model = model if len(found.words) == len(model.vocabulary) else None
        if model.vocabulary.counts.any():
            vectors.counts, vectors._recorded = model.vocabulary.counts[:limit], model.reading
        return vectors

    def as_model(self) -> Model:
        """All that is known here to train further from."""
        whole = self._whole if self._whole and len(self._whole.vocabulary) == len(self) else None
        return whole or self._model or Model.from_rows(list(self.words), self.matrix)

    @property
    def can_recommend(self) -> bool:
        """Whether there is a model with output vectors or a tree. For loaded vectors, asking reads them."""
        return self._whole is not None

    @property
    def output_vectors(self) -> Floats | None:
        """A read-only row for each word, if the model has them. For loaded vectors, asking reads them."""
        if not self._whole or not len(rows := self._whole.output_vectors[: len(self)]):
            return None
        rows.flags.writeable = False
        return rows

    @cached_property
    def reading(self) -> Reading:
        """How to tokenise text for these vectors: as a model records, and as its words show."""
        return infer_reading(self.words, self._recorded)

    def __repr__(self) -> str:
        first = ", ".join(map(repr, self.words[:5])) + ", ..." * (len(self) > 5)
        return f"<Vectors: {len(self):,} words × {self.dim}{' with subwords' * (self.subwords is not None)}: {first}>"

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
        candidates, wanted = self._candidates(among), _positive(top) + 1
        size = max(1, min(BLOCK, TILE // min(wanted, len(candidates) + 1) // 4))
        parts = (slice(start, start + size) for start in range(0, len(names), size))
        targets = (self.matrix[part] if words is None else self._stack(names[part]) for part in parts)
        answers = on_all_cores(lambda block: candidates.nearest(block, wanted), targets, threads)
        for name, (ids, scores) in zip(names, chain.from_iterable(starmap(zip, answers)), strict=True):
            yield name, self._named(ids, scores, {self._row(name)}, top)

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
            vectors, places[:, : len(plus)], places[:, len(plus) :], method, _positive(top) + len(given)
        )
        return self._named(ids[0], scores[0], given, top)

    def recommend(
        self, items: Word | Iterable[Word], top: int = DEFAULT_TOP, *, among: Among = None, repeats: bool = False
    ) -> list[Recommendation]:
        """What most probably comes with, or after, an item or a session of them. `repeats` lets those be answers too.

        Unknown items are skipped, and a session with none that is known gets the popular ones.
        """
        return next(self.recommend_all([items], top, among=among, repeats=repeats))

    def recommend_all(
        self,
        sessions: Iterable[Word | Iterable[Word]] | None = None,
        top: int = DEFAULT_TOP,
        *,
        among: Among = None,
        repeats: bool = False,
        threads: int | None = None,
    ) -> Iterator[list[Recommendation]]:
        """`recommend` for each of `sessions`, or for every item alone. Much faster than a loop."""
        scorer, items = self._scorer
        rows = None if among is None else self._candidates(among).rows
        rows = np.arange(len(self)) if rows is None and len(self) < items else rows
        known = (
            ([row] for row in range(len(self)))
            if sessions is None
            else map(self._known, [sessions] if isinstance(sessions, Word) else sessions)
        )
        answers = best_items(scorer, items, known, _positive(top), rows, repeats, threads)
        return ([Recommendation(self.words[row], score) for row, score in answer] for answer in answers)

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

    def tokenize(self, text: str | Iterable[Word]) -> list[str]:
        """The words that training would take from a text, or from a list of tokens. Unknown ones are among them."""
        reading = self.reading
        if not isinstance(text, str):
            tokens = reading.respell(map(_spelling, text))
            return reading.use_phrases.join(tokens) if reading.use_phrases else tokens
        if reading.delimiter and (whole := reading.respell([text.strip()]))[0] in self:
            return whole  # a name that holds the delimiter needs no quotes when it stands alone
        return reading.split(text)

    def mean_vector(self, text: str | Iterable[Word]) -> Floats:
        """The mean of the unit vectors of a text's words. It is tokenised as in training. Unknown words are skipped."""
        tokens = iter(self.tokenize(text))
        total, known = np.zeros(self.dim), 0
        while chunk := list(islice(tokens, BLOCK)):
            vectors = [vector for token in chunk if (vector := self._find(token)) is not None]
            total += unit(np.array(vectors, np.float32).reshape(-1, self.dim)).sum(axis=0)
            known += len(vectors)
        if not known:
            raise UnknownWordError("No word of the text has a vector. Check that these vectors are for such text.")
        return (total / known).astype(np.float32)

    def save(self, path: PathLike, format: str | None = None) -> None:
        """Write the `format` given, or the one that the name asks for, as `w2v train -o` does."""
        write_vectors(self, path, format)

    @cached_property
    def _whole(self) -> Model | None:
        return whole_model(self, self._model, self._stored)

    @cached_property
    def _scorer(self) -> tuple[Scorer, int]:
        if not self._whole:
            raise W2VError(
                "Recommending needs the model's output vectors, and there are only input vectors here. "
                "Train with --save-model model.w2v, and name that file."
            )
        return model_scorer(self._whole), len(self._whole.vocabulary)

    def _known(self, session: Word | Iterable[Word]) -> list[int]:
        items = [_spelling(item) for item in ([session] if isinstance(session, Word) else session)]
        folds = self._whole and self._whole.reading.lowercase
        return [row for item in items if (row := self._row(item.lower() if folds else item)) is not None]

    @cached_property
    def _index(self) -> dict[str, int]:
        return dict(zip(self.words, count()))

    @cached_property
    def _scales(self) -> Floats:
        scales = inverse_lengths(self.matrix)
        if (damaged := np.flatnonzero(np.isnan(scales))).size:
            raise W2VError(f"The vector of '{self.words[damaged[0]]}' is not finite. Remove or replace it.")
        return scales

    def _exact_row(self, word: str) -> int | None:
        if self._lookups >= SCANS:
            return self._index.get(word)
        self._lookups += 1  # a count lost between threads only delays the index
        with suppress(ValueError):
            return self.words.index(word)
        return None

    def _row(self, word: Word) -> int | None:
        """The row of the word as it is typed, or else with its accents encoded the other way."""
        text = _spelling(word)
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

    def _candidates(self, among: Among) -> Candidates:
        if not isinstance(among, Candidates):
            return Candidates(self.matrix, self._scales) if among is None else self.shortlist(among)
        if among.matrix is not self.matrix:
            raise SettingsError("This shortlist was made by other vectors. Make one with these vectors' `shortlist`.")
        return among

    def _named(self, ids: Ids, scores: Floats, given: Container[int | None], top: int) -> list[Neighbor]:
        found = zip(ids.tolist(), scores.tolist(), strict=True)
        return [Neighbor(self.words[row], score) for row, score in found if row not in given][:top]


def read_vectors(
    path: PathLike,
    *,
    limit: int | None = None,
    whole: bool = False,
    threads: int | None = None,
    on_progress: OnProgress = ignore_progress,
) -> Vectors:
    """Read a vector or model file of any format, or only its first `limit` words.

    Output vectors are read when they are first needed or, with `whole`, at once, as they must be from a pipe.
    """
    contents = read_contents(path, limit=limit, whole=whole, threads=threads, on_progress=on_progress)
    vectors = Vectors.of(contents.model, limit)
    beside = Path(f"{path}{MODEL_BESIDE}")
    has_own = contents.format == "model" or (contents.format == "fasttext" and not beside.is_file())
    vectors._stored = (Path(path) if has_own else beside).absolute()
    if contents.format != "model":
        vectors._recorded = None  # fastText's files have counts, but don't say how their text was read
    return vectors


def _spelling(word: Word) -> str:
    if not isinstance(word, Word):
        raise TypeError(f"A word is a string or an integer, not {word!r}.")
    return str(word)


def _listed(terms: Terms) -> list[Term]:
    """One word or vector as a list of one."""
    is_vector = isinstance(terms, np.ndarray) and terms.ndim == 1 and terms.dtype.kind == "f"
    return [terms] if is_vector or isinstance(terms, Word) else list(terms)  # type: ignore[list-item]


def _positive(top: int) -> int:
    if not isinstance(top, int | np.integer) or top < 1:
        raise SettingsError(f"top must be a whole number of at least 1, not {top!r}.")
    return top
