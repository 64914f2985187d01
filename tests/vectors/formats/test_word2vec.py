"""word2vec's text and binary formats, and GloVe's."""

import bz2
import gzip
import io
import lzma
import pickle
import struct
import subprocess
import sys

import numpy as np
import pytest
from gensim.models import KeyedVectors
from gensim.test.utils import datapath

from w2vcli.base.errors import SettingsError, W2VError
from w2vcli.vectors.formats import binary, source, text
from w2vcli.vectors.formats.reader import read_as_model
from w2vcli.vectors.formats.writer import write_vectors
from w2vcli.vectors.vectors import Vectors, read_vectors

TEXT = b"2 2\na 1 0.5\nb -2 3e2\n"
ROWS = [[1, 0.5], [-2, 300]]
BINARY = b"2 2\na " + struct.pack("<2f", *ROWS[0]) + b"\nb " + struct.pack("<2f", *ROWS[1]) + b"\n"


def random_vectors(words, dim):
    matrix = np.random.default_rng(0).standard_normal((words, dim), np.float32)
    return Vectors([f"{'wörd'[: row % 5]}{row}" for row in range(words)], matrix)


@pytest.mark.parametrize(
    "content",
    [
        TEXT,
        BINARY,
        BINARY.replace(b"\nb", b"b")[:-1],
        TEXT[4:],
        TEXT[:-1],
        b"\xef\xbb\xbf" + TEXT,
        b"\xef\xbb\xbf" + TEXT[4:],
        TEXT.replace(b"\n", b" \r\n"),
        TEXT.replace(b"\n", b"\r"),
        TEXT.replace(b" ", b"\t"),
        TEXT.replace(b" ", b"   ").replace(b"\n", b"\n  "),
        b"\n" + TEXT.replace(b"\n", b"\n \n"),
        b"2 2\na +1. .5\nb -2.000000000000000000000000 30000E-2\n",
        gzip.compress(BINARY, mtime=0),
        bz2.compress(TEXT),
        lzma.compress(TEXT[4:]),
    ],
    ids=range(16),
)
def test_every_spelling_gives_the_same_vectors(load, either_path, content):
    vectors = load(content)
    assert (vectors.words, vectors.matrix.tolist()) == (["a", "b"], ROWS)
    assert load(content, limit=1).matrix.tolist() == ROWS[:1]
    assert load(content, limit=3).words == ["a", "b"]


def test_what_we_write(tmp_path, either_path):
    for name, expected in [("v.bin", BINARY), ("v.vec", b"2 2\na 1.0 0.5\nb -2.0 300.0\n")]:
        write_vectors(Vectors(["a", "b"], np.array(ROWS)), tmp_path / name)
        assert (tmp_path / name).read_bytes() == expected


@pytest.mark.parametrize("newline", [b"\n", b""])
@pytest.mark.parametrize("number", [b"\n\n\n\n", b"    ", b" \n \n", b"abcd"])
@pytest.mark.parametrize("words", [1, 3, 20_000])
def test_floats_that_look_like_text(load, newline, number, words):
    vectors = load(b"%d 2\n" % words + b"".join(b"w%d " % row + number * 2 + newline for row in range(words)))
    assert vectors.words == [f"w{row}" for row in range(words)]
    assert vectors.matrix.tobytes() == number * 2 * words


@pytest.mark.parametrize("name", ["v.bin", "v.txt"])
def test_words_cut_inside_a_character_stay_distinct(tmp_path, load, either_path, name):
    words = [b"\xe6\x97\xa5\xe6\x9c", b"\xe6\x97\xa5\xe6", b"\xe6\x97\xa5", b"no\xc2\xa0break", b"\xc2\x85", b"\x0c"]
    vectors = load(b"6 1\n" + b"".join(word + b" 0.250000 \n" for word in words))
    write_vectors(vectors, tmp_path / name)
    assert [word.encode(errors="surrogateescape") for word in read_vectors(tmp_path / name).words] == words


def test_gloves_header_does_not_count_its_last_row(load, either_path):
    assert load(TEXT + b"<unk> 1 2\n").words == ["a", "b", "<unk>"]
    assert load(TEXT + b"<unk> 1 2\n", limit=2).words == ["a", "b"]


def test_a_space_is_a_word(load, tmp_path, either_path):
    vectors = load(b"3 2\na 1 2\n  0.5 0.25\n 0.5 1\n")
    assert (vectors.words, vectors.matrix[1].tolist()) == (["a", " ", ""], [0.5, 0.25])
    vectors.save(tmp_path / "v.txt")
    assert read_vectors(tmp_path / "v.txt").words == vectors.words


def test_an_open_file_is_refused():
    with pytest.raises(W2VError, match="named by its path"):
        read_vectors(io.BytesIO(TEXT))


def test_names_with_spaces(load, either_path):
    vectors = load(b"4 2\nnew york 0.1 0.2\niphone 15 1 2\nweb 2.0\t3 4\n. .  . 5 6\n")
    assert vectors.words == ["new york", "iphone 15", "web 2.0", ". .  ."]
    assert vectors.matrix[1:].tolist() == [[1, 2], [3, 4], [5, 6]]
    assert load(b"route 66 1 2\na 3 4\n7 5 6\n").words == ["route 66", "a", "7"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"3" + TEXT[1:], "line 4: the file ends after 2 of the 3 rows"),
        (b"1 2\na 1 2\n\nb 3 4\n", "line 4: more rows follow the 1"),
        (b"2 2\n\na 1 2\nb 3\n", "line 4: the row of 'b' has 1 of 2 numbers"),
        (b"2 2\na 1 2\nb 0.3 0.4 0.5\n", "line 3: there are more than 2 numbers"),
        (b"2 2\na\t1\t2\nb\t0.3\t0.4\t0.5\n", "line 3: there are more than 2 numbers"),
        (b"a 1 2\nb 3 4\nc 5\n", "line 3: the row of 'c' has 1 of 2"),
        (b"2 2\na 1 2\nb nan 4\n", "line 3: 'nan' should be"),
        (b"1 2\na 1 1e39\n", "line 2: '1e39' should be"),
        (b"1 2\na 1 1_0\n", "line 2: '1_0' should be"),
        (b"1 2\na 1-2 3\n", "line 2: '1-2' should be"),
        (b"1 2\na 0,1 0,2\n", "line 2: '0,1' .* decimal point"),
        (b"2 1\na 1\n" + b"x" * 10_001 + b" 1\n", "line 3: a word is over the limit"),
        (b"2 1\na 1\n" + b"x" * 6_000_000, "line 3: the line is over the limit"),
        (b"x" * 6_000_000, "no vector file"),
        (BINARY[:-3], "offset 14: row 2 of the 2 .* is cut off"),
        (b"3" + BINARY[1:], "offset 26: the file is cut off"),
        (b"1" + BINARY[1:], "offset 14: more follows the 1 words"),
        (BINARY[:-5] + struct.pack("<f", np.nan), "offset 17: the vector of 'b' holds a NaN"),
        (BINARY.replace(b"\na ", b"\nice tea "), "offset 4: the word 'ice tea' holds a space"),
        (BINARY.replace(b"\nb ", b"\nb to c "), "offset 15: the word 'b to c' holds a space"),
        (b"1 2\na 1 2\n<unk> 1 2\nb 3 4\n", "line 3: more rows follow the 1"),
        (b"2 1" + BINARY[3:], "offset 10: row 2 does not start where 1 dimensions"),
        (b"99999999999 300\na 1 2\n", "promises 99,999,999,999 words"),
        (b"400000000 300\n" + BINARY[4:], "offset 36: the file is cut off"),
        (b"400000000 2\na 1 2\n", "ends after 1 of the 400,000,000"),
        (gzip.compress(b"400000000 60000\n" + BINARY[4:]), "needs .* of memory"),
        (b"1 65537\na 1\n", "65,537 dimensions"),
        (gzip.compress(BINARY)[:-9], "damaged or cut short"),
        (pickle.dumps({"a": 1}), "pickle.* unsupported"),
        (TEXT.decode().encode("utf-16"), "UTF-16"),
        (b"", "empty"),
        (b"the quick brown fox\n", "line 1: this is no vector file"),
        (b"the 100\nof 50\n", "words and counts"),
        (b"0.1 0.2\n0.3 0.4\n", "numbers, and no words"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_damage_is_reported_with_its_place(load, either_path, content, message):
    with pytest.raises(W2VError, match=message):
        load(content)


def test_a_large_matrix_is_prepared_by_all_threads(tmp_path, monkeypatch):
    monkeypatch.setattr("w2vcli.base.machine.usable_cores", lambda: 64)
    monkeypatch.setattr(source, "LARGE_BYTES", 50_000)
    write_vectors(vectors := random_vectors(999, 99), tmp_path / "v.bin")
    assert np.array_equal(read_vectors(tmp_path / "v.bin").matrix, vectors.matrix)


def test_a_limit_stops_before_later_damage(load, either_path):
    assert load(b"9 2\na 1 2\nb nan\n", limit=1).words == load(BINARY[:-3], limit=1).words == ["a"]
    with pytest.raises(SettingsError, match="--limit"):
        load(TEXT, limit=0)


def test_a_repeated_word_keeps_its_first_row(load, caplog):
    caplog.set_level("INFO", "w2vcli")
    vectors = load(b"4 1\na 1\nb 2\na 3\nc 4\n")
    assert (vectors.words, vectors.matrix.tolist()) == (["a", "b", "c"], [[1], [2], [4]])
    assert "'a' more than once" in caplog.text


@pytest.mark.parametrize("format", ["binary", "text", "glove"])
@pytest.mark.parametrize("threads", [1, 64])
def test_blocks_may_end_anywhere(tmp_path, monkeypatch, either_path, format, threads):
    monkeypatch.setattr("w2vcli.base.machine.usable_cores", lambda: 64)
    for module, name, size in [(text, "TEXT_BYTES", 211), (binary, "BLOCK_BYTES", 53), (source, "HEAD_BYTES", 4099)]:
        monkeypatch.setattr(module, name, size)
    monkeypatch.setattr("w2vcli.vectors.formats.detect.HEAD_BYTES", 4099)
    monkeypatch.setattr("w2vcli.vectors.formats.rows.BLOCK_BYTES", 100)
    vectors = random_vectors(500, 3)
    write_vectors(vectors, path := tmp_path / "v", format, threads=threads)
    back = read_vectors(path, threads=threads)
    assert back.words == vectors.words
    assert np.array_equal(back.matrix, vectors.matrix)
    if format == "text":
        path.write_bytes(path.read_bytes().replace(b"\n400 ", b"\n\n400\n"))
        with pytest.raises(W2VError, match="line 403: the row of '400' has 0 of 3"):
            read_vectors(path, threads=threads)


@pytest.mark.parametrize("name", ["v.bin", "v.txt", "v.txt.gz"])
def test_gensim_reads_ours_and_we_read_gensims(tmp_path, either_path, name):
    vectors, path = random_vectors(300, 20), tmp_path / name
    vectors.words[9] = ""
    write_vectors(vectors, path)
    theirs = KeyedVectors.load_word2vec_format(path, binary=name == "v.bin")
    theirs.save_word2vec_format(str(path), binary=name == "v.bin")
    back = read_vectors(path)
    assert back.words == theirs.index_to_key == vectors.words
    assert back.matrix.tobytes() == theirs.vectors.tobytes() == vectors.matrix.tobytes()


@pytest.mark.parametrize(
    ("name", "options"),
    [("test_glove.txt", {"no_header": True}), ("euclidean_vectors.bin", {"binary": True}), ("lee_fasttext.vec", {})],
)
def test_files_from_other_programs(either_path, name, options):
    theirs, ours = KeyedVectors.load_word2vec_format(datapath(name), **options), read_as_model(datapath(name))
    assert ours.vocabulary.words == theirs.index_to_key
    assert np.array_equal(ours.input_vectors, theirs.vectors)
    assert (ours.vocabulary.counts.sum(), len(ours.output_vectors), len(ours.fork_vectors)) == (0, 0, 0)


def test_binary_from_a_pipe_and_small_text_need_no_numba(tmp_path):
    script = (
        "import sys; from w2vcli import load; load('-').save(sys.argv[1]);"
        "print(load(sys.argv[1]).words, 'numba' in sys.modules)"
    )
    result = subprocess.run([sys.executable, "-c", script, tmp_path / "v.txt"], input=BINARY, capture_output=True)
    assert result.stdout == b"['a', 'b'] False\n", result.stderr
