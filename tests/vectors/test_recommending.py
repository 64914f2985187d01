import json
import subprocess
import sys

import numpy as np
import pytest

import w2vcli
from w2vcli.vectors import recommending
from w2vcli.vectors.huffman import build_tree
from w2vcli.vectors.vocabulary import keep_probabilities

SHARES = {"tea": {"oat milk": 0.7, "lemon": 0.2, "007": 0.1}, "gin": {"tonic": 0.6, "lemon": 0.3, "oat milk": 0.1}}


def baskets():
    random = np.random.default_rng(0)
    others = {first: random.choice(list(shares), 4000, p=list(shares.values())) for first, shares in SHARES.items()}
    return [[first, str(others[first][place])] for place in range(4000) for first in SHARES]


def train(*output, **options):
    return w2vcli.train(baskets(), *output, **{"dim": 16, "threads": 1, "whole_line": True, "epochs": 5} | options)


@pytest.fixture(scope="module")
def vectors():
    return train()


@pytest.mark.parametrize(
    "options",
    [{}, {"hs": True}, {"softmax": True}, {"cbow": True}, {"subwords": True, "buckets": 100}, {"center": True}],
)
def test_probabilities_are_those_of_the_baskets_despite_subsampling(options):
    found = dict(train(sample=0.03, negative_exponent=0.75, **options).recommend("tea", 3))
    assert list(found) == list(SHARES["tea"])
    assert found == pytest.approx(SHARES["tea"], abs=0.12)  # a target is never its own negative, which lifts 0.7


def test_the_tree_gives_the_product_along_each_path():
    random = np.random.default_rng(0)
    vectors = w2vcli.train(random.zipf(1.4, (300, 10)) % 90, hs=True, dim=8, min_count=1, threads=1)
    model = vectors.as_model()
    tree, scores = build_tree(vectors.counts), model.fork_vectors @ model.input_vectors[3]
    paths = [tree.path(word) for word in range(len(vectors))]
    expected = np.array([np.prod(1 / (1 + np.exp((1 - 2 * (path & 1)) * scores[path >> 1]))) for path in paths])
    expected /= keep_probabilities(vectors.counts, model.settings.sample)
    found = dict(vectors.recommend(vectors.words[3], 100, repeats=True))
    assert [found[word] for word in vectors] == pytest.approx(expected / expected.sum(), rel=1e-4)
    assert vectors.output_vectors is None


def test_a_session_gets_the_mean_of_its_known_items(vectors, monkeypatch):
    monkeypatch.setattr(recommending, "BLOCK", 2)
    tea, gin, both, none = map(
        dict, vectors.recommend_all(["tea", "gin", ["tea", "?", "gin", "gin"], []], repeats=True)
    )
    assert both == pytest.approx({item: (tea[item] + 2 * gin[item]) / 3 for item in tea}, rel=1e-4)
    assert list(none) == vectors.words
    assert none["tea"] == 0.25
    assert {item for item, _ in vectors.recommend(["tea", "gin"])} == set(vectors) - {"tea", "gin"}
    assert [item for item, _ in vectors.recommend("tea", among=["tea", "tonic", "lemon"])] == ["lemon", "tonic"]


@pytest.mark.parametrize("name", ["v.txt", "v.txt.w2v"])
def test_output_vectors_are_read_only_when_needed(tmp_path, name):
    trained = train(tmp_path / "v.txt")
    loaded, few = w2vcli.load(tmp_path / name), w2vcli.load(tmp_path / name, limit=3)
    assert "_whole" not in vars(loaded)
    assert np.array_equal(loaded.output_vectors, trained.output_vectors)
    assert np.array_equal(loaded.as_model().vocabulary.counts, trained.counts)
    assert dict(loaded.recommend("tea")) == pytest.approx(dict(trained.recommend("tea")))
    assert dict(few.recommend("tea")) == pytest.approx(dict(trained.recommend("tea", among=few.words)))


def test_the_model_of_other_vectors_is_not_used(tmp_path):
    train(tmp_path / "v.txt")
    train(seed=2).save(tmp_path / "v.txt")
    with pytest.raises(w2vcli.W2VError, match="--save-model"):
        w2vcli.load(tmp_path / "v.txt").recommend("tea")


@pytest.fixture
def shop(w2v, write):
    rows = (f"{number},{item}\n" for number, basket in enumerate(baskets()) for item in basket)
    write("cart,item\n" + "".join(rows), "log.csv")
    return lambda: w2v("train", "log.csv", "--column", "item", "--group", "cart", "--dim", 16, "--json")


def test_two_commands_lead_from_a_log_to_an_answer(shop, w2v, write):
    assert json.loads(shop().stdout)["settings"]["whole_line"]
    result = w2v("recommend", "tea", "soap", "--top", 1)
    assert result.stdout.split("\t")[:2] == ["tea soap", "oat milk"]
    assert "'soap'" in result.stderr
    lines = 'gin\nsoap\n\noat milk\noat milk,tea\r\noat milk\ttea\n"oat milk" tea\n'
    answers = json.loads(w2v("recommend", "--json", "--top", 1, input=lines).stdout)
    assert [answer["neighbors"][0]["word"] for answer in answers] == ["tonic", "tea", "tea", *["lemon"] * 3]
    assert answers[0]["neighbors"][0]["probability"] > 0.4
    everything = w2v("recommend", "--all", "--among", write("lemon\n")).stdout
    assert [line.split("\t")[1] for line in everything.splitlines()] == ["lemon"] * 5


def test_old_vectors_keep_their_model(shop, w2v, tmp_path):
    shop(), shop()
    assert sorted(path.name for path in tmp_path.glob("vectors*")) == [
        "vectors.1.bin", "vectors.1.bin.w2v", "vectors.bin", "vectors.bin.w2v",
    ]  # fmt: skip
    code = "import sys, w2vcli; w2vcli.load('vectors.1.bin.w2v').recommend('tea'); assert 'numba' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
    (tmp_path / "vectors.bin.w2v").unlink()
    assert "--save-model" in w2v("recommend", "--json", input="tea\n", status=1).stderr
