"""`w2v convert` and `w2v info`."""

import csv
import io
import json
import os
from pathlib import Path

import numpy as np
import pytest

from w2vcli.cli.output import show_table
from w2vcli.vectors.formats import FORMATS
from w2vcli.vectors.formats.model import write_model
from w2vcli.vectors.formats.reader import read_as_model
from w2vcli.vectors.formats.writer import write_fasttext
from w2vcli.vectors.vectors import Vectors, read_vectors

TEXT = "3 2\n[red] 3.0 4.0\n007 0.1 -1e-07\nz 0.0 0.0\n"


@pytest.fixture(autouse=True)
def _sample(w2v):
    Path("v.txt").write_text(TEXT)


@pytest.mark.parametrize("format", FORMATS)
def test_there_and_back(w2v, format):
    done = json.loads(w2v("convert", "v.txt", "there", "--format", format, "--json").stdout)
    assert (done["source_format"], done["words"], done["files"][0]) == ("text", 3, "there")
    assert json.loads(w2v("info", "there", "--json").stdout)["format"] == format
    w2v("convert", "there", "back.txt")
    assert Path("back.txt").read_text() == TEXT


def test_numpy_opens_ours(w2v):
    w2v("convert", "v.txt", "v.npy")
    w2v("convert", "v.txt", "v.npz")
    with np.load("v.npz") as archive:
        assert archive["words"].tolist() == Path("v.words.txt").read_text().split() == ["[red]", "007", "z"]
        assert archive["vectors"].tobytes() == np.load("v.npy").tobytes() == read_vectors("v.txt").matrix.tobytes()


@pytest.mark.parametrize(("dtype", "order"), [("<f8", "C"), (">f4", "C"), ("<f2", "F"), ("<i4", "F")])
def test_we_open_numpys(w2v, dtype, order):
    matrix = np.array([[1, 2, 3], [4, 5, 6]], dtype, order=order)
    np.save("m.npy", matrix)
    np.savez_compressed("m.npz", words=["a b", "é"], vectors=matrix)
    Path("names").write_bytes("\ufeffa b\r\né\r\n".encode())
    assert "m.words.txt" in w2v("convert", "m.npy", "out", status=1).stderr
    for arguments in (["m.npy", "--words", "names"], ["m.npz"]):
        w2v("convert", *arguments, "out")
        assert Path("out").read_text() == "2 3\na b 1.0 2.0 3.0\né 4.0 5.0 6.0\n"


def test_pickled_arrays_are_refused(w2v):
    np.savez("m.npz", words=np.array(["a"], object), vectors=np.ones((1, 2)))
    assert "pickled" in w2v("info", "m.npz", status=1).stderr


def test_the_projectors_pair(w2v):
    w2v("convert", "v.txt", "p.tsv", "--format", "projector", "--limit", 2)
    assert Path("p.tsv").read_text() == "3.0\t4.0\n0.1\t-1e-07\n"
    assert Path("p.metadata.tsv").read_text() == "[red]\n007\n"
    Path("vectors.tsv").write_text("1\t2\n3\t4\n")
    Path("metadata.tsv").write_text("word\tcount\na\t5\nb\t4\n")
    assert read_vectors("vectors.tsv").words == ["a", "b"]
    Path("metadata.tsv").write_text("a\n")
    assert "2 rows, but metadata.tsv has 1 words" in w2v("info", "vectors.tsv", status=1).stderr


@pytest.mark.parametrize("write", [write_model, write_fasttext])
def test_models(w2v, make_model, write):
    write(model := make_model(buckets=20), "m")
    w2v("convert", "m", "out.bin", "--matrix", "output")
    assert np.array_equal(read_vectors("out.bin").matrix, model.output_vectors)
    assert "no n-grams" in w2v("convert", "m", "in.bin").stderr
    assert np.array_equal(read_vectors("in.bin").matrix, Vectors.of(model).matrix)
    w2v("convert", "m", "f", "--format", "fasttext")
    assert np.array_equal(read_as_model("f").output_vectors, model.output_vectors)
    w2v("convert", "m", "f", "--format", "fasttext", "--limit", 2)
    assert np.allclose(read_vectors("f")[["the", "unseen"]], Vectors.of(model)[["the", "unseen"]], atol=1e-5)
    facts = json.loads(w2v("info", "m", "--json").stdout)
    assert (facts["tokens"], facts["subwords"]["buckets"], facts["settings"]["negative"]) == (210, 20, 5)


@pytest.mark.parametrize("buckets", [0, 20])
def test_the_input_matrix_is_as_trained(w2v, make_model, buckets):
    write_model(model := make_model(buckets=buckets, center=True), "m")
    w2v("convert", "m", "in.bin", "--matrix", "input")
    assert np.array_equal(read_vectors("in.bin").matrix, model.input_vectors[:6])
    w2v("convert", "m", "v.bin")
    assert np.array_equal(read_vectors("v.bin").matrix, Vectors.of(model).matrix)


@pytest.mark.parametrize("blank", ["\u00a0", "\u3000", "\u2028"])
def test_no_line_of_the_projectors_labels_is_blank(blank):
    Vectors(words := ["a", blank, "b"], np.eye(3)).save("p.tsv", "projector")
    lines = [line for line in Path("p.metadata.tsv").read_text(encoding="utf-8").split("\n") if line.strip()]
    assert [line.split("\t")[0] for line in lines[1:]] == read_vectors("p.tsv").words == words


def test_piped_tables_read_back_exactly(capsys):
    rows = [['"quoted', "a\tb"], ["c\rd", "e\nf"], ["back\\tslash", ""]]
    show_table(["x", "y"], rows)
    assert list(csv.reader(io.StringIO(capsys.readouterr().out, newline=""), delimiter="\t")) == rows


def test_mistakes(w2v):
    assert "no output vectors" in w2v("convert", "v.txt", "out", "--matrix", "output", status=1).stderr
    assert "words of its own" in w2v("convert", "v.txt", "out", "--words", "v.txt", status=2).stderr
    assert "does not exist" in w2v("info", status=1).stderr
    os.mkfifo("pipe")
    assert "two files" in w2v("convert", "v.txt", "pipe", "--format", "projector", status=2).stderr
    assert not Path("out").exists()


def test_no_input_is_overwritten(w2v):
    w2v("convert", "v.txt", "v.npy")
    Path("p.metadata.tsv").write_text(TEXT)
    for arguments in (
        ["v.txt", "./v.txt"],
        ["v.npy", "v.words.txt"],
        ["p.metadata.tsv", "p.tsv", "--format", "projector"],
    ):
        assert "is an input" in w2v("convert", *arguments, status=1).stderr


def test_info(w2v):
    Path("v.txt").write_bytes(b"4 2\n[red] 3 4\na b c 0 0\n\xe6\x97 0 1\n[red] 9 9\n")
    facts = json.loads(w2v("info", "v.txt", "--json").stdout)
    assert (facts["words"], facts["dim"], facts["lengths"]) == (3, 2, {"min": 0, "median": 1, "max": 5})
    assert [facts[name] for name in ("zero_vectors", "repeated_words", "words_with_spaces", "invalid_utf8_words")] == [
        1
    ] * 4
    assert "first words\t[red]\n" in w2v("info", "v.txt", "--limit", 1).stdout
