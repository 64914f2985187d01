"""How the library reports: progress by callback, and notes through the `w2vcli` logger."""

import logging
from collections.abc import Callable
from dataclasses import dataclass

log = logging.getLogger("w2vcli")


@dataclass(frozen=True)
class Progress:
    """How far one stage of a job has come."""

    stage: str  # "reading", "training", "downloading", ...
    done: int
    total: int | None  # None where the size isn't known, as with a pipe
    unit: str  # "bytes", "tokens", ...
    loss: float | None = None  # training only: the mean per pair since the last report
    epoch: int | None = None  # training only: counted from 1


OnProgress = Callable[[Progress], None]


def ignore_progress(_: Progress) -> None:
    """The callback for callers who pass none."""
