"""Searching the settings within a time budget. The only user of Optuna."""

import math
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from statistics import fmean
from typing import TYPE_CHECKING, Any

from w2vcli.base.errors import SettingsError, W2VError
from w2vcli.base.machine import choose_threads
from w2vcli.base.progress import Progress
from w2vcli.base.reading import Reading
from w2vcli.base.settings import MAX_WEIGHT_DECAY, Settings
from w2vcli.base.walking import Walking
from w2vcli.corpus import Corpus
from w2vcli.evaluation import Sets
from w2vcli.runs.held_out import SEARCH, UNSEEN, Measures, choose_task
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


def _space(base: Settings, walking: Walking | None, fixed: dict[str, Any]) -> dict[str, "BaseDistribution"]:
    """A range around each default that matters to this kind of model, and that the user did not fix."""
    from optuna.distributions import FloatDistribution as Floats
    from optuna.distributions import IntDistribution as Ints

    space: dict[str, BaseDistribution] = {
        "lr": Floats(base.lr / 4, base.lr * 3, log=True),
        "dim": Ints(32, 256, log=True),
    }
    if walking:  # more walks do more than more epochs would
        space["walks"] = Ints(math.ceil(walking.walks / 3), 4 * walking.walks, log=True)
        space |= dict.fromkeys("pq", Floats(0.25, 4, log=True))
    else:
        space["epochs"] = Ints(math.ceil(base.epochs / 3), 4 * base.epochs, log=True)
    if base.sample:
        space["sample"] = Floats(base.sample / 10, min(base.sample * 30, max(base.sample, 0.5)), log=True)
    if not base.whole_line:
        space["window"] = Ints(1, max(15, base.window), log=True)
    if base.negative:
        space |= {"negative": Ints(2, 20, log=True), "negative_exponent": Floats(-0.5, 1.0)}
    if base.weight_decay:
        space["weight_decay"] = Floats(base.weight_decay / 20, min(base.weight_decay * 4, MAX_WEIGHT_DECAY), log=True)
    return {name: values for name, values in space.items() if name not in fixed}


def _study(seed: int) -> "Study":
    try:
        import optuna
    except ImportError:
        raise W2VError("Tuning needs Optuna. Install the extra `tune`, or run: pip install optuna") from None
    level = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)  # it announces every study
    try:
        sampler = optuna.samplers.TPESampler(n_startup_trials=RANDOM_TRIALS, seed=seed % 2**32)
        return optuna.create_study(direction="maximize", sampler=sampler)
    finally:
        optuna.logging.set_verbosity(level)


def _rounded(value: float) -> Any:
    return value if isinstance(value, int) else float(f"{value:.2g}")


def _train(
    corpus: Corpus, settings: Settings, reading: Reading, threads: int, allowed: float, tick: Callable[[], None]
) -> Vectors | None:
    """None if, at its pace, training would take more than the seconds `allowed`."""
    trainer = Trainer(corpus, settings, reading, threads=threads)
    for result in trainer.slices():
        tick()
        if result.done == trainer.total:  # what follows is a verdict on the loss, which the scores replace
            break
        if trainer.state.seconds > allowed * max(result.done / trainer.total, GRACE):
            return None
    trainer.check_values()
    return Vectors.of(trainer.model)


def tune(job: Job, sets: Sets, labels: list[tuple[str, str]] | None, seconds: float) -> Tuning:
    """The defaults go first, and are always trained to the end. A trial that is too slow, or diverges, is given up."""
    if not 0 < seconds < math.inf:
        raise SettingsError(f"--seconds must be above 0, not {seconds}.")
    check_options(job)
    (choice, settings), threads = settle(job, None), choose_threads(job.threads)
    study, reading = _study(settings.seed), choice.reading
    corpus_for, held_out = choose_task(choice, sets, labels, settings.seed, threads, job.on_progress)
    began, corpus = time.monotonic(), corpus_for({})
    base = complete(settings, corpus.vocabulary.counts)

    def spent() -> float:
        return time.monotonic() - began

    def tick() -> None:
        job.on_progress(Progress("tuning", int(min(spent(), seconds)), math.ceil(seconds), "seconds"))

    vectors = _train(corpus, base, reading, threads, math.inf, tick)
    assert vectors is not None
    longest, best = max(LONGEST_TRIAL * seconds, 1.5 * spent()), fmean(held_out.score(vectors, SEARCH).values())
    scores = dict.fromkeys(("tuned", "defaults"), held_out.score(vectors, UNSEEN)) | held_out.baselines(vectors)
    space, defaults = _space(base, reading.walking, job.options), vars(base) | vars(reading.walking or base)
    study.enqueue_trial({name: defaults[name] for name in space})
    study.tell(study.ask(space), best)

    winner, trials = {}, 1
    while space and spent() < seconds:
        trial, vectors = study.ask(space), None
        options = {name: _rounded(value) for name, value in trial.params.items()}
        walks = {name: value for name, value in options.items() if not hasattr(base, name)}
        settings = replace(base, **{name: options[name] for name in options.keys() - walks.keys()})
        with suppress(W2VError):
            vectors = _train(corpus_for(walks), settings, reading, threads, min(longest, seconds - spent()), tick)
        merit = -math.inf if vectors is None else fmean(held_out.score(vectors, SEARCH).values())
        study.tell(trial, merit)
        trials += vectors is not None
        if vectors and merit > best:
            best, winner, scores["tuned"] = merit, options, held_out.score(vectors, UNSEEN)
    return Tuning(winner, scores, held_out.description, trials, spent())
