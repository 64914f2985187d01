"""Writing a run's log as JSON lines: a start, a line for each slice, and an end."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from w2vcli.progress import log
from w2vcli.settings import LOG_VERSION
from w2vcli.training.trainer import Step, Trainer

LOOKS = 25  # times in a run that the watched cosines are taken, since each may have to compose every vector


class Journal:
    """A resumed run adds to the lines that are there. Readers drop those that it repeats."""

    def __init__(self, path: Path, trainer: Trainer, watch: Sequence[tuple[str, str]]) -> None:
        self.path, self.trainer, self.watch = path, trainer, watch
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
        vectors = self.trainer.model.vectors()
        return [{"a": a, "b": b, "cosine": vectors.similarity(a, b)} for a, b in self.watch]

    def _write(self, mode: str, **line: Any) -> None:
        try:
            with self.path.open(mode) as file:
                file.write(json.dumps(line) + "\n")
        except OSError as error:
            if not self._failed:
                log.warning("Can't write the log %s: %s. Training goes on.", self.path, error.strerror)
            self._failed = True

    def add(self, step: Step) -> None:
        state, looks = self.trainer.state, LOOKS * step.done // self.trainer.total
        cosines = self._cosines() if looks > self._looks else []
        self._looks = looks
        self._write("a", event="progress", **step._asdict(), pairs=state.pairs, seconds=state.seconds, cosines=cosines)

    def end(self) -> None:
        self._write("a", event="end", seconds=self.trainer.state.seconds, cosines=self._cosines())
