"""Training on a real local Ray cluster. Without the extra, only those that need no cluster run."""

import ipaddress
import logging
import os
import signal
import sys
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

import psutil
import pytest

import w2vcli
from tests.training.corpora import planted_accuracy, planted_lines
from w2vcli.base.errors import W2VError
from w2vcli.training.ray.guard import TESTED, guarded

LINES = planted_lines(12_000)
needs_ray = pytest.mark.skipif(not find_spec("ray"), reason="needs the extra: pip install '.[ray]'")


@pytest.mark.parametrize(("version", "words"), [(None, "--ray needs Ray"), ("2.99.0", "this is Ray 2.99.0")])
def test_without_a_tested_ray_the_option_says_what_to_install(w2v, monkeypatch, version, words):
    installed = metadata.version
    monkeypatch.setattr(metadata, "version", lambda _: version or installed("no such package"))
    Path("text").write_text("a b\n" * 9)
    said = w2v("train", "text", "--ray", "local", status=1).stderr
    assert words in said
    assert "pip install '.[ray]'" in said


def test_the_extra_installs_a_tested_ray():
    assert f'"ray~={TESTED}.0"' in (Path(__file__).parents[3] / "pyproject.toml").read_text()


@needs_ray
def test_ray_is_not_started_without_the_guard(monkeypatch):
    monkeypatch.delattr("ray._private.services.start_api_server")
    monkeypatch.setattr("ray.init", lambda *_, **__: pytest.fail("Ray was started"))
    with pytest.raises(W2VError, match="can't keep it to its cluster"):
        w2vcli.train(LINES, ray="local")


@needs_ray
def test_a_cluster_of_another_version_gets_a_message(monkeypatch):
    def init(*_, **__):
        from ray._private.utils import check_version_info

        check_version_info({"ray_version": "2.0.0", "python_version": "3.11.0"}, "this machine")

    monkeypatch.setattr("ray.init", init)
    with pytest.raises(W2VError, match=r"Ray: 2\.0\.0.*Install the same Ray"):
        w2vcli.train(LINES, ray="head:6379")


def cluster_processes():
    return psutil.Process().children(recursive=True)


@needs_ray
def test_a_local_cluster_learns_stays_on_loopback_and_replaces_a_killed_worker(tmp_path, monkeypatch, caplog, capsys):
    def train(on_slice, **more):
        slices = []

        def on_progress(event):
            if event.stage == "training":
                slices.append(event)
                on_slice(len(slices))

        options = {"ray": "local", "workers": 3, "dim": 32, "epochs": 4, "reproducible": True}
        return w2vcli.train(LINES, on_progress=on_progress, **options, **more)

    def inspect(count):
        if count == 5:
            processes = [psutil.Process(), *cluster_processes()]
            commands.extend(" ".join(process.cmdline()) for process in processes)
            sockets = [socket for process in processes for socket in process.net_connections()]
            addresses.update(end.ip for socket in sockets for end in (socket.laddr, socket.raddr) if end)

    def kill_one_then_stop(count):
        if count == 4:
            next(process for process in cluster_processes() if "ray::Actor" in " ".join(process.cmdline())).kill()
        if count == 8:
            raise KeyboardInterrupt

    monkeypatch.setattr("w2vcli.training.ray.constants.ROUNDS", 100)
    monkeypatch.setattr("w2vcli.training.ray.constants.SLICES", 10)
    caplog.set_level(logging.INFO, "w2vcli")
    commands, addresses = [], set()
    process = (dict(os.environ), sys.excepthook, signal.getsignal(signal.SIGTERM))
    whole = train(inspect)
    assert process == (dict(os.environ), sys.excepthook, signal.getsignal(signal.SIGTERM))
    assert planted_accuracy(whole) > 0.9
    assert any("raylet" in command for command in commands)
    assert not any("dashboard.py" in command for command in commands)
    assert addresses
    assert all(ipaddress.ip_address(address.removeprefix("::ffff:")).is_loopback for address in addresses)

    with pytest.raises(KeyboardInterrupt):
        train(kill_one_then_stop, output=tmp_path / "v.bin", checkpoint_every=0)
    assert "A worker was lost" in caplog.text
    assert not capsys.readouterr().out
    assert train(lambda _: None, output=tmp_path / "v.bin", resume=True).matrix.tobytes() == whole.matrix.tobytes()


@needs_ray
def test_a_busy_cluster_and_a_failing_worker_get_messages(monkeypatch, caplog):
    with guarded(loopback=True) as ray:
        ray.init("local", num_cpus=2, num_gpus=0, resources={"TPU": 0}, include_dashboard=False)
    try:
        with monkeypatch.context() as patch:
            patch.setattr("w2vcli.training.ray.actors.__version__", "0.0.1")
            with pytest.raises(W2VError, match=r"A worker failed: It has w2v .*, and this is 0\.0\.1"):
                w2vcli.train(LINES, ray="local")
        ray.get(ray.util.placement_group([{"CPU": 1}]).ready())
        monkeypatch.setattr("w2vcli.training.ray.constants.NOTICE_SECONDS", 0)
        monkeypatch.setattr("w2vcli.training.ray.constants.PATIENCE_SECONDS", 1)
        with pytest.raises(W2VError, match="cluster is busy"):
            w2vcli.train(LINES, ray="local")
        assert "Waiting for Ray to place" in caplog.text
    finally:
        ray.shutdown()
