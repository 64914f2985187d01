"""One pass over a corpus of gensim's, which both counts its keys and keeps it as numbers."""

import os
from collections import defaultdict
from collections.abc import Container, Hashable, Iterable, Iterator, Mapping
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


def read_sentences(sentences: Iterable[Any], only: Container[Hashable] | None = None) -> Pass:
    """A key is anything hashable, and a dict tells keys apart, as in gensim. Our tokeniser would make text of them."""
    numbers = defaultdict(count(1).__next__, {_END: 0})
    held: list[Hashable] = []
    seen = words = longest = 0
    with IdStore(None) as store:

        def flush() -> None:
            store.append(np.fromiter(map(numbers.__getitem__, held), np.int32, len(held)))
            held.clear()

        for sentence in sentences:
            length = len(sentence)
            seen, words, longest = seen + 1, words + length, length if length > longest else longest
            held.extend(sentence if only is None else filter(only.__contains__, sentence))
            held.append(_END)
            if len(held) >= BATCH:
                flush()
        flush()
        return Pass(list(numbers)[1:], store.array(), seen, words, longest)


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
