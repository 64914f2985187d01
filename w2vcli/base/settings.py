"""Every option that changes a result, with its default and its range. Each default is stated here and nowhere else."""

import codecs
import math
from dataclasses import dataclass, fields, replace
from typing import Any

from w2vcli.base.errors import SettingsError

DEFAULT_VECTORS = "vectors.bin"
DEFAULT_VOCABULARY = "vocab.txt"
DEFAULT_CHECKPOINT_SECONDS = 180
DEFAULT_LOCAL_WORKERS = 2
LOG_VERSION = 1

NEGATIVE = 5
# The C program's defaults, ours, and ours for prose, which gains from more training where baskets and walks lose.
# CBOW doubles the rate in each.
CLASSIC: dict[str, Any] = {"lr": 0.025, "epochs": 5, "sample": 1e-3, "negative_exponent": 0.75}
CLASSIC |= {"shuffle": False, "center": False}
TUNED: dict[str, Any] = CLASSIC | {"negative_exponent": 0.6, "shuffle": True, "center": True}
PROSE: dict[str, Any] = TUNED | {"lr": 0.035, "epochs": 10, "sample": 5e-5, "negative_exponent": 0.5}
PROSE_LINE, PROSE_TOP_WORD = 12, 0.02  # prose has lines this long on average, and a word at least this frequent
SAMPLE_COUNT = 50  # our `sample` is at least this ÷ the tokens, so a word seen up to 130 times is never thinned
DEPENDS: Any = None  # on other settings or the corpus, until `Settings.resolved`

PHRASE_THRESHOLDS = {"word2phrase": 100.0, "npmi": 0.5}  # by score; the first is the default
PHRASE_JOINER = "_"

MAX_TOKEN_BYTES = 10_000
MAX_DIM = 65_536
MAX_WORDS = 500_000_000
MAX_WINDOW = 10_000
MAX_NEGATIVE = 1_000
MAX_EPOCHS = 1_000_000
MAX_NGRAM = 32
MAX_WORKERS = 8

TOKENISING = ("lowercase", "words_only", "delimiter")  # the options that say what a token is


def flag(name: str) -> str:
    """How a setting is spelt on the command line."""
    return "--" + name.replace("_", "-")


def spelt(name: str, value: Any) -> str:
    """An option with its value, as a user would type it."""
    if value is None or value is False:
        return f"no {flag(name)}"
    return flag(name) if value is True else f"{flag(name)} {value!r}"


def _require_ranges(settings: object, **ranges: tuple[float, float]) -> None:
    """A range of integers admits only integers. None, where a setting allows it, stands for its default."""
    for name, (low, high) in ranges.items():
        value = getattr(settings, name)
        if value is None:
            continue
        if not hasattr(value, "__index__" if isinstance(low, int) else "__float__"):
            raise SettingsError(f"{flag(name)} must be a {'whole ' * isinstance(low, int)}number, not {value!r}.")
        if not (low <= value <= high and math.isfinite(value)):
            allowed = f"at least {low:,}" if high == math.inf else f"from {low:,} to {high:,}"
            raise SettingsError(f"{flag(name)} must be {allowed}, not {value}.")
        object.__setattr__(settings, name, type(low)(value))


def _make_booleans(settings: Any) -> None:
    """So that hs=1, as gensim users write it, is the same setting as hs=True."""
    for field in fields(settings):
        if field.type is bool and getattr(settings, field.name) is not None:
            object.__setattr__(settings, field.name, bool(getattr(settings, field.name)))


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
        _require_ranges(self, max_tokens=(1, math.inf), min_count=(0, math.inf), max_vocab=(1, MAX_WORDS))
        _make_booleans(self)
        try:
            "".encode(self.encoding)
        except LookupError:
            raise SettingsError(f"--encoding {self.encoding} is unknown. Try utf-8, utf-16 or cp1252.") from None
        object.__setattr__(self, "encoding", codecs.lookup(self.encoding).name)
        if self.delimiter is not None and (len(self.delimiter) != 1 or self.delimiter in "\r\n"):
            raise SettingsError(f"--delimiter must be one character, and no line end, not {self.delimiter!r}.")
        if self.delimiter is not None and self.words_only:
            raise SettingsError("--delimiter and --words-only both say where tokens end. Choose one.")


@dataclass(frozen=True)
class Settings:
    """What to train, and how."""

    cbow: bool = False
    hs: bool = False
    negative: int = DEPENDS
    softmax: bool = False
    independent_negatives: bool = False
    negative_exponent: float = DEPENDS
    classic: bool = False
    dim: int = 100
    window: int = 5
    fixed_window: bool = False
    whole_line: bool = False
    sample: float = DEPENDS
    lr: float = DEPENDS
    epochs: int = DEPENDS
    shuffle: bool = DEPENDS
    center: bool = DEPENDS
    subwords: bool = False
    min_n: int = 3
    max_n: int = 6
    buckets: int = 2_000_000
    freeze: bool = False
    reproducible: bool = False
    seed: int = 1

    def __post_init__(self) -> None:
        _require_ranges(
            self,
            negative=(0, MAX_NEGATIVE),
            negative_exponent=(-10.0, 10.0),
            dim=(1, MAX_DIM),
            window=(1, MAX_WINDOW),
            sample=(0.0, math.inf),
            lr=(0.0, math.inf),
            epochs=(1, MAX_EPOCHS),
            min_n=(1, MAX_NGRAM),
            max_n=(self.min_n if self.subwords else 0, MAX_NGRAM),
            buckets=(1, MAX_WORDS),
            seed=(-(2**63), 2**63 - 1),
        )
        _make_booleans(self)
        if self.lr == 0:
            raise SettingsError("--lr must be above 0, or nothing would be trained.")
        if self.softmax and (self.hs or self.negative):
            raise SettingsError("--softmax replaces --hs and --negative. Choose one.")
        if self.negative == 0 and not (self.hs or self.softmax):
            raise SettingsError("With --negative 0 there is no loss, so nothing would be trained. Add --hs.")
        if self.softmax and self.reproducible:
            raise SettingsError("--softmax changes every row at every step, so it repeats only with --threads 1.")

    def resolved(self, tokens: int, prose: bool = False) -> "Settings":
        """These settings with every default filled in, for a corpus of this size and kind."""
        defaults: dict[str, Any] = dict(CLASSIC if self.classic else PROSE if prose else TUNED)
        defaults["negative"] = 0 if self.hs or self.softmax else NEGATIVE
        defaults["lr"] *= 2 if self.cbow else 1
        if not self.classic:
            defaults["sample"] = max(defaults["sample"], SAMPLE_COUNT / tokens)
        return replace(self, **{name: value for name, value in defaults.items() if getattr(self, name) is None})
