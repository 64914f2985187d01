"""Scoring vectors on edges that training never saw, beside what plain counting achieves."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from w2vcli.base.errors import W2VError
from w2vcli.base.graph import Graph
from w2vcli.base.machine import choose_threads
from w2vcli.base.options import require_known
from w2vcli.base.progress import OnProgress, ignore_progress, log
from w2vcli.base.reading import Reading
from w2vcli.base.walking import Walking
from w2vcli.corpus.graphs import read_graph, walk_graph
from w2vcli.evaluation.links import HELD_OUT, draw_links, score_baselines, score_vectors
from w2vcli.runs.sessions import train_like
from w2vcli.vectors.model import Model
from w2vcli.vectors.vectors import Vectors


@dataclass(frozen=True)
class LinkReport:
    edges: int  # that were asked about, beside as many pairs that are none
    retrained: bool  # without them, since the model had seen them
    auc: dict[str, float]  # by "model" (if it has output vectors), "cosine" and "products"
    baselines: dict[str, float]


def _was_trained_on(model: Model, graph: Graph, threads: int) -> bool:
    """Whether walking this graph again gives the model's counts. On other nodes it can't."""
    if not (walking := model.reading.walking) or set(graph.names) != set(model.vocabulary.words):
        return False
    again = walk_graph(graph, walking, seed=model.settings.seed, threads=threads).vocabulary
    if again.words != model.vocabulary.words or not np.array_equal(again.counts, model.vocabulary.counts):
        raise W2VError(
            "These edges join the model's nodes, but are not the list that it was trained on. If they were held out, "
            "name that list with --trained-on. If not, train on them afresh."
        )
    return True


def _edges_within(asked: Graph, graph: Graph) -> NDArray[np.int32]:
    """The edges of one graph, in the numbers that their nodes have in another. Other nodes' edges are left out."""
    numbers = {name: node for node, name in enumerate(graph.names)}
    nodes = np.array([numbers.get(name, -1) for name in asked.names], np.int32)
    edges = nodes[asked.split(lambda pairs: np.ones(len(pairs), bool))[1]]
    return edges[(edges >= 0).all(axis=1)]


def score_edges(
    vectors: Vectors,
    edges: Any,
    *,
    trained_on: Any = None,
    threads: int | None = None,
    on_progress: OnProgress = ignore_progress,
    **options: Any,
) -> LinkReport:
    """Score link prediction on `edges`, which is anything that training takes as a graph.

    If they are what the model was trained on, some are held out: those that `hold_out` kept from it or, without that,
    a tenth, and then a model with the same settings is trained on the rest. Otherwise they are all to be predicted,
    and `trained_on` is the graph for the baselines. `options` are the fields of `Walking` and `Reading` that say how
    edges are read, where that is not as in training.
    """
    model, threads = vectors.as_model(), choose_threads(threads)
    require_known(options, vars(Walking()) | vars(Reading()), "score_edges")
    given = {name: options.pop(name) for name in options.keys() & vars(Walking()).keys()}
    trained = model.reading.walking
    walking, reading = (
        replace(trained or Walking(), **given),
        replace(model.reading if trained else Reading(), **options),
    )

    def read(source: Any, how: Walking) -> Graph:
        return read_graph(source, how, reading, threads=threads, on_progress=on_progress)

    graph, retrain = read(edges if trained_on is None else trained_on, walking), False
    if trained_on is not None:
        asked = read(edges, replace(walking, directed=graph.directed, weighted=False, weight=None))
        held = _edges_within(asked, graph)
        known = graph.hold_out(walking.hold_out)[0] if walking.hold_out else graph
        if (seen := known.has_arcs(held)).any():
            log.info(f"Leaving out {seen.sum():,} of the {len(held):,} edges, because training saw them.")
        graph, held = known, held[~seen]
    elif walking.hold_out and walking.hold_out == (trained or walking).hold_out:
        graph, held = graph.hold_out(walking.hold_out)
    elif retrain := _was_trained_on(model, graph, threads):
        graph, held = graph.hold_out(walking.hold_out or HELD_OUT)
    else:
        held = _edges_within(graph, graph)
        log.info("This is a prediction only if training saw none of these edges. Name those it saw with --trained-on.")
    links = draw_links(graph, held, vectors.words)
    if retrain:
        log.info("The model has seen the edges to be predicted. Scoring one with its settings that has not.")
        corpus = walk_graph(graph, replace(walking, hold_out=0.0), seed=model.settings.seed, threads=threads)
        vectors = train_like(model, corpus, threads, on_progress)
    return LinkReport(int(links.truth.sum()), retrain, score_vectors(vectors, links), score_baselines(links))
