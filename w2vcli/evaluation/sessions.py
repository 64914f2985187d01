"""Scoring recommendations: is a session's last item among the first answers, given the items before it?"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from w2vcli.base.errors import W2VError
from w2vcli.vectors.products import products
from w2vcli.vectors.queries import Floats, Ids, inverse_lengths, unit
from w2vcli.vectors.recommending import Rows, Scorer, best_items, mean_scores
from w2vcli.vectors.vectors import Vectors
from w2vcli.vectors.vocabulary import Vocabulary

RECENT = (1, 5)  # the items that a question gives
SHORTEST = 4  # session that is asked about, if any is so long
MOST_QUESTIONS = 100_000  # with which the sampling error is under 0.2 points
WINDOW = 5  # of co-occurrence
STEP = 1 << 22  # tokens

Tokens = NDArray[np.int32]  # item ids, with a negative one after each session


class Question(NamedTuple):
    before: list[str]
    answer: str


@dataclass(frozen=True)
class SessionScore:
    """The errors are standard errors, from the choice of sessions."""

    method: str  # "model", "cosine", "co-occurrence" or "popularity"
    recent: int
    hit_rate: float
    hit_rate_error: float
    ndcg: float
    ndcg_error: float


def hold_out(words: Sequence[str], tokens: Tokens, most: int = MOST_QUESTIONS) -> tuple[Tokens, list[Question]]:
    """The sessions without their last items, and questions about at most `most` of them, evenly spread."""
    ends = np.flatnonzero(tokens < 0)
    lengths = np.diff(ends, prepend=-1) - 1
    if lengths.max() < 2:
        raise W2VError("No session has two items. Put a session on each line, or name its --delimiter or --group.")
    long = lengths >= (SHORTEST if lengths.max() >= SHORTEST else 2)
    lasts, given = ends[long] - 1, np.minimum(lengths[long] - 1, max(RECENT))
    asked = np.linspace(0, len(lasts) - 1, min(most, len(lasts))).round().astype(np.intp)
    questions = [
        Question([words[item] for item in tokens[last - size : last].tolist()], words[tokens[last]])
        for last, size in zip(lasts[asked].tolist(), given[asked].tolist(), strict=True)
    ]
    return np.delete(tokens, lasts), questions


def _score(method: str, recent: int, answers: Iterable[list[str]], questions: Sequence[Question]) -> SessionScore:
    pairs = zip(answers, questions, strict=True)
    ranks = np.array([found.index(answer) if answer in found else np.inf for found, (_, answer) in pairs])
    measures = (np.isfinite(ranks), 1 / np.log2(ranks + 2))
    figures = (float(figure) for each in measures for figure in (each.mean(), each.std() / len(each) ** 0.5))
    return SessionScore(method, recent, *figures)


def _score_ranker(
    method: str, scorer: Scorer, words: Sequence[str], questions: Sequence[Question], top: int, threads: int | None
) -> Iterator[SessionScore]:
    index = {word: row for row, word in enumerate(words)}
    for recent in RECENT:
        sessions = ([index[item] for item in before[-recent:] if item in index] for before, _ in questions)
        answers = best_items(scorer, len(words), sessions, top, threads=threads)
        yield _score(method, recent, ([words[row] for row, _ in found] for found in answers), questions)


def _by_rank(items: int) -> Floats:
    return np.linspace(0.5, 0, items, dtype=np.float32)


def score_vectors(
    vectors: Vectors, questions: Sequence[Question], top: int, threads: int | None = None
) -> list[SessionScore]:
    """By the model's probability or, for vectors that have no model, by the mean cosine."""
    if vectors.can_recommend:
        scores = []
        for recent in RECENT:
            answers = vectors.recommend_all((before[-recent:] for before, _ in questions), top, threads=threads)
            scores.append(_score("model", recent, ([word for word, _ in found] for found in answers), questions))
        return scores
    matrix, scales, popularity = vectors.matrix, inverse_lengths(vectors.matrix), _by_rank(len(vectors))

    def cosines(rows: Ids) -> Floats:
        return 2 + products(unit(matrix[rows]), matrix) * scales

    scorer: Scorer = lambda sessions: mean_scores(sessions, cosines, popularity)  # noqa: E731
    return list(_score_ranker("cosine", scorer, vectors.words, questions, top, threads))


def _count_pairs(tokens: Tokens, wanted: NDArray[np.bool_]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Ascending keys, item × items + other, for each `wanted` item and the others within WINDOW; and their counts."""
    keys, counts = np.zeros(0, np.int64), np.zeros(0, np.int64)
    for start in range(0, len(tokens), STEP):
        part = tokens[start : start + STEP + WINDOW].astype(np.int64)
        session, found = np.cumsum(part < 0), []
        for gap in range(1, WINDOW + 1):
            places = np.flatnonzero(((session[:-gap] == session[gap:]) & (part[:-gap] >= 0))[:STEP])
            for item, other in ((part[places], part[places + gap]), (part[places + gap], part[places])):
                found.append((item * len(wanted) + other)[wanted[item]])
        new, times = np.unique(np.concatenate(found), return_counts=True)
        keys, places = np.unique(np.append(keys, new), return_inverse=True)
        counts = np.bincount(places, np.append(counts, times)).astype(np.int64)
    return keys, counts


def score_baselines(
    vocabulary: Vocabulary, tokens: Tokens, questions: Sequence[Question], top: int, threads: int | None = None
) -> list[SessionScore]:
    """Co-occurrence and popularity, as counted in these sessions. Popularity also breaks the ties of the first."""
    words, size = vocabulary.words, len(vocabulary)
    given, popularity = set(chain.from_iterable(before for before, _ in questions)), _by_rank(size)
    keys, counts = _count_pairs(tokens, np.array([word in given for word in words]))
    starts, others = np.searchsorted(keys, np.arange(size + 1) * size), keys % size

    def together(sessions: Sequence[Rows]) -> Floats:
        scores = np.tile(popularity, (len(sessions), 1))
        for own, rows in zip(scores, sessions, strict=True):
            for row in rows:
                pairs = slice(starts[row], starts[row + 1])
                own[others[pairs]] += counts[pairs]
        return scores

    popular = words[: top + max(RECENT)]  # no other can be an answer

    def by_rank(sessions: Sequence[Rows]) -> Floats:
        return np.tile(popularity[: len(popular)], (len(sessions), 1))

    return [
        *_score_ranker("co-occurrence", together, words, questions, top, threads),
        *_score_ranker("popularity", by_rank, popular, questions, top, threads),
    ]
