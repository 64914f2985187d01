import json
from pathlib import Path

import networkx as nx


def test_a_graph_is_trained_and_scored_in_two_commands(w2v, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    nx.write_edgelist(nx.planted_partition_graph(6, 25, 0.5, 0.005, seed=0), "edges.txt")
    Path("labels.csv").write_text("node,label\n" + "".join(f"{node},{node // 25}\n" for node in range(151)))
    w2v("train", "edges.txt", "--graph", "--dim", "32")
    asked = ["eval", "--labels", "labels.csv", "--edges", "edges.txt"]
    rows = {row[0]: row[1:] for row in (line.split("\t") for line in w2v(*asked).stdout.splitlines())}
    assert rows["vectors.bin"] == ["100.0%", "100.0%", "150/151"]
    assert {"commonest labels", "vectors.bin by model", "common neighbours", "preferential attachment"} < rows.keys()
    links = json.loads(w2v(*asked, "--json").stdout)["links"]
    assert (links["retrained"], links["auc"]["model"] > 0.85) == (True, True)
