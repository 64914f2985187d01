"""Ranking the items that come with, or after, those of a session, by a model's own probability."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from w2vcli.vectors.embeddings import Embeddings
from w2vcli.vectors.formats.reader import read_contents
from w2vcli.vectors.model import Model
from w2vcli.vectors.probabilities import Predictor
from w2vcli.vectors.products import on_all_cores
from w2vcli.vectors.queries import BLOCK
from w2vcli.vectors.selection import Best, Floats, Ids, most_queries

SCORES, FEWEST_ROWS = 1 << 21, 16  # held at a time by a thread. With fewer rows, the products wait on memory

Rows = Sequence[int]  # the known items of a session
Scorer = Callable[[Sequence[Rows]], Floats]  # sessions × items, none negative


class Recommendation(NamedTuple):
    word: str
    probability: float


def _predicts(model: Model | None) -> bool:
    return model is not None and len(model.output_vectors) + len(model.fork_vectors) > 0


def whole_model(vectors: Embeddings, held: Model | None, stored: Path | None) -> Model | None:
    """A model with the rows that predict: the one `held`, or else the one `stored`, if it still gives these vectors."""
    if _predicts(held):
        return held
    if not (stored and stored.is_file() and _predicts(model := read_contents(stored, whole=True).model)):
        return None
    found, some = model.embeddings(len(vectors.words)), slice(None, None, len(vectors.words) // BLOCK + 1)
    if found.words != vectors.words or found.dim != vectors.dim:
        return None
    return model if np.allclose(found.matrix[some], vectors.matrix[some], atol=1e-5) else None  # text rounds them


def _at_a_time(items: int) -> int:
    return min(max(SCORES // items, FEWEST_ROWS), BLOCK, most_queries(items))


def mean_scores(sessions: Sequence[Rows], score: Callable[[Ids], Floats], popularity: Floats) -> Floats:
    """For each session, the mean of the scores that its items give. One with no items gets `popularity`."""
    lengths = np.array(list(map(len, sessions)))
    rows = np.fromiter(chain.from_iterable(sessions), np.intp)
    if (lengths == 1).all():
        return score(rows)
    owners, step = np.repeat(np.arange(len(sessions)), lengths), _at_a_time(len(popularity))
    means = np.zeros((len(sessions), len(popularity)), np.float32)
    for start in range(0, len(rows), step):
        scores = score(rows[start : start + step])
        present, firsts = np.unique(owners[start : start + step], return_index=True)
        for owner, own in zip(present.tolist(), np.split(scores, firsts[1:]), strict=True):
            means[owner] += own.sum(axis=0) / np.float32(lengths[owner])
    means[lengths == 0] = popularity
    return means


def model_scorer(model: Model) -> Scorer:
    """Skip-gram predicts from one item, so a session gets the mean of its items' probabilities.

    CBOW predicts from the mean of their vectors.
    """
    predict, words, subwords = Predictor(model), model.vocabulary.words, model.subwords
    popularity = (model.vocabulary.counts / model.vocabulary.counts.sum()).astype(np.float32)

    def inputs(rows: Ids) -> Floats:
        own = model.input_vectors[rows]
        return subwords.compose([words[row] for row in rows], own) if subwords else own

    def from_means(sessions: Sequence[Rows]) -> Floats:
        scores = predict(mean_scores(sessions, inputs, np.zeros(model.settings.dim, np.float32)))
        scores[[not len(session) for session in sessions]] = popularity
        return scores

    if model.settings.cbow:
        return from_means
    return lambda sessions: mean_scores(sessions, lambda rows: predict(inputs(rows)), popularity)


def best_items(
    scorer: Scorer,
    items: int,
    sessions: Iterable[Rows],
    top: int,
    among: Ids | None = None,
    repeats: bool = False,
    threads: int | None = None,
) -> Iterator[list[tuple[int, float]]]:
    """For each session, rows and their scores, best first. Its own rows are left out, unless `repeats`."""

    def rank(block: list[Rows]) -> list[list[tuple[int, float]]]:
        scores = scorer(block)
        if not repeats:
            scores[np.repeat(np.arange(len(block)), list(map(len, block))), list(chain.from_iterable(block))] = -1
        scores = scores if among is None else scores[:, among]
        best = Best(len(block), min(top, scores.shape[1]))
        best.add(scores, 0)
        places, found = best.ranked()
        answers = zip((places if among is None else among[places]).tolist(), found.tolist(), strict=True)
        return [[(row, score) for row, score in zip(*answer, strict=True) if score >= 0] for answer in answers]

    waiting = iter(sessions)
    return chain.from_iterable(on_all_cores(rank, iter(lambda: list(islice(waiting, _at_a_time(items))), []), threads))
