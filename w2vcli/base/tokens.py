"""What a token is, in plain Python. `corpus/tokenizer.py` hands the same rules to a kernel."""

import functools
import re
import unicodedata
from collections.abc import Iterable
from itertools import chain

TOKEN_END = "\0"  # a separator under every setting; no corpus holds one
ASSIGNED = (range(0x40000), range(0xE0000, 0xE1000))  # the other planes of Unicode are empty or private

# The punctuation that --drop-punctuation keeps: inside a word, between two digits, and at the start of a word.
# Past ASCII are the middle dots, Hebrew's geresh and gershayim, and the zero-width joiners of Persian and Indic text.
RESPELT = {"’": "'", "\u2010": "-", "\u2011": "-", "\xad": ""}  # typeset forms, and the soft hyphen
IN_WORDS = "'-_\xb7\u0387\u05f3\u05f4\u200c\u200d" + "".join(RESPELT)
IN_NUMBERS = ".,:\u066b\u066c"
BEFORE_WORDS = "#@"

_PLAIN = str.maketrans(RESPELT)


@functools.cache
def _word_pattern(punctuation: bool, is_ascii: bool) -> re.Pattern[str]:
    letter = rest = r"[^\W_]"
    if not is_ascii:  # `re` has no class of the combining marks, and listing them takes a while
        marks = "".join(mark for mark in map(chr, chain(*ASSIGNED)) if unicodedata.category(mark)[0] == "M")
        rest = rf"(?:{letter}++|(?![\0-\u02ff])[{marks}])"
    if not punctuation:
        return re.compile(f"{letter}{rest}*+")
    inside = rf"(?:[{re.escape(IN_WORDS)}]|(?<=\d)[{IN_NUMBERS}](?=\d))"
    word = rf"{letter}{rest}*+"
    return re.compile(rf"([{BEFORE_WORDS}]?{word}(?:{inside}{word})*+)[{BEFORE_WORDS}]?")


def find_words(text: str, punctuation: bool) -> list[str]:
    """The runs of letters, digits and marks and, with `punctuation`, of what belongs to a word besides."""
    return _word_pattern(punctuation, text.isascii()).findall(text)


def end_fields(text: str, delimiter: str) -> tuple[str, str]:
    """The text with TOKEN_END for each delimiter and with quotes removed as in CSV, and a last quote that is open."""
    mark = re.escape(delimiter)
    parts, rest = [text], ""
    if '"' in text and delimiter != '"':
        blank = rf"[^\S\n{mark}]*+"
        opening = rf'(?<![^{mark}\n]){blank}"((?:[^"\n]++|"")*+)'
        parts = re.split(rf'{opening}(?:"{blank}(?=[{mark}\n])|("?{blank})\Z)', text)
        if len(parts) > 1 and parts[-2] is not None:  # the text stops in what may be a quoted field
            rest = f'"{parts[-3]}{parts[-2]}'
            del parts[-3:]
        del parts[2::3]
        parts[1::2] = [part.replace('""', '"') for part in parts[1::2]]
    parts[::2] = [part.replace(delimiter, TOKEN_END) for part in parts[::2]]
    return "".join(parts), rest


def plain_punctuation(token: str) -> str:
    return token if token.isascii() else token.translate(_PLAIN)


def composed(words: Iterable[str]) -> Iterable[str]:
    return map(functools.partial(unicodedata.normalize, "NFC"), words)
