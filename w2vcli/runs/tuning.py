"""Searching the settings within a time budget. The only user of Optuna."""

import math
import time
from dataclasses import dataclass, replace
from statistics import fmean
from typing import TYPE_CHECKING, Any

from w2vcli.base.errors import SettingsError, W2VError
from w2vcli.base.machine import choose_threads
from w2vcli.base.progress import OnProgress, Progress
from w2vcli.base.settings import MAX_WEIGHT_DECAY, Settings
from w2vcli.evaluation import Sets
from w2vcli.runs.held_out import SEARCH, UNSEEN, Measures, Task, choose_task
from w2vcli.runs.run import Job, check_options, settle
from w2vcli.training.start import complete
from w2vcli.training.trainer import Trainer
from w2vcli.vectors.vectors import Vectors

if TYPE_CHECKING:
    from optuna import Study
    from optuna.distributions import BaseDistribution

RANDOM_TRIALS = 5  # before the sampler starts to follow the scores
LONGEST_TRIAL = 0.12  # of the budget, unless the defaults take longer
GRACE = 0.1  # of that, before a trial's length is judged by its pace


@dataclass(frozen=True)
class Tuning:
    """`scores` are on held-out data that the search never saw: for "tuned", "defaults" and each baseline."""

    options: dict[str, Any]  # for `train`, beside those that were given. Empty if the defaults won
    scores: dict[str, Measures]
    held_out: str
    trials: int  # that were trained to the end
    seconds: float


def _space(base: Settings, fixed: dict[str, Any]) -> dict[str, "BaseDistribution"]:
    """A range around each default that matters to this kind of model, and that the user did not fix."""
    from optuna.distributions import FloatDistribution as Floats
    from optuna.distributions import IntDistribution as Ints

    space: dict[str, BaseDistribution] = {
        "epochs": Ints(math.ceil(base.epochs / 3), 4 * base.epochs, log=True),
        "lr": Floats(base.lr / 4, base.lr * 3, log=True),
        "dim": Ints(32, 256, log=True),
    }
    if base.sample:
        space["sample"] = Floats(base.sample / 10, min(base.sample * 30, max(base.sample, 0.5)), log=True)
    if not base.whole_line:
        space["window"] = Ints(1, max(15, base.window), log=True)
    if base.negative:
        space |= {"negative": Ints(2, 20, log=True), "negative_exponent": Floats(-0.5, 1.0)}
    if base.weight_decay:
        space["weight_decay"] = Floats(base.weight_decay / 20, min(base.weight_decay * 4, MAX_WEIGHT_DECAY), log=True)
    return {name: values for name, values in space.items() if name not in fixed}


def _require_optuna() -> None:
    try:
        import optuna  # noqa: F401
    except ImportError:
        raise W2VError("Tuning needs Optuna. Install the extra `tune`, or run: pip install optuna") from None


def _study(seed: int) -> "Study":
    import optuna

    level = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)  # it announces every study
    try:
        sampler = optuna.samplers.TPESampler(n_startup_trials=RANDOM_TRIALS, seed=seed % 2**32)
        return optuna.create_study(direction="maximize", sampler=sampler)
    finally:
        optuna.logging.set_verbosity(level)


def tune(job: Job, sets: Sets, seconds: float) -> Tuning:
    """The input is read once, and every trial trains on its word ids."""
    if not 0 < seconds < math.inf:
        raise SettingsError(f"--seconds must be above 0, not {seconds}.")
    _require_optuna()
    check_options(job)
    (choice, settings), threads = settle(job, None), choose_threads(job.threads)
    task = choose_task(choice, sets, threads, job.on_progress)
    return _search(task, settings, job.options, seconds, threads, job.on_progress)


def _search(
    task: Task, settings: Settings, fixed: dict[str, Any], seconds: float, threads: int, on_progress: OnProgress
) -> Tuning:
    """The defaults go first, and are always trained to the end. A trial that is too slow, or diverges, is given up."""
    from optuna.trial import TrialState

    began, base = time.monotonic(), complete(settings, task.corpus.vocabulary.counts)
    space, study = _space(base, fixed), _study(base.seed)

    def train(options: dict[str, Any], allowed: float) -> Vectors | None:
        trainer = Trainer(task.corpus, replace(base, **options), task.reading, threads=threads)
        for result in trainer.slices():
            on_progress(Progress("tuning", int(min(time.monotonic() - began, seconds)), math.ceil(seconds), "seconds"))
            if trainer.state.seconds > allowed * max(result.done / trainer.total, GRACE):
                return None
            if result.done == trainer.total:  # what follows is a verdict on the loss, which the scores replace
                trainer.check_values()
                return Vectors.of(trainer.model)
        return None

    longest, scores, trials = LONGEST_TRIAL * seconds, {}, 0
    best, winner = -math.inf, {}
    study.enqueue_trial({name: getattr(base, name) for name in space})
    while not trials or (space and time.monotonic() - began < seconds):
        trial = study.ask(space)
        options = {name: _rounded(value) for name, value in trial.params.items()} if trials else {}
        spent = time.monotonic() - began
        try:
            vectors = train(options, min(longest, seconds - spent) if trials else math.inf)
        except W2VError:
            if not trials:
                raise
            vectors = None
        if vectors is None:
            study.tell(trial, state=TrialState.PRUNED)
            continue
        if not trials:
            longest = max(longest, 1.5 * (time.monotonic() - began - spent))
        study.tell(trial, merit := fmean(task.score(vectors, SEARCH).values()))
        trials += 1
        if merit > best:
            best, winner, scores["tuned"] = merit, options, task.score(vectors, UNSEEN)
            scores.setdefault("defaults", scores["tuned"])
    return Tuning(winner, scores | task.baselines(), task.description, trials, time.monotonic() - began)


def _rounded(value: float) -> float:
    return value if isinstance(value, int) else float(f"{value:.2g}")
