import csv
import json
import logging
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from w2vcli import UnknownWordError, Vectors, W2VError, load
from w2vcli.cli.compare import command
from w2vcli.evaluation.comparison import compare

WORDS = [f"w{number}" for number in range(2000)]
ROWS = np.random.default_rng(0).standard_normal((len(WORDS), 16))


def turned(rows, dim=16):
    return rows @ np.linalg.qr(np.random.default_rng(1).standard_normal((dim, dim)))[0][:16]


def later(dim=16):
    """Noise grows with rarity until it is all that there is, and two common words trade places."""
    rows = ROWS + np.random.default_rng(2).standard_normal(ROWS.shape) * np.linspace(0.1, 4, len(ROWS))[:, None]
    rows[[30, 90]] = rows[[90, 30]]
    return Vectors(WORDS, turned(rows, dim))


def run(*args):
    return CliRunner().invoke(command, list(map(str, args)), catch_exceptions=False)


@pytest.mark.parametrize("dim", [16, 24])
def test_a_rotation_is_no_change(dim):
    b = Vectors(["new", *WORDS[:1:-1]], turned(np.vstack([ROWS[0], ROWS[:1:-1]]), dim))
    found = compare(Vectors(WORDS, ROWS), b)
    agreement = found.agreement
    assert (agreement.shared, agreement.only_a, agreement.only_b) == (1998, 2, 1)
    assert (agreement.cosine, agreement.neighbors) == pytest.approx((1, 1), abs=1e-3)
    assert found.changed()[0].score < 0.01
    assert found.aligned()[["new", "w5"]] == pytest.approx(ROWS[[0, 5]], abs=1e-4)


@pytest.mark.parametrize("dim", [16, 24])
@pytest.mark.parametrize("order", [1, -1])
def test_swapped_words_head_the_list_and_rare_ones_do_not_crowd_it(dim, order):
    found = compare(*[Vectors(WORDS, ROWS), later(dim)][::order])
    changes = found.changed()
    assert {change.word for change in changes[:2]} == {"w30", "w90"}
    assert changes[0].neighbors_a == [near.word for near in found.a.neighbors(changes[0].word, 5)]
    assert changes[0].neighbors_b == [near.word for near in found.b.neighbors(changes[0].word, 5)]
    assert sum(int(change.word[1:]) > 1000 for change in changes) <= 2
    assert np.count_nonzero(found.cosines.argsort()[:20] > 1000) > 15


def test_an_alphabetical_file_tells_nothing_of_frequency(caplog):
    a, b = Vectors(WORDS, ROWS), later()
    sorted_a, sorted_b = (Vectors(sorted(WORDS), side[sorted(WORDS)]) for side in (a, b))
    assert compare(sorted_a, b).words == WORDS
    with caplog.at_level(logging.INFO, "w2vcli"):
        compare(sorted_a, sorted_b)
    assert "alphabetical" in caplog.text
    sorted_a.counts = np.array([5000 - int(word[1:]) for word in sorted_a.words])
    assert compare(sorted_a, sorted_b).words == WORDS


@pytest.mark.parametrize("words", [20, 2000])
def test_unrelated_vectors_agree_only_by_chance(words):
    a, b = (Vectors(WORDS[:words], 3 + np.random.default_rng(seed).standard_normal((words, 16))) for seed in (0, 1))
    agreement = compare(a, b).agreement
    assert agreement.cosine == pytest.approx(agreement.chance, abs=0.1)
    assert agreement.cosine < 0.15 or words < 100


def test_mistakes():
    a = Vectors(WORDS, ROWS)
    with pytest.raises(W2VError, match="share 0 words"):
        compare(a, Vectors([word.upper() for word in WORDS], ROWS))
    with pytest.raises(UnknownWordError, match="second file, 'w9'"):
        compare(a, Vectors(WORDS[:5], ROWS[:5])).changes("w9")


def test_the_command(w2v):
    Vectors(WORDS, ROWS).save("a.txt")
    later(24).save("b.bin")
    result = run("a.txt", "b.bin", "--top", 2, "-o", "aligned.bin", "--plot", "c.svg")
    rows = list(csv.DictReader(result.stdout.splitlines(), delimiter="\t"))
    assert {row["word"] for row in rows} == {"w30", "w90"}
    assert "2,000 words are shared" in result.stderr
    assert "16 of their 24 dimensions" in result.stderr
    assert load("a.txt").neighbors(load("aligned.bin")["w30"])[0].word == "w90"
    picture = Path("c.svg").read_text("utf-8")
    assert all(f">{part}<" in picture for part in ("a.txt", "b.bin", "w30", rows[0]["in_b"].split()[0]))
    (change,) = json.loads(run("a.txt", "b.bin", "--word", "w1", "--json").stdout)["changes"]
    assert (change["word"], change["cosine"]) == ("w1", pytest.approx(1, abs=0.05))
    with pytest.raises(W2VError, match="is an input"):
        run("a.txt", "b.bin", "-o", "b.bin")
