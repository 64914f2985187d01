"""From any source of edges to a `Graph`."""

from typing import Any

import numpy as np

from w2vcli.base.errors import W2VError
from w2vcli.base.graph import Graph
from w2vcli.base.progress import OnProgress, Progress, ignore_progress, log
from w2vcli.base.reading import Reading
from w2vcli.base.streams import display_name
from w2vcli.base.tokens import trimmed
from w2vcli.base.walking import Walking
from w2vcli.corpus.graphs.building import build_graph
from w2vcli.corpus.graphs.files import EdgeFiles
from w2vcli.corpus.graphs.objects import is_networkx, is_scipy, object_edges
from w2vcli.corpus.lexicon import Lexicon
from w2vcli.corpus.sources import file_names
from w2vcli.corpus.texts import stored_sizes


def is_graph(source: Any) -> bool:
    """Whether this can only be a graph, and never a corpus of token lists."""
    return is_networkx(source) or is_scipy(source)


def read_graph(
    source: Any,
    walking: Walking | None = None,
    reading: Reading | None = None,
    *,
    threads: int = 1,
    on_progress: OnProgress = ignore_progress,
) -> Graph:
    """Read paths, an array or list of edges, a frame, a SciPy matrix or a NetworkX graph, once and whole.

    Of `reading`, only the encoding, the delimiter, `replace_invalid`, `lowercase` and `normalize` count. Nodes are
    numbered as they first appear. A repeated edge is one edge, and its weights add up.
    """
    walking, reading = walking or Walking(), reading or Reading()
    if files := file_names(source):
        sizes, done = stored_sizes(files), 0
        total = None if None in sizes else sum(filter(None, sizes))

        def on_read(amount: int) -> None:
            nonlocal done
            done += amount
            on_progress(Progress("reading", done, total, "bytes"))

        reader = EdgeFiles(walking, reading, threads, on_read)
        lexicon, parts = reader.lexicon, [part for path in files for part in reader.read(path)]
    else:
        lexicon, *parts = object_edges(source, walking)
    respelt = Lexicon()
    nodes = np.concatenate([respelt.add_words(reading.respell(map(trimmed, batch))) for batch in lexicon.batches()])
    directed = walking.directed if walking.directed is not None else is_networkx(source) and source.is_directed()
    graph = build_graph(respelt.words(np.arange(1, respelt.size)), nodes - 1, parts, directed)
    if not len(graph.targets):
        raise W2VError(
            f"There are no edges in {display_name(files[0]) if len(files) == 1 else 'the graph'}. An edge is a line "
            "with two names, parted by spaces, a tab, a comma or --delimiter, and no weight of 0."
        )
    if not graph.degrees.all() and len(lone := np.flatnonzero(graph.degrees + graph.in_degrees == 0)):
        log.info(f"Nodes that have no edge, and so learn nothing: {len(lone):,}, such as {graph.names[lone[0]]!r}.")
    return graph
