"""Reading the JSON lines that `w2v train --log` writes."""

import json
import math
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any, NamedTuple

from w2vcli.base.errors import W2VError
from w2vcli.base.files import PathLike
from w2vcli.base.settings import LOG_VERSION
from w2vcli.base.streams import display_name, read_lines

Cosines = dict[tuple[str, str], float]


class Step(NamedTuple):
    epoch: int
    done: int  # tokens, over all epochs
    pairs: int  # so far
    loss: float  # the mean per pair since the step before; NaN if there was none
    rate: float
    seconds: float
    cosines: Cosines  # empty on the steps where they were not measured


@dataclass
class TrainingLog:
    name: str
    total: int
    epochs: int
    before: Cosines
    after: Cosines  # the last that were recorded
    loss: str = ""  # what the loss measures; only losses of one kind can be compared
    steps: list[Step] = field(default_factory=list)
    finished: bool = False

    def epochs_at(self, step: Step) -> float:
        return self.epochs * step.done / max(self.total, 1)

    def by_epoch(self) -> list[Step]:
        """The last step of each epoch, with the mean loss per pair of all its steps."""
        summary, counted = [], 0
        for _, steps in groupby(self.steps, lambda step: step.epoch):
            loss, pairs = 0.0, 0
            for step in steps:
                if not math.isnan(step.loss):
                    loss, pairs = loss + step.loss * (step.pairs - counted), pairs + step.pairs - counted
                counted = step.pairs
            summary.append(step._replace(loss=loss / pairs if pairs else math.nan))
        return summary


def _number(value: Any) -> float:
    return float(value) if value is not None and math.isfinite(value) else math.nan


def _cosines(event: dict[str, Any]) -> Cosines:
    return {(str(pair["a"]), str(pair["b"])): _number(pair["cosine"]) for pair in event.get("cosines", ())}


def _kind_of_loss(settings: dict[str, Any]) -> str:
    losses = ["full softmax"] * bool(settings.get("softmax")) + ["hierarchical softmax"] * bool(settings.get("hs"))
    losses += [f"{settings.get('negative')} negatives"] * bool(settings.get("negative"))
    return ("CBOW, " if settings.get("cbow") else "skip-gram, ") + " and ".join(losses) if losses else ""


def _start(name: str, event: dict[str, Any]) -> TrainingLog:
    if event["version"] != LOG_VERSION:
        raise W2VError(f"{name} is a log of version {event['version']}, and this w2v reads {LOG_VERSION}. Upgrade w2v.")
    loss = _kind_of_loss(dict(event.get("settings", {})))
    return TrainingLog(name, int(event["total"]), int(event["epochs"]), _cosines(event), _cosines(event), loss)


def _extend(log: TrainingLog, event: dict[str, Any]) -> None:
    if event["event"] == "progress":
        counts = [int(event[key]) for key in ("epoch", "done", "pairs")]
        step = Step._make([*counts, *(_number(event[key]) for key in ("loss", "rate", "seconds")), _cosines(event)])
        while log.steps and log.steps[-1].done >= step.done:  # a resumed run goes back to its checkpoint
            log.steps.pop()
        log.steps.append(step)
    if event["event"] in ("progress", "end"):
        log.after, log.finished = _cosines(event) or log.after, event["event"] == "end"


def read_log(path: PathLike) -> TrainingLog:
    """The log may be of a run that is still going or was interrupted, and its last line may be cut short."""
    name, log = display_name(path), None
    lines = [(number, line) for number, line in enumerate(read_lines(path), 1) if line.strip()]
    for number, line in lines:
        try:
            if log is None:
                log = _start(name, json.loads(line))
            else:
                _extend(log, json.loads(line))
        except (ValueError, KeyError, TypeError, OverflowError, RecursionError) as error:
            if log is None or number < lines[-1][0] or not isinstance(error, json.JSONDecodeError):
                raise W2VError(f"{name}, line {number}: not a line of a log from `w2v train --log FILE`.") from None
    if log is None or not log.steps:
        raise W2VError(f"{name} records no training yet. Write a log with `w2v train --log FILE`.")
    return log
