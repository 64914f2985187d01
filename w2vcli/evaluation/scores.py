"""Scoring vectors on analogies and on word pairs. Case is folded, and the most frequent spelling stands for all."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np
from numpy.typing import NDArray

from w2vcli.base.progress import log
from w2vcli.evaluation.sets import Analogies, Pairs
from w2vcli.vectors.products import on_all_cores
from w2vcli.vectors.queries import Candidates, Ids, blocks, inverse_lengths, unit
from w2vcli.vectors.spelling import fold
from w2vcli.vectors.vectors import Vectors


@dataclass(frozen=True)
class Tally:
    """A question is asked only if all four of its words are known."""

    correct: int
    asked: int
    total: int

    @property
    def accuracy(self) -> float | None:
        return self.correct / self.asked if self.asked else None

    @property
    def coverage(self) -> float | None:
        return self.asked / self.total if self.total else None

    def as_json(self) -> dict[str, object]:
        counts = {"correct": self.correct, "asked": self.asked, "total": self.total}
        return {"accuracy": self.accuracy, "coverage": self.coverage, **counts}


@dataclass(frozen=True)
class AnalogyScore(Tally):
    """The tally of all questions, and of their parts."""

    sections: dict[str, Tally]
    kinds: dict[str, Tally]  # "semantic" and "syntactic", if some sections are named gram..., as Google's are

    def as_json(self) -> dict[str, object]:
        kinds = {name: tally.as_json() for name, tally in self.kinds.items()}
        sections = {name: tally.as_json() for name, tally in self.sections.items()}
        return {**super().as_json(), **kinds, "sections": sections}


@dataclass(frozen=True)
class PairScore:
    """A correlation is None where it is undefined: with under two known pairs, or with values that never vary."""

    spearman: float | None
    pearson: float | None
    asked: int
    total: int

    @property
    def coverage(self) -> float:
        return self.asked / self.total

    def as_json(self) -> dict[str, object]:
        return {**vars(self), "coverage": self.coverage}


def _first_rows(folded: Sequence[str]) -> dict[str, int]:
    return dict(zip(reversed(folded), reversed(range(len(folded))), strict=True))


def _rows(index: dict[str, int], entries: Sequence[Sequence[str]], spell: Callable[[str], str] = fold) -> Ids:
    """A row of the matrix for each word of each entry, or -1."""
    words = list(chain.from_iterable(entries))
    rows = {word: index.get(spell(word), -1) for word in set(words)}
    return np.fromiter(map(rows.__getitem__, words), np.intp).reshape(len(entries), -1)


def _alternatives(index: dict[str, int], word: str) -> list[int]:
    """The row of a word or, if it has none and is written as bus/coach, those of the alternatives that have one."""
    word = fold(word)
    return [index[word]] if word in index else [index[part] for part in word.split("/") if part and part in index]


def _note_uncovered(what: str, entries: Sequence[Sequence[str]], rows: Ids, words: Sequence[str]) -> None:
    """Show a word of each side, related ones if there are any, since a tag or a prefix is the usual cause."""
    missing = entries[0][int(rows[0].argmin())]
    stem = max(re.findall(r"[^\W_]+", fold(missing)), key=len, default="")
    related = (word for word in words if stem and stem in fold(word))
    known = min(islice(related, 100), key=len, default=words[min(1, len(words) - 1)])
    note = "No %s is covered: the set has words such as %r, and the %s words that were scored are such as %r."
    log.info(note, what, missing, f"{len(words):,}", known)


def score_analogies(
    vectors: Vectors, analogies: Analogies, limit: int | None, method: str, threads: int | None = None
) -> AnalogyScore:
    """Both the questions and the answers are held to the first `limit` words."""
    folded = list(map(fold, vectors.words[:limit]))
    index = _first_rows(folded)
    standard = np.array([index[word] for word in folded], np.intp)  # the row of each row's most frequent spelling
    spellings = np.bincount(standard)
    matrix = vectors.matrix[:limit]
    candidates = Candidates(matrix, inverse_lengths(matrix))
    choices = {word: _alternatives(index, word) for word in set(chain.from_iterable(analogies.questions))}
    questions = _rows({word: rows[0] for word, rows in choices.items() if rows}, analogies.questions, str)

    def is_right(block: Ids) -> NDArray[np.bool_]:
        given = questions[block, :3]
        terms, places = np.unique(given, return_inverse=True)
        enough = 1 + int(spellings[given].sum(axis=1).max())  # to get past every spelling of the given words
        found = standard[candidates.analogies(matrix[terms], places[:, 1:], places[:, :1], method, enough)[0]]
        allowed = (found[:, :, None] != given[:, None, :]).all(axis=2)
        answers = zip(block.tolist(), found[np.arange(len(block)), allowed.argmax(axis=1)].tolist(), strict=True)
        return allowed.any(axis=1) & [answer in choices[analogies.questions[place][3]] for place, answer in answers]

    asked = (questions >= 0).all(axis=1)
    correct = np.zeros_like(asked)
    if asked.any():
        parts = blocks(np.flatnonzero(asked), candidates.at_a_time(1))
        correct[asked] = np.concatenate(list(on_all_cores(is_right, parts, threads)))
    else:
        _note_uncovered("analogy", analogies.questions, questions, vectors.words[:limit])

    def tallies(labels: Sequence[str]) -> dict[str, Tally]:
        numbers = {label: number for number, label in enumerate(dict.fromkeys(labels))}
        groups = np.array([numbers[label] for label in labels])
        counts = np.array([np.bincount(groups, weights) for weights in (correct, asked, None)], int)
        return {label: Tally(*counts[:, number].tolist()) for label, number in numbers.items()}

    kind = {name: "syntactic" if name.lower().startswith("gram") else "semantic" for name in set(analogies.sections)}
    kinds = tallies([kind[name] for name in analogies.sections])
    kinds = kinds if "syntactic" in kinds else {}
    sections = {name: tally for name, tally in tallies(analogies.sections).items() if name}
    return AnalogyScore(int(correct.sum()), int(asked.sum()), len(questions), sections, kinds)


def ranks(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """Ranks from 1. Equal values share the mean of their ranks."""
    _, group, sizes = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(sizes) - (sizes - 1) / 2)[group]


def correlation(x: NDArray[np.float64], y: NDArray[np.float64]) -> float | None:
    return float(np.corrcoef(x, y)[0, 1]) if len(x) > 1 and np.ptp(x) and np.ptp(y) else None


def score_pairs(vectors: Vectors, sets: Sequence[Pairs]) -> dict[str, PairScore]:
    """How well cosines follow each set's ratings, over the pairs whose words are both known."""
    index = _first_rows(list(map(fold, vectors.words))) if sets else {}
    scores = {}
    for pairs in sets:
        rows = _rows(index, pairs.words)
        known = (rows >= 0).all(axis=1)
        if not known.any():
            _note_uncovered(f"pair of {pairs.name}", pairs.words, rows, vectors.words)
        first, second = (unit(vectors.matrix[column]) for column in rows[known].T)
        cosines, ratings = np.vecdot(first, second).astype(np.float64), np.array(pairs.ratings)[known]
        spearman = correlation(ranks(cosines), ranks(ratings))
        scores[pairs.name] = PairScore(spearman, correlation(cosines, ratings), len(cosines), len(rows))
    return scores
