import json

import networkx as nx
import numpy as np
import pytest

import w2vcli
from w2vcli.base.walking import GRAPH_SETTINGS

CAVES = nx.connected_caveman_graph(12, 8)
EDGES = "".join(f"n{a} n{b}\n" for a, b in CAVES.edges)
SMALL = {"dim": 16, "threads": 1}


def test_two_commands_lead_from_edges_to_an_answer(w2v, write):
    summary = json.loads(w2v("train", write(EDGES + "n0 leaf\n"), "--graph", "--walks", 20, "--json").stdout)
    assert (summary["words"], summary["lines"]) == (97, 20 * 97)
    assert GRAPH_SETTINGS.items() <= summary["settings"].items()
    for command in ("neighbors", "recommend"):
        assert {int(row.split("\t")[1][1:]) // 8 for row in w2v(command, "n20", "--top", 4).stdout.splitlines()} == {2}
    assert w2vcli.load("vectors.bin.w2v").as_model().reading.walking.walks == 20


def test_python_takes_an_array_and_knows_a_networkx_graph():
    assert len(w2vcli.train(np.array(CAVES.edges), graph=True, walks=2, **SMALL)) == 96
    assert len(w2vcli.train(CAVES, walks=2, q=0.5, **SMALL)) == 96


def test_a_graph_run_resumes_only_with_the_same_walks(write, tmp_path):
    def train(name, **changes):
        options = SMALL | {"graph": True, "q": 0.5, "epochs": 3, "checkpoint_every": 0} | changes
        return w2vcli.train(write(EDGES), tmp_path / name, **options)

    def stop(event):
        if event.epoch == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train("stopped.bin", on_progress=stop)
    with pytest.raises(w2vcli.W2VError, match=r"--q was 0\.5 and is now 2"):
        train("stopped.bin", resume=True, q=2)
    with pytest.raises(w2vcli.W2VError, match="--graph was True"):
        train("stopped.bin", resume=True, graph=False, q=None)
    assert np.array_equal(train("stopped.bin", resume=True).matrix, train("whole.bin").matrix)


def test_a_graph_can_grow(write):
    first = w2vcli.train(write(EDGES), graph=True, window=3, **SMALL)
    grown = w2vcli.train(write(EDGES + "n0 new\n"), graph=True, start_from=first, threads=1)
    assert ("new" in grown, grown.summary.settings.window) == (True, 3)


@pytest.mark.parametrize(
    ("content", "name", "options", "status", "message"),
    [
        (EDGES, "edges.txt", [], 0, "--graph"),
        (EDGES.replace(" ", ","), "edges.csv", [], 1, "--graph"),
        ("source,target\n" + EDGES.replace(" ", ","), "edges.csv", [], 1, "--graph"),
        (EDGES, "edges.txt", ["--walks", 3], 2, "Add --graph"),
        (EDGES, "edges.txt", ["--graph", "--column", "a"], 2, "--source and --target"),
        (EDGES, "edges.txt", ["--graph", "--max-vocab", 9], 2, "every node gets a vector"),
    ],
    ids=range(6),
)
def test_mistakes_name_the_right_option(w2v, write, content, name, options, status, message):
    assert message in w2v("train", write(content, name), *options, status=status).stderr


def test_eval_and_tune_score_labels_and_edges(w2v, write):
    write(EDGES, "edges.txt"), write("".join(f"n{node} {node // 32}\n" for node in CAVES), "labels.txt")
    w2v("train", "edges.txt", "--graph", "--dim", 16)
    report = json.loads(w2v("eval", "--labels", "labels.txt", "--edges", "edges.txt", "--json").stdout)
    assert report["links"]["auc"]["model"] > 0.9
    assert report["labels"]["scores"][0]["micro_f1"] > 0.7
    assert "--edges" in w2v("eval", "--labels", "labels.txt", "--directed", status=2).stderr
    for aim, baseline in (([], "common neighbours"), (["--labels", "labels.txt"], "commonest labels")):
        tuned = json.loads(w2v("tune", "edges.txt", "--graph", "--dim", 16, "--seconds", 0.3, "--json", *aim).stdout)
        assert min(tuned["scores"]["tuned"].values()) > 0.5
        assert baseline in tuned["scores"]
        assert tuned["command"].startswith("w2v train edges.txt --dim 16 --graph")
