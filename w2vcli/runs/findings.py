"""What `stability` is asked and what it finds. Kept apart, so that help and plots need not import the trainer."""

from dataclasses import dataclass

RUNS, MAX_RUNS = 30, 10_000
UNITS = ("files", "lines", "passages", "none")


@dataclass(frozen=True)
class NeighborShare:
    word: str
    share: float  # of all runs, so one that lacks either word counts against it
    cosine: float  # in the whole corpus, as is the count
    count: int


@dataclass(frozen=True)
class WordStability:
    word: str
    count: int
    runs: int  # those whose resample had the word
    shared: float | None  # how many neighbors two of those have in common, on average
    neighbors: list[NeighborShare]  # all that any run had. The highest share is first, and then the nearer


@dataclass(frozen=True)
class PairStability:
    a: str
    b: str
    cosine: float  # in the whole corpus
    low: float | None  # of a 95% interval around it, which needs two runs
    high: float | None
    cosines: list[float]  # one for each run whose resample had both words


@dataclass(frozen=True)
class Stability:
    runs: int
    top: int
    resampled: str  # "files", "lines", "passages" or "none"
    units: int  # how many of those the corpus has
    words: list[WordStability]
    pairs: list[PairStability]

    @property
    def caption(self) -> str:
        text = "the whole corpus" if self.resampled == "none" else f"random halves of {self.units:,} {self.resampled}"
        return f"Trained {self.runs:,} times, on {text}."
