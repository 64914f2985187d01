"""A document's vector: the mean of its words' vectors, in which frequent words weigh less."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from w2vcli.base.jit import kernel
from w2vcli.base.machine import require_memory
from w2vcli.corpus.lexicon import BATCH, Lexicon
from w2vcli.vectors.queries import Floats, blocks
from w2vcli.vectors.vectors import Vectors

HALF_WEIGHT_SHARE = 0.003  # a word with this share of the training text weighs a half
ZIPF = 0.1  # in prose, the word of rank r is about ZIPF / r of the tokens
ZIPF_WORDS = 1000  # in a shorter list, ranks say too little
STEP = 1 << 15  # ids


class WordTable(NamedTuple):
    """The vectors of a corpus's words, gathered so that they lie together."""

    places: NDArray[np.int32]  # in the other two, for each id of the lexicon; -1 for an unknown word
    rows: Floats
    weights: NDArray[np.float64]


def word_weights(vectors: Vectors) -> NDArray[np.float64]:
    """Smooth inverse frequency. A file with no counts is taken to list the most frequent words first, as most do."""
    if vectors.counts is not None:
        shares = vectors.counts / vectors.counts.sum()
    else:
        shares = (len(vectors) >= ZIPF_WORDS) * ZIPF / np.arange(1, len(vectors) + 1)
    return HALF_WEIGHT_SHARE / (HALF_WEIGHT_SHARE + shares)


def word_table(vectors: Vectors, lexicon: Lexicon, weighted: bool) -> WordTable:
    """With subwords, a word that has no row gets the vector of its n-grams, and the weight of a rare word."""
    rows = vectors.rows(chain.from_iterable(lexicon.batches()))
    rows[0] = -1  # the end of a document, even where the empty word has a vector
    known = np.flatnonzero(rows >= 0)
    unseen = np.flatnonzero(rows < 0)[1:] if vectors.subwords else known[:0]
    size = len(known) + len(unseen)
    require_memory(4 * size * vectors.dim, "A vector for each distinct word", "Embed the text in parts.")
    table = WordTable(np.full(lexicon.size, -1, np.int32), np.empty((size, vectors.dim), np.float32), np.ones(size))
    table.places[np.append(known, unseen)] = np.arange(size)
    for ids in blocks(known, BATCH):
        table.rows[table.places[ids]] = vectors.matrix[rows[ids]]
    if weighted:
        table.weights[: len(known)] = word_weights(vectors)[rows[known]]
    for ids in blocks(unseen, BATCH):
        assert vectors.subwords
        sums, counts = vectors.subwords.sums(lexicon.words(ids))
        table.rows[table.places[ids]] = sums / np.maximum(counts, 1)
        table.places[ids[counts[:, 0] == 0]] = -1
    return table


@kernel
def _average(ids: NDArray[np.int32], table: WordTable, total: NDArray[np.float64], means: Floats) -> None:
    """Write a row of `means` at each 0. `total` is the sum so far of the open document, and then its weight."""
    dim, done = means.shape[1], 0
    for word in ids:
        if word == 0:
            scale = 1 / total[dim] if total[dim] else 0.0
            for lane in range(dim):
                means[done, lane] = total[lane] * scale
            total[:] = 0
            done += 1
            continue
        place = table.places[word]
        if place >= 0:
            row, weight = table.rows[place], table.weights[place]
            for lane in range(dim):
                total[lane] += weight * row[lane]
            total[dim] += weight


def averages(chunks: Iterable[NDArray[np.int32]], table: WordTable) -> Iterator[Floats]:
    """The documents' vectors, some at a time. One with no known word gets zeros. Where chunks end changes nothing."""
    dim = table.rows.shape[1]
    total = np.zeros(dim + 1)
    for chunk in chunks:
        for start in range(0, len(chunk), STEP):
            ids = chunk[start : start + STEP]
            means = np.empty((len(ids) - np.count_nonzero(ids), dim), np.float32)
            _average(ids, table, total, means)
            yield means
