import networkx as nx
import numpy as np
import pytest

import w2vcli
from w2vcli.base.errors import W2VError
from w2vcli.vectors.vectors import Vectors

GROUPS = np.array(nx.planted_partition_graph(8, 25, 0.5, 0.005, seed=0).edges)
NOISE = np.array(nx.gnm_random_graph(300, 1500, seed=0).edges)


def train(edges, **options):
    return w2vcli.train(edges, graph=True, dim=32, walks=5, threads=1, **options)


@pytest.mark.parametrize("options", [{}, {"hold_out": 0.2}, {"hs": True}, {"directed": True, "q": 2}])
def test_edges_within_groups_are_predicted(options):
    edges = np.vstack([GROUPS, GROUPS[:, ::-1]])
    report = w2vcli.score_edges(train(edges, **options), edges)
    assert report.retrained == ("hold_out" not in options)
    assert min(*report.auc.values(), report.baselines["common neighbours"]) > 0.85
    assert list(report.auc) == ["model", "cosine", "products"]


@pytest.mark.parametrize("options", [{}, {"hold_out": 0.1}])
def test_random_edges_are_not_predicted_because_training_never_saw_them(options):
    assert w2vcli.score_edges(train(NOISE, **options), NOISE).auc["model"] < 0.6


def test_a_split_of_ones_own():
    known, held = np.delete(GROUPS, np.s_[::5], axis=0), GROUPS[::5]
    vectors = train(known)
    report = w2vcli.score_edges(vectors, held, trained_on=known)
    assert (report.edges, report.retrained) == (len(held), False)
    assert w2vcli.score_edges(vectors, GROUPS, trained_on=known).edges == len(held)
    plain = w2vcli.score_edges(Vectors(vectors.words, vectors.matrix), held, trained_on=known)
    assert (plain.baselines, list(plain.auc)) == (report.baselines, ["cosine", "products"])
    with pytest.raises(W2VError, match="--trained-on"):
        w2vcli.score_edges(vectors, GROUPS)


def test_a_share_that_training_did_not_hold_out_is_trained_without():
    report = w2vcli.score_edges(train(NOISE, hold_out=0.05), NOISE, hold_out=0.3)
    assert (report.retrained, report.auc["model"] < 0.6) == (True, True)
