import pickle
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from gensim.models import KeyedVectors
from hypothesis import given
from hypothesis import strategies as st

from w2vcli.base.errors import SettingsError, UnknownWordError, W2VError
from w2vcli.base.reading import Reading
from w2vcli.vectors import products, queries, selection, spelling
from w2vcli.vectors.buckets import Buckets
from w2vcli.vectors.formats.model import write_model
from w2vcli.vectors.model import Model
from w2vcli.vectors.subwords import Subwords
from w2vcli.vectors.vectors import Vectors, read_vectors
from w2vcli.vectors.vocabulary import Vocabulary


def random_vectors(words, dim):
    matrix = np.random.default_rng(1).standard_normal((words, dim), np.float32)
    return Vectors([f"w{row}" for row in range(words)], matrix)


@pytest.fixture
def vectors():
    return random_vectors(700, 20)


@pytest.fixture
def peer(vectors):
    keyed = KeyedVectors(vectors.dim)
    keyed.add_vectors(vectors.words, vectors.matrix)
    return keyed


def assert_same(found, expected):
    assert [word for word, _ in found] == [word for word, _ in expected]
    assert [score for _, score in found] == pytest.approx([score for _, score in expected], abs=1e-5)


@pytest.mark.filterwarnings("ignore:Call to deprecated")
@pytest.mark.parametrize("tile", [64, 1000, queries.TILE])
def test_queries_agree_with_gensim(vectors, peer, tile, monkeypatch):
    monkeypatch.setattr(queries, "TILE", tile)
    assert_same(vectors.neighbors("w3"), peer.most_similar("w3"))
    assert_same(vectors.neighbors(vectors["w3"] * 7, 4), peer.similar_by_vector(peer["w3"], 4))
    assert_same(vectors.analogy("w1", "w2", "w3"), peer.most_similar(["w2", "w3"], ["w1"]))
    assert_same(vectors.analogy("w1", "w2", "w3", method="mul"), peer.most_similar_cosmul(["w2", "w3"], ["w1"]))
    assert_same(vectors.analogy(add="w5", subtract=["w6", "w7"]), peer.most_similar(["w5"], ["w6", "w7"]))
    assert_same(vectors.analogy(subtract="w5"), peer.most_similar(negative=["w5"]))
    assert vectors.similarity("w1", "w2") == pytest.approx(peer.similarity("w1", "w2"), abs=1e-6)
    assert vectors.odd_one_out(vectors.words[:6]) == peer.doesnt_match(vectors.words[:6])
    assert vectors.mean_vector("w1 nope w2 w1") == pytest.approx(peer.get_mean_vector(["w1", "w2", "w1"]), abs=1e-6)


@pytest.mark.parametrize("kept_bytes", [16, 10**9])  # with and without room to use each cosine twice
@pytest.mark.parametrize("cores", [1, 3, 64])
def test_all_neighbors_on_any_number_of_cores(vectors, peer, cores, kept_bytes, monkeypatch):
    monkeypatch.setattr(products, "usable_cores", lambda: cores)
    monkeypatch.setattr(queries, "KEPT_BYTES", kept_bytes)
    monkeypatch.setattr(queries, "TILE", 3000)
    monkeypatch.setattr(queries, "BLOCK", 30)
    found = dict(vectors.all_neighbors(top=3))
    assert list(found) == vectors.words
    for word in vectors.words[::7]:
        assert_same(found[word], peer.most_similar(word, topn=3))


@pytest.mark.parametrize("order", "CF")
@given(st.integers(1, 60), st.integers(1, 70) | st.integers(1, 3), st.integers(1, 60), st.integers(0, 99))
def test_selection_equals_a_stable_sort(order, candidates, top, width, seed):
    random = np.random.default_rng(seed)
    scores = random.choice(np.float32([-1, -0.5, -0.0, 0.0, 0.5, 1]), (3, candidates)).copy(order)
    for firsts in (range(0, candidates, width), random.permutation(range(0, candidates, width)).tolist()):
        best = selection.Best(3, min(top, candidates))
        for first in firsts:
            best.add(scores[:, first : first + width], first)
        assert best.ranked()[0].tolist() == np.argsort(-scores, kind="stable")[:, :top].tolist()
        assert np.array_equal(best.ranked()[1], -np.sort(-scores)[:, :top])
    assert np.getbufsize() != selection.BUFFER


def test_selection_among_more_candidates_than_a_whole_block_could_number():
    size = selection.most_queries(candidates := 50_000_000)
    best = selection.Best(size, 1)
    best.add(np.ones((size, 1), np.float32), candidates - 1)
    assert best.ranked()[0].tolist() == [[candidates - 1]] * size


@pytest.mark.parametrize("dim", [1, 100, 300, 3000])
@pytest.mark.parametrize("sizes", [(1, 1), (0, 5), (130, 64), (64, 70), (3, 200)])
def test_products_in_pieces(sizes, dim):
    a, b = (np.random.default_rng(size).random((size, 2 * dim), np.float32)[:, ::2] for size in sizes)
    for found in products.on_all_cores(lambda _: products.products(a, b), range(2)):
        np.testing.assert_allclose(found, a @ b.T, rtol=1e-4)


@pytest.mark.parametrize("among", [None, ["w1", "w5"], ["w3", "w7", "w20", "w41", "w42", "w49"]])
@pytest.mark.parametrize("top", [1, 4, 99])
def test_all_neighbors_with_many_ties_equal_a_loop(top, among, monkeypatch):
    monkeypatch.setattr(queries, "BLOCK", 8)
    matrix = np.vstack([np.eye(2), -np.eye(2), np.zeros(2)])[np.random.default_rng(0).integers(5, size=50)]
    vectors = Vectors([f"w{row}" for row in range(50)], matrix)
    expected = [(word, vectors.neighbors(word, top, among=among)) for word in vectors]
    assert list(vectors.all_neighbors(top=top, among=among)) == expected
    assert list(vectors.all_neighbors(vectors.words, top, among=among)) == expected
    edges = np.hstack(list(vectors.neighbor_edges(top, among=among))).T.tolist()
    assert edges == [[int(word[1:]), int(other[1:]), cosine] for word, found in expected for other, cosine in found]


def test_zero_rows_and_ties():
    vectors = Vectors(["a", "b", "c", "z"], np.float32([[1, 0], [1, 0], [2, 0], [0, 0]]))
    assert vectors.neighbors("a", 50_000) == [("b", 1), ("c", 1), ("z", 0)]
    assert vectors.neighbors("z") == [("a", 0), ("b", 0), ("c", 0)]
    assert Vectors(["a"], np.ones((1, 2))).neighbors("a") == []


def test_lengths_whose_squares_leave_float32():
    vectors = Vectors(["a", "huge", "tiny"], np.float32([[1, 0], [4e30, 3e30], [3e-30, 4e-30]]))
    assert_same(vectors.neighbors("a"), [("huge", 0.8), ("tiny", 0.6)])


def test_among(vectors):
    allowed = ["w9", "w3", "w600", "unknown", "w9"]
    assert_same(
        vectors.neighbors("w3", among=allowed), [pair for pair in vectors.neighbors("w3", 700) if pair.word in allowed]
    )
    with pytest.raises(W2VError, match="among"):
        vectors.neighbors("w3", among=["unknown"])


def test_lookup():
    vectors = Vectors(["7", "007", "café"], np.eye(3, dtype=np.float32))
    for _ in range(10):  # first by scanning, then by the index
        assert vectors[7].tolist() == vectors[np.int64(7)].tolist() == [1, 0, 0]
        assert vectors[["cafe\u0301", "007"]].tolist() == [[0, 0, 1], [0, 1, 0]]
        assert [word in vectors for word in (7, 0, None, "x")] == [True, False, False, False]
    vectors[7][:] = 5
    assert vectors.matrix[0, 0] == 1
    with pytest.raises(ValueError, match="read-only"):
        vectors.matrix[0] *= 2
    assert (len(vectors), list(vectors)) == (3, ["7", "007", "café"])
    assert repr(vectors) == "<Vectors: 3 words × 3: '7', '007', 'café'>"


@pytest.mark.parametrize("typed", ["King", "KING", "kign", "kingg"])
def test_unknown_words_get_suggestions(typed):
    with pytest.raises(UnknownWordError, match="Did you mean 'king'") as caught:
        Vectors(["sign", "queen", "king"], np.eye(3)).neighbors(typed)
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


def test_a_caught_error_searches_for_no_suggestions(vectors, monkeypatch):
    monkeypatch.setattr(spelling, "suggest", pytest.fail)
    with pytest.raises(KeyError):
        vectors["nope"]


def test_unseen_words_get_vectors_from_subwords(vectors):
    subwords = Subwords(3, 4, Buckets.dense(50), random_vectors(50, 20).matrix)
    vectors = Vectors(vectors.words, vectors.matrix, subwords)
    assert "unseen" not in vectors
    assert vectors.neighbors("unseen") == vectors.neighbors(subwords.vector("unseen"))


@pytest.mark.parametrize(
    "mistake",
    [
        lambda v: v.neighbors("w1", top=0),
        lambda v: v.neighbors(np.ones(3)),
        lambda v: v.neighbors(["w1", "w2"]),
        lambda v: v.neighbors(np.full(20, np.nan)),
        lambda v: v.analogy("w1", "w2"),
        lambda v: v.analogy(),
        lambda v: v.analogy("w1", "w2", "w3", method="div"),
        lambda v: v.odd_one_out("w1 w2 w3"),
    ],
)
def test_mistakes(vectors, mistake):
    with pytest.raises(SettingsError):
        mistake(vectors)


def test_bad_matrices():
    with pytest.raises(W2VError, match="a row each"):
        Vectors(["a"], np.eye(2))
    with pytest.raises(W2VError, match="'b' is not finite"):
        Vectors(["a", "b"], np.float32([[1, 0], [np.inf, 0]])).neighbors("a")


@pytest.mark.parametrize("view", [np.s_[:, :200], np.s_[:, ::2]])
def test_a_read_only_view_is_never_copied(view):
    wide = random_vectors(30_000, 400)
    wide.matrix.flags.writeable = False
    vectors = Vectors(wide.words, wide.matrix[view])
    tracemalloc.start()
    found = vectors.analogy("w1", "w2", "w3"), vectors.neighbors("w1", among=wide.words[:20_000])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < vectors.matrix.nbytes / 3
    assert_same(found[0], Vectors(wide.words, vectors.matrix.copy()).analogy("w1", "w2", "w3"))


def test_several_threads(vectors, monkeypatch):
    monkeypatch.setattr(queries, "BLOCK", 200)

    def ask(target, word):
        return target.neighbors(word), list(target.all_neighbors(top=1))

    fresh, words = Vectors(vectors.words, vectors.matrix), vectors.words[:16]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(ask, [fresh] * 16, words)) == [ask(vectors, word) for word in words]


def test_save(vectors, tmp_path):
    vectors.save(str(tmp_path / "v.bin"))
    again = read_vectors(tmp_path / "v.bin")
    assert list(again.words) == vectors.words
    assert np.array_equal(again.matrix, vectors.matrix)


@pytest.mark.parametrize("ids", [[7, 42], np.array([7, 42]), np.array(["7", "42"])])
def test_a_matrix_of_your_own_may_be_named_by_integers_or_an_array(ids):
    own = Vectors(ids, np.eye(2))
    assert own.words == ["7", "42"]
    assert own.neighbors(42) == [("7", 0)]


def named(words):
    return Vectors(words, np.eye(len(words)))


def test_a_word_listed_twice_always_has_its_first_row():
    vectors = Vectors(["a", "b", "a"], matrix := np.eye(3, dtype=np.float32))
    assert {tuple(vectors["a"]) for _ in range(40)} == {(1, 0, 0)}
    assert (vectors.words, vectors.neighbors("a")) == (["a", "b"], [("b", 0)])
    assert np.array_equal(matrix, np.eye(3))


def test_a_shortlist_serves_only_its_own_vectors(vectors):
    shortlist = vectors.shortlist(allowed := ["w9", "w3", "unknown"])
    assert vectors.neighbors("w1", among=shortlist) == vectors.neighbors("w1", among=allowed)
    with pytest.raises(SettingsError, match="other vectors"):
        random_vectors(20, 20).neighbors("w1", among=shortlist)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("haus", "Haus_NOUN"),
        ("haus_VERB", "Haus_NOUN"),
        ("hauss", "hause_ADV"),
        ("duck", "duck|VERB"),
        ("tree", "/c/en/tree"),
        ("sun", "sun-n"),
        ("most_ADV", "most"),
        ("zolty", "żółty"),
        ("smorrebrod", "smørrebrød"),
        ("strasse", "Straße"),
        ("ete", "été"),
        ("new york", "New_York"),
        ("max_size", "MAX_SIZE"),
    ],
)
def test_the_suggestion_is_the_word_that_was_meant(typed, meant):
    words = "hause_ADV Haus_NOUN dock duck|VERB free /c/en/tree son sun-n most zloty żółty smørrebrød Straße ate été"
    assert spelling.suggest(typed, [*words.split(), "New_York", "MAX_SIZE"])[0] == meant


@pytest.mark.parametrize(
    ("words", "text", "tokens"),
    [
        (["</s>", "<UNK>", "red", "7"], "Red, 7 don't", ["red", "7", "don", "t"]),
        (["Red", "don't", "#tag"], "Red, (don’t) #tag", ["Red", "don't", "#tag"]),
        (["red,", "red", "c++"], "Red, C++", ["red,", "c++"]),
        (["Ice tea", "tea", "Nuts, salted"], "Ice tea", ["Ice tea"]),
        (["Ice tea", "tea", "Nuts, salted"], "Nuts, salted", ["Nuts, salted"]),
        (["Ice tea", "tea", "Nuts, salted"], 'Ice tea, "Nuts, salted"', ["Ice tea", "Nuts, salted"]),
        (["red", "7"], ["Red", 7], ["red", "7"]),
    ],
)
def test_the_words_of_a_plain_file_show_how_to_tokenise(words, text, tokens):
    assert named(words).tokenize(text) == tokens


@pytest.mark.parametrize(
    ("reading", "words", "text", "mean"),
    [
        (Reading(lowercase=True, words_only=True), ["war", "and", "peace"], "War, and PEACE.", [1 / 3] * 3),
        (Reading(delimiter="/"), ["iced tea", "tea", "jam"], "iced tea/jam", [0.5, 0, 0.5]),
        (Reading(drop_punctuation=True), ["well", "known", "x"], "well-known x.", [0, 0, 1]),
    ],
)
def test_a_model_tokenises_as_it_was_trained(tmp_path, reading, words, text, mean):
    model = Model.from_rows(words, np.eye(3, dtype=np.float32))
    model = replace(model, reading=reading, vocabulary=Vocabulary(words, np.array([9, 8, 7])))
    write_model(model, tmp_path / "m.w2v")
    vectors = read_vectors(tmp_path / "m.w2v")
    assert vectors.mean_vector(text) == pytest.approx(mean)
    assert vectors.counts.tolist() == [9, 8, 7]
