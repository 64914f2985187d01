"""The one training loop: a schedule of slices, an engine that trains them, and the state between them."""

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from w2vcli.base.errors import W2VError
from w2vcli.base.machine import choose_threads
from w2vcli.base.progress import log
from w2vcli.base.reading import Reading
from w2vcli.base.settings import CLASSIC, Settings
from w2vcli.corpus import LINE_END, Corpus
from w2vcli.training import constants, start
from w2vcli.training.algorithm import Algorithm, Evidence, Given
from w2vcli.training.cpu import tuning
from w2vcli.training.cpu.engines import NOTHING, REPLICAS, Engine, Hogwild, Replicas
from w2vcli.training.further import Inheritance
from w2vcli.training.schedule import Schedule
from w2vcli.vectors.model import Model, ModelStream

if TYPE_CHECKING:
    from w2vcli.training.ray.cluster import Cluster

DIVERGED_LOSS = 3  # times an untrained model's. A model from other text may start worse, and is allowed its square
FEWEST_PREDICTIONS = 100  # for a verdict on the loss. A few can all be wrong in a sound model
DIVERGED_VALUE = 1e4
IDLE_LOSS = 0.999  # of the loss that the words' frequencies alone give. A run that ends above it has learnt nothing
FEWEST_PAIRS = 500  # for the average word, under which that is the likely cause


@dataclass
class State:
    """How far a run has come. With the model, this is all that a checkpoint needs."""

    block: int
    streams: int
    turn: int = 0
    totals: list[list[float]] = field(default_factory=list)  # by epoch: summed loss, predictions and pairs
    seconds: float = 0.0
    gathered: bool = False  # see `Schedule`. A checkpoint that doesn't say is of version 1

    @property
    def pairs(self) -> int:
        return int(sum(pairs for *_, pairs in self.totals))

    @property
    def losses(self) -> list[float]:
        return [loss / max(predictions, 1) for loss, predictions, _ in self.totals]


class SliceResult(NamedTuple):
    """What one slice did."""

    epoch: int  # from 1
    done: int  # tokens, over all epochs
    loss: float | None  # the mean, if the slice had any pairs
    rate: float


class Trainer:
    """Sets up a run. `slices()` trains it, and between slices `model` and `state` are whole.

    `earlier` is a model to go on from, and `resumed` a checkpoint of this same run. `simulated_threads` take turns
    on the real ones, to show how a larger machine would train. With a `cluster`, its workers train.
    """

    def __init__(
        self,
        corpus: Corpus,
        settings: Settings,
        reading: Reading,
        *,
        threads: int | None = None,
        simulated_threads: int | None = None,
        earlier: ModelStream | None = None,
        resumed: tuple[ModelStream, State] | None = None,
        cluster: "Cluster | None" = None,
    ) -> None:
        vocabulary, tokens = corpus.vocabulary, corpus.tokens
        _require_pairs(corpus)
        self.settings = settings = start.complete(settings, vocabulary.counts, None if earlier else corpus.tokens_kept)
        self._inheritance = inheritance = Inheritance(earlier, vocabulary, settings) if earlier else None
        in_corpus = vocabulary.counts * (corpus.tokens_kept / vocabulary.counts.sum())  # --vocab may be of other text
        evidence = inheritance.evidence() if inheritance else Evidence.of_new_model(in_corpus)
        before = resumed[0] if resumed else earlier
        subwords = before.outline.subwords if before else None
        given = Given(buckets=subwords.buckets if subwords else None)
        self.algorithm = algorithm = Algorithm(vocabulary, settings, evidence, given)
        algorithm.shape.require_room()
        most = tuning.most_threads(algorithm, len(tokens))
        self.threads = threads = min(threads or choose_threads(None), most)
        if cluster:
            block, streams = cluster.layout(algorithm, len(tokens))
        else:
            slots = REPLICAS if settings.reproducible else min(simulated_threads or threads, most)
            streams = 1 if settings.shuffle or slots == 1 else max(slots, constants.FEWEST_STREAMS)
            block = tuning.block_size(algorithm, len(tokens), slots, settings.reproducible)
        self.state = state = resumed[1] if resumed else State(block, streams, gathered=True)
        self.schedule = schedule = Schedule(settings, len(tokens), state.block, state.streams, state.gathered)
        self.total = corpus.tokens_kept * settings.epochs
        on_rarest_words = algorithm.most_decisions * math.log(2)
        untrained = max(algorithm.first_loss, on_rarest_words)
        self._worst_loss = untrained * DIVERGED_LOSS ** (2 if earlier else 1)

        self.engine: Engine
        self._cluster = cluster
        if cluster:
            cluster.set_up(algorithm, corpus, schedule, state.turn)
            self.engine, self.threads = cluster, cluster.plan.workers * cluster.threads
        else:
            self.engine = (Replicas if settings.reproducible else Hogwild)(algorithm, tokens, schedule, threads, slots)
            self.engine.train(NOTHING)  # compiles or loads the kernels now, while there is nothing to lose
        self._model = model = start.view_model(self.engine.matrix, vocabulary, algorithm, reading)
        if resumed:
            for matrix, first, rows in resumed[0].blocks():
                model.matrices[matrix][first : first + len(rows)] = rows
            saved = resumed[0].outline
            self._model = replace(model, held_center=saved.held_center, subtracts_mean=saved.subtracts_mean)
        else:
            start.randomise(self.engine.matrix, algorithm.shape, settings, threads)
            if inheritance:
                inheritance.carry_over(model, algorithm)
                if settings.freeze and (old := inheritance.earlier.outline).settings.center:
                    center = inheritance.held_center(model)
                    self._model = replace(model, held_center=center, subtracts_mean=old.subtracts_mean)
        if inheritance:
            self._model = replace(self._model, assumed_counts=inheritance.assumed_counts)

    @property
    def model(self) -> Model:
        """A cluster has to gather it first, so ask only when it is needed."""
        if self._cluster:
            self._cluster.gather()
        return self._model

    def slices(self) -> Iterator[SliceResult]:
        state, schedule = self.state, self.schedule
        warn, lately = self.settings.softmax, np.zeros(3)
        for turns in (schedule.strides if self._cluster else schedule.slices)(state.turn, self.engine.slice_turns):
            began = time.perf_counter()
            totals = self.engine.train(turns)
            seconds = time.perf_counter() - began
            loss = float(totals[0] / totals[1]) if totals[1] else None
            if loss is not None and totals[1] >= FEWEST_PREDICTIONS and not loss < self._worst_loss:
                raise self._diverged(f"the loss rose from {self.algorithm.first_loss:.1f} to {loss:.1f}")
            if turns.epoch == len(state.totals):
                state.totals.append([0.0, 0.0, 0.0])
            state.totals[-1] = (totals + state.totals[-1]).tolist()
            state.turn, state.seconds = turns.end, state.seconds + seconds
            lately += totals * (turns.end > 0.9 * schedule.turns)
            if warn:
                left = seconds * (schedule.turns - turns.end) / len(turns.blocks)
                log.info(_SOFTMAX_WARNING, f"{self.algorithm.shape.words:,}", show_duration(left))
                warn = False
            if self._inheritance and state.turn == schedule.turns:
                try:
                    self._inheritance.take_back(self.model, self.algorithm)
                except W2VError as error:  # the run is still worth having
                    log.warning("The old rows moved further than they should, as --from can't be read again. %s", error)
            self.check_values(rows=64)
            yield SliceResult(turns.epoch + 1, self.total * turns.end // schedule.turns, loss, float(turns.rates[-1]))
        if not state.pairs:
            if not self.settings.classic:
                raise W2VError(_NO_PAIRS)
            log.warning(_NO_PAIRS)  # C's subsampling does this to any toy corpus, and C goes on to write the vectors
        self.check_values()
        if lately[1] >= FEWEST_PREDICTIONS and lately[0] / lately[1] > IDLE_LOSS * self.algorithm.frequency_loss():
            log.warning(_LEARNT_NOTHING, lately[0] / lately[1], self._why_idle())

    def _why_idle(self) -> str:
        pairs = self.state.pairs / self.algorithm.shape.words
        if self.settings.lr < CLASSIC["lr"] / 10:
            return f"The rate, {self.settings.lr:g}, is too low. Raise --lr."
        if pairs < FEWEST_PAIRS:
            return f"A word got only {pairs:,.0f} pairs. Use more text or longer lines, or raise --epochs."
        return "The words of a line tell nothing of each other. Check that each line is a sentence, a basket or a walk."

    def check_values(self, rows: int | None = None) -> None:
        """Refuse a model with huge or missing numbers. The first `rows`, the hottest, are enough for an early sign."""
        if self._cluster and not rows:
            self._cluster.gather()
        matrix = self.engine.matrix[: self.algorithm.shape.rows][:rows]
        if not -DIVERGED_VALUE < matrix.min() <= matrix.max() < DIVERGED_VALUE:
            raise self._diverged("the vectors grew without bound")

    def _diverged(self, sign: str) -> W2VError:
        return W2VError(f"Training diverged at the rate {self.settings.lr:g}: {sign}. Lower --lr. Nothing was written.")


_NO_PAIRS = "Subsampling left no pair of words, so nothing was trained. Use --sample 0, or more text."
_LEARNT_NOTHING = "These vectors have learnt almost nothing: word frequencies alone would give their loss, %.3f. %s"
_SOFTMAX_WARNING = "Full softmax scores all %s words for every pair, and will take about %s. --hs is far quicker."


def show_duration(seconds: float) -> str:
    for unit, size in (("days", 86400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:,.1f} {unit}"
    return f"{seconds:.1f} seconds"


def _require_pairs(corpus: Corpus) -> None:
    if np.count_nonzero(corpus.vocabulary.counts) < 2:
        raise W2VError(
            f"Only one word, {corpus.vocabulary.words[0]!r}, is in the vocabulary, so nothing would be trained. "
            "Lower --min-count, or use more varied text."
        )
    if len(corpus.tokens) == 2 * corpus.tokens_kept and corpus.tokens[1] == LINE_END:
        raise W2VError(
            "No line has two words of the vocabulary, so nothing would be trained. Put a sentence or a basket on each "
            "line, with spaces between its words, or name their --delimiter."
        )
