import gzip

import pytest

from tests.corpus.packing import PACKERS
from w2vcli.base.errors import W2VError
from w2vcli.base.streams import open_bytes, read_lines

TEXT = b"".join(b"line %d\n" % number for number in range(2000))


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
