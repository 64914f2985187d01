"""Joining words that go together, such as new_york. The corpus is read once, and each pass works on its word ids."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import numpy as np
from numpy.typing import NDArray

from w2vcli.base.errors import SettingsError
from w2vcli.base.files import PathLike, check_output
from w2vcli.base.machine import require_memory
from w2vcli.base.progress import OnProgress, Progress, ignore_progress
from w2vcli.base.reading import PHRASE_JOINER, PHRASE_THRESHOLDS, Reading
from w2vcli.base.settings import MAX_TOKEN_BYTES
from w2vcli.base.streams import open_output
from w2vcli.corpus import Source, corpus_files
from w2vcli.corpus.bigrams import add_pairs, join_pairs, list_pairs, spell
from w2vcli.corpus.lexicon import Lexicon
from w2vcli.corpus.reader import scan_corpus
from w2vcli.corpus.splitting import tally
from w2vcli.corpus.store import IdStore
from w2vcli.vectors.vocabulary import most_frequent

MAX_PASSES = 20
_ROWS_AT_ONCE = 1 << 18


@dataclass(frozen=True)
class Phrase:
    text: str
    count: int  # how often it was joined; a later pass may have made some of these part of a longer phrase
    score: float
    found_in: int  # the pass, from 1


@dataclass(frozen=True)
class Phrasing:
    phrases: list[Phrase]  # the most often joined first
    tokens_read: int
    tokens_written: int


class _Pairs:
    """A number for each pair of word ids."""

    def __init__(self) -> None:
        self.table = np.zeros((1, 2), np.int64)
        self.size = 0

    def add(self, keys: NDArray[np.int64], amounts: NDArray[np.int64]) -> None:
        if (needed := (self.size + len(keys)) * 3 // 2) >= len(self.table):
            require_memory(16 << needed.bit_length(), "Counting word pairs", "Raise --min-count, or set --max-vocab.")
            larger = np.zeros((1 << needed.bit_length(), 2), np.int64)
            for old_keys, numbers in self.items():
                add_pairs(old_keys, numbers, larger)
            self.table = larger
        self.size += add_pairs(keys, amounts, self.table)

    def items(self, at_least: int = 1) -> Iterator[tuple[NDArray[np.int64], NDArray[np.int64]]]:
        for start in range(0, len(self.table), _ROWS_AT_ONCE):
            keys, numbers = self.table[start : start + _ROWS_AT_ONCE].T
            rows = np.flatnonzero(numbers >= at_least)
            yield keys[rows], numbers[rows]


def _scores(score: str, pair: NDArray, first: NDArray, second: NDArray, total: int, min_count: int) -> NDArray:
    lift = total / first / second
    if score == "npmi":
        return np.log(pair * lift) / np.log(total / pair)
    return (pair - min_count) * lift


class _Text:
    """A corpus as ids, with every word and every line kept."""

    def __init__(self, lexicon: Lexicon, store: IdStore, reading: Reading, on_progress: OnProgress) -> None:
        self.lexicon, self.store, self.reading, self.on_progress = lexicon, store, reading, on_progress

    def _chunks(self, stage: str) -> Iterator[NDArray[np.int32]]:
        done = 0
        for ids in self.store.chunks():
            yield ids
            done += len(ids)
            self.on_progress(Progress(stage, done, self.store.size, "tokens"))

    def find(self, score: str, threshold: float, stage: str) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
        """The keys of the pairs that score above the threshold, in order, and their scores."""
        counts, least = self.lexicon.counts, max(self.reading.min_count, 1)
        total = int(counts[1:].sum())
        joinable = np.zeros(len(counts), bool)
        joinable[1 + most_frequent(counts[1:], least, self.reading.max_vocab)] = True
        if score == "word2phrase":  # no pair scores above total / count, so the commonest words need no counting
            joinable &= counts * threshold <= total
        pairs, previous = _Pairs(), 0
        for ids in self._chunks(stage):
            keys = np.empty(len(ids), np.int64)
            found = list_pairs(ids, previous, joinable, keys)
            pairs.add(keys[:found], np.ones(found, np.int64))
            previous = int(ids[-1])
        keys, seen = map(np.concatenate, zip(*pairs.items(least), strict=True))
        scores = _scores(score, seen, counts[keys >> 32], counts[keys & 0xFFFFFFFF], total, self.reading.min_count)
        chosen = np.flatnonzero(scores > threshold)
        chosen = chosen[np.argsort(keys[chosen])]
        return keys[chosen], scores[chosen]

    def join(self, keys: NDArray[np.int64], joiner: str) -> tuple[list[str], list[int]]:
        """Replace these pairs, and give the spelling of each and how often it was joined."""
        halves = zip(self.lexicon.words(keys >> 32), self.lexicon.words(keys & 0xFFFFFFFF), strict=True)
        texts = list(map(joiner.join, halves))
        readable = np.flatnonzero([len(text.encode()) <= MAX_TOKEN_BYTES for text in texts])
        pairs = _Pairs()
        pairs.add(keys[readable], readable + 1)
        phrase_ids = self.lexicon.add_words(["", *texts])
        uses, counts, held = np.zeros(len(phrase_ids), np.int64), self.lexicon.counts, 0
        counts[:] = 0

        def join_chunk(ids: NDArray[np.int32]) -> NDArray[np.int32]:
            nonlocal held
            joined = np.empty(len(ids) + 1, np.int32)
            size, held = join_pairs(ids, held, pairs.table, phrase_ids, uses, joined)
            tally(joined[:size], counts)
            return joined[:size]

        self.store.rewrite(join_chunk)
        return texts, uses[1:].tolist()

    def write(self, file: IO[bytes]) -> None:
        """Write the text so that the same --delimiter, or none, reads it back."""
        lexicon, mark = self.lexicon, self.reading.delimiter
        if mark:
            fields = [lexicon.add_words([_quoted(word, mark) for word in batch]) for batch in lexicon.batches()]
            self.store.rewrite(np.concatenate(fields).take)
        sizes, last = np.diff(lexicon.offsets), np.zeros(0, np.int32)
        for ids in self._chunks("writing"):
            ids, last = np.append(last, ids), ids[-1:].copy()
            text = np.empty(sizes.take(ids).sum(), np.uint8)
            size = spell(ids, lexicon.spellings, lexicon.offsets, text)
            file.write(text[:size].tobytes().replace(b"\0", (mark or " ").encode()))
        file.write(b"\n")


def _quoted(word: str, delimiter: str) -> str:
    return '"' + word.replace('"', '""') + '"' if delimiter in word or word.startswith('"') else word


def _check(score: str, thresholds: Sequence[float], passes: int, joiner: str, reading: Reading) -> None:
    if score not in PHRASE_THRESHOLDS:
        raise SettingsError(f"--score must be {' or '.join(PHRASE_THRESHOLDS)}, not {score!r}.")
    if not 1 <= passes <= MAX_PASSES:
        raise SettingsError(f"--passes must be from 1 to {MAX_PASSES}, not {passes}.")
    if len(thresholds) > passes:
        raise SettingsError(f"There are {len(thresholds)} thresholds for --passes {passes}. Give at most one a pass.")
    low, high, allowed = (-1, 1, "from -1 to under 1") if score == "npmi" else (0, math.inf, "at least 0")
    for threshold in thresholds:
        if not low <= threshold < high:
            raise SettingsError(f"With --score {score}, --threshold must be {allowed}, not {threshold:g}.")
    if not joiner.isprintable() or (reading.delimiter or " ") in joiner:
        raise SettingsError(f"--joiner {joiner!r} would part a phrase again when it is read. Choose another.")


def join_phrases(
    source: Source,
    output: PathLike,
    reading: Reading,
    *,
    threads: int,
    score: str = "word2phrase",
    thresholds: Sequence[float] = (),
    passes: int | None = None,
    joiner: str = PHRASE_JOINER,
    on_progress: OnProgress = ignore_progress,
) -> Phrasing:
    """Write the tokens of a corpus, line for line, with the pairs that score above a threshold joined.

    Each pass takes the next threshold, or the last again. Rare words are written too: `min_count` and `max_vocab`
    only say which words and pairs may be joined.
    """
    passes = max(len(thresholds), 1) if passes is None else passes
    _check(score, thresholds, passes, joiner, reading)
    output, thresholds = Path(output), thresholds or [PHRASE_THRESHOLDS[score]]
    check_output(output, corpus_files(source))
    with IdStore(output) as store:
        scan = scan_corpus(source, reading, threads, store.append, on_progress, blank_lines=True)
        store.rewrite(scan.word_ids.take)
        text, phrases = _Text(scan.lexicon, store, reading, on_progress), []
        for number in range(1, passes + 1):
            keys, scores = text.find(score, thresholds[min(number, len(thresholds)) - 1], f"pass {number}")
            found = zip(*text.join(keys, joiner), scores.tolist(), strict=True)
            phrases += [Phrase(spelling, uses, value, number) for spelling, uses, value in found if uses]
        written = int(scan.lexicon.counts[1:].sum())
        with open_output(output) as file:
            text.write(file)
    return Phrasing(sorted(phrases, key=lambda phrase: -phrase.count), scan.tokens, written)
