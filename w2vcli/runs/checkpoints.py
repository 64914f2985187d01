"""Saving a run between slices, every few minutes and when asked to stop, and taking it up again."""

import time
from collections.abc import Container
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import xxhash

from w2vcli.base.errors import W2VError
from w2vcli.base.files import free_space, remove
from w2vcli.base.options import flag
from w2vcli.base.progress import log
from w2vcli.base.reading import Reading
from w2vcli.base.settings import DEFAULT_CHECKPOINT_SECONDS, Settings
from w2vcli.corpus import Corpus
from w2vcli.runs.outputs import Outputs
from w2vcli.training.trainer import State, Trainer
from w2vcli.vectors.formats.model import read_header, stream_model, write_model
from w2vcli.vectors.formats.rows import write_rows
from w2vcli.vectors.model import INPUTS, ModelStream

Options = TypeVar("Options", Settings, Reading)

SAVING_SHARE = 0.015  # by default, a large model is saved less often, so that saving takes at most this much of a run
ASSUMED_SPEED = 300e6  # bytes a second, until a save has been timed


def fingerprint(model: ModelStream) -> str:
    digest = xxhash.xxh3_64()
    for matrix, _, rows in model.blocks():
        if matrix != INPUTS:
            break
        write_rows(digest.update, rows)
    return f"the model {digest.hexdigest()}"


def _filled(options: Options, saved: Options, inherited: Container[str] = ()) -> Options:
    left_open = [name for name, value in vars(options).items() if value is None or name in inherited]
    left_open = [name for name in left_open if name != "walking"]
    return replace(options, **{name: getattr(saved, name) for name in left_open})


def _flat(settings: Settings, reading: Reading) -> dict[str, Any]:
    options = asdict(settings) | asdict(reading)
    walking = options.pop("walking")
    return options | {"graph": bool(walking)} | (walking or {})


class Checkpoint:
    """The checkpoint beside one output. `facts` are what else, besides settings and text, decides the result."""

    def __init__(self, path: Path, outputs: Outputs, every: float | None, facts: dict[str, Any]) -> None:
        self.path, self.outputs, self.every, self.facts = path, outputs, every, facts
        self._digest = ""
        self._saved_at = time.monotonic()
        self._save_seconds: float | None = None

    def _refuse(self, change: str) -> W2VError:
        return W2VError(f"Can't resume from {self.path}: {change}. Run the same command, or delete it to start afresh.")

    def _compare(self, before: dict[str, Any], now: dict[str, Any]) -> None:
        changes = [
            f"{flag(name)} was {before.get(name)} and is now {now[name]}"
            for name in now
            if before.get(name) != now[name]
        ]
        if changes:
            raise self._refuse("; ".join(changes))

    def check_early(
        self, resume: bool | None, settings: Settings, reading: Reading, inherited: Container[str]
    ) -> tuple[Settings, Reading]:
        """Refuse what can be refused before the corpus is read.

        Options that were left open, or `inherited` from the model of --from, are the checkpoint's.
        """
        if not self.path.exists():
            if resume:
                log.info("There is no checkpoint at %s, so this run starts afresh.", self.path)
            return settings, reading
        if resume is False:
            raise W2VError(
                f"{self.path} holds an unfinished run. Add --resume to go on with it, or delete it to start afresh."
            )
        header = read_header(self.path)
        if not header.run:
            raise self._refuse("it is a finished model, not a checkpoint")
        settings, reading = _filled(settings, header.settings, inherited), _filled(reading, header.reading)
        facts = header.run["facts"]
        if isinstance(facts.get("workers"), str):  # version 1 has "2 (of 8 lanes)"
            facts["workers"] = int(facts["workers"].split()[0])
        self._compare(_flat(header.settings, header.reading) | facts, _flat(settings, reading) | self.facts)
        return settings, reading

    def load(self, corpus: Corpus) -> tuple[ModelStream, State] | None:
        """The saved run, if there is one."""
        self._digest = corpus.digest
        if not self.path.exists():
            return None
        model, run = stream_model(self.path)
        assert run is not None
        old, new = model.outline.vocabulary, corpus.vocabulary
        if run["digest"] != corpus.digest:
            raise self._refuse("the corpus has changed")
        if old.words != new.words or not np.array_equal(old.counts, new.counts):
            raise self._refuse("the vocabulary, from --vocab or --from, has changed")
        return model, State(**run["state"])

    def is_due(self, trainer: Trainer) -> bool:
        shape = trainer.algorithm.shape
        cost = self._save_seconds or shape.rows * shape.dim * 4 / ASSUMED_SPEED
        every = max(DEFAULT_CHECKPOINT_SECONDS, cost / SAVING_SHARE) if self.every is None else self.every
        return time.monotonic() - self._saved_at >= every

    def save(self, trainer: Trainer) -> bool:
        """A failure is reported, and loses neither the run nor the last checkpoint."""
        began = time.monotonic()
        trainer.check_values()
        run = {"state": asdict(trainer.state), "digest": self._digest, "facts": self.facts}
        try:
            write_model(trainer.model, self.path, run, like=self.outputs.files)
        except W2VError as error:
            log.warning("No checkpoint was saved. %s", error)
            return False
        finally:
            self._saved_at = time.monotonic()
            self._save_seconds = self._saved_at - began
        return True

    def make_way(self) -> None:
        """Once training is over, a checkpoint must not take the room that the result needs."""
        if self.path.exists() and self.outputs.room_needed(self.path) > free_space(self.path):
            remove(self.path)
