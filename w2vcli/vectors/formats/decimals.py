"""Rows of float32s to and from decimal text."""

import numpy as np
from numpy.typing import NDArray

from w2vcli.base.jit import inner, kernel

Bytes = NDArray[np.uint8]

MAX_POWER = 80
POWERS = np.array([float(f"1e{power}") for power in range(-MAX_POWER, MAX_POWER + 1)])
POWERS_OF_TWO = 2.0 ** (np.arange(256) - 150)  # by a float32's exponent field: the worth of its last bit
TRIPLES = (np.arange(1000)[:, None] // [100, 10, 1] % 10 + ord("0")).astype(np.uint8)  # "000" to "999"
TRAILING_ZEROS = (np.arange(1000)[:, None] % [10, 100, 1000] == 0).sum(axis=1)
NUMBER_BYTES = 16  # the most that a number and its separator take
MAX_MANTISSA = 10**17  # later digits are ignored, which the test for near ties allows for

TAB, NEWLINE, RETURN, SPACE, PLUS, MINUS, POINT, ZERO, E, QUOTE = b'\t\n\r +-.0e"'
u = np.uint64  # unsigned, so that indexing needs no test for a negative index, and division no correction


@inner
def _is_blank(byte: int) -> bool:
    return (byte == SPACE) | (byte == TAB)


@inner
def _digit(text: Bytes, at: int) -> int:
    return text[u(at)] - ZERO


@inner
def _parse_number(text: Bytes, at: int) -> tuple[np.float32, int]:
    """The number at `at` and the place after it. The place is -1 unless it is sure to round as in Python."""
    negative = text[u(at)] == MINUS
    at += negative
    mantissa, power, start = 0, 0, at
    while u(_digit(text, at)) < u(10):
        if mantissa < MAX_MANTISSA:
            mantissa = 10 * mantissa + _digit(text, at)
        else:
            power += 1
        at += 1
    if text[u(at)] == POINT:
        at += 1
        start += 1
        while u(_digit(text, at)) < u(10):
            if mantissa < MAX_MANTISSA:
                mantissa = 10 * mantissa + _digit(text, at)
                power -= 1
            at += 1
    valid = at > start
    if text[u(at)] | 32 == E:
        sign = -1 if text[u(at + 1)] == MINUS else 1
        at += 2 if sign < 0 or text[u(at + 1)] == PLUS else 1
        exponent, start = 0, at
        while u(_digit(text, at)) < u(10) and exponent < 1000:
            exponent = 10 * exponent + _digit(text, at)
            at += 1
        valid &= at > start
        power += sign * exponent
    if not valid or abs(power) > MAX_POWER:
        return np.float32(0), -1
    value = mantissa * POWERS[u(MAX_POWER + power)] * (1 - 2 * negative)
    low, high = np.float32(value * (1 - 1e-15)), np.float32(value * (1 + 1e-15))
    return low, at if low == high and abs(low) < np.inf else -1


@kernel
def parse_rows(
    text: Bytes, at: int, named: bool, separator: int, rows: NDArray[np.float32], names: Bytes
) -> tuple[int, int, int]:
    """Parse lines from `at` on, and stop before the first that isn't plain: a word if `named`, then a row of numbers.

    A `separator` other than 0 makes this a table, with just one of those before each number. Else any blanks will do.
    `text` ends with a newline. Fills `rows` (n x dim), and `names` with the words, each followed by a newline.
    Returns the place reached, the rows filled and the bytes of `names` used.
    """
    row = used = 0
    while at < len(text) and row < len(rows):
        place, end = at, used
        if named:
            while text[u(place)] > SPACE and text[u(place)] != separator:
                names[u(end)] = text[u(place)]
                end += 1
                place += 1
            if place == at or (text[u(at)] == QUOTE if separator else not _is_blank(text[u(place)])):
                break
            names[u(end)] = NEWLINE
            end += 1
        for column in range(rows.shape[1]):
            if separator:
                if text[u(place)] != separator:
                    return at, row, used
                place += 1
            else:
                while _is_blank(text[u(place)]):
                    place += 1
            rows[u(row), u(column)], place = _parse_number(text, place)
            if place < 0 or (text[u(place)] > SPACE and text[u(place)] != separator):
                return at, row, used
        while _is_blank(text[u(place)]) or text[u(place)] == RETURN:
            place += 1
        if text[u(place)] != NEWLINE:
            break
        at, row, used = place + 1, row + 1, end
    return at, row, used


@inner
def _shortest(bits: int) -> tuple[int, int]:
    """Nine digits, ending in as many zeros as can be, and the first one's power of ten, for a positive float32.

    A decimal stands for the float if it is nearer than half the gap to the next one. It must be so by a margin, which
    covers the rounding here, and readers that round twice, through a float64.
    """
    field, fraction = bits >> 23, bits & 0x7FFFFF
    gap = POWERS_OF_TWO[u(max(field, 1))]
    value = gap * (fraction | (field > 0) << 23)
    power = (field - 127) * 1233 >> 12
    power += value >= POWERS[u(MAX_POWER + power + 1)]
    while value < POWERS[u(MAX_POWER + power)]:
        power -= 1
    scale = POWERS[u(MAX_POWER + 8 - power)]
    scaled, reach = value * scale, gap * scale * (0.4999995 if fraction else 0.2499995)
    digits = np.rint(scaled)
    for step in (1e1, 1e2, 1e3):  # the reach is under 60, so any shorter decimal is also the nearest multiple of 1000
        rounded = np.rint(scaled * (1 / step)) * step
        digits = rounded if abs(rounded - scaled) < reach else digits
    return (int(digits), power) if digits < 1e9 else (10**8, power + 1)


@inner
def _print_number(bits: int, text: Bytes, at: int) -> int:
    """Write a finite float32 as Python would write its digits, and return the place after it."""
    text[u(at)] = MINUS
    at += bits >> 31
    digits, power = _shortest(bits & 0x7FFFFFFF) if bits & 0x7FFFFFFF else (0, 0)
    plain = -4 <= power < 6
    whole = power + 1 if plain else 1  # digits before the point
    if whole <= 0:
        for place in range(5):
            text[u(at + place)] = ZERO
        text[u(at + 1)] = POINT
        first = at + 2 - whole
    else:
        first = at + 1
    zeros = 0
    for place, triple in ((0, u(digits) // u(10**6)), (3, u(digits) // u(1000) % u(1000)), (6, u(digits) % u(1000))):
        for digit in range(3):
            text[u(first + place + digit)] = TRIPLES[triple, digit]
        zeros = TRAILING_ZEROS[triple] + zeros * (triple == 0)
    end = first + 9 - zeros
    if whole <= 0:
        return end
    for place in range(whole):
        text[u(at + place)] = text[u(first + place)]
    text[u(at + whole)] = POINT
    if plain:
        return max(end, at + whole + 2)
    end -= zeros == 8
    text[u(end)], text[u(end + 1)] = E, MINUS if power < 0 else PLUS
    text[u(end + 2)], text[u(end + 3)] = ZERO + abs(power) // 10, ZERO + abs(power) % 10
    return end + 4


@kernel
def print_rows(labels: Bytes, rows: NDArray[np.uint32], separator: int, text: Bytes) -> int:
    """Write a line for each of `rows` (n x dim, the bits of finite float32s), and return the bytes of `text` used.

    `labels` has what starts each line, followed by a newline. `text` has room for it, and NUMBER_BYTES a number.
    """
    at = label = 0
    for row in range(len(rows)):
        while labels[u(label)] != NEWLINE:
            text[u(at)] = labels[u(label)]
            at += 1
            label += 1
        label += 1
        for column in range(rows.shape[1]):
            at = _print_number(rows[u(row), u(column)] & 0xFFFFFFFF, text, at)
            text[u(at)] = separator
            at += 1
        text[u(at - 1)] = NEWLINE
    return at
