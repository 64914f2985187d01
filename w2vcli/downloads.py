"""The data sets that `w2v fetch` downloads. Nothing else in the package uses the network."""

import hashlib
import io
from dataclasses import dataclass
from pathlib import Path

from w2vcli import __version__
from w2vcli.errors import SettingsError, W2VError
from w2vcli.files import atomic_write, cache_folder, check_output
from w2vcli.progress import OnProgress, Progress, ignore_progress, log

TIMEOUT_SECONDS = 30
MAX_BYTES = 64_000_000  # twice the largest download


@dataclass(frozen=True)
class Download:
    summary: str
    url: str
    algorithm: str
    checksum: str  # of the bytes at `url`
    member: str | None = None  # for a zipped corpus: the file that is unpacked into the current folder


_GENSIM = (
    "https://raw.githubusercontent.com/piskvorky/gensim/37f90ec121eb7cd401448a947e80953e0c53ccdc/gensim/test/test_data"
)
DOWNLOADS = {
    "text8": Download(
        "100 MB of cleaned English Wikipedia",
        "https://mattmahoney.net/dc/text8.zip",
        "md5",
        "f26f94c5209bc6159618bad4a559ff81",
        member="text8",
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


def _cached(download: Download) -> Path:
    return cache_folder() / "data" / download.url.rpartition("/")[2]


def location(name: str) -> Path:
    """Where `fetch` puts a data set: a corpus in the current folder, an evaluation set in the cache."""
    download = _lookup(name)
    return Path(download.member) if download.member else _cached(download)


def _is_right(download: Download, data: bytes) -> bool:
    return hashlib.new(download.algorithm, data, usedforsecurity=False).hexdigest() == download.checksum


def _receive(download: Download, on_progress: OnProgress) -> bytes:
    from http.client import HTTPException
    from urllib.request import Request, urlopen

    request = Request(download.url, headers={"User-Agent": f"w2v/{__version__}"})
    data = bytearray()
    try:
        with urlopen(request, timeout=TIMEOUT_SECONDS) as response:
            total = response.length
            while len(data) <= MAX_BYTES and (block := response.read(1 << 16)):
                data += block
                on_progress(Progress("downloading", len(data), total, "bytes"))
    except (OSError, HTTPException) as error:
        raise W2VError(
            f"Can't download {download.url}: {getattr(error, 'reason', error)}. "
            f"Check the connection and try again, or get the file elsewhere and save it as {_cached(download)}."
        ) from error
    if not _is_right(download, received := bytes(data)):
        raise W2VError(
            f"The {len(data):,} bytes from {download.url} don't have the {download.algorithm} checksum "
            f"{download.checksum}. The download was cut off or altered, and nothing was saved. Try again."
        )
    return received


def fetch(name: str, on_progress: OnProgress = ignore_progress) -> Path:
    """Make sure that a data set is at its `location`, and return that. What is already right is not downloaded."""
    download, path = _lookup(name), location(name)
    cached = _cached(download)
    if download.member and not path.exists():
        check_output(path)
    if cached.is_file() and _is_right(download, data := cached.read_bytes()):
        log.info("%s is already downloaded.", name)
    else:
        cached.parent.mkdir(parents=True, exist_ok=True)
        check_output(cached)
        data = _receive(download, on_progress)
        with atomic_write(cached) as file:
            file.write(data)
    if download.member:
        _unpack(data, path)
    return path


def _unpack(archive: bytes, path: Path) -> None:
    from zipfile import ZipFile

    content = ZipFile(io.BytesIO(archive)).read(path.name)
    if not path.exists():
        with atomic_write(path) as file:
            file.write(content)
    elif not path.is_file() or path.stat().st_size != len(content) or path.read_bytes() != content:
        raise W2VError(f"{path} is already here, and differs from the download. Move it, or fetch in another folder.")
