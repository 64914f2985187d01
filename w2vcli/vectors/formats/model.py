"""Our own format, for saved models and checkpoints. docs/formats.md gives its layout. It holds no pickle."""

import json
import struct
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import Any

import numpy as np
import xxhash
from numpy.typing import NDArray

from w2vcli.base.files import PathLike, atomic_write
from w2vcli.base.phrases import Phrases
from w2vcli.base.reading import Reading
from w2vcli.base.settings import Settings
from w2vcli.vectors.formats.detect import MODEL_MAGIC
from w2vcli.vectors.formats.rows import Matrix, blocks, has_repeats, write_rows
from w2vcli.vectors.formats.source import Source, open_source
from w2vcli.vectors.model import Model, ModelStream
from w2vcli.vectors.vocabulary import Pending, Vocabulary

VERSION = 2
MAX_HEADER_BYTES = 1 << 30  # phrases take about 60 bytes each
PREFIX = struct.Struct("<8sII")  # the magic, the version, and the length of the header
UPGRADE = "Upgrade w2v to read it."
_VERSION_1 = {"held_center": None, "subtracts_mean": True, "assumed_counts": 0, "pending": 0}  # what it leaves unsaid


@dataclass(frozen=True)
class Header:
    """All that a model file says before its words."""

    settings: Settings
    reading: Reading
    run: dict[str, Any] | None  # where training had got to, if this is a checkpoint
    words: int
    word_bytes: int
    input_rows: int
    output_rows: int
    fork_rows: int
    held_center: list[float] | None
    subtracts_mean: bool
    assumed_counts: int  # how many: none, or one for each word
    pending: int
    used_buckets: int


def write_model(model: Model, path: PathLike, run: dict[str, Any] | None = None, like: Iterable[Path] = ()) -> None:
    """Save a model, and with it `run`, which can be any dictionary that JSON holds. `like` is `atomic_write`'s."""
    words = json.dumps(model.vocabulary.words, separators=(",", ":")).encode()
    none = np.zeros(0, np.int64)
    assumed, pending = none if model.assumed_counts is None else model.assumed_counts, model.vocabulary.pending
    hashes, pending_counts = pending or (none, none)
    inputs, outputs, forks = map(len, model.matrices)
    center = None if model.held_center is None else model.held_center.tolist()
    header = Header(
        model.settings, model.reading, run, len(model.vocabulary), len(words), inputs, outputs, forks, center,
        model.subtracts_mean, len(assumed), len(hashes), len(model.used_buckets),
    )  # fmt: skip
    text = json.dumps(asdict(header), default=Phrases.stored).encode()
    digest = xxhash.xxh3_64()
    with atomic_write(Path(path), like) as file:

        def write(data: bytes | memoryview) -> None:
            digest.update(data)
            file.write(data)

        write(PREFIX.pack(MODEL_MAGIC, VERSION, len(text)) + text)
        write(digest.digest())
        write(words)
        for numbers in (model.vocabulary.counts, assumed, hashes, pending_counts, model.used_buckets):
            write(numbers.astype("<i8").tobytes())
        for matrix in model.matrices:
            write_rows(write, matrix)
        write(digest.digest())


class _Reader:
    """Reads the header when it is made, and the rest on demand."""

    def __init__(self, source: Source) -> None:
        if not source.head.startswith(MODEL_MAGIC):
            raise source.error("this is not a w2v model file", "Name one that `w2v train --save-model` wrote.")
        self.source, self.digest = source, xxhash.xxh3_64()
        source.on_read = self.digest.update
        _, version, size = PREFIX.unpack(source.exactly(PREFIX.size))
        if version > VERSION:
            raise source.error(f"this model has format version {version}, and this w2v knows {VERSION}", UPGRADE)
        if size > MAX_HEADER_BYTES:
            raise source.error(f"the header claims {size:,} bytes, and may have {MAX_HEADER_BYTES:,}", offset=12)
        text = source.exactly(size)
        self._verify("header")
        try:
            stored = {"used_buckets": 0} | (_VERSION_1 if version == 1 else {}) | json.loads(text)
            stored |= {"settings": self._options(Settings, stored), "reading": self._options(Reading, stored)}
            self.header = header = Header(**{field.name: stored[field.name] for field in fields(Header)})
            sizes = (header.words, header.word_bytes, header.input_rows, header.output_rows, header.fork_rows)
            lists = (header.assumed_counts, header.pending, header.used_buckets)
            if not all(type(size) is int and size >= 0 for size in (*sizes, *lists)):
                raise ValueError("a size is no count")
            if header.input_rows < header.words or {header.output_rows, header.assumed_counts} - {0, header.words}:
                raise ValueError("the matrices don't fit the words")
            self.center = None
            if header.held_center is not None:
                self.center = np.array(header.held_center, np.float32).reshape(header.settings.dim)
        except (ValueError, TypeError, LookupError, RecursionError) as error:
            raise source.error(f"the header makes no sense ({error})", offset=PREFIX.size) from None
        source.check_shape(header.words, header.settings.dim)
        source.expect(header.word_bytes + 8 * header.words + 4 * header.settings.dim * sum(sizes[2:]) + 8, "model")

    def _options(self, kind: Any, stored: dict[str, Any]) -> Any:
        given = stored.get(kind.__name__.lower(), {})
        if unknown := given.keys() - {field.name for field in fields(kind)}:
            raise self.source.error(f"this model has a setting that this w2v doesn't know, {min(unknown)}", UPGRADE)
        return kind.from_stored(given)

    def _verify(self, part: str) -> None:
        offset, expected = self.source.offset, self.digest.digest()
        if self.source.exactly(len(expected)) != expected:
            raise self.source.error(f"the checksum of the {part} is wrong", offset=offset)

    def _matrix(self, rows: int, wanted: bool) -> Matrix:
        matrix = self.source.allocate(rows * wanted, self.header.settings.dim)
        self.source.fill_rows(matrix)
        self.source.skip(4 * (rows - len(matrix)) * matrix.shape[1])
        return matrix

    def _numbers(self, count: int) -> NDArray[np.int64]:
        return np.frombuffer(self.source.exactly(8 * count), "<i8").astype(np.int64)

    def outline(self) -> Model:
        """Read up to the matrices. Those of the result have the right shapes, and no memory."""
        source, header = self.source, self.header
        start, text = source.offset, source.exactly(header.word_bytes)
        try:
            words = json.loads(text)
        except (ValueError, RecursionError):
            words = None
        if (
            type(words) is not list
            or set(map(type, words)) != {str}
            or len(words) != header.words
            or has_repeats(words)
        ):
            raise source.error(f"there is no list of {header.words:,} distinct words", offset=start)
        counts, assumed, hashes, pending, used = map(
            self._numbers, (header.words, header.assumed_counts, *[header.pending] * 2, header.used_buckets)
        )
        shared = header.input_rows - header.words - len(used)
        if len(used) and not (shared > 0 and 0 <= used.min() <= used.max() < header.settings.buckets):
            raise source.error("the n-grams' buckets don't fit their rows", offset=source.offset - used.nbytes)
        vocabulary = Vocabulary(words, counts, Pending(hashes.view(np.uint64), pending) if header.pending else None)
        sizes = (header.input_rows, header.output_rows, header.fork_rows)
        inputs, outputs, forks = (np.broadcast_to(np.float32(np.nan), (rows, header.settings.dim)) for rows in sizes)
        extras = (self.center, bool(header.subtracts_mean), assumed if len(assumed) else None, used.astype(np.int32))
        return Model(vocabulary, header.settings, header.reading, inputs, outputs, forks, *extras)

    def end(self) -> None:
        self._verify("model")
        self.source.expect_end("model")

    def model(self, whole: bool) -> Model:
        outline, header = self.outline(), self.header
        inputs = self._matrix(header.input_rows, True)
        outputs, forks = self._matrix(header.output_rows, whole), self._matrix(header.fork_rows, whole)
        self.end()
        return replace(outline, input_vectors=inputs, output_vectors=outputs, fork_vectors=forks)


def read(source: Source, whole: bool) -> tuple[Model, dict[str, Any] | None]:
    """Without `whole`, the output and fork rows are only checked, and not kept."""
    reader = _Reader(source)
    return reader.model(whole), reader.header.run


def read_header(path: PathLike) -> Header:
    """The settings, sizes and `run` of a model file, without its words and matrices."""
    with open_source(path) as source:
        return _Reader(source).header


def is_model_file(path: Path) -> bool:
    """Whether this is one of our models, in a file that can be read again."""
    if not path.is_file():
        return False
    with open_source(path) as source:
        return source.head.startswith(MODEL_MAGIC)


def stream_model(path: Path) -> tuple[ModelStream, dict[str, Any] | None]:
    """A model whose rows are read, and whose checksum is checked, only as the blocks are taken."""
    with open_source(path) as source:
        first = _Reader(source)
        outline, start, seen = first.outline(), source.offset, first.digest.digest()

    def read_blocks() -> Iterator[tuple[int, int, Matrix]]:
        with open_source(path) as source:
            reader = _Reader(source)
            source.skip(max(start - source.offset, 0))
            if reader.digest.digest() != seen:
                raise source.error("the file was replaced while it was in use", "Run the command again.")
            for which, matrix in enumerate(outline.matrices):
                for block in blocks(len(matrix), 4 * matrix.shape[1]):
                    source.fill_rows(rows := np.empty(matrix[block].shape, np.float32))
                    yield which, block.start, rows
            reader.end()

    return ModelStream(outline, read_blocks), first.header.run
