"""Training on several workers, with threads in the place of Ray."""

import logging
import shutil
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pytest

import w2vcli
from tests.training.corpora import MODES, planted_accuracy, planted_lines, trainer_on, zipf_lines
from w2vcli.base.errors import W2VError
from w2vcli.corpus import LINE_END
from w2vcli.training.ray import changes
from w2vcli.training.ray.cluster import Cluster
from w2vcli.training.ray.plan import Plan
from w2vcli.training.ray.shares import Piece, Share
from w2vcli.training.ray.simulation import Threads
from w2vcli.training.ray.worker import Worker
from w2vcli.training.schedule import Schedule

LINES = planted_lines(12_000)


@pytest.fixture
def train(monkeypatch, tmp_path):
    """`w2vcli.train` on a team. `at` has something to do with the team after slices of these numbers."""
    monkeypatch.setattr("w2vcli.training.ray.constants.ROUNDS", 200)
    monkeypatch.setattr("w2vcli.training.ray.constants.SLICES", 20)
    monkeypatch.setattr("w2vcli.training.ray.constants.FREE_BYTES", 0)
    monkeypatch.setattr("w2vcli.training.ray.constants.PART_BYTES", 1000)
    monkeypatch.setattr("w2vcli.training.ray.constants.PIECE_BYTES", 4000)

    def run(corpus=LINES, output=None, *, workers=3, threads=1, slots=None, at=(), **options):
        team, slices = Threads(workers, threads), []
        run.cluster = cluster = Cluster(team, slots)

        def on_progress(event):
            if event.stage == "training":
                slices.append(event)
                if len(slices) in at:
                    at[len(slices)](team)

        monkeypatch.setattr("w2vcli.runs.run._connect", lambda *_: nullcontext(cluster))
        return w2vcli.train(corpus, output, on_progress=on_progress, **{"dim": 32, "epochs": 4} | options)

    monkeypatch.chdir(tmp_path)
    return run


def kill(team, worker=1):
    team.members[worker].halt()
    team.members[worker] = Worker()


def interrupt(_):
    raise KeyboardInterrupt


@pytest.mark.parametrize("mode", [*MODES.values(), {"subwords": True, "buckets": 5000}], ids=str)
def test_workers_learn_as_one_machine_does_and_send_few_rows(train, mode):
    alone = w2vcli.train(LINES, dim=32, epochs=6, threads=1, **mode)
    together = train(workers=4, slots=4, epochs=6, **mode)
    assert planted_accuracy(together) > planted_accuracy(alone) - 0.1
    assert together.summary.loss[-1] == pytest.approx(alone.summary.loss[-1], rel=0.15)
    assert 0 < train.cluster.sent < 60 * train.cluster.matrix.nbytes
    assert all(np.array_equal(member.rows(slice(None)), train.cluster.matrix) for member in train.cluster.team.members)


@pytest.mark.parametrize("options", [{"window": 3, "fixed_window": True}, {"whole_line": True}], ids=str)
@pytest.mark.parametrize("lines", [zipf_lines(2000, 30), zipf_lines(3, 9)], ids=["long", "tiny"])
def test_workers_train_every_pair_once(train, lines, options):
    options = options | {"sample": 0, "epochs": 2, "min_count": 1}
    assert train(lines, workers=5, **options).summary.pairs == w2vcli.train(lines, **options).summary.pairs


@pytest.mark.parametrize("workers", [1, 5, 7])
def test_shares_hold_a_part_of_the_corpus_and_together_have_each_block(workers, monkeypatch):
    monkeypatch.setattr("w2vcli.training.schedule.CHUNK", 100_000)
    tokens, settings = np.arange(400_000, dtype=np.int32), trainer_on(LINES[:9], epochs=2, window=1).settings
    schedule, starts, keys = Schedule(settings, len(tokens), 100, streams=40), [], set()
    for worker in range(workers):
        share = Share(schedule, worker, workers)
        assert share.size < 1.2 * len(tokens) / workers
        held = np.full(share.size, LINE_END, np.int32)
        for place, run in share.runs():
            Piece.of(place, tokens[run]).write_to(held)
        for turn in range(0, schedule.turns, 320):
            for turns in share.slices(turn, turn + 320):
                starts += held[turns.blocks * 100].tolist()
                keys.add(turns.key)
    assert sorted(starts) == sorted(2 * tokens[::100].tolist())
    assert len(keys) == 2 * workers


def test_rows_are_merged_the_more_often_the_more_they_are_used(monkeypatch):
    monkeypatch.setattr("w2vcli.training.ray.constants.FREE_BYTES", 0)
    trainer = trainer_on(zipf_lines(20, 20_000, words=5000), epochs=20)
    plan = Plan(trainer.algorithm, trainer.algorithm.uses, Schedule(trainer.settings, 400_000, 100, 64), 8, 1)
    rounds = [plan.due(number) for number in range(plan.schedule.turns // plan.round_turns)]
    merges = np.bincount(np.concatenate(rounds))
    assert len(rounds) / 5 < merges.max() <= (len(rounds) + 1) / 2
    assert merges[0] > merges[300] > merges[4000] >= 8
    assert 40 < merges.mean() < 58
    assert max(map(len, rounds)) < 1.05 * min(map(len, rounds))


def test_a_merge_adds_lone_changes_averages_saturated_ones_and_keeps_what_rounding_lost():
    base, rows = np.zeros((3, 20), np.float32), np.arange(3)
    copies = np.random.default_rng(0).uniform(0.9, 1, (2, 3, 20)).astype(np.float32)
    copies[1, 2] = 0
    packed, merged, before = np.zeros((2, 3, 20), np.uint16), np.zeros((3, 20), np.uint16), copies.copy()
    for worker in range(2):
        changes.pack(copies[worker], base, rows, packed[worker])
    changes.merge(packed, np.array([1e-9, 1e9, 1e9]), 5.0, 1, merged)
    changes.take_in(copies[0], base, rows, packed[0], merged)
    np.testing.assert_allclose(base, before.sum(axis=0) * [[1], [0.5], [1]], rtol=0.01)
    sent = (packed[0].astype(np.uint32) << 16).view(np.float32)
    np.testing.assert_allclose(copies[0] - base, before[0] - sent, atol=1e-6)


def test_changes_that_agree_are_damped_more_than_those_that_do_not():
    one = np.float32(1).view(np.uint32) >> 16
    packed, merged = np.zeros((4, 2, 4), np.uint16), np.zeros((2, 4), np.uint16)
    packed[:, 0, 0], packed[:, 1] = one, one * np.eye(4)
    changes.merge(packed, np.array([4.0, 4.0]), 4.0, 1, merged)
    scales = (merged[:, 0].astype(np.uint32) << 16).view(np.float32) / [4, 1]
    np.testing.assert_allclose(scales, [(1 + 1) / (4 + 1), (0.25 + 1) / (1 + 1)], rtol=0.01)


def test_reproducible_bytes_ignore_threads_deaths_watching_and_resuming(train, caplog):
    caplog.set_level(logging.INFO, "w2vcli")
    whole = train(reproducible=True).matrix.tobytes()
    assert train(reproducible=True, threads=2, log="log", watch=["the0:the1"]).matrix.tobytes() == whole
    assert (
        train(reproducible=True, at={3: kill, 9: lambda team: [kill(team, n) for n in range(3)]}).matrix.tobytes()
        == whole
    )
    assert caplog.text.count("A worker was lost") == 2
    with pytest.raises(KeyboardInterrupt):
        train(LINES, "v.bin", reproducible=True, checkpoint_every=0, at={4: kill, 7: interrupt})
    with pytest.raises(W2VError, match="--workers was 3 and is now 2"):
        train(LINES, "v.bin", reproducible=True, resume=True, workers=2)
    assert train(LINES, "v.bin", reproducible=True, resume=True).matrix.tobytes() == whole


def test_a_run_goes_on_after_a_death_and_resumes_with_other_workers(train):
    whole = train(sample=0, fixed_window=True)
    options = {"sample": 0, "fixed_window": True, "checkpoint_every": 0, "resume": True}
    with pytest.raises(KeyboardInterrupt):
        train(LINES, "v.bin", at={4: kill, 9: interrupt}, **options)
    resumed = train(LINES, "v.bin", workers=2, **options)
    assert resumed.summary.pairs == whole.summary.pairs
    assert resumed.summary.loss[-1] == pytest.approx(whole.summary.loss[-1], rel=0.02)


def test_a_worker_that_dies_after_answering_with_rows_on_their_way_is_noticed(train, monkeypatch):
    def lose_last_rows(team):
        member = team.members[1]

        def settle():
            post = member._rounds.mail.post
            member._rounds.mail.post = lambda to, label, rows: len(to) > 1 or post(to, label, rows)
            Worker.settle(member)
            kill(team)

        member.settle = settle

    monkeypatch.setattr("w2vcli.training.ray.constants.CHECK_SECONDS", 0.05)
    monkeypatch.setattr("w2vcli.training.ray.constants.PIECE_BYTES", 1 << 20)
    assert planted_accuracy(train(at={2: lose_last_rows})) > 0.9


def test_workers_that_keep_dying_end_the_run(train, monkeypatch):
    monkeypatch.setattr(Worker, "begin", lambda *_: None)
    with pytest.raises(W2VError, match="lost 4 times in a row"):
        train()


def test_an_update_holds_frozen_rows_and_damps_by_the_new_text(train):
    old = w2vcli.train(LINES + [["rare", "seldom"]] * 5, dim=32, epochs=1, save_model="old.w2v")
    new = train([["rare", "seldom", "new"], ["the0", "rare", "the1"]] * 2000, start_from="old.w2v", freeze=True)
    assert np.array_equal(new[old.words], old.matrix)
    loads, outputs = train.cluster.plan.loads, train.cluster.plan.algorithm.shape.first_output
    assert np.flatnonzero(loads[:outputs]).tolist() == [new.words.index("new")]
    assert loads[outputs + new.words.index("rare")] > 100 * loads[outputs + new.words.index("the2")]


def test_a_rate_that_one_machine_bears_does_not_make_workers_oscillate(train, monkeypatch):
    monkeypatch.setattr("w2vcli.training.ray.constants.FREE_BYTES", 1 << 20)
    options = {"classic": True, "lr": 0.1, "dim": 16, "sample": 0, "epochs": 2}
    alone = w2vcli.train(lines := zipf_lines(200, 1000), threads=1, **options)
    assert train(lines, workers=2, slots=2, **options).summary.loss[-1] < 1.05 * alone.summary.loss[-1]


def test_divergence_is_reported(train):
    with pytest.raises(W2VError, match="diverged"):
        train(lr=500)


def test_only_a_small_job_is_told_that_it_is_too_small(train, caplog):
    with pytest.raises(KeyboardInterrupt):
        train(epochs=100_000, at={1: interrupt})
    assert "too small" not in caplog.text
    train(epochs=1)
    assert "too small for a cluster" in caplog.text


def test_a_checkpoint_that_release_1_wrote_on_ray_resumes(train):
    shutil.copytree(Path(__file__).parents[2] / "stored/v1", ".", dirs_exist_ok=True)
    options = {"dim": 6, "lowercase": True, "reproducible": True, "resume": True, "epochs": 10}
    resumed, expected = train("corpus.txt", "stopped-ray.bin", workers=2, **options), w2vcli.load("stopped-ray.txt")
    assert resumed.words == expected.words
    assert np.corrcoef(resumed.matrix.ravel(), expected.matrix.ravel())[0, 1] > 0.95
