"""Whole epochs: the right pairs, the right losses, and the same result as the NumPy reference."""

import math
from collections import defaultdict
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.training import reference
from tests.training.corpora import MODES, finish, trainer_on, zipf_lines
from w2vcli.base.settings import Settings
from w2vcli.training import schedule
from w2vcli.training.constants import LINE_CONTEXTS, MAX_INPUTS
from w2vcli.training.cpu import tuning, workspace
from w2vcli.training.cpu.components import FACTS, LOAD
from w2vcli.vectors.huffman import build_tree
from w2vcli.vectors.subwords import ngram_buckets
from w2vcli.vectors.vectors import Vectors
from w2vcli.vectors.vocabulary import keep_probabilities

PLAIN = {"classic": True, "sample": 0, "epochs": 1}


@pytest.mark.parametrize(
    "settings",
    [
        {"hs": True},
        {"hs": True, "cbow": True},
        {"hs": True, "window": 8},
        {"hs": True, "cbow": True, "window": 8},
        {"hs": True, "independent_negatives": True},
        {"hs": True, "whole_line": True},
        {"softmax": True},
        {"softmax": True, "cbow": True},
    ],
    ids=str,
)
@pytest.mark.parametrize("lr", [0.05, 0.2])
def test_an_epoch_matches_the_reference(settings, lr):
    """At the low rate, CBOW's steps in the tree overlap. At the high one, skip-gram's steps are single pairs."""
    lines = [*zipf_lines(8, 25, words=30), [1], [2, 3]]
    trainer = trainer_on(lines, **PLAIN, **settings, fixed_window=True, dim=20, lr=lr)
    chosen, vocabulary, shape = trainer.settings, trainer.model.vocabulary, trainer.algorithm.shape
    ids = [[vocabulary.words.index(str(word)) for word in line] for line in lines]
    trainer.model.input_vectors[:] *= 20
    tree, expected = build_tree(vocabulary.counts), trainer.engine.matrix[: shape.rows].astype(float)
    positions = [at for at, word in enumerate(w for line in ids for w in [*line, None]) if word is not None]
    del positions[-3]  # the line of one word has no window

    size = 99 if chosen.cbow else 1 if chosen.independent_negatives or lr == 0.2 else MAX_INPUTS
    blocks = defaultdict(list)
    windows = reference.windows(ids, 99 if chosen.whole_line else chosen.window)
    for position, (word, context) in zip(positions, windows, strict=True):
        block = position // trainer.state.block
        rate = lr * (1 - block / trainer.schedule.blocks)
        outputs, labels = shape.first_output - 1 - (tree.path(word) >> 1), tree.path(word) & 1
        if chosen.softmax:
            outputs, labels = shape.first_output + np.arange(shape.words), np.arange(shape.words) == word
        for start in range(0, len(context), size):
            step = (context[start : start + size], outputs, labels, chosen.cbow, rate, chosen.softmax)
            blocks[block].append(partial(reference.score, expected, *step))
    loss = sum(reference.steps(steps, chosen.cbow and chosen.hs and lr == 0.05) for steps in blocks.values())

    finish(trainer)
    np.testing.assert_allclose(trainer.engine.matrix[: shape.rows], expected, atol=2e-3)
    assert trainer.state.totals[0][0] == pytest.approx(loss, rel=1e-4)
    assert np.abs(expected).max() > 0.1


@given(
    lengths=st.lists(st.integers(2, 90), min_size=1, max_size=12),
    window=st.integers(1, 40),
    threads=st.sampled_from([1, 2, 8, 64]),
    mode=st.sampled_from([{}, {"cbow": True}, {"independent_negatives": True}, {"shuffle": True}]),
)
def test_every_pair_is_trained_once_an_epoch(lengths, window, threads, mode):
    lines = [list(range(length)) for length in lengths]
    settings = PLAIN | mode | {"epochs": 2, "window": window, "fixed_window": True, "dim": 4}
    trainer = finish(trainer_on(lines, min(threads, 2), threads, **settings))
    pairs = sum(len(context) for _, context in reference.windows(lines, window))
    assert [totals[2] for totals in trainer.state.totals] == [pairs, pairs]


@pytest.mark.parametrize("mode", [{}, {"whole_line": True}, {"window": 30}], ids=str)
def test_random_pairs_do_not_depend_on_blocks_or_threads(monkeypatch, mode):
    lines, counts = [*zipf_lines(3, 700), *zipf_lines(200, 5)], set()
    for block, threads in [(1, 1), (3, 8), (7, 2), (1024, 64)]:
        monkeypatch.setattr(tuning, "block_size", lambda *_, size=block: size)
        counts.add(
            finish(trainer_on(lines, min(threads, 2), threads, sample=1e-3, dim=4, epochs=1, **mode)).state.pairs
        )
    assert len(counts) == 1
    assert counts.pop() > 1000


@given(blocks=st.integers(1, 300), streams=st.integers(1, 70), size=st.integers(1, 50), shuffle=st.booleans())
def test_the_schedule_visits_each_block_once_and_resumes_anywhere(blocks, streams, size, shuffle):
    settings = replace(Settings(epochs=2, shuffle=shuffle).resolved(100), lr=1.0)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(schedule, "CHUNK", 1600)
        patch.setattr(schedule, "SPAN", 30)
        timetable = schedule.Schedule(settings, blocks * 10 - 3, 10, streams)
        slices, resumed = list(timetable.slices(0, size)), list(timetable.slices(blocks // 2, 17))
    order = np.concatenate([part.blocks for part in slices])
    assert sorted(order[:blocks]) == sorted(order[blocks:]) == list(range(blocks))
    assert np.array_equal(np.concatenate([part.blocks for part in resumed]), order[blocks // 2 :])
    assert np.concatenate([part.rates for part in slices]) == pytest.approx(np.linspace(1, 0, 2 * blocks + 1)[:-1])


def test_shuffling_reaches_the_whole_of_a_large_corpus_and_reads_it_in_runs():
    timetable = schedule.Schedule(Settings(epochs=1).resolved(1), 10 * schedule.CHUNK + 5000, 1024, 1)
    order = np.concatenate([part.blocks for part in timetable.slices(0, 10_000)])
    assert np.array_equal(np.sort(order), np.arange(timetable.blocks))
    for chunk in order[: 10 * 32_768].reshape(10, -1):
        assert np.histogram(chunk, 10, (0, timetable.blocks))[0].min() > 0.05 * len(chunk)
        assert len(np.unique(chunk // 64)) == len(chunk) / 64


def test_a_radius_is_uniform_and_subsampling_keeps_its_share():
    lines = zipf_lines(1, 200_000)
    assert finish(trainer_on(lines, **PLAIN, dim=4)).state.pairs == pytest.approx(6 * 200_000, rel=0.005)
    trainer = finish(trainer_on(lines, sample=1e-3, window=1, dim=4, epochs=1))
    counts = trainer.model.vocabulary.counts
    ratio = 1e-3 * counts.sum() / counts
    assert keep_probabilities(counts, 1e-3) == pytest.approx(np.minimum(ratio**0.5 + ratio, 1))
    assert trainer.state.pairs == pytest.approx(2 * keep_probabilities(counts, 1e-3) @ counts, rel=0.01)


def test_the_end_of_a_very_long_line_is_trained():
    trainer = trainer_on([["a", "b"] * 5000 + ["x", "y"] * 50], 2, **PLAIN)
    before = Vectors.of(trainer.model)["x"]
    assert np.abs(Vectors.of(finish(trainer).model)["x"] - before).max() > 0.001


def test_a_large_basket_gives_each_item_a_fixed_number_of_contexts_from_all_of_it():
    trainer = finish(trainer_on([["a"] * 5000 + ["b"] * 5000], **PLAIN, whole_line=True, hs=True, dim=4))
    assert trainer.state.pairs == 10_000 * LINE_CONTEXTS
    shuffled = finish(
        trainer_on([["a"] * 5000 + ["b"] * 5000], **PLAIN, whole_line=True, hs=True, shuffle=True, lr=1e-3)
    )
    assert shuffled.state.losses[0] > 0.6  # with contexts from nearby, an item would give its neighbours away


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("cbow", [False, True])
def test_an_untrained_model_has_the_textbook_loss(cbow, threads):
    def first_loss(lines, **settings):
        return finish(trainer_on(lines, threads, **PLAIN, cbow=cbow, lr=1e-12, dim=8, **settings)).state.losses[0]

    flat, wide = [list(range(64)) * 20], [list(range(50_000))]
    assert first_loss(flat, softmax=True) == pytest.approx(math.log(64), rel=1e-6)
    assert first_loss(flat, hs=True) == pytest.approx(6 * math.log(2), rel=1e-6)
    assert first_loss(wide, negative=15) == pytest.approx(16 * math.log(2), rel=1e-4)
    skipped = 5 / 64  # negatives that equal the target
    assert first_loss(flat, hs=True, negative=5) == pytest.approx((6 + 6 - skipped) * math.log(2), rel=3e-3)


def test_the_leaf_probabilities_of_a_trained_tree_sum_to_one():
    model = finish(trainer_on(zipf_lines(100, 30), hs=True, dim=10, lr=0.2)).model
    tree, yes = build_tree(model.vocabulary.counts), 1 / (1 + np.exp(-model.fork_vectors @ model.input_vectors[3]))
    paths = [tree.path(word) for word in range(len(model.vocabulary))]
    leaves = [np.where(path & 1, yes[path >> 1], 1 - yes[path >> 1]).prod() for path in paths]
    assert sum(leaves) == pytest.approx(1, abs=1e-5)
    assert np.abs(yes - 0.5).max() > 0.01


@pytest.mark.parametrize("cbow", [False, True])
@pytest.mark.parametrize("departures", [{}, {"row_rates": True, "weight_decay": 1, "bias": True}], ids=str)
@pytest.mark.parametrize(("words", "reuse"), [(40, 1), (10_500, 8)])
def test_an_epoch_of_negative_sampling_matches_the_reference(words, reuse, departures, cbow):
    """With many words, a draw of negatives is used eight times, 16 steps apart. Then, and in CBOW, steps overlap."""
    line = [*zipf_lines(1, 500, 40)[0], *range(words)]
    settings = PLAIN | departures | {"fixed_window": True, "window": 2, "dim": 8, "lr": 0.05}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tuning, "block_size", lambda *_: 300)
        trainer = trainer_on([line], cbow=cbow, **settings)
    trainer.model.input_vectors[:] *= 3 if departures else 20
    terms = trainer.algorithm.terms if departures else None
    shape, alias = trainer.algorithm.shape, trainer.engine.space.work.losses.alias
    places = {word: place for place, word in enumerate(trainer.model.vocabulary.words)}
    expected, blocks = trainer.engine.matrix[: shape.rows].astype(float), defaultdict(list)
    key = schedule.random_key(1, schedule.PAIRS, 0)

    for position, (word, context) in enumerate(reference.windows([[places[str(word)] for word in line]], 2)):
        block, step = divmod(position, 300)
        listed = 1 + 2 * (block > 0) + min(300, len(line) + 1 - 300 * block)  # a start mark, a margin, and the block
        draws = reference.bits(reference.bits(~key, block), listed)
        first = 5 * (step // (16 * reuse) * 16 + step % 16)
        drawn = [reference.negative(alias, draws, first + k) for k in range(5)]
        outputs = np.array([word, *(other for other in drawn if other != word)])
        rate = 0.05 * (1 - block / trainer.schedule.blocks)
        rows, chosen = shape.first_output + outputs, step * 157 % 256 * len(context) // 256
        step = (context, rows, outputs == word, cbow, rate)
        blocks[block].append(partial(reference.score, expected, *step, terms=terms, chosen=chosen))
    loss = sum(reference.steps(steps, overlapped=cbow or words > 40) for steps in blocks.values())

    finish(trainer)
    np.testing.assert_allclose(trainer.engine.matrix[: shape.rows], expected, atol=2e-3)
    assert trainer.state.totals[0][0] == pytest.approx(loss, rel=1e-4)
    assert np.abs(expected[shape.first_output :]).max() > 0.1


def test_the_rate_stops_falling_at_a_ten_thousandth_of_its_start():
    timetable = schedule.Schedule(Settings(classic=True, epochs=1, lr=0.5).resolved(1), 50_000, 1, 1)
    rates = np.concatenate([part.rates for part in timetable.slices(0, 10_000)])
    assert rates[-7:] == pytest.approx([7e-5, 6e-5, *[5e-5] * 5])


@pytest.mark.parametrize("simulated", [1, 64])
@pytest.mark.parametrize("mode", MODES.values(), ids=MODES)
def test_a_word_is_trained_as_the_mean_of_its_components(mode, simulated):
    """Over one block, subwords equal plain training from the composed vectors, with each change sent to every row.

    It is damped there by the uses that the row is expected to have in all threads' copies.
    """
    line, settings = ["where", "here", "there", "where", "é"] * 3, PLAIN | mode | {"dim": 8, "lr": 0.05}
    settings |= {"fixed_window": True, "window": 2}
    plain, composed = trainer_on([line], **settings), trainer_on([line], **settings, subwords=True, buckets=50)
    work = composed.engine.space.work
    work.composition.facts[LOAD::FACTS] *= simulated
    composed.model.input_vectors[:] *= 20
    start = plain.model.input_vectors[:] = Vectors.of(composed.model).matrix
    expected, words = composed.model.input_vectors.astype(float), plain.model.vocabulary.words
    change = finish(plain).model.input_vectors - start

    starts, buckets = ngram_buckets(words, 3, 6, 50)
    components = [[word, *(len(words) + buckets[starts[word] : starts[word + 1]])] for word in range(len(words))]
    loads, half = np.zeros(len(expected)), 1 / 0.05
    for word, rows in zip(words, components, strict=True):
        np.add.at(loads, rows, line.count(word) / len(line) * 4 * 16 * simulated)  # 4 contexts, in a block of 16
    for word, rows, moved in zip(words, components, change, strict=True):
        uses = sum(context.count(word) for _, context in reference.windows([line], 2))
        np.add.at(expected, rows, moved * ((uses + half) / (np.maximum(uses, loads[rows]) + half))[:, None])
    np.testing.assert_allclose(finish(composed).model.input_vectors, expected, atol=2e-6)
    assert np.abs(change).max() > 0.002


@pytest.mark.parametrize("engine", [{}, {"reproducible": True}], ids=str)
@pytest.mark.parametrize(
    "mode",
    [
        *MODES.values(),
        {"hs": True, "negative": 40, "window": 40, "fixed_window": True},
        {"cbow": True, "window": 300},
        {"whole_line": True},
        {"independent_negatives": True},
        {"subwords": True, "buckets": 99, "hs": True, "negative": 3},
    ],
    ids=str,
)
def test_kernels_write_nothing_outside_their_arrays(monkeypatch, mode, engine):
    """Every array lies between canaries. With one slot, an overrun can't hide in the next slot's list."""
    guards = []

    def guarded(rows, columns, dtype):
        whole = real(1, rows * columns + 512, dtype)[0]
        guards.extend(part.view(np.uint8) for part in (whole[:256], whole[-256:]))
        guards[-1][:] = guards[-2][:] = 0xA5
        return whole[256:-256].reshape(rows, columns)

    real = workspace.aligned_zeros
    monkeypatch.setattr(workspace, "aligned_zeros", guarded)
    monkeypatch.setattr("w2vcli.training.trainer.REPLICAS", 1)
    monkeypatch.setattr("w2vcli.training.constants.ROUNDS", 1)
    lines = [*zipf_lines(2, 3000, 2000), list(range(11_000)), *zipf_lines(300, 2)]
    for simulated in (1, 3):
        assert finish(trainer_on(lines, 1, simulated, **PLAIN, dim=17, **mode, **engine)).state.pairs
    assert len(guards) > 40
    assert all((guard == 0xA5).all() for guard in guards)


@pytest.mark.parametrize(("words", "slack"), [(500, 1), (20_000, 2), (50_000, 3)])
def test_hot_output_rows_are_damped_less_among_many_words(words, slack):
    hot = trainer_on([list(range(words))], 2, **PLAIN, dim=4).engine.space.work.hot
    assert 0 < hot.inputs < len(hot.rows)
    assert hot.halves[hot.inputs :] == pytest.approx(slack * hot.halves[: hot.inputs])
