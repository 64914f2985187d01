"""A graph's random walks as a corpus: a walk is a line, and a node a word."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path

import numpy as np
import xxhash
from numpy.typing import NDArray

from w2vcli.base.graph import Graph
from w2vcli.base.jit.random import fill_bits, skip
from w2vcli.base.progress import OnProgress, Progress, ignore_progress, log
from w2vcli.base.reading import Reading
from w2vcli.base.threads import in_order
from w2vcli.base.walking import Walking
from w2vcli.corpus.graphs.steps import Arcs, walk
from w2vcli.corpus.lexicon import Lexicon
from w2vcli.corpus.reader import Corpus, Scan, choose_words
from w2vcli.corpus.splitting import renumber, tally
from w2vcli.corpus.store import STEP, IdStore
from w2vcli.vectors.vocabulary import Vocabulary


def _origins(nodes: int, walking: Walking, seed: int) -> Iterator[tuple[NDArray[np.int64], int]]:
    """Batches of first nodes, each with its key. Every round starts once from each node, in a new order."""
    keys = np.empty(2, np.int64)
    fill_bits(seed, keys)
    order_key, walk_key = keys.tolist()
    size = STEP // (walking.walk_length + 1) + 1
    together = size // nodes + 1  # rounds, so that a small graph too has full batches
    for done in range(0, walking.walks, together):
        places = np.empty((min(together, walking.walks - done), nodes), np.int64)
        fill_bits(skip(order_key, done * nodes), places.ravel())
        order = places.argsort(axis=1).ravel()
        for first in range(0, len(order), size):
            yield order[first : first + size], skip(walk_key, done * nodes + first)


def walk_graph(
    graph: Graph,
    walking: Walking,
    *,
    seed: int,
    threads: int,
    files: Sequence[str] = (),
    known: Vocabulary | None = None,
    spill_near: Path | None = None,
    on_progress: OnProgress = ignore_progress,
) -> Corpus:
    """The walks, which are the same on any number of threads. Every node is a word, however rare.

    None uses the edges of `walking.hold_out`. `files` are for the summary; `known` and `spill_near` are as for
    `read_corpus`.
    """
    if walking.hold_out:
        graph, held = graph.hold_out(walking.hold_out)
        log.info(f"Holding out {len(held):,} edges.")
    arcs, lexicon, digest = Arcs.of(graph, walking.q), Lexicon(), xxhash.xxh3_128()
    lexicon.add_words(graph.names)
    digest.update(lexicon.spellings.data)

    def walks_from(batch: tuple[NDArray[np.int64], int]) -> NDArray[np.int32]:
        origins, key = batch
        ids = np.zeros(len(origins) * (walking.walk_length + 1), np.int32)
        return ids[: walk(arcs, origins, walking.walk_length, walking.p, walking.q, key, ids)]

    batches = in_order(walks_from, _origins(len(graph.names), walking, seed), threads)
    with IdStore(spill_near) as store, closing(batches):
        for ids in batches:
            tally(ids, lexicon.counts)
            digest.update(ids.data)
            store.append(ids)
            on_progress(Progress("walking", int(lexicon.counts[0]), walking.walks * len(graph.names), "walks"))
        tokens, word_ids = int(lexicon.counts[1:].sum()), np.arange(lexicon.size, dtype=np.int32)
        scan = Scan(lexicon, word_ids, tokens, digest.hexdigest(), list(files), 0)
        counts, new_ids = choose_words(scan, Reading(min_count=1), None, known)
        store.rewrite(lambda ids: ids[: renumber(ids, new_ids, 0)])
        return Corpus(**vars(counts), tokens=store.array())
