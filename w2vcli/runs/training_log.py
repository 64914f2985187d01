"""Writing a run's log as JSON lines: a start, a line for each slice, and an end."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from queue import SimpleQueue
from threading import Thread
from typing import Any, Self

from w2vcli.base.files import is_stream, open_stream
from w2vcli.base.progress import log
from w2vcli.base.settings import LOG_VERSION
from w2vcli.training.trainer import SliceResult, Trainer
from w2vcli.vectors.spelling import split_pair
from w2vcli.vectors.vectors import Vectors

LOOKS = 25  # times in a run that the watched cosines are taken, since each may have to compose every vector
PATIENCE = 2.0  # seconds that a run waits for its log's reader, where a signal could not end the wait


class LogWriter:
    """A resumed run adds to the lines that are there. Readers drop those that it repeats.

    A thread of its own opens the log and writes it, so that a pipe that nobody reads stops neither training nor a
    checkpoint. Leaving a `with` waits for the last line to be taken.
    """

    def __init__(self, path: Path, trainer: Trainer, watch: Sequence[tuple[str, str] | str]) -> None:
        self.path, self.trainer = path, trainer
        words = trainer.model.vocabulary.words
        self.watch = [split_pair(pair, words, "--watch") if isinstance(pair, str) else pair for pair in watch]
        self._looks = 0
        self._lines: SimpleQueue[bytes] = SimpleQueue()
        cosines = self._cosines()  # an unknown word is refused before the old log is lost
        old = path.read_bytes() if trainer.state.turn and path.is_file() and not is_stream(path) else b""
        if old:
            with path.open("r+b") as file:
                file.truncate(old.rfind(b"\n") + 1)  # a kill may have cut the last line short
        else:
            sizes = {"words": len(trainer.model.vocabulary), "total": trainer.total, "epochs": trainer.settings.epochs}
            settings = asdict(trainer.settings)
            self._write(event="start", version=LOG_VERSION, **sizes, settings=settings, cosines=cosines)
        self._thread = Thread(target=self._drain, args=["ab" if old else "wb"], name="w2v log", daemon=True)
        self._thread.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        self._lines.put(b"")
        self._thread.join(PATIENCE)
        if self._thread.is_alive() and not failure:
            log.info("Waiting for a program to read the log %s.", self.path)
            self._thread.join()

    def _cosines(self) -> list[dict[str, Any]]:
        if not self.watch:
            return []
        vectors = Vectors.of(self.trainer.model)
        return [{"a": a, "b": b, "cosine": vectors.similarity(a, b)} for a, b in self.watch]

    def _write(self, **line: Any) -> None:
        self._lines.put(json.dumps(line).encode() + b"\n")

    def _drain(self, mode: str) -> None:
        """Write lines until an empty one comes."""
        try:
            with open_stream(self.path) if is_stream(self.path) else self.path.open(mode) as file:
                for line in iter(self._lines.get, b""):
                    file.write(line)
                    file.flush()
        except OSError as error:
            log.warning("Can't write the log %s: %s. Training goes on.", self.path, error.strerror)

    def add(self, result: SliceResult) -> None:
        state, looks = self.trainer.state, LOOKS * result.done // self.trainer.total
        cosines = self._cosines() if looks > self._looks else []
        self._looks = looks
        self._write(event="progress", **result._asdict(), pairs=state.pairs, seconds=state.seconds, cosines=cosines)

    def end(self) -> None:
        self._write(event="end", seconds=self.trainer.state.seconds, cosines=self._cosines())
        self._lines.put(b"")
        self._thread.join(PATIENCE)
