"""fastText's .bin: its settings, a dictionary, the input rows of words and then of buckets, and the output rows."""

import re
import struct
from contextlib import suppress
from dataclasses import replace
from typing import BinaryIO, NamedTuple

import numpy as np

from w2vcli.base.errors import SettingsError
from w2vcli.base.reading import Reading
from w2vcli.base.settings import MAX_TOKEN_BYTES, Settings
from w2vcli.vectors.embeddings import Embeddings
from w2vcli.vectors.formats.detect import FASTTEXT_MAGIC
from w2vcli.vectors.formats.rows import BLOCK_BYTES, Matrix, blocks, decode, encode, has_repeats, write_rows
from w2vcli.vectors.formats.source import Source
from w2vcli.vectors.model import Model
from w2vcli.vectors.subwords import Subwords
from w2vcli.vectors.vocabulary import Vocabulary

VERSION, EARLY = 12, 0
TREE, NEGATIVES, SOFTMAX = 1, 2, 3  # fastText's losses
CBOW, SKIPGRAM, SUPERVISED = 1, 2, 3  # and its models

HEADER = struct.Struct("<4s13id3i2q")
ENTRY_END = struct.Struct("<xqb")  # after a word: a NUL, its count, and 1 if it is a label
SHAPE = struct.Struct("<?qq")  # before a matrix: whether it is quantized, its rows and its columns


class Header(NamedTuple):
    magic: bytes
    version: int
    dim: int
    window: int
    epochs: int
    min_count: int
    negative: int
    word_ngrams: int
    loss: int
    model: int
    buckets: int
    min_n: int
    max_n: int
    rate_updates: int
    sample: float
    entries: int
    words: int
    labels: int
    tokens: int
    pruned: int


def _settings(source: Source, header: Header) -> tuple[Settings, Reading]:
    settings, reading = Settings(dim=header.dim, center=False), Reading()
    min_n = max(header.min_n, 1)
    if header.buckets and min_n <= header.max_n and (header.version > 11 or header.model != SUPERVISED):
        try:
            settings = replace(settings, subwords=True, min_n=min_n, max_n=header.max_n, buckets=header.buckets)
        except SettingsError as error:
            raise source.error("its n-grams are past a limit", str(error), offset=40) from None
    with suppress(SettingsError):  # the vectors don't depend on these, and fastText allows values that we don't
        reading = Reading(min_count=header.min_count)
        settings = replace(
            settings,
            cbow=header.model != SKIPGRAM,
            hs=header.loss == TREE,
            softmax=header.loss == SOFTMAX,
            negative=header.negative if header.loss == NEGATIVES else 0,
            window=header.window,
            epochs=header.epochs,
            sample=header.sample,
        )
    return settings, reading


def _read_dictionary(source: Source, entries: int) -> Vocabulary:
    words: list[str] = []
    counts = []
    while len(words) < entries:
        data = source.read(BLOCK_BYTES)
        found = re.findall(rb"(?s)([^\0]{0,%d}+)\0(.{8})[\0\1]|.+" % MAX_TOKEN_BYTES, data)[: entries - len(words)]
        if found and not found[-1][1]:
            found.pop()
        if not found:
            raise source.error(f"word {len(words) + 1:,} is cut off or malformed", offset=source.offset - len(data))
        names = b"\0".join(name for name, _ in found)
        words += decode(names).split("\0")
        counts += [count for _, count in found]
        source.unread(data[len(names) + 1 + (ENTRY_END.size - 1) * len(found) :])
    return Vocabulary(words, np.frombuffer(b"".join(counts), "<i8").clip(min=0))


def _read_header(source: Source) -> Header:
    if source.head.startswith(FASTTEXT_MAGIC):
        return Header(*HEADER.unpack(source.exactly(HEADER.size)))
    unmarked = source.exactly(HEADER.size - 16)  # the early format has no magic number, version or count of pruned rows
    return Header(*HEADER.unpack(bytes(8) + unmarked + bytes(8)))._replace(version=EARLY, pruned=-1)


def _read_shape(source: Source, header: Header, what: str, least_rows: int) -> int:
    start, dim, early = source.offset, header.dim, header.version == EARLY  # which has no flag for quantizing
    quantized, rows, columns = SHAPE.unpack(bytes(early) + source.exactly(SHAPE.size - early))
    if what == "input" and (quantized or header.pruned >= 0):
        raise source.error(
            "this fastText model is quantized (.ftz)", "Use the .bin or .vec file that it was made from."
        )
    if rows < least_rows or (rows and columns != dim):
        raise source.error(f"the {what} matrix has the wrong shape, {rows:,} x {columns:,}", offset=start)
    source.expect(4 * rows * dim, f"{what} matrix")
    return rows


def read(source: Source, limit: int | None, whole: bool) -> Model:
    """The output rows are kept only with `whole`, and only where they belong to words: not to labels or to a tree."""
    header = _read_header(source)
    if header.version > VERSION:
        raise source.error(f"this is version {header.version} of fastText's format", f"w2v reads up to {VERSION}.")
    source.check_shape(header.words, dim := header.dim)
    if min(header.labels, header.buckets) < 0 or header.entries != header.words + header.labels:
        raise source.error("the sizes in the header don't add up", offset=0)
    source.expect(header.entries * ENTRY_END.size, f"{header.entries:,} words")
    settings, reading = _settings(source, header)
    dictionary = _read_dictionary(source, header.entries)
    kept = min(header.words, limit or header.words)
    vocabulary = Vocabulary(dictionary.words[:kept], dictionary.counts[:kept])
    if has_repeats(vocabulary.words):
        raise source.error("the dictionary holds a word twice", offset=HEADER.size)

    buckets = header.buckets * settings.subwords
    rows = _read_shape(source, header, "input", header.words + buckets)
    inputs = source.allocate(kept + buckets, dim)
    source.fill_rows(inputs[:kept])
    source.skip(4 * dim * (header.words - kept))
    source.fill_rows(inputs[kept:])
    source.skip(4 * dim * (rows - header.words - buckets))

    rows = _read_shape(source, header, "output", 0)
    of_words = rows == header.words and header.model != SUPERVISED and header.loss != TREE
    outputs = source.allocate(kept * (whole and of_words), dim)
    source.fill_rows(outputs)
    source.skip(4 * dim * (rows - len(outputs)))
    source.expect_end("matrices")
    return Model(vocabulary, settings, reading, inputs, outputs, np.empty((0, dim), np.float32))


def _write_dictionary(file: BinaryIO, model: Model, subwords: Subwords | None) -> None:
    """Everything up to the first input row."""
    settings, words = model.settings, model.vocabulary.words
    counts = model.vocabulary.counts.clip(min=1).tolist()  # fastText divides by their sum
    buckets, min_n, max_n = (subwords.buckets.count, subwords.min_n, subwords.max_n) if subwords else (0, 0, 0)
    header = Header(
        magic=FASTTEXT_MAGIC,
        version=VERSION,
        dim=settings.dim,
        window=settings.window,
        epochs=settings.epochs or 0,
        min_count=min(model.reading.min_count, 2**31 - 1),
        negative=settings.negative or 5,
        word_ngrams=1,
        loss=SOFTMAX if settings.softmax else TREE if settings.hs and not settings.negative else NEGATIVES,
        model=CBOW if settings.cbow else SKIPGRAM,
        buckets=buckets,
        min_n=min_n,
        max_n=max_n,
        rate_updates=100,
        sample=settings.sample or 0.0,
        entries=len(words),
        words=len(words),
        labels=0,
        tokens=min(sum(counts), 2**63 - 1),
        pruned=-1,
    )
    file.write(HEADER.pack(*header))
    file.writelines(encode(word) + ENTRY_END.pack(count, 0) for word, count in zip(words, counts, strict=True))
    file.write(SHAPE.pack(False, len(words) + buckets, settings.dim))


def _write_buckets(file: BinaryIO, subwords: Subwords | None) -> None:
    if subwords:
        for block in blocks(subwords.buckets.count, subwords.rows[0].nbytes):
            write_rows(file.write, subwords.dense_rows(block))


def _write_outputs(file: BinaryIO, model: Model) -> None:
    """fastText needs a row for each word. Our fork rows would be wrong under its tree, so they become zeros."""
    shape = (len(model.vocabulary), model.settings.dim)
    file.write(SHAPE.pack(False, *shape))
    write_rows(file.write, model.output_vectors if len(model.output_vectors) else np.broadcast_to(np.float32(0), shape))


def write(file: BinaryIO, model: Model) -> None:
    """The rows are as trained, never centered, since they can be trained further."""
    _write_dictionary(file, model, model.subwords)
    write_rows(file.write, model.input_vectors[: len(model.vocabulary)])
    _write_buckets(file, model.subwords)
    _write_outputs(file, model)


def write_bare(file: BinaryIO, vectors: Embeddings) -> None:
    """Write vectors that have no model. A word's own row is whatever makes the mean with its n-grams its vector."""
    model, subwords = Model.from_rows(list(vectors.words), vectors.matrix), vectors.subwords
    model.vocabulary.counts[:] = np.arange(len(vectors.words), 0, -1)  # readers that sort by count keep the order
    _write_dictionary(file, model, subwords)
    for block in blocks(len(vectors.words), 4 * model.settings.dim):
        rows: Matrix = vectors.matrix[block]
        if subwords:
            sums, counts = subwords.sums(vectors.words[block])
            rows = rows * (counts + 1) - sums
        write_rows(file.write, rows)
    _write_buckets(file, subwords)
    _write_outputs(file, model)
