"""What a new run starts from: the defaults for its corpus, and random input rows."""

import numpy as np
from numpy.typing import NDArray

from w2vcli.base.jit.random import fill_uniform
from w2vcli.base.reading import Reading
from w2vcli.base.settings import Settings
from w2vcli.base.threads import in_order
from w2vcli.training import constants
from w2vcli.training.algorithm import Algorithm
from w2vcli.training.schedule import START, random_key
from w2vcli.training.shape import Shape
from w2vcli.vectors.model import Model
from w2vcli.vectors.vocabulary import Vocabulary

ROWS_AT_A_TIME = 1 << 16


def view_model(matrix: NDArray[np.float32], vocabulary: Vocabulary, algorithm: Algorithm, reading: Reading) -> Model:
    """The model that lives in an engine's matrix. Nothing is copied."""
    shape, used = algorithm.shape, algorithm.buckets.used
    inputs, forks, outputs = np.split(matrix[: shape.rows, : shape.dim], [shape.inputs, shape.first_output])
    return Model(vocabulary, algorithm.settings, reading, inputs, outputs, forks[::-1], used_buckets=used)


def randomise(matrix: NDArray[np.float32], shape: Shape, settings: Settings, threads: int = 1) -> None:
    """Input rows start uniform in ±0.5 ÷ dim as in C, or wider with row rates. All other rows are zero.

    First touching memory is slow, and slower still in the order of training, so that is done here, on all threads.
    """
    key = random_key(settings.seed, START)
    spread = constants.START_LENGTH * (3 / shape.dim) ** 0.5 if settings.row_rates else 0.5 / shape.dim

    def fill(first: int) -> None:
        stop = min(first + ROWS_AT_A_TIME, shape.rows)
        fill_uniform(key, matrix, first, min(stop, shape.inputs), shape.dim, spread)
        matrix[max(first, shape.inputs) : stop] = 0

    list(in_order(fill, range(0, shape.rows, ROWS_AT_A_TIME), threads))


def complete(settings: Settings, counts: NDArray[np.int64], tokens: int | None = None) -> Settings:
    """Fill in the defaults that suit a corpus with these counts, or with their proportions and so many `tokens`.

    Its effective words are (Σ √frequency)²: their number if all are equally frequent, and fewer the more they differ.
    """
    total = int(counts.sum())
    return settings.resolved(tokens or total, float(np.sqrt(counts).sum()) ** 2 / total)
