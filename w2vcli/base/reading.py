"""The options that say how text is read, each with its default and its range."""

import codecs
import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

from w2vcli.base.errors import SettingsError
from w2vcli.base.options import flag, make_booleans, require_ranges
from w2vcli.base.settings import MAX_WORDS
from w2vcli.base.tokens import TOKEN_END, composed, end_fields, find_words, plain_punctuation

PHRASE_THRESHOLDS = {"word2phrase": 100.0, "npmi": 0.5}  # by score; the first is the default
PHRASE_JOINER = "_"

SPLITTING = ("drop_punctuation", "words_only", "delimiter")  # the options that say where a token ends
TOKENISING = ("lowercase", *SPLITTING)  # and those that say what it is

_FIRST_RELEASE: dict[str, Any] = {"normalize": False}  # how text was read before these were options


@dataclass(frozen=True)
class Reading:
    """How text becomes tokens, and which tokens become words of the vocabulary."""

    lowercase: bool = False
    drop_punctuation: bool = False
    words_only: bool = False
    delimiter: str | None = None
    normalize: bool | None = None  # on, unless the run goes on from one that had it off
    encoding: str = "utf-8"
    replace_invalid: bool = False
    max_tokens: int | None = None
    min_count: int = 5
    max_vocab: int | None = None

    def __post_init__(self) -> None:
        require_ranges(self, max_tokens=(1, math.inf), min_count=(0, math.inf), max_vocab=(1, MAX_WORDS))
        make_booleans(self)
        try:
            "".encode(self.encoding)
        except LookupError:
            raise SettingsError(f"--encoding {self.encoding} is unknown. Try utf-8, utf-16 or cp1252.") from None
        object.__setattr__(self, "encoding", codecs.lookup(self.encoding).name)
        if self.delimiter is not None and (len(self.delimiter) != 1 or self.delimiter in "\r\n"):
            raise SettingsError(f"--delimiter must be one character, and no line end, not {self.delimiter!r}.")
        if len(chosen := [flag(name) for name in SPLITTING if getattr(self, name)]) > 1:
            raise SettingsError(f"{chosen[0]} and {chosen[1]} both say where tokens end. Choose one.")

    @classmethod
    def from_stored(cls, stored: dict[str, Any]) -> Self:
        """As a model, a checkpoint or a record has them. One that is missing there is as it was in that release."""
        return cls(**_FIRST_RELEASE | stored)

    @property
    def composes(self) -> bool:
        """Whether words are put in Unicode's composed form, NFC."""
        return self.normalize is not False or self.words_only

    def split(self, text: str) -> list[str]:
        """The tokens that training would take from this text."""
        text = text.removeprefix("\ufeff")
        if self.delimiter:
            fields = end_fields(re.sub("\r\n?", "\n", text) + "\n", self.delimiter)[0]
            tokens = list(filter(None, map(str.strip, fields.replace("\n", TOKEN_END).split(TOKEN_END))))
        elif self.drop_punctuation or self.words_only:
            tokens = find_words(text, self.drop_punctuation)
        else:
            tokens = text.split()
        return self.respell(tokens)

    def respell(self, tokens: Iterable[str]) -> list[str]:
        """The words that these tokens stand for."""
        if self.drop_punctuation:
            tokens = map(plain_punctuation, tokens)
        if self.lowercase:
            tokens = map(str.lower, tokens)
        return list(composed(tokens) if self.composes else tokens)
