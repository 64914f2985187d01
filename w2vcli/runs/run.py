"""A whole run: check, read, train with checkpoints and a log, and write."""

import time
from collections.abc import Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from w2vcli.base.errors import SettingsError, W2VError
from w2vcli.base.files import PathLike, claim, is_stdout, remove
from w2vcli.base.machine import choose_threads
from w2vcli.base.options import flag
from w2vcli.base.progress import OnProgress, Progress, ignore_progress, log
from w2vcli.base.reading import EVENTS, Reading
from w2vcli.base.settings import Settings, require_share
from w2vcli.base.walking import GRAPH_SETTINGS, Walking
from w2vcli.corpus import Corpus, Source, count_corpus, file_names, read_corpus
from w2vcli.corpus.sources import is_paths
from w2vcli.runs.checkpoints import Checkpoint, fingerprint
from w2vcli.runs.earlier import open_earlier
from w2vcli.runs.inputs import Choice, choose_corpus
from w2vcli.runs.outputs import Outputs
from w2vcli.runs.signals import DeferredStop
from w2vcli.runs.summary import TrainedVectors, summarise
from w2vcli.runs.training_log import LogWriter
from w2vcli.training.further import inherit_reading, inherit_settings
from w2vcli.training.start import complete
from w2vcli.training.trainer import Trainer
from w2vcli.vectors.model import Model
from w2vcli.vectors.vectors import Vectors
from w2vcli.vectors.vocabulary import Vocabulary

if TYPE_CHECKING:
    from w2vcli.training.ray.cluster import Cluster

_TEXT_ONLY = (
    *EVENTS,
    "max_vocab",
    "max_tokens",
    "words_only",
    "drop_punctuation",
    "join_lines",
    "phrases",
    "use_phrases",
)


@dataclass(frozen=True)
class Job:
    """What the user asked for. `options` holds `graph` and the fields of `Reading`, `Walking` and `Settings`."""

    source: Source | None
    options: dict[str, Any]
    outputs: Outputs
    vocab: PathLike | None = None
    start_from: Path | Vectors | None = None
    threads: int | None = None
    resume: bool | None = False  # None takes up a checkpoint without being asked, for commands that have no --resume
    checkpoint_every: float | None = None
    watch: Sequence[tuple[str, str] | str] = ()
    ray: str | None = None
    workers: int | None = None
    on_progress: OnProgress = ignore_progress

    @property
    def how_to_resume(self) -> str:
        return "run the same command" + " with --resume" * (self.resume is not None)

    @property
    def is_graph(self) -> bool:
        if "graph" in self.options or self.source is None or is_paths(self.source):
            return bool(self.options.get("graph"))
        from w2vcli.corpus.graphs import is_graph

        return is_graph(self.source)

    def given(self, kind: type) -> dict[str, Any]:
        return {field.name: self.options[field.name] for field in fields(kind) if field.name in self.options}


def _check_graph_options(job: Job) -> None:
    if not job.is_graph:
        for name in job.given(Walking):
            raise SettingsError(f"{flag(name)} is for a list of edges. Add --graph.")
        return
    if job.source is None:
        raise SettingsError("Name the list of edges: w2v train EDGES --graph")
    for name in [*filter(job.options.get, _TEXT_ONLY), *["vocab"] * bool(job.vocab)]:
        remedy = "Name its columns with --source and --target." if name in EVENTS else f"Drop {flag(name)}."
        raise SettingsError(f"{flag(name)} is not for a graph, in which every node gets a vector. {remedy}")


def check_options(job: Job) -> None:
    _check_graph_options(job)
    if job.checkpoint_every is not None and not job.checkpoint_every >= 0:
        raise SettingsError(f"--checkpoint-every must be at least 0 seconds, not {job.checkpoint_every}.")
    if job.outputs.log and is_stdout(job.outputs.log):
        raise SettingsError("Standard output has the summary. Name a file for --log.")
    if job.watch and not job.outputs.log:
        raise SettingsError("--watch records its cosines in the log. Add --log FILE.")
    if job.options.get("freeze") and job.start_from is None:
        raise SettingsError("--freeze holds the rows of an earlier model still. Name one with --from.")
    if job.vocab and job.start_from is not None:
        raise SettingsError("--vocab fixes the words, and the model of --from brings its own. Give only one.")
    if job.source is None and job.start_from is not None:
        raise SettingsError("Name the text to go on with: w2v train NEW_CORPUS --from MODEL")
    require_share(Settings(sample=job.options.get("sample", 0)).sample)
    if job.workers is not None and not job.ray:
        raise SettingsError("--workers counts the machines of a --ray cluster. On one machine, use --threads.")


def _note_idle_options(job: Job, settings: Settings) -> None:
    reasons = {
        **dict.fromkeys(("min_n", "max_n", "buckets"), "without --subwords" * (not settings.subwords)),
        **dict.fromkeys(("window", "fixed_window"), "with --whole-line" * settings.whole_line),
        "min_count": "with --graph" * (job.is_graph and job.options.get("min_count") != 1),
        "retain": "without --from" * (job.start_from is None),
        "negative_exponent": "without negatives" * ((settings.hs or settings.softmax) and not settings.negative),
    }
    for name, reason in reasons.items():
        if reason and name in job.options:
            log.info("%s has no effect %s.", flag(name), reason)


def settle(job: Job, earlier: Model | None) -> tuple[Choice, Settings]:
    """Decide what to read, and how to train, before reading it."""
    reading, given = job.given(Reading), job.given(Settings)
    if "group" in reading and "window" not in given:
        given.setdefault("whole_line", "order" not in reading)  # a group with no order is a basket
    if job.is_graph:
        reading |= {"walking": Walking(**job.given(Walking)), "min_count": 1}
        given = given if earlier and earlier.reading.walking else GRAPH_SETTINGS | given
    settings = inherit_settings(earlier, given) if earlier else Settings(**given)
    choice = choose_corpus(job.source, job.vocab, inherit_reading(earlier, reading) if earlier else reading)
    return choice.suited_to(settings), settings


def _check_paths(job: Job, choice: Choice, settings: Settings) -> None:
    files = file_names(choice.source)
    named = choice.source if isinstance(choice.source, list | tuple) else [choice.source]
    inputs = [*files, *(named if files else ()), *choice.vocabulary_files]
    start = job.start_from if isinstance(job.start_from, Path) else None
    of_items = any((choice.reading.group, choice.reading.delimiter, settings.whole_line, job.is_graph))
    job.outputs.check_paths(settings, [*inputs, *filter(None, [start])], replaceable=start, needs_model=of_items)


def _follow(
    job: Job, trainer: Trainer, checkpoint: Checkpoint | None, stop: DeferredStop, log_writer: LogWriter | None
) -> None:
    """Train to the end, or until a signal is heard."""
    for result in trainer.slices():
        if log_writer:
            log_writer.add(result)
        job.on_progress(Progress("training", result.done, trainer.total, "tokens", result.loss, result.epoch))
        if checkpoint and stop.heard:
            log.warning("Stopping, and saving a checkpoint. Press Ctrl-C again to abandon it.")
            if checkpoint.save(trainer):
                log.warning("Saved %s. To go on, %s.", checkpoint.path, job.how_to_resume)
            stop.deliver()
        if checkpoint and checkpoint.is_due(trainer):
            checkpoint.save(trainer)
    if log_writer:
        log_writer.end()


def _train(job: Job, trainer: Trainer, checkpoint: Checkpoint | None, threads: int) -> Vectors:
    """A signal that comes when only the writing is left does not stop it, unless it is a second Ctrl-C."""
    logging = LogWriter(job.outputs.log, trainer, job.watch) if job.outputs.log else nullcontext()
    with logging as log_writer, DeferredStop(checkpoint is not None) as stop:
        _follow(job, trainer, checkpoint, stop, log_writer)
        try:
            if checkpoint:
                checkpoint.make_way()
            vectors = Vectors.of(trainer.model)
            job.outputs.write(trainer.model, vectors, threads)
        except (W2VError, OSError, MemoryError) as error:
            if checkpoint and not isinstance(error, BrokenPipeError) and checkpoint.save(trainer):
                log.warning("The trained model is in %s. To write it out, %s.", checkpoint.path, job.how_to_resume)
            raise
        if checkpoint:
            remove(checkpoint.path)
        return vectors


def _read(job: Job, choice: Choice, seed: int, known: Vocabulary | None, threads: int) -> Corpus:
    source, reading, near = choice.source, choice.reading, next(iter(job.outputs.files), None)
    shared: dict[str, Any] = {"threads": threads, "known": known, "spill_near": near, "on_progress": job.on_progress}
    if walking := reading.walking:
        from w2vcli.corpus.graphs import read_graph, walk_graph

        graph = read_graph(source, walking, reading, threads=threads, on_progress=job.on_progress)
        return walk_graph(graph, walking, seed=seed, files=file_names(source), **shared)
    keep_pending = bool(job.outputs.model or known)
    return read_corpus(source, reading, vocabulary=choice.vocabulary, keep_pending=keep_pending, **shared)


def count(job: Job) -> None:
    """Go no further than the vocabulary."""
    choice, settings = settle(job, None)
    _check_paths(job, choice, settings)
    counts = count_corpus(
        choice.source, choice.reading, threads=choose_threads(job.threads), on_progress=job.on_progress
    )
    job.outputs.prepare(replace(counts, vocabulary=choice.vocabulary or counts.vocabulary), settings)


def run(job: Job) -> TrainedVectors:
    began, outputs = time.perf_counter(), job.outputs
    check_options(job)
    threads = choose_threads(job.threads)
    with ExitStack() as stack:
        earlier = stack.enter_context(open_earlier(job.start_from, next(iter(outputs.files), None)))
        choice, settings = settle(job, earlier.outline if earlier else None)
        _note_idle_options(job, settings)
        _check_paths(job, choice, settings)

        checkpoint, files = None, outputs.files
        for path in files:
            stack.enter_context(claim(path))
        cluster = stack.enter_context(_connect(job, settings))
        if outputs.checkpoint:
            facts: dict[str, Any] = {"from": fingerprint(earlier) if earlier else None}
            if settings.reproducible:
                facts["workers"] = cluster and cluster.team.workers
            checkpoint = Checkpoint(outputs.checkpoint, outputs, job.checkpoint_every, facts)
            inherited = vars(settings).keys() - job.options.keys() if earlier else ()
            settings, reading = checkpoint.check_early(job.resume, settings, choice.reading, inherited)
            choice = replace(choice, reading=reading)
        elif job.resume or job.checkpoint_every is not None:
            raise SettingsError("A checkpoint is kept beside the output. Name an output file.")

        corpus = _read(job, choice, settings.seed, earlier.outline.vocabulary if earlier else None, threads)
        choice.check(corpus.digest)
        choice = replace(choice, reading=replace(choice.reading, use_phrases=corpus.phrases))
        settings = complete(settings, corpus.vocabulary.counts, None if earlier else corpus.tokens_kept)
        outputs.prepare(corpus, settings)
        resumed = checkpoint.load(corpus) if checkpoint else None
        trainer = Trainer(
            corpus,
            settings,
            choice.reading,
            threads=threads,
            earlier=earlier,
            resumed=resumed,
            cluster=cluster,
        )
        if trainer.state.turn:
            log.info("Resuming at %.0f%% of the run.", 100 * trainer.state.turn / trainer.schedule.turns)
        vectors = _train(job, trainer, checkpoint, threads)
    return TrainedVectors(vectors, summarise(corpus, trainer, outputs, time.perf_counter() - began))


def _connect(job: Job, settings: Settings) -> AbstractContextManager["Cluster | None"]:
    if not job.ray:
        return nullcontext()
    from w2vcli.training.ray.actors import connect

    return connect(job.ray, job.workers, settings)
