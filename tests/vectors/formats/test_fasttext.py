import struct

import numpy as np
import pytest
from gensim.models import FastText
from gensim.models.fasttext import ft_ngram_hashes, load_facebook_model, load_facebook_vectors, save_facebook_model
from gensim.test.utils import datapath
from hypothesis import given
from hypothesis import strategies as st

from w2vcli.base.errors import W2VError
from w2vcli.vectors import subwords
from w2vcli.vectors.buckets import Buckets
from w2vcli.vectors.formats.reader import read_as_model
from w2vcli.vectors.formats.targets import estimate_size
from w2vcli.vectors.formats.writer import write_fasttext, write_vectors
from w2vcli.vectors.subwords import Subwords, ngram_buckets
from w2vcli.vectors.vectors import Vectors, read_vectors

UNSEEN = ["thee", "naïveté", "日本", "x", "Ωμέγα😀"]


def reference_buckets(word, min_n, max_n, buckets):
    data = b"<" + word.encode(errors="surrogateescape") + b">"
    edges = [place for place, byte in enumerate(data) if byte >> 6 != 2] + [len(data)]
    for first, start in enumerate(edges):
        for end in edges[first + min_n : first + max_n + 1]:
            if end == edges[first + 1] and (start == 0 or end == len(data)):
                continue
            value = 2166136261
            for (byte,) in struct.iter_unpack("b", data[start:end]):
                value = (value ^ byte) * 16777619 % 2**32
            yield value % buckets


@given(
    st.lists(st.text("ab<>é日😀\udc80\udce6", min_size=1, max_size=9), max_size=9), st.integers(1, 5), st.integers(0, 4)
)
def test_ngrams_equal_their_plain_definition(words, min_n, more):
    starts, ids = ngram_buckets(words, min_n, min_n + more, 2_000_000)
    assert (starts.dtype, ids.dtype, len(starts)) == (np.int64, np.int32, len(words) + 1)
    for row, word in enumerate(words):
        assert ids[starts[row] : starts[row + 1]].tolist() == [*reference_buckets(word, min_n, min_n + more, 2_000_000)]


def test_ngrams_equal_gensims_across_batches(monkeypatch):
    monkeypatch.setattr(subwords, "BATCH_WORDS", 2)
    starts, ids = ngram_buckets(UNSEEN, 3, 6, 2_000_000)
    assert [part.tolist() for part in np.split(ids, starts[1:-1])] == [
        ft_ngram_hashes(w, 3, 6, 2_000_000) for w in UNSEEN
    ]


def test_words_with_no_ngrams(make_model):
    assert Subwords(5, 6, Buckets.dense(9), np.ones((9, 2), np.float32)).vector("ab") is None
    model = make_model(buckets=100)
    assert np.array_equal(Vectors.of(model)["</s>"], model.input_vectors[1])


def assert_same(ours, theirs, unseen=UNSEEN):
    assert ours.words == theirs.index_to_key
    for word in [*ours.words, *unseen]:
        if word != "</s>":  # gensim gives it n-grams, and fastText does not
            assert np.allclose(ours[word], theirs[word], atol=1e-5), word


@pytest.mark.parametrize("name", ["lee_fasttext_new.bin", "crime-and-punishment.bin"])
def test_we_read_fasttexts_own_files(name):
    ours = read_vectors(datapath(name))
    assert_same(ours, load_facebook_vectors(datapath(name)))
    few = read_vectors(datapath(name), limit=3)
    assert np.array_equal(few.matrix, ours.matrix[:3])
    assert np.array_equal(few["thee"], ours["thee"])


def test_the_line_end_is_as_fasttext_printed_it():
    ours, printed = (read_vectors(datapath(f"crime-and-punishment.{suffix}")) for suffix in ("bin", "vec"))
    assert np.allclose(ours["</s>"], printed["</s>"], atol=1e-4)


def test_we_read_gensims_files(tmp_path):
    model = FastText(
        [["a", "naïve", "a", "日本語"]] * 99, vector_size=6, bucket=99, min_n=2, max_n=4, sample=0, workers=1
    )
    save_facebook_model(model, str(tmp_path / "f"))
    ours = read_as_model(tmp_path / "f")
    assert_same(Vectors.of(ours), model.wv)
    assert ours.vocabulary.counts.tolist() == [198, 99, 99]
    assert (ours.settings.subwords, ours.settings.min_n, ours.settings.max_n, ours.settings.buckets) == (True, 2, 4, 99)
    assert np.array_equal(ours.output_vectors, model.syn1neg)


@pytest.mark.parametrize("center", [False, True])
@pytest.mark.parametrize("buckets", [0, 500])
def test_gensim_reads_ours(tmp_path, make_model, center, buckets):
    model, path = make_model(buckets=buckets, center=center), tmp_path / "f"
    vectors, unseen = Vectors.of(model), UNSEEN * bool(buckets)
    write_fasttext(model, path)
    theirs = load_facebook_model(str(path))
    assert_same(Vectors.of(make_model(buckets=buckets)), theirs.wv, unseen)  # rows to train on are never centered
    assert np.array_equal(theirs.syn1neg, model.output_vectors)
    assert theirs.wv.get_vecattr("the", "count") == 60
    assert path.stat().st_size <= estimate_size("fasttext", vectors.words, 7, buckets)

    write_vectors(vectors, path, "fasttext")
    assert_same(vectors, load_facebook_vectors(str(path)), unseen)
    assert np.allclose(read_vectors(path).matrix, vectors.matrix, atol=1e-5)


def test_a_trees_rows_are_not_taken_for_words(tmp_path):
    model = FastText([["a", "b", "c"]] * 9, vector_size=4, bucket=9, hs=1, negative=0, workers=1)
    save_facebook_model(model, str(tmp_path / "f"))
    ours = read_as_model(tmp_path / "f")
    assert (ours.settings.hs, len(ours.output_vectors), len(ours.fork_vectors)) == (True, 0, 0)


@pytest.mark.parametrize(
    ("place", "value", "message"),
    [
        (4, 13, "version 13"),
        (8, 10**6, "dimensions"),
        (40, 10**8, "wrong shape"),
        (48, 99, "n-grams"),
        (88, 0, "quantized"),
    ],
)
def test_what_we_refuse(tmp_path, make_model, load, place, value, message):
    write_fasttext(make_model(buckets=9), tmp_path / "f")
    content = bytearray((tmp_path / "f").read_bytes())
    struct.pack_into("<i", content, place, value)
    with pytest.raises(W2VError, match=message):
        load(content)


def test_a_bin_keeps_the_ngrams_unless_binary_is_asked_for(tmp_path, make_model):
    vectors = Vectors.of(make_model(buckets=50, center=True))
    vectors.save(tmp_path / "v.bin")
    assert np.allclose(read_vectors(tmp_path / "v.bin")[["the", "unseen"]], vectors[["the", "unseen"]], atol=1e-5)
    vectors.save(tmp_path / "v.bin", "binary")
    assert (tmp_path / "v.bin").read_bytes().startswith(b"6 7\nthe ")


def test_the_early_format_with_no_magic_number():
    ours, theirs = read_vectors(datapath("lee_fasttext.bin")), load_facebook_vectors(datapath("lee_fasttext.bin"))
    assert np.allclose(ours[["the", "unseenword"]], theirs[["the", "unseenword"]], atol=1e-5)
