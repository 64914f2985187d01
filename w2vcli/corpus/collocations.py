"""Finding and joining the words that go together, such as new_york. Each pass works on the word ids of a corpus."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from w2vcli.base.errors import SettingsError, W2VError
from w2vcli.base.phrases import JOINER, MAX_CONNECTORS, MAX_PASSES, THRESHOLDS, Phrase, Phrases, connector_words
from w2vcli.base.progress import OnProgress, Progress
from w2vcli.base.reading import Reading
from w2vcli.base.settings import MAX_TOKEN_BYTES
from w2vcli.corpus.bigrams import Roles, join_pairs, list_pairs
from w2vcli.corpus.lexicon import Lexicon
from w2vcli.corpus.splitting import tally
from w2vcli.corpus.store import IdStore
from w2vcli.corpus.tallies import Tally
from w2vcli.vectors.vocabulary import most_frequent

_NO_IDS = np.zeros(0, np.int32)
_FEWER = "Raise --min-count, or set --max-vocab."


@dataclass(frozen=True)
class Search:
    """How phrases are found. Each pass takes the next threshold, or the last again."""

    score: str = "word2phrase"
    thresholds: Sequence[float] = ()
    passes: int | None = None
    joiner: str = JOINER
    connectors: str | Iterable[str] | None = None

    @classmethod
    def of(cls, reading: Reading) -> "Search":
        thresholds = [] if reading.phrase_threshold is None else [reading.phrase_threshold]
        return cls(thresholds=thresholds, passes=reading.phrase_passes, connectors=reading.connectors)

    def __post_init__(self) -> None:
        if self.score not in THRESHOLDS:
            raise SettingsError(f"--score must be {' or '.join(THRESHOLDS)}, not {self.score!r}.")
        passes = self._passes
        if not 1 <= passes <= MAX_PASSES:
            raise SettingsError(f"--passes must be from 1 to {MAX_PASSES}, not {passes}.")
        if (given := len(self.thresholds)) > passes:
            raise SettingsError(f"There are {given} thresholds for --passes {passes}. Give at most one a pass.")
        low, high, allowed = (-1, 1, "from -1 to under 1") if self.score == "npmi" else (0, math.inf, "at least 0")
        for threshold in self.thresholds:
            if not low <= threshold < high:
                raise SettingsError(f"With --score {self.score}, --threshold must be {allowed}, not {threshold:g}.")

    @property
    def _passes(self) -> int:
        return max(len(self.thresholds), 1) if self.passes is None else self.passes

    def pass_thresholds(self) -> list[float]:
        given = list(self.thresholds) or [THRESHOLDS[self.score]]
        return given + given[-1:] * (self._passes - len(given))


def _scores(score: str, pair: NDArray, first: NDArray, second: NDArray, total: int, min_count: int) -> NDArray:
    lift = total / first / second
    if score == "npmi":
        return np.log(pair * lift) / np.log(total / pair)
    return (pair - min_count) * lift


class _Keys:
    """The keys of `bigrams.py`, to and from rows of ids: a first word, MAX_CONNECTORS connectors or 0s, a last word."""

    def __init__(self, lexicon: Lexicon, words: NDArray[np.integer], connectors: NDArray[np.integer]) -> None:
        self.ids = [np.append(0, words), *[np.append(0, connectors)] * MAX_CONNECTORS, np.append(0, words)]
        self.bases = [len(ids) for ids in self.ids]
        if math.prod(self.bases) >= 1 << 63:
            raise W2VError(f"{len(connectors):,} connectors are too many for {len(words):,} words. {_FEWER}")
        self.roles = Roles(np.zeros(lexicon.size, np.int32), *self.bases[:2])
        self.roles.of[words] = 1 + np.arange(len(words))
        self.roles.of[connectors] = -1 - np.arange(len(connectors))

    def rows(self, keys: NDArray[np.int64]) -> NDArray[np.int64]:
        digits = np.unravel_index(keys, self.bases)
        return np.column_stack([ids[digit] for ids, digit in zip(self.ids, digits, strict=True)])

    def keys(self, rows: NDArray[np.integer]) -> NDArray[np.int64]:
        return np.asarray(np.ravel_multi_index(tuple(abs(self.roles.of[rows]).T), self.bases), np.int64)


class IdText:
    """A corpus as the ids of a lexicon, with every word kept, and a 0 after each line."""

    def __init__(self, lexicon: Lexicon, store: IdStore, on_progress: OnProgress) -> None:
        self.lexicon, self.store, self.on_progress = lexicon, store, on_progress

    def chunks(self, stage: str) -> Iterator[NDArray[np.int32]]:
        done = 0
        for ids in self.store.chunks():
            yield ids
            done += len(ids)
            self.on_progress(Progress(stage, done, self.store.size, "tokens"))

    def join_phrases(self, reading: Reading, search: Search) -> Phrases:
        """Join those of `reading.use_phrases`, or else those that the search finds. Returns the ones that occur."""
        joined: list[Phrase] = []
        if (given := reading.use_phrases) is not None:
            for number in sorted({phrase.found_in for phrase in given}):
                joined += self._join([phrase for phrase in given if phrase.found_in == number])
            return Phrases(joined, given.tokenising, given.joiner)
        connectors = np.unique(
            self.lexicon.add_words(reading.respell(filter(None, connector_words(search.connectors))))
        )
        for number, threshold in enumerate(search.pass_thresholds(), 1):
            rows, scores = self._find(reading, search.score, threshold, connectors, f"phrases, pass {number}")
            spelt = iter(self.lexicon.words(rows.ravel()))
            found = (tuple(filter(None, words)) for words in zip(*[spelt] * rows.shape[1], strict=True))
            phrases = (
                Phrase(search.joiner.join(words), words, 0, score, number)
                for words, score in zip(found, scores.tolist(), strict=True)
            )
            joined += self._join([phrase for phrase in phrases if len(phrase.text.encode()) <= MAX_TOKEN_BYTES])
        return Phrases(joined, reading.tokenising, search.joiner)

    def _find(
        self, reading: Reading, score: str, threshold: float, connectors: NDArray[np.int32], stage: str
    ) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
        """The rows of the pairs that score above the threshold, and their scores."""
        counts, least = self.lexicon.counts, max(reading.min_count, 1)
        total = int(counts[1:].sum())
        words = np.setdiff1d(1 + most_frequent(counts[1:], least, reading.max_vocab), connectors)
        if score == "word2phrase":  # no pair scores above total / count, so the commonest words need no counting
            words = words[counts[words] * threshold <= total]
        code, pairs, held = _Keys(self.lexicon, words, connectors), Tally("Counting word pairs", _FEWER), _NO_IDS
        for ids in self.chunks(stage):
            ids = np.append(held, ids)
            found, done = list_pairs(ids, code.roles, keys := np.empty(len(ids), np.int64))
            pairs.add(keys[:found], np.ones(found, np.int64))
            held = ids[done:]
        keys, seen = map(np.concatenate, zip(*pairs.items(least), strict=True))
        last, first = code.ids[0][keys % code.bases[0]], code.ids[0][keys // math.prod(code.bases[1:])]
        scores = _scores(score, seen, counts[first], counts[last], total, reading.min_count)
        chosen = np.flatnonzero(scores > threshold)
        chosen = chosen[np.argsort(keys[chosen])]
        return code.rows(keys[chosen]), scores[chosen]

    def _join(self, phrases: list[Phrase]) -> list[Phrase]:
        """Make one pass. Returns the phrases that occur, with their counts."""
        if not phrases:
            return []
        width = MAX_CONNECTORS + 2
        padded = ((*words[:-1], *[""] * (width - len(words)), words[-1]) for _, words, *_ in phrases)
        rows = self.lexicon.add_words(list(chain.from_iterable(padded))).reshape(-1, width)
        phrase_ids = self.lexicon.add_words(["", *(phrase.text for phrase in phrases)])
        code = _Keys(self.lexicon, np.unique(rows[:, [0, -1]]), np.setdiff1d(rows[:, 1:-1], 0))
        keys, places = np.unique(code.keys(rows), return_index=True)
        (numbers := Tally("Joining phrases", _FEWER)).add(keys, places + 1)
        uses, counts, held = np.zeros(len(phrase_ids), np.int64), self.lexicon.counts, _NO_IDS
        counts[:] = 0

        def join_chunk(ids: NDArray[np.int32]) -> NDArray[np.int32]:
            nonlocal held
            ids = np.append(held, ids)
            size, done = join_pairs(ids, code.roles, numbers.table, phrase_ids, uses)
            held = ids[done:]
            tally(ids[:size], counts)
            return ids[:size]

        self.store.rewrite(join_chunk)
        return [phrase._replace(joins=n) for phrase, n in zip(phrases, uses[1:].tolist(), strict=True) if n]

    def in_order(self) -> tuple[Lexicon, NDArray[np.int32]]:
        """The lexicon that reading the joined text would give, and the id in it of each id here."""
        lexicon, new_ids = Lexicon(), np.full(self.lexicon.size, -1, np.int32)
        new_ids[0] = 0
        for ids in self.store.chunks():
            unseen, places = np.unique(ids[new_ids.take(ids) < 0], return_index=True)
            unseen = unseen[np.argsort(places)]
            new_ids[unseen] = lexicon.add_words(self.lexicon.words(unseen))
        lexicon.counts[new_ids[new_ids >= 0]] = self.lexicon.counts[new_ids >= 0]
        return lexicon, new_ids
