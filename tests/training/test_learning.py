"""Training learns what is there to learn, with any number of threads, and stops when it can't."""

import numpy as np
import pytest

import w2vcli
from tests.training.corpora import MODES, finish, planted_accuracy, planted_lines, trainer_on, zipf_lines
from w2vcli.base.errors import W2VError
from w2vcli.base.settings import Settings
from w2vcli.vectors.vectors import Vectors

PLANTED = planted_lines(12_000)
EVERY_MODE = MODES | {
    "both": {"hs": True, "negative": 5},
    "softmax": {"softmax": True},
    "cbow-softmax": {"softmax": True, "cbow": True},
    "independent": {"independent_negatives": True},
    "whole-line": {"whole_line": True},
    "subwords": {"subwords": True, "buckets": 5000},
}


def test_untrained_vectors_fail_the_planted_analogy():
    assert planted_accuracy(Vectors.of(trainer_on(PLANTED, dim=32).model)) < 0.1


@pytest.mark.parametrize("mode", EVERY_MODE.values(), ids=EVERY_MODE)
def test_every_mode_learns_the_planted_analogy(mode):
    assert planted_accuracy(Vectors.of(finish(trainer_on(PLANTED, 2, dim=32, **mode)).model)) > 0.9


@pytest.mark.parametrize("threads", [8, 64])
@pytest.mark.parametrize("mode", [*MODES, "subwords"])
def test_many_threads_learn_as_one_does(monkeypatch, mode, threads):
    """Blocks are nearly as large as a large corpus has them. Adding the threads' changes as they are diverges here."""
    monkeypatch.setattr("w2vcli.training.constants.ROUNDS", 60)
    one, many = (finish(trainer_on(PLANTED * 2, 1, count, dim=32, **EVERY_MODE[mode])) for count in (1, threads))
    assert many.state.losses[-1] < 1.15 * one.state.losses[-1]
    assert planted_accuracy(Vectors.of(many.model)) > 0.9


@pytest.fixture(scope="module")
def many_topics():
    """12,000 words of Zipf's frequencies in 300 topics. Most words of a line are of one topic."""
    random, weights = np.random.default_rng(0), 1 / np.arange(1, 41)
    topics = np.where(random.random((40_000, 12)) < 0.6, *(random.integers(300, size=(40_000, n)) for n in (1, 12)))
    return (topics * 40 + random.choice(40, topics.shape, p=weights / weights.sum())).tolist()


@pytest.mark.parametrize("engine", [{"threads": 2}, {"simulated": 64}, {"threads": 2, "reproducible": True}], ids=str)
@pytest.mark.parametrize("mode", MODES.values(), ids=MODES)
def test_a_large_vocabulary_is_learnt(many_topics, mode, engine):
    """Above 10,000 words, negatives are reused, and replicas take larger blocks and damp their output rows less."""
    vectors = Vectors.of(finish(trainer_on(many_topics, dim=32, epochs=5, **mode, **engine)).model)
    assert len(vectors) > 11_000
    nearest = vectors.all_neighbors(vectors.words[:3000:6], top=1)
    assert np.mean([int(word) // 40 == int(found.word) // 40 for word, (found,) in nearest]) > 0.9


@pytest.mark.parametrize("cbow", [False, True])
def test_replicas_keep_a_much_used_output_row_steady_among_many_words(many_topics, cbow):
    """Undamped, the replicas' changes to the top of the tree add up, and overshoot."""
    lines = [*many_topics, list(range(20_000, 40_000))]  # so many words that the slack is at its most
    settings = {"hs": True, "cbow": cbow, "dim": 32, "epochs": 3, "classic": True, "shuffle": True}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("w2vcli.training.constants.ROUNDS", 100)
        one, many = (finish(trainer_on(lines, reproducible=flag, **settings)) for flag in (False, True))
    assert many.state.losses[-1] < 1.1 * one.state.losses[-1]


@pytest.mark.parametrize(
    ("mode", "wide"),
    [
        pytest.param(mode, wide, id=f"{name}-{wide}")
        for name, mode in EVERY_MODE.items()
        for wide in ({}, {"window": 15}, {"reproducible": True})
        if not ("softmax" in mode and "reproducible" in wide)
    ],
)
@pytest.mark.parametrize(
    "lines",
    [[["a", "b"] * 20_000], [["0"] * 500 + ["a", "b", "c"]] * 60, [list("ab")] * 20_000, zipf_lines(40, 1000, words=4)],
    ids=["alternating", "runs", "pairs", "four-words"],
)
def test_the_default_rate_is_safe_on_very_repetitive_text(lines, mode, wide):
    strongest = {"sample": 0, "lr": Settings(**mode).resolved(1).lr}
    trainer = finish(trainer_on(lines, 2, epochs=2, dim=32, **strongest, **mode, **wide))
    assert trainer.state.losses[-1] < 1.2 * trainer.algorithm.first_loss


@pytest.mark.parametrize("mode", EVERY_MODE.values(), ids=EVERY_MODE)
def test_a_huge_rate_stops_early_and_leaves_the_old_output(tmp_path, mode):
    (path := tmp_path / "v.bin").write_bytes(b"old")
    seen = []
    with pytest.raises(W2VError, match=r"diverged at the rate 1e\+06"):
        w2vcli.train(PLANTED, path, lr=1e6, on_progress=seen.append, **mode)
    assert [event for event in seen if event.stage == "training"][3:] == []
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]


@pytest.mark.parametrize("mode", EVERY_MODE.values(), ids=EVERY_MODE)
def test_on_one_thread_the_seed_fixes_the_bytes(mode):
    first, again, other = (w2vcli.train(PLANTED[:500], threads=1, seed=seed, **mode).matrix for seed in (3, 3, 4))
    assert first.tobytes() == again.tobytes() != other.tobytes()


@pytest.mark.parametrize("mode", [*MODES, "both", "whole-line", "subwords", "independent"])
def test_a_reproducible_run_gives_the_same_bytes_on_any_number_of_threads(mode):
    runs = [
        finish(trainer_on(PLANTED, threads, dim=32, reproducible=True, **EVERY_MODE[mode])) for threads in (1, 2, 3, 64)
    ]
    assert len({run.model.input_vectors.tobytes() for run in runs}) == 1
    assert len({tuple(run.state.losses) for run in runs}) == 1
    assert planted_accuracy(Vectors.of(runs[0].model)) > 0.9


@pytest.mark.parametrize(("words", "negative"), [(3, 15), (10, 50), (34, 100)])
def test_many_negatives_from_few_words_do_not_diverge(words, negative):
    settings = {"negative": negative, "window": 10, "fixed_window": True, "sample": 0, "epochs": 2}
    trainer = finish(trainer_on(zipf_lines(200, 100, words), **settings))
    assert trainer.state.losses[-1] < 0.7 * trainer.algorithm.first_loss


def test_a_stretch_of_rare_words_is_not_taken_for_divergence():
    lines = [["a"] * 99 + ["b"]] * 1000 + [list(range(2000))]
    trainer = trainer_on(lines, hs=True, classic=True, sample=0, epochs=1)
    assert max(step.loss for step in trainer.slices()) > 5 * trainer.algorithm.first_loss


@pytest.mark.parametrize(("lr", "most", "batch"), [(0.027, 4, 10), (0.06, 2, 10), (0.1, 1.2, 4), (0.2, 1, 1)])
def test_a_high_rate_gets_smaller_steps_and_speeds_up_rare_rows_less(lr, most, batch):
    algorithm = trainer_on([list(range(100))], hs=True, lr=lr, dim=4, epochs=1).algorithm
    assert (algorithm.terms.rates.max(), algorithm.batch) == (pytest.approx(most), batch)
