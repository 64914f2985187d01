"""A gensim model in an engine: its tables become an `Algorithm`, and its arrays are copied in and out."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from w2vcli.base.errors import SettingsError, W2VError
from w2vcli.base.machine import choose_threads
from w2vcli.base.settings import MAX_EPOCHS, MAX_WINDOW, Settings
from w2vcli.training import constants
from w2vcli.training.algorithm import Algorithm, Given
from w2vcli.training.cpu import tuning
from w2vcli.training.cpu.engines import Hogwild
from w2vcli.training.schedule import Schedule
from w2vcli.training.trainer import DIVERGED_VALUE
from w2vcli.vectors.buckets import Buckets
from w2vcli.vectors.huffman import Tree
from w2vcli.vectors.vocabulary import Vocabulary

LEAST_RATE = 1e-20  # merging divides by the rate

_MISMATCH = "The model's weights don't match its vocabulary. Add words with build_vocab(update=True)."


class Part(NamedTuple):
    """Some rows of one of the model's arrays. The engine's matrix has the parts one after the other."""

    array: NDArray[np.float32]
    rows: NDArray[np.integer]
    locks: Any = (1,)  # a factor on each row's rate, repeated as far as need be


def threads_of(model: Any) -> int:
    if model.workers < 1:
        raise SettingsError(f"workers must be at least 1, not {model.workers}. For all cores, give os.cpu_count().")
    return choose_threads(model.workers)


def _starts(lists: Any) -> NDArray[np.int64]:
    return np.append(0, np.cumsum(np.fromiter(map(len, lists), np.int64)))


def _tree(wv: Any) -> Tree:
    """gensim numbers its forks up to the root, and a decision's label is 1 − its code."""
    points, codes = (np.concatenate(list(wv.expandos[name])).astype(np.int32) for name in ("point", "code"))
    return Tree(_starts(wv.expandos["point"]), 2 * (len(wv) - 2 - points) + 1 - codes)


def _inputs(wv: Any) -> tuple[list[Part], tuple[NDArray, NDArray[np.int32]] | None]:
    """The input rows, and with subwords each word's components. Buckets that no word has are left out."""
    words = np.arange(len(wv))
    if not hasattr(wv, "vectors_vocab"):
        return [Part(wv.vectors, words, wv.vectors_lockf)], None
    own, starts = Part(wv.vectors_vocab, words, wv.vectors_vocab_lockf), _starts(wv.buckets_word)
    if not starts[-1]:
        return [own], None
    buckets, places = np.unique(np.concatenate(wv.buckets_word), return_inverse=True)
    components = np.insert(places + len(wv), starts[:-1], words).astype(np.int32)
    return [own, Part(wv.vectors_ngrams, buckets, wv.vectors_ngrams_lockf)], (
        starts + np.arange(len(starts)),
        components,
    )


def _outputs(model: Any) -> list[Part]:
    words = np.arange(len(model.wv))
    if model.hs and model.negative and model.syn1 is model.syn1neg:  # as gensim loads fastText's files
        model.syn1neg = model.syn1.copy()
    forks = [Part(model.syn1, words[:-1])] if model.hs else []
    return [*forks, Part(model.syn1neg, words)] if model.negative else forks


def keep_shares(model: Any) -> NDArray[np.float64]:
    """gensim's subsampling: after an update, it goes by the counts of the new text alone."""
    shares = model.wv.expandos["sample_int"] / 0xFFFFFFFF if model.sample else np.ones(len(model.wv))
    if len(shares) != len(model.wv):
        raise W2VError(_MISMATCH)
    return shares


class Weights:
    """`counts` are those of `tokens`, whose `longest` sentence bounds the window. `store` hands the weights back."""

    def __init__(self, model: Any, tokens: NDArray[np.int32], counts: NDArray[np.int64], longest: int) -> None:
        wv, threads = model.wv, threads_of(model)
        inputs, components = _inputs(wv)
        self.parts = inputs + _outputs(model)
        _require_usable(model, self.parts)
        summed = not (model.sg or model.cbow_mean)
        if summed and components:
            raise SettingsError("cbow_mean=0 can't be trained with subwords here. Use cbow_mean=1, or gensim's class.")
        whole = model.window > MAX_WINDOW >= longest  # the usual way to ask for whole sentences
        settings = Settings(
            classic=True,
            cbow=not model.sg,
            hs=model.hs,
            negative=model.negative,
            lr=max(model.alpha, LEAST_RATE),
            dim=wv.vector_size,
            window=longest if whole else model.window,
            fixed_window=whole or not model.shrink_windows,
            epochs=min(model.epochs, MAX_EPOCHS),
            subwords=bool(components),
            buckets=len(inputs[-1].rows),
        ).resolved(len(tokens))
        noise = np.diff(model.cum_table, prepend=0) / model.cum_table[-1] if model.negative else None
        tree = _tree(wv) if model.hs else None
        given = Given(keep_shares(model), tree, noise, components, Buckets.dense(settings.buckets), summed)
        algorithm = Algorithm(Vocabulary(wv.index_to_key, counts), settings, given=given)
        algorithm.terms.rates[:] = np.concatenate([np.ravel(locks)[rows % len(locks)] for _, rows, locks in self.parts])

        block = tuning.block_size(algorithm, len(tokens), threads, False)
        streams = 1 if threads == 1 else max(threads, constants.FEWEST_STREAMS)
        self.schedule = Schedule(replace(settings, epochs=1), len(tokens), block, streams)
        endless = replace(self.schedule, settings=replace(settings, epochs=MAX_EPOCHS))  # so that slices are long
        self.engine = Hogwild(algorithm, tokens, endless, threads, threads)
        for array, rows, own in self._pieces():
            own[:] = array[rows]
        self._bound = DIVERGED_VALUE * max(self._largest(), 1)

    def epoch(self, seed: int, rate_at: Callable[[float], float]) -> Iterator[tuple[float, float]]:
        """Train once through, at the rate for each share done. Yields that share, and the loss since the last yield."""
        schedule = replace(self.schedule, settings=replace(self.schedule.settings, seed=seed))
        for turns in schedule.slices(0, self.engine.slice_turns):
            done = np.arange(turns.end - len(turns.blocks), turns.end) / schedule.turns
            rates = np.fromiter(map(rate_at, done.tolist()), np.float64)
            if not rates.min() >= 0:
                raise SettingsError(f"The rate fell to {rates.min():g}. Keep alpha and min_alpha at 0 or above.")
            loss, _, _ = self.engine.train(turns._replace(rates=np.maximum(rates, LEAST_RATE)))
            yield turns.end / schedule.turns, float(loss)

    def store(self) -> None:
        if not self._largest() < self._bound:
            raise W2VError("Training diverged, so the model keeps the weights that it had. Lower alpha.")
        for array, rows, own in self._pieces():
            array[rows] = own

    def _largest(self) -> float:
        return float(max(self.engine.matrix.max(), -self.engine.matrix.min()))

    def _pieces(self) -> Iterator[tuple[NDArray[np.float32], NDArray[np.integer], NDArray[np.float32]]]:
        """An array, some of its rows, and their place in the engine. Few at a time, since indexing makes a copy."""
        first = 0
        for array, all_rows, _ in self.parts:
            for rows in np.array_split(all_rows, len(all_rows) // 4096 + 1):
                yield array, rows, self.engine.matrix[first : first + len(rows), : array.shape[1]]
                first += len(rows)


def _require_usable(model: Any, parts: list[Part]) -> None:
    """Kernels have no bounds checks."""
    wv = model.wv
    tables = [model.cum_table] if model.negative else []
    tables += [wv.expandos.get("point", ())] if model.hs else []
    tables += [wv.buckets_word] if hasattr(wv, "buckets_word") else []
    fits = all(array.shape[1] == wv.vector_size and np.all(rows < len(array)) for array, rows, _ in parts)
    if not fits or any(len(table) != len(wv) for table in tables):
        raise W2VError(_MISMATCH)
    if not all(part.array.flags.writeable for part in parts):
        raise W2VError("The model's weights are read-only. Load it without mmap='r' to train it.")
