"""The algorithm as the tables that kernels read."""

import numpy as np
from numpy.typing import NDArray

from w2vcli.base.jit.simd import LANES
from w2vcli.corpus import LINE_END
from w2vcli.training import constants
from w2vcli.training.algorithm import Algorithm
from w2vcli.training.cpu import tuning
from w2vcli.training.cpu.components import Composition
from w2vcli.training.cpu.decisions import Losses
from w2vcli.training.cpu.hot_rows import HotRows
from w2vcli.training.cpu.pairs import Text
from w2vcli.training.cpu.step import AHEAD
from w2vcli.training.sampling import alias_table


def text(algorithm: Algorithm, tokens: NDArray[np.int32], block: int) -> Text:
    settings = algorithm.settings
    thinned = np.flatnonzero(algorithm.keep < 1).max(initial=0) + 1  # so few that their table stays in the cache
    keep = (np.append(algorithm.keep[:thinned], 1) * 0xFFFFFFFF).astype(np.uint32)
    spans = _line_spans(tokens, block) if settings.whole_line else np.zeros((0, 2), np.int64)
    shrink = 1 if settings.fixed_window else settings.window
    return Text(tokens, keep, spans, block, settings.window, shrink, algorithm.batch)


def losses(algorithm: Algorithm) -> Losses:
    settings, shape, tree = algorithm.settings, algorithm.shape, algorithm.tree
    return Losses(
        first_output=shape.first_output,
        negatives=settings.negative,
        reuse=tuning.negative_reuse(algorithm),
        alias=alias_table(algorithm.noise),
        path_starts=tree.starts if tree else np.zeros(0, np.int64),
        paths=_padded(2 * shape.fork_row(tree.turns >> 1) + (tree.turns & 1) if tree else np.zeros(0, np.int32)),
        softmax_words=shape.words * settings.softmax,
    )


def composition(algorithm: Algorithm, positions: float) -> Composition:
    """`positions` is how many kept tokens all copies span between them."""
    starts, rows = algorithm.component_starts, algorithm.components
    sizes, rates = np.diff(starts), algorithm.terms.rates[rows]
    uses = np.repeat((algorithm.targets * algorithm.mean_contexts)[: len(sizes)], sizes)
    loads = np.bincount(rows, uses)[rows].astype(np.float32) * np.float32(positions)
    weights = rates / np.maximum(np.repeat(step_rates(algorithm)[: len(sizes)], sizes), np.float32(1e-30))
    return Composition(starts, _padded(rows), np.stack([weights, loads, halves(rates)], axis=1).ravel())


def step_rates(algorithm: Algorithm) -> NDArray[np.float32]:
    """The step trains a composed word as one row, which moves by the mean of its components' moves."""
    rates, starts = algorithm.terms.rates.copy(), algorithm.component_starts
    if len(starts):
        rates[: len(starts) - 1] = np.add.reduceat(rates[algorithm.components], starts[:-1]) / np.diff(starts)
    return rates


def halves(rates: NDArray[np.float32]) -> NDArray[np.float32]:
    """`half` times the schedule's rate, for rows with these rates of their own."""
    return (constants.HALF / np.maximum(rates, 1e-6)).astype(np.float32)


def merging_halves(algorithm: Algorithm, rows: NDArray[np.intp], rates: NDArray[np.float32]) -> NDArray[np.float32]:
    """`halves`, for the copies that threads and replicas make of these rows. `rates` are those of all rows."""
    return halves(rates[rows]) * np.where(rows < algorithm.shape.inputs, 1, np.float32(tuning.output_slack(algorithm)))


def hot_rows(algorithm: Algorithm, tokens: int, threads: int) -> HotRows:
    shape = algorithm.shape
    steps = tokens * algorithm.kept * algorithm.settings.epochs / threads
    inputs, forks, outputs = tuning.hot_counts(algorithm, steps, threads)
    rows = np.r_[:inputs, shape.first_output - forks : shape.first_output + outputs]
    return HotRows(
        rows=rows,
        inputs=inputs,
        uses=algorithm.uses[rows],
        halves=merging_halves(algorithm, rows, algorithm.terms.rates),  # no composed word is among them
        pause=min(constants.HOT_STEPS / threads**2, steps / constants.HOT_MERGES),
        patience=max(constants.HOT_USES / threads, 2.0),
        threads=threads - constants.SPARED,
    )


def _padded(entries: NDArray[np.integer]) -> NDArray[np.int32]:
    """Kernels read whole vectors, and prefetch, past the end of a list."""
    return np.concatenate([entries, np.zeros(AHEAD + LANES, np.int32)], dtype=np.int32)


def _line_spans(tokens: NDArray[np.int32], block: int) -> NDArray[np.int64]:
    """For each block, where the line of its first token starts, and where that of its last token ends."""
    blocks = -(-len(tokens) // block)
    after_last_end, first_end = np.zeros(blocks + 1, np.int64), np.full(blocks + 1, len(tokens))
    for start in range(0, len(tokens), 1 << 22):
        ends = start + np.flatnonzero(tokens[start : start + (1 << 22)] == LINE_END)
        np.maximum.at(after_last_end, ends // block + 1, ends + 1)
        np.minimum.at(first_end, ends // block, ends)
    starts = np.maximum.accumulate(after_last_end)[:-1]
    next_end = np.minimum.accumulate(first_end[::-1])[::-1][1:]
    last = np.minimum(np.arange(1, blocks + 1) * block, len(tokens)) - 1
    return np.stack([starts, np.where(tokens[last] == LINE_END, last, next_end)], axis=1)
