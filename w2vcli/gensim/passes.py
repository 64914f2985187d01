"""One pass over a corpus of gensim's, which both counts its keys and keeps it as numbers."""

import os
from collections import defaultdict
from collections.abc import Container, Hashable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, count, repeat
from pathlib import Path
from typing import Any

import numpy as np
from gensim.models.word2vec import MAX_WORDS_IN_BATCH, LineSentence, PathLineSentences, Text8Corpus
from numpy.typing import NDArray

from w2vcli.base.files import PathLike
from w2vcli.base.progress import ignore_progress
from w2vcli.base.reading import Reading
from w2vcli.corpus.hashing import PADDING
from w2vcli.corpus.lexicon import Lexicon, spans_of
from w2vcli.corpus.reader import scan_corpus
from w2vcli.corpus.splitting import DROPPED, LINE_END, renumber, tally
from w2vcli.corpus.store import IdStore

BATCH = 1 << 13  # tokens. With many more, their objects leave the cache before they are looked up
AS_IT_IS = Reading(plain=True, join_lines=False, normalize=False)

_END = object()
_PLAIN = {list, tuple, np.ndarray}


@dataclass(frozen=True, eq=False)
class Pass:
    """`ids` has n for keys[n − 1], and 0 after each sentence."""

    keys: list[Hashable]  # in order of first appearance
    ids: NDArray[np.int32]
    sentences: int
    words: int
    longest: int  # sentence

    def counts(self) -> NDArray[np.int64]:
        counts = np.zeros(len(self.keys) + 1, np.int64)
        tally(self.ids, counts)
        return counts[1:]

    def encode(self, index: Mapping[Hashable, int], words: int) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
        """The tokens for training, and the counts in them of a vocabulary's `words`. This uses `ids` up."""
        rows = np.fromiter(map(index.get, self.keys, repeat(DROPPED)), np.int32, len(self.keys))
        counts = np.zeros(words, np.int64)
        np.add.at(counts, rows[rows >= 0], self.counts()[rows >= 0])
        return self.ids[: renumber(self.ids, np.insert(rows, 0, LINE_END), LINE_END)], counts


def is_fixed(corpus: Any) -> bool:
    """Whether every pass gives the same sentences, as long as no callback changes them."""
    if type(corpus) in _PLAIN:
        return set(map(type, corpus)) <= _PLAIN
    return isinstance(corpus, Path) or type(corpus) in (LineSentence, PathLineSentences, Text8Corpus)


class Numbering:
    """Numbers keys by first appearance: with a `Lexicon` while all are text, and from then on with a slower dict."""

    def __init__(self) -> None:
        self._lexicon = Lexicon()
        self._dict: dict[Hashable, int] = {}

    def keys(self) -> list[Hashable]:
        return list(self._dict or chain.from_iterable(self._lexicon.batches()))[1:]

    def __call__(self, tokens: list[Any], ends: list[int]) -> NDArray[np.int32]:
        """At each of `ends`, the last token among them, `tokens` has "", which gets 0."""
        if not self._dict:
            with suppress(TypeError, UnicodeEncodeError):
                text, spans = spans_of(tokens)
                has_zero_byte = spans[-1, 1] != len(text) - PADDING
                empty = np.count_nonzero(spans[:, 0] == spans[:, 1])
                if type(tokens[0]) is str and not has_zero_byte and empty == len(ends):
                    return self._lexicon.add(text, spans)
            numbers = count()
            self._dict = defaultdict(numbers.__next__, zip([_END, *self.keys()], numbers, strict=False))
        for end in ends:
            tokens[end] = _END
        return np.fromiter(map(self._dict.__getitem__, tokens), np.int32, len(tokens))


def read_sentences(sentences: Iterable[Any], only: Container[Hashable] | None = None) -> Pass:
    """A key is anything hashable, as in gensim. With `only`, others are passed over, and take no memory."""
    numbering = Numbering()
    held: list[Hashable] = []
    ends: list[int] = []
    seen = words = longest = 0
    with IdStore(None) as store:
        for sentence in sentences:
            length = len(sentence)
            seen, words, longest = seen + 1, words + length, length if length > longest else longest
            held.extend(sentence if only is None else filter(only.__contains__, sentence))
            ends.append(len(held))
            held.append("")
            if len(held) >= BATCH:
                store.append(numbering(held, ends))
                held, ends = [], []
        if held:
            store.append(numbering(held, ends))
        return Pass(numbering.keys(), store.array(), seen, words, longest)


def read_file(path: PathLike, threads: int) -> Pass:
    """A long line counts as several sentences, as `LineSentence` would cut it."""
    with IdStore(None) as store:
        scan = scan_corpus([], AS_IT_IS, threads, store.append, ignore_progress, files=[os.path.realpath(path)])
        sentences = longest = 0
        for lengths in _line_lengths(store.chunks()):
            sentences += int(np.sum(-(-lengths // MAX_WORDS_IN_BATCH)))
            longest = int(lengths.max(initial=longest))
        keys: list[Hashable] = list(chain.from_iterable(scan.lexicon.batches()))
        return Pass(keys[1:], store.array(), sentences, scan.tokens, longest)


def _line_lengths(chunks: Iterable[NDArray[np.int32]]) -> Iterator[NDArray[np.intp]]:
    last_end = -1  # from the start of the chunk
    for ids in chunks:
        ends = np.append(last_end, np.flatnonzero(ids == 0))
        yield np.diff(ends) - 1
        last_end = ends[-1] - len(ids)
