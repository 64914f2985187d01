"""Training on a real local Ray cluster. Without the extra, only those that need no cluster run."""

import ipaddress
import logging
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import psutil
import pytest

import w2vcli
from tests.training.corpora import planted_accuracy, planted_lines, trainer_on, zipf_lines
from w2vcli.training.ray import shares
from w2vcli.training.schedule import Schedule

LINES = planted_lines(12_000)
needs_ray = pytest.mark.skipif(not find_spec("ray"), reason="needs the extra: pip install '.[ray]'")


def test_without_ray_the_option_says_what_to_install(w2v, monkeypatch):
    monkeypatch.setattr("w2vcli.training.ray.cluster.find_spec", lambda _: None)
    Path("text").write_text("a b\n" * 9)
    assert "pip install '.[ray]'" in w2v("train", "text", "--ray", "local", status=1).stderr


@pytest.mark.parametrize("mode", [{}, {"subwords": True, "buckets": 99}], ids=str)
def test_shares_hold_a_part_of_the_corpus_and_together_train_its_pairs(mode):
    alone = trainer_on(zipf_lines(2, 40_000), epochs=1, sample=1e-3, dim=4, **mode)
    tokens, model = alone.engine.space.work.text.tokens, alone.engine.matrix[: alone.algorithm.shape.rows, :4].copy()
    schedule = Schedule(alone.settings, len(tokens), 100, streams=5 * 8)
    (turns,) = schedule.slices(0, schedule.turns)
    results = []
    for worker in range(5):
        first, share = shares.share_of(tokens, schedule, 8, worker)
        assert len(share) < len(tokens) / 4
        whole = shares.Rows(np.arange(len(model)), model)
        own = shares.Worker(alone.algorithm, schedule, 8, 2, first, share)
        results.append(own.train(whole, shares.turns_of(turns, schedule, 8, worker)))
        assert np.array_equal(*(np.delete(rows, results[-1].rows.numbers, axis=0) for rows in (own.model, model)))
    for _ in alone.slices():
        pass
    assert sum(result.totals[2] for result in results) == alone.state.pairs


def test_merged_rounds_of_several_workers_learn_as_one_machine_does():
    alone = trainer_on(LINES, dim=32, epochs=4)
    tokens, model = alone.engine.space.work.text.tokens, alone.engine.matrix[: alone.algorithm.shape.rows, :32].copy()
    schedule = Schedule(alone.settings, len(tokens), 400, streams=3)
    workers = [
        shares.Worker(alone.algorithm, schedule, 1, 1, *shares.share_of(tokens, schedule, 1, n)) for n in range(3)
    ]
    news = shares.Rows(np.arange(len(model)), model)
    for turns in schedule.slices(0, 3):
        results = [worker.train(news, shares.turns_of(turns, schedule, 1, n)) for n, worker in enumerate(workers)]
        news = shares.merge(model, alone.algorithm, 1, results, turns.rates[0])
    words = alone.model.vocabulary.words
    assert planted_accuracy(w2vcli.Vectors(words, model[: len(words)])) > 0.9


def cluster_processes():
    return psutil.Process().children(recursive=True)


@needs_ray
def test_a_local_cluster_learns_stays_on_loopback_and_redoes_a_killed_workers_round(tmp_path, monkeypatch, caplog):
    def train(on_slice, **more):
        slices = []

        def on_progress(event):
            if event.stage == "training":
                slices.append(event)
                on_slice(len(slices))

        return w2vcli.train(LINES, ray="local", workers=3, dim=32, epochs=4, on_progress=on_progress, **more)

    def inspect(count):
        if count == 5:
            processes = [psutil.Process(), *cluster_processes()]
            commands.extend(" ".join(process.cmdline()) for process in processes)
            sockets = [socket for process in processes for socket in process.net_connections()]
            addresses.update(end.ip for socket in sockets for end in (socket.laddr, socket.raddr) if end)

    def kill_one_then_stop(count):
        if count == 20:
            next(process for process in cluster_processes() if "ray::Actor" in " ".join(process.cmdline())).kill()
        if count == 40:
            raise KeyboardInterrupt

    monkeypatch.setattr("w2vcli.training.ray.cluster.usable_cores", lambda: 6)  # so that each worker has two replicas
    monkeypatch.setattr("w2vcli.training.constants.ROUNDS", 100)
    caplog.set_level(logging.INFO, "w2vcli")
    commands, addresses = [], set()
    whole = train(inspect)
    assert planted_accuracy(whole) > 0.9
    assert any("raylet" in command for command in commands)
    assert not any("dashboard.py" in command for command in commands)
    assert addresses
    assert all(ipaddress.ip_address(address.removeprefix("::ffff:")).is_loopback for address in addresses)

    with pytest.raises(KeyboardInterrupt):
        train(kill_one_then_stop, output=tmp_path / "v.bin", checkpoint_every=0)
    assert "was replaced, and redoes its round" in caplog.text
    assert train(lambda _: None, output=tmp_path / "v.bin", resume=True).matrix.tobytes() == whole.matrix.tobytes()
