"""w2v beside other trainers: the same text and settings, in whole processes that take turns."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import median

from w2vcli.base.errors import W2VError
from w2vcli.base.progress import OnProgress, Progress, ignore_progress, log
from w2vcli.base.settings import Settings
from w2vcli.bench import inputs, quality
from w2vcli.bench.processes import Run, RunError, alternate, median_ratio, python, run
from w2vcli.bench.quality import Score
from w2vcli.bench.trainers import CORPUS, GENSIM, US, VECTORS, Command, Task, Unsupported, find_peers, w2v
from w2vcli.evaluation import Scores, Sets, evaluate
from w2vcli.runs.inputs import Choice
from w2vcli.vectors.vectors import read_vectors


@dataclass(frozen=True)
class Result:
    mode: str
    trainer: str
    seconds: float  # the median
    each_seconds: list[float]
    ratio: float  # the median over the rounds of its time ÷ ours
    peak_bytes: int
    scores: dict[str, Score]


@dataclass(frozen=True)
class Absence:
    mode: str
    trainer: str
    failed: bool  # or else it does not have the mode
    reason: str


@dataclass(frozen=True)
class Race:
    tokens: int
    threads: int
    runs: int
    settings: dict[str, Settings]  # by mode
    results: list[Result]
    absent: list[Absence]


@dataclass
class Laps:
    """The runs of one trainer on one task."""

    runs: list[Run] = field(default_factory=list)
    scores: list[Scores] = field(default_factory=list)

    def add(self, command: Sequence[str], dim: int, folder: Path, sets: Sets, ours: bool) -> None:
        """Run a trainer and score it. A run counts only if it wrote vectors of the size asked for."""
        timed = run(command, folder, ours)
        if not (folder / VECTORS).exists():
            raise RunError("it wrote no vectors" + f": {timed.output:.200}" * bool(timed.output))
        try:
            vectors = read_vectors(folder / VECTORS)
            scores = evaluate(vectors, sets)
        except W2VError as error:
            raise RunError(f"its vectors can't be used: {error}") from error
        if vectors.dim != dim:
            raise RunError(f"it wrote {vectors.dim} dimensions, not {dim}")
        self.runs.append(timed)
        self.scores.append(scores)

    @property
    def seconds(self) -> list[float]:
        return [timed.seconds for timed in self.runs]

    @property
    def peak_bytes(self) -> int:
        return max(timed.peak_bytes for timed in self.runs)


def warm_gensim(peers: Collection[str], folder: Path) -> None:
    """Its first import reads hundreds of files from the disk, which should not count against it."""
    if GENSIM in peers:
        with suppress(RunError):  # its first real run reports that
            run(python("import gensim"), folder)


def race(
    choice: Choice,
    modes: Mapping[str, Settings],
    *,
    programs: Mapping[str, str],
    without: Collection[str],
    runs: int,
    threads: int,
    on_progress: OnProgress = ignore_progress,
) -> Race:
    """Round n has the seed n. A peer that fails is dropped from that mode, and the others go on."""
    with inputs.scratch_folder() as folder:
        trainers: dict[str, Command] = {US: w2v, **find_peers(programs, without, folder)}
        sets, corpus = quality.standard_sets(), inputs.read_every_token(choice, on_progress)
        inputs.write_plain(corpus, folder / CORPUS)
        tokens = corpus.tokens_read
        del corpus
        warm_gensim(trainers, folder)

        laps, absent = {(mode, name): Laps() for mode in modes for name in trainers}, []
        turns = [(mode, name, n) for mode in modes for n in range(runs) for name in alternate(list(trainers), n)]
        for done, (mode, name, n) in enumerate(turns):
            if (mode, name) not in laps:
                continue
            on_progress(Progress("timing", done, len(turns), "runs"))
            task = Task(replace(modes[mode], seed=n + 1), choice.reading.min_count, threads)
            try:
                laps[mode, name].add(trainers[name](task), task.settings.dim, folder, sets, name == US)
                log.info("%s, %s, run %d: %.2f s", mode, name, n + 1, laps[mode, name].seconds[-1])
            except (RunError, Unsupported) as error:
                if name == US:
                    raise W2VError(f"`w2v train` failed in the mode {mode}, with {error}") from error
                absent.append(Absence(mode, name, isinstance(error, RunError), str(error)))
                del laps[mode, name]

    def result(mode: str, name: str, own: Laps) -> Result:
        ratio = median_ratio(own.seconds, laps[mode, US].seconds)
        return Result(
            mode, name, median(own.seconds), own.seconds, ratio, own.peak_bytes, quality.summarise(own.scores)
        )

    return Race(tokens, threads, runs, dict(modes), [result(*key, own) for key, own in laps.items()], absent)
