import json
import subprocess
import sys

import pytest

import w2vcli
from w2vcli.base.progress import ignore_progress
from w2vcli.bench import cases, inputs
from w2vcli.bench.files import Files
from w2vcli.cli import SUMMARIES


def test_every_command_has_a_case():
    timed = {case.command.split()[0] for case in cases.cases(1).values() if case.command}
    assert SUMMARIES.keys() - timed == {"bench", "fetch"}


def test_every_function_has_a_case():
    calls = " ".join(case.call for case in cases.cases(1).values())
    assert [name for name in w2vcli.__all__ if name.islower() and f"w2vcli.{name}(" not in calls] == []


@pytest.mark.parametrize("name", [name for name in cases.NAMES if name != "subwords"])  # that one writes 800 MB
def test_each_case_runs(w2v, corpus, tmp_path, monkeypatch, name):
    case = cases.cases(1)[name]
    text = inputs.read_every_token(inputs.choose(corpus, {}), ignore_progress)
    (folder := tmp_path / "work").mkdir()
    (folder / "out").mkdir()
    monkeypatch.chdir(folder)
    files = Files(folder, (50, 8) if case.reads_vectors else 5000, text, 1)
    files.provide([*case.command.split(), case.call, case.gensim])
    if case.command:
        assert w2v(*case.command.split()).output
    exec(f"{case.imports}\n{case.call}", {})
    exec(f"{cases.GENSIM_IMPORTS}\n{case.gensim}", {})


def test_the_worst_ratio_comes_first(w2v, corpus, tmp_path):
    options = "--case help --case similarity --case phrases --shape 50x8 --tokens 99999 --json --plot all.svg"
    survey = json.loads(w2v("bench", "commands", corpus, *options.split(), "--peer", "word2phrase=false").stdout)
    rows = survey["rows"]
    assert {(row["case"], row["form"], row["input"], row["peers"][0]["name"]) for row in rows} == {
        ("help", "command", "-", "Click+rich"),
        *(("similarity", form, "50 × 8", "gensim") for form in ("command", "Python")),
        *(("phrases", form, "12,000 tokens", "gensim") for form in ("command", "Python")),
    }
    ratios = [row["ratio"] for row in rows]
    assert ratios == sorted(ratios) == pytest.approx([row["peers"][0]["seconds"] / row["seconds"] for row in rows])
    assert survey["failures"] == ["word2phrase failed in phrases: exit status 1"]
    assert "similarity (Python)" in (tmp_path / "all.svg").read_text()


def test_bad_options_are_refused(w2v, corpus):
    assert "68000x100" in w2v("bench", "commands", "--shape", "big", status=2).stderr
    assert "No such option" in w2v("bench", "commands", "--max-vocab", 9, status=2).stderr
    assert "word2phrase" in w2v("bench", "commands", corpus, "--peer", "other=true", status=2).stderr


def test_help_does_not_import_numba():
    code = "import sys, w2vcli.cli.bench; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
