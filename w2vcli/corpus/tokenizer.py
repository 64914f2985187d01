"""What a token is.

Text is first cut by the class of each character, which a kernel does. Case and normal form are then settled in Python,
once for each distinct token rather than for each occurrence.
"""

import functools
import re
import sys
import unicodedata
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from w2vcli.base.reading import Reading
from w2vcli.base.settings import MAX_TOKEN_BYTES
from w2vcli.corpus.splitting import INNER, LETTER, LINE_BREAK, SEPARATOR

TOKEN_END = "\0"  # a separator under every setting; no corpus holds one
SENTENCE_END = "\1"  # the line break of token lists, whose tokens may hold "\n"

_SPACES = [code for code in range(ord("\u3000") + 1) if chr(code).isspace()]
_ASSIGNED = (range(0x40000), range(0xE0000, 0xE1000))  # the other planes are empty or private


@functools.cache
def _word_classes() -> NDArray[np.uint8]:
    """Letters and digits start a word. A combining mark belongs to what it follows, be that a letter or an emoji."""
    classes = np.full(sys.maxunicode + 1, SEPARATOR, np.uint8)
    for codes in _ASSIGNED:
        categories = np.frombuffer("".join(map(unicodedata.category, map(chr, codes))).encode(), "S1")[::2]
        classes[codes.start : codes.stop][(categories == b"L") | (categories == b"N")] = LETTER
        classes[codes.start : codes.stop][categories == b"M"] = INNER
    return classes


class Tokenizer:
    """The rules for the text of files or, with `lists`, for token lists joined by TOKEN_END and SENTENCE_END."""

    def __init__(self, reading: Reading, lists: bool = False) -> None:
        self.reading = reading
        self.line_end = SENTENCE_END if lists else "\n"
        self.delimiter = None if lists else reading.delimiter
        self.respells = bool(reading.lowercase or reading.words_only or self.delimiter)
        if reading.words_only:
            self.classes = _word_classes().copy()
        else:
            self.classes = np.full(sys.maxunicode + 1, LETTER, np.uint8)
            if not lists:
                self.classes[_SPACES] = INNER if self.delimiter else SEPARATOR
        self.classes[ord(TOKEN_END)] = SEPARATOR
        self.classes[ord(self.line_end)] = LINE_BREAK

    def respell(self, tokens: Iterable[str]) -> list[str]:
        """The words that these tokens stand for."""
        if self.delimiter:
            tokens = map(str.rstrip, tokens)
        if self.reading.lowercase:
            tokens = map(str.lower, tokens)
        if self.reading.words_only:
            tokens = map(functools.partial(unicodedata.normalize, "NFC"), tokens)
        return list(tokens)

    def blocks(self, pieces: Iterable[str]) -> Iterator[str]:
        """The text of one source, cut again so that no token spans two blocks. The last block ends a line."""
        rest, last = "", self.line_end
        for piece in pieces:
            last = piece[-1:] or last
            if self.delimiter:
                text, rest = self._fields(rest + piece, self.delimiter)
            else:
                text, rest = self._cut(rest + piece)
            yield text
        if last != self.line_end:
            yield self._fields(rest + "\n", self.delimiter)[0] if self.delimiter else rest + self.line_end

    def _cut(self, text: str) -> tuple[str, str]:
        for end in range(len(text), max(len(text) - MAX_TOKEN_BYTES - 1, 0), -1):
            if self.classes[ord(text[end - 1])] in (SEPARATOR, LINE_BREAK):
                return text[:end], text[end:]
        return (text, "") if len(text) > MAX_TOKEN_BYTES else ("", text)  # the scan refuses so long a token

    def _fields(self, text: str, delimiter: str) -> tuple[str, str]:
        """The whole fields, each ended by TOKEN_END or a line end, and the rest. Quotes work as in CSV."""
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
        text = "".join(parts)
        if len(rest) > 2 * MAX_TOKEN_BYTES:  # a quote that nothing closes
            text, rest = text + rest.replace(delimiter, TOKEN_END), ""
        return (text, rest) if rest else self._cut(text)
