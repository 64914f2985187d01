import networkx as nx
import numpy as np
import pytest

from w2vcli.base.errors import W2VError
from w2vcli.corpus.graphs import read_graph
from w2vcli.evaluation.links import auc, draw_links, score_baselines


def test_auc_counts_a_tie_as_half():
    assert auc(np.array([3, 1, 1, 0]), np.array([True, True, False, False])) == 3.5 / 4


@pytest.mark.parametrize("directed", [False, True])
def test_questions_are_held_out_edges_and_pairs_that_are_no_edge(directed):
    whole = nx.gnp_random_graph(40, 0.5, seed=0, directed=directed)
    rest, held = read_graph(whole).hold_out(0.2)
    links = draw_links(rest, held)
    assert [whole.has_edge(*pair) for pair in links.pairs.tolist()] == links.truth.tolist()
    assert (len(links.pairs), links[1::2].truth.sum()) == (2 * len(held), len(held) // 2)
    assert not rest.has_arcs(np.vstack([held, held[:, ::-1]])).any()
    assert len(rest.targets) == (whole.number_of_edges() - len(held)) * (2 - directed)


def test_baselines_agree_with_networkx():
    whole = nx.powerlaw_cluster_graph(200, 4, 0.5, seed=0)
    rest, held = read_graph(whole).hold_out(0.1)
    links = draw_links(rest, held)
    whole.remove_edges_from(held.tolist())
    shared = [len(nx.common_neighbors(whole, *pair)) for pair in links.pairs.tolist()]
    attached = [score for _, _, score in nx.preferential_attachment(whole, links.pairs.tolist())]
    assert list(score_baselines(links).values()) == [auc(np.array(each), links.truth) for each in (shared, attached)]


@pytest.mark.parametrize(("graph", "message"), [(nx.complete_graph(30), "every pair"), (nx.path_graph(9), "larger")])
def test_graphs_with_nothing_to_predict_are_refused(graph, message):
    with pytest.raises(W2VError, match=message):
        draw_links(*read_graph(graph).hold_out(0.1))
