import json

import numpy as np
import pytest

from w2vcli.base.progress import ignore_progress
from w2vcli.bench import inputs, shapes, trainers


def lines_of(corpus, path):
    inputs.write_plain(corpus, path)
    return [line.split() for line in path.read_text().splitlines()]


def test_the_synthetic_inputs(corpus, tmp_path):
    text = inputs.read_every_token(inputs.choose(corpus, {}), ignore_progress)
    short = lines_of(inputs.short_lines(text), tmp_path / "short")
    assert [word for line in short for word in line] == corpus.read_text().split()
    assert set(map(len, short[:-1])) == set(range(3, 9))
    words, counts = np.unique(np.concatenate(lines_of(inputs.zipf(text, 5000, 1), tmp_path / "z")), return_counts=True)
    assert (len(words), counts.sum()) == (5000, 17_000)
    assert counts[words == "w0"] == pytest.approx(2 * counts[words == "w1"], rel=0.15)


def test_each_case_changes_one_thing(w2v, corpus, monkeypatch):
    monkeypatch.setitem(shapes.SYNTHETIC, "zipf", (5000, 1))
    options = "--case zipf --case short-lines --case dim-32 --threads 1 --json"
    speeds = json.loads(w2v("bench", "shapes", corpus, *options.split()).stdout)["speeds"]
    assert [(row["case"], row["words"]) for row in speeds] == [
        ("corpus", 300), ("zipf", 5000), ("short-lines", 300), ("dim-32", 300)
    ]  # fmt: skip
    rates = [row["pairs_per_second"] for row in speeds]
    assert [row["share"] for row in speeds] == pytest.approx([rate / rates[0] for rate in rates])
    assert "--dim 32" in " ".join(shapes._command("dim-32", trainers.Task(trainers.classic("sg"), 5, 1), "corpus"))


def test_a_cpu_without_avx512_has_no_avx2_case(w2v, corpus, monkeypatch):
    monkeypatch.setattr(shapes, "cpu_features", lambda: ["+neon"])
    result = w2v("bench", "shapes", corpus, "--case", "avx2", "--threads", 1)
    assert [line.split("\t")[0] for line in result.stdout.splitlines()] == ["case", "corpus"]
    assert "left out" in result.stderr
