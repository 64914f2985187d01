"""The options that say how text is read, each with its default and its range."""

import codecs
import math
from dataclasses import dataclass
from typing import Any, Self

from w2vcli.base.errors import SettingsError
from w2vcli.base.options import make_booleans, require_ranges
from w2vcli.base.settings import MAX_WORDS

PHRASE_THRESHOLDS = {"word2phrase": 100.0, "npmi": 0.5}  # by score; the first is the default
PHRASE_JOINER = "_"

TOKENISING = ("lowercase", "words_only", "delimiter")  # the options that say what a token is


@dataclass(frozen=True)
class Reading:
    """How text becomes tokens, and which tokens become words of the vocabulary."""

    lowercase: bool = False
    words_only: bool = False
    delimiter: str | None = None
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
        if self.delimiter is not None and self.words_only:
            raise SettingsError("--delimiter and --words-only both say where tokens end. Choose one.")

    @classmethod
    def from_stored(cls, stored: dict[str, Any]) -> Self:
        """As a model, a checkpoint or a record has them. One that is missing there is as it was in that release."""
        return cls(**stored)
