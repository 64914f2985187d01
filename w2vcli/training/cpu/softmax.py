"""Full softmax: every output row is scored and updated for every pair, with the tiles of the logistic step."""

import math

import numpy as np

from w2vcli.base.jit import inner
from w2vcli.base.jit.simd import Code, Pointer, Value, emitted
from w2vcli.training.constants import MAX_INPUTS
from w2vcli.training.cpu.step import TILE, exponential, rows_of, score_tiles

ROW = MAX_INPUTS * TILE  # one tile of words in g, for all inputs


@emitted
def exponentiate(
    code: Code, matrix: Pointer, width: Value, inputs: Pointer, m: Value, words: Pointer, n: Value, g: Pointer
) -> None:
    """Set g to exp(score). The output rows always sum to zero, so the scores need no shift to stay in range."""
    for scores, used, _, place in score_tiles(code, rows_of(matrix, width), width, inputs, m, words, n, g):
        place.store(0, exponential(scores).shuffle(used, 0.0))


@inner
def forward_softmax(
    matrix: np.ndarray, inputs: np.ndarray, m: int, words: np.ndarray, n: int, target: int, g: np.ndarray, rate: float
) -> float:
    """Set g to rate × (1 for the target − the probability) for m inputs and n words, and return the summed loss.

    The ROW floats of g after its last tile are scratch.
    """
    exponentiate(matrix, matrix.shape[1], inputs, m, words, n, g)
    size = (n + TILE - 1) // TILE * ROW
    scales = g[size : size + ROW]
    for lane in range(m * TILE):
        scales[lane] = 0
    for start in range(0, size, ROW):
        tile = g[start:]
        for lane in range(m * TILE):
            scales[lane] += tile[lane]
    loss, own = 0.0, target // TILE * ROW + target % TILE
    for i in range(m):
        total = 0.0
        for lane in range(TILE):
            total += scales[i * TILE + lane]
        loss -= math.log(g[own + i * TILE] / total)
        g[own + i * TILE] -= total
        for lane in range(TILE):
            scales[i * TILE + lane] = -rate / total
    for start in range(0, size, ROW):
        tile = g[start:]
        for lane in range(m * TILE):
            tile[lane] *= scales[lane]
    return loss
