"""Graphs as a corpus: any list of edges becomes a `Graph`, and random walks on it become word ids.

    graph = read_graph(source, walking, reading, threads=2)
    corpus = walk_graph(graph, walking, seed=settings.seed, threads=2, files=file_names(source))

`base/walking.py` has the options and `GRAPH_SETTINGS`, the defaults that a run on a graph should put under the user's.
A run that resumes needs the same `Walking` and seed; the corpus's digest changes with either. To search settings, read
the graph once, split it with `Graph.hold_out`, and walk the rest as often as needed.
"""

from w2vcli.corpus.graphs.reader import is_graph, read_graph
from w2vcli.corpus.graphs.walks import walk_graph

__all__ = ["is_graph", "read_graph", "walk_graph"]
