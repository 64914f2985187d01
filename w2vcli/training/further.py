"""Going on from an earlier model: its settings, its rows, and how much text stands behind each of them."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from w2vcli.base.errors import SettingsError
from w2vcli.base.jit import kernel
from w2vcli.base.options import flag, spelt
from w2vcli.base.settings import CLASSIC, Settings
from w2vcli.training import constants
from w2vcli.training.algorithm import Algorithm, Evidence
from w2vcli.training.start import complete
from w2vcli.vectors.centering import Centering
from w2vcli.vectors.huffman import build_tree
from w2vcli.vectors.model import FORKS, INPUTS, OUTPUTS, Model, ModelStream
from w2vcli.vectors.vocabulary import Vocabulary

# Settings that depend on one another: giving the first drops what an earlier model says about the second.
_LOSS = ("hs", "negative", "softmax")
_REPLACES = {
    **dict.fromkeys(_LOSS, (*_LOSS, "independent_negatives", "bias", "weight_decay")),
    "cbow": ("lr", "independent_negatives"),
    "classic": tuple(CLASSIC),
    "window": ("whole_line",),
    "whole_line": ("fixed_window",),
}


def inherit_settings(earlier: Model, given: dict[str, Any]) -> Settings:
    """The earlier model's settings, changed by those given. Those that shape its rows can't change."""
    old = earlier.settings
    for name in ("dim", *(("subwords", "min_n", "max_n", "buckets") if old.subwords else ())):
        if given.get(name, getattr(old, name)) != getattr(old, name):
            raise SettingsError(f"The model of --from has {spelt(name, getattr(old, name))}. Drop {flag(name)}.")
    changed = [name for name in given if name == "classic" or given[name] != getattr(old, name)]
    dropped = {"freeze", "retain", "reproducible", *(name for key in changed for name in _REPLACES.get(key, ()))}
    if earlier.vocabulary.counts.any():  # what the rule chose for that corpus, it chooses again for both together
        for names in ({"sample", "epochs"}, {"sample"}, {"epochs"}):
            left_open = replace(old, **{name: getattr(Settings, name) for name in names})
            dropped |= names if complete(left_open, earlier.vocabulary.counts) == old else set()
    if earlier.subtracts_mean and not old.classic:  # a file of version 1: these were its defaults
        dropped |= {"center"} if not given.get("freeze") else set()
        dropped |= {"sample"} if old.sample == 50 / earlier.vocabulary.counts.sum() else set()
    return replace(old, **{name: getattr(Settings, name) for name in dropped} | given)


def inherit_reading(earlier: Model, given: dict[str, Any]) -> dict[str, Any]:
    """The earlier model's way of reading, changed by the options given. A new way to split replaces the old one."""
    old = earlier.reading
    return {"min_count": old.min_count, "use_phrases": old.use_phrases or None} | old.changed_by(given)


def _same_tree(old: Vocabulary, new: Vocabulary) -> bool:
    if old.words != new.words:
        return False
    before, after = build_tree(old.counts), build_tree(new.counts)
    return np.array_equal(before.starts, after.starts) and np.array_equal(before.turns, after.turns)


class Inheritance:
    """Where an earlier model's rows go in a model of `vocabulary`, which holds its words and adds to its counts."""

    def __init__(self, earlier: ModelStream, vocabulary: Vocabulary, settings: Settings) -> None:
        self.earlier, self.vocabulary = earlier, vocabulary
        old = earlier.outline
        ids = {word: place for place, word in enumerate(vocabulary.words)}
        self.places = np.array([ids[word] for word in old.vocabulary.words], np.intp)
        both_have_outputs = len(old.output_vectors) and (settings.negative or settings.softmax)
        self.has_outputs = bool(both_have_outputs and old.settings.softmax == settings.softmax)
        self.has_forks = bool(len(old.fork_vectors) and settings.hs and _same_tree(old.vocabulary, vocabulary))

        self._counted = np.zeros(len(vocabulary), np.int64)
        self._counted[self.places] = old.vocabulary.counts
        self.assumed_counts = None
        if old.assumed_counts is not None or not self._counted.any():
            self.assumed_counts = np.zeros_like(self._counted)
            self.assumed_counts[self.places] = self._assume() if old.assumed_counts is None else old.assumed_counts

    def _assume(self) -> NDArray[np.int64]:
        """Plain vectors have no counts. Take them to be by rank, as in text, or else as common as they are now."""
        ranks = np.arange(1, len(self.places) + 1)
        by_rank = constants.ASSUMED_LEAST * (len(ranks) / ranks) ** constants.ASSUMED_SLOPE
        now = self.vocabulary.counts[self.places] / self.vocabulary.counts.sum()
        return np.maximum(by_rank, constants.ASSUMED_SHARE * now * by_rank.sum()).astype(np.int64)

    def evidence(self) -> Evidence:
        inputs = self._counted if self.assumed_counts is None else self._counted + self.assumed_counts
        is_old = np.zeros(len(inputs), bool)
        is_old[self.places] = True
        new = self.vocabulary.counts - self._counted
        return Evidence(is_old, new, inputs, self._counted * self.has_forks, self._counted * self.has_outputs)

    def _rows(self) -> Iterator[tuple[int, NDArray[np.intp], NDArray[np.float32]]]:
        """The earlier rows that mean the same in this model, a block at a time, with their matrix and their places."""
        words, added = len(self.places), len(self.vocabulary) - len(self.places)
        for matrix, first, rows in self.earlier.blocks():
            numbers = np.arange(first, first + len(rows))
            if matrix == INPUTS:
                yield matrix, np.append(self.places[numbers[numbers < words]], numbers[numbers >= words] + added), rows
            elif matrix == OUTPUTS and self.has_outputs:
                yield matrix, self.places[numbers], rows
            elif matrix == FORKS and self.has_forks:
                yield matrix, numbers, rows

    def take_back(self, model: Model, algorithm: Algorithm) -> None:
        """At the end of the run, leave each old row only its part of the way that it has moved."""
        if algorithm.moves is None or model.settings.subwords != self.earlier.outline.settings.subwords:
            return
        inputs, forks, outputs = np.split(algorithm.moves, [algorithm.shape.inputs, algorithm.shape.first_output])
        for matrix, places, rows in self._rows():
            moves = (inputs, outputs, forks[::-1])[matrix][places, None].astype(np.float32)
            model.matrices[matrix][places] = rows + moves * (model.matrices[matrix][places] - rows)

    def carry_over(self, model: Model, algorithm: Algorithm) -> None:
        """Copy what the earlier model has learnt."""
        for matrix, places, rows in self._rows():
            model.matrices[matrix][places] = rows
        old, new = self.earlier.outline.subwords, model.subwords
        if old and new:  # a bucket that gets a row of its own starts from the one that it shared
            new.rows[len(old.rows) :] = new.rows[old.buckets.rows_of(new.buckets.used[len(old.buckets.used) :])]
        elif new:
            seen = np.zeros(len(model.input_vectors), np.float32)
            _share_with_ngrams(model.input_vectors, algorithm.component_starts, algorithm.components, self.places, seen)

    def held_center(self, model: Model) -> NDArray[np.float32]:
        """The mean that the earlier model's vectors were centered by, from the rows that were carried over."""
        old = self.earlier.outline
        if old.held_center is not None:
            return old.held_center
        plain = replace(model, settings=replace(model.settings, center=False))
        return Centering.of(plain.embeddings().matrix[self.places], old.subtracts_mean).mean


@kernel
def _share_with_ngrams(
    inputs: np.ndarray, starts: np.ndarray, components: np.ndarray, words: np.ndarray, seen: np.ndarray
) -> None:
    """Give each n-gram the mean vector of its `words`, and each word's own row the rest, so that its vector stays."""
    for word in words:
        for ngram in components[starts[word] + 1 : starts[word + 1]]:
            seen[ngram] += 1
            for column in range(inputs.shape[1]):
                inputs[ngram, column] += (inputs[word, column] - inputs[ngram, column]) / seen[ngram]
    for word in words:
        for column in range(inputs.shape[1]):
            inputs[word, column] *= starts[word + 1] - starts[word]
        for ngram in components[starts[word] + 1 : starts[word + 1]]:
            for column in range(inputs.shape[1]):
                inputs[word, column] -= inputs[ngram, column]
