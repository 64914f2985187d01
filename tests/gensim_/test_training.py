"""The subclasses against gensim's own classes."""

import copy
import math

import numpy as np
import pytest
from gensim import models
from gensim.models.callbacks import CallbackAny2Vec
from gensim.utils import RULE_DEFAULT, RULE_DISCARD

from w2vcli import W2VError
from w2vcli.gensim import FastText, Word2Vec

SMALL = {"vector_size": 12, "min_count": 1, "workers": 1, "sample": 0}
TREE = {"hs": 1, "negative": 0}


def train(model, sentences, epochs=1, **options):
    return model.train(sentences, **{"total_examples": len(sentences), "epochs": epochs} | options)


def as_gensim(model):
    twin = copy.deepcopy(model)
    twin.__class__ = model._saved_as
    return twin


def knows_topics(wv):
    return all(wv.most_similar(word, topn=1)[0][0][0] == word[0] for word in wv.index_to_key)


class Each(CallbackAny2Vec):
    def __init__(self, function):
        self.on_epoch_end = function


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"min_count": 100, "sample": 1e-2},
        {"sorted_vocab": 0, "null_word": 1},
        {"max_vocab_size": 25},
        {"max_final_vocab": 9, "sample": 50},
        {"trim_rule": lambda word, *_: RULE_DISCARD if word == "a1" else RULE_DEFAULT},
    ],
)
@pytest.mark.parametrize("from_file", [False, True])
def test_the_vocabulary_is_gensims(sentences, write, options, from_file):
    sentences += [[], ["é", "e\u0301", "a,b"] * 4000]
    text = "\n".join(map(" ".join, sentences))
    corpus = {"corpus_file": str(write(text))} if from_file else {"sentences": sentences}
    ours, theirs = (cls(**corpus, **SMALL | options, epochs=1) for cls in (Word2Vec, models.Word2Vec))
    assert ours.wv.index_to_key == theirs.wv.index_to_key
    assert (ours.corpus_count, ours.corpus_total_words) == (theirs.corpus_count, theirs.corpus_total_words)
    np.testing.assert_equal(ours.wv.expandos, theirs.wv.expandos)
    assert np.array_equal(ours.cum_table, theirs.cum_table)
    assert vars(ours).keys() == vars(theirs).keys()


ODD_KEYS = [7, ("a", 1), 2.5, None, "", "a b\n", "a\0b", "\1", b"x", np.int64(9), "\ud800", "x" * 70_000]


@pytest.mark.parametrize("key", ODD_KEYS, ids=range(len(ODD_KEYS)))
@pytest.mark.parametrize("lead", [0, 3000])
def test_keys_stay_what_they_were(key, lead):
    corpus = [["7", "a", "b"]] * lead + [["a", key, "7"], [], [key, "c", key]]
    ours, theirs = (cls(corpus, **SMALL, epochs=1) for cls in (Word2Vec, models.Word2Vec))
    assert list(map(repr, ours.wv.index_to_key)) == list(map(repr, theirs.wv.index_to_key))
    np.testing.assert_equal(ours.wv.expandos, theirs.wv.expandos)
    assert ours.syn1neg.any(axis=1).all()


def test_the_numbers_of_an_array_are_keys():
    assert set(Word2Vec(np.array([[30, 10, 20]]), **SMALL).wv.index_to_key) == {10, 20, 30}


@pytest.mark.parametrize("options", [{"sg": 1}, {"sg": 0}, {"sg": 0, "cbow_mean": 0}])
def test_a_step_on_the_tree_is_gensims(sentences, options):
    """Nothing is random here, and at a low rate the order of the updates hardly counts."""
    ours = Word2Vec(sentences, **SMALL, **TREE, **options, window=2, shrink_windows=False, epochs=1)
    theirs, before = as_gensim(ours), copy.deepcopy(ours)
    for model in (ours, theirs):
        train(model, [["a0", "b3", "unknown", "c9", "a5"], ["d1", "d2"]], start_alpha=1e-3, end_alpha=1e-3)
    for weights in (lambda model: model.wv.vectors, lambda model: model.syn1):
        change = weights(theirs) - weights(before)
        np.testing.assert_allclose(weights(ours) - weights(before), change, atol=0.03 * np.abs(change).max())


@pytest.mark.parametrize("workers", [1, 2])
@pytest.mark.parametrize("options", [{}, {"sg": 1}, TREE, {"sg": 1, "hs": 1}, {"cbow_mean": 0}, {"window": 10**6}])
def test_each_mode_learns(sentences, options, workers):
    assert knows_topics(Word2Vec(sentences, **SMALL | options | {"workers": workers}).wv)


@pytest.mark.parametrize("options", [{"bucket": 5000}, {"bucket": 5000, "sg": 1} | TREE, {"max_n": 0}])
def test_subwords_learn_and_gensim_goes_on_from_them(sentences, options):
    model = FastText(sentences, **SMALL, **options)
    assert knows_topics(model.wv)
    train(theirs := as_gensim(model), sentences[:40])
    assert knows_topics(theirs.wv)


def test_gensim_scores_and_predicts_with_our_weights(sentences):
    model = as_gensim(Word2Vec(sentences, **SMALL, sg=1, hs=1))
    likely, unlikely = model.score([["a0", "a1", "a2"], ["a0", "b1", "c2"]], 2)
    assert likely > unlikely + 5
    assert {word[0] for word, _ in model.predict_output_word(["c1", "c2"], topn=5)} == {"c"}


def test_the_loss_is_the_sum_over_the_call(sentences):
    model = Word2Vec(sentences, **SMALL, **TREE, sg=1, window=1)
    assert model.get_latest_training_loss() == 0
    wv, loss = model.wv, 0
    for word, other in (("a0", "b1"), ("b1", "a0")):
        scores = model.syn1[wv.get_vecattr(word, "point")] @ wv[other]
        loss += np.logaddexp(0, scores * (2.0 * wv.get_vecattr(word, "code") - 1)).sum()
    counts = train(model, [["a0", "new", "b1"]] * 50, 3, start_alpha=1e-9, end_alpha=1e-9, compute_loss=True)
    assert model.get_latest_training_loss() == pytest.approx(150 * loss, rel=1e-4)
    assert counts == (300, 450)


def test_subsampling_and_negatives_follow_gensims_tables(sentences):
    model = Word2Vec(**SMALL | {"sample": 1e-3}, negative=1, window=1)
    model.build_vocab(sentences)
    model.wv.expandos["sample_int"][:] = 2**32 - 1
    model.wv.set_vecattr("a1", "sample_int", np.uint32(0))
    model.cum_table[: model.wv.get_index("d4")], model.cum_table[model.wv.get_index("d4") :] = 0, 2**31 - 1
    train(model, [["a0", "a1", "a2"]] * 20, start_alpha=1e-9, end_alpha=1e-9, compute_loss=True)
    assert {model.wv.index_to_key[row] for row in np.flatnonzero(model.syn1neg.any(axis=1))} == {"a0", "a2", "d4"}
    assert model.get_latest_training_loss() == pytest.approx(80 * math.log(2), rel=1e-4)


def test_the_rate_falls_over_the_total_that_is_given(sentences):
    model, reached = Word2Vec(sentences, **SMALL), []
    note = Each(lambda model: reached.append(model.min_alpha_yet_reached))
    train(model, sentences, 2, start_alpha=0.05, end_alpha=0.01, callbacks=[note])
    train(model, sentences, total_examples=4 * len(sentences), callbacks=[note])
    train(model, sentences, total_examples=None, total_words=10, callbacks=[note])
    assert reached == pytest.approx([0.03, 0.01, 0.04, 0.01], abs=2e-4)


@pytest.mark.parametrize("workers", [1, 2])
def test_locked_rows_keep_their_bits_through_an_update(sentences, workers):
    model = Word2Vec(sentences[::2], **SMALL | {"workers": workers}, sg=1)
    before = model.wv.vectors.copy()
    model.build_vocab(sentences, update=True)
    model.wv.vectors_lockf = np.r_[np.zeros(len(before)), np.ones(20)].astype(np.float32)
    train(model, sentences, 5)
    assert np.array_equal(model.wv.vectors[: len(before)], before)
    assert knows_topics(model.wv)


def test_words_and_ngrams_have_locks_of_their_own(sentences):
    model = FastText(sentences, **SMALL, bucket=500)
    before = copy.deepcopy(model.wv)
    model.wv.vectors_vocab_lockf[0], model.wv.vectors_ngrams_lockf = 0, np.array([0, 1], np.float32)
    train(model, sentences)
    assert np.array_equal(model.wv.vectors_vocab, before.vectors_vocab)
    moved = np.flatnonzero((model.wv.vectors_ngrams != before.vectors_ngrams).any(axis=1))
    assert set(moved) == {bucket for bucket in np.concatenate(before.buckets_word) if bucket % 2}


def test_a_seed_repeats_a_run_and_callbacks_change_nothing(sentences):
    first, watched, other = (
        Word2Vec(sentences, **SMALL, **options).wv.vectors for options in ({}, {"callbacks": [Each(id)]}, {"seed": 2})
    )
    assert np.array_equal(first, watched)
    assert not np.allclose(first, other)


def test_callbacks_see_and_change_the_weights_and_the_corpus(sentences):
    seen = []

    def meddle(model):
        seen.append(model.wv["a0"].copy())
        model.wv.vectors[model.wv.get_index("a0")] = 0.5
        sentences[:] = sentences[1::4]  # all about b

    Word2Vec(sentences, **SMALL, epochs=2, callbacks=[Each(meddle)])
    assert np.linalg.norm(seen[0]) > 0.5
    assert (seen[1] == 0.5).all()


def test_an_iterable_is_read_anew_for_each_epoch():
    class Changing:
        passes = 0

        def __iter__(self):
            self.passes += 1
            sentence = []
            for _ in range(3):
                sentence[:] = range(8) if self.passes == 1 else [2 * self.passes - 2, 2 * self.passes - 1]
                yield sentence

    model = Word2Vec(Changing(), **SMALL, epochs=2, compute_loss=True)
    start = Word2Vec(**SMALL)
    start.build_vocab([range(8)])
    moved = np.flatnonzero((model.wv.vectors != start.wv.vectors).any(axis=1))
    assert {model.wv.index_to_key[row] for row in moved} == {2, 3, 4, 5}


def test_an_iterator_that_runs_out_is_trained_on_all_the_same(sentences):
    assert np.array_equal(Word2Vec(iter(sentences), **SMALL).wv.vectors, Word2Vec(sentences, **SMALL).wv.vectors)
    with pytest.raises(TypeError, match="generator"):
        Word2Vec((sentence for sentence in sentences), **SMALL)


def test_a_subclass_may_count_another_corpus(sentences):
    class Fixed(Word2Vec):
        def build_vocab(self, **_):
            super().build_vocab([["a0"], ["a1"]])

    assert Fixed(sentences, **SMALL).syn1neg.any()


def test_a_file_trains_as_its_lists_do(sentences, write):
    path = write("\ufeff" + "\r\n".join(map(" ".join, sentences)))
    assert np.array_equal(Word2Vec(corpus_file=path, **SMALL).wv.vectors, Word2Vec(sentences, **SMALL).wv.vectors)


@pytest.mark.parametrize("options", [{}, TREE])
def test_corpora_with_nothing_to_learn(options):
    model = Word2Vec([["a", "a"]], **SMALL, **options)
    assert [train(model, corpus) for corpus in ([], [[]], [["b", "c"]], [["a"]])] == [(0, 0), (0, 0), (0, 2), (1, 1)]
    assert np.isfinite(model.wv.vectors).all()


@pytest.mark.parametrize(
    ("cls", "options", "message"),
    [
        (Word2Vec, {"workers": -1}, "workers must be at least 1"),
        (Word2Vec, {"min_alpha": -1}, "The rate fell to"),
        (FastText, {"cbow_mean": 0, "bucket": 50}, "cbow_mean=0"),
        (type("Own", (Word2Vec,), {"_do_train_job": id}), {}, "a training step of its own"),
    ],
)
def test_what_cannot_be_honoured_is_an_error(sentences, cls, options, message):
    with pytest.raises(W2VError, match=message):
        cls(sentences, **SMALL | options)


def test_a_failed_call_leaves_the_weights(sentences):
    model = Word2Vec(sentences, **SMALL, sg=1)
    before = model.wv.vectors.copy()
    with pytest.raises(W2VError, match="diverged"):
        train(model, sentences, start_alpha=50)
    assert np.array_equal(model.wv.vectors, before)
    model.wv.vectors.flags.writeable = False
    with pytest.raises(W2VError, match="read-only"):
        train(model, sentences)
    model.wv.add_vectors(["new"], np.ones((1, 12)))
    with pytest.raises(W2VError, match="don't match"):
        train(model, sentences)
