"""Which block of the corpus is trained when, and at what rate. A turn is one block, counted over all epochs."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from w2vcli.base.jit.random import fill_bits
from w2vcli.base.settings import Settings
from w2vcli.training import constants

CHUNK = 1 << 25  # tokens whose blocks are shuffled together: 128 MB, which stays in memory even if the corpus can't
SPAN = 1 << 16  # a chunk is gathered from all over the corpus in runs of this many tokens, which a disk reads quickly
START, PAIRS, ORDER, SPANS = range(4)  # what a random key is for


def random_bits(key: int, count: int) -> NDArray[np.int64]:
    numbers = np.zeros(count, np.int64)
    fill_bits(key, numbers)
    return numbers


def random_key(seed: int, *purpose: int) -> int:
    """An independent key for each seed and purpose."""
    for number in purpose:
        seed = int(random_bits(seed, 1)[0]) ^ number
    return int(random_bits(seed, 1)[0])


class Slice(NamedTuple):
    """The turns between two visits to Python, all in one epoch."""

    epoch: int
    key: int
    blocks: NDArray[np.int64]
    rates: NDArray[np.float64]
    end: int  # the next turn


@dataclass(frozen=True)
class Schedule:
    """Without shuffling, the corpus is read as `streams` equal parts side by side, as the C program's threads do."""

    settings: Settings
    tokens: int
    block: int
    streams: int
    gathered: bool = True  # else each chunk is one run of the corpus, as in checkpoints of version 1

    @property
    def blocks(self) -> int:
        return -(-self.tokens // self.block)

    @property
    def turns(self) -> int:
        return self.blocks * self.settings.epochs

    def stream_starts(self) -> NDArray[np.int64]:
        """The first block of each stream, and then the number of blocks."""
        streams = np.arange(self.streams + 1)
        return streams * (self.blocks // self.streams) + np.minimum(streams, self.blocks % self.streams)

    def _order(self, epoch: int, first: int, stop: int) -> NDArray[np.int64]:
        """The blocks of these turns of an epoch. Each stream shuffles its own."""
        turns = np.arange(first, stop)
        places = turns // self.streams  # in each stream
        if self.settings.shuffle and self.gathered and stop - first < self.blocks:
            span = max(SPAN // self.block, 1)
            spans = self.blocks // self.streams // span  # the few blocks after the last whole one keep their places
            order = np.append(np.argsort(random_bits(random_key(self.settings.seed, SPANS, epoch), spans)), spans)
            places = order[places // span] * span + places % span
        blocks = self.stream_starts()[turns % self.streams] + places
        if self.settings.shuffle:
            draws = random_bits(random_key(self.settings.seed, ORDER, epoch, first), len(blocks))
            for stream in range(self.streams):
                blocks[stream :: self.streams] = blocks[stream :: self.streams][
                    np.argsort(draws[stream :: self.streams])
                ]
        return blocks

    def slices(self, turn: int, size: int) -> Iterator[Slice]:
        """From `turn` on, `size` turns at a time. The blocks and rates don't depend on either."""
        chunk = CHUNK // max(self.block, 16) // self.streams * self.streams
        while turn < self.turns:
            epoch, place = divmod(turn, self.blocks)
            first = place // chunk * chunk
            order = self._order(epoch, first, min(first + chunk, self.blocks))
            key = random_key(self.settings.seed, PAIRS, epoch)
            for start in range(place - first, len(order), size):
                blocks = order[start : start + size]
                turn += len(blocks)
                yield Slice(epoch, key, blocks, self._rates(turn - len(blocks), turn), turn)

    def strides(self, turn: int, size: int) -> Iterator[Slice]:
        """For an engine that lists the blocks itself: slices that have none, and only their last rate."""
        while turn < self.turns:
            epoch, place = divmod(turn, self.blocks)
            turn = epoch * self.blocks + min((place // size + 1) * size, self.blocks)
            yield Slice(epoch, 0, np.zeros(0, np.int64), self._rates(turn - 1, turn), turn)

    def _rates(self, turn: int, stop: int) -> NDArray[np.float64]:
        return self.settings.lr * np.maximum(1 - np.arange(turn, stop) / self.turns, constants.RATE_FLOOR)
