"""Writing a run's log as JSON lines: a start, a line for each slice, and an end."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from w2vcli.base.progress import log
from w2vcli.base.settings import LOG_VERSION
from w2vcli.training.trainer import SliceResult, Trainer
from w2vcli.vectors.spelling import split_pair
from w2vcli.vectors.vectors import Vectors

LOOKS = 25  # times in a run that the watched cosines are taken, since each may have to compose every vector


class LogWriter:
    """A resumed run adds to the lines that are there. Readers drop those that it repeats."""

    def __init__(self, path: Path, trainer: Trainer, watch: Sequence[tuple[str, str] | str]) -> None:
        self.path, self.trainer = path, trainer
        words = trainer.model.vocabulary.words
        self.watch = [split_pair(pair, words, "--watch") if isinstance(pair, str) else pair for pair in watch]
        self._looks, self._failed = 0, False
        cosines = self._cosines()  # an unknown word is refused before the old log is lost
        if trainer.state.turn and path.is_file() and (old := path.read_bytes()):
            with path.open("r+b") as file:
                file.truncate(old.rfind(b"\n") + 1)  # a kill may have cut the last line short
        else:
            sizes = {"words": len(trainer.model.vocabulary), "total": trainer.total, "epochs": trainer.settings.epochs}
            settings = asdict(trainer.settings)
            self._write("w", event="start", version=LOG_VERSION, **sizes, settings=settings, cosines=cosines)

    def _cosines(self) -> list[dict[str, Any]]:
        if not self.watch:
            return []
        vectors = Vectors.of(self.trainer.model)
        return [{"a": a, "b": b, "cosine": vectors.similarity(a, b)} for a, b in self.watch]

    def _write(self, mode: str, **line: Any) -> None:
        try:
            with self.path.open(mode) as file:
                file.write(json.dumps(line) + "\n")
        except OSError as error:
            if not self._failed:
                log.warning("Can't write the log %s: %s. Training goes on.", self.path, error.strerror)
            self._failed = True

    def add(self, result: SliceResult) -> None:
        state, looks = self.trainer.state, LOOKS * result.done // self.trainer.total
        cosines = self._cosines() if looks > self._looks else []
        self._looks = looks
        self._write(
            "a", event="progress", **result._asdict(), pairs=state.pairs, seconds=state.seconds, cosines=cosines
        )

    def end(self) -> None:
        self._write("a", event="end", seconds=self.trainer.state.seconds, cosines=self._cosines())
