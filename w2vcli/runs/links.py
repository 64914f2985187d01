"""Scoring vectors on edges that training never saw, beside what plain counting achieves.

For a search: `rest, held = graph.hold_out(HELD_OUT)`, train on `walk_graph(rest, ...)`, and with
`links = draw_links(rest, held)`, call `score_vectors(vectors, links[half])` and `score_baselines(links[half])`, all of
`evaluation/links.py`.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from w2vcli.base.errors import W2VError
from w2vcli.base.graph import Graph
from w2vcli.base.machine import choose_threads
from w2vcli.base.progress import OnProgress, Progress, ignore_progress, log
from w2vcli.base.reading import Reading
from w2vcli.base.walking import Walking
from w2vcli.corpus.graphs import read_graph, walk_graph
from w2vcli.evaluation.links import HELD_OUT, draw_links, score_baselines, score_vectors
from w2vcli.training.trainer import Trainer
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


def _retrained(model: Model, graph: Graph, threads: int, on_progress: OnProgress) -> Vectors:
    log.info("The model has seen the edges to be predicted. Scoring one with its settings that has not.")
    walking = model.reading.walking or Walking()
    corpus = walk_graph(graph, walking, seed=model.settings.seed, threads=threads, on_progress=on_progress)
    trainer = Trainer(corpus, model.settings, model.reading, threads=threads)
    for result in trainer.slices():
        on_progress(Progress("training", result.done, trainer.total, "tokens", result.loss, result.epoch))
    return Vectors.of(trainer.model)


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
    given = {name: options.pop(name) for name in options.keys() & vars(Walking()).keys()}
    walking = replace(model.reading.walking or Walking(), **given)
    reading = replace(model.reading if model.reading.walking else Reading(), **options)

    def read(source: Any, how: Walking) -> Graph:
        return read_graph(source, how, reading, threads=threads, on_progress=on_progress)

    graph, retrain = read(edges if trained_on is None else trained_on, walking), False
    if trained_on is not None:
        held = _edges_within(read(edges, replace(walking, directed=graph.directed, weighted=None, weight=None)), graph)
        known = graph.hold_out(walking.hold_out)[0] if walking.hold_out else graph
        if (seen := known.has_arcs(held)).any():
            log.info(f"Leaving out {seen.sum():,} of the {len(held):,} edges, because training saw them.")
        graph, held = known, held[~seen]
    elif walking.hold_out:
        graph, held = graph.hold_out(walking.hold_out)
    elif retrain := _was_trained_on(model, graph, threads):
        graph, held = graph.hold_out(HELD_OUT)
    else:
        held = _edges_within(graph, graph)
        log.info("Taking it that training saw none of these edges. To be fair to the baselines, add --trained-on.")
    links = draw_links(graph, held, vectors.words)
    scored = _retrained(model, graph, threads, on_progress) if retrain else vectors
    return LinkReport(int(links.truth.sum()), retrain, score_vectors(scored, links), score_baselines(links))
