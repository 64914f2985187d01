"""Every download here comes from a server on the loopback interface."""

import hashlib
import io
import json
import threading
import zipfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from w2vcli.base import downloads

CORPUS = b" anarchism originated as a term" * 5000
PAIRS = b"love\tsex\t6.77\n"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        if (content := self.server.files.get(self.path)) is None:
            return self.send_error(404)
        self.send_response(200)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content[: self.server.cut])

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def server(w2v, tmp_path, monkeypatch):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("text8", CORPUS)
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.requests, server.cut = (
            {"/text8.zip": packed.getvalue(), "/wordsim353.tsv": PAIRS},
            [],
            None,
        )
        local = {}
        for name, real in downloads.DOWNLOADS.items():
            file = "/" + real.url.rpartition("/")[2]
            local[name] = replace(
                real,
                url=f"http://127.0.0.1:{server.server_port}{file}",
                checksum=hashlib.new(real.algorithm, server.files.get(file, b"")).hexdigest(),
                unpacked=real.unpacked and hashlib.md5(CORPUS).hexdigest(),
            )
        monkeypatch.setattr(downloads, "DOWNLOADS", local)
        monkeypatch.setenv("W2V_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "*")
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def test_text8_is_unpacked_here_and_fetched_once(w2v, server):
    assert w2v("fetch", "text8").stdout == "text8\n"
    assert "already there" in w2v("fetch", "text8").stderr
    assert {path.name: path.read_bytes() for path in Path().iterdir()} == {"text8": CORPUS}
    assert server.requests == ["/text8.zip"]


def test_another_file_of_that_name_is_kept(w2v, server):
    Path("text8").write_text("mine")
    assert "differs from the download" in w2v("fetch", "text8", status=1).stderr
    assert (Path("text8").read_text(), server.requests) == ("mine", [])


def test_an_evaluation_set_goes_in_the_cache_and_is_mended_there(w2v, tmp_path):
    path = downloads.location("wordsim353")
    assert path.is_relative_to(tmp_path / "cache")
    assert json.loads(w2v("fetch", "wordsim353", "--json").stdout) == {"wordsim353": str(path)}
    path.write_text("damaged")
    w2v("fetch", "wordsim353")
    assert path.read_bytes() == PAIRS


def test_progress_reaches_the_total(server):
    downloads.fetch("text8", (events := []).append)
    assert len(events) > 1
    assert events[-1].done == events[-1].total == len(server.files["/text8.zip"])


@pytest.mark.parametrize("fault", ["cut", "altered", "endless"])
def test_a_bad_download_leaves_nothing(w2v, server, monkeypatch, fault):
    if fault == "cut":
        server.cut = 1000
    elif fault == "altered":
        server.files["/text8.zip"] = b"<html>Sign in to this network</html>"
    else:
        monkeypatch.setattr(downloads, "MAX_BYTES", 1000)
    assert "checksum" in w2v("fetch", "text8", status=1).stderr
    assert not list(Path().iterdir())


def test_other_failures(w2v):
    assert "Can't download" in w2v("fetch", "simlex999", status=1).stderr
    assert "questions-words" in w2v("fetch", "text9", status=2).stderr
