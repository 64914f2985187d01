"""Scores of the vectors that an experiment trains, on whichever standard sets have been downloaded."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, stdev

from w2vcli.base.progress import log
from w2vcli.evaluation import ANALOGY_DOWNLOAD, PAIR_DOWNLOADS, Scores, Sets, downloaded_sets

ANALOGIES = "analogies"
LEAST_ASKED = 20  # a score from fewer questions or pairs than this is noise, and is left out


@dataclass(frozen=True)
class Spread:
    """One figure from several runs."""

    mean: float
    deviation: float | None  # the sample standard deviation, from two runs up
    values: list[float]

    @classmethod
    def of(cls, values: Sequence[float]) -> "Spread":
        return cls(fmean(values), stdev(values) if len(values) > 1 else None, list(values))


@dataclass(frozen=True)
class Score(Spread):
    """The accuracy on analogies, as a fraction, or Spearman's correlation on word pairs."""

    asked: int
    total: int


def standard_sets() -> Sets:
    if not (sets := downloaded_sets()):
        commands = "; ".join(f"w2v fetch {name}" for name in (ANALOGY_DOWNLOAD, *PAIR_DOWNLOADS))
        log.info("There will be no scores, because no evaluation set is downloaded. To get them: %s", commands)
    return sets


def summarise(runs: Sequence[Scores]) -> dict[str, Score]:
    """By the name of the set, for those that the vocabulary covers well enough."""
    found: dict[str, list[tuple[float | None, int, int]]] = {}
    for scores in runs:
        if tally := scores.analogies:
            found.setdefault(ANALOGIES, []).append((tally.accuracy, tally.asked, tally.total))
        for name, pairs in scores.pairs.items():
            found.setdefault(name, []).append((pairs.spearman, pairs.asked, pairs.total))
    summary = {}
    for name, results in found.items():
        if values := [value for value, asked, _ in results if value is not None and asked >= LEAST_ASKED]:
            summary[name] = Score(**vars(Spread.of(values)), asked=results[0][1], total=results[0][2])
    return summary
