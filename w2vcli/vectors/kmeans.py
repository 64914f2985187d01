"""Word classes by spherical k-means, as the C program's -classes computes them."""

import numpy as np
from numpy.typing import NDArray

from w2vcli.base.errors import SettingsError
from w2vcli.vectors.products import on_all_cores, products
from w2vcli.vectors.queries import TILE, Floats, Ids, unit

ROUNDS = 10


def _class_sums(matrix: Floats, labels: Ids, classes: int) -> NDArray[np.float64]:
    dim = matrix.shape[1]
    sums, step = np.zeros(classes * dim), max(TILE // dim, classes)
    for start in range(0, len(matrix), step):
        cells = labels[start : start + step, None] * dim + np.arange(dim)
        sums += np.bincount(cells.ravel(), matrix[start : start + step].ravel(), len(sums))
    return sums.reshape(classes, dim)


def _nearest_centres(matrix: Floats, centres: Floats) -> Ids:
    step = max(64, TILE // len(centres))
    parts = (matrix[start : start + step] for start in range(0, len(matrix), step))
    return np.concatenate(list(on_all_cores(lambda rows: products(rows, centres).argmax(axis=1), parts)))


def kmeans(matrix: Floats, classes: int) -> Ids:
    """The class of each row. Row i starts in class i mod `classes`, and a class that empties stays empty.

    In each round, a class's centre is the direction of the sum of its rows, and each row joins the nearest centre.
    """
    if classes < 1:
        raise SettingsError(f"The number of classes must be at least 1, not {classes}.")
    classes = min(classes, max(len(matrix), 1))
    labels = np.arange(len(matrix)) % classes
    for _ in range(ROUNDS):
        sums = _class_sums(matrix, labels, classes)
        if not (alive := np.flatnonzero(sums.any(axis=1))).size:
            return np.zeros_like(labels)
        before, labels = labels, alive[_nearest_centres(matrix, unit(sums[alive].astype(np.float32)))]
        if np.array_equal(before, labels):
            break
    return labels
