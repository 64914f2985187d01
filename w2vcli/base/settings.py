"""The options of training, each with its default and its range, and the limits on sizes."""

import math
from dataclasses import dataclass, replace
from typing import Any

from w2vcli.base.errors import SettingsError
from w2vcli.base.options import make_booleans, require_ranges

DEFAULT_VECTORS = "vectors.bin"
DEFAULT_VOCABULARY = "vocab.txt"
DEFAULT_CHECKPOINT_SECONDS = 180
DEFAULT_LOCAL_WORKERS = 2
LOG_VERSION = 1

NEGATIVE = 5
# The C program's defaults, and ours. CBOW doubles the rate in each. `Settings.resolved` has the rule for the rest.
CLASSIC: dict[str, Any] = {"lr": 0.025, "epochs": 5, "sample": 1e-3, "negative_exponent": 0.75, "shuffle": False}
CLASSIC |= {"row_rates": False, "weight_decay": 0.0, "bias": False, "center": False}
TUNED: dict[str, Any] = CLASSIC | {"lr": 0.027, "negative_exponent": 0.6, "shuffle": True}
TUNED |= {"row_rates": True, "weight_decay": 0.6, "bias": True}
# N-grams already share a rare word's training with others, and a row's own terms would make spelling count for less.
SUBWORDS: dict[str, Any] = CLASSIC | {"lr": 0.028, "negative_exponent": 0.5, "shuffle": True}
SAMPLE_WORDS, SUBWORD_SAMPLE_WORDS = 0.8, 0.3  # `sample` × the effective words
FEW_EPOCHS = 4  # with fewer, a token that is left out is seldom seen in another epoch, so more are kept
EPOCHS_AT_ONE, MOST_EPOCHS = 280, 30  # at one token for each effective word; and whatever the corpus
DEPENDS: Any = None  # on other settings or the corpus, until `Settings.resolved`

MAX_TOKEN_BYTES = 10_000
MAX_DIM = 65_536
MAX_WORDS = 500_000_000
MAX_WINDOW = 10_000
MAX_NEGATIVE = 1_000
MAX_EPOCHS = 1_000_000
MAX_WEIGHT_DECAY = 10.0
MAX_NGRAM = 32
MAX_WORKERS = 32
MAX_WORKER_THREADS = 64


def require_share(sample: float | None) -> None:
    """For a `sample` that a user gave. One that is stored or chosen may be 1 or more."""
    if sample and sample >= 1:
        raise SettingsError(
            f"--sample is a share of all tokens, such as 1e-4, and not a count like {sample:g}. Divide the count by "
            "the number of tokens, or give 0 to keep them all."
        )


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
    row_rates: bool = DEPENDS
    weight_decay: float = DEPENDS
    bias: bool = DEPENDS
    center: bool = DEPENDS
    subwords: bool = False
    min_n: int = 3
    max_n: int = 6
    buckets: int = 2_000_000
    retain: bool = DEPENDS
    freeze: bool = False
    reproducible: bool = False
    seed: int = 1

    def __post_init__(self) -> None:
        require_ranges(
            self,
            negative=(0, MAX_NEGATIVE),
            negative_exponent=(-10.0, 10.0),
            dim=(1, MAX_DIM),
            window=(1, MAX_WINDOW),
            sample=(0.0, math.inf),
            lr=(0.0, math.inf),
            weight_decay=(0.0, MAX_WEIGHT_DECAY),
            epochs=(1, MAX_EPOCHS),
            min_n=(1, MAX_NGRAM),
            max_n=(self.min_n if self.subwords else 0, MAX_NGRAM),
            buckets=(1, MAX_WORDS),
            seed=(-(2**63), 2**63 - 1),
        )
        make_booleans(self)
        if self.lr == 0:
            raise SettingsError("--lr must be above 0, or nothing would be trained.")
        if self.softmax and (self.hs or self.negative):
            raise SettingsError("--softmax replaces --hs and --negative. Choose one.")
        if self.negative == 0 and not (self.hs or self.softmax):
            raise SettingsError("With --negative 0 there is no loss, so nothing would be trained. Add --hs.")
        if (self.bias or self.weight_decay) and not self.only_negatives:
            raise SettingsError("--bias and --weight-decay are for negative sampling alone. Drop them.")
        if self.softmax and self.reproducible:
            raise SettingsError("--softmax changes every row at every step, so it repeats only with --threads 1.")

    @classmethod
    def from_stored(cls, stored: dict[str, Any]) -> "Settings":
        """As a model or a checkpoint has them. One that is missing there is as it was in that release."""
        first_release: dict[str, Any] = {"row_rates": False, "weight_decay": 0.0, "bias": False, "retain": False}
        return cls(**first_release | stored)

    @property
    def only_negatives(self) -> bool:
        return not (self.hs or self.softmax)

    def resolved(self, tokens: int, effective_words: float = 1.0) -> "Settings":
        """These settings with every default filled in, for a corpus with this many tokens and effective words."""
        defaults = CLASSIC if self.classic else SUBWORDS if self.subwords else TUNED
        defaults = defaults | {"retain": True, "negative": NEGATIVE}
        defaults["lr"] *= 2 if self.cbow else 1
        if not self.only_negatives:
            defaults |= {"negative": 0, "weight_decay": 0.0, "bias": False}
        if not self.classic:
            epochs = min(max(EPOCHS_AT_ONE * math.sqrt(effective_words / tokens), 1), MOST_EPOCHS)
            sample = (SUBWORD_SAMPLE_WORDS if self.subwords else SAMPLE_WORDS) / effective_words
            sample *= max(FEW_EPOCHS / (self.epochs or epochs), 1)
            defaults |= {"epochs": round(epochs), "sample": float(f"{sample:.2g}")}
        return replace(self, **{name: value for name, value in defaults.items() if getattr(self, name) is None})
