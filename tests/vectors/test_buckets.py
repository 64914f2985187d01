"""Only the buckets that words use have rows of their own, and nothing that leaves the library can tell."""

from dataclasses import replace

import numpy as np
import pytest
from gensim.models.fasttext import load_facebook_vectors

import w2vcli
from w2vcli.base.errors import W2VError
from w2vcli.vectors.buckets import SHARED_ROWS, Buckets
from w2vcli.vectors.formats.model import write_model
from w2vcli.vectors.subwords import ngram_buckets

OLD = [["walking", "talking", "walked", "talked"] * 5] * 20
NEW = [["jumping", "walking", "jumped", "talked"] * 5] * 20
UNSEEN = ["walks", "jumps", "qzxj"]
OPTIONS = {"subwords": True, "buckets": 50_000, "dim": 8, "sample": 0, "epochs": 3, "threads": 1}


def test_used_buckets_get_rows_of_their_own_and_keep_them():
    first = Buckets.unused(5000).using(np.array([4000, 7, 4000]))
    second = first.using(np.array([7, 3]))
    asked = np.array([7, 4000, 3, 7 + SHARED_ROWS])
    assert first.rows_of(asked).tolist() == [SHARED_ROWS, SHARED_ROWS + 1, 3, 7]
    assert second.rows_of(asked).tolist() == [SHARED_ROWS, SHARED_ROWS + 1, SHARED_ROWS + 2, 7]
    assert Buckets.dense(5000).using(asked).rows_of(asked).tolist() == asked.tolist()


@pytest.mark.parametrize("center", [False, True])
def test_every_way_out_gives_the_same_vectors(tmp_path, center):
    vectors = w2vcli.train(OLD, save_model=tmp_path / "m", center=center, **OPTIONS)
    used = set(ngram_buckets(vectors.words, 3, 6, 50_000)[1].tolist())
    assert len(vectors.subwords.rows) == SHARED_ROWS + len(used)
    assert (tmp_path / "m").stat().st_size < 50_000
    vectors.save(tmp_path / "f.bin")
    copies = [w2vcli.load(tmp_path / "m"), vectors.to_gensim(), load_facebook_vectors(tmp_path / "f.bin")]
    for word in [*vectors.words, *UNSEEN]:
        assert vectors[word].any()
        for copy in copies:
            np.testing.assert_allclose(copy[word], vectors[word], atol=1e-6)


@pytest.mark.parametrize("name", ["m", "f.bin"])
def test_going_on_adds_the_new_words_buckets_without_moving_any_vector(tmp_path, name):
    old = w2vcli.train(OLD, output=tmp_path / "f.bin", save_model=tmp_path / "m", center=False, **OPTIONS)
    frozen = w2vcli.train(NEW, start_from=tmp_path / name, freeze=True, sample=0)
    for word in [*old.words, *UNSEEN]:
        np.testing.assert_allclose(frozen[word], old[word], atol=1e-7)
    free = w2vcli.train(NEW, start_from=tmp_path / name, sample=0)
    assert np.abs(free["jumps"] - old["jumps"]).max() > 1e-3
    assert np.array_equal(free["qzxj"], old["qzxj"])


def test_a_model_whose_buckets_are_out_of_range_is_refused(tmp_path):
    model = w2vcli.train(OLD, **OPTIONS).as_model()
    write_model(replace(model, used_buckets=model.used_buckets + 50_000), tmp_path / "m")
    with pytest.raises(W2VError, match="buckets don't fit"):
        w2vcli.load(tmp_path / "m")


def test_a_model_whose_words_have_no_ngrams_can_go_on_with_words_that_do(tmp_path):
    w2vcli.train([list("abcd") * 5] * 20, save_model=tmp_path / "m", min_n=4, **OPTIONS)
    subwords = w2vcli.train(NEW, start_from=tmp_path / "m", sample=0).subwords
    assert set(subwords.buckets.used) == set(ngram_buckets(NEW[0], 4, 6, 50_000)[1])
