import json
import struct
from dataclasses import replace

import numpy as np
import pytest
import xxhash

from tests.vectors.formats.stored import read_model
from w2vcli.base.errors import W2VError
from w2vcli.base.settings import Settings
from w2vcli.vectors.formats.model import read_header, write_model
from w2vcli.vectors.formats.reader import read_as_model
from w2vcli.vectors.formats.targets import estimate_size
from w2vcli.vectors.vectors import Vectors, read_vectors

VERSION_1 = (
    b"\x89w2v\r\n\x1a\n\x01\x00\x00\x00\xaa\x00\x00\x00"
    b'{"settings": {"dim": 2, "hs": true}, "reading": {"lowercase": true}, "run": {"epoch": 3}, '
    b'"words": 2, "word_bytes": 17, "input_rows": 2, "output_rows": 0, "fork_rows": 1}'
    b"\xcf\xe8\x9d\x51\xa4\x12\x41\x78"
    b'["a","caf\\u00e9"]'
    b"\x00\xf2\x05\x2a\x01\x00\x00\x00\x03\x00\x00\x00\x00\x00\x00\x00"
    b"\x00\x00\x80\x3f\x00\x00\x00\x40\x00\x00\x40\x40\x00\x00\x80\x40"
    b"\x00\x00\x00\x3f\x00\x00\x00\xbf"
    b"\x32\x4a\x69\xb4\x43\x2a\x16\x9b"
)


def with_header(change):
    """VERSION_1 with another header, and checksums that are right for it."""
    (size,) = struct.unpack_from("<I", VERSION_1, 12)
    text = json.dumps(json.loads(VERSION_1[16 : 16 + size]) | change).encode()
    content = VERSION_1[:12] + struct.pack("<I", len(text)) + text
    content += xxhash.xxh3_64_digest(content) + VERSION_1[24 + size : -8]
    return content + xxhash.xxh3_64_digest(content)


def test_version_1_stays_readable(tmp_path):
    (tmp_path / "m").write_bytes(VERSION_1)
    model, run = read_model(tmp_path / "m")
    assert model.vocabulary.words == ["a", "café"]
    assert model.vocabulary.counts.tolist() == [5_000_000_000, 3]
    assert model.input_vectors.tolist() == [[1, 2], [3, 4]]
    assert model.output_vectors.shape == (0, 2)
    assert model.fork_vectors.tolist() == [[0.5, -0.5]]
    as_then = Settings(dim=2, hs=True, row_rates=False, weight_decay=0, bias=False, retain=False)
    assert (model.settings, model.reading.lowercase, run) == (as_then, True, {"epoch": 3})


def test_everything_comes_back(tmp_path, make_model):
    model = make_model(["new york", "a\nb", "cut\udce6", "nan"], buckets=50_000, hs=True, center=True)
    run = {"position": 2**40, "loss": [0.1, 1 / 3]}
    write_model(model, path := tmp_path / "m", run)
    back, back_run = read_model(path)
    assert (back.settings, back.reading, back_run) == (model.settings, model.reading, run)
    assert back.vocabulary.words == model.vocabulary.words
    assert np.array_equal(back.vocabulary.counts, model.vocabulary.counts)
    for name in ("input_vectors", "output_vectors", "fork_vectors"):
        assert np.array_equal(getattr(back, name), getattr(model, name))
        assert np.array_equal(getattr(read_as_model(path), name), getattr(model, name))
    header = read_header(path)
    assert (header.settings, header.run, header.words) == (model.settings, run, 4)
    assert np.array_equal(read_vectors(path, limit=2).matrix, Vectors.of(model).matrix[:2])
    assert path.stat().st_size <= estimate_size("model", model.vocabulary.words, 7, 50_000)


def test_any_changed_or_missing_byte_is_an_error(load):
    for place in range(len(VERSION_1)):
        flipped = VERSION_1[:place] + bytes([VERSION_1[place] ^ 4]) + VERSION_1[place + 1 :]
        for content in (flipped, VERSION_1[:place]):
            with pytest.raises(W2VError):
                load(content)


def test_a_newer_version_is_named(load):
    with pytest.raises(W2VError, match=r"version 3.*Upgrade"):
        load(VERSION_1[:8] + b"\3" + VERSION_1[9:])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"settings": {"dim": 2, "warp": 9}}, "doesn't know, warp"),
        ({"settings": {"dim": 0}}, "makes no sense"),
        ({"words": "2"}, "makes no sense"),
        ({"input_rows": 1}, "makes no sense"),
        ({"input_rows": 10**12}, "cut off"),
    ],
)
def test_a_header_that_cannot_be_right(load, change, message):
    with pytest.raises(W2VError, match=message):
        load(with_header(change))


def test_plain_vectors_are_the_input_rows_themselves(make_model):
    model = make_model()
    assert np.shares_memory(Vectors.of(model).matrix, model.input_vectors)


@pytest.mark.parametrize("buckets", [0, 100])
def test_centering_takes_the_means_direction_out_and_leaves_the_model_alone(make_model, buckets):
    model = make_model(buckets=buckets, center=False)
    before, plain = model.input_vectors.copy(), Vectors.of(model)
    centered = Vectors.of(replace(model, settings=replace(model.settings, center=True)))
    mean = plain.matrix.mean(axis=0)
    without = np.eye(7) - np.outer(mean, mean) / (mean @ mean)
    assert np.allclose(centered.matrix, plain.matrix @ without, atol=1e-6)
    assert np.allclose(centered.matrix.mean(axis=0), 0, atol=1e-6)
    assert np.array_equal(model.input_vectors, before)
    if buckets:
        assert np.allclose(centered["unseen"], plain["unseen"] @ without, atol=1e-6)
        assert np.shares_memory(centered.subwords.rows, model.input_vectors)
