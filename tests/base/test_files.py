import errno
import subprocess
import sys

import pytest

from w2vcli.base.errors import W2VError
from w2vcli.base.files import atomic_write, check_output, claim


def test_a_failed_write_keeps_the_old_file_and_leaves_nothing_else(tmp_path):
    def fill_the_disk():
        with atomic_write(path) as file:
            file.write(b"new")
            raise OSError(errno.ENOSPC, "No space left on device")

    path = tmp_path / "vectors.bin"
    path.write_bytes(b"old")
    with pytest.raises(W2VError, match="No space left"):
        fill_the_disk()
    assert path.read_bytes() == b"old"
    assert list(tmp_path.iterdir()) == [path]


def test_a_write_follows_a_link_and_keeps_permissions(tmp_path):
    target, link = tmp_path / "private", tmp_path / "link"
    target.touch(0o600)
    link.symlink_to(target)
    with atomic_write(link) as file:
        file.write(b"new")
    assert (link.is_symlink(), target.read_bytes(), target.stat().st_mode & 0o777) == (True, b"new", 0o600)


def test_an_output_is_claimed_once(tmp_path):
    with claim(tmp_path / "out"), pytest.raises(W2VError, match="Another run"), claim(tmp_path / "out"):
        pass
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("name", "cause"), [("corpus", "is an input"), ("no/out", "does not exist"), (".", "folder")])
def test_bad_outputs_are_refused(tmp_path, name, cause):
    (tmp_path / "corpus").touch()
    with pytest.raises(W2VError, match=cause):
        check_output(tmp_path / name, [tmp_path / "corpus"])


def test_a_file_on_standard_input_is_an_input_too(tmp_path):
    (path := tmp_path / "v.txt").write_text("2 1\na 1\nb 2\n")
    with path.open() as file:
        command = [sys.executable, "-m", "w2vcli", "convert", "-", path, "--limit", "1"]
        result = subprocess.run(command, stdin=file, capture_output=True, text=True, check=False)
    assert "is an input" in result.stderr
    assert path.read_text() == "2 1\na 1\nb 2\n"
