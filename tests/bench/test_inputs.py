import json

import pytest

from w2vcli.base.progress import ignore_progress
from w2vcli.bench import demo, inputs


def written(tmp_path, lines, *args):
    corpus = inputs.read_every_token(inputs.choose(lines, {}), ignore_progress)
    inputs.write_plain(corpus, tmp_path / "plain", *args)
    return [line.split() for line in (tmp_path / "plain").read_text().splitlines() if line]


@pytest.mark.parametrize(
    ("tokens", "expected"), [(None, "a b|c d|e|f|g h|new_york"), (6, "a b|c d|e|f"), (3, "a b|c"), (7, "a b|c d|e|f|g")]
)
def test_the_plain_file_keeps_rare_words_and_line_ends(tmp_path, tokens, expected):
    lines = [list("abcde"), ["f"], ["g", "h"], ["new york"]]
    assert written(tmp_path, lines, tokens, 2) == [line.split() for line in expected.split("|")]


def test_one_long_line_is_cut_every_thousand_words(tmp_path):
    line = [str(number % 997) for number in range(1_100_500)]
    assert written(tmp_path, [line]) == [line[start : start + 1000] for start in range(0, len(line), 1000)]


def test_the_corpus_is_that_of_train_or_else_the_demos(w2v, corpus, monkeypatch):
    monkeypatch.setattr(inputs, "demo_corpus", lambda: [list("abc") * 9])
    assert json.loads(w2v("bench", "softmax-vs-hs", "--json").stdout)["words"] == 3
    w2v("vocab", corpus, "--max-vocab", 50)
    assert json.loads(w2v("bench", "softmax-vs-hs", "--json").stdout)["words"] == 50
    assert inputs.read(inputs.choose(None, {"max_tokens": 700}), ignore_progress).tokens_read == 700
    corpus.write_text("other text " * 9 + corpus.read_text())
    assert "has changed" in w2v("bench", "softmax-vs-hs", status=1).stderr


def test_the_demo_takes_names_apart_and_skips_packages(tmp_path, monkeypatch):
    (tmp_path / "site-packages").mkdir()
    (tmp_path / "site-packages" / "other.py").write_text("unwanted")
    (tmp_path / "own.py").write_bytes(b"class HTTPError: read_line(maxSize, x)  # \xff")
    monkeypatch.setattr(demo.sysconfig, "get_path", lambda _: str(tmp_path))
    assert list(demo.demo_corpus()) == [["class", "http", "error", "read", "line", "max", "size"]]
