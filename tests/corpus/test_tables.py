import bz2
import csv
import gzip
import io
import json
import lzma
import random
import subprocess
import sys
import zipfile

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from w2vcli.base.errors import W2VError
from w2vcli.base.reading import Reading
from w2vcli.base.tables import checks, reader
from w2vcli.corpus.sources import BadText
from w2vcli.corpus.tables import column_text, table_columns

TEXTS = ['a café, with "quotes"; and more', "two\nlines", "", "007", "NULL"]
LINES = [text.replace("\n", " ") for text in TEXTS]
LISTS = [["new york", "007"], [], None, ["a\nb"]]


def read(source, column="text", **reading):
    lists, pieces = column_text(source, column, Reading(**reading), lambda _: None)
    *rows, rest = "".join(pieces).split("\1" if lists else "\n")
    assert not rest
    return [row.split("\0") if row else [] for row in rows] if lists else rows


def written(rows, **dialect):
    csv.writer(text := io.StringIO(), **{"lineterminator": "\n"} | dialect).writerows(rows)
    return text.getvalue()


def table(**dialect):
    return written([("id", "text", "stars"), *((row, text, 5) for row, text in enumerate(TEXTS))], **dialect)


def zipped(content):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("table", content)
    return packed.getvalue()


def parquet(cells):
    pq.write_table(pa.table({"id": range(len(cells)), "text": cells}), packed := io.BytesIO())
    return packed.getvalue()


def json_lines(cells):
    return "".join(json.dumps({"id": row, "text": cell}) + "\n" for row, cell in enumerate(cells))


@pytest.fixture
def save(tmp_path):
    def save(content, name="table.csv"):
        (path := tmp_path / name).parent.mkdir(exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


FORMS = {
    "plain": table(),
    "tabs": table(delimiter="\t"),
    "semicolons": table(delimiter=";"),
    "bars": table(delimiter="|"),
    "all quoted": table(quoting=csv.QUOTE_ALL),
    "backslashes": table(quoting=csv.QUOTE_ALL, doublequote=False, escapechar="\\"),
    "crlf": table(lineterminator="\r\n"),
    "all crlf": table().replace("\n", "\r\n"),
    "cr": table().replace("\n", "\r"),
    "mixed line ends": table().replace("5\n", "5\r\n", 2),
    "no last line end": table().rstrip(),
    "blank lines": "\n" + table().replace("5\n", "5\n\n"),
    "bom": "\ufeff" + table(quoting=csv.QUOTE_ALL),
    "title": "Reviews, as of May\n\n" + table(),
    "padded title": '"All\nreviews",,\n,,\n' + table(),
    "excel's hint": "sep=;\n" + table(delimiter=";"),
    "row names": table().removeprefix("id,"),
    "trailing separators": table().replace("5\n", "5,\n"),
    "json lines": json_lines(TEXTS),
    "json with a bom": "\ufeff" + json_lines(TEXTS).replace("\n", "\r\n\r\n"),
    "json with cr": json_lines(TEXTS).replace("\n", "\r"),
    "json array": json.dumps([{"text": text or None} for text in TEXTS], indent=1),
    "parquet": parquet(TEXTS),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_table_gives_the_same_lines(save, form):
    path = save(FORMS[form], "table")
    assert read(path) == LINES
    assert "text" in table_columns(path, Reading())


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress, zipped])
@pytest.mark.parametrize("content", [table().encode(), json_lines(TEXTS).encode(), parquet(TEXTS)], ids=range(3))
def test_compressed(save, pack, content):
    assert read(save(pack(content))) == LINES


@pytest.mark.parametrize("content", [table().encode(), parquet(TEXTS)], ids=range(2))
def test_a_pipe(monkeypatch, content):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    assert table_columns("-", Reading()) is None
    assert read("-") == LINES


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_encodings(save, encoding):
    path = save(table().encode(encoding))
    assert read(path, encoding=encoding) == LINES
    with pytest.raises(W2VError, match="--encoding"):
        read(path)


def test_a_stray_byte_far_down(save):
    path = save(b"id,text\n" + b"1,some words\n" * 9000 + b"2,caf\xe9\n")
    with pytest.raises(W2VError, match=r"row 9,002.*--encoding"):
        read(path)
    assert read(path, replace_invalid=True)[-1] == "caf\ufffd"


@pytest.mark.parametrize("separator", ",;\t")
def test_random_cells_come_back(save, separator):
    chance = random.Random(1)
    cells = ["".join(chance.choices('ab ,;\t"\n\\#é', k=chance.randrange(12))) for _ in range(20_000)]
    path = save(written([("id", "text"), *enumerate(cells)], delimiter=separator))
    assert read(path) == [cell.replace("\n", " ") for cell in cells]


def test_quotes_that_are_only_text(save):
    cells = ["plain"] * 9000 + ['"Stop," he said', '"never closed', 'a 7" record']
    assert read(save("id\ttext\n" + "".join(f"1\t{cell}\n" for cell in cells))) == cells
    assert read(save('id,text\n1,a 7" record\n2,b\n')) == ['a 7" record', "b"]


def test_case_matters_only_where_it_tells_columns_apart(save):
    assert read(save("ID,TEXT\n1,a\n")) == read(save('{"Text": "a"}')) == ["a"]
    assert read(save("Text,text\na,b\n")) == read(save('{"Text": "a", "text": "b"}')) == ["b"]


def test_one_column(save):
    assert read(save('text\nyes, and no\n\n"a,\nb"\n')) == ["yes, and no", "", "a, b"]


def test_no_header(save):
    path = save("3,the first of the two reviews here\n2,and this is the second of them\n")
    assert table_columns(path, Reading()) == ["1", "2"]
    assert read(path, "2") == ["the first of the two reviews here", "and this is the second of them"]


def test_a_name_that_is_only_a_cell_drops_no_rows(save):
    with pytest.raises(W2VError, match="no column 'test'"):
        read(save("id,split,text\n1,train,a\n2,test,b\n3,train,c\n"), "test")
    assert read(save("2,the first of the two reviews here\n1,the second\n"), "2")[1:] == ["the second"]


@pytest.mark.parametrize("show", [repr, json.dumps, lambda tokens: str(np.array(tokens))])
def test_lists_that_a_csv_file_holds_as_text(save, show):
    lists = [["new york", "it's", "007"], [], ['"', "a\u00a0b", "\\", "😀"]]
    content = written([("id", "text"), *enumerate(map(show, lists))])
    assert read(save(content)) == read(pd.read_csv(io.StringIO(content))) == lists
    assert read(save("id,text\n1,[1]\n2,[2] a note\n")) == ["[1]", "[2] a note"]


def test_long_cells_whose_lines_look_like_rows(save):
    cell = 'Some "wrapped" prose, and more\n' * 30_000
    assert read(save(written([("id", "text"), *[(1, cell)] * 50]))) == [cell.replace("\n", " ")] * 50


@pytest.mark.parametrize("block", [1, 3, 64])
def test_an_unclosed_quote_is_found_as_the_csv_module_finds_it(save, monkeypatch, block):
    monkeypatch.setattr(checks, "BLOCK_BYTES", block)
    chance = random.Random(block)
    for _ in range(1000):
        text = "".join(chance.choices('a,\n""', k=chance.randrange(16)))
        ends_open = list(csv.reader(io.StringIO(text + "\nend")))[-1] != ["end"]
        assert (checks.unclosed_quote(save(text), ",", '"') is not None) == ends_open, text


def test_rows_that_outgrow_the_memory_limit_are_each_read_once(save, monkeypatch):
    monkeypatch.setattr(reader, "FIRST_MEMORY_LIMIT", 40 << 20)
    cells = [*map(str, range(300_000)), *["word " * 200_000] * 60, "last"]
    assert read(save(written([("id", "text"), *enumerate(cells)]))) == cells


def test_a_cell_as_long_as_a_book(save):
    book = "word, " * 500_000
    for content in (written([("id", "text", "year"), (1, book, 1900), (2, "b", 1901)]), json_lines([book, "b"])):
        assert read(path := save(content)) == [book, "b"]
        assert "text" in table_columns(path, Reading())


@pytest.mark.parametrize(
    "row", ["7,one,two,three\n", "7\n", '7,"never closed,5\n', '7,"a" b,5\n', '7, "open,5\n', '7,"a" "b,5\n']
)
@pytest.mark.parametrize("after", [0, 3])
def test_a_bad_row_is_never_dropped(save, row, after):
    with pytest.raises(W2VError, match=r"table.csv, (row|line) 33\b"):
        read(save("Title\nid,text,stars\n" + "1,a,5\n" * 30 + row + "1,a,5\n" * after))


@pytest.mark.parametrize("row", ['{"text": "cut', '{"text": ["a"]}', '{"text": {"a": 1}}'])
def test_bad_json_is_never_dropped(save, row):
    with pytest.raises(W2VError, match=r"table\.csv"):
        read(save(json_lines(["a", "[1]"]) + row))


def test_damaged_files(save):
    for content in (parquet(TEXTS)[:-20], gzip.compress(table().encode())[:-12], b""):
        with pytest.raises(W2VError, match=r"table\.csv"):
            read(save(content))


def test_a_zero_byte(save):
    path = save(json_lines(["a", "b\0c"]))
    with pytest.raises(BadText, match="zero byte"):
        read(path)
    assert read(path, replace_invalid=True) == ["a", "b\ufffdc"]


@pytest.mark.parametrize("name", ['it\'s "x"; --', "a/b.c~", "$path", "*", "0"])
def test_names_are_only_names(save, name):
    frame = pd.DataFrame({"other": ["x"], name: ["y"]})
    save("text\nwrong\n", "text=z/a1.csv")
    for content in (frame.to_csv(index=False), frame.to_json(orient="records", lines=True), frame.to_parquet()):
        assert read(save(content, "text=z/a[1].csv"), name) == ["y"]


@pytest.mark.parametrize("form", ["plain", "title", "json lines", "parquet"])
def test_a_wrong_name_lists_the_columns(save, form):
    with pytest.raises(W2VError, match=r"no column 'body'.*'id', 'text'"):
        column_text(save(FORMS[form]), "body", Reading(), lambda _: None)


def test_lists_are_tokens(save):
    for content in (json_lines(LISTS), parquet(LISTS)):
        assert read(save(content)) == [tokens or [] for tokens in LISTS]
    for content in (json_lines([[2**62 + 1, 7]]), parquet([[2**62 + 1, 7]])):
        assert read(save(content)) == [[str(2**62 + 1), "7"]]
    for content in (json_lines([[["a"]]]), parquet([[["a"]]]), json_lines([["a"], "b"]), parquet([["a\1"]])):
        with pytest.raises(W2VError, match=r"table\.csv"):
            read(save(content))


def test_json_lists_that_only_look_nested_or_hold_controls(save):
    rows = '{"text": ["a,[b", "\\\\u0000"]}\n{"text": ["c", null], "other": [[1]]}\n{"other": 1}\n'
    assert read(save(rows)) == [["a,[b", "\\u0000"], ["c"], []]
    for token in ("a\0", "a\1"):
        with pytest.raises(W2VError, match="control character"):
            read(save(json_lines([["a"], [token]])))


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table, lambda cells: pa.table(cells).to_reader()])
def test_frames(frame):
    assert read(frame({"id": range(6), "text": [*TEXTS, None]})) == [*LINES, ""]
    assert read(frame({"text": LISTS})) == [tokens or [] for tokens in LISTS]
    assert read(frame({"text": [[1, 2], [3]]})) == [["1", "2"], ["3"]]
    with pytest.raises(W2VError, match="'id'"):
        read(frame({"id": [1]}))


def test_progress_adds_up_to_the_file(save):
    amounts, path = [], save(table())
    list(column_text(path, "text", Reading(), amounts.append).pieces)
    assert sum(amounts) == path.stat().st_size


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "Well, I never\nOh, but you did, and more than once that year\nNo, not once in all of my life\n"),
        ("a.txt", "The end came, as it does, at night.\nNobody saw it.\n"),
        ("a.txt", "1 5 3 2\n2 4 1 1\n3 3 1 2\n"),
        ("a.tsv", "1\t5\t3\n2\t4\t1\n3\t3\t1\n"),
        ("a.txt", "{curly} words\n[1] a note\n"),
        ("a.csv", "soap,oat milk,figs\nfigs,rice\nsoap,rice,oat milk\n" * 5),
        ("a.csv", "soap,figs\nfigs,rice\nsoap,rice\n" * 5),
        ("a.csv", "soap,figs,\nfigs,,\nsoap,rice,tea\n" * 5),
        ("a.csv", "soap,figs\nsoap,figs\ntea,rice\n"),
        ("a.csv", ""),
    ],
)
def test_what_is_not_plainly_a_table(save, name, content):
    assert table_columns(save(content, name), Reading()) is None


def test_telling_a_table_needs_no_duckdb(save):
    code = "import sys; from w2vcli.corpus.tables import *; print(table_columns(sys.argv[1], Reading()), *sys.modules)"
    printed = subprocess.check_output([sys.executable, "-c", code, save(table())], text=True)
    assert "'stars'" in printed
    assert "duckdb" not in printed
