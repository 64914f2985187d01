"""The options that say how text is read, each with its default and its range."""

import codecs
import math
from dataclasses import dataclass
from typing import Any, Self

from w2vcli.base.errors import SettingsError
from w2vcli.base.options import flag, require_ranges
from w2vcli.base.phrases import MAX_PASSES, Phrases, connector_words
from w2vcli.base.settings import MAX_WORDS
from w2vcli.base.tokens import SPLITTING, Tokenising
from w2vcli.base.walking import Walking

TOKENISING = ("lowercase", *SPLITTING)  # the options that an earlier model or a vocabulary file hands on

EVENTS = ("column", "group", "order", "date_order")  # those that say where a log has what
DATE_ORDERS = ("dmy", "mdy", "ymd")

# How text was read before these were options.
_FIRST_RELEASE: dict[str, Any] = {"normalize": False, "join_lines": False, "plain": True}


@dataclass(frozen=True)
class Reading(Tokenising):
    """How text becomes tokens, and which tokens become words of the vocabulary."""

    column: str | None = None
    group: str | None = None  # makes the rows events, and `column` their items
    order: str | None = None
    date_order: str | None = None  # one of DATE_ORDERS, for dates that don't show it
    plain: bool | None = None  # read what seems to be a table as text all the same
    join_lines: bool | None = None  # None joins them where wrapping is unmistakable
    encoding: str = "utf-8"
    replace_invalid: bool = False
    max_tokens: int | None = None
    min_count: int = 5
    max_vocab: int | None = None
    phrases: bool = False  # find them in the corpus, unless `use_phrases` has some
    phrase_threshold: float | None = None
    phrase_passes: int | None = None
    connectors: str | None = None
    use_phrases: Phrases | None = None  # those given or, in a model, those that it was trained with
    walking: Walking | None = None  # makes the input a graph, and the text its random walks

    def __post_init__(self) -> None:
        self._check_phrases()
        super().__post_init__()
        require_ranges(self, max_tokens=(1, math.inf), min_count=(0, math.inf), max_vocab=(1, MAX_WORDS))
        try:
            "".encode(self.encoding)
        except LookupError:
            raise SettingsError(f"--encoding {self.encoding} is unknown. Try utf-8, utf-16 or cp1252.") from None
        object.__setattr__(self, "encoding", codecs.lookup(self.encoding).name)
        self._check_columns()
        if self.join_lines and (self.delimiter or self.column is not None):
            raise SettingsError("--join-lines is for paragraphs, not for rows with --delimiter or --column. Drop it.")

    def _check_columns(self) -> None:
        for name in ("column", "group", "order"):
            if getattr(self, name) is not None:
                object.__setattr__(self, name, str(getattr(self, name)))
        for name, needed in (("date_order", "order"), ("order", "group"), ("group", "column")):
            if getattr(self, name) is not None and getattr(self, needed) is None:
                raise SettingsError(
                    f"{flag(name)} needs {flag(needed)}, as in --column item --group user --order time."
                )
        if self.date_order not in (None, *DATE_ORDERS):
            raise SettingsError(f"--date-order must be one of {', '.join(DATE_ORDERS)}, not {self.date_order!r}.")
        if self.group is not None and self.group == self.column:
            raise SettingsError("--column names the items, and --group the users or baskets. Name two columns.")

    def _check_phrases(self) -> None:
        if not (hasattr(self.phrases, "__int__") and isinstance(self.use_phrases, Phrases | None)):
            raise SettingsError("phrases=True finds phrases. For saved ones, give use_phrases=Phrases.load(path).")
        require_ranges(self, phrase_threshold=(0.0, math.inf), phrase_passes=(1, MAX_PASSES))
        if not isinstance(self.connectors, str | None):
            object.__setattr__(self, "connectors", ",".join(connector_words(self.connectors)))
        for name in ("phrase_threshold", "phrase_passes", "connectors"):
            if getattr(self, name) is not None and not self.phrases:
                raise SettingsError(f"{flag(name)} says how phrases are found. Add --phrases.")

    @classmethod
    def from_stored(cls, stored: dict[str, Any]) -> Self:
        """As a model, a checkpoint or a record has them. One that is missing there is as it was in that release."""
        options = _FIRST_RELEASE | stored
        if options.get("use_phrases"):
            options["use_phrases"] = Phrases.from_stored(options["use_phrases"])
        if options.get("walking"):
            options["walking"] = Walking(**options["walking"])
        return cls(**options)

    @classmethod
    def from_given(cls, given: dict[str, Any]) -> Self:
        """The options that a user gave. Saved phrases bring the tokenising that they were found with."""
        phrases = given.get("use_phrases")
        return cls(**phrases.tokenising.changed_by(given) if isinstance(phrases, Phrases) else given)

    def split(self, text: str) -> list[str]:
        """The tokens that training would take from this text as one sentence, with its phrases joined."""
        tokens = super().split(text)
        return self.use_phrases.join(tokens) if self.use_phrases else tokens
