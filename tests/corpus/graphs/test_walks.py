from collections import Counter

import numpy as np
import pytest

from w2vcli.base.errors import SettingsError
from w2vcli.base.walking import Walking
from w2vcli.corpus import LINE_END, store
from w2vcli.corpus.graphs import read_graph, walk_graph
from w2vcli.vectors.vocabulary import Vocabulary

# Two triangles, a hub with leaves, a self-loop, arcs both ways and a sink.
EDGES = [(0, 1), (1, 2), (2, 0), (2, 3), (3, 0), (3, 3), (0, 4), (0, 5), (5, 6), (6, 0), (1, 0), (3, 2), (0, 2), (6, 7)]


def walked(edges, seed=1, threads=1, **options):
    walking = Walking(**options)
    return walk_graph(read_graph(edges, walking), walking, seed=seed, threads=threads)


def lines(corpus):
    words = [*corpus.vocabulary.words, "\n"]
    return [line.split() for line in " ".join(words[word] for word in corpus.tokens).splitlines()]


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    ("p", "q"), [(1, 1), (0.25, 0.25), (0.25, 4), (4, 0.25), (4, 4), (0.1, 1), (30, 20), (1e9, 1e9), (1e-3, 1e-9)]
)
def test_steps_have_the_frequencies_of_node2vec(p, q, weighted, directed):
    edges = [(a, b, (a * 5 + b * 3) % 7 + 0.5) for a, b in EDGES]
    weights = np.zeros((8, 8))
    for a, b, weight in edges:
        weights[a, b] += weight
        weights[b, a] += weight * (not directed and a != b)
    weights = weights if weighted else (weights > 0) * 1.0
    corpus = walked(edges, p=p, q=q, weighted=weighted, directed=directed, walks=4000, walk_length=6)
    nodes = np.array([8, *np.array([*map(int, corpus.vocabulary.words), 8])[corpus.tokens]])
    seen = np.zeros((9, 9, 9))
    np.add.at(seen, (nodes[:-2], nodes[1:-1], nodes[2:]), 1)
    for previous, node in np.argwhere(seen[:, :8, :8].sum(axis=2)):
        factors = np.ones(8) if previous == 8 else np.where(weights[previous] > 0, 1, 1 / q)
        factors[previous : previous + 1] = 1 / p
        counts, wanted = seen[previous, node, :8], weights[node] * factors
        expected = counts.sum() * wanted / wanted.sum()
        assert not counts[wanted == 0].any()
        assert (np.abs(counts - expected) <= 4.5 * np.sqrt(expected) + 2 * (expected > 0.01) + 1e-9).all()


def test_every_node_starts_its_walks_and_is_a_word():
    corpus = walked([("a", "b"), ("b", "sink"), ("alone", None)], directed=True, walks=2)
    assert Counter(map(" ".join, lines(corpus))) == {"a b sink": 2, "b sink": 2, "sink": 2, "alone": 2}
    assert dict(zip(corpus.vocabulary.words, corpus.vocabulary.counts, strict=True)) == {
        "sink": 6,
        "b": 4,
        "a": 2,
        "alone": 2,
    }
    assert (corpus.lines, corpus.tokens_kept, corpus.tokens[-1]) == (8, 14, LINE_END)


def test_walks_depend_on_the_seed_and_not_on_threads_or_spilling(monkeypatch):
    options = {"walks": 1500, "p": 0.5, "q": 2}
    one = walked(EDGES, **options)
    monkeypatch.setattr(store, "MEMORY_IDS", 1000)
    several = walked(EDGES, threads=3, **options)
    assert np.array_equal(one.tokens, several.tokens)
    assert one.digest == several.digest != walked(EDGES, seed=2, **options).digest
    assert len({tuple(line) for line in lines(one)}) == 1500 * 8


def test_a_hub_is_left_at_once_whatever_p_and_q():
    star = np.column_stack([np.zeros(50_000, int), np.arange(1, 50_001)])
    corpus = walked(star, walks=1, walk_length=9, p=1e9, q=1e9)
    walks = corpus.tokens.reshape(-1, 10)
    assert (walks[:, 0] == walks[:, 2]).mean() < 0.001


def test_no_walk_takes_an_edge_that_is_held_out():
    edges = np.random.default_rng(0).integers(60, size=(600, 2))
    graph = read_graph(edges)
    held = {frozenset((graph.names[a], graph.names[b])) for a, b in graph.hold_out(0.2)[1]}
    taken = {frozenset(line[at : at + 2]) for line in lines(walked(edges[::-1], hold_out=0.2)) for at in range(79)}
    assert 70 < len(held) < 140
    assert taken == {frozenset(map(str, edge)) for edge in edges} - held


def test_the_nodes_of_an_earlier_model_stay():
    known = Vocabulary(["old", "a"], np.array([9000, 7]))
    corpus = walk_graph(read_graph([("a", "b")]), Walking(), seed=1, threads=1, known=known)
    assert (corpus.vocabulary.words, corpus.vocabulary.counts.tolist()) == (["old", "a", "b"], [9000, 807, 800])


@pytest.mark.parametrize("options", [{"p": 0}, {"q": np.inf}, {"walk_length": 1}, {"walks": 0}, {"source": "a"}])
def test_options_out_of_range_are_refused(options):
    with pytest.raises(SettingsError, match="--" + next(iter(options)).replace("_", "-")):
        Walking(**options)
