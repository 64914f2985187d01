"""What holds for all formats alike: a file reads back as it was written, and any other input gets our own error."""

import gzip
import random
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from w2vcli.base.errors import SettingsError, W2VError
from w2vcli.base.settings import MAX_DIM, MAX_TOKEN_BYTES
from w2vcli.vectors.formats import FORMATS
from w2vcli.vectors.formats.model import write_model
from w2vcli.vectors.formats.targets import choose_format, estimate_size, output_paths
from w2vcli.vectors.formats.writer import write_fasttext, write_vectors
from w2vcli.vectors.vectors import Vectors, read_vectors

TARGETS = [*(("v", format) for format in FORMATS), ("v.npz", "numpy")]
WORDS = ["7", "007", "nan", "</s>", "語" * 40, "no\u00a0break", "cut\udce6\udc97", "[red]", '"', "1e5", "\u2028"]


@pytest.mark.parametrize(("name", "format"), [*TARGETS, ("v.bin.zst", "binary"), ("v.tsv.xz", "projector")])
@pytest.mark.parametrize("dim", [1, 2, 33])
def test_words_and_numbers_come_back_exactly(tmp_path, name, format, dim):
    matrix = np.random.default_rng(dim).standard_normal((len(WORDS), 2 * dim), np.float32)[:, ::2]
    matrix.flags.writeable = False
    write_vectors(Vectors(WORDS, matrix), tmp_path / name, format)
    assert set(tmp_path.iterdir()) == set(output_paths(tmp_path / name, format))
    assert sum(path.stat().st_size for path in tmp_path.iterdir()) <= estimate_size(format, WORDS, dim)
    for limit in (None, 4):
        back = read_vectors(tmp_path / name, limit=limit)
        assert back.words == WORDS[:limit]
        assert np.array_equal(back.matrix, matrix[:limit])


@pytest.mark.parametrize(("name", "format"), TARGETS)
@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(
        st.lists(st.sampled_from([*"aa1  \t\r\n\0\f\ufeff", "2.0"]), max_size=4).map("".join), max_size=2, unique=True
    )
)
def test_a_name_comes_back_or_is_refused_beforehand(tmp_path, name, format, words):
    words = [*words, "last"]
    try:
        choose_format(name, format, words)
    except W2VError:
        return
    write_vectors(Vectors(words, np.ones((len(words), 2))), tmp_path / name, format)
    assert read_vectors(tmp_path / name).words == words


@pytest.mark.parametrize("format", FORMATS)
def test_the_widest_row_and_the_longest_word(tmp_path, format):
    vectors = Vectors(["x" * MAX_TOKEN_BYTES, "y"], np.random.default_rng(0).standard_normal((2, MAX_DIM)))
    write_vectors(vectors, tmp_path / "v", format)
    assert read_vectors(tmp_path / "v").words == vectors.words
    assert np.array_equal(read_vectors(tmp_path / "v").matrix, vectors.matrix)


def test_names_with_spaces_survive_as_text(tmp_path):
    words = ["web 2.0", "new york", "iphone 15", "3.5 1.5 2"]
    write_vectors(Vectors(words, np.eye(4)), tmp_path / "v.txt")
    assert read_vectors(tmp_path / "v.txt").words == words
    with pytest.raises(W2VError, match=r"binary format can't hold 'web 2\.0'.*--format text"):
        choose_format("v.bin", None, words)


def test_the_name_chooses_the_format():
    names = ["v.bin", "V.BIN", "v.bin.gz", "v.vec", "v", "v.npy", "v.csv", "v.tsv.gz"]
    assert list(map(choose_format, names)) == ["binary", "binary", "binary", "text", "text", "numpy", "csv", "tsv"]
    assert choose_format("v.bin", "glove") == "glove"
    with pytest.raises(SettingsError, match="--format must be one of"):
        choose_format("v", "xls")


@pytest.mark.parametrize(("name", "format"), TARGETS)
def test_a_failed_write_leaves_the_old_files(tmp_path, name, format):
    write_vectors(Vectors(["old"], np.ones((1, 2))), tmp_path / name, format)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(W2VError, match="NaN"):
        write_vectors(Vectors(["a", "b"], np.array([[1, 2], [3, np.nan]])), tmp_path / name, format)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def mutate(content, chance):
    content = bytearray(content)
    for _ in range(chance.randint(1, 3)):
        place = chance.randrange(len(content) + 1)
        pieces = [b"", b" ", b"\n", b"\r", b"\0", b"-", b"9" * 9, b"\xff" * 4, b"\xff\xff\xff\x7f", chance.randbytes(1)]
        piece = chance.choice(pieces)
        content[place : place + chance.choice([0, 1, len(piece), len(piece), len(piece), 999])] = piece
    return bytes(content)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("name", "format"), [*TARGETS, ("v", "model")])
def test_any_input_loads_or_gets_our_own_error(tmp_path, make_model, either_path, name, format):
    model, path = make_model(dim=2, buckets=3), tmp_path / name
    if format in ("model", "fasttext"):
        (write_model if format == "model" else write_fasttext)(model, path)
    else:
        write_vectors(Vectors.of(model), path, format)
    sound, chance = path.read_bytes(), random.Random(1)
    for case in range(400):
        content = mutate(sound, chance)
        path.write_bytes(content if case % 4 else gzip.compress(content))
        with suppress(W2VError):
            vectors = read_vectors(path, limit=None if case % 5 else 3, threads=1)
            assert len(set(vectors.words)) == len(vectors.matrix) > 0
            assert np.isfinite(vectors.matrix).all()
