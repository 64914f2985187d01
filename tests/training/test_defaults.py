"""The defaults suit every kind of data, and follow smoothly from its counts."""

from itertools import chain, pairwise

import numpy as np
import pytest

import w2vcli
from tests.training.corpora import MODES, planted_lines, trainer_on, zipf_lines
from w2vcli.base.settings import Settings
from w2vcli.training.start import complete


def alphabet(symbols, tokens=60_000):
    """Symbols in 4 classes, each of which is often followed by the next, as codons or log events are."""
    random = np.random.default_rng(0)
    classes = np.cumsum(np.where(random.random(tokens) < 0.5, 1, random.integers(4, size=tokens))) % 4
    return (4 * random.integers(symbols // 4, size=tokens) + classes).reshape(-1, 200).tolist()


@pytest.mark.parametrize("symbols", [12, 64])
@pytest.mark.parametrize("mode", MODES.values(), ids=MODES)
def test_a_small_alphabet_is_learnt(symbols, mode):
    nearest = w2vcli.train(alphabet(symbols), **mode).all_neighbors(top=1)
    assert all(int(word) % 4 == int(found.word) % 4 for word, (found,) in nearest)


def test_the_length_of_lines_changes_no_setting():
    tokens = np.array(zipf_lines(1, 60_000))
    assert len({trainer_on(tokens.reshape(-1, length).tolist()).settings for length in (3, 10, 15, 60_000)}) == 1


def test_the_defaults_change_smoothly_and_a_huge_corpus_gets_few_epochs():
    sizes = np.geomspace(1e5, 1e10, 60)
    zipf = [1 / np.arange(1, int(15 * size**0.5)) for size in sizes]
    chosen = [complete(Settings(), (size * p / p.sum()).astype(int)) for size, p in zip(sizes, zipf, strict=True)]
    for smaller, larger in pairwise(chosen):
        assert 0.8 * smaller.epochs - 1 <= larger.epochs <= smaller.epochs
        assert larger.sample == pytest.approx(smaller.sample, rel=0.2)
    assert chosen[0].epochs > 20
    assert chosen[-1].epochs <= 2


def test_equally_frequent_words_are_not_thinned_out():
    summary = w2vcli.train([["a", "b", "c"]], min_count=1, window=2, fixed_window=True).summary
    assert summary.pairs == 6 * summary.settings.epochs


@pytest.mark.parametrize(
    "options", [{}, {"center": True}, {"center": True, "subwords": True, "buckets": 99_999}], ids=str
)
def test_untrained_vectors_do_not_become_alike(options):
    vectors = w2vcli.train([*planted_lines(3000), *[["alone"], ["unique"]] * 9], **options)
    assert abs(vectors.similarity("alone", "unique")) < 0.4
    assert not vectors.subwords or abs(vectors.similarity("qqqq", "zzzz")) < 0.4


def test_centering_never_touches_rows_that_can_be_trained_further(tmp_path):
    options = {"subwords": True, "buckets": 999, "threads": 1}
    plain, centered = (w2vcli.train(planted_lines(500), tmp_path / f"{on}.bin", center=on, **options) for on in (0, 1))
    assert (tmp_path / "0.bin").read_bytes() == (tmp_path / "1.bin").read_bytes()
    assert np.abs(centered.matrix.mean(axis=0)).max() < 1e-6 < np.abs(plain.matrix.mean(axis=0)).max()


def test_rare_words_do_not_crowd_the_neighbors_of_frequent_ones():
    """Every word has a topic, so the rare ones that are near a frequent word have no better claim than the others."""
    random, weights = np.random.default_rng(0), 1 / np.arange(1, 101)
    lines = 100 * random.integers(20, size=(5000, 1)) + random.choice(100, (5000, 12), p=weights / weights.sum())

    def rare_share(**options):
        vectors = w2vcli.train(lines, **options)
        rare = {word for word, count in zip(vectors.words, vectors.counts, strict=True) if count <= 10}
        found = chain.from_iterable(near for _, near in vectors.all_neighbors(vectors.words[:100]))
        return np.mean([word in rare for word, _ in found])

    assert rare_share() < 0.05 < rare_share(bias=False)


@pytest.mark.parametrize(
    ("lines", "options", "cause"),
    [
        (np.random.default_rng(0).integers(50, size=(20_000, 10)), {}, "tell nothing of each other"),
        (np.random.default_rng(0).integers(900, size=(4000, 2)), {"classic": True}, "A word got only"),
        (planted_lines(3000), {"lr": 1e-7, "hs": True}, "Raise --lr"),
    ],
)
def test_a_run_that_learns_nothing_says_so_and_why(caplog, lines, options, cause):
    w2vcli.train(planted_lines(3000))
    assert not caplog.text
    w2vcli.train(lines, **options)
    assert "learnt almost nothing" in caplog.text
    assert cause in caplog.text


def test_a_count_is_not_taken_for_a_sample():
    with pytest.raises(w2vcli.W2VError, match="not a count"):
        w2vcli.train(planted_lines(50), sample=100)


@pytest.mark.parametrize(("lines", "used"), [(10, 2), (1000, 12), (9000, 64)])
def test_no_more_threads_are_used_than_a_corpus_can_bear(monkeypatch, lines, used):
    monkeypatch.setattr("w2vcli.base.machine.usable_cores", lambda: 64)
    assert w2vcli.train(planted_lines(lines), epochs=30, dim=4, min_count=1).summary.threads == used


def test_the_counts_of_a_larger_corpus_do_not_shorten_the_training_of_a_small_one(tmp_path):
    lines = planted_lines(2000)
    own = w2vcli.train(lines, threads=1)
    rows = (f"{word} {1024 * count}\n" for word, count in zip(own.words, own.counts, strict=True))
    (tmp_path / "vocab.txt").write_text("".join(rows))
    borrowed = w2vcli.train(lines, vocab=tmp_path / "vocab.txt", threads=1)
    assert borrowed.summary.settings == own.summary.settings
    np.testing.assert_allclose(borrowed.matrix, own.matrix, atol=0.01)
