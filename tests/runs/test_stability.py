import csv
import json
import threading
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import w2vcli
from w2vcli.base.errors import SettingsError, UnknownWordError, W2VError
from w2vcli.base.progress import ignore_progress
from w2vcli.base.reading import Reading
from w2vcli.cli.stability import command
from w2vcli.corpus import LINE_END, read_corpus
from w2vcli.runs import resamples
from w2vcli.runs.stability import Answers, _of_pair, _of_word, stability

QUICK = {"dim": 8, "epochs": 3, "sample": 0, "runs": 6}
FLAGS = [f"--{name}={value}" for name, value in QUICK.items()]


def documents():
    """Two topics of five words, and a word that only the first document has."""
    random = np.random.default_rng(0)
    lines = [[f"{'ab'[line % 2]}{word}" for word in random.integers(5, size=60)] for line in range(40)]
    lines[0][::10] = ["once"] * 6
    return lines


def text(lines):
    return "".join(" ".join(line) + "\n" for line in lines)


def units_of(source, kind=None, **reading):
    return resamples.read_units(source, Reading(**{"min_count": 1} | reading), kind, 1, ignore_progress)


def lines_of(corpus):
    words = "".join("\n" if word == LINE_END else corpus.vocabulary.words[word] + " " for word in corpus.tokens)
    return [line.split() for line in words.splitlines()]


def run(*args):
    return CliRunner().invoke(command, [*map(str, args), *FLAGS], catch_exceptions=False)


def test_true_neighbors_are_in_every_run_and_chance_ones_are_not():
    found = stability(iter(documents()), "a0", [("a0", "a1"), "a0:b1"], top=6, **QUICK)
    shares = {neighbor.word: neighbor.share for neighbor in found.words[0].neighbors}
    assert [shares.pop(f"a{number}") for number in range(1, 5)] == [1] * 4
    assert max(shares.values()) < 1
    near, far = found.pairs
    assert far.low < far.cosine < far.high < near.low < near.cosine < near.high


def test_the_cosine_is_that_of_train_and_threads_change_nothing():
    found = [stability(documents(), ["a0"], ["a0:b0"], threads=threads, seed=7, **QUICK) for threads in (1, 2)]
    trained = w2vcli.train(documents(), dim=8, epochs=3, sample=0, seed=7, threads=1)
    assert found[0] == found[1]
    assert found[0].pairs[0].cosine == trained.similarity("a0", "b0")
    assert len(set(found[0].pairs[0].cosines)) == 6


@pytest.mark.parametrize("options", [{}, {"subwords": True, "buckets": 50}])
def test_a_resample_that_lacks_a_word_says_nothing_of_it(options):
    found = stability(documents(), ["once"], ["once:a0"], **QUICK | {"runs": 12}, **options)
    (word,), (pair,) = found.words, found.pairs
    assert 0 < word.runs == len(pair.cosines) < 12
    assert word.neighbors[0].share == word.runs / 12


def test_the_figures():
    whole = w2vcli.Vectors(list("wxyz"), np.float32([[1, 0], [0.6, 0.8], [0.8, 0.6], [0, 1]]))
    answers = [Answers({"w": list(near)}, {("w", "x"): c}) for near, c in (("xy", 0.19), ("xy", 0.2), ("xz", 0.21))]
    word = _of_word("w", whole, [*answers, Answers({}, {})], dict.fromkeys("wxyz", 9))
    assert [(near.word, near.share) for near in word.neighbors] == [("x", 0.75), ("y", 0.5), ("z", 0.25)]
    assert (word.runs, word.shared) == (3, pytest.approx(4 / 3))
    pair = _of_pair(("w", "x"), whole, answers)
    assert (pair.low, pair.cosine, pair.high) == pytest.approx((0.557, 0.6, 0.643), abs=2e-4)  # t is 4.303
    assert _of_pair(("w", "x"), whole, answers[:1]).low is None


@pytest.mark.parametrize("step", [7, 1000])
def test_a_resample_is_half_the_files_with_their_lines(write, monkeypatch, step):
    monkeypatch.setattr(resamples, "STEP", step)
    for number in range(12):
        write(f"X{number} y x{number}\n\nrare{number}\ny x{number}" + "\n" * (number % 2), f"texts/{number:02}.txt")
    units = units_of(write("", "texts/00-empty.txt").parent, lowercase=True, min_count=3)
    assert (units.kind, len(units)) == ("files", 12)
    corpus = units.resample(np.random.default_rng(0), 3)
    drawn = [line[0] for line in lines_of(corpus)[::2]]
    assert len(set(drawn)) == 6
    assert lines_of(corpus) == [line for x in drawn for line in ([x, "y", x], ["y", x])]
    assert corpus.vocabulary.counts.tolist() == [12, *[3] * 6]


@pytest.mark.parametrize(
    "reading",
    [{"max_vocab": 6}, {"max_tokens": 500}, {"delimiter": " "}, {"phrases": True, "phrase_threshold": 1.0}],
    ids=str,
)
def test_files_are_read_as_train_reads_them(write, reading):
    files = [write(text(documents()[number::12]), f"{number}.txt") for number in range(12)]
    expected = read_corpus(files, Reading(min_count=1, **reading), threads=1)
    assert lines_of(units_of(files, "files", **reading).whole()) == lines_of(expected)


def test_one_long_line_is_cut_into_passages_and_loses_no_token(write):
    units = units_of(write(" ".join(map(str, range(2000)))))
    assert (units.kind, len(units)) == ("passages", 100)
    lines = lines_of(units.resample(np.random.default_rng(0), 1))
    assert len(lines) == 50
    assert all(line == [str(int(line[0]) // 20 * 20 + place) for place in range(20)] for line in lines)


def test_the_default_units_are_the_largest_that_there_are_enough_of(write):
    lines = documents()
    assert units_of([write(text(lines[:20]), "1.txt"), write(text(lines[20:]), "2.txt")]).kind == "lines"
    assert units_of([*lines, ["a0"] * 5000]).kind == "passages"
    rows = write("".join(json.dumps({"text": " ".join(line)}) + "\n" for line in lines), "rows.jsonl")
    assert len(units_of(rows, column="text")) == 40
    assert lines_of(units_of(lines, "none").resample(np.random.default_rng(0), 1)) == lines


def test_a_resample_with_no_pair_is_a_run_without_the_word():
    found = stability([["a", "b"] * 9, ["c"]], "a", resample="lines", min_count=1, **QUICK)
    assert 0 < found.words[0].runs < 6


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"words": ["A0"]}, UnknownWordError, "Did you mean 'a0'"),
        ({"words": []}, SettingsError, "Name the words"),
        ({"pairs": ["a0"]}, SettingsError, "no pair"),
        ({"runs": 1}, SettingsError, "--runs"),
        ({"dims": 1}, SettingsError, "Look at 'dim'"),
        ({"resample": "files"}, SettingsError, "folder"),
        ({"corpus": [["a0", "b"] * 9], "resample": "lines"}, W2VError, "has one"),
        ({"lr": 1e6}, W2VError, "diverged"),
    ],
)
def test_mistakes(options, error, message):
    with pytest.raises(error, match=message):
        stability(**{"corpus": documents(), "words": ["a0"]} | QUICK | options)


def test_an_interruption_leaves_no_thread_training():
    def interrupt(progress):
        if progress.stage == "training":
            raise KeyboardInterrupt

    before = threading.active_count()
    with pytest.raises(KeyboardInterrupt):
        stability(documents(), "a0", epochs=1_000_000, on_progress=interrupt)
    assert threading.active_count() == before


def test_a_warning_comes_once(caplog):
    stability(documents(), "a0", lr=1e-9, bias=False, **QUICK)
    assert caplog.text.count("learnt almost nothing") == 1


def test_the_command(w2v, write):
    corpus = write(text(documents()))
    result = run(corpus, "a0", "once", "--pair", "a0:b0", "--top", 2, "--plot", "s.svg", "--title", "Mine")
    rows = list(csv.DictReader(result.stdout.splitlines(), delimiter="\t"))
    assert [row["word"] for row in rows] == ["a0", "a0", "once", "once", "a0"]
    assert float(rows[-1]["low"]) < float(rows[-1]["cosine"]) < float(rows[-1]["high"])
    assert "'once' was too rare" in result.stderr
    assert all(part in Path("s.svg").read_text("utf-8") for part in ("Mine", "a0 : b0", "once (in", "of 40 lines"))
    assert json.loads(run(corpus, "--pair", "a0:b0", "--json", "--plot", "p.pdf").stdout)["units"] == 40
    assert "--plot" in run(corpus, "a0", "--title", "Mine").stderr
    with pytest.raises(W2VError, match="taken for a word"):
        run(corpus, corpus, "a0")
    with pytest.raises(SettingsError, match="one picture"):
        run("missing.txt", "a0", "--top", 500, "--plot", "s.png")
