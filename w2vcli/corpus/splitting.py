"""Cutting UTF-8 text into tokens, and passes over arrays of word ids.

Indexes are unsigned in the hot loops, which spares Numba's test for a negative index.
"""

import numpy as np
from numpy import uint64
from numpy.typing import NDArray

from w2vcli.base.jit import formula, inner, kernel, signed
from w2vcli.base.jit.bits import bytes_above, trailing_zeros
from w2vcli.base.jit.simd import prefetch

LINE_END = -1  # follows each line in an array of word ids
DROPPED = -2  # the new id of a word that `renumber` removes

# The classes of characters. Bit 0 says that a token may start with one, and bit 1 that a token may go on with it.
SEPARATOR, INNER, LETTER, LINE_BREAK = 0, 2, 3, 4
_NUMERIC, _LEADING = 8, 16  # a character that is _LEADING counts only if a letter or a digit follows
DIGIT = LETTER | _NUMERIC
PREFIX, IN_WORD, IN_NUMBER = _LEADING | 1, _LEADING | INNER, _LEADING | INNER | _NUMERIC

_AHEAD = 64  # ids. With millions of words, their tables are not in the cache
_LAST_CONTROL, _SPACE = 0x1F, 0x20
_STRIDE = 63  # bytes that `split` takes at once: one less than it loads, so that no shift is by 64


@formula
def in_context(before: int, kind: int, after: int) -> int:
    """The class of a character between two others."""
    if kind < _LEADING or (after & LETTER == LETTER and (kind != IN_NUMBER or before == after == DIGIT)):
        return kind
    return SEPARATOR


@inner
def _decode(text: NDArray[np.uint8], place: np.uint64) -> tuple[np.uint64, np.uint64]:
    """The code point that starts here, and the place after it."""
    one = uint64(1)
    code = uint64(text[place])
    place += one
    if code >= 0x80:
        more = one + uint64(code >= 0xE0) + uint64(code >= 0xF0)
        code = (code & (uint64(0x3F) >> more)) << uint64(6) | uint64(text[place] & 0x3F)
        if more > 1:
            code = code << uint64(6) | uint64(text[place + one] & 0x3F)
            if more > 2:
                code = code << uint64(6) | uint64(text[place + uint64(2)] & 0x3F)
        place += more
    return code, place


@kernel
def split(
    text: NDArray[np.uint8], classes: NDArray[np.uint8], blank_lines: bool, edges: NDArray[np.int32]
) -> tuple[int, int, int]:
    """Write the start and the end of each token to `edges`, and an empty token for a line break.

    Without `blank_lines`, a run of line breaks gets only one.
    `text` is valid UTF-8 and ends with a separator or a line break. `classes` has an entry per code point, and `edges`
    room for 2 * len(text) + 2 numbers. Returns the numbers of tokens and of line breaks, and the longest length.
    """
    one, size = uint64(1), uint64(len(text))
    place = found = inside = kind = uint64(0)
    last_break, breaks = ~uint64(0), 0
    plain = classes[_SPACE] == SEPARATOR
    for printable in range(_SPACE + 1, 0x80):
        plain &= classes[printable] == LETTER
    next_stride = uint64(0) if plain else size
    while place < size:
        if place >= next_stride and place + uint64(_STRIDE) < size:  # printable ASCII, where only spaces part tokens
            run = trailing_zeros(~bytes_above(text, place, _LAST_CONTROL) | one << uint64(_STRIDE))
            letters = bytes_above(text, place, _SPACE)
            changes = (letters ^ (letters << one | inside)) & ((one << run) - one)
            while changes:
                edges[found] = place + trailing_zeros(changes)
                found += one
                changes &= changes - one
            inside = found & one
            place += run
            if run == _STRIDE:
                continue
            if run < 4:  # probably another script
                next_stride = place + uint64(_STRIDE)
        edges[found] = place  # kept only if a token starts or ends here, so that no branch depends on that
        code, place = _decode(text, place)
        before, kind = kind, uint64(classes[code])
        if kind >= _LEADING:
            kind = uint64(in_context(signed(before), signed(kind), signed(classes[_decode(text, place)[0]])))
        was_inside, inside = inside, kind >> inside & one
        found += inside ^ was_inside
        if kind == LINE_BREAK:
            breaks += 1
            if blank_lines or found != last_break:
                edges[found] = edges[found + one] = place
                last_break = found = found + uint64(2)
    longest = 0
    for token in range(found >> one):
        longest = max(longest, edges[token + token + one] - edges[token + token])
    return np.int64(found >> one), breaks, longest  # type: ignore[return-value]


@kernel
def tally(ids: NDArray[np.int32], counts: NDArray[np.int64]) -> None:
    """Add one to the count of each id. None is negative."""
    for at, word in enumerate(ids):
        prefetch(counts, ids[uint64(min(at + _AHEAD, len(ids) - 1))], 1)
        counts[np.uint32(word)] += 1


@kernel
def renumber(ids: NDArray[np.int32], new_ids: NDArray[np.int32], previous: int) -> int:
    """Replace each id by its new one, in place, closing the gaps of DROPPED words and of lines left empty.

    `previous` is the last new id before these. Returns how many ids remain.
    """
    kept = uint64(0)
    at_start = previous == LINE_END
    for at, old in enumerate(ids):
        prefetch(new_ids, ids[uint64(min(at + _AHEAD, len(ids) - 1))], 1)
        new = new_ids[np.uint32(old)]
        ids[kept] = new
        is_word, is_end = new >= 0, new == LINE_END
        kept += uint64(is_word | (is_end & (not at_start)))
        at_start = is_end | (at_start & (not is_word))
    return np.int64(kept)  # type: ignore[return-value]
