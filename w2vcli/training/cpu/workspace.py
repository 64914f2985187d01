"""The memory of a run: one matrix for the model and each slot's own rows, and the slots' scratch lists."""

import numpy as np
from numpy.typing import DTypeLike, NDArray

from w2vcli.base.jit.internals import address_of
from w2vcli.base.jit.simd import LANES
from w2vcli.training import constants
from w2vcli.training.algorithm import Algorithm
from w2vcli.training.cpu import tables
from w2vcli.training.cpu.block import Work, copier
from w2vcli.training.cpu.copies import Copies
from w2vcli.training.cpu.decisions import Decisions
from w2vcli.training.cpu.merging import HALF, MergeBuffers
from w2vcli.training.cpu.pairs import Batches
from w2vcli.training.cpu.rows import TERMS
from w2vcli.training.cpu.scratch import MEANS, RATE, UNMERGED, Scratch
from w2vcli.training.cpu.step import AHEAD, Form
from w2vcli.training.cpu.steps import address

LINE = 128  # bytes. Arrays start on a pair of cache lines, so that no vector straddles one and no two slots share one


def aligned_zeros(rows: int, columns: int, dtype: DTypeLike) -> NDArray:
    size = rows * columns * np.dtype(dtype).itemsize
    raw = np.zeros(size + LINE, np.uint8)
    return raw[-raw.ctypes.data % LINE :][:size].view(dtype).reshape(rows, columns)


def lists(slots: int, size: int, dtype: DTypeLike = np.int32) -> NDArray:
    """A list for each slot. Kernels write whole vectors, and prefetch, past the end of one."""
    return aligned_zeros(slots, (size + AHEAD + LANES + 31) // 32 * 32, dtype)


def _terms(algorithm: Algorithm, slots: int, own_rows: int, hot_rows: NDArray[np.intp]) -> NDArray[np.float32]:
    """For the model's rows, and then each slot's."""
    rates, decays, biases = algorithm.terms
    if (rates == 1).all() and not (decays.any() or biases.any()):
        return np.zeros(0, np.float32)
    terms, rates = aligned_zeros(len(rates) + slots * own_rows, TERMS, np.float32), tables.step_rates(algorithm)
    model, own = terms[: len(rates)], terms[len(rates) :].reshape(slots, own_rows, TERMS)
    model[:, :3] = np.stack([rates, decays * rates, biases], axis=1)
    own[:, MEANS : MEANS + len(hot_rows)] = model[hot_rows]
    return terms.reshape(-1)


class Workspace:
    """Room for `slots` threads or replicas that take `block` tokens at a time. `isolated` ones copy every row used."""

    def __init__(
        self, algorithm: Algorithm, tokens: NDArray[np.int32], slots: int, block: int, isolated: bool = False
    ) -> None:
        self.algorithm = algorithm
        settings, shape, composed = algorithm.settings, algorithm.shape, len(algorithm.components) > 0
        contexts, most_decisions = algorithm.most_contexts, algorithm.most_decisions or shape.words
        window_steps = -(-contexts // algorithm.batch)  # at most
        room = max(1, min(1024, 32768 // max(most_decisions, algorithm.batch)))
        if composed and not isolated:
            room = min(room, max(constants.COMPOSED_STEPS // slots, constants.FEWEST_COMPOSED_STEPS))
        steps = room + window_steps
        inputs = steps * algorithm.batch

        copied = 0
        if isolated:
            copied_words = min(shape.words, block * (contexts + 1) if settings.whole_line else block + contexts)
            copied = min(shape.rows, copied_words + block * window_steps * most_decisions)
        elif composed:
            copied = min(shape.words, inputs)
        hot = tables.hot_rows(algorithm, len(tokens), 1 if isolated else slots)
        first_copy = MEANS + 2 * len(hot.rows)
        own_rows = first_copy + copied * (2 if composed else 1) + 1
        shape.require_room(slots * own_rows)
        spanned = slots * (block * algorithm.kept if isolated else min(room, block * algorithm.kept))
        terms = _terms(algorithm, slots, own_rows, hot.rows)
        form = Form(
            width=shape.width,
            cbow=settings.cbow,
            summed=algorithm.summed,
            group=1 if settings.cbow or settings.independent_negatives else constants.GROUP,
            decisions=most_decisions * settings.only_negatives,
            panel=3 * max(1 << most_decisions.bit_length(), 48),  # two inputs and a spare vector, in few sizes
            softmax=settings.softmax,
            terms=bool(len(terms)),
            overlapped=algorithm.overlapped,
        )
        self.work = Work(
            matrix=aligned_zeros(shape.rows + slots * own_rows, shape.width, np.float32),
            terms=terms,
            kernel=address(form),
            copier=0,
            cbow=settings.cbow,
            room=room,
            lead=min((settings.window + 3) * -(-algorithm.mean_contexts // algorithm.batch), AHEAD),
            isolated=isolated,
            text=tables.text(algorithm, tokens, block),
            losses=tables.losses(algorithm),
            composition=tables.composition(algorithm, spanned),
            hot=hot,
        )
        self.scratch = Scratch(
            batches=Batches(
                kept=lists(slots, block + 2 * settings.window + 2),
                radii=lists(slots, block + 2 * settings.window + 2),
                starts=lists(slots, steps),
                inputs=lists(slots, inputs),
                targets=lists(slots, steps),
            ),
            decisions=Decisions(
                drawn=lists(slots, (steps + constants.REUSE_GAP) * settings.negative),
                starts=lists(slots, steps),
                entries=lists(slots, steps * most_decisions),
            ),
            copies=Copies(
                first_row=lists(slots, 1),
                capacity=copied,
                made=lists(slots, 1),
                table=lists(slots, 2 * (shape.rows if isolated else shape.words * composed)),
                sources=lists(slots, copied),
                uses=lists(slots, copied),
                components=lists(slots, int(np.sort(np.diff(algorithm.component_starts))[::-1][:copied].sum())),
            ),
            mean_row=lists(slots, 1),
            hot_uses=lists(slots, len(hot.rows), np.float32),
            hot_due=lists(slots, len(hot.rows)),
            g=lists(slots, 2 * form.panel * (1 if form.single else constants.MAX_INPUTS // 2), np.float32),
            odds=lists(slots, 2 * LANES, np.float32),
            totals=lists(slots, UNMERGED + 1, np.float64),
        )
        self.scratch.mean_row[:, 0] = shape.rows + own_rows * np.arange(slots)
        self.scratch.copies.first_row[:, 0] = self.scratch.mean_row[:, 0] + first_copy
        if copied:
            self.work = self.work._replace(copier=address_of(copier, 0, self.work, self.scratch, 0))

    def merge_buffers(self, shares: int) -> MergeBuffers:
        shape, sources = self.algorithm.shape, self.scratch.copies.sources
        rows = aligned_zeros(shape.rows, 4, np.float32)
        rows[:, HALF] = tables.merging_halves(self.algorithm, np.arange(shape.rows), tables.step_rates(self.algorithm))
        return MergeBuffers(
            rows=rows.view(np.int32),
            lists=np.zeros((shares, 2, sources.size + 1, 2), np.int32),
            scales=np.zeros((shares, min(sources.size, shape.rows + sources.shape[1]) + 1, 2), np.float32),
            counts=lists(shares, 1),
        )

    def take_totals(self) -> NDArray[np.float64]:
        """The loss, predictions and pairs since the last call."""
        totals = self.scratch.totals[:, :RATE].sum(axis=0)
        self.scratch.totals[:, :RATE] = 0
        return totals
