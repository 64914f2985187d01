import errno
import io
import itertools
import mmap
import os
import tempfile
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from tests.corpus.packing import PACKERS
from tests.corpus.reference import counts_of, lines_of, read, small_buffers, tokenise, zipf_text
from w2vcli.base.errors import W2VError
from w2vcli.base.reading import Reading
from w2vcli.corpus import corpus_files, read_corpus, store
from w2vcli.corpus.splitting import tally
from w2vcli.vectors.vocabulary import Vocabulary

TEXT = zipf_text(3000)


def essence(corpus):
    return corpus.tokens.tolist(), counts_of(corpus.vocabulary), corpus.digest, corpus.lines, corpus.tokens_read


@pytest.fixture
def clean(write):
    return essence(read(write(TEXT, "clean.txt"), min_count=3))


def test_rare_words_and_emptied_lines_are_dropped(write):
    lines = tokenise(TEXT)
    counts = Counter(itertools.chain(*lines))
    kept = [words for line in lines if (words := [word for word in line if counts[word] >= 3])]
    with small_buffers(101):
        corpus = read(write(TEXT), min_count=3)
    assert lines_of(corpus) == kept
    assert len(kept) < len(lines) == corpus.lines
    assert (corpus.distinct, corpus.tokens_kept) == (len(counts), sum(map(len, kept)))


@pytest.mark.parametrize("threads", [2, 8, 64])
def test_threads_change_nothing(write, clean, threads):
    with small_buffers(700):
        assert essence(read(write(TEXT), threads, min_count=3)) == clean


def test_callers_in_several_threads(write, clean):
    path = write(TEXT)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda _: essence(read(path, 2, min_count=3)), range(8))) == [clean] * 8


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + TEXT.replace("\n", "\r\n"),
        TEXT.replace("\n", "\r").rstrip(),
        "\n" + TEXT.replace("\n", " \n\t\n").replace(" ", "\t\xa0\u3000"),
        *(pack(TEXT.encode()) for pack in PACKERS.values()),
    ],
    ids=["windows", "mac", "blanks", *PACKERS],
)
def test_the_same_text_saved_another_way(write, clean, content):
    assert essence(read(write(content), min_count=3)) == clean


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-be", "cp1252", "gb18030"])
def test_encodings(write, clean, encoding):
    with small_buffers(333):
        assert essence(read(write(TEXT.encode(encoding)), min_count=3, encoding=encoding)) == clean


def test_folders_and_several_files(write, clean, tmp_path):
    first, _, second = TEXT.partition("\n")
    files = [write(first, "books/a.txt"), write("", "books/b"), write("\ufeff" + second, "books/c/d.txt")]
    write(b"\0", "books/.DS_Store")
    write("hidden", "books/.git/config")
    (tmp_path / "books/c/loop").symlink_to(tmp_path / "books")
    assert corpus_files(tmp_path / "books") == files
    assert essence(read(tmp_path / "books", min_count=3)) == essence(read(files, min_count=3)) == clean


def test_a_compressed_pipe(tmp_path, clean):
    os.mkfifo(pipe := tmp_path / "pipe")
    (writer := threading.Thread(target=pipe.write_bytes, args=[PACKERS["gzip"](TEXT.encode())])).start()
    assert essence(read(pipe, min_count=3)) == clean
    writer.join()


def test_the_digest_notices_spelling_order_and_lines(write):
    assert len({read(write(text)).digest for text in ["a b a", "a c a", "a a b", "a b\na"]}) == 4


def test_token_lists(clean):
    with small_buffers(500):
        assert essence(read((line.split() for line in TEXT.split("\n")), 2, min_count=3)) == clean


def test_tokens_of_lists_are_taken_as_given():
    sentences = [["new york", " x", "\n", ""], [], (7, "007"), np.array([7, -1]), [np.int8(7)], iter("ab"), {2, 1}]
    assert lines_of(read(sentences)) == [
        ["new york", " x", "\n"],
        ["7", "007"],
        ["7", "-1"],
        ["7"],
        ["a", "b"],
        ["1", "2"],
    ]
    assert lines_of(read(np.arange(4).reshape(2, 2))) == [["0", "1"], ["2", "3"]]
    assert lines_of(read([["Hi,", "You\nall"]], lowercase=True, words_only=True)) == [["hi", "you", "all"]]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ([["a"], [], "b c"], "Sentence 3: a sentence must be a list of tokens"),
        (["the cat sat " * 100], "does not exist.*token lists"),
        (iter([Path("a.txt")]), "Give paths in a list"),
        ([1, 2], "Sentence 1: a sentence must be"),
        ([["a", float("nan")]], "a string or an integer, not nan"),
        ([["a"], ["b\0c"]], "Sentence 2: a token holds the control character"),
        ([["a"], ["b\udc80"]], "Sentence 2: a token holds a lone surrogate"),
        (iter([]), "generator can be read only once"),
        (5, "A corpus is a path"),
    ],
)
def test_bad_lists(source, message):
    with pytest.raises(W2VError, match=message):
        read(source)


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (" \n", {}, r"no words in .*corpus\.txt: it is empty"),
        ("a b a", {"min_count": 5}, "highest count among its 3 tokens is 2. Lower --min-count"),
        ("one\r\ntwo\rcafé x".encode("cp1252"), {}, r"corpus\.txt, line 3: byte 12 is not utf-8.*--encoding"),
        ("a\né".encode()[:-1], {}, "line 2: byte 2 is not utf-8"),
        ("a b".encode("utf-16"), {"replace_invalid": True}, "line 1: .*--encoding utf-16"),
        ("a b".encode("utf-16-le"), {}, "zero byte.*utf-16-le"),
        ("a b".encode("utf-16-le"), {"encoding": "utf-16"}, "not utf-16 text"),
        (b"%PDF-1.4\n1 0 obj", {}, "this is a PDF"),
    ],
)
@pytest.mark.parametrize("size", [5, 1000])
def test_bad_files(write, content, options, message, size):
    with small_buffers(size), pytest.raises(W2VError, match=message):
        read(write(content), 2, **options)


def test_replace_invalid_mends_stray_bytes_but_not_a_binary_file(write):
    assert lines_of(read(write(b"a\xffb c\0"), replace_invalid=True)) == [["a\ufffdb", "c\ufffd"]]
    with pytest.raises(W2VError, match="too little of this is utf-8 text"):
        read(write(np.random.default_rng(0).bytes(5000)), replace_invalid=True)


@pytest.mark.parametrize("limit", range(1, 6))
@pytest.mark.parametrize("size", [3, 1000])
def test_max_tokens_never_sees_what_follows(write, limit, size):
    expected = essence(read(write("a b\nc a\nd"[: 2 * limit], "start.txt")))
    with small_buffers(size):
        corpus = read([write(b"a b\nc a\nd \xff"), write(b"%PDF-", "next")], 4, max_tokens=limit)
    assert essence(corpus) == expected
    assert corpus.distinct == len(corpus.vocabulary)


def test_max_tokens_stops_an_endless_source():
    assert read(itertools.repeat(["a" * 50, "b"]), 2, max_tokens=5).tokens.tolist() == [0, 1, -1, 0, 1, -1, 0, -1]


def test_max_vocab_is_exact(write):
    text = " ".join("z " + " ".join(f"{burst}.{item}" for item in range(200)) for burst in range(50))
    assert counts_of(read(write(text), max_vocab=10).vocabulary) == [
        ("z", 50),
        *((f"0.{item}", 1) for item in range(9)),
    ]


def test_a_fixed_vocabulary():
    fixed = Vocabulary(["unseen", "b", "a"], np.array([5_000_000_000, 2, 1]))
    corpus = read([["a", "x", "b"], ["x"], ["a"]], vocabulary=fixed, min_count=5)
    assert counts_of(corpus.vocabulary) == counts_of(fixed)
    assert (corpus.tokens.tolist(), corpus.tokens_kept) == ([2, 1, -1, 2, -1], 3)
    with pytest.raises(W2VError, match="No token of the corpus is in the vocabulary"):
        read([["x"]], vocabulary=fixed)


def test_known_words_stay_and_counts_merge():
    known = Vocabulary(["a", "c", "cut\udce4"], np.array([2, 1, 0]))
    sentences = [list("cdddxcee")]
    corpus = read(sentences, known=known, min_count=2)
    assert counts_of(corpus.vocabulary) == [("c", 3), ("d", 3), ("a", 2), ("e", 2), ("cut\udce4", 0)]
    assert lines_of(corpus) == [list("cdddcee")]
    assert read(sentences, known=known, max_vocab=4).vocabulary.words == ["c", "d", "a", "cut\udce4"]
    assert read(sentences, known=known, max_vocab=1).vocabulary.words == ["c", "a", "cut\udce4"]
    assert known.counts.tolist() == [2, 1, 0]


def test_counts_pass_32_bits():
    tally(np.zeros(2, np.int32), counts := np.array([2**32 - 1]))
    assert counts[0] == 2**32 + 1


def test_progress_counts_stored_bytes(write):
    path, events = write(PACKERS["gzip"](TEXT.encode())), []
    read_corpus(path, Reading(), threads=1, on_progress=events.append)
    assert events[-1].done == events[-1].total == path.stat().st_size


@pytest.fixture
def spills(monkeypatch, tmp_path):
    """Make the ids spill, on a machine whose only folder in RAM is tmp_path/ram, and list the folders used."""
    mounts = [
        SimpleNamespace(mountpoint="/", fstype="ext4"),
        SimpleNamespace(mountpoint=tmp_path / "ram", fstype="tmpfs"),
    ]
    folders, real = [], tempfile.TemporaryFile
    monkeypatch.setattr(store, "MEMORY_IDS", 2000)
    monkeypatch.setattr(store, "cache_folder", lambda: tmp_path / "cache")
    monkeypatch.setattr("psutil.disk_partitions", lambda all: mounts)
    monkeypatch.setattr(tempfile, "TemporaryFile", lambda dir: folders.append(dir) or real(dir=dir))
    return folders


@pytest.mark.parametrize(("output", "used"), [("disk", "disk"), ("ram/deep", "cache")])
def test_many_ids_spill_to_a_nameless_file_on_a_disk(write, clean, spills, tmp_path, output, used):
    (tmp_path / output).mkdir(parents=True)
    with small_buffers(999):
        corpus = read_corpus(write(TEXT), Reading(min_count=3), threads=2, spill_near=tmp_path / output / "vectors.bin")
    assert essence(corpus) == clean
    assert isinstance(corpus.tokens.base.obj, mmap.mmap)
    assert corpus.tokens.flags.writeable
    assert spills == [tmp_path / used]
    assert not list(spills[0].iterdir())


def test_a_full_disk_is_named(write, spills, monkeypatch):
    class Full(io.BytesIO):
        def write(self, _):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(tempfile, "TemporaryFile", lambda dir: Full())
    with pytest.raises(W2VError, match=r"encoded corpus in .*cache: No space left"):
        read(write(TEXT))
