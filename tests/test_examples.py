import random
import re
import runpy
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.fixture
def example(tmp_path, monkeypatch, capsys):
    """Run a script in an empty folder, and give its names and its output."""
    monkeypatch.chdir(tmp_path)

    def run(name, *args):
        monkeypatch.setattr(sys, "argv", [name, *args])
        return runpy.run_path(str(EXAMPLES / name)), capsys.readouterr().out

    return run


def test_the_demo_learns_and_its_hints_work(example, w2v, monkeypatch):
    _, output = example("demo.py")
    assert re.search(r"red .*(green|blue)", output)
    assert re.search(r"encode : decode :: encoder :.* decoder\b", output)
    monkeypatch.chdir(re.search(r"  cd (.*)", output)[1])
    hints = re.findall(r"  w2v ((?:neighbors|analogy) .*)", output)
    assert [bool(w2v(*hint.split()).stdout) for hint in hints] == [True, True]


def test_baskets_get_items_of_the_same_occasion(example):
    names, output = example("baskets.py")
    carts = re.findall(r"With (.*): (.*)", output)
    assert len(carts) == 4
    for cart, suggestions in carts:
        items = {*cart.split(" and "), *suggestions.split(", ")}
        assert any(items <= set(occasion) for occasion in names["OCCASIONS"])


def test_people_get_neighbours_from_their_own_club(example):
    _, output = example("graph.py")
    assert len(re.findall(r"Near (\w+)-\d+: \1-\d+, \1-\d+, \1-\d+\n", output)) == 3
    assert float(re.search(r"model: ([\d.]+)%", output)[1]) > 80


def test_the_reference_experiment_prints_its_own_figures(example, tmp_path):
    with pytest.raises(SystemExit, match="w2v fetch text8"):
        example("reference_experiment.py")
    chance, topics = random.Random(0), [["three", "four"], ["man", "king", "woman", "queen"], ["the", "of"]]
    (tmp_path / "text8").write_text(
        " ".join(w for _ in range(500) for w in chance.choices(chance.choice(topics), k=20))
    )
    _, output = example("reference_experiment.py")
    assert re.search(r"21,681; 1,910,050 +8; 10,000\n", output)
    assert re.search(r"seven, eight +four,", output)


@pytest.mark.parametrize("script", sorted(EXAMPLES.glob("*.py")), ids=lambda script: script.name)
def test_help_describes_an_example_and_runs_nothing(example, script, capsys, tmp_path):
    with pytest.raises(SystemExit, match="0"):
        example(script.name, "--help")
    assert script.read_text().splitlines()[0].strip('"') in capsys.readouterr().out
    assert not list(tmp_path.iterdir())
