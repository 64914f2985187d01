"""Word vectors, usable without the trainer."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Self

import numpy as np

from w2vcli.base.errors import UnknownWordError, W2VError
from w2vcli.base.files import PathLike
from w2vcli.base.progress import OnProgress, ignore_progress, log
from w2vcli.base.reading import Reading
from w2vcli.vectors.formats.reader import read_contents
from w2vcli.vectors.formats.rows import drop_repeats, has_repeats, show
from w2vcli.vectors.formats.writer import write_vectors
from w2vcli.vectors.inferred_reading import infer_reading
from w2vcli.vectors.lookup import Word, as_text
from w2vcli.vectors.model import Model
from w2vcli.vectors.queries import BLOCK, Floats, unit
from w2vcli.vectors.recommending import Recommendation, Scorer, best_items, model_scorer, whole_model
from w2vcli.vectors.search import DEFAULT_TOP, Among, Search, positive
from w2vcli.vectors.subwords import Subwords

MODEL_BESIDE = ".w2v"  # added to the name of a vector file, for the model that a run on items saves with it


class Vectors(Search):
    """Distinct words and a float32 matrix with a row for each. With `subwords`, unseen words get vectors too.

    An integer stands for its decimal string, never for a row number. The matrix is neither copied nor changed, and any
    number of threads may query at once. To query a changed matrix, make a new `Vectors`.
    """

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
        answers = best_items(scorer, items, known, positive(top), rows, repeats, threads)
        return ([Recommendation(self.words[row], score) for row, score in answer] for answer in answers)

    def tokenize(self, text: str | Iterable[Word]) -> list[str]:
        """The words that training would take from a text, or from a list of tokens. Unknown ones are among them."""
        reading = self.reading
        if not isinstance(text, str):
            tokens = reading.respell(map(as_text, text))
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
        items = [as_text(item) for item in ([session] if isinstance(session, Word) else session)]
        folds = self._whole and self._whole.reading.lowercase
        return [row for item in items if (row := self._row(item.lower() if folds else item)) is not None]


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
