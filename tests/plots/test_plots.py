import json
import sys
from itertools import combinations
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

from w2vcli.plots import figures, wordmap
from w2vcli.plots.labels import choose_places
from w2vcli.plots.logs import read_log
from w2vcli.vectors.vectors import Vectors

WORDS = ["$x$", "[red]", "_a<b>", "12:30", "東京", "bell\x07", "cut\udcc3", *(f"w{n}" for n in range(400))]


def watched(cosine):
    return [{"a": "$x$", "b": "_y$", "cosine": cosine}]


def progress(epoch, done, pairs, loss):
    figures = {"pairs": pairs, "loss": loss, "rate": 0.01, "seconds": done / 10, "cosines": watched(done / 100)}
    return {"event": "progress", "epoch": epoch, "done": done, **figures}


START = {"event": "start", "version": 1, "words": 9, "total": 40, "epochs": 2, "settings": {}, "cosines": watched(0.01)}
STEPS = [progress(1, 10, 100, 4.0), progress(1, 20, 400, 2.0), progress(2, 40, 800, 1.0)]
END = {"event": "end", "seconds": 4.0, "cosines": watched(0.9)}


def write_log(*events, tail=""):
    Path("run.jsonl").write_text("".join(json.dumps(event) + "\n" for event in events) + tail)


def texts(path):
    return {element.text for element in ElementTree.parse(path).iter("{http://www.w3.org/2000/svg}text")}


@pytest.fixture(autouse=True)
def _files(w2v):
    Vectors(WORDS, np.random.default_rng(0).standard_normal((len(WORDS), 6))).save("vectors.bin")
    write_log(START, *STEPS, END)


def test_map_shows_words_as_typed(w2v):
    result = w2v("plot", "map", *WORDS[:7], "--pair", "12:30:w1", "--top", 2, "--plot", "m.svg", "--json")
    places = json.loads(result.stdout)
    assert [place["word"] for place in places if place["near"] is None] == [*WORDS[:7], "w1"]
    neighbors = {place["word"] for place in places if place["near"]}
    assert neighbors
    assert texts("m.svg") >= {*WORDS[:5], "bell\\x07", "cut\\udcc3", *neighbors}


def test_a_default_name_replaces_nothing(w2v):
    Path("map.png").write_text("mine")
    assert w2v("plot", "map", "w1", "--top", 0).stdout.splitlines()[1].startswith("w1\t")
    assert Path("map.png").read_text() == "mine"
    assert Path("map.1.png").read_bytes().startswith(b"\x89PNG")


def test_equal_offsets_give_equal_arrows():
    rows = [[1, 0, 0.5], [1, 0, -0.5], [0, 1, 0.5], [0, 1, -0.5]]
    places = wordmap.lay_out(Vectors(list("abcd"), np.float32(rows)), [], [("a", "b"), ("c", "d")], 0).places
    a, b, c, d = (np.array([place.x, place.y]) for place in places)
    assert b - a == pytest.approx(d - c)
    assert np.linalg.norm(b - a) == pytest.approx(1 / 1.25**0.5)


def test_scaling_keeps_distances_better_than_a_projection():
    rows = np.random.default_rng(0).standard_normal((20, 30))
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)

    def stress(points):
        pairs = combinations(range(20), 2)
        return sum((np.linalg.norm(points[a] - points[b]) - np.linalg.norm(rows[a] - rows[b])) ** 2 for a, b in pairs)

    start = wordmap.principal_plane(rows)
    assert stress(wordmap.keep_distances(rows, start)) < 0.6 * stress(start)


def test_crowded_labels_do_not_overlap():
    points, size = np.random.default_rng(0).normal(500, 15, (25, 2)), np.array([70, 18])
    centres = choose_places(points, np.tile(size, (25, 1)), np.array([[0, 0], [1000, 1000]]), np.empty((0, 2)))
    assert all((np.abs(a - b) >= size).any() for a, b in combinations(centres, 2))


def test_loss_is_weighted_by_pairs(w2v):
    epochs = json.loads(w2v("plot", "loss", "run.jsonl", "--plot", "l.svg", "--json").stdout)
    assert [(epoch["epoch"], epoch["loss"]) for epoch in epochs] == [(1, 2.5), (2, 1.0)]
    assert "run.jsonl" in texts("l.svg")


def test_cosines(w2v):
    assert w2v("plot", "cosines", "run.jsonl", "--plot", "c.svg").stdout.splitlines()[1] == "$x$\t_y$\t0.010\t0.900"
    assert texts("c.svg") >= {"$x$ : _y$", "0.01", "0.90"}


def test_an_interrupted_run(w2v):
    write_log(START, *STEPS[:2], tail='{"event": "prog')
    result = w2v("plot", "cosines", "run.jsonl", "--json")
    assert json.loads(result.stdout)[0]["after"] == 0.2
    assert "unfinished" in result.stderr


def test_steps_without_cosines_leave_no_gap(w2v, monkeypatch):
    drawn = []
    monkeypatch.setattr("matplotlib.figure.Figure.savefig", lambda drawing, *_, **__: drawn.append(drawing))
    write_log(START, {**STEPS[0], "cosines": []}, STEPS[1], {**STEPS[2], "cosines": []})
    assert json.loads(w2v("plot", "cosines", "run.jsonl", "--json").stdout)[0]["after"] == 0.2
    assert drawn[0].axes[1].lines[0].get_xydata().tolist() == [[0, 0.01], [1, 0.2]]


def test_a_resumed_run_counts_each_step_once():
    write_log(START, *STEPS[:2], {**START, "cosines": watched(0.1)}, *STEPS[1:], END)
    log = read_log("run.jsonl")
    assert ([step.done for step in log.steps], list(log.before.values())) == ([10, 20, 40], [0.01])


@pytest.mark.parametrize(
    ("events", "message"),
    [
        ([], "no training yet"),
        ([{**START, "version": 2}], "version 2"),
        ([START, [1], END], "line 2"),
        (STEPS, "line 1"),
        ([{**START, "cosines": []}, *STEPS], "--watch"),
    ],
)
def test_bad_logs(w2v, events, message):
    write_log(*events)
    assert message in w2v("plot", "cosines", "run.jsonl", status=1).stderr


@pytest.mark.parametrize(
    ("args", "status", "message"),
    [
        ([], 2, "Name the words"),
        (["w1", "--plot", "m.jpg"], 2, ".png or .svg"),
        (["w1", "--plot", "no/m.png"], 1, "does not exist"),
        (["w1", "--top", "400"], 2, "holds 300"),
        (["--pair", "w1"], 2, "man:woman"),
        (["W1"], 1, "Did you mean 'w1'"),
    ],
)
def test_mistakes(w2v, args, status, message):
    assert message in w2v("plot", "map", *args, status=status).stderr
    assert not list(Path().glob("*.png"))


def test_an_input_is_not_overwritten(w2v):
    Path("run.jsonl").rename("run.svg")
    assert "is an input" in w2v("plot", "loss", "run.svg", "--plot", "run.svg", status=1).stderr


def test_without_matplotlib_it_says_what_to_install_first(w2v, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    assert "pip install matplotlib" in w2v("plot", "map", "w1", "--vectors", "missing.bin", status=1).stderr


def test_a_failed_drawing_leaves_the_old_picture():
    Path("old.png").write_text("old")
    with pytest.raises(ValueError, match="frac"), figures.figure(Path("old.png"), (2, 2)) as drawing:
        drawing.text(0, 0, r"$\frac$", parse_math=True)
    assert Path("old.png").read_text() == "old"


def test_characters_that_xml_forbids_are_spelt_out(w2v):
    Vectors(["a\uffff", "b\ufffe", "c"], np.eye(3)).save("odd.bin")
    w2v("plot", "map", "c", "--vectors", "odd.bin", "--plot", "map.svg")
    assert {"a\\uffff", "b\\ufffe"} <= texts("map.svg")


def test_each_kind_of_loss_has_its_own_panel(w2v):
    for name, settings in {"tree": {"hs": True}, "five": {"negative": 5}, "wide": {"negative": 5, "dim": 9}}.items():
        write_log({**START, "settings": settings}, *STEPS, END)
        Path("run.jsonl").rename(name)
    assert "different kinds" not in w2v("plot", "loss", "five", "wide").stderr
    assert "different kinds" in w2v("plot", "loss", "tree", "five", "wide", "--plot", "loss.svg").stderr
    titles = {text for text in texts("loss.svg") if text.startswith("Training loss")}
    assert titles == {"Training loss: skip-gram, hierarchical softmax", "Training loss: skip-gram, 5 negatives"}


@pytest.mark.parametrize("args", [["map", "w1"], ["loss", "run.jsonl"], ["cosines", "run.jsonl"]])
def test_a_title_a_size_and_pdf(w2v, args):
    w2v("plot", *args, "--plot", "p.svg", "--title", "$5 & <$6_>", "--size", "7.5x3")
    assert "$5 & <$6_>" in texts("p.svg")
    assert ElementTree.parse("p.svg").getroot().get("viewBox") == "0 0 540 216"
    w2v("plot", *args, "-o", "p.PDF", "--size", "7,3")
    assert b"/MediaBox [ 0 0 504 216 ]" in Path("p.PDF").read_bytes()


@pytest.mark.parametrize("size", ["800x600", "0x5", "wide", "8", "nanxnan"])
def test_a_size_is_in_inches(w2v, size):
    assert "inches" in w2v("plot", "map", "w1", "--size", size, status=2).stderr


def test_a_size_that_the_labels_fill_is_refused(w2v):
    assert "Raise --size" in w2v("plot", "cosines", "run.jsonl", "--size", "2x2", "--title", "a\n" * 9, status=2).stderr
    assert not Path("cosines.png").exists()


def test_a_map_states_its_share_of_the_variance(w2v):
    rows = np.random.default_rng(0).standard_normal((12, 6))
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    vectors, variances = Vectors(list("abcdefghijkl"), rows), np.linalg.eigvalsh(np.cov(rows.T))
    share = variances[-2:].sum() / variances.sum()
    assert wordmap.lay_out(vectors, vectors.words, [("a", "b")], 0).variance == pytest.approx(share, abs=1e-5)
    assert 0.5 * share < wordmap.lay_out(vectors, vectors.words, [], 0).variance < share
    vectors.save("twelve.bin")
    result = w2v("plot", "map", *vectors, "--pair", "a:b", "--vectors", "twelve.bin", "-o", "m.svg", "--title", "Mine")
    caption = f"12 words, by principal components. The map shows {share:.0%} of their variance."
    assert caption in result.stderr
    assert {caption, "Mine"} <= texts("m.svg")
