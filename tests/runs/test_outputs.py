"""Where a run's results go, and what they leave as it was."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import w2vcli
from tests.training.corpora import planted_lines
from tests.vectors.formats.stored import read_model
from w2vcli.base.errors import W2VError
from w2vcli.base.reading import Reading
from w2vcli.base.settings import Settings
from w2vcli.corpus import count_corpus
from w2vcli.plots.logs import read_log
from w2vcli.runs import training_log
from w2vcli.runs.outputs import Outputs
from w2vcli.vectors.vectors import Vectors

LINES = planted_lines(300)
QUICK = ("--dim", 8, "--epochs", 2, "--threads", 1)


@pytest.fixture(autouse=True)
def corpus(write):
    return write("".join(" ".join(line) + "\n" for line in LINES), "c.txt")


@pytest.mark.parametrize("target", ["shared/old", "shared/gone", "no folder/gone"])
@pytest.mark.parametrize(("command", "name"), [(("train", *QUICK), "vectors.bin"), (("vocab",), "vocab.txt")])
def test_a_link_with_a_default_name_is_kept_and_its_target_untouched(w2v, write, target, command, name):
    old = write("precious", "shared/old")
    (path := Path(name)).symlink_to(target)
    w2v(*command, "c.txt")
    assert (list(old.parent.iterdir()), old.read_text()) == ([old], "precious")
    assert path.with_suffix(f".1{path.suffix}").readlink() == Path(target)
    assert not path.is_symlink()
    assert not list(Path().glob(".*"))
    w2v("train", *QUICK) if name == "vocab.txt" else w2v("info", name)


def test_the_checkpoint_of_a_link_has_the_usual_name(tmp_path):
    (path := tmp_path / "vectors.bin").symlink_to("elsewhere/v.bin")
    assert Outputs(path, default_name=True).checkpoint == tmp_path / "vectors.bin.checkpoint"


def test_an_old_vocabulary_is_kept_with_its_record_unless_it_is_named(w2v):
    Path("vocab.txt").write_text("[PAD]\n[UNK]\n")
    assert "kept as vocab.1.txt" in w2v("vocab", "c.txt", "--max-vocab", 20).stderr
    edited = "".join(Path("vocab.txt").read_text().splitlines(keepends=True)[:15])
    Path("vocab.txt").write_text(edited)
    w2v("vocab", "c.txt")
    w2v("vocab", "c.txt", "-o", "vocab.txt")
    kept = {path.name: path.read_text() for path in Path().glob("vocab.?.txt")}
    assert kept == {"vocab.1.txt": "[PAD]\n[UNK]\n", "vocab.2.txt": edited}
    w2v("train", "--vocab", "vocab.2.txt", *QUICK)
    assert len(w2vcli.load("vectors.bin")) == 15


def test_a_log_in_a_pipe_is_whole(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with ThreadPoolExecutor() as pool:
        received = pool.submit(pipe.read_bytes)
        w2vcli.train(LINES, log=pipe, epochs=3)
    (copy := tmp_path / "copy").write_bytes(received.result())
    assert read_log(copy).finished


def test_a_log_that_nobody_reads_does_not_hold_training_up(tmp_path, monkeypatch):
    def stop(event):
        if event.stage == "training":
            raise KeyboardInterrupt

    monkeypatch.setattr(training_log, "PATIENCE", 0)
    os.mkfifo(pipe := tmp_path / "pipe")
    with pytest.raises(KeyboardInterrupt):
        w2vcli.train(LINES, tmp_path / "v.bin", log=pipe, on_progress=stop)
    with pipe.open() as reader:
        assert '"start"' in reader.readline()


def test_redirected_streams_keep_what_they_held(tmp_path, corpus):
    out, err = tmp_path / "out", tmp_path / "err"
    command = [sys.executable, "-m", "w2vcli", "train", corpus, *QUICK, "-o", "/dev/fd/1", "--log", "/dev/stderr"]
    for path in (out, err):
        path.write_text("before\n")
    with out.open("a") as stdout, err.open("a") as stderr:
        subprocess.run(list(map(str, command)), stdout=stdout, stderr=stderr, check=True)
    before, header, *rows = out.read_text().splitlines()
    assert (before, header) == ("before", f"{len(rows)} 8")
    assert err.read_text().startswith("before\n")
    assert '"event": "end"' in err.read_text()


def test_the_room_needed_falls_as_outputs_are_written(tmp_path):
    w2vcli.train(LINES, save_model=tmp_path / "first.w2v", dim=8)
    model, _ = read_model(tmp_path / "first.w2v")
    outputs = Outputs(tmp_path / "v.bin", model=tmp_path / "m.w2v")
    outputs.prepare(count_corpus(LINES, Reading(), threads=1), model.settings)
    needed = outputs.room_needed(outputs.checkpoint)
    assert outputs.room_needed(Path("/proc/elsewhere")) == 0
    outputs.write(model, Vectors.of(model), 1)
    assert needed >= sum(path.stat().st_size for path in outputs.paths)
    assert outputs.room_needed(outputs.checkpoint) == 0


def test_only_the_saved_model_replaces_the_one_that_a_run_started_from_and_last(tmp_path):
    start, plain = tmp_path / "m.w2v", tmp_path / "plain.bin"
    w2vcli.train(LINES, plain, save_model=tmp_path / "new.w2v", dim=8)
    w2vcli.train(LINES, save_model=start, dim=4)
    for outputs, inputs, replaceable in [
        (Outputs(start), [], start),
        (Outputs(None, model=start), [start, start], start),
        (Outputs(None, model=plain), [plain], plain),
    ]:
        with pytest.raises(W2VError, match="is an input"):
            outputs.check_paths(Settings(), inputs, replaceable)

    (folder := tmp_path / "folder").mkdir()
    outputs, (model, _) = Outputs(folder / "v.bin", model=start), read_model(tmp_path / "new.w2v")
    outputs.check_paths(Settings(), [start], start)
    folder.rmdir()
    with pytest.raises(W2VError, match="does not exist"):
        outputs.write(model, Vectors.of(model), 1)
    assert w2vcli.load(start).dim == 4
    folder.mkdir()
    outputs.write(model, Vectors.of(model), 1)
    assert w2vcli.load(start).dim == 8
