"""The kernels against Python's own parsing and printing."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from w2vcli.vectors.formats.decimals import parse_rows
from w2vcli.vectors.formats.lines import parse_block, print_block


def hard_floats():
    """Random bit patterns, and the neighbours of every power of two and of ten."""
    powers = np.concatenate([2.0 ** np.arange(-149, 128), 10.0 ** np.arange(-45, 39), [7.038531e-26]]).astype("f4")
    near = (powers.view(np.uint32)[:, None] + np.arange(-1, 3)).astype(np.uint32).ravel()
    bits = np.concatenate([near, near | 1 << 31, np.random.default_rng(0).integers(0, 2**32, 100_000, np.uint32)])
    floats = np.append(bits.view(np.float32), np.finfo(np.float32).max)
    return floats[np.isfinite(floats)][:, None]


def test_text_holds_each_float32_exactly():
    floats = hard_floats()
    for compiled in (False, True):
        text = bytes(print_block(None, floats, compiled))
        assert np.array(list(map(float, text.split())), np.float32).tobytes() == floats.tobytes()
        assert parse_block(text, 1, False, True).rows.tobytes() == floats.tobytes()


def test_the_kernel_prints_as_few_digits_as_numpy():
    scales = np.float32(10) ** np.arange(-7, 4, dtype=np.float32)
    floats = np.random.default_rng(0).standard_normal((2000, 11), np.float32) * scales
    floats[0, :6] = 0, -0.0, 0.1, 1, 1e-5, 250
    assert bytes(print_block(None, floats, True)) == print_block(None, floats, False)


def test_the_kernel_takes_ordinary_lines_itself():
    text = np.frombuffer(b"a -0.012345 1e-05 \r\nb\t7\t0.10000000149011612\nc d 1 2\n", np.uint8)
    rows, names = np.empty((3, 2), np.float32), np.empty(len(text), np.uint8)
    assert parse_rows(text, 0, True, 0, rows, names) == (len(text) - 8, 2, 4)
    assert np.array_equal(rows[:2], np.float32([[-0.012345, 1e-5], [7, 0.1]]))


numbers = st.one_of(
    st.floats().map(repr),
    st.from_regex(r"[-+]?[0-9]{0,25}\.?[0-9]{0,25}([eE][-+]?[0-9]{1,2})?", fullmatch=True),
    st.sampled_from(["1.00000005960464477539", "1.0000000596046449", "16777217", "3.4028235677973366e38", "1e00001"]),
    st.text("019.-+eE_x\r\0\v ", max_size=5),
)
lines = st.tuples(
    st.sampled_from(["a", "7", "é b", "", " a", "\1"]), numbers, numbers, st.sampled_from(["", "\r", "1.5"])
)


@settings(max_examples=400)
@given(st.lists(lines, max_size=4), st.sampled_from([" ", "\t", "  "]), st.booleans())
def test_the_kernel_parses_as_python_does(rows, separator, named):
    text = "".join(separator.join(row[not named :]) + "\n" for row in rows).encode()
    plain, compiled = (parse_block(text, 2, named, compiled) for compiled in (False, True))
    assert (compiled.words, compiled.problem, compiled.blank_lines) == (plain.words, plain.problem, plain.blank_lines)
    assert compiled.rows.tobytes() == plain.rows.tobytes()
