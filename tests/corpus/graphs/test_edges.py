import gzip

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

from w2vcli.base import graph as graph_module
from w2vcli.base.errors import W2VError
from w2vcli.base.walking import Walking
from w2vcli.corpus import sources
from w2vcli.corpus.graphs import read_graph

PATH = {("1", "2"): 1, ("2", "3"): 1}
HEAVY = {("1", "2"): 0.5, ("2", "3"): 2}


def arcs(graph):
    weights = np.ones(len(graph.targets)) if graph.weights is None else graph.weights
    ends = zip(np.repeat(graph.names, graph.degrees).tolist(), graph.targets, weights.tolist(), strict=True)
    return {(source, graph.names[target]): weight for source, target, weight in ends}


@pytest.fixture
def read(tmp_path):
    def read(text, directed=True, **options):
        (tmp_path / "edges").write_bytes(text.encode() if isinstance(text, str) else text)
        return read_graph(tmp_path / "edges", Walking(directed=directed, **options), threads=2)

    return read


@pytest.mark.parametrize(
    "text",
    [
        "1 2\n2 3",
        "\ufeff1\t2\r\n\r\n2\t3\r\n",
        "  1   2 \r2\t\t3\r",
        "1,2\n2,3\n,\n",
        "1, 2\n2 ,3\n",
        '"1";"2"\n"2";"3"\n',
        "# Nodes: 3, edges: 2\n#From\tTo\n1\t2\n#9 9\n2 3 # the last\n",
        "% sym unweighted\n% 2 3 3\n1 2 \n2 3 \n",
        "%%MatrixMarket matrix coordinate pattern general\n3 3 2\n1 2\n2 3\n",
        "1 2 {}\n2 3 {}\n",
        "1 2\n1 2\n2 3\n",
        "blog friend\n1 2\n2 3\n",
        "Id,Target,Source,Type\n7,2,1,Directed\n8,3,2,Directed\n",
        'from,to,note\n1,2,"two\nlines, # and more"\n2,3,\n',
        "source,target,\n1,2,\n2,3,\n",
        "sep=,\nOur friends,\n\nsource,target\n1,2\n2,3\n",
        ",0,1\n0,1,2\n1,2,3\n",
        '"a" "b"\n"1" "1" "2"\n"2" "2" "3"\n',
        '{"source": 1, "target": 2}\n{"source": 2, "target": 3}\n',
        gzip.compress(b"1 2\n2 3\n"),
    ],
)
def test_lists_as_people_save_them(read, text):
    graph = read(text)
    assert (graph.names, arcs(graph)) == (["1", "2", "3"], PATH)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("1 2 0.5\n2 3 2\n3 1 0\n", {}),
        ("1 2 .25\n2 3 1\n1 2 25e-2\n2 3\n", {}),
        ("1 2 0.5 1700000000\n2 3 2 1700000001\n", {}),
        ("1 2 {'weight': 0.5}\n2 3 {'kind': 'a b', 'weight': 2, 'x': 1}\n", {}),
        ("weight,u,v\n0.5,1,2\n2,2,3\n", {}),
        ("a;b;weight\n1;2;0,5\n2;3;2\n", {}),
        ("n,x,y,z\n0.5,2,1,9\n2,3,2,9\n", {"source": "y", "target": "x", "weight": "n"}),
        ("0.5 2 1 9 9\n2 3 2 9 9\n", {"source": 3, "target": 2, "weight": 1}),
    ],
)
def test_weights(read, text, options):
    assert arcs(read(text, **options)) == HEAVY


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("007 7\n7 nan\n", ["007", "7", "nan"]),
        ("alice,bob\ncarol,dan\n", ["alice", "bob", "carol", "dan"]),
        ("node1 node2\nnode3 node4\n", ["node1", "node2", "node3", "node4"]),
        ("protein1 protein2\nTP53 MDM2\n", ["TP53", "MDM2"]),
        ("source,target\n#ai,bob\n", ["#ai", "bob"]),
        ("# tags\n#ai #ml\n#ml bob\n", ["#ai", "#ml", "bob"]),
        ("New York\tParis, Texas\nRome\tNew York\n", ["New York", "Paris, Texas", "Rome"]),
        ("#ai,#ml\n#ml,#nlp\n", ["#ai", "#ml", "#nlp"]),
        ('"Doe, J","Roe\nR"\n', ["Doe, J", "Roe R"]),
        ("caf\xe9 b\ncafe\u0301 c\nalone\n", ["caf\xe9", "b", "c", "alone"]),
    ],
)
def test_any_names(read, text, names):
    assert read(text).names == names


def test_an_empty_cell_shifts_nothing(read):
    assert arcs(read("1,2,0.5\n4,,3\n2,3,2\n")) == HEAVY


def test_undirected_edges_add_up_and_a_loop_is_one_arc(read):
    assert arcs(read("a b 1\nb a 2\na a 5\n", directed=False)) == {("a", "a"): 5, ("a", "b"): 3, ("b", "a"): 3}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no edges"),
        ("a\nb\n", "no edges"),
        ("# c\n1 2 1\n2 3 -1\n", "line 3: the weight '-1'.*--unweighted"),
        ("a b\nNew York Rome\n", "line 2: the weight 'Rome'"),
        ("1 2 nan\n", "line 1: the weight"),
        ("1 2\n2 3 4 5 6\n", "line 2: .*more than 4 cells"),
        ("source,target\na,b\nDoe, J,c\n", "line 3: .*more than 2 cells"),
        ("row,film,actor\n1,2,3\n", "'row', 'film', 'actor'.*--source"),
        ("% bip unweighted\n1 1\n", "two kinds"),
        ("a " + "b" * 20_000, "line 1: a name is over"),
        (b"a \xff\n", "--encoding"),
    ],
)
def test_what_is_no_list_of_edges_is_refused(read, text, message):
    with pytest.raises(W2VError, match=message):
        read(text)


@pytest.mark.parametrize("separator", [" ", ","])
def test_many_blocks_give_the_same_graph(read, monkeypatch, separator):
    monkeypatch.setattr(sources, "PIECE_SIZE", 999)
    monkeypatch.setattr(graph_module, "ARCS_AT_ONCE", 77)
    edges = np.random.default_rng(0).integers(300, size=(5000, 2)).tolist()
    text = "".join(f"{a}{separator}{b}\n" for a, b in edges)
    graph = read(text, directed=False)
    assert arcs(graph).keys() == {(str(a), str(b)) for edge in edges for a, b in (edge, edge[::-1])}
    assert all((np.diff(row) > 0).all() for row in np.split(graph.targets, graph.starts))
    with pytest.raises(W2VError, match="line 5,001"):
        read(text + separator.join("abc"))


COLUMNS = {"source": [1, 2], "target": [2, 3], "weight": [0.5, 2]}
ROWS = [(1, 2, 0.5), (2, 3, 2)]


@pytest.mark.parametrize(
    "source",
    [
        ROWS,
        np.array(ROWS),
        np.array(ROWS).astype(object),
        pd.DataFrame(ROWS),
        pd.DataFrame(COLUMNS).astype(str),
        pd.DataFrame([*ROWS, (3, None, 1)], columns=list(COLUMNS)).convert_dtypes(),
        pl.DataFrame(COLUMNS, strict=False),
        pa.table(COLUMNS),
        sparse.csr_array(([0.5, 2], ([1, 2], [2, 3])), shape=(4, 4)),
        nx.DiGraph([(a, b, {"weight": weight}) for a, b, weight in ROWS]),
    ],
)
def test_objects(source):
    assert arcs(read_graph(source, Walking(directed=True))) == HEAVY
    assert arcs(read_graph(source, Walking(directed=True, weighted=False))) == PATH


def test_parquet(tmp_path):
    pd.DataFrame(COLUMNS).to_parquet(tmp_path / "edges.parquet")
    assert arcs(read_graph(tmp_path / "edges.parquet", Walking(directed=True))) == HEAVY


def test_networkx_and_scipy_keep_lone_nodes_and_agree():
    graph = nx.empty_graph(4)
    graph.add_weighted_edges_from([(0, 1, 2), (1, 1, 3), (1, 2, 1)])
    one, other = read_graph(graph), read_graph(nx.to_scipy_sparse_array(graph))
    assert (one.names, arcs(one)) == (other.names, arcs(other))
    assert (len(one.names), one.directed, read_graph(nx.DiGraph(graph)).directed) == (4, False, True)


@pytest.mark.parametrize(
    "source",
    [np.zeros((2, 9)), sparse.csr_array((2, 3)), [(1, 2, -1)], [(1, 2, "x")], [1, 2], {1: [2]}, nx.Graph(), []],
)
def test_objects_that_are_no_graphs_are_refused(source):
    with pytest.raises(W2VError):
        read_graph(source)
