import csv
import json
import os
import pty
import subprocess
import sys
from pathlib import Path
from select import select
from subprocess import PIPE
from threading import current_thread

import numpy as np
import pytest
from threadpoolctl import threadpool_info

from w2vcli.vectors import queries
from w2vcli.vectors.vectors import Vectors

ROWS = {
    "man": [1, 0, 0, 0],
    "woman": [1, 1, 0, 0],
    "king": [1, 0, 2, 0],
    "queen": [1, 1, 2, 0],
    "[red]": [0, 0, 0, 1],
    "$x$": [0, 1, 0, 3],
}
W2V = [sys.executable, "-m", "w2vcli"]


def save(rows, name="vectors.bin"):
    Vectors(list(rows), np.float32(list(rows.values()))).save(name)


@pytest.fixture(autouse=True)
def _vectors(w2v):
    save(ROWS)


def cells(result):
    return [line.split("\t") for line in result.stdout.splitlines()]


def test_neighbors(w2v):
    result = w2v("neighbors", "king", "[red]", "--top", 1)
    assert cells(result) == [["king", "queen", "0.9129"], ["[red]", "$x$", "0.9487"]]
    assert cells(w2v("neighbors", "king", "--limit", 2, status=1)) == []
    assert [row[:2] for row in cells(w2v("neighbors", "man", "--limit", 2))] == [["man", "woman"]]


def test_json(w2v):
    found = json.loads(w2v("neighbors", "king", "man", "--top", 1, "--json").stdout)
    assert found[0] == {"query": "king", "neighbors": [{"word": "queen", "cosine": 0.912871}]}
    assert len(found) == 2
    assert json.loads(w2v("neighbors", "--json", input="").stdout) == []
    assert json.loads(w2v("similarity", "man", "[red]", "--json").stdout) == [{"a": "man", "b": "[red]", "cosine": 0}]


@pytest.mark.parametrize(
    "text", ["king\nman\n", "\ufeffking\r\n\r\n man ", "king\rman", "king\u00a0man", '"king"\tman']
)
def test_standard_input(w2v, text):
    assert w2v("neighbors", input=text.encode()).stdout == w2v("neighbors", "king", "man").stdout


def test_an_unknown_word_costs_no_other_answer(w2v):
    result = w2v("neighbors", "kign", "man", "--top", 1, status=1)
    assert cells(result) == [["man", "woman", "0.7071"]]
    assert "Did you mean 'king'?" in result.stderr
    errors = w2v("neighbors", input="King\n" * 30, status=1).stderr
    assert (errors.count("'King' is not among"), errors.count("Did you mean")) == (30, 10)


def test_all(w2v):
    assert w2v("neighbors", "--all").stdout == w2v("neighbors", *ROWS).stdout


@pytest.mark.parametrize("text", ["man\nwoman\nnope", "man 12\r\nwoman 7\r\nnope 1", 'word,n\n"man",1\nwoman,2'])
def test_among(w2v, text):
    Path("among.txt").write_text(text)
    result = w2v("neighbors", "king", "--among", "among.txt")
    assert [row[1] for row in cells(result)] == ["man", "woman"]
    assert "skipping 1 of 3" in result.stderr


@pytest.mark.parametrize("method", ["add", "mul"])
def test_ways_to_ask_an_analogy(w2v, method):
    def ask(*args, input=None):
        return cells(w2v("analogy", *args, "--method", method, input=input))

    expected = ask("man", "king", "woman")
    assert expected[0][:2] == ["king - man + woman", "queen"]
    assert len(expected) == 3
    assert ask("king", "-", "man", "+", "woman") == expected
    assert ask("--add", "king", "--add", "woman", "--subtract", "man") == expected
    assert ask(input="man king woman\nking - man + woman\nman, king, woman\n") == expected * 3


def test_signs_that_are_words(w2v):
    save({**ROWS, "+": [1, 1, 1, 1]})
    assert "could be a sum or an analogy" in w2v("analogy", "man", "+", "king", status=2).stderr


def test_names_with_spaces(w2v):
    save({"new york": [1, 0], "new": [0, 1], "york": [1, 1], "los angeles": [2, 0]}, "v.txt")
    nearest = [["new york", "los angeles", "1.0000"]]
    assert cells(w2v("neighbors", "--vectors", "v.txt", "--top", 1, "new york")) == nearest
    assert cells(w2v("neighbors", "--vectors", "v.txt", "--top", 1, input="new york\n")) == nearest
    lines = 'new york\tlos angeles\n"new york" "los angeles"\nnew york,los angeles\n'
    assert cells(w2v("similarity", "--vectors", "v.txt", input=lines)) == nearest * 3


@pytest.mark.parametrize(
    ("args", "text", "status", "message"),
    [
        (["analogy", "man", "king"], None, 2, "three words"),
        (["analogy"], "man king\n", 1, "three words"),
        (["similarity", "man"], None, 2, "pairs"),
        (["similarity"], "man king queen\n", 1, "not two words"),
        (["neighbors", "man", "--all"], None, 2, "--all"),
        (["neighbors", "man", "--top", "0"], None, 2, "--top"),
        (["neighbors", "man", "--vectors", "nope.bin"], None, 1, "nope.bin"),
        (["neighbors"], "man\n".encode("utf-16"), 1, "UTF-8"),
    ],
)
def test_mistakes(w2v, args, text, status, message):
    assert message in w2v(*args, input=text, status=status).stderr


def test_without_vectors_it_says_how_to_make_them(w2v):
    Path("vectors.bin").unlink()
    assert "w2v train" in w2v("neighbors", "king", status=1).stderr


def test_a_closed_pipe_is_a_quiet_exit():
    Vectors([f"w{n}" for n in range(50_001)], np.ones((50_001, 2))).save("vectors.bin")
    with subprocess.Popen([*W2V, "neighbors", "w0", "--top", "50000"], stdout=PIPE, stderr=PIPE) as process:
        assert process.stdout.readline() == b"w0\tw1\t1.0000\n"
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_each_piped_line_is_answered_before_the_next_arrives():
    with subprocess.Popen([*W2V, "neighbors", "--top", "1"], stdin=PIPE, stdout=PIPE, bufsize=0) as process:
        for word, nearest in [(b"king", b"queen"), (b"man", b"woman")]:
            process.stdin.write(word + b"\n")
            assert select([process.stdout], [], [], 60)[0]
            assert process.stdout.readline().split()[1] == nearest


def test_the_prompt_survives_an_unknown_word():
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"kign\nking\n\x04")
    result = subprocess.run([*W2V, "neighbors", "--top", "1"], stdin=terminal, capture_output=True, timeout=60)
    os.close(keyboard)
    os.close(terminal)
    assert (result.returncode, result.stdout) == (0, b"king\tqueen\t0.9129\n")
    assert b"Did you mean 'king'?" in result.stderr


@pytest.mark.parametrize("args", [["neighbors", "--all"], ["analogy", "man", "king", "woman"], ["plot", "map", "-h"]])
def test_nothing_heavy_is_imported(args):
    imports = subprocess.run([W2V[0], "-X", "importtime", *W2V[1:], *args], capture_output=True, text=True, check=True)
    modules = {line.split("|")[-1].strip() for line in imports.stderr.splitlines()}
    assert "click" in modules
    assert not modules & {"numba", "rich", "matplotlib", "scipy", "rapidfuzz"}


def test_the_words_to_choose_among_are_looked_up_once(w2v, monkeypatch):
    calls, shortlist = [], Vectors.shortlist
    monkeypatch.setattr(Vectors, "shortlist", lambda *args: calls.append(args) or shortlist(*args))
    Path("among.txt").write_text("queen\n")
    result = w2v("analogy", "--among", "among.txt", input="man king woman\n" * 5)
    assert (result.stdout.count("queen"), len(calls)) == (5, 1)


@pytest.mark.parametrize("query", ["neighbors --all", "analogy man king woman"])
def test_threads_hold_our_own_and_those_of_blas(w2v, monkeypatch, query):
    def search(*args):
        seen.add((current_thread(), *(pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas")))
        return products(*args)

    seen, products = set(), queries.products
    monkeypatch.setattr(queries, "BLOCK", 2)
    expected = w2v(*query.split()).stdout
    monkeypatch.setattr(queries, "products", search)
    assert w2v(*query.split(), "--threads", 1).stdout == expected
    assert seen
    assert {part for parts in seen for part in parts} <= {current_thread(), 1}
    w2v(*query.split(), "--threads", 0, status=2)


def test_all_prints_the_lines_of_single_queries(w2v):
    axes = np.vstack([np.eye(3), -np.eye(3), [0, 0, 0], [1, -1e-5, 1e-5], [1 / 32, 0, (1 - 1 / 1024) ** 0.5]])
    save(rows := dict(zip(['"a', *"bcdefghij"], axes.tolist(), strict=False)))
    printed = w2v("neighbors", "--all").stdout
    assert printed == w2v("neighbors", *rows).stdout
    assert {"-0.0000", "0.0000", "-1.0000", "0.0312"} <= set(printed.split())


def test_piped_neighbors_read_back_as_a_table(w2v):
    save({'"open': [1, 0], "plain": [1, 1], "shut": [0, 1]})
    rows = list(csv.reader(w2v("neighbors", "--all", "--top", 1).stdout.splitlines(), delimiter="\t"))
    assert [row[:2] for row in rows] == [['"open', "plain"], ["plain", '"open'], ["shut", "plain"]]


def test_counts_are_shown_where_a_file_has_them(w2v, write, monkeypatch):
    assert "--save-model" in w2v("neighbors", "king", "--counts", status=1).stderr
    w2v("train", write("a b a\n" * 600), "--sample", 0, "--epochs", 1, "--dim", 4, "--save-model", "m.w2v")
    asked = ("neighbors", "b", "--vectors", "m.w2v")
    ((query, word, cosine),) = cells(w2v(*asked))
    assert cells(w2v(*asked, "--counts")) == [[query, word, cosine, "1200"]]
    (found,) = json.loads(w2v(*asked, "--json").stdout)
    assert (found["count"], found["neighbors"][0]["count"]) == (600, 1200)
    monkeypatch.setattr("click.testing._NamedTextIOWrapper.isatty", lambda stream: stream.name == "<stdout>")
    assert all(text in w2v(*asked).stdout for text in ("b (count 600)", "1,200"))
