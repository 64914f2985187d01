"""`w2v train` and `w2v word2vec` as a user types them."""

import json
from pathlib import Path

import numpy as np
import pytest
from gensim.models import KeyedVectors
from gensim.models.fasttext import load_facebook_vectors

import w2vcli
from tests.training.corpora import planted_lines

TEXT = "".join(" ".join(line) + "\n" for line in planted_lines(4000))


@pytest.fixture
def text8(w2v):
    Path("text8").write_text(TEXT)


def names():
    return sorted(file.name for file in Path().iterdir())


@pytest.mark.usefixtures("text8")
def test_the_first_commands_run_as_typed(w2v):
    w2v("vocab", "text8", "-o", "vocab.txt")
    notes = w2v("train", "--hs", "--threads", 800).stderr
    assert "corpus text8 and the vocabulary vocab.txt" in notes
    assert "of the 800 threads" in notes
    assert "\t1/1\t" in w2v("analogy", "0/0", "0/1", "1/0", "--top", 3).stdout
    first = Path("vectors.bin").read_bytes()
    summary = json.loads((again := w2v("train", "--json", "--epochs", 2)).stdout)
    assert "kept as vectors.1.bin" in again.stderr
    assert Path("vectors.1.bin").read_bytes() == first != Path("vectors.bin").read_bytes()
    assert (summary["words"], summary["tokens"], len(summary["loss"])) == (148, 28_000, 2)
    assert names() == ["text8", "vectors.1.bin", "vectors.bin", "vocab.txt", "vocab.txt.json"]
    Path("text8").write_text(TEXT + "more\n")
    assert "has changed" in w2v("train", status=1).stderr


@pytest.mark.parametrize(
    ("text", "args", "status", "cause"),
    [
        (None, [], 1, "w2v train CORPUS"),
        (None, ["c"], 1, "c does not exist"),
        ("", ["c"], 1, "it is empty"),
        ("a a a a a a", ["c"], 1, "Only one word"),
        ("a b c", ["c"], 1, "Lower --min-count"),
        ("a\nb\n" * 9, ["c"], 1, "No line has two words"),
        (TEXT, ["c", "--sample", "1e-30"], 1, "Subsampling left no pair"),
        (TEXT, ["c", "--negative", 0], 2, "nothing would be trained"),
        (TEXT, ["c", "--dim", 0], 2, "--dim must be from 1"),
        (TEXT, ["c", "--lr", "nan"], 2, "--lr must be"),
        (TEXT, ["c", "--threads", 0], 2, "--threads must be"),
        (TEXT, ["c", "--hs", "--softmax"], 2, "Choose one"),
        (TEXT, ["c", "--freeze"], 2, "--from"),
        (TEXT, ["c", "--workers", 2], 2, "--ray"),
        (TEXT, ["c", "--ray", "local", "--workers", 999], 2, "--workers must be"),
        (TEXT, ["c", "--watch", "a:b"], 2, "--log"),
        (TEXT, ["c", "--watch", "the0:teh1", "--log", "log"], 1, "the1"),
        (TEXT, ["c", "-o", "no/v.bin"], 1, "does not exist"),
        (TEXT, ["c", "-o", "c"], 1, "is an input"),
        (TEXT, ["c", "--log", "c"], 1, "is an input"),
        (TEXT, ["c", "-o", "v", "--save-model", "v"], 2, "two outputs"),
        (TEXT, ["c", "-o", "-", "--save-model", "-"], 2, "two outputs"),
        (TEXT, ["c", "-o", "v", "--save-model", "v.checkpoint"], 2, "where the checkpoint goes"),
        (TEXT, ["c", "--format", "numpy"], 2, "Name the output with -o"),
        (TEXT, [".", "-o", "v.bin"], 1, "part of the corpus"),
        ("a b,c\n" * 9, ["c", "--delimiter", ",", "-o", "v.bin"], 1, "binary format can't hold 'a b'"),
    ],
    ids=lambda value: repr(value)[:40],
)
def test_a_mistake_gets_one_message_and_loses_nothing(w2v, text, args, status, cause):
    Path("vectors.bin").write_bytes(b"old")
    if text is not None:
        Path("c").write_text(text)
    before = {name: Path(name).read_bytes() for name in names()}
    result = w2v("train", *args, status=status)
    assert cause in result.stderr
    assert result.stderr.count("Error:") == 1
    assert {name: Path(name).read_bytes() for name in names()} == before


@pytest.mark.usefixtures("text8")
def test_a_model_beyond_the_memory_is_refused(w2v, monkeypatch):
    monkeypatch.setattr("w2vcli.base.machine.usable_memory", lambda: 10**8)
    Path("vectors.bin").write_bytes(b"old")
    before = {name: Path(name).read_bytes() for name in names()}
    result = w2v("train", "--dim", 60_000, "--subwords", "--format", "text", status=1)
    assert "of memory, and 100.0 MB is free. Lower --dim or --buckets" in result.stderr
    assert result.stderr.count("Error:") == 1
    assert {name: Path(name).read_bytes() for name in names()} == before


@pytest.mark.usefixtures("text8")
def test_a_disk_without_room_is_refused_before_training(w2v, monkeypatch):
    monkeypatch.setattr("w2vcli.runs.outputs.free_space", lambda _: 1000)
    monkeypatch.setattr("w2vcli.training.trainer.Trainer.slices", None)
    assert "its disk has 1.0 kB free" in w2v("train", status=1).stderr


@pytest.mark.usefixtures("text8")
def test_full_softmax_says_how_long_it_will_take(w2v):
    assert "all 148 words for every pair, and will take about" in w2v("train", "--softmax", "--epochs", 1).stderr


@pytest.mark.usefixtures("text8")
@pytest.mark.parametrize(
    ("idle", "used"),
    [
        (["--buckets", 9], ["--buckets", 9, "--subwords"]),
        (["--window", 2, "--whole-line"], ["--window", 2]),
        (["--negative-exponent", 0, "--hs"], ["--negative-exponent", 0, "--hs", "--negative", 1]),
    ],
)
def test_an_option_with_no_effect_is_pointed_out(w2v, idle, used):
    assert f"{idle[0]} has no effect" in w2v("train", "--epochs", 1, *idle).stderr
    assert "no effect" not in w2v("train", "--epochs", 1, *used).stderr


def test_a_misspelt_command_gets_a_suggestion(w2v):
    assert "Did you mean 'neighbors'?" in w2v("neighbours", "king", status=2).stderr


@pytest.mark.usefixtures("text8")
def test_vectors_can_go_down_a_pipe(w2v):
    piped = w2v("train", "text8", "-o", "-", "--threads", 1).stdout_bytes
    w2v("train", "text8", "-o", "v.txt", "--threads", 1)
    assert piped == Path("v.txt").read_bytes()
    assert names() == ["text8", "v.txt"]


def test_names_with_spaces_are_written_as_text_by_default(w2v):
    Path("baskets").write_text("green tea,oat milk,007\n" * 9)
    w2v("train", "baskets", "--delimiter", ",", "--whole-line")
    assert w2vcli.load("vectors.bin").words == ["green tea", "oat milk", "007"]
    assert "oat milk" in w2v("neighbors", "green tea").stdout


@pytest.mark.usefixtures("text8")
def test_a_subword_run_keeps_its_ngrams(w2v):
    options = ("--subwords", "--buckets", 5000, "--threads", 1)
    w2v("train", *options)
    w2v("train", *options, "-o", "v.vec")
    assert Path("v.vec.ngrams.bin").read_bytes() == Path("vectors.bin").read_bytes()
    assert w2v("neighbors", "kind3.x").stdout.split("\t")[1].startswith("kind3.")
    ours, theirs = w2vcli.load("vectors.bin"), load_facebook_vectors("vectors.bin")
    np.testing.assert_allclose(ours["kïnd3"], theirs["kïnd3"], atol=1e-6)
    np.testing.assert_allclose(ours.matrix, w2vcli.load("v.vec").matrix, atol=1e-6)


@pytest.mark.parametrize("extra", ["", "</s> the0 " * 9])
def test_c_flags_give_cs_files(w2v, extra):
    Path("text").write_text(TEXT + extra)
    w2v("word2vec", "-train", "text", "-output", "v.bin", "-size", 20, "-hs", 1, "-save-vocab", "vocab", "-threads", 1)
    vectors, counted = KeyedVectors.load_word2vec_format("v.bin"), Path("vocab").read_text().split()
    assert vectors.index_to_key == counted[::2]
    assert (counted[0], counted.count("</s>"), int(counted[1])) == ("</s>", 1, 4010 if extra else 4000)
    same = w2vcli.train("text", classic=True, cbow=True, hs=True, negative=5, dim=20, threads=1)
    assert np.array_equal(vectors[same.words], same.matrix)
    assert vectors["</s>"].any()


@pytest.mark.usefixtures("text8")
def test_c_flags_count_read_a_vocabulary_and_make_classes(w2v):
    w2v("word2vec", "-train", "text8", "-save-vocab", "vocab", "-min-count", 100)
    assert names() == ["text8", "vocab"]
    flags = ("word2vec", "-train", "text8", "-read-vocab", "vocab", "-cbow", 0, "-sample", 0, "-debug", 0)
    assert w2v(*flags, "-output", "v", "-binary", 1).output == ""
    w2v(*flags, "-output", "classes", "-classes", 7)
    classes = dict(line.split() for line in Path("classes").read_text().splitlines())
    assert list(classes) == KeyedVectors.load_word2vec_format("v", binary=True).index_to_key
    assert list(classes) == Path("vocab").read_text().split()[::2]
    assert 1 < len(set(classes.values())) == len(set(classes.values()) & set("0123456"))


@pytest.mark.usefixtures("text8")
@pytest.mark.parametrize(
    ("flags", "cause"), [(["-sise", 3], "-size"), (["-size", 0], "-size must be"), (["-x", 1], "-x")]
)
def test_a_wrong_c_flag_is_an_error(w2v, flags, cause):
    assert cause in w2v("word2vec", "-train", "text8", "-output", "v", *flags, status=2).stderr
    assert names() == ["text8"]


def test_c_flags_write_a_toy_corpus_that_subsampling_empties_and_say_so(w2v):
    Path("text").write_text("a b c")
    assert "-sample 0" in w2v("word2vec", "-train", "text", "-output", "v", "-min-count", 1).stderr
    assert w2vcli.load("v").words == ["</s>", "a", "b", "c"]
