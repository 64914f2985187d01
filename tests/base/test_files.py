import errno
import os
import subprocess
import sys
from pathlib import Path

import pytest

from w2vcli.base.errors import W2VError
from w2vcli.base.files import atomic_write, check_output, claim, keeping_old
from w2vcli.base.jit import cache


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


@pytest.mark.parametrize(
    ("own", "other", "expected"), [(None, 0o600, 0o600), (0o664, 0o640, 0o640), (0o600, 0o666, 0o600)]
)
def test_a_file_is_never_more_open_than_those_it_is_like(tmp_path, own, other, expected):
    path, like = tmp_path / "checkpoint", tmp_path / "output"
    for file, mode in ((path, own), (like, other)):
        if mode:
            file.touch()
            file.chmod(mode)
    with atomic_write(path, like=[tmp_path / "missing", like]) as file:
        assert os.fstat(file.fileno()).st_mode & 0o777 == expected
    assert path.stat().st_mode & 0o777 == expected


def test_an_open_file_to_be_like_does_not_beat_the_umask(tmp_path):
    (usual := tmp_path / "usual").touch()
    (like := tmp_path / "open").touch()
    like.chmod(0o777)
    with atomic_write(path := tmp_path / "new", like=[like]):
        pass
    assert path.stat().st_mode == usual.stat().st_mode


@pytest.mark.parametrize("code", [errno.ENOSYS, errno.ENOTSUP])
def test_a_file_system_needs_no_locks_links_permissions_or_syncing(tmp_path, monkeypatch, code):
    def refuse(*_, **__):
        raise OSError(code, os.strerror(code))

    (path := tmp_path / "out").write_bytes(b"old")
    monkeypatch.setattr("portalocker.portalocker.LOCKER", refuse)
    for name in ("link", "chmod", "chown", "fsync"):
        monkeypatch.setattr(os, name, refuse)
    with claim(path), claim(path), keeping_old(path, tmp_path / "kept") as place, atomic_write(place) as file:
        file.write(b"new")
    assert {file.name: file.read_bytes() for file in tmp_path.iterdir()} == {"out": b"new", "kept": b"old"}


@pytest.mark.parametrize("linked", [False, True])
def test_a_failed_write_leaves_no_second_name(tmp_path, linked):
    path = tmp_path / "out"
    path.symlink_to("gone") if linked else path.touch()
    with pytest.raises(KeyboardInterrupt), keeping_old(path, tmp_path / "kept"):
        raise KeyboardInterrupt
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("name", ["/dev/fd/{}", "/proc/self/fd/{}", "link"])
def test_a_file_that_the_shell_opened_is_added_to(tmp_path, name):
    (path := tmp_path / "all").write_bytes(b"old ")
    with path.open("ab") as opened:
        (tmp_path / "link").symlink_to(f"/dev/fd/{opened.fileno()}")
        with atomic_write(tmp_path / name.format(opened.fileno())) as file:
            file.write(b"new ")
        opened.write(b"later")
    assert path.read_bytes() == b"old new later"


def test_a_descriptor_that_is_closed_or_for_reading_is_refused_early(tmp_path):
    (path := tmp_path / "in").touch()
    with path.open() as opened:
        for number in (opened.fileno(), 987, 10**30):
            with pytest.raises(W2VError, match="not open for writing"):
                check_output(Path(f"/dev/fd/{number}"))


def test_a_user_with_no_home_has_no_cache_and_leaves_no_folder(w2v, tmp_path, monkeypatch):
    for name in ("HOME", "XDG_CACHE_HOME", "W2V_CACHE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr("pwd.getpwuid", {}.__getitem__)
    cache.save(entry := cache.entry("kernel"), b"code")
    assert cache.load(entry) is None
    assert "W2V_CACHE" in w2v("fetch", "wordsim353", status=1).stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux is given the advice")
def test_a_long_file_is_released_as_it_grows_and_is_whole_even_if_that_fails(tmp_path, monkeypatch):
    sizes, part = [], os.urandom(1 << 16)

    def refuse(descriptor, *_):
        sizes.append(os.fstat(descriptor).st_size // len(part))
        raise OSError

    monkeypatch.setattr("w2vcli.base.files._RELEASE_BYTES", 2 * len(part))
    monkeypatch.setattr(os, "posix_fadvise", refuse)
    with atomic_write(tmp_path / "f") as file:
        for _ in range(7):
            file.write(part)
            file.flush()
    assert sizes == [3, 6]
    assert (tmp_path / "f").read_bytes() == part * 7
