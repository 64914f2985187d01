import json
import logging
from pathlib import Path

import numpy as np
import pytest

from tests.corpus.packing import PACKERS
from tests.corpus.reference import counts_of
from w2vcli.base.errors import SettingsError, W2VError
from w2vcli.base.reading import Reading
from w2vcli.corpus import read_corpus
from w2vcli.corpus.vocabulary_file import read_vocabulary, write_vocabulary
from w2vcli.runs.inputs import NoCorpusError, choose_corpus
from w2vcli.vectors.vocabulary import Vocabulary

TEXT = "b A a a\n[red] a b rare [red]\n"
COUNT = ("vocab", "corpus.txt", "--min-count", 2, "--lowercase")


def test_vocab_writes_the_file_and_a_summary(w2v, write):
    write(TEXT)
    assert w2v(*COUNT).stdout == "tokens\t9\nlines\t2\ndistinct\t4\nwords\t3\ntokens kept\t8\nshare kept\t88.9%\n"
    assert Path("vocab.txt").read_text() == w2v(*COUNT, "-o", "-").stdout == "a 4\nb 2\n[red] 2\n"
    assert sorted(path.name for path in Path().iterdir()) == ["corpus.txt", "vocab.txt", "vocab.txt.json"]


def test_tree(w2v, write):
    write(TEXT)
    rows = [line.split("\t") for line in w2v(*COUNT, "--tree").stdout.splitlines()]
    assert [row[:4] for row in rows] == [["1", "a", "4", "1"], ["2", "b", "2", "2"], ["3", "[red]", "2", "2"]]
    tree = json.loads(w2v(*COUNT, "--tree", "--json").stdout)["tree"]
    assert [row["code"] for row in tree["codes"]] == [row[4] for row in rows]
    assert tree["mean"] == 1.5


def test_a_pipe_with_a_delimiter(w2v):
    w2v("vocab", "-", "--delimiter", "tab", "--min-count", 1, input=PACKERS["xz"](b"oat milk\ttea 2\ntea 2"))
    assert counts_of(read_vocabulary("vocab.txt")) == [("tea 2", 2), ("oat milk", 1)]
    with pytest.raises(W2VError, match=r"w2v train - --vocab vocab\.txt"):
        choose_corpus()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["corpus.txt", "-o", "corpus.txt"], "is an input"),
        (["."], "would become part of the corpus"),
        (["corpus.txt", "-o", "other"], "other.json is damaged, or is not w2v's"),
        (["missing.txt"], "missing.txt does not exist"),
    ],
)
def test_refusals_lose_nothing(w2v, write, arguments, message):
    corpus, other = write(TEXT), write("[1]", "other.json")
    result = w2v("vocab", *arguments, "--min-count", 1, status=1)
    assert message in result.stderr
    assert "token lists" not in result.stderr
    assert {path.name: path.read_text() for path in Path().iterdir()} == {corpus.name: TEXT, other.name: "[1]"}


def test_files_of_the_c_program(write):
    cut = ("中" * 33).encode()[:98]
    path = write(b"</s> 0\r\nlow\t1\r\n\r\nno\xc2\xa0break 3000000000 \r\n" + cut + b" 5000000000\r\n")
    expected = [(cut.decode(errors="surrogateescape"), 5_000_000_000), ("no\xa0break", 3_000_000_000), ("low", 1)]
    assert counts_of(read_vocabulary(path)) == expected
    write_vocabulary(read_vocabulary(path), path, c_line_ends=7)
    assert counts_of(read_vocabulary(path)) == expected


def test_whole_counts_written_as_floats(write):
    assert counts_of(read_vocabulary(write("a 12.0\nb 1.5E+06\n"))) == [("b", 1_500_000), ("a", 12)]


def test_a_word_that_no_token_can_match_is_refused(write):
    with pytest.raises(W2VError, match="has the word 'the 1', but the corpus is split at spaces"):
        read_corpus(write(TEXT), Reading(), threads=1, vocabulary=read_vocabulary(write("the 1 234\na 5", "words")))


def test_a_wrong_delimiter_is_pointed_out(w2v):
    count = ("vocab", "-", "--delimiter", ",", "--min-count", 1)
    assert "Is --delimiter ',' right?" in w2v(*count, input="a;b\nc;d").stderr
    assert "--delimiter" not in w2v(*count, input="a,b\nc").stderr


def test_a_real_end_mark_token(w2v, write):
    write("</s> a </s>")
    w2v("vocab", "corpus.txt", "--min-count", 1)
    assert counts_of(read_vocabulary("vocab.txt")) == [("</s>", 2), ("a", 1)]
    write_vocabulary(Vocabulary(["a", "</s>"], np.array([3, 2])), "vocab.txt", c_line_ends=7)
    assert Path("vocab.txt").read_text() == "</s> 9\na 3\n"
    assert read_vocabulary("vocab.txt").words == ["a"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a 1\nb\n", "line 2: expected a word"),
        ("a -1\n", "line 1: expected a word"),
        ("a 1.000\n", "line 1: expected a word"),
        ("a 1\na 2\n", "line 2: the word 'a' is listed twice"),
        ("a 1\ncafé 2".encode("cp1252"), "line 2: this is not UTF-8"),
        ("</s> 4\n", "no word with a count above 0"),
    ],
)
def test_bad_vocabulary_files(write, content, message):
    with pytest.raises(W2VError, match=message):
        read_vocabulary(write(content))


def test_with_no_record_the_corpus_is_text8(w2v, write, caplog):
    with pytest.raises(NoCorpusError, match="w2v fetch text8"):
        choose_corpus()
    write(TEXT, "text8")
    write("[PAD]\n", "vocab.txt")
    with caplog.at_level(logging.INFO, "w2vcli"):
        choice = choose_corpus()
    assert (choice.source, choice.vocabulary) == ([Path("text8")], None)
    assert "Using the corpus text8. vocab.txt is not used" in caplog.text


def test_the_record_moves_with_its_folder_and_notices_a_change(w2v, write, tmp_path, monkeypatch):
    write(TEXT, "old/texts/corpus.txt")
    w2v("vocab", "old/texts", "-o", "old/vocab.txt", "--min-count", 2, "--lowercase")
    monkeypatch.chdir((tmp_path / "old").rename(tmp_path / "new"))
    choice = choose_corpus()
    assert (choice.source, choice.reading) == ([Path("texts")], Reading(lowercase=True, min_count=2))
    choice.check(read_corpus(choice.source, choice.reading, threads=1, vocabulary=choice.vocabulary).digest)
    write("a", "new/texts/more.txt")
    with pytest.raises(W2VError, match=r"texts has changed since vocab\.txt"):
        choice.check(read_corpus(choice.source, choice.reading, threads=1).digest)


def test_options_may_repeat_or_tighten_the_record(w2v, write):
    write(TEXT)
    w2v(*COUNT, "--max-vocab", 3)
    assert choose_corpus(given={"lowercase": True, "encoding": "UTF8", "min_count": 3}).vocabulary.words == ["a"]
    for given in [{"words_only": True}, {"max_tokens": 3}, {"min_count": 1}, {"max_vocab": 4}]:
        with pytest.raises(SettingsError, match="conflicts with --" + next(iter(given)).replace("_", "-")):
            choose_corpus(given=given)


def test_a_named_corpus_uses_only_a_named_vocabulary(w2v, write):
    write(TEXT)
    w2v(*COUNT, "--max-tokens", 8)
    assert choose_corpus(["other.txt"]).vocabulary is None
    choice = choose_corpus(["other.txt"], "vocab.txt")
    assert (choice.vocabulary.words, choice.reading.lowercase, choice.reading.max_tokens) == (["a", "b"], True, None)
    assert choice.record is None


def test_a_newer_record_is_refused(w2v, write):
    write(TEXT)
    w2v(*COUNT)
    write(Path("vocab.txt.json").read_text().replace('"version": 1', '"version": 2'), "vocab.txt.json")
    with pytest.raises(W2VError, match="has version 2"):
        choose_corpus()
