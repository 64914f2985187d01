import json
import math

import pytest

from w2vcli.base.progress import ignore_progress
from w2vcli.bench import inputs, losses


def test_the_three_losses_start_where_theory_says(w2v, corpus):
    result = json.loads(w2v("bench", "softmax-vs-hs", corpus, "--json").stdout)
    softmax, tree, negatives = result["losses"]
    assert (result["words"], result["pairs"]) == (300, 20_000)
    assert softmax["rows_per_pair"] == 300
    assert softmax["loss_start"] == pytest.approx(math.log(300), abs=1e-4)
    assert tree["rows_per_pair"] == pytest.approx(math.log2(300), abs=0.3)
    assert negatives["rows_per_pair"] == pytest.approx(6 - 5 / 300, abs=0.01)
    assert all(cost["loss_end"] < cost["loss_start"] for cost in result["losses"])
    assert result["projected_pass_pairs"] == pytest.approx(
        600 * (20 * 6 - 14), rel=0.05
    )  # 14 are lost at a line's ends
    assert [(point["words"], point["rows_per_pair"][losses.SOFTMAX]) for point in result["growth"]] == [
        (100, 100),
        (300, 300),
    ]


def test_every_loss_trains_the_same_pairs(corpus):
    text = inputs.read(inputs.choose(corpus, {}), ignore_progress)
    sample, pairs = losses.first_pairs(text, 1234, 300)
    counts = []
    for settings in losses.LOSSES.values():
        trial = losses.Trial(losses._algorithm(text.vocabulary, settings), sample)
        counts.append([trial.train(trial.blocks[block : block + 1])[2] for block in trial.blocks])
    assert counts[0] == counts[1] == counts[2]
    assert sum(counts[0]) == pairs == 1234


def test_with_no_time_left_all_get_fewer_pairs_unless_told(w2v, corpus, monkeypatch):
    monkeypatch.setattr(losses, "SECONDS", 0)
    monkeypatch.setattr(losses, "LEAST_SECONDS", 0)
    result = w2v("bench", "softmax-vs-hs", corpus, "--json")
    assert json.loads(result.stdout)["pairs"] == 100
    assert "--pairs 20000" in result.stderr
    assert json.loads(w2v("bench", "softmax-vs-hs", corpus, "--json", "--pairs", 500).stdout)["pairs"] == 500


def test_the_table_labels_its_projection_and_only_the_chart_is_left(w2v, corpus, tmp_path):
    assert "full pass, projected" in w2v("bench", "softmax-vs-hs", corpus, "--plot", "chart.svg").stdout
    assert "hierarchical softmax" in (tmp_path / "chart.svg").read_text()
    assert {path.name for path in tmp_path.iterdir()} == {"corpus.txt", "chart.svg"}


@pytest.mark.parametrize("name", ["softmax-vs-hs", "init"])
@pytest.mark.parametrize("text", ["a\nb\n" * 9, "a " * 9])
def test_a_corpus_without_pairs_gets_a_message(w2v, tmp_path, name, text):
    (tmp_path / "text").write_text(text)
    assert "word" in w2v("bench", name, "text", status=1).stderr.splitlines()[-1]


def test_a_large_vocabulary_whose_frequent_words_stand_alone_still_works(w2v, tmp_path):
    alone = "".join(f"a{word}\n" for word in range(100)) * 9
    (tmp_path / "text").write_text(alone + "".join(f"b{word} c{word}\n" for word in range(100)) * 5)
    result = json.loads(w2v("bench", "softmax-vs-hs", "text", "--json").stdout)
    assert (result["pairs"], result["projected_pass_pairs"]) == (1000, 1000)
