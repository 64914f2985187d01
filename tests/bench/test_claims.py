import json
from collections import Counter

import numpy as np
import pytest

from w2vcli.base.progress import ignore_progress
from w2vcli.bench import claims, inputs


def reference(variant, pairs, rate):
    matrix, loss = variant.matrix[:-1].astype(np.float64), 0.0
    for source, words in zip(*pairs, strict=True):
        gradient = 0
        for label, word in [(1, words[0]), *((0, word) for word in words[1:] if word != words[0])]:
            x, o = matrix[source].copy(), matrix[variant.first_output + word].copy()
            chance = 1 / (1 + np.exp(-x @ o))
            loss -= np.log(chance if label else 1 - chance)
            matrix[variant.first_output + word] += rate * (label - chance) * x
            if variant.immediate:
                matrix[source] += rate * (label - chance) * o
            else:
                gradient += rate * (label - chance) * o
        matrix[source] += gradient
    return matrix, loss / len(pairs[0])


@pytest.mark.parametrize("name", claims.VARIANTS)
def test_each_variant_matches_numpy(name):
    random = np.random.default_rng(0)
    pairs = random.integers(7, size=30, dtype=np.int32), random.integers(7, size=(30, 6), dtype=np.int32)
    variant = claims.new_variant(name, 7, 21, seed=0)
    variant.matrix[:] *= 20
    expected, _ = reference(variant, pairs, 0.2)
    claims.train(pairs, 0.2, variant)
    np.testing.assert_allclose(variant.matrix[:-1], expected, atol=1e-4)
    assert claims.mean_loss(pairs, variant) == pytest.approx(reference(variant, pairs, 0)[1], rel=1e-5)


def test_each_variant_changes_one_thing():
    variants = [claims.new_variant(name, 7, 21, seed=3) for name in claims.VARIANTS]
    assert all(np.array_equal(variant.matrix[:7], variants[0].matrix[:7]) for variant in variants)
    changes = [[variant.first_output == 0, variant.matrix[7:].any(), variant.immediate] for variant in variants]
    assert np.array_equal(changes, np.eye(4, 3, -1))


def test_pairs_stay_in_their_line_and_thin_out_with_distance():
    corpus = inputs.read(inputs.choose([list("abcdefg"), ["x", "y"]] * 2000, {}), ignore_progress)
    maker = claims.PairMaker(corpus)
    sources, words = maker.pairs(range(maker.blocks), 0)
    names = np.array(corpus.vocabulary.words)
    seen = Counter(zip(names[words[:, 0]], names[sources], strict=True))
    shares = [seen["a", other] / 2000 for other in "abcdefgxy"]
    assert shares == pytest.approx([0, 1, 0.8, 0.6, 0.4, 0.2, 0, 0, 0], abs=0.04)
    assert {source: count for (centre, source), count in seen.items() if centre == "x"} == {"y": 2000}
    assert np.bincount(words[:, 1:].ravel()) / words[:, 1:].size == pytest.approx([1 / 9] * 9, abs=0.01)


@pytest.mark.usefixtures("rated")
def test_every_variant_learns_and_the_figures_ignore_the_threads(w2v, corpus):
    one, two = (w2v("bench", "init", corpus, "--pairs", 100_000, "--json", "--threads", n).stdout for n in (1, 2))
    assert one == two
    variants = json.loads(one)["variants"]
    assert [variant["name"] for variant in variants] == list(claims.VARIANTS)
    assert json.loads(one)["pairs"] == pytest.approx(100_000, rel=0.1)
    for variant in variants:
        assert variant["loss_end"]["mean"] < variant["loss_start"]["mean"]
        assert len(set(variant["loss_end"]["values"])) == 3
        (score,) = variant["scores"].values()  # one analogy is too few for a score
        assert (score["asked"], score["total"]) == (28, 29)
        assert score["mean"] > 0.8


def test_without_the_sets_it_says_how_to_get_them(w2v, corpus, tmp_path):
    result = w2v("bench", "init", corpus, "--pairs", 1000, "--plot", "init.svg")
    assert "w2v fetch questions-words" in result.stderr
    assert "one shared matrix" in result.stdout
    assert "one shared matrix" in (tmp_path / "init.svg").read_text()
