"""The files that a run writes: checked before it starts, and written when it ends."""

import os
import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from w2vcli.base.errors import SettingsError, W2VError
from w2vcli.base.files import check_output, free_space, is_stdout, is_stream, numbered_name
from w2vcli.base.machine import show_bytes
from w2vcli.base.progress import log
from w2vcli.base.settings import Settings
from w2vcli.corpus import Counts
from w2vcli.vectors.formats.model import write_model
from w2vcli.vectors.formats.targets import choose_format, estimate_size, output_paths
from w2vcli.vectors.formats.writer import write_fasttext, write_vectors
from w2vcli.vectors.model import Model
from w2vcli.vectors.vectors import Vectors


@dataclass
class Outputs:
    """`default_name` says that the user didn't choose `vectors`, so its name sets no format and an old file is kept."""

    vectors: Path | None
    format: str | None = None
    default_name: bool = False
    model: Path | None = None
    log: Path | None = None
    ngrams: Path | None = None  # where a subword run keeps its n-grams when `vectors` can't

    @property
    def _vector_paths(self) -> list[Path]:
        return output_paths(self.vectors, choose_format(self.vectors, self.format)) if self.vectors else []

    @property
    def paths(self) -> list[Path]:
        return [path for path in (*self._vector_paths, self.model, self.ngrams, self.log) if path]

    @property
    def files(self) -> list[Path]:
        return [path for path in self.paths if not is_stream(path)]

    @property
    def checkpoint(self) -> Path | None:
        """Beside the first file, unless that is only the log."""
        return next((path.with_name(path.name + ".checkpoint") for path in self.files[:1] if path != self.log), None)

    def check_paths(self, settings: Settings, inputs: Sequence[Path]) -> None:
        if self.vectors and settings.subwords and not self.format:
            if choose_format(self.vectors) == "binary":
                self.format = "fasttext"
            elif not (self.model or is_stream(self.vectors)):
                self.ngrams = self.vectors.with_name(self.vectors.name + ".ngrams.bin")
        for path in self.paths:
            check_output(path, inputs)
        if sum(map(is_stdout, self.paths)) > 1:
            raise SettingsError("Standard output is named for two outputs. Give one of them a file.")
        files = [*self.files, *filter(None, [self.checkpoint])]
        for path in files:
            if sum(path.resolve() == other.resolve() for other in files) > 1:
                clash = "is where the checkpoint goes" if path == self.checkpoint else "is named for two outputs"
                raise SettingsError(f"{path} {clash}. Give each its own file.")
        if self.default_name and len(pair := self._vector_paths) > 1 and any(path.exists() for path in pair):
            raise SettingsError(f"An old {pair[0]} can't be kept in a format of two files. Name the output with -o.")

    def prepare(self, counts: Counts, settings: Settings) -> None:
        """Settle the format, now that the words are known, and refuse what it or the disk can't hold."""
        words = counts.vocabulary.words
        if self.vectors:
            if self.default_name and not self.format and any(" " in word for word in words):
                log.info("Some names hold spaces, so %s will be word2vec text.", self.vectors)
                self.format = "text"
            self.format = choose_format(self.vectors, self.format, words)
        needs: dict[int, int] = {}  # by disk
        for path, format in ((self.vectors, self.format), (self.model, "model"), (self.ngrams, "fasttext")):
            if path and format and not is_stream(path):
                disk = path.resolve().parent.stat().st_dev
                size = estimate_size(format, words, settings.dim, settings.buckets * settings.subwords)
                needs[disk] = needs.get(disk, 0) + size
                if needs[disk] > (free := free_space(path)):
                    raise W2VError(
                        f"Writing {path} needs up to {show_bytes(needs[disk])}, and its disk has {show_bytes(free)} "
                        "free. Make room, or name another place."
                    )

    def write(self, model: Model, vectors: Vectors, threads: int) -> None:
        if self.model:
            write_model(model, self.model)
        if self.ngrams:
            write_fasttext(model, self.ngrams)
            log.info("%s can't hold n-grams, so they are in %s, in fastText's format.", self.vectors, self.ngrams)
        if not self.vectors:
            return
        kept = _keep(self.vectors) if self.default_name and self.vectors.is_file() else None
        try:
            if self.format == "fasttext":
                write_fasttext(model, self.vectors)
            else:
                write_vectors(vectors, self.vectors, self.format, threads=threads)
        except W2VError:
            if kept:
                kept.unlink()  # the old file is still in its place
            raise
        if kept:
            log.info("The previous %s is kept as %s.", self.vectors, kept)


def _keep(path: Path) -> Path:
    """Give the file a second, numbered name."""
    name = numbered_name(path)
    with suppress(OSError):  # some file systems have no hard links
        os.link(path.resolve(), name)
        return name
    return Path(shutil.copy2(path, name))
