"""Edges from Python's objects: an array, a list of pairs, a frame, a SciPy matrix or a NetworkX graph."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, zip_longest
from typing import Any

import numpy as np

from w2vcli.base.edge_layout import edge_columns
from w2vcli.base.errors import W2VError
from w2vcli.base.progress import ignore_progress
from w2vcli.base.reading import Reading
from w2vcli.base.settings import MAX_TOKEN_BYTES
from w2vcli.base.walking import Walking
from w2vcli.corpus.graphs.building import Edges, bad_weight
from w2vcli.corpus.lexicon import Lexicon
from w2vcli.corpus.reader import scan_corpus

_ROWS = "Give a row for each edge: two nodes, and perhaps a weight."


def is_networkx(source: Any) -> bool:
    return hasattr(source, "is_directed") and hasattr(source, "adj")


def is_scipy(source: Any) -> bool:
    return hasattr(source, "tocoo")


def _name(node: Any) -> str:
    """A whole number is one name, whatever its type. What is missing has none."""
    if isinstance(node, float | np.floating):
        node = None if np.isnan(node) else int(node) if node.is_integer() else node
    name = "" if node is None else node.decode() if isinstance(node, bytes) else str(node)
    if "\0" in name or len(name.encode(errors="replace")) > MAX_TOKEN_BYTES:
        raise W2VError(f"The node {name!r:.60} holds a zero byte, or is over {MAX_TOKEN_BYTES:,} bytes. Rename it.")
    return name


def _listed(column: Any) -> Sequence[Any]:
    if hasattr(column, "notna"):
        column = column.astype(object).where(column.notna(), None)
    convert = next((name for name in ("to_pylist", "to_list", "tolist") if hasattr(column, name)), None)
    return getattr(column, convert)() if convert else column


def _weights(column: Any) -> np.ndarray:
    """None is 1."""
    try:
        if not isinstance(column, np.ndarray) or column.dtype == object:
            column = [1 if weight is None else weight for weight in _listed(column)]
        weights = np.asarray(column, np.float64)
    except (TypeError, ValueError) as error:
        raise W2VError(f"A weight is not a number: {error}. Mend it, or give weighted=False.") from None
    if (place := bad_weight(weights)) is not None:
        raise W2VError(f"The weight {weights[place]} is not a number from 0 up. Mend it, or give weighted=False.")
    return weights.astype(np.float32)


def _of_columns(columns: Sequence[Any], nodes: Iterable[Any] = ()) -> tuple[Lexicon, Edges]:
    """Sources, targets and perhaps weights. `nodes` are numbered first."""
    weights = _weights(columns[2]) if len(columns) > 2 else None
    if not isinstance(columns[0], list | tuple) and len(columns[0]):
        pairs = np.column_stack(columns[:2])
        if pairs.dtype.kind == "f" and np.abs(pairs).max() < 2**53 and (pairs == pairs.round()).all():
            pairs = pairs.astype(np.int64)
        if pairs.dtype.kind in "iu":  # only distinct numbers are then spelt
            ids: list[np.ndarray] = []
            scan = scan_corpus(pairs, Reading(), 1, ids.append, ignore_progress)
            return scan.lexicon, Edges(np.concatenate(ids).reshape(-1, 3)[:, :2], weights)
    lexicon = Lexicon()
    lexicon.add_words(list(map(_name, nodes)))
    names = list(map(_name, chain.from_iterable(zip(_listed(columns[0]), _listed(columns[1]), strict=True))))
    return lexicon, Edges(lexicon.add_words(names).reshape(-1, 2), weights)


def _of_matrix(matrix: Any, walking: Walking) -> tuple[Lexicon, Edges]:
    if len(matrix.shape) != 2 or matrix.shape[0] != matrix.shape[1]:
        raise W2VError(f"An adjacency matrix is square, and this one is {matrix.shape}. Give each node its own row.")
    cells, lexicon = matrix.tocoo(), Lexicon()
    lexicon.add_words(list(map(str, range(matrix.shape[0]))))
    wanted = cells.data != 0
    if not walking.directed and not (cells != cells.T).nnz:  # each edge is there twice
        wanted &= cells.row <= cells.col
    ends = np.column_stack([cells.row[wanted], cells.col[wanted]]).astype(np.int32) + 1
    return lexicon, Edges(ends, None if walking.weighted is False else _weights(cells.data[wanted]))


def _of_networkx(graph: Any, walking: Walking) -> tuple[Lexicon, Edges]:
    columns = list(zip(*graph.edges(data=walking.weight or "weight"), strict=True)) or [(), (), ()]
    has_weights = any(weight is not None for weight in columns[2])
    if not has_weights and (walking.weight or walking.weighted):
        raise W2VError(f"No edge has the attribute {walking.weight or 'weight'!r}. Name another with weight=.")
    if walking.directed and not graph.is_directed():
        raise W2VError("The edges of this NetworkX graph have no direction. Give a DiGraph, or drop directed=True.")
    return _of_columns(columns[: 2 + (has_weights and walking.weighted is not False)], graph)


def object_edges(source: Any, walking: Walking) -> tuple[Lexicon, Edges]:
    if is_networkx(source):
        return _of_networkx(source, walking)
    if is_scipy(source):
        return _of_matrix(source, walking)
    if hasattr(source, "columns"):
        keys = list(getattr(source, "column_names", None) or source.columns)
        headed = keys != list(range(len(keys)))
        places = edge_columns(list(map(str, keys)), headed, walking, "The table")
        return _of_columns([source[keys[place]] for place in places])
    if isinstance(source, Mapping) or not isinstance(source, Iterable):
        raise W2VError(f"A graph is a path, an array, a frame, a SciPy matrix or a NetworkX graph, not {source!r:.60}.")
    if hasattr(source, "shape"):
        if (array := np.asarray(source)).ndim != 2 or array.shape[1] not in (2, 3):
            raise W2VError(f"This array has the shape {array.shape}. {_ROWS} An adjacency matrix must be SciPy's.")
        columns = list(array.T)
    else:
        rows = list(source)
        for row in rows:
            if not isinstance(row, tuple | list | np.ndarray) or len(row) not in (2, 3):
                raise W2VError(f"{row!r:.60} is no edge. {_ROWS}")
        columns = list(zip_longest(*rows)) or [(), ()]
    return _of_columns(columns[: 2 if walking.weighted is False else 3])
