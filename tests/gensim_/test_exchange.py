"""Saving, patching and converting."""

import copy
import inspect
import io
import pickle
import subprocess
import sys

import numpy as np
import pytest
from gensim import models
from gensim.models.callbacks import CallbackAny2Vec

import w2vcli
from w2vcli import Vectors, W2VError
from w2vcli.gensim import FastText, Word2Vec, patch_gensim, unpatch_gensim

SMALL = {"vector_size": 12, "min_count": 1, "workers": 1, "epochs": 2}
CLASSES = [(Word2Vec, models.Word2Vec, {}), (FastText, models.FastText, {"bucket": 300})]


class Library(models.Word2Vec):
    """As another library might derive one."""

    def __init__(self, walks):
        super().__init__(walks, **SMALL, compute_loss=True)


@pytest.fixture
def patched():
    patch_gensim()
    yield
    unpatch_gensim()


def test_a_model_saved_by_a_callback_trains_on_where_we_are_not_installed(sentences, tmp_path):
    class Save(CallbackAny2Vec):
        def on_epoch_end(self, model):
            model.save(str(tmp_path / "model"), sep_limit=10)

    Word2Vec(sentences, **SMALL, callbacks=[Save()])
    program = (
        "import sys; sys.modules['w2vcli'] = None; from gensim.models import Word2Vec; "
        "model = Word2Vec.load('model'); assert type(model) is Word2Vec; "
        "print(model.train([['a0', 'a1']], total_examples=1, epochs=1)[1])"
    )
    assert subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path).strip() == b"2"


@pytest.mark.parametrize(("ours", "theirs", "options"), CLASSES)
def test_files_are_gensims_and_load_and_copy_give_ours(sentences, tmp_path, ours, theirs, options):
    model, path = ours(sentences, **SMALL, **options), str(tmp_path / "model")
    model.save(path)
    model.save(handle := io.BytesIO())
    for data in (handle.getvalue(), *(pickle.dumps(model, protocol) for protocol in (0, 2, 5))):
        assert b"w2vcli" not in data
        assert type(pickle.loads(data)) is theirs
    assert type(theirs.load(path)) is theirs
    for twin in (ours.load(path), copy.copy(model), copy.deepcopy(model)):
        assert type(twin) is ours
        np.testing.assert_allclose(twin.wv.vectors, model.wv.vectors)


def test_the_patch_reaches_names_imported_before_it_and_subclasses(sentences, patched):
    assert type(models.word2vec.Word2Vec(sentences, **SMALL)) is Word2Vec
    assert type(models.FastText(sentences, **SMALL, bucket=50)) is FastText
    assert "sentences" in inspect.signature(models.Word2Vec).parameters
    derived = Library(sentences)
    assert np.array_equal(derived.wv.vectors, Word2Vec(sentences, **SMALL).wv.vectors)
    data = pickle.dumps(derived)
    assert b"w2vcli" not in data
    unpatch_gensim()
    assert type(models.Word2Vec(**SMALL)) is models.Word2Vec


def test_the_patch_leaves_doc2vec_alone(sentences, patched):
    documents = [models.doc2vec.TaggedDocument(words, [tag]) for tag, words in enumerate(sentences[:9])]
    assert type(models.Doc2Vec(documents, **SMALL)) is models.Doc2Vec


@pytest.mark.parametrize("options", [{}, {"subwords": True, "buckets": 300, "center": True}])
def test_vectors_go_to_gensim_and_back(sentences, tmp_path, options):
    vectors = w2vcli.train([*sentences, ["</s>", "é"]], dim=12, min_count=1, epochs=2, threads=1, **options)
    vectors.to_gensim().save(str(tmp_path / "keyed"))
    keyed = models.KeyedVectors.load(str(tmp_path / "keyed"))
    back = Vectors.from_gensim(keyed)
    assert keyed.index_to_key == back.words == vectors.words
    assert keyed.get_vecattr("a0", "count") == sum(line.count("a0") for line in sentences)
    assert np.array_equal(back.counts, vectors.counts)
    for word in vectors.words + ["unseen"] * bool(options):
        np.testing.assert_allclose([keyed[word], back[word]], [vectors[word]] * 2, atol=1e-5)
    assert not np.shares_memory(back.matrix, keyed.vectors)


def test_keys_become_words_and_made_up_counts_are_left_out(write):
    keyed = models.KeyedVectors(2, count=4)
    for key in ("a", 70):
        keyed.add_vector(key, np.ones(2))
    assert Vectors.from_gensim(keyed).words == ["a", "70"]
    keyed.add_vector("70", np.ones(2))
    with pytest.raises(W2VError, match="spelt alike"):
        Vectors.from_gensim(keyed)
    with pytest.raises(W2VError, match="Expected gensim's"):
        Vectors.from_gensim("vectors.bin")
    assert Vectors.from_gensim(models.KeyedVectors.load_word2vec_format(write("2 1\na 1\nb 2\n"))).counts is None
