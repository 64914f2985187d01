"""Telling edges that training never saw from as many random pairs of nodes that are no edge."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from w2vcli.base.errors import W2VError
from w2vcli.base.graph import Graph
from w2vcli.evaluation.logistic import log_odds
from w2vcli.vectors.model import Model
from w2vcli.vectors.queries import unit
from w2vcli.vectors.recommending import FEWEST_ROWS, SCORES, model_scorer
from w2vcli.vectors.vectors import Vectors

HELD_OUT = 0.1  # of the edges
FEWEST_EDGES, MOST_EDGES = 8, 20_000
MOST_CELLS, EDGES_ANYWAY = 500_000_000, 1_000  # a probability takes a pass over all nodes, so large graphs get fewer
DRAWS = 20  # rounds of looking for pairs that are no edge


@dataclass(frozen=True, eq=False)
class Links:
    """Pairs of nodes to ask about. The edges come first, so a slice with a step holds as many edges as not."""

    graph: Graph  # that training and the baselines may know
    pairs: NDArray[np.integer]
    truth: NDArray[np.bool_]

    def __getitem__(self, part: slice) -> "Links":
        return replace(self, pairs=self.pairs[part], truth=self.truth[part])


def draw_links(graph: Graph, edges: NDArray[np.integer], words: Sequence[str] | None = None) -> Links:
    """Some of `edges` and as many pairs that are an edge neither there nor in `graph`, the same ones every time.

    Only nodes that have an edge in `graph` are asked about and, with `words`, only those among them.
    """
    random, size = np.random.default_rng(0), len(graph.names)
    usable = graph.degrees + graph.in_degrees > 0
    if words is not None:
        usable &= np.fromiter(map(set(words).__contains__, graph.names), bool)

    def keys(pairs: NDArray[np.integer]) -> NDArray[np.int64]:
        return (pairs if graph.directed else np.sort(pairs)) @ np.array([size, 1])

    true = edges[usable[edges].all(axis=1) & (edges[:, 0] != edges[:, 1])]
    true = true[random.permutation(len(true))[: np.clip(MOST_CELLS // size, EDGES_ANYWAY, MOST_EDGES)]]
    if len(true) < FEWEST_EDGES:
        raise W2VError(
            f"Only {len(true)} of the {len(edges):,} edges to predict join nodes that training knew, and scoring needs "
            f"{FEWEST_EDGES}. Give a larger graph, with its nodes named as in training."
        )
    false, taken = true[:0], np.sort(keys(edges))
    for _ in range(DRAWS):
        drawn = random.choice(np.flatnonzero(usable), (len(true) + 100, 2))
        held = taken.take(np.searchsorted(taken, keys(drawn)), mode="clip") == keys(drawn)
        false = np.concatenate([false, drawn[~held & ~graph.has_arcs(drawn) & (drawn[:, 0] != drawn[:, 1])]])
        if len(false) >= len(true):
            break
    if (count := min(len(true), len(false))) < FEWEST_EDGES:
        raise W2VError("Nearly every pair of nodes is an edge, so there is nothing to predict. Drop the weak edges.")
    return Links(graph, np.concatenate([true[:count], false[:count]]), np.arange(2 * count) < count)


def auc(scores: NDArray, truth: NDArray[np.bool_]) -> float:
    """The chance that an edge scores above a pair that is none. A tie counts half."""
    others = np.sort(scores[~truth])
    below = np.searchsorted(others, scores[truth]) + np.searchsorted(others, scores[truth], "right")
    return float(below.mean() / (2 * len(others)))


def _probabilities(model: Model, rows: NDArray[np.intp]) -> NDArray[np.float64]:
    """The log of how often the model expects each pair's second node beside its first."""
    scorer, counts = model_scorer(model), model.vocabulary.counts
    firsts, which = np.unique(rows[:, 0], return_inverse=True)
    chances, step = np.empty(len(rows)), max(SCORES // len(counts), FEWEST_ROWS)
    for start in range(0, len(firsts), step):
        own = which // step == start // step
        chances[own] = scorer(firsts[start : start + step, None].tolist())[which[own] - start, rows[own, 1]]
    return np.log(chances * counts[rows[:, 0]] + 1e-300)


def score_vectors(vectors: Vectors, links: Links) -> dict[str, float]:
    """The AUC by the "model", if there are output vectors, by "cosine", and by "products".

    The last is the node2vec paper's: logistic regression on the two vectors' elementwise product, learnt on half of
    the pairs and scored on the rest.
    """
    nodes, which = np.unique(links.pairs, return_inverse=True)
    rows = vectors.rows(links.graph.names[node] for node in nodes.tolist())[which].reshape(-1, 2)
    first, second, truth = vectors.matrix[rows[:, 0]], vectors.matrix[rows[:, 1]], links.truth
    scores = {}
    if vectors.can_recommend:
        both_ways = _probabilities(vectors.as_model(), np.concatenate([rows, rows[:, ::-1]]))
        scores["model"] = auc(both_ways.reshape(2, -1).sum(axis=0), truth)
    scores["cosine"] = auc((unit(first) * unit(second)).sum(axis=1), truth)
    products = first * second
    scores["products"] = auc(log_odds(products[::2], truth[::2, None], products[1::2])[:, 0], truth[1::2])
    return scores


def score_baselines(links: Links) -> dict[str, float]:
    """The AUC by counting in the graph. A pair's own edge, if the graph has it, is not counted."""
    graph, (firsts, seconds) = links.graph, links.pairs.T

    def shared(first: int, second: int) -> int:
        few, many = sorted((graph.neighbors(first), graph.neighbors(second)), key=len)
        return int(np.count_nonzero(many.take(many.searchsorted(few), mode="clip") == few))

    own = graph.has_arcs(links.pairs)
    attachment = (graph.degrees[firsts] - own) * (graph.in_degrees[seconds] - own)
    return {
        "common neighbours": auc(np.fromiter(map(shared, firsts.tolist(), seconds.tolist()), np.int64), links.truth),
        "preferential attachment": auc(attachment, links.truth),
    }
