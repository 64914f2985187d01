"""The kernels' speed on other shapes of work: short lines, many words, other widths and narrower instructions."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from statistics import median

from w2vcli.base.errors import W2VError
from w2vcli.base.jit.internals import cpu_features
from w2vcli.base.progress import OnProgress, Progress, ignore_progress, log
from w2vcli.bench import inputs
from w2vcli.bench.processes import W2V, RunError, alternate, median_ratio, python, run
from w2vcli.bench.trainers import CORPUS, Task, w2v
from w2vcli.corpus import Corpus
from w2vcli.runs.inputs import Choice

AS_GIVEN, AVX2, DIM = "corpus", "avx2", "dim-"
SYNTHETIC = {"uniform": (100_000, 0), "zipf": (2_000_000, 1)}  # words, and the exponent of their frequencies
HASWELL = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx,+avx2,+fma,+f16c,+bmi,+bmi2"}


@dataclass(frozen=True)
class Speed:
    case: str
    words: int
    pairs_per_second: float  # the median, in the kernels alone
    share: float  # the median over the rounds of its speed ÷ the corpus's
    seconds: float  # of the whole process
    peak_bytes: int


@dataclass(frozen=True)
class Shapes:
    tokens: int
    threads: int
    runs: int
    speeds: list[Speed]


def _command(case: str, task: Task, file: str) -> list[str]:
    if case.startswith(DIM):
        task = replace(task, settings=replace(task.settings, dim=int(case.removeprefix(DIM))))
    if case in SYNTHETIC:
        task = replace(task, min_count=1)
    start = python(f"import os; os.environ.update({HASWELL}); import w2vcli.__main__") if case == AVX2 else W2V
    return [*start, *(file if word == CORPUS else word for word in w2v(task)[len(W2V) :])]


def measure_shapes(
    choice: Choice, task: Task, cases: Sequence[str], runs: int, on_progress: OnProgress = ignore_progress
) -> Shapes:
    """Each case changes one thing of the corpus or the `task`. They take turns with the corpus as it is."""
    if AVX2 in cases and "+avx512f" not in cpu_features():
        log.info("This CPU has no AVX-512, so the case %s is left out.", AVX2)
        cases = [case for case in cases if case != AVX2]
    makers: dict[str, Callable[[Corpus], Corpus]] = {AS_GIVEN: lambda corpus: corpus, "short-lines": inputs.short_lines}
    makers |= {case: partial(inputs.zipf, words=words, exponent=power) for case, (words, power) in SYNTHETIC.items()}
    corpus = inputs.read_every_token(choice, on_progress)
    summaries: dict[str, list[dict]] = {case: [] for case in (AS_GIVEN, *cases)}
    turns = [case for n in range(runs) for case in alternate(list(summaries), n)]
    with inputs.scratch_folder() as folder:
        for case in summaries.keys() & makers.keys():
            inputs.write_plain(makers[case](corpus), folder / case)
        for done, case in enumerate(turns):
            on_progress(Progress("timing", done, len(turns), "runs"))
            try:
                timed = run(_command(case, task, case if case in makers else AS_GIVEN), folder, ours=True)
            except RunError as error:
                raise W2VError(f"`w2v train` failed in the case {case}, with {error}") from error
            summaries[case].append(json.loads(timed.output) | vars(timed))

    rates = {case: [one["pairs"] / one["training_seconds"] for one in own] for case, own in summaries.items()}
    speeds = [
        Speed(
            case,
            own[0]["words"],
            median(rates[case]),
            median_ratio(rates[case], rates[AS_GIVEN]),
            median(one["seconds"] for one in own),
            max(one["peak_bytes"] for one in own),
        )
        for case, own in summaries.items()
    ]
    return Shapes(corpus.tokens_read, task.threads, runs, speeds)
