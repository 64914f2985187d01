"""The files in v1/ were written by release 0.1.0, and every later release must open them. Never write them again.

Beside each model is the text of its vectors, and beside each checkpoint, that of the vectors when its run had ended.
"""

import shutil
from pathlib import Path

import numpy as np
import pytest

import w2vcli
from w2vcli.plots.logs import read_log


@pytest.fixture(autouse=True)
def stored(tmp_path, monkeypatch):
    shutil.copytree(Path(__file__).with_name("v1"), tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def assert_same(vectors, name, tolerance):
    expected = w2vcli.load(f"{name}.txt")
    assert vectors.words == expected.words
    np.testing.assert_allclose(vectors.matrix, expected.matrix, atol=tolerance, rtol=0)


@pytest.mark.parametrize("name", ["plain", "tree", "subwords", "frozen"])
def test_a_model_gives_the_same_vectors_and_trains_further(name):
    assert_same(w2vcli.load(f"{name}.w2v"), name, 0)
    assert "wolf" in w2vcli.train([["cat", "wolf"]] * 9, start_from=f"{name}.w2v")


def test_an_unseen_word_has_the_same_vector():
    expected = [-0.050464343, 0.0636883, 0.06493034, -0.017162418, 0.14801066, -0.19903608]
    assert w2vcli.load("subwords.w2v")["cats"] == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("stopped", {}),
        ("stopped-reproducible", {"reproducible": True, "hs": True}),
        ("stopped-further", {"start_from": "plain.w2v", "epochs": 4}),
    ],
)
def test_a_checkpoint_resumes_to_the_same_vectors(name, options, monkeypatch):
    """That release applied a whole window in one pass. Another CPU rounds differently, hence the tolerance."""
    monkeypatch.setattr("w2vcli.training.constants.GROUP", 10)
    monkeypatch.setattr("w2vcli.training.cpu.step.ONE_PASS", 10)
    events = []
    options |= {"dim": 6, "threads": 1, "lowercase": True, "resume": True, "on_progress": events.append}
    assert_same(w2vcli.train("corpus.txt", f"{name}.bin", **options), name, 1e-4)
    first = next(event for event in events if event.stage == "training")
    assert first.done > 0.1 * first.total


def test_a_vocabulary_and_its_record_name_the_corpus_and_how_to_read_it():
    assert w2vcli.train(dim=4).words == w2vcli.load("plain.txt").words


def test_a_log_is_read():
    log, vectors = read_log(Path("plain.jsonl")), w2vcli.load("plain.txt")
    assert log.finished
    assert log.after["cat", "dog"] == pytest.approx(vectors.similarity("cat", "dog"), abs=1e-6)


def test_wrapped_and_decomposed_text_still_resumes_and_matches_its_record():
    words = w2vcli.train(vocab="wrapped-vocab.txt", dim=4).words
    assert {"caf\xe9", "cafe\u0301"} <= set(words)
    resumed = w2vcli.train("wrapped.txt", "wrapped.bin", dim=4, threads=1, resume=True)
    assert (resumed.words, resumed.summary.joined_lines) == (words, 0)
    assert w2vcli.train("wrapped.txt", dim=4).summary.joined_lines
