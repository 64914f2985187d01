import gzip
from contextlib import suppress

import pytest

from tests.corpus.packing import PACKERS
from w2vcli.base.errors import W2VError
from w2vcli.base.streams import COMPRESSIONS, open_bytes, open_output, read_lines

TEXT = b"".join(b"line %d\n" % number for number in range(2000))
JOINABLE = ["gzip", "bzip2", "xz", "zstd"]


def content(path):
    """None if it is refused."""
    with suppress(W2VError), open_bytes(path) as stream:
        return stream.read()


@pytest.mark.parametrize("kind", PACKERS)
def test_content_decides_and_damage_is_named(tmp_path, kind):
    path = tmp_path / "misnamed.gz"
    path.write_bytes(PACKERS[kind](TEXT))
    with open_bytes(path) as stream:
        assert stream.read() == TEXT
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(W2VError, match=r"misnamed\.gz is damaged"), open_bytes(path) as stream:
        stream.read()


def test_text_that_starts_like_an_archive_is_plain(tmp_path):
    (path := tmp_path / "a.bz2").write_text("BZh9 is a word")
    assert read_lines(path) == ["BZh9 is a word"]


def test_lines(tmp_path):
    (path := tmp_path / "list").write_bytes(gzip.compress("\ufeffa\r\n\rb\u2028c\nd".encode()))
    assert read_lines(path) == ["a", "", "b\u2028c", "d"]
    path.write_bytes("a\ncafé".encode("cp1252"))
    with pytest.raises(W2VError, match="line 2: this is not UTF-8"):
        read_lines(path)
    with pytest.raises(W2VError, match="does not exist"):
        read_lines(tmp_path / "missing")


@pytest.mark.parametrize("kind", JOINABLE)
@pytest.mark.parametrize("padding", [0, 4, 200_000])
def test_every_stream_of_a_file_is_read(write, kind, padding):
    parts = [PACKERS[kind](text) + bytes(padding) for text in (TEXT, b"", TEXT[::-1])]
    assert content(write(b"".join(parts))) == TEXT + TEXT[::-1]


@pytest.mark.parametrize("suffix", COMPRESSIONS)
def test_no_damage_to_what_we_wrote_goes_unseen_in_any_stream(tmp_path, suffix):
    with open_output(path := tmp_path / f"file{suffix}") as file:
        file.write(text := bytes(range(40, 90)))
    packed = path.read_bytes()
    for at in range(len(packed)):
        path.write_bytes(packed + packed[:at] + bytes([packed[at] ^ 4]) + packed[at + 1 :])
        assert content(path) in (None, 2 * text), at
        path.write_bytes(packed + packed[:at])
        assert content(path) == (None if at else text), at
