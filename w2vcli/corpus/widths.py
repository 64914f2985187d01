"""Telling the line breaks that a word wrapper made from those that end a paragraph, a sentence or a basket.

A wrapper leaves a mark that nothing else does: no line passes some width, and the next line's first word would have.
Each stretch of lines is judged alone, since one file may hold texts of many widths, and some that are not wrapped.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from w2vcli.base.jit import inner, kernel
from w2vcli.base.tokens import SOFT_BREAK

STRETCH = 128  # lines
FEWEST_LINES = 4  # full ones, to believe in a width; five times as many where there is no punctuation
NARROWEST, WIDEST = 25, 250
SLACK = 6  # characters either side of the width, for prose, which is often wrapped by hand or edited afterwards

LINE = np.dtype([(name, np.int32) for name in ("length", "indent", "first_word", "words", "stops", "initial", "final")])

_SOFT_BREAK = ord(SOFT_BREAK)
_STOPS = tuple(map(ord, ".!?…।؟։።。！？"))
_CLOSERS = tuple(map(ord, "\"')]_*’”»"))
_BINS = 256

Lines = NDArray[Any]


class Wrap(NamedTuple):
    width: int  # 0 where the lines are not wrapped
    margin: int  # the indent of a line that goes on with a paragraph
    punctuated: bool
    marked: bool  # blank lines or indents show where paragraphs start


@inner
def _measure(text: NDArray[np.uint32], start: int, end: int, line: Any) -> None:
    while end > start and text[end - 1] <= 32:
        end -= 1
    first = start
    while first < end and text[first] <= 32:
        first += 1
    after, last = first, end - 1
    while after < end and text[after] > 32:
        after += 1
    while last > first and text[last] in _CLOSERS:
        last -= 1
    line.length, line.indent, line.first_word = end - start, first - start, after - first
    if 0 < end - start <= 2 * WIDEST:
        line.initial, line.final, line.words = text[first], text[last], 1
        for place in range(first + 1, end):
            if 0x300 <= text[place] < 0x370 or 0x1160 <= text[place] < 0x1200:  # parts of a decomposed letter
                line.length -= 1
                line.first_word -= place < after
            elif text[place] <= 32 < text[place - 1]:
                line.words += 1
                line.stops += text[place - 1] == 46 or (text[place - 1] > 0x500 and text[place - 1] in _STOPS)


@inner
def _ends_sentence(line: Any) -> bool:
    return np.int64(line.final) in _STOPS


@inner
def _in_sentence(line: Any, following: Any) -> bool:
    """Whether the next line starts with a small letter, or one of another script, and no sentence has ended."""
    initial = following.initial
    return (97 <= initial <= 122 or 0xDF <= initial < 0x2000 or initial >= 0xAC00) and not _ends_sentence(line)


@inner
def _may_go_on(line: Any, following: Any, wrap: Wrap) -> bool:
    """Whether neither a blank line nor an indent starts a paragraph here."""
    in_block = wrap.punctuated and following.indent == line.indent and _in_sentence(line, following)
    return line.length > 0 and following.length > 0 and (following.indent <= wrap.margin or in_block)


@inner
def _reach(line: Any, following: Any) -> int:
    return line.length + 1 + following.first_word


@inner
def _total_and_most(counts: NDArray[np.int64]) -> tuple[int, int]:
    total = most = 0
    for count in counts:
        total, most = total + count, max(most, count)
    return total, most


@inner
def _top(counts: NDArray[np.int64]) -> int:
    """The bin that all but a twentieth of the count is in or under."""
    top, above = _BINS - 1, counts[_BINS - 1]
    spare = _total_and_most(counts)[0] // 20
    while top and above <= spare:
        top -= 1
        above += counts[top]
    return top


@inner
def _has_edge(ends: NDArray[np.intp], counts: NDArray[np.int64]) -> bool:
    """A quick look at the lengths alone: whether many lines are nearly as long as the longest."""
    counts[:] = 0
    for number in range(1, len(ends) - 1):
        if ends[number] - ends[number - 1] > 1 and ends[number + 1] - ends[number] > 1:
            counts[min(ends[number] - ends[number - 1] - 1, _BINS - 1)] += 1
    top = _top(counts)
    return NARROWEST <= top <= WIDEST and 4 * _total_and_most(counts[top * 3 // 4 :])[0] >= _total_and_most(counts)[0]


@inner
def _judge(lines: Lines, counts: NDArray[np.int64]) -> Wrap:
    """How these lines were wrapped. The last one only shows what follows. `counts` is scratch."""
    margin, stops, endings, filled = WIDEST, 0, 0, 0
    for line in lines:
        if line.length:
            margin, stops, filled = min(margin, line.indent), stops + line.stops, filled + 1
            endings += _ends_sentence(line)
    wrap = Wrap(0, margin, 20 * min(stops, endings) >= filled, False)
    counts[:] = 0
    lengths, words, initials = counts[0], counts[1], counts[2]
    for number in range(len(lines) - 1):
        lengths[min(lines[number].length, _BINS - 1)] += _may_go_on(lines[number], lines[number + 1], wrap)
    width, breaks = _top(lengths), _total_and_most(lengths)[0]
    edge = width - SLACK * wrap.punctuated
    full = flush = inside = over = 0
    for number in range(len(lines) - 1):
        line, following = lines[number], lines[number + 1]
        over += line.length > 2 * width - edge and line.words != 1
        if _may_go_on(line, following, wrap) and _reach(line, following) > edge:
            full += 1
            inside += _in_sentence(line, following)
            flush += line.length >= width - 1
            words[line.words % _BINS] += 1
            initials[following.initial % _BINS] += 1
    if wrap.punctuated:
        fits = full >= FEWEST_LINES and 2 * full >= breaks and 10 * over <= filled
    else:
        fits = full >= 5 * FEWEST_LINES and 10 * full >= 7 * breaks and not over
    # Cut lines have one length, walks one number of words, and logs one way to start.
    alike = max(_total_and_most(words)[1], _total_and_most(initials)[1])
    varied = 5 * alike <= 3 * full + 5 and 4 * flush <= 3 * full + 2
    believed = fits and varied and 5 * inside >= 2 * full and NARROWEST <= width <= WIDEST
    return Wrap(width * believed, margin, wrap.punctuated, filled - 1 - breaks >= 2 * (breaks - full) + 1)


@inner
def _is_soft(line: Any, following: Any, wrap: Wrap) -> bool:
    if not (wrap.width and _may_go_on(line, following, wrap)):
        return False
    edge = wrap.width
    if wrap.marked:
        edge //= 2
    elif wrap.punctuated and not _ends_sentence(line):
        edge = edge * 4 // 5
    return _reach(line, following) > edge and (line.length <= wrap.width * 5 // 4 or line.words == 1)


@kernel
def soften(text: NDArray[np.uint32], ends: NDArray[np.intp], lines: Lines, always: bool) -> int:
    """Replace each line break that wrapping made by SOFT_BREAK, and return how many there were.

    `ends` has -1, the place of each line break, and the text's length. `lines` has a zeroed LINE for each line.
    With `always`, lines that don't seem wrapped are joined too, up to a blank line or a deeper indent.
    """
    counts = np.zeros((3, _BINS), np.int64)
    breaks = len(lines) - 1
    stretches, measured, joined = max(breaks // STRETCH, 1), 0, 0
    for stretch in range(stretches):
        first, last = breaks * stretch // stretches, breaks * (stretch + 1) // stretches
        if not (always or _has_edge(ends[first : last + 2], counts[0])):
            continue
        # Its neighbours get the same wrap, for they may be part dialogue, or part another text.
        low, high = max(first - STRETCH, 0), min(last + STRETCH, breaks)
        for number in range(max(low, measured), high + 1):
            _measure(text, ends[number] + 1, ends[number + 1], lines[number])
        measured = high + 1
        wrap = _judge(lines[first : last + 1], counts)
        for number in range(low, high):
            line, following, own = lines[number], lines[number + 1], first <= number < last
            if always and own and not wrap.width:
                soft = line.length > 0 and following.length > 0 and following.indent <= wrap.margin
            else:
                soft = _is_soft(line, following, Wrap(wrap.width, wrap.margin, wrap.punctuated, wrap.marked and own))
            if soft and text[ends[number + 1]] != _SOFT_BREAK:
                text[ends[number + 1]] = _SOFT_BREAK
                joined += 1
    return joined
