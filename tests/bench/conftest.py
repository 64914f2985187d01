import numpy as np
import pytest

from w2vcli.base import downloads


@pytest.fixture
def corpus(tmp_path):
    """Lines of 20 words, each line from one of 10 topics of 30 words: t3w7 is a word of topic 3."""
    random = np.random.default_rng(0)
    lines = [[f"t{topic}w{word}" for word in random.integers(30, size=20)] for topic in random.integers(10, size=600)]
    path = tmp_path / "corpus.txt"
    path.write_text("".join(" ".join(line) + "\n" for line in lines))
    return path


@pytest.fixture(autouse=True)
def sets(tmp_path_factory, monkeypatch):
    """An empty folder in place of the downloaded evaluation sets."""
    folder = tmp_path_factory.mktemp("sets")
    monkeypatch.setattr(downloads, "location", lambda name: folder / name)
    return folder


@pytest.fixture
def rated(sets):
    """Pairs from one topic are rated 1, and others 0. The analogies are not covered."""
    pairs = [f"t0w{word} t{word % 2}w{word + 1} {1 - word % 2}\n" for word in range(28)]
    (sets / "wordsim353").write_text("".join(pairs) + "tiger cat 1\n")
    (sets / "questions-words").write_text("t0w1 t0w2 t1w1 t1w2\nman king woman queen\n")
