import gzip
import json
from unittest.mock import patch

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.corpus.reference import counts_of, lines_of, read
from w2vcli.base.errors import W2VError

TEXTS = ["the cat sat on the mat today", 'a dog, "Rex", ran\nto the park', "the dog saw the cat run off"]
TOKENS = [text.split() for text in TEXTS]
FRAME = pd.DataFrame({"id": [1, 2, 3], "text": TEXTS})
ROWS = [[7, -1, 7, 2**40], [], [0], [2**40, 5, 7]] * 5


def essence(corpus):
    return corpus.tokens.tolist(), counts_of(corpus.vocabulary), corpus.digest, corpus.lines, corpus.distinct


@pytest.fixture
def tables(write, tmp_path):
    pq.write_table(pa.table({"id": [1, 2, 3], "text": TEXTS}), tmp_path / "t.parquet")
    return {
        "csv": write(FRAME.to_csv(index=False), "t.csv"),
        "tsv": write(gzip.compress(FRAME.to_csv(index=False, sep="\t").encode()), "t.tsv.gz"),
        "jsonl": write(FRAME.to_json(orient="records", lines=True), "t.jsonl"),
        "parquet": tmp_path / "t.parquet",
        "pandas": FRAME,
        "polars": pl.DataFrame({"id": [1, 2, 3], "text": TEXTS}),
        "arrow": pa.table({"id": [1, 2, 3], "text": TEXTS}),
    }


@pytest.mark.parametrize("kind", ["csv", "tsv", "jsonl", "parquet", "pandas", "polars", "arrow"])
def test_a_table_needs_a_column(tables, kind):
    assert essence(read(tables[kind], column="text")) == essence(read(TOKENS))
    with pytest.raises(W2VError, match=r"is a table, with the columns .?id.*text.*column"):
        read(tables[kind])


def test_several_tables(tables, write):
    assert lines_of(read([tables["csv"], write("", "_SUCCESS"), tables["parquet"]], column="text")) == TOKENS * 2
    with pytest.raises(W2VError, match="holds lists in only one of"):
        read([tables["csv"], write('{"text": ["a"]}\n', "lists.jsonl")], column="text")


def test_the_column_is_recorded_and_taken_by_every_command(w2v, tables):
    w2v("vocab", "t.csv", "--column", "text", "--min-count", 1)
    assert json.loads(w2v("train", "--dim", 4, "--json").stdout)["lines"] == 3
    assert w2v("phrases", "t.csv", "--column", "text", "-o", "-").stdout.splitlines() == list(map(" ".join, TOKENS))
    assert "--column" in w2v("train", "-", input=tables["jsonl"].read_text(), status=1).stderr
    assert json.loads(w2v("vocab", "t.csv", "--plain", "--min-count", 1, "--json").stdout)["lines"] == 5


@pytest.mark.parametrize(
    ("name", "mark", "advice"),
    [("b.csv", ",", ","), ("b.txt", ",", ","), ("b.csv", ", ", ","), ("b.csv", ";", "';'"), ("b.tsv", "\t", "tab")],
)
def test_baskets_need_their_delimiter(write, name, mark, advice):
    path = write("oat milk,rye bread,jam\nrye bread,tea\njam\noat milk,tea,jam\n".replace(",", mark) * 5, name)
    with pytest.raises(W2VError, match=f"Add --delimiter {advice} to"):
        read(path)
    assert read(path, delimiter=mark[0]).distinct == 4


@pytest.mark.parametrize(
    "line", ["Yes, he said, no.", "a , b , c", "dog|NN ran|VB", "1\t2\t3", "It cost 1,000 or so then"]
)
def test_text_with_commas_is_text(write, line):
    assert read(write(f"{line}\n" * 9)).lines == 9


def test_a_quoted_item_may_span_lines(write):
    path = write('bread,"green tea\r\n(loose)",jam\r\nbread,"open\r\njam')
    assert lines_of(read(path, delimiter=",")) == [["bread", "green tea (loose)", "jam"], ["bread", '"open'], ["jam"]]
    assert read(path, delimiter=",", join_lines=False).lines == 4


@pytest.mark.parametrize(
    ("source", "message"),
    [([{"text": "a b"}], "Sentence 1: .*not a dict"), ({("a", "b"): 1}, "A corpus is"), (pa.array(TEXTS), "of tokens")],
)
def test_what_is_no_sentence(source, message):
    with pytest.raises(W2VError, match=message):
        read(source)


@pytest.mark.parametrize("make", [pa.array, pl.Series, lambda rows: pa.chunked_array([rows[:1], rows[1:]])])
@pytest.mark.parametrize("rows", [[["a", None, "b c"], None, ["a"]], [[1, None, 2], None, [1]], [[1, 2], None, [1]]])
def test_arrow_lists(make, rows):
    assert lines_of(read(make(rows))) == [[str(token) for token in row if token] for row in rows if row]


@pytest.mark.parametrize(
    "source",
    [
        ([np.array(row, np.int64) for row in ROWS], None),
        (pa.array(ROWS), None),
        (pa.table({"ids": ROWS}), "ids"),
        (pl.DataFrame({"ids": ROWS}), "ids"),
        (pd.DataFrame({"ids": [np.array(row, np.int64) for row in ROWS]}), "ids"),
    ],
    ids=["arrays", "arrow list", "arrow", "polars", "pandas"],
)
@pytest.mark.parametrize("options", [{}, {"max_tokens": 3}, {"words_only": True}])
def test_integers_give_what_their_strings_do(source, options):
    expected = essence(read([list(map(str, row)) for row in ROWS], **options))
    with patch("w2vcli.corpus.arrays.BATCH_SIZE", 3), patch("w2vcli.corpus.arrays.BATCH_ROWS", 2):
        assert essence(read(source[0], 2, column=source[1], **options)) == expected


def test_integers_are_not_written_out():
    matrix = np.random.default_rng(0).integers(0, 500, (9000, 40), np.uint16)
    expected = essence(read(matrix.tolist()))
    with patch("w2vcli.corpus.sources._join", None):
        assert essence(read(matrix)) == essence(read(list(matrix))) == expected


def test_arrays_among_other_sentences():
    rows = [np.array([1, 2]), np.array([2], np.int8), np.array([2**63], np.uint64), ["1"], np.array([-(2**63)])]
    assert lines_of(read(rows)) == [list(map(str, row)) for row in rows]
    with pytest.raises(W2VError, match="Sentence 3: a token must be"):
        read([np.array([1]), np.array([2]), [0.5]])


def test_a_generator_may_reuse_its_array():
    walk = np.zeros(2, int)
    assert lines_of(read(np.add(walk, 1, out=walk) for _ in range(2))) == [["1", "1"], ["2", "2"]]


def test_many_short_files(write, tmp_path):
    lines = [f"a b{number}" for number in range(90)]
    for number, line in enumerate(lines):
        content = ("\ufeff" * (number % 2) + line + "\r\n" * (number % 3)).encode()
        write(gzip.compress(content) if number % 7 == 0 else content, f"many/{number:02}")
    assert essence(read(tmp_path / "many")) == essence(read(write("\n".join(lines))))
    write(b"a\n\xff", "many/77")
    with pytest.raises(W2VError, match="77, line 2: byte 2"):
        read(tmp_path / "many")
