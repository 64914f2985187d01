"""The rules of `base/tokens.py`, for a whole corpus.

Text is first cut by the class of each character, which a kernel does. Case and normal form are then settled in Python,
once for each distinct token rather than for each occurrence.
"""

import functools
import sys
import unicodedata
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from w2vcli.base.reading import Reading
from w2vcli.base.settings import MAX_TOKEN_BYTES
from w2vcli.base.tokens import ASSIGNED, BEFORE_WORDS, IN_NUMBERS, IN_WORDS, TOKEN_END, end_fields, trimmed
from w2vcli.corpus.arrays import Numbers
from w2vcli.corpus.splitting import DIGIT, IN_NUMBER, IN_WORD, INNER, LETTER, LINE_BREAK, PREFIX, SEPARATOR, in_context

SENTENCE_END = "\1"  # the line break of token lists, whose tokens may hold "\n"

_SPACES = [code for code in range(ord("\u3000") + 1) if chr(code).isspace()]


@functools.cache
def _word_classes() -> NDArray[np.uint8]:
    """Letters and digits start a word. A combining mark belongs to what it follows, be that a letter or an emoji."""
    classes = np.full(sys.maxunicode + 1, SEPARATOR, np.uint8)
    for codes in ASSIGNED:
        categories = np.frombuffer("".join(map(unicodedata.category, map(chr, codes))).encode(), "S2")
        for start, kind in ((b"L", LETTER), (b"N", LETTER), (b"Nd", DIGIT), (b"M", INNER)):
            classes[codes.start : codes.stop][categories.astype(f"S{len(start)}") == start] = kind
    return classes


class Tokenizer:
    """The rules for the text of files or, with `lists`, for token lists joined by TOKEN_END and SENTENCE_END."""

    def __init__(self, reading: Reading, lists: bool = False) -> None:
        self.reading = reading
        self.line_end = SENTENCE_END if lists else "\n"
        self.delimiter = None if lists else reading.delimiter
        self.multiline = reading.join_lines is not False and reading.column is None  # may a quoted field span lines?
        if reading.words_only or reading.drop_punctuation:
            self.classes = _word_classes().copy()
        else:
            self.classes = np.full(sys.maxunicode + 1, LETTER, np.uint8)
            if not lists:
                self.classes[_SPACES] = INNER if self.delimiter else SEPARATOR
        if reading.drop_punctuation:
            for characters, kind in ((IN_WORDS, IN_WORD), (IN_NUMBERS, IN_NUMBER), (BEFORE_WORDS, PREFIX)):
                self.classes[list(map(ord, characters))] = kind
        self.classes[ord(TOKEN_END)] = SEPARATOR
        self.classes[ord(self.line_end)] = LINE_BREAK

    def may_respell(self, spellings: NDArray[np.uint8]) -> bool:
        """False if `respell` would change no token in this UTF-8."""
        if self.reading.lowercase or self.reading.drop_punctuation or self.delimiter:
            return True
        has_marks = spellings.max() >= "\u0300".encode()[0]  # all that NFC changes is from here on
        return has_marks and not unicodedata.is_normalized("NFC", str(spellings.data, "utf-8"))

    def respell(self, tokens: Iterable[str]) -> list[str]:
        """The words that these tokens stand for."""
        return self.reading.respell(map(trimmed, tokens) if self.delimiter else tokens)

    def blocks(self, pieces: Iterable[str | Numbers]) -> Iterator[str | Numbers]:
        """The text of one source, cut again so that no token spans two blocks. The last block ends a line."""
        rest, last = "", self.line_end
        for piece in pieces:
            if not isinstance(piece, str):
                yield piece
                continue
            last = piece[-1:] or last
            text, rest = self._fields(rest + piece, self.delimiter) if self.delimiter else self._cut(rest + piece)
            yield text
        rest += self.line_end * (last != self.line_end)
        if self.delimiter:
            text, rest = end_fields(rest, self.delimiter, self.multiline)
            rest = text + end_fields(rest, self.delimiter, False)[0]  # a quote that nothing closes is text
        yield rest

    def _cut(self, text: str) -> tuple[str, str]:
        for end in range(len(text), max(len(text) - MAX_TOKEN_BYTES - 1, 0), -1):
            after = self.classes[ord(text[end])] if end < len(text) else DIGIT  # if unknown, whatever keeps most
            if in_context(DIGIT, self.classes[ord(text[end - 1])], after) in (SEPARATOR, LINE_BREAK):
                return text[:end], text[end:]
        return (text, "") if len(text) > MAX_TOKEN_BYTES else ("", text)  # the scan refuses so long a token

    def _fields(self, text: str, delimiter: str) -> tuple[str, str]:
        """The whole fields, each ended by TOKEN_END or a line end, and the rest. Quotes work as in CSV."""
        text, rest = end_fields(text, delimiter, self.multiline)
        if len(rest) > 2 * MAX_TOKEN_BYTES:  # a quote that nothing closes
            more, rest = end_fields(rest, delimiter, False)
            text += more
        if len(rest) > 2 * MAX_TOKEN_BYTES:  # nor does its line end
            text, rest = text + rest.replace(delimiter, TOKEN_END), ""
        return (text, rest) if rest else self._cut(text)
