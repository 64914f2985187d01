"""A vector for each document, held to a plain NumPy mean."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

import w2vcli
from w2vcli.base.errors import SettingsError, W2VError
from w2vcli.corpus import averages, store
from w2vcli.runs.embedding import embed
from w2vcli.vectors.buckets import Buckets
from w2vcli.vectors.model import Model
from w2vcli.vectors.subwords import Subwords
from w2vcli.vectors.vectors import Vectors
from w2vcli.vectors.vocabulary import Vocabulary

WORDS = ["the", "cat", "dog", "café"]
TEXTS = ["The cat, the DOG.", "", "unknown words", "Cafe\u0301 dog"]
MEANS = np.float32([[0.5, 0.25, 0.25, 0], [0, 0, 0, 0], [0, 0, 0, 0], [0, 0, 0.5, 0.5]])


def named(words):
    return Vectors(words, np.eye(len(words)))


@pytest.fixture(autouse=True)
def vectors(w2v):
    (found := named(WORDS)).save("vectors.bin")
    return found


def loaded(path="documents.bin"):
    documents = w2vcli.load(path)
    return list(documents.words), documents.matrix.tolist()


@pytest.mark.parametrize(("end", "last"), [("\n", "\n"), ("\r\n", ""), ("\r", "\r")])
def test_every_line_keeps_its_number(w2v, write, end, last):
    notes = w2v("embed", write("\ufeff" + end + end.join(TEXTS) + last)).stderr
    assert loaded() == (["1", "2", "3", "4", "5"], [[0] * 4, *MEANS.tolist()])
    assert "3 of the 5 lines, such as '1'" in notes
    assert w2v("neighbors", 2, "--vectors", "documents.bin", "--top", 1).stdout.split()[:2] == ["2", "5"]


def test_wrapped_lines_are_not_joined(vectors, write):
    assert (
        len(embed(vectors, write("the cat and the dog went to the café and sat in the sun and then the\n" * 300)))
        == 300
    )


@pytest.mark.parametrize("name", ["t.csv", "t.csv.gz", "t.jsonl", "t.parquet"])
def test_rows_are_named_by_a_column(w2v, name):
    table = pd.DataFrame({"id": ["007", "7", "a b", "NA"], "text": [TEXTS[0].replace(" ", "\n"), None, *TEXTS[2:]]})
    if "csv" in name:
        table.to_csv(name, index=False)
    else:
        table.to_parquet(name) if "parquet" in name else table.to_json(name, orient="records", lines=True)
    summary = json.loads(w2v("embed", name, "--column", "text", "--id-column", "id", "--json").stdout)
    assert loaded() == (["007", "7", "a b", "NA"], MEANS.tolist())
    assert [summary[key] for key in ("documents", "per", "empty", "tokens", "tokens_known")] == [4, "row", 2, 8, 6]


def test_the_empty_rows_of_a_spreadsheet_need_no_id(vectors, write):
    documents = embed(vectors, write("id;text\n;\na;cat\n;\nb;dog\n;\n", "t.csv"), column="text", id_column="id")
    assert (documents.words, documents.matrix.argmax(axis=1).tolist()) == (["a", "b"], [1, 2])


def test_a_folder_gives_a_vector_for_each_file(w2v, write):
    for name, text in zip("abcd", TEXTS, strict=True):
        write(text.replace(" ", "\n\n") * (1 if name != "a" else 2000), f"in/{name}.txt")
    w2v("embed", "in", "-o", "files.npy")
    assert loaded("files.npy") == ([f"in/{name}.txt" for name in "abcd"], MEANS.tolist())
    w2v("embed", "in/d.txt", "--per", "file", "-o", "one.txt")
    assert loaded("one.txt") == (["in/d.txt"], MEANS[3:].tolist())
    w2v("embed", "in/b.txt", "in/c.txt", "in/d.txt")
    assert len(loaded()[0]) == 6
    write(b"caf\xe9", "in/e.txt")
    assert "e.txt, line 1: byte 3" in w2v("embed", "in", status=1).stderr


@pytest.mark.parametrize(
    "given",
    [
        {"texts": (text.replace(" ", "\r\n") for text in TEXTS)},
        {"texts": pd.Series([TEXTS[0], None, *TEXTS[2:]])},
        {"corpus": [text.split() for text in TEXTS]},
        {"corpus": pd.DataFrame({"text": TEXTS}), "column": "text"},
        {"corpus": pl.DataFrame({"text": TEXTS, "n": [1, 2, 3, 4]}), "column": "text", "id_column": "n"},
    ],
)
def test_documents_in_memory(vectors, given):
    documents = embed(vectors, **given)
    assert (documents.words, documents.matrix.tolist()) == (["1", "2", "3", "4"], MEANS.tolist())


def test_frequent_words_weigh_less_by_their_counts_or_else_their_ranks():
    words = [f"w{rank}" for rank in range(1, 1001)]
    plain = Model.from_rows(words, np.eye(1000, dtype=np.float32))
    counted = replace(plain, vocabulary=Vocabulary(words, np.array([9001] + [1] * 999)))
    for model, shares in ((plain, np.array([0.1, 0.0001])), (counted, np.array([0.9001, 0.0001]))):
        weights = 0.003 / (0.003 + shares)
        assert embed(Vectors.of(model), texts=["w1 w1000"]).matrix[0, [0, -1]] == pytest.approx(weights / weights.sum())
        assert embed(Vectors.of(model), texts=["w1 w1000"], weighted=False).matrix[0, 0] == 0.5


def test_chunks_threads_and_the_disk_change_nothing(monkeypatch, tmp_path):
    chance = np.random.default_rng(0)
    vectors = Vectors(list(map(str, range(50))), chance.standard_normal((50, 7)))
    lists = [chance.integers(50, size=size).tolist() for size in chance.integers(1, 40, size=300)]
    whole = embed(vectors, lists, threads=1).matrix
    assert whole == pytest.approx(np.array([vectors[tokens].mean(axis=0) for tokens in lists]), abs=1e-6)
    monkeypatch.setattr(averages, "STEP", 13)
    monkeypatch.setattr(store, "MEMORY_IDS", 100)
    monkeypatch.setattr(store, "_is_in_ram", lambda _: False)
    assert np.array_equal(embed(vectors, lists, tmp_path / "d.bin").matrix, whole)


def test_unseen_words_get_vectors_from_subwords():
    subwords = Subwords(4, 5, Buckets.dense(30), np.random.default_rng(0).random((30, 4), np.float32))
    vectors = Vectors(WORDS, np.eye(4), subwords)
    expected = [vectors[["cat", "kitten"]].mean(axis=0), np.zeros(4)]
    assert embed(vectors, texts=["cat kitten x", "x"]).matrix == pytest.approx(np.array(expected))


@pytest.mark.parametrize("stored", ["m.w2v", "trained.bin"])
def test_text_is_tokenised_and_joined_as_in_training(w2v, write, stored):
    lines = [f"X{n % 7} New York, y{n % 11} isn't (x{n % 5})." for n in range(400)]
    options = "--lowercase --drop-punctuation --phrases --phrase-threshold 5.5 --dim 4 --epochs 1 --save-model m.w2v"
    w2v("train", write("\n".join(lines)), "-o", "trained.bin", *options.split())
    w2v("embed", write("NEW YORK!\nIsn’t\n", "new.txt"), "--vectors", stored)
    vectors = w2vcli.load(stored)
    assert np.array(loaded()[1]) == pytest.approx(vectors[["new_york", "isn't"]])
    assert vectors.tokenize("NEW YORK! Isn’t") == ["new_york", "isn't"]


def test_the_phrases_of_a_plain_file_are_its_words_with_underscores():
    words = ["new", "york", "times", "new_york", "new_york_times", "bank_of_england", "hong_kong", "of", "_x"]
    vectors, texts = named(words), ["new york times", "bank of england", "hong kong", "new york", "york new"]
    assert [vectors.tokenize(text) for text in texts] == [[words[row]] for row in (4, 5, 6, 3)] + [["york", "new"]]
    assert embed(vectors, texts=texts).matrix.argmax(axis=1).tolist() == [4, 5, 6, 3, 0]
    assert embed(vectors, texts=texts, phrases=False).matrix[3, :2].tolist() == [0.5, 0.5]


def test_baskets_of_names_that_hold_spaces(write):
    vectors = named(["iced tea", "tea", "jam"])
    assert embed(vectors, write("iced tea, jam\n")).matrix.tolist() == [[0.5, 0, 0.5]]
    assert embed(vectors, write("iced tea;jam\ntea\n"), per="file", delimiter=";").matrix == pytest.approx(1 / 3)


def test_an_old_default_output_is_kept_and_a_pipe_works(w2v):
    Path("documents.bin").write_text("mine")
    w2v("embed", "-", input="cat\n")
    assert Path("documents.1.bin").read_text() == "mine"
    assert w2v("embed", "-", "-o", "-", input="cat\n").stdout.split()[:3] == ["1", "4", "1"]


@pytest.mark.parametrize(
    ("text", "args", "status", "cause"),
    [
        ("nothing known\n", "", 1, "No word of the text"),
        ("id,text\n1,cat\n2,dog\n", "", 1, "--column"),
        ("id,text\n1,cat\n1,dog\n", "--column text --id-column id", 1, "row 2: the id '1' was used before"),
        ("id,text\n1,cat\n,dog\n", "--column text --id-column id", 1, "Row 2 has text, but no id"),
        ("id,text\na b,cat\n", "--column text --id-column id -o d.bin", 1, "a space"),
        ("id,text\n1,cat\n", "--column text --per file", 2, "each row is a document"),
        ("cat\n", "--id-column id", 2, "--column"),
        ("cat\n", "t.csv --per file", 1, "twice"),
        ("cat\n", "-o vectors.bin", 1, "is an input"),
        ("cat\n", "-o t.csv", 1, "is an input"),
    ],
)
def test_mistakes_get_a_message_and_write_nothing(w2v, write, text, args, status, cause):
    assert cause in w2v("embed", write(text, "t.csv").name, *args.split(), status=status).stderr
    assert sorted(path.name for path in Path().iterdir()) == ["t.csv", "vectors.bin"]


@pytest.mark.parametrize("given", [{}, {"texts": "cat"}, {"texts": ["cat"], "lower": True}, {"texts": [["cat"]]}])
def test_mistakes_in_python(vectors, given):
    with pytest.raises((SettingsError, W2VError), match=r"texts|lowercase|Text 1"):
        embed(vectors, **given)
