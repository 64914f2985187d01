"""The data sets that `w2v fetch` downloads. Nothing else in the package uses the network."""

import hashlib
import io
import os
from dataclasses import dataclass
from pathlib import Path

from w2vcli.base.errors import SettingsError, W2VError
from w2vcli.base.files import atomic_write, cache_folder, check_output
from w2vcli.base.progress import OnProgress, Progress, ignore_progress, log
from w2vcli.base.version import __version__

TIMEOUT_SECONDS = 30
MAX_BYTES = 64_000_000  # twice the largest download


@dataclass(frozen=True)
class Download:
    summary: str
    url: str
    algorithm: str
    checksum: str  # of the bytes at `url`
    unpacked: str | None = None  # for a zipped corpus: the checksum of the one file in it


_GENSIM = (
    "https://raw.githubusercontent.com/piskvorky/gensim/37f90ec121eb7cd401448a947e80953e0c53ccdc/gensim/test/test_data"
)
DOWNLOADS = {
    "text8": Download(
        "100 MB of cleaned English Wikipedia",
        "https://mattmahoney.net/dc/text8.zip",
        "md5",
        "f26f94c5209bc6159618bad4a559ff81",
        unpacked="3bea1919949baf155f99411df5fada7e",
    ),
    "questions-words": Download(
        "Google's analogy questions",
        f"{_GENSIM}/questions-words.txt",
        "sha256",
        "8c29b3332afc46f3fb8be04cb5297bf96f39aa7131272dff57869b4485b22a36",
    ),
    "wordsim353": Download(
        "353 word pairs, rated for relatedness",
        f"{_GENSIM}/wordsim353.tsv",
        "sha256",
        "f92a022fc2537793a15bc3a8c162ebcd74990e033a228bb6388cb71e4c0b1e1d",
    ),
    "simlex999": Download(
        "999 word pairs, rated for similarity",
        f"{_GENSIM}/simlex999.txt",
        "sha256",
        "d5e0501971478a511430ee880bd0121e94ac701ba86d90544d83e6d2ba3db05d",
    ),
}


def _lookup(name: str) -> Download:
    if name not in DOWNLOADS:
        raise SettingsError(f"There is no data set named {name!r}. Choose from {', '.join(DOWNLOADS)}.")
    return DOWNLOADS[name]


def location(name: str) -> Path:
    """Where `fetch` puts a data set: a corpus in the current folder, an evaluation set in the cache."""
    download = _lookup(name)
    return Path(name) if download.unpacked else cache_folder() / "data" / download.url.rpartition("/")[2]


def _digest(file: io.BufferedReader | io.BytesIO, algorithm: str) -> str:
    return hashlib.file_digest(file, lambda: hashlib.new(algorithm, usedforsecurity=False)).hexdigest()


def _is_there(download: Download, path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return _digest(file, download.algorithm) == (download.unpacked or download.checksum)


def _receive(download: Download, path: Path, on_progress: OnProgress) -> io.BytesIO:
    from http.client import HTTPException
    from urllib.request import Request, urlopen

    request = Request(download.url, headers={"User-Agent": f"w2v/{__version__}"})
    received = io.BytesIO()
    try:
        with urlopen(request, timeout=TIMEOUT_SECONDS) as response:
            total = response.length
            while received.tell() <= MAX_BYTES and received.write(response.read(1 << 16)):
                on_progress(Progress("downloading", received.tell(), total, "bytes"))
    except (OSError, HTTPException) as error:
        raise W2VError(
            f"Can't download {download.url}: {getattr(error, 'reason', error)}. Check the connection and try again, "
            f"or get the file some other way and {'unpack' if download.unpacked else 'save'} it as {path}."
        ) from error
    if _digest(received, download.algorithm) != download.checksum:
        raise W2VError(
            f"The {received.tell():,} bytes from {download.url} don't have the {download.algorithm} checksum "
            f"{download.checksum}. The download was cut off or altered, and nothing was saved. Try again."
        )
    return received


def _require_free(path: Path) -> None:
    if os.path.lexists(path):
        raise W2VError(f"{path} is already here, and differs from the download. Move it, or fetch in another folder.")


def fetch(name: str, on_progress: OnProgress = ignore_progress) -> Path:
    """Make sure that a data set is at its `location`, and return that. What is already right is not downloaded.

    A damaged copy in the cache is replaced. A file in the current folder is the user's, and never is.
    """
    from zipfile import ZipFile

    download, path = _lookup(name), location(name)
    if _is_there(download, path):
        log.info("%s is already there, and its checksum is right.", name)
        return path
    if download.unpacked:
        _require_free(path)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise W2VError(
            f"There is no cache folder to keep {name} in. Set W2V_CACHE to one that you can write."
        ) from error
    check_output(path)
    received = _receive(download, path, on_progress)
    with atomic_write(path) as file:
        file.write(ZipFile(received).read(name) if download.unpacked else received.getvalue())
        if download.unpacked:
            _require_free(path)  # it may have appeared during the download
    return path
