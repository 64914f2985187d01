"""Scoring vectors on held-out items of sessions, beside what plain counting achieves."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from w2vcli.base.machine import choose_threads
from w2vcli.base.progress import OnProgress, Progress, log
from w2vcli.base.reading import EVENTS, Reading
from w2vcli.corpus import Corpus, Source, file_names, read_corpus
from w2vcli.corpus.reader import recounted
from w2vcli.corpus.tables import table_columns
from w2vcli.evaluation.sessions import SessionScore, hold_out, score_baselines, score_vectors
from w2vcli.training.trainer import Trainer
from w2vcli.vectors.model import Model
from w2vcli.vectors.vectors import Vectors


@dataclass(frozen=True)
class SessionReport:
    sessions: int  # that were asked about
    top: int
    retrained: bool  # without the answers, which the model had seen
    scores: list[SessionScore]


def _reading_for(source: Source, model: Model, given: dict[str, Any]) -> Reading:
    """As in training. The model's columns apply if these sessions are in a table too, and none is named."""
    old, files = model.reading, file_names(source)
    options: dict[str, Any] = {"min_count": old.min_count, "max_vocab": old.max_vocab, "join_lines": False}
    options |= old.changed_by(given)
    if old.column is not None and "column" not in given:
        is_table = old.column.isdigit() or table_columns(files[0], old) if files else hasattr(source, "columns")
        if is_table:
            return Reading(**{name: getattr(old, name) for name in EVENTS} | options)
    return Reading(**options)


def _has_seen(model: Model, sessions: Corpus) -> bool:
    """Whether the model was trained on just these sessions, to their ends."""
    counts = dict(zip(sessions.vocabulary.words, sessions.vocabulary.counts.tolist(), strict=True))
    return np.array_equal([counts.get(word, -1) for word in model.vocabulary.words], model.vocabulary.counts)


def train_like(model: Model, corpus: Corpus, threads: int, on_progress: OnProgress) -> Vectors:
    """Start afresh with a model's settings."""
    trainer = Trainer(corpus, replace(model.settings, freeze=False), model.reading, threads=threads)
    for result in trainer.slices():
        on_progress(Progress("training", result.done, trainer.total, "tokens", result.loss, result.epoch))
    return Vectors.of(trainer.model)


def report_on_sessions(
    vectors: Vectors,
    sessions: Source,
    given: dict[str, Any],
    trained_on: Source | None,
    top: int,
    threads: int | None,
    on_progress: OnProgress,
) -> SessionReport:
    """`given` holds the fields of `Reading` that are not to be as in training."""
    model, threads = vectors.as_model(), choose_threads(threads)
    reading = _reading_for(sessions, model, given)
    whole = read_corpus(sessions, replace(reading, min_count=1, max_vocab=None), threads=threads)
    tokens, questions = hold_out(whole.vocabulary.words, whole.tokens)
    retrained = _has_seen(model, whole)
    if trained_on is None or retrained:
        known = recounted(whole, tokens, reading)
    else:
        known = read_corpus(trained_on, _reading_for(trained_on, model, given), threads=threads)
    if retrained:
        log.info("The model has seen the items to be predicted. Scoring one with its settings that has not.")
        vectors = train_like(model, known, threads, on_progress)
    elif trained_on is None and model.vocabulary.counts.sum() > 1.1 * whole.tokens_read:
        log.info("The baselines know only these sessions, and the model more. To be fair to them, add --trained-on.")
    if not vectors.can_recommend:
        log.info("These vectors have no output vectors, so they rank by cosine, which is much worse than a model.")
    scores = score_vectors(vectors, questions, top, threads)
    scores += score_baselines(known.vocabulary, known.tokens, questions, top, threads)
    return SessionReport(len(questions), top, retrained, sorted(scores, key=lambda score: score.recent))
