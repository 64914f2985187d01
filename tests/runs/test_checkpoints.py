"""A run that is stopped, in any way, goes on to the same bytes."""

import errno
import json
import os
import random
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import w2vcli
from tests.training.corpora import MODES, planted_lines
from tests.vectors.formats.stored import read_model
from w2vcli.base.errors import W2VError
from w2vcli.base.files import claim
from w2vcli.plots.logs import read_log
from w2vcli.runs import checkpoints, outputs

LINES = planted_lines(3000)
TEXT = "".join(" ".join(line) + "\n" for line in LINES)


def interrupt_at(count, number=signal.SIGINT):
    """A progress callback that sends this process a signal during the given slice."""
    seen = []

    def on_progress(event):
        seen.append(event.stage)
        if seen.count("training") == count:
            signal.raise_signal(number)

    return on_progress


def stopped(path, source=LINES, at=7, **options):
    with pytest.raises(KeyboardInterrupt):
        w2vcli.train(source, path, on_progress=interrupt_at(at), **{"threads": 1} | options)
    assert not path.exists()


@pytest.mark.parametrize(
    "mode",
    [*MODES.values(), {"classic": True}, {"subwords": True, "buckets": 999}, {"whole_line": True}, {"softmax": True}],
    ids=str,
)
def test_a_run_resumes_to_the_same_bytes_and_summary(tmp_path, mode):
    whole = w2vcli.train(LINES, tmp_path / "whole.bin", threads=1, **mode)
    stopped(path := tmp_path / "v.bin", **mode)
    stopped(path, at=30, resume=True, **mode)
    resumed = w2vcli.train(LINES, path, threads=1, resume=True, **mode)
    assert path.read_bytes() == (tmp_path / "whole.bin").read_bytes()
    assert (resumed.summary.pairs, resumed.summary.loss) == (whole.summary.pairs, whole.summary.loss)
    assert sorted(file.name for file in tmp_path.iterdir() if file.suffix != ".w2v") == ["v.bin", "whole.bin"]


@pytest.mark.parametrize("mode", MODES.values(), ids=MODES)
def test_a_reproducible_run_resumes_to_the_same_bytes_on_other_threads(tmp_path, mode):
    whole = w2vcli.train(LINES, reproducible=True, **mode)
    stopped(path := tmp_path / "v.bin", reproducible=True, **mode)
    resumed = w2vcli.train(LINES, path, threads=2, resume=True, reproducible=True, **mode)
    assert resumed.matrix.tobytes() == whole.matrix.tobytes()


def test_the_thread_count_may_change_and_no_pair_is_lost_or_repeated(tmp_path):
    settings = {"classic": True, "sample": 0, "fixed_window": True, "window": 9, "epochs": 2}
    stopped(path := tmp_path / "v.bin", threads=2, **settings)
    assert w2vcli.train(LINES, path, threads=1, resume=True, **settings).summary.pairs == 2 * len(LINES) * 7 * 6


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"resume": False}, "holds an unfinished run. Add --resume"),
        ({"dim": 7}, "--dim was 100 and is now 7"),
        ({"lowercase": True}, "--lowercase was False and is now True"),
        ({"corpus": LINES[::-1]}, "the corpus has changed"),
    ],
)
def test_a_checkpoint_is_never_discarded_or_used_for_another_run(tmp_path, change, cause):
    stopped(path := tmp_path / "v.bin")
    saved = Path(f"{path}.checkpoint").read_bytes()
    with pytest.raises(W2VError, match=cause):
        w2vcli.train(**{"corpus": LINES, "output": path, "resume": True} | change)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [saved]


def test_piped_text_resumes_by_its_digest(w2v, tmp_path):
    Path("text").write_text(TEXT)
    assert "starts afresh" in w2v("train", "text", "-o", "whole.bin", "--threads", 1, "--resume").stderr
    stopped(Path("v.bin"), "text")
    assert "corpus has changed" in w2v("train", "-", "-o", "v.bin", "--resume", input=TEXT * 2, status=1).stderr
    assert "Resuming" in w2v("train", "-", "-o", "v.bin", "--threads", 1, "--resume", input=TEXT).stderr
    assert Path("v.bin").read_bytes() == Path("whole.bin").read_bytes()


def test_sigterm_saves_too_and_the_log_goes_on(tmp_path):
    options = {"threads": 1, "log": tmp_path / "log", "watch": [("0/0", "0/1")], "epochs": 3}
    with pytest.raises(SystemExit, match="143"):
        w2vcli.train(LINES, tmp_path / "v.bin", on_progress=interrupt_at(50, signal.SIGTERM), **options)
    vectors = w2vcli.train(LINES, tmp_path / "v.bin", resume=True, **options)
    log = read_log(tmp_path / "log")
    assert [step.loss for step in log.by_epoch()] == pytest.approx(vectors.summary.loss)
    assert log.after["0/0", "0/1"] == pytest.approx(vectors.similarity("0/0", "0/1"))
    assert abs(log.before["0/0", "0/1"]) < 0.4


def test_a_second_ctrl_c_abandons_the_save_and_keeps_the_last_checkpoint(tmp_path, monkeypatch):
    stopped(path := tmp_path / "v.bin")
    saved = Path(f"{path}.checkpoint").read_bytes()
    monkeypatch.setattr(os, "fsync", lambda _: signal.raise_signal(signal.SIGINT))
    stopped(path, resume=True)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [saved]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_that_is_sent_twice_still_saves(tmp_path, monkeypatch, number):
    monkeypatch.setattr(os, "fsync", lambda _: signal.raise_signal(number))
    before = signal.signal(number, signal.SIG_DFL)  # the tests may be run under nohup
    with pytest.raises(SystemExit, match=str(128 + number)):
        w2vcli.train(LINES, tmp_path / "v.bin", on_progress=interrupt_at(7, number))
    signal.signal(number, before)
    assert read_model(tmp_path / "v.bin.checkpoint")[1]["state"]["turn"]


def test_a_run_under_nohup_outlives_its_terminal(tmp_path):
    before = signal.signal(signal.SIGHUP, signal.SIG_IGN)
    w2vcli.train(LINES, tmp_path / "v.bin", on_progress=interrupt_at(7, signal.SIGHUP))
    signal.signal(signal.SIGHUP, before)
    assert [file.name for file in tmp_path.iterdir()] == ["v.bin"]


def test_ctrl_c_saves_although_it_also_stopped_the_reader_of_the_notes(tmp_path):
    (tmp_path / "text").write_text(TEXT)
    command = [sys.executable, "-m", "w2vcli", "train", "text", "--epochs", "100000", "--log", "log"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE) as run:
        while run.poll() is None and not (tmp_path / "log").exists():
            time.sleep(0.01)
        run.stderr.close()
        run.send_signal(signal.SIGINT)
    assert run.returncode == 130
    assert read_model(tmp_path / "vectors.bin.checkpoint")[1]["state"]["turn"]


def test_a_run_needs_no_standard_streams(tmp_path):
    (tmp_path / "text").write_text(TEXT)
    command = ["sh", "-c", '"$0" -m w2vcli train text --threads 9999 <&- >&- 2>&-', sys.executable]
    subprocess.run(command, cwd=tmp_path, check=True)
    assert len(w2vcli.load(tmp_path / "vectors.bin")) > 100


def test_a_disk_that_fills_up_loses_neither_the_run_nor_the_old_file(tmp_path, monkeypatch, caplog):
    def fail(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    (path := tmp_path / "v.bin").write_bytes(b"old")
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fail)
        with pytest.raises(W2VError, match=r"No space left on device. The previous file is unchanged"):
            w2vcli.train(LINES, path, keep_old=True, checkpoint_every=0, epochs=1)
    assert caplog.text.count("No checkpoint was saved") > 10
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]


@pytest.mark.parametrize("kind", [W2VError, OSError, MemoryError])
def test_a_model_whose_output_fails_is_kept_as_a_checkpoint(tmp_path, monkeypatch, kind):
    def fail(*_, **__):
        raise kind("The room is gone.")

    with monkeypatch.context() as patch, pytest.raises(kind, match="gone"):  # noqa: PT012
        patch.setattr("w2vcli.runs.outputs.write_vectors", fail)
        w2vcli.train(LINES, tmp_path / "v.bin", threads=1)
    events = []
    vectors = w2vcli.train(LINES, tmp_path / "v.bin", resume=True, on_progress=events.append)
    assert vectors.matrix.tobytes() == w2vcli.train(LINES, threads=1).matrix.tobytes()
    assert {event.stage for event in events} == {"reading"}


def test_two_runs_cannot_share_an_output(tmp_path):
    with claim(tmp_path / "v.bin"), pytest.raises(W2VError, match="Another run is writing"):
        w2vcli.train(LINES, tmp_path / "v.bin")


def test_kills_at_random_moments_damage_nothing(tmp_path):
    """With a save after every slice, most kills land in one."""
    (tmp_path / "text").write_text(TEXT * 4)
    whole = w2vcli.train(tmp_path / "text", threads=1, dim=1000)
    options = ["--threads", "1", "--dim", "1000", "--checkpoint-every", "0", "--resume", "--log", "log", "--json"]
    command = [sys.executable, "-m", "w2vcli", "train", "text", "-o", "v.bin", *options]
    checkpoint, turns, delays = tmp_path / "v.bin.checkpoint", [0], random.Random(0)
    for _ in range(4):
        before = checkpoint.exists() and checkpoint.stat().st_mtime_ns
        with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL) as run:
            while run.poll() is None and before == (checkpoint.exists() and checkpoint.stat().st_mtime_ns):
                time.sleep(0.001)
            time.sleep(delays.uniform(0, 0.02))
            run.kill()
        turns.append(read_model(checkpoint)[1]["state"]["turn"])
    assert turns == sorted(set(turns))
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, check=True)
    assert json.loads(result.stdout)["pairs"] == whole.summary.pairs == read_log(tmp_path / "log").steps[-1].pairs
    assert w2vcli.load(tmp_path / "v.bin").matrix.tobytes() == whole.matrix.tobytes()
    assert sorted(file.name for file in tmp_path.iterdir()) == ["log", "text", "v.bin"]


def test_the_programs_own_handler_gets_its_signal_once_the_run_is_saved(tmp_path):
    saved = []
    before = signal.signal(signal.SIGTERM, lambda *_: saved.append((tmp_path / "v.bin.checkpoint").exists()))
    w2vcli.train(LINES, tmp_path / "v.bin", on_progress=interrupt_at(7, signal.SIGTERM))
    signal.signal(signal.SIGTERM, before)
    assert saved == [True]
    assert [file.name for file in tmp_path.iterdir()] == ["v.bin"]


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such modes")
def test_a_checkpoint_is_no_more_open_than_its_output(tmp_path):
    (path := tmp_path / "v.bin").touch(0o600)
    with pytest.raises(KeyboardInterrupt):
        w2vcli.train(LINES, path, on_progress=interrupt_at(3))
    assert Path(f"{path}.checkpoint").stat().st_mode & 0o777 == 0o600


def test_a_checkpoint_makes_way_for_the_result_on_a_small_disk(tmp_path, monkeypatch):
    """The disk holds the checkpoint or the vectors, but not both."""
    stopped(path := tmp_path / "v.bin")
    size, write = Path(f"{path}.checkpoint").stat().st_size + 1000, outputs.write_vectors

    def free_space(_):
        return size - sum(file.stat().st_size for file in tmp_path.iterdir())

    def checked_write(*args, **options):
        write(*args, **options)
        assert free_space(path) >= 0

    for module in (outputs, checkpoints):
        monkeypatch.setattr(module, "free_space", free_space)
    monkeypatch.setattr(outputs, "write_vectors", checked_write)
    w2vcli.train(LINES, path, resume=True)
    assert [file.name for file in tmp_path.iterdir()] == ["v.bin"]
