"""Time, memory and score of `w2v train` against threads, dimensions and corpus size, one changed at a time."""

import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from statistics import median
from typing import NamedTuple

from w2vcli.base.errors import W2VError
from w2vcli.base.progress import OnProgress, Progress, ignore_progress
from w2vcli.bench import SCALING_SHARES, inputs, quality
from w2vcli.bench.peers import Laps
from w2vcli.bench.processes import RunError, alternate
from w2vcli.bench.quality import Score
from w2vcli.bench.trainers import CORPUS, Task, w2v
from w2vcli.runs.inputs import Choice


class Setup(NamedTuple):
    threads: int
    dim: int
    tokens: int


@dataclass(frozen=True)
class Point:
    value: int  # on its axis
    words: int
    seconds: float  # the median, of the whole process
    training_seconds: float  # of the kernels alone
    peak_bytes: int
    scores: dict[str, Score]


@dataclass(frozen=True)
class Scaling:
    threads: int  # these three hold wherever they are not the axis
    dim: int
    tokens: int
    epochs: int
    runs: int
    axes: dict[str, list[Point]]


def thread_counts(most: int) -> list[int]:
    return [*(1 << power for power in range((most - 1).bit_length())), most]


def _point(value: int, laps: Laps) -> Point:
    summaries = [json.loads(timed.output) for timed in laps.runs]
    training = median(summary["training_seconds"] for summary in summaries)
    scores = quality.summarise(laps.scores)
    return Point(value, summaries[0]["words"], median(laps.seconds), training, laps.peak_bytes, scores)


def measure_scaling(
    choice: Choice,
    task: Task,
    *,
    axes: Collection[str],
    dims: Sequence[int],
    runs: int,
    on_progress: OnProgress = ignore_progress,
) -> Scaling:
    """Round n has the seed n. A setup that lies on several axes is run only once a round."""
    sets, corpus = quality.standard_sets(), inputs.read_every_token(choice, on_progress)
    base = Setup(task.threads, task.settings.dim, corpus.tokens_read)
    values = {
        "threads": thread_counts(base.threads),
        "dim": sorted(set(dims)),
        "tokens": [max(1, round(share * base.tokens)) for share in SCALING_SHARES],
    }
    setups = {axis: [base._replace(**{axis: value}) for value in values[axis]] for axis in values if axis in axes}
    laps = {setup: Laps() for line in setups.values() for setup in line}
    turns = [(setup, n) for n in range(runs) for setup in alternate(list(laps), n)]
    with inputs.scratch_folder() as folder:
        inputs.write_plain(corpus, folder / CORPUS)
        del corpus
        for done, (setup, n) in enumerate(turns):
            on_progress(Progress("timing", done, len(turns), "runs"))
            command = w2v(Task(replace(task.settings, dim=setup.dim, seed=n + 1), task.min_count, setup.threads))
            command += ["--max-tokens", str(setup.tokens)] * (setup.tokens < base.tokens)
            try:
                laps[setup].add(command, setup.dim, folder, sets, ours=True)
            except RunError as error:
                raise W2VError(f"`w2v train` failed on {setup.tokens:,} tokens, with {error}") from error
    lines = {axis: [_point(getattr(setup, axis), laps[setup]) for setup in line] for axis, line in setups.items()}
    return Scaling(*base, task.settings.epochs, runs, lines)
