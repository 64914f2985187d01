"""DeepWalk's test of node vectors: learn the labels of half the nodes, and name those of the rest."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from w2vcli.base.edge_layout import SAMPLE_SIZE, find_edge_layout
from w2vcli.base.errors import W2VError
from w2vcli.base.files import PathLike
from w2vcli.base.streams import display_name, read_lines
from w2vcli.base.tables.layout import list_names
from w2vcli.evaluation.logistic import log_odds
from w2vcli.vectors.vectors import Vectors

SPLITS = 3
FEWEST_NODES = 4
MAX_LABELS = 5_000
MOST_NODES, MOST_CELLS = 200_000, 10_000_000  # past either, of nodes × labels, a random part of the nodes is used

Labels = PathLike | Mapping[Any, Any] | Iterable[tuple[Any, Any]]

_names_label = re.compile(r"(?i)(label|class|group|category|community|target)s?([ _.]?(id|name))?").fullmatch
_names_node = re.compile(r"(?i)(node|vertex)?[ _.]?(id|name)|node|vertex").fullmatch


@dataclass(frozen=True)
class LabelScore:
    method: str  # "vectors", or "commonest labels"
    micro_f1: float
    macro_f1: float


@dataclass(frozen=True)
class LabelReport:
    labelled: int  # nodes
    nodes: int  # of those, the ones that have a vector
    labels: int
    scores: list[LabelScore]


def read_labels(path: PathLike) -> list[tuple[str, str]]:
    """Each line has a node, and then one label or more. A node may have several lines."""
    text = "\n".join([*read_lines(path), ""])
    layout = find_edge_layout(text[: text.find("\n", SAMPLE_SIZE) + 1 or None])
    rows = [cells for line, cells in layout.rows(text) if line > layout.above]
    if (names := layout.header) and (len(names) > 2 or (_names_label(names[0]) and not _names_label(names[1]))):
        labels = [at for at, name in enumerate(names) if _names_label(name)]
        others = [at for at, name in enumerate(names) if name and at not in labels]
        nodes = [at for at in others if _names_node(names[at])] or others
        if not nodes or len(labels := labels or [at for at in others if at != nodes[0]]) != 1:
            raise W2VError(f"{display_name(path)} has the columns {list_names(names)}. Call them node and label.")
        rows = [[row[nodes[0]], row[labels[0]]] for row in rows if len(row) > max(nodes[0], labels[0])]
    return [(node, label) for node, *own in rows for label in own if node and label]


def label_pairs(labels: Labels) -> list[tuple[str, str]]:
    """From a file, pairs of a node and a label, or a mapping from each node to its label or labels."""
    if isinstance(labels, str | os.PathLike):
        return read_labels(labels)
    if hasattr(labels, "columns"):
        raise W2VError("The labels are a table. Give two of its columns as pairs: zip(nodes, labels).")
    pairs = labels.items() if hasattr(labels, "items") else labels
    many = (list, tuple, set, frozenset, np.ndarray)
    return [(str(node), str(label)) for node, own in pairs for label in (own if isinstance(own, many) else [own])]


def _f1(odds: NDArray, truth: NDArray[np.bool_]) -> tuple[float, float]:
    """Each node gets its likeliest labels, as many as it really has."""
    chosen = (-odds).argsort(axis=1, kind="stable").argsort(axis=1) < truth.sum(axis=1)[:, None]
    right, named = 2 * (chosen & truth).sum(axis=0), chosen.sum(axis=0) + truth.sum(axis=0)
    return right.sum() / named.sum(), np.mean(right / np.maximum(named, 1))


def score_labels(vectors: Vectors, labels: Labels) -> LabelReport:
    """The mean of three random splits. Nodes without a vector are left out."""
    pairs = label_pairs(labels)
    names = sorted({node for node, _ in pairs})
    rows = vectors.rows(vectors.reading.respell(names))
    place = {name: at for at, name in enumerate(name for name, row in zip(names, rows, strict=True) if row >= 0)}
    if len(place) < FEWEST_NODES:
        raise W2VError(
            f"{len(place)} of the {len(names):,} labelled nodes have a vector, which is too few. Each line needs a "
            f"node, named like {vectors.words[0]!r}, and then its label."
        )
    kinds = {label: at for at, label in enumerate(sorted({label for node, label in pairs if node in place}))}
    if not 1 < len(kinds) <= MAX_LABELS:
        raise W2VError(f"Scoring needs from 2 to {MAX_LABELS:,} labels, not {len(kinds):,}. Put each after its node.")
    cells = np.array([(place[node], kinds[label]) for node, label in pairs if node in place])
    rows, results = rows[rows >= 0], []
    for seed in range(SPLITS):
        order = np.random.default_rng(seed).permutation(len(rows))[: min(MOST_NODES, MOST_CELLS // len(kinds))]
        ranks, truth = np.full(len(rows), -1), np.zeros((len(order) + 1, len(kinds)), bool)
        ranks[order] = np.arange(len(order))
        truth[ranks[cells[:, 0]], cells[:, 1]] = True
        (known, asked), (told, hidden) = np.array_split(vectors.matrix[rows[order]], 2), np.array_split(truth[:-1], 2)
        commonest = np.broadcast_to(told.sum(axis=0), hidden.shape)
        results.append([_f1(log_odds(known, told, asked), hidden), _f1(commonest, hidden)])
    means = zip(("vectors", "commonest labels"), np.mean(results, axis=0).tolist(), strict=True)
    return LabelReport(len(names), len(place), len(kinds), [LabelScore(method, *f1) for method, f1 in means])
