"""Vectors as tables."""

import numpy as np
import pandas as pd
import pytest

from w2vcli.base.errors import W2VError
from w2vcli.vectors.vectors import Vectors, read_vectors

WORDS = ["007", "green, tea", "NA", 'a "b"']
MATRIX = np.array([[0.5, 1, -2e-7], [0, 1, 2], [0.25, -0.5, 3.5], [4, 0.125, 6]], np.float32)
FRAME = pd.DataFrame(MATRIX, WORDS)
NAMED = FRAME.add_prefix("x").rename_axis("sku")

FORMS = {
    "pandas": FRAME.to_csv(),
    "tabs": FRAME.to_csv(sep="\t"),
    "spaces": FRAME.to_csv(sep=" "),
    "named index": FRAME.rename_axis("country").to_csv(sep="\t"),
    "named index and spaces": FRAME.rename_axis("word").to_csv(sep=" "),
    "named columns": NAMED.to_csv(),
    "unnumbered columns": FRAME.set_axis(["x", "y", "z"], axis=1).to_csv(),
    "no header": FRAME.to_csv(header=False),
    "row numbers": NAMED.reset_index().to_csv(),
    "words last": FRAME.assign(word=WORDS).to_csv(index=False),
    "shuffled columns": NAMED.iloc[:, [2, 0, 1]].to_csv(),
    "counts": NAMED.assign(count=[9, 8, 7, 6]).iloc[:, [3, 0, 1, 2]].to_csv(),
    "decimal commas": NAMED.to_csv(sep=";", decimal=","),
    "decimal commas and no header": FRAME.to_csv(sep=";", decimal=",", header=False),
    "all quoted": NAMED.to_csv(quoting=1),
    "write.csv": FRAME.set_axis(["V1", "V2", "V3"], axis=1).to_csv(quoting=2),
    "write.table": FRAME.set_axis(["V1", "V2", "V3"], axis=1).to_csv(sep=" ", quoting=2, index_label=False),
    "spreadsheet": "\ufeffOur vectors,,,\r\n,,,\r\n" + NAMED.to_csv(lineterminator="\r\n") + ",,,\r\n",
    "trailing separators": NAMED.to_csv().replace("\n", ",\n"),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_vectors(load, either_path, form):
    vectors = load(FORMS[form].encode())
    assert vectors.words == WORDS
    assert np.array_equal(vectors.matrix, MATRIX)


@pytest.mark.parametrize("options", [{}, {"header": False}, {"sep": " "}, {"index_label": "node"}])
@pytest.mark.parametrize("dim", [2, 3])
def test_ids_are_words(load, either_path, options, dim):
    vectors = load(pd.DataFrame(MATRIX[:, :dim]).to_csv(**options).encode())
    assert vectors.words == ["0", "1", "2", "3"]
    assert np.array_equal(vectors.matrix, MATRIX[:, :dim])


@pytest.mark.parametrize("content", [b"a 0 1\nb 0.5 0.5\n", b"a 1 2 3\nb 0.5 0.5 0.5\n", b"a,0,1,2\nb,3,4,5\n"])
def test_a_small_vector_is_no_header(load, content):
    assert load(content).words == ["a", "b"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("w,x,y\na,.1,.2\nb,.3,.4\nc,.5\n", "line 4: the row has 2 cells"),
        ("w,x,y\na,.1,.2\nb,.3,.4\nc,.5,.6,.7\n", "line 4: the row has 4 cells"),
        ("w,x,y\na,.1,.2\nb,,.4\n", "line 3: '' should be"),
        ("w,x,y\na,.1,.2\nb,NA,.4\n", "line 3: 'NA' should be"),
        ("a,NaN,NaN\nb,.3,.4\nc,.5,.6\n", "line 1: 'NaN' should be"),
        ("a,.1\nb,.3,.4\nc,.5,.6\n", "line 1: the row has 2 cells"),
        ("0,1\n.1,.2\n.3,.4\n", "numbers, and no words"),
        ("word,count\nthe,9\nof,5\n", "no vector file"),
        ("id,text,stars\n1,good,5\n2,bad,1\n", "no vector file"),
    ],
)
def test_damage_is_reported(load, either_path, content, message):
    with pytest.raises(W2VError, match=message):
        load(content.encode())


@pytest.mark.parametrize(("name", "separator"), [("v.csv", ","), ("v.tsv.gz", "\t")])
def test_pandas_reads_what_we_write(tmp_path, either_path, name, separator):
    Vectors(words := ["007", "a,b\tc", '"', "=1+1"], MATRIX).save(tmp_path / name)
    frame = pd.read_csv(tmp_path / name, sep=separator, dtype={"word": str}, index_col="word")
    assert frame.index.tolist() == read_vectors(tmp_path / name).words == words
    assert np.array_equal(frame.to_numpy(np.float32), MATRIX)


@pytest.mark.parametrize("name", ["v.csv", "v.tsv"])
@pytest.mark.parametrize("words", [["1"], ["0", "1"], ["1.5", "2.5"], ["", "word"], ["a;1;2", "b;3;4"], ["nan", "NA"]])
@pytest.mark.parametrize("dim", [1, 3])
def test_any_words_come_back(tmp_path, name, words, dim):
    Vectors(words, MATRIX[: len(words), :dim]).save(tmp_path / name)
    assert read_vectors(tmp_path / name).words == words
    assert np.array_equal(read_vectors(tmp_path / name).matrix, MATRIX[: len(words), :dim])
