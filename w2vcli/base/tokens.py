"""What a token is, in plain Python. `corpus/tokenizer.py` hands the same rules to a kernel."""

import functools
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, fields
from itertools import chain
from typing import Any

from w2vcli.base.errors import SettingsError
from w2vcli.base.options import flag, make_booleans

SPLITTING = ("drop_punctuation", "words_only", "delimiter")  # the options that say where a token ends
TOKEN_END = "\0"  # a separator under every setting; no corpus holds one
SOFT_BREAK = "\r"  # a line break that ends no sentence: decoded text holds none, and it counts as a space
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


def end_fields(text: str, delimiter: str, multiline: bool) -> tuple[str, str]:
    """The text with TOKEN_END for each delimiter and with quotes removed as in CSV, and a last quote that is open.

    With `multiline`, a quoted field may hold line breaks, which become SOFT_BREAK.
    """
    mark = re.escape(delimiter)
    parts, rest = [text], ""
    if '"' in text and delimiter != '"':
        blank, inside = rf"[^\S\n{mark}]*+", '[^"]' if multiline else '[^"\n]'
        opening = rf'(?<![^{mark}\n]){blank}"((?:{inside}++|"")*+)'
        parts = re.split(rf'{opening}(?:"{blank}(?=[{mark}\n])|("?{blank})\Z)', text)
        if len(parts) > 1 and parts[-2] is not None:  # the text stops in what may be a quoted field
            rest = f'"{parts[-3]}{parts[-2]}'
            del parts[-3:]
        del parts[2::3]
        parts[1::2] = [part.replace('""', '"').replace("\n", SOFT_BREAK) for part in parts[1::2]]
    parts[::2] = [part.replace(delimiter, TOKEN_END) for part in parts[::2]]
    return "".join(parts), rest


def trimmed(field: str) -> str:
    """A field without the spaces around it, and on one line."""
    return re.sub(rf"\s*{SOFT_BREAK}\s*", " ", field.strip()) if SOFT_BREAK in field else field.strip()


def _plain_punctuation(token: str) -> str:
    return token if token.isascii() else token.translate(_PLAIN)


def composed(words: Iterable[str]) -> Iterable[str]:
    return map(functools.partial(unicodedata.normalize, "NFC"), words)


@dataclass(frozen=True)
class Tokenising:
    """The options that say what a token is."""

    lowercase: bool = False
    drop_punctuation: bool = False
    words_only: bool = False
    delimiter: str | None = None
    normalize: bool | None = None  # on, unless the run goes on from one that had it off

    def __post_init__(self) -> None:
        make_booleans(self)
        if self.delimiter is not None and (len(self.delimiter) != 1 or self.delimiter in "\r\n"):
            raise SettingsError(f"--delimiter must be one character, and no line end, not {self.delimiter!r}.")
        if len(chosen := [flag(name) for name in SPLITTING if getattr(self, name)]) > 1:
            raise SettingsError(f"{chosen[0]} and {chosen[1]} both say where tokens end. Choose one.")

    @property
    def tokenising(self) -> "Tokenising":
        """Only these options, of a `Reading`."""
        return Tokenising(**{field.name: getattr(self, field.name) for field in fields(Tokenising)})

    def changed_by(self, given: dict[str, Any]) -> dict[str, Any]:
        """The options to go on from these with. A new way to split replaces the old one."""
        kept = () if any(map(given.get, SPLITTING)) else SPLITTING
        return {name: getattr(self, name) for name in ("lowercase", *kept)} | given

    def split(self, text: str) -> list[str]:
        """The tokens that training would take from this text."""
        text = text.removeprefix("\ufeff")
        if self.delimiter:
            text, rest = end_fields(re.sub("\r\n?", "\n", text) + "\n", self.delimiter, True)
            text += end_fields(rest, self.delimiter, False)[0]
            tokens = list(filter(None, map(trimmed, text.replace("\n", TOKEN_END).split(TOKEN_END))))
        elif self.drop_punctuation or self.words_only:
            tokens = find_words(text, self.drop_punctuation)
        else:
            tokens = text.split()
        return self.respell(tokens)

    def respell(self, tokens: Iterable[str]) -> list[str]:
        """The words that these tokens stand for."""
        if self.drop_punctuation:
            tokens = map(_plain_punctuation, tokens)
        if self.lowercase:
            tokens = map(str.lower, tokens)
        return list(composed(tokens) if self.normalize is not False or self.words_only else tokens)
