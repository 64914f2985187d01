"""A worker's share of the corpus: every nth of the schedule's streams, laid end to end."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from w2vcli.base.jit.random import skip
from w2vcli.corpus import LINE_END
from w2vcli.training.cpu.engines import NOTHING
from w2vcli.training.ray import constants
from w2vcli.training.schedule import Schedule, Slice

MARGIN = 256  # tokens on either side of a stream for each word of the window, so that windows cross its edges
_RARE = 0xFFFF


class Piece(NamedTuple):
    """Tokens as they travel. Ids go by frequency, so nearly all fit in 16 bits."""

    place: int  # in the share
    short: NDArray[np.uint16]
    rare: NDArray[np.int32]  # those that don't

    @classmethod
    def of(cls, place: int, tokens: NDArray[np.int32]) -> "Piece":
        short = np.minimum(tokens - LINE_END, _RARE).astype(np.uint16)
        return cls(place, short, tokens[short == _RARE])

    def write_to(self, share: NDArray[np.int32]) -> None:
        tokens = share[self.place : self.place + len(self.short)]
        np.add(self.short, LINE_END, out=tokens, dtype=np.int32)
        tokens[self.short == _RARE] = self.rare


class Share:
    """Each stream has its margins, and then a block of line ends."""

    def __init__(self, schedule: Schedule, worker: int, workers: int) -> None:
        self.schedule, self.worker, self.workers = schedule, worker, workers
        self._starts = starts = schedule.stream_starts()
        margin = -(-MARGIN * schedule.settings.window // schedule.block)
        self._firsts = np.maximum(starts[:-1] - margin, 0)[worker::workers]
        self._stops = np.minimum(starts[1:] + margin, schedule.blocks)[worker::workers]
        self._places = np.append(0, np.cumsum(self._stops - self._firsts + 1))
        self.size = int(self._places[-1]) * schedule.block
        self._listed = NOTHING

    def runs(self) -> Iterator[tuple[int, slice]]:
        """Each place in the share, and the tokens of the corpus that go there."""
        block, most = self.schedule.block, constants.PIECE_BYTES // 4
        for place, first, stop in np.stack([self._places[:-1], self._firsts, self._stops], axis=1) * block:
            for start in range(first, stop, most):
                yield int(place + start - first), slice(start, min(start + most, stop))

    def slices(self, turn: int, stop: int) -> Iterator[Slice]:
        """This worker's among the schedule's turns, with the blocks numbered as in its share."""
        while turn < stop:
            if not self._listed.end - len(self._listed.blocks) <= turn < self._listed.end:
                self._listed = next(self.schedule.slices(turn, self.schedule.blocks))
            epoch, key, blocks, rates, end = self._listed
            cut = slice(turn - end + len(blocks), stop - end + len(blocks))
            stream, worker = np.divmod(np.searchsorted(self._starts, blocks[cut], "right") - 1, self.workers)
            own, turn = worker == self.worker, min(stop, end)
            if own.any():
                shifts = (self._places[:-1] - self._firsts)[stream[own]]
                key = skip(key, 2 * self.worker * self.schedule.tokens)  # or all would draw the same negatives
                yield Slice(epoch, key, blocks[cut][own] + shifts, rates[cut][own], turn)
