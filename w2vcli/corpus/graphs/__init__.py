"""Graphs as a corpus: `read_graph` makes a `Graph` of any list of edges, and `walk_graph` its random walks."""

from w2vcli.corpus.graphs.reader import is_graph, read_graph
from w2vcli.corpus.graphs.walks import walk_graph

__all__ = ["is_graph", "read_graph", "walk_graph"]
