import json
import shlex
import sys
import tempfile

import numpy as np
import pytest

from w2vcli.bench import processes, scaling, trainers

BASIC = "-train -output -size -window -sample -negative -threads -iter -min-count -alpha -binary"
WRITE = "printf '2 8\\na 1 2 3 4 5 6 7 8\\nb 8 7 6 5 4 3 2 1\\n' > out/vectors.bin"


@pytest.fixture
def program(tmp_path_factory):
    """Make a stand-in for a trainer, which records its arguments in the file `calls` beside it."""
    folder = tmp_path_factory.mktemp("programs")

    def make(name, usage=BASIC, body=WRITE):
        path, calls = folder / name, shlex.quote(str(folder / "calls"))
        path.write_text(f'#!/bin/sh\n[ $# = 0 ] && echo "{usage}" && exit\necho {name} "$@" >> {calls}\n{body}\n')
        path.chmod(0o755)
        return path

    return make


def test_peers_take_turns_only_in_their_modes_and_a_failure_stops_no_one(w2v, corpus, program, tmp_path, monkeypatch):
    programs = [
        program("full", f"{BASIC} -cbow -hs -seed"),
        program("broken", body="echo no BLAS >&2; exit 3"),
        program("batched", f"{BASIC} -batch-size"),
        program("idle", body=""),
        program("narrow", body="echo 'a 1 2' > out/vectors.bin"),
        program("mute", usage=""),
    ]
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    options = "--mode sg --mode cbow-hs --runs 2 --dim 8 --window 3 --without gensim --without fasttext --plot race.svg"
    peers = [f"--peer={path.name}={path}" for path in programs]
    race = json.loads(w2v("bench", "peers", corpus, "--json", *options.split(), *peers).stdout)

    results = {(result["mode"], result["trainer"]): result for result in race["results"]}
    assert list(results) == [("sg", "w2v"), ("sg", "full"), ("sg", "batched"), ("cbow-hs", "w2v"), ("cbow-hs", "full")]
    ratios = np.divide(results["sg", "full"]["each_seconds"], results["sg", "w2v"]["each_seconds"])
    assert results["sg", "full"]["ratio"] == pytest.approx(np.median(ratios))
    absent = {(gap["mode"], gap["trainer"]): (gap["failed"], gap["reason"]) for gap in race["absent"]}
    assert absent["cbow-hs", "batched"] == (False, "it has no -cbow")
    assert absent["sg", "broken"] == (True, "exit status 3: no BLAS")
    assert absent["sg", "idle"] == (True, "it wrote no vectors")
    assert absent["sg", "narrow"] == (True, "it wrote 2 dimensions, not 8")
    assert "does not list -train" in absent["sg", "mute"][1]

    calls = (programs[0].parent / "calls").read_text().splitlines()
    assert " ".join(call.split()[0] for call in calls) == "full broken batched idle narrow batched full full full"
    assert "-batch-size 7" in calls[2]
    assert "-negative 0" in calls[-1]
    assert calls[-1].endswith("-cbow 1 -hs 1 -seed 2")
    assert "batched" in (tmp_path / "race.svg").read_text()
    assert {path.name for path in tmp_path.rglob("*")} == {"corpus.txt", "race.svg", "scratch"}


@pytest.mark.usefixtures("rated")
def test_gensim_is_run_and_scored(w2v, corpus):
    table = w2v("bench", "peers", corpus, "--mode", "sg-hs", "--runs", 1, "--epochs", 9, "--without", "fasttext").stdout
    header, *rows = (line.split("\t") for line in table.splitlines())
    assert [row[1] for row in rows] == ["w2v", "gensim"]
    assert all(float(row[header.index("wordsim353")]) > 0.8 for row in rows)


@pytest.mark.parametrize("mode", ["independent", "subwords"])
def test_a_batching_program_lacks_the_other_modes(program, tmp_path, mode):
    task = trainers.Task(trainers.classic(mode), 5, 1)
    with pytest.raises(trainers.Unsupported):
        trainers.word2vec_like(str(program("batched", f"{BASIC} -batch-size")), tmp_path, task)


def test_fasttext_has_subwords_only_in_that_mode():
    plain, subwords = (
        trainers.fasttext("x", trainers.Task(trainers.classic(m), 5, 1)) for m in ("cbow-hs", "subwords")
    )
    assert " ".join(plain).endswith("-minn 0 -maxn 0 -bucket 0")
    assert (plain[1], plain[plain.index("-loss") + 1]) == ("cbow", "hs")
    assert " ".join(subwords).endswith("-minn 3 -maxn 6 -bucket 2000000")


def test_a_wrong_peer_is_refused_at_once(w2v, corpus):
    assert "not a program" in w2v("bench", "peers", corpus, "--peer", "c=./missing", status=1).stderr
    assert "word2vec=./word2vec" in w2v("bench", "peers", corpus, "--peer", "./word2vec", status=2).stderr


def test_peak_memory_is_the_programs_own(tmp_path):
    ballast = np.ones(20_000_000)
    small, large = (processes.run([sys.executable, "-S", "-c", f"b'x' * {n}"], tmp_path) for n in (1, 80_000_000))
    assert small.peak_bytes < ballast.nbytes / 4
    assert large.peak_bytes - small.peak_bytes == pytest.approx(80e6, rel=0.1)


def test_scaling_varies_one_thing_at_a_time(w2v, corpus, tmp_path):
    options = "--threads 1 --dim 100 --dim 8 --epochs 1 --json --plot scaling.svg"
    axes = json.loads(w2v("bench", "scaling", corpus, *options.split()).stdout)["axes"]
    values = {axis: [point["value"] for point in points] for axis, points in axes.items()}
    assert values == {"threads": [1], "dim": [8, 100], "tokens": [1200, 3600, 12000]}
    assert axes["tokens"][0]["words"] < axes["tokens"][-1]["words"] == 300
    assert axes["threads"][0]["seconds"] == axes["dim"][1]["seconds"] > axes["dim"][1]["training_seconds"] > 0
    assert "By dimensions" in (tmp_path / "scaling.svg").read_text()


def test_threads_double_up_to_all_cores():
    assert [scaling.thread_counts(most) for most in (1, 2, 6)] == [[1], [1, 2], [1, 2, 4, 6]]
    assert scaling.thread_counts(64) == [1, 2, 4, 8, 16, 32, 64]
