from dataclasses import replace

import numpy as np
import pytest

from w2vcli.base.reading import Reading
from w2vcli.base.settings import Settings
from w2vcli.vectors.formats import text
from w2vcli.vectors.model import Model
from w2vcli.vectors.vectors import read_vectors
from w2vcli.vectors.vocabulary import Vocabulary


@pytest.fixture
def load(tmp_path):
    """Read these bytes as a vector file."""

    def run(content, **options):
        (tmp_path / "file").write_bytes(content)
        return read_vectors(tmp_path / "file", **options)

    return run


@pytest.fixture(params=["python", "kernel"])
def either_path(request, monkeypatch):
    """Small text goes through Python and large text through the kernels. Send this test's through each in turn."""
    if request.param == "kernel":
        monkeypatch.setattr(text, "PYTHON_READS_BYTES", -1)
        monkeypatch.setattr(text, "PYTHON_WRITES_NUMBERS", -1)


@pytest.fixture
def make_model():
    """A random model whose matrices are views of wider ones, as the trainer's are."""

    def make(words=("the", "</s>", "naïve", "日本語", "a", "007"), dim=7, buckets=0, **settings):
        random = np.random.default_rng(1)

        def rows(count):
            return (random.standard_normal((count, 16), np.float32) + 1)[:, :dim]

        chosen = Settings(dim=dim, negative=5, sample=1e-4, epochs=5, **settings)
        if buckets:
            chosen = replace(chosen, subwords=True, buckets=buckets)
        vocabulary = Vocabulary(list(words), 10 * np.arange(len(words), 0, -1))
        forks = rows((len(words) - 1) * chosen.hs)
        return Model(vocabulary, chosen, Reading(lowercase=True), rows(len(words) + buckets), rows(len(words)), forks)

    return make
