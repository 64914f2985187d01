"""Sentences of integers in NumPy or Arrow arrays, which go to word ids as numbers. Only distinct ones are spelt."""

from collections.abc import Generator, Iterable, Iterator
from importlib import import_module
from importlib.util import find_spec
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

BATCH_SIZE = 1 << 17  # tokens
BATCH_ROWS = 1 << 12

_LIMIT = 1 << 63


class Numbers(NamedTuple):
    """Some sentences. No value is -2^63."""

    values: NDArray[np.int64]
    lengths: NDArray[np.integer]


Batches = Generator[Numbers, None, Iterable[Any]]  # which return the sentences that are left for `list_text`


def is_arrow(source: Any) -> bool:
    """Whether this is a column or a table of Arrow or polars."""
    interfaces = ("__arrow_c_stream__", "__arrow_c_array__")
    return any(hasattr(source, name) for name in interfaces) and not hasattr(source, "iloc")


def _is_integers(sentence: Any, dimensions: int = 1) -> bool:
    return type(sentence) in (np.ndarray, np.memmap) and sentence.ndim == dimensions and sentence.dtype.kind in "iu"


def _fits(values: NDArray[np.integer], negatives: bool) -> bool:
    return not values.size or (values.min() > (-_LIMIT if negatives else -1) and values.max() < _LIMIT)


def _of_matrix(matrix: NDArray[np.integer], negatives: bool) -> Batches:
    step = BATCH_SIZE // (matrix.shape[1] + 1) + 1
    for start in range(0, len(matrix), step):
        if not _fits(rows := matrix[start : start + step], negatives):
            return matrix[start:]
        yield Numbers(rows.astype(np.int64).ravel(), np.full(len(rows), matrix.shape[1]))
    return ()


def _of_arrays(sentences: Iterator[Any], negatives: bool) -> Batches:
    while True:
        rows: list[NDArray[np.integer]] = []
        size, odd = 0, []
        for row in sentences:
            if not _is_integers(row) or (rows and row.dtype != rows[0].dtype):
                odd = [row]
                break
            rows.append(row.copy())  # a generator may fill one array again and again
            if (size := size + len(row) + 1) >= BATCH_SIZE:
                break
        if not rows or not _fits(values := np.concatenate(rows), negatives):
            return chain(rows, odd, sentences)
        yield Numbers(values.astype(np.int64, copy=False), np.fromiter(map(len, rows), np.int64, len(rows)))
        if odd:
            return chain(odd, sentences)


def _arrow_rows(column: Any, first: int = 0) -> Iterator[Any]:
    """As Python's lists. What is missing is left out."""
    for start in range(first, len(column), BATCH_ROWS):
        part = column[start : start + BATCH_ROWS]
        for row in part.to_pylist() if hasattr(part, "to_pylist") else part.to_list():
            yield [token for token in row or () if token is not None] if isinstance(row, list | None) else row


def holds_integer_lists(column: Any) -> bool:
    if not is_arrow(column):
        return len(column) > 0 and column.dtype == object and all(map(_is_integers, column))
    if not find_spec("pyarrow"):
        return False
    pa = import_module("pyarrow")

    kind = _as_arrow(column[:0]).type
    return isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType) and pa.types.is_integer(
        kind.value_type
    )


def _as_arrow(column: Any) -> Any:
    return column.to_arrow() if hasattr(column, "to_arrow") else column


def _of_arrow(column: Any, negatives: bool) -> Batches:
    if not holds_integer_lists(column):
        return _arrow_rows(column)
    pc = import_module("pyarrow.compute")

    for start in range(0, len(column), BATCH_ROWS):
        rows = _as_arrow(column[start : start + BATCH_ROWS])
        flat = pc.list_flatten(rows)
        if flat.null_count or not _fits(values := np.asarray(flat), negatives):
            return _arrow_rows(column, start)
        yield Numbers(values.astype(np.int64, copy=False), np.asarray(pc.list_value_length(rows).fill_null(0)))
    return ()


def integer_batches(sentences: Iterable[Any], negatives: bool) -> Batches:
    """The sentences as far as they are arrays of integers. Without `negatives`, a minus sign ends that too."""
    if is_arrow(sentences):
        return _of_arrow(sentences, negatives)
    if isinstance(sentences, np.ndarray) and _is_integers(sentences, 2):
        return _of_matrix(sentences, negatives)
    return _of_arrays(iter(sentences), negatives)
