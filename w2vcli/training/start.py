"""The model that a run starts from: a new one, or an earlier one with new words added."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from w2vcli.base.errors import SettingsError
from w2vcli.base.jit.random import fill_uniform
from w2vcli.base.options import flag, spelt
from w2vcli.base.progress import log
from w2vcli.base.reading import Reading
from w2vcli.base.settings import PROSE_LINE, PROSE_TOP_WORD, SAMPLE_COUNT, Settings
from w2vcli.base.threads import in_order
from w2vcli.corpus import Counts
from w2vcli.training.huffman import build_tree
from w2vcli.training.schedule import START, random_key
from w2vcli.training.shape import Shape
from w2vcli.vectors.model import Model
from w2vcli.vectors.vocabulary import Vocabulary

ROWS_AT_A_TIME = 1 << 16

# Settings that depend on one another: giving the first drops what an earlier model says about the second.
_LOSS = ("hs", "negative", "softmax")
_REPLACES = {
    **dict.fromkeys(_LOSS, (*_LOSS, "independent_negatives")),
    "cbow": ("lr", "independent_negatives"),
    "classic": ("lr", "epochs", "negative_exponent", "sample", "shuffle"),
    "window": ("whole_line",),
    "whole_line": ("fixed_window",),
}


def view_model(matrix: NDArray[np.float32], vocabulary: Vocabulary, settings: Settings, reading: Reading) -> Model:
    """The model that lives in an engine's matrix. Nothing is copied."""
    shape = Shape.of(len(vocabulary), settings)
    inputs, forks, outputs = np.split(matrix[: shape.rows, : shape.dim], [shape.inputs, shape.first_output])
    return Model(vocabulary, settings, reading, inputs, outputs, forks[::-1])


def randomise(matrix: NDArray[np.float32], shape: Shape, seed: int, threads: int = 1) -> None:
    """Input rows start uniform in ±0.5 ÷ dim. All other rows stay zero."""
    key = random_key(seed, START)

    def fill(first: int) -> None:
        fill_uniform(key, matrix, first, min(first + ROWS_AT_A_TIME, shape.inputs), shape.dim, 0.5 / shape.dim)

    list(in_order(fill, range(0, shape.inputs, ROWS_AT_A_TIME), threads))  # first touching the memory is slow


def complete(settings: Settings, reading: Reading, counts: Counts) -> Settings:
    """Fill in the defaults that suit this corpus."""
    frequencies = counts.vocabulary.counts
    tokens = int(frequencies.sum())  # as subsampling counts them, so with those of --vocab or --from
    steep, long_lines = frequencies[0] >= PROSE_TOP_WORD * tokens, counts.tokens_read >= PROSE_LINE * counts.lines
    return settings.resolved(tokens, bool(steep and long_lines and not settings.whole_line and not reading.delimiter))


def inherit_settings(earlier: Model, given: dict[str, Any]) -> Settings:
    """The earlier model's settings, changed by those given. Those that shape its rows can't change."""
    old = earlier.settings
    for name in ("dim", "subwords", *(("min_n", "max_n", "buckets") if old.subwords else ())):
        if given.get(name, getattr(old, name)) != getattr(old, name):
            raise SettingsError(f"The model of --from has {spelt(name, getattr(old, name))}. Drop {flag(name)}.")
    dropped = {"freeze", "reproducible", *(name for key in given for name in _REPLACES.get(key, ()))}
    if old.sample == SAMPLE_COUNT / max(earlier.vocabulary.counts.sum(), 1):
        dropped.add("sample")  # it was chosen for the size of that corpus
    return replace(old, **{name: getattr(Settings, name) for name in dropped} | given)


def inherit_reading(earlier: Model, given: dict[str, Any]) -> dict[str, Any]:
    """The earlier model's way of reading, changed by the options given. A new way to split replaces the old one."""
    old = earlier.reading
    return {"min_count": old.min_count, "use_phrases": old.use_phrases or None} | old.changed_by(given)


def new_places(earlier: Model, vocabulary: Vocabulary) -> NDArray[np.intp]:
    """The id that each of the earlier model's words has now."""
    ids = {word: place for place, word in enumerate(vocabulary.words)}
    return np.array([ids[word] for word in earlier.vocabulary.words], np.intp)


def frozen_rows(earlier: Model, vocabulary: Vocabulary, shape: Shape) -> NDArray[np.bool_]:
    """The input rows that --freeze holds: the old words, and the n-grams that they are made of."""
    frozen = np.arange(shape.inputs) >= shape.words
    frozen[new_places(earlier, vocabulary)] = True
    return frozen


def _same_tree(old: Vocabulary, new: Vocabulary) -> bool:
    if old.words != new.words:
        return False
    before, after = build_tree(old.counts), build_tree(new.counts)
    return np.array_equal(before.starts, after.starts) and np.array_equal(before.turns, after.turns)


def carry_over(earlier: Model, model: Model) -> None:
    """Copy what the earlier model has learnt into the rows that mean the same in this one."""
    places = new_places(earlier, model.vocabulary)
    model.input_vectors[places] = earlier.input_vectors[: len(places)]
    model.input_vectors[len(model.vocabulary) :] = earlier.input_vectors[len(places) :]
    if len(model.output_vectors) and len(earlier.output_vectors) and earlier.settings.softmax == model.settings.softmax:
        model.output_vectors[places] = earlier.output_vectors
    if len(model.fork_vectors) and len(earlier.fork_vectors):
        if _same_tree(earlier.vocabulary, model.vocabulary):
            model.fork_vectors[:] = earlier.fork_vectors
        else:
            log.info("The new counts give another Huffman tree, so its fork vectors start again from zero.")
