import json
from pathlib import Path

import numpy as np
import pytest
from gensim.models import KeyedVectors
from scipy import stats

from w2vcli.base import downloads
from w2vcli.evaluation import Sets, downloaded_sets, evaluate, read_sets
from w2vcli.evaluation.sets import Analogies, Pairs
from w2vcli.vectors import products
from w2vcli.vectors.vectors import Vectors


@pytest.fixture
def vectors(w2v, tmp_path, monkeypatch):
    """Noisy pairs (x0, y0), (x1, y1), ... with one offset, then other spellings. Writes them, and two sets."""
    monkeypatch.setenv("W2V_CACHE", str(tmp_path / "cache"))
    random = np.random.default_rng(3)
    bases = random.standard_normal((30, 8))
    moved = bases + random.standard_normal(8) + 0.4 * random.standard_normal((30, 8))
    words = [f"{side}{n}" for n in range(30) for side in "xy"] + [f"Y{n}" for n in range(10)]
    vectors = Vectors(words, np.vstack([np.hstack([bases, moved]).reshape(60, 8), moved[:10] + 0.2]))
    vectors.save("vectors.bin")
    lines = [f"X{a} y{a} x{b} Y{b}\n" for a in range(32) for b in range(30) if a != b]
    Path("q.txt").write_text("".join([": places\n", *lines[:300], ": gram1\n", *lines[300:]]))
    Path("p.tsv").write_text("".join(f"X{n}\ty{n * 7 % 30}\t{n % 5}\n" for n in range(33)))
    return vectors


@pytest.mark.parametrize(("limit", "cores"), [(40, 1), (1000, 64)])
def test_analogies_agree_with_gensim(vectors, limit, cores, monkeypatch):
    monkeypatch.setattr(products, "usable_cores", lambda: cores)
    monkeypatch.setattr("w2vcli.vectors.queries.BLOCK", 50)
    ours = evaluate(vectors, read_sets(["q.txt"]), limit).analogies
    peer = KeyedVectors.load_word2vec_format("vectors.bin", binary=True)
    accuracy, sections = peer.evaluate_word_analogies("q.txt", restrict_vocab=limit)
    assert 0.3 < ours.accuracy == accuracy < 0.95
    expected = [(len(part["correct"]), len(part["correct"] + part["incorrect"])) for part in sections[:2]]
    assert [(tally.correct, tally.asked) for tally in ours.sections.values()] == expected
    assert ours.kinds == {"semantic": ours.sections["places"], "syntactic": ours.sections["gram1"]}


@pytest.mark.filterwarnings("ignore:Call to deprecated")
def test_3cosmul_agrees_with_gensim(vectors):
    peer = KeyedVectors.load_word2vec_format("vectors.bin", binary=True, limit=60)
    asked = [(a, b) for a in range(30) for b in range(30) if a != b]
    right = sum(peer.most_similar_cosmul([f"y{a}", f"x{b}"], [f"x{a}"])[0][0] == f"y{b}" for a, b in asked)
    mul, add = (evaluate(vectors, read_sets(["q.txt"]), 60, method).analogies.correct for method in ("mul", "add"))
    assert mul == right != add


def test_correlations_agree_with_scipy(vectors):
    score = evaluate(vectors, read_sets(pairs=["p.tsv"]), limit=2).pairs["p"]
    cosines, ratings = [vectors.similarity(f"x{n}", f"y{n * 7 % 30}") for n in range(30)], np.arange(30) % 5
    assert score.spearman == pytest.approx(stats.spearmanr(cosines, ratings)[0])
    assert score.pearson == pytest.approx(stats.pearsonr(cosines, ratings)[0], abs=1e-6)
    assert (score.asked, score.total) == (30, 33)


def test_undefined_scores_are_none(vectors):
    pairs = [Pairs("unknown", [["p", "q"]], [1]), Pairs("flat", [["x1", "x2"], ["x1", "x3"]], [2, 2])]
    scores = evaluate(vectors, Sets(Analogies([list("abcd")], [""]), pairs))
    assert [scores.analogies.accuracy, *(score.spearman for score in scores.pairs.values())] == [None] * 3


def test_a_given_word_is_never_the_answer():
    sets = Sets(Analogies([list("abca")], [""]))
    assert evaluate(Vectors(list("abc"), np.eye(3)), sets).analogies.accuracy == 0


def test_command(w2v, vectors):
    expected = evaluate(vectors, read_sets(["q.txt"])).analogies
    one = json.loads(w2v("eval", "--analogies", "q.txt", "--pairs", "p.tsv", "--json").stdout)
    assert one["analogies"]["accuracy"] == expected.accuracy
    assert one["pairs"]["p"]["coverage"] == 30 / 33
    Vectors(vectors.words[:8], vectors.matrix[:8]).save("[red].bin")
    result = w2v("eval", "vectors.bin", "[red].bin", "--analogies", "q.txt", "--pairs", "p.tsv", "--plot", "s.svg")
    rows = {name: cells for name, *cells in (line.split("\t") for line in result.stdout.splitlines())}
    assert rows["measure"] == ["vectors.bin", "coverage", "[red].bin", "coverage"]
    assert rows["all analogies"][:2] == [f"{expected.accuracy:.1%}", "870/930"]
    assert rows["gram1"][2:] == ["-", "0/630"]
    assert "different questions" in result.stderr
    assert ">[red].bin<" in Path("s.svg").read_text()


def test_downloaded_sets_are_the_default(w2v, vectors):
    assert not downloaded_sets()
    assert "w2v fetch questions-words" in w2v("eval", status=1).stderr
    downloads.location("simlex999").parent.mkdir(parents=True)
    Path("p.tsv").rename(downloads.location("simlex999"))
    assert list(json.loads(w2v("eval", "--json").stdout)["pairs"]) == ["simlex999"]
    assert json.loads(w2v("eval", "--analogies", "q.txt", "--json").stdout)["pairs"] == {}


def test_any_alternative_is_right():
    vectors = Vectors(["a", "b", "c", "d", "e", "d/e"], [[1, 0], [1, 1], [1, -0.1], [1, 0.9], [-1, 0], [0, -1]])
    questions = [["a", "x/b", "c", answer] for answer in ("e/d", "x/D", "e/x", "d/e", "x/y")]
    score = evaluate(vectors, Sets(Analogies(questions, [""] * 5)), threads=1).analogies
    assert (score.correct, score.asked, score.total) == (2, 4, 5)


def test_a_set_that_is_not_covered_shows_a_word_of_each_side(caplog):
    caplog.set_level("INFO", "w2vcli")
    vectors = Vectors(["the", "of", "sunday", "sun"], np.eye(4))
    evaluate(vectors, Sets(Analogies([["of", "the", "sun", "moon"]], [""]), [Pairs("men", [["sun-n", "sky-n"]], [4])]))
    assert "'moon'" in caplog.messages[0]
    assert all(part in caplog.messages[1] for part in ("men", "'sun-n'", "'sun'"))
