"""The files that a run writes: checked before it starts, and written when it ends."""

import os
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path

from w2vcli.base.errors import SettingsError, W2VError
from w2vcli.base.files import (
    PathLike,
    check_output,
    disk_of,
    free_space,
    is_stdout,
    is_stream,
    keeping_old,
    numbered_name,
    stand_in,
)
from w2vcli.base.machine import show_bytes
from w2vcli.base.progress import log
from w2vcli.base.settings import Settings
from w2vcli.corpus import Counts
from w2vcli.vectors.formats.model import is_model_file, write_model
from w2vcli.vectors.formats.targets import choose_format, estimate_size, output_paths
from w2vcli.vectors.formats.writer import write_fasttext, write_vectors
from w2vcli.vectors.model import Model
from w2vcli.vectors.vectors import MODEL_BESIDE, Vectors


@dataclass
class Outputs:
    """`default_name` says that the user didn't choose `vectors`, so its name sets no format and an old file is kept."""

    vectors: Path | None
    format: str | None = None
    default_name: bool = False
    model: Path | None = None
    log: Path | None = None
    ngrams: Path | None = None  # where a subword run keeps its n-grams when `vectors` can't
    _needs: dict[Path, int] = field(default_factory=dict, init=False)  # the most bytes of each file not yet written
    _replaces_start: bool = field(default=False, init=False)
    _model_beside: bool = field(default=False, init=False)
    _kept: Path | None = field(default=None, init=False)  # the name that old vectors of the default name get

    @property
    def _vector_paths(self) -> list[Path]:
        if not self.vectors:
            return []
        paths = output_paths(self.vectors, choose_format(self.vectors, self.format))
        return [stand_in(self.vectors)] if self.default_name and len(paths) == 1 else paths

    @property
    def paths(self) -> list[Path]:
        return [path for path in (*self._vector_paths, self.model, self.ngrams, self.log) if path]

    @property
    def files(self) -> list[Path]:
        return [path for path in self.paths if not is_stream(path)]

    @property
    def checkpoint(self) -> Path | None:
        """Beside the first file, unless that is only the log."""
        if not (files := self.files) or files[0] == self.log:
            return None
        first = self.vectors if self.vectors and files[0] in self._vector_paths else files[0]
        return first.with_name(first.name + ".checkpoint")

    def check_paths(
        self, settings: Settings, inputs: Sequence[PathLike], replaceable: Path | None = None, needs_model: bool = False
    ) -> None:
        """No output may be one of `inputs`. If `replaceable` is a model file, the saved model alone may replace it.

        With `needs_model`, one that has no name is saved beside the vectors, where `recommend` looks for it.
        """
        if self.vectors and settings.subwords and not self.format:
            if choose_format(self.vectors, subwords=True) == "fasttext":
                self.format = "fasttext"
            elif not (self.model or is_stream(self.vectors)):
                self.ngrams = self.vectors.with_name(self.vectors.name + ".ngrams.bin")
        if needs_model and self.vectors and not (self.model or is_stream(self.vectors)):
            self.model, self._model_beside = Path(f"{self.vectors}{MODEL_BESIDE}"), True
        others = list(inputs)
        if replaceable in others:
            others.remove(replaceable)  # only once: it may be named as the corpus too
        self._replaces_start = bool(self.model and replaceable and _is_model_at(replaceable, self.model))
        for path in self.paths:
            spared = self._replaces_start and path is self.model
            check_output(path, others if spared or not replaceable else [*others, replaceable])
        if sum(map(is_stdout, self.paths)) > 1:
            raise SettingsError("Standard output is named for two outputs. Give one of them a file.")
        files = [*self.files, *filter(None, [self.checkpoint])]
        for path in files:
            if sum(path.resolve() == other.resolve() for other in files) > 1:
                clash = "is where the checkpoint goes" if path == self.checkpoint else "is named for two outputs"
                raise SettingsError(f"{path} {clash}. Give each its own file.")
        if self.default_name and len(pair := self._vector_paths) > 1 and any(map(os.path.lexists, pair)):
            raise SettingsError(f"An old {pair[0]} can't be kept in a format of two files. Name the output with -o.")

    def settle_format(self, words: Sequence[str]) -> None:
        """Refuse words that the format can't hold. One that the user didn't choose gives way to text."""
        if self.vectors:
            if self.default_name and not self.format and any(" " in word for word in words):
                log.info("Some names hold spaces, so %s will be word2vec text.", self.vectors)
                self.format = "text"
            self.format = choose_format(self.vectors, self.format, words)

    def prepare(self, counts: Counts, settings: Settings) -> None:
        """Settle the format, now that the words are known, and refuse what it or the disk can't hold."""
        self.settle_format(words := counts.vocabulary.words)
        place = next(iter(self._vector_paths), None)
        self._needs = {}
        for path, format in ((place, self.format), (self.model, "model"), (self.ngrams, "fasttext")):
            if path and format and not is_stream(path):
                self._needs[path] = estimate_size(format, words, settings.dim, settings.buckets * settings.subwords)
                if format == "model":  # the counts beside the vocabulary's own
                    self._needs[path] += 8 * len(words) + 16 * len((counts.vocabulary.pending or [()])[0])
                if (need := self.room_needed(path)) > (free := free_space(path) + self._checkpoint_bytes(path)):
                    raise W2VError(
                        f"Writing {path} needs up to {show_bytes(need)}, and its disk has {show_bytes(free)} "
                        "free. Make room, or name another place."
                    )

    def _checkpoint_bytes(self, path: Path) -> int:
        """On the disk of `path`. It makes way for the outputs, so its room counts as free."""
        saved = self.checkpoint
        return saved.stat().st_size if saved and saved.is_file() and disk_of(saved) == disk_of(path) else 0

    def room_needed(self, path: Path) -> int:
        """The most bytes that the outputs not yet written need on the disk of `path`. Known after `prepare`."""
        return sum(size for output, size in self._needs.items() if disk_of(output) == disk_of(path))

    def write(self, model: Model, vectors: Vectors, threads: int) -> None:
        """The model that the run started from is replaced last, since its checkpoint can't be resumed without it."""
        self._kept = numbered_name(self.vectors, MODEL_BESIDE) if self.vectors and self.default_name else None
        if not self._replaces_start:
            self._write_model(model)
        if model.settings.center and (self.ngrams or self.format == "fasttext"):
            log.info("fastText's format holds rows that can be trained further, so they are not centered there.")
        if self.ngrams:
            write_fasttext(model, self.ngrams)
            self._needs.pop(self.ngrams, None)
            log.info("%s can't hold n-grams, so they are in %s, in fastText's format.", self.vectors, self.ngrams)
        self.write_vectors(vectors, threads, model)
        if self._replaces_start:
            self._write_model(model)

    def _write_model(self, model: Model) -> None:
        if path := self.model:
            keeps_old = self._model_beside and self._kept
            with keeping_old(path, Path(f"{self._kept}{MODEL_BESIDE}")) if keeps_old else nullcontext(path) as place:
                write_model(model, place)
            self._needs.pop(path, None)

    def write_vectors(self, vectors: Vectors, threads: int, model: Model | None = None) -> None:
        """fastText's format takes all that it can hold of `model`."""
        if path := self.vectors:
            keeping = keeping_old(path, self._kept or numbered_name(path)) if self.default_name else nullcontext(path)
            with keeping as place:
                if model and self.format == "fasttext":
                    write_fasttext(model, place)
                else:
                    write_vectors(vectors, place, self.format, threads=threads)
            self._needs.pop(place, None)


def _is_model_at(start: Path, path: Path) -> bool:
    return is_model_file(start) and path.is_file() and start.samefile(path)
