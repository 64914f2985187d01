"""How two sets of vectors differ: align them on their shared words, and find the words that moved."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from w2vcli.base.errors import SettingsError, UnknownWordError, W2VError
from w2vcli.base.files import PathLike
from w2vcli.base.machine import require_memory
from w2vcli.base.progress import log
from w2vcli.vectors.lookup import Word
from w2vcli.vectors.queries import BLOCK, Floats, Ids, blocks, unit
from w2vcli.vectors.spelling import UnknownWordMessage
from w2vcli.vectors.vectors import Vectors, read_vectors

TOP, NEIGHBORS = 20, 5
FEWEST_SHARED = 3
ANCHORS = 20_000  # the most frequent shared words, on which the rotation is fitted
PROBES, PROBE_NEIGHBORS = 1000, 10  # the most frequent, whose neighbors are compared
BANDS, BAND_WORDS = 20, 100  # of like frequency: at most so many, of at least so many words on average
LEAST_SPREAD = 0.01  # of cosines, so that rounding is no change
LEAST_WEIGHT = 0.05

Numbers = NDArray[np.float64]


@dataclass(frozen=True)
class Agreement:
    shared: int  # words
    only_a: int
    only_b: int
    cosine: float  # the median over the shared words
    chance: float  # the same, if words are matched at random before aligning
    neighbors: float  # the share of a frequent word's ten nearest shared words that both sides have


@dataclass(frozen=True)
class Change:
    word: str
    score: float  # 0 for a word that moved as far as is typical, and more for one that moved farther
    cosine: float  # of its two vectors
    typical: float  # the median cosine of words as frequent as it is
    neighbors_a: list[str]
    neighbors_b: list[str]


def _rotation(source: Floats, target: Floats) -> Floats:
    """The orthogonal map that takes the rows of `source` nearest to those of `target` (Procrustes)."""
    left, _, right = np.linalg.svd((source.T @ target).astype(np.float64), full_matrices=False)
    return (left @ right).astype(np.float32)


def _cosines(a: Floats, b: Floats, means: tuple[Floats, Floats], rotation: Floats) -> Floats:
    """Of unit rows, less what all of a side's have in common, which would make any two files seem to agree."""
    return np.vecdot(unit(a - means[0]), unit((b - means[1]) @ rotation)).clip(-1, 1)


def _rarity(vectors: Vectors, rows: Ids) -> Numbers:
    """The share of a file's words that are more frequent. Its order tells that, unless it is alphabetical."""
    if vectors.counts is not None:
        return np.argsort(np.argsort(-vectors.counts, kind="stable"))[rows] / len(vectors)
    for key in (str, str.lower):
        if all(key(first) <= key(second) for first, second in pairwise(vectors.words)):
            return np.zeros(len(rows))
    return rows / len(vectors)


def _noise(cosines: Floats, bands: int) -> tuple[Numbers, Numbers]:
    """For cosines in order of frequency: the median of those around each, and their robust standard deviation."""
    edges = (len(cosines) * np.linspace(0, 1, bands + 1) ** 1.5).astype(int)  # narrow where frequency falls fast
    parts = np.split(cosines, edges[1:-1])
    medians = [np.median(part) for part in parts]
    spreads = [1.4826 * np.median(abs(part - median)) for part, median in zip(parts, medians, strict=True)]
    places, middles = np.arange(len(cosines)), (edges[:-1] + edges[1:]) / 2
    return np.interp(places, middles, medians), np.interp(places, middles, spreads).clip(LEAST_SPREAD)


class Comparison:
    """`words` are the shared ones, most frequent first. `cosines`, `typical` and `scores` have a number for each."""

    def __init__(self, a: Vectors, b: Vectors) -> None:
        self.a, self.b = a, b
        in_b = b.rows(a.words)
        in_a = np.flatnonzero(in_b >= 0)
        if len(in_a) < FEWEST_SHARED:
            raise W2VError(
                f"The two share {len(in_a)} words, too few to align them. One has words like {a.words[-1]!r:.40}, "
                f"and the other like {b.words[-1]!r:.40}. Train both with the same options for reading text."
            )
        require_memory(32 * a.dim * b.dim, f"Aligning {a.dim:,} and {b.dim:,} dimensions", "Use shorter vectors.")
        rarity = np.maximum(_rarity(a, in_a), _rarity(b, in_b[in_a]))
        in_a = in_a[np.argsort(rarity, kind="stable")]
        in_b = in_b[in_a]
        self.words = [a.words[row] for row in in_a.tolist()]
        neighbors = self._shared_neighbors()

        first, second = unit(a.matrix[in_a[:ANCHORS]]), unit(b.matrix[in_b[:ANCHORS]])
        self.rotation, means = _rotation(second, first), (first.mean(axis=0), second.mean(axis=0))
        parts = zip(blocks(in_a, BLOCK), blocks(in_b, BLOCK), strict=True)
        self.cosines = np.concatenate(
            [_cosines(unit(a.matrix[ours]), unit(b.matrix[theirs]), means, self.rotation) for ours, theirs in parts]
        )
        np.random.default_rng(0).shuffle(second)
        chance = float(np.median(_cosines(first, second, means, _rotation(second, first))))
        shared, cosine = len(in_a), float(np.median(self.cosines))
        self.agreement = Agreement(shared, len(a) - shared, len(b) - shared, cosine, chance, neighbors)

        bands = min(max(shared // BAND_WORDS, 1), BANDS)
        if bands > 1 and not rarity.any():
            log.info("Both are in alphabetical order, so rare words can't be told. Compare the files as trained.")
        self.typical, spread = _noise(self.cosines, bands if rarity.any() else 1)
        # Vectors of a frequency at which the two sides hardly agree are weak evidence, however far out they are.
        self.scores = (self.typical - self.cosines) / spread * self.typical.clip(LEAST_WEIGHT)

    def _shared_neighbors(self) -> float:
        probes, anchors = self.words[:PROBES], self.words[:ANCHORS]
        top = max(min(PROBE_NEIGHBORS, len(anchors) // 4), 1)
        shared = 0
        for (_, ours), (_, theirs) in zip(
            *(side.all_neighbors(probes, top, among=anchors) for side in (self.a, self.b)), strict=True
        ):
            shared += np.isin(self.b.rows(word for word, _ in ours), self.b.rows(word for word, _ in theirs)).sum()
        return float(shared / top / len(probes))

    def changed(self, top: int = TOP, neighbors: int = NEIGHBORS) -> list[Change]:
        """The words that changed most, each with its nearest words on either side."""
        if top < 1:
            raise SettingsError(f"top must be at least 1, not {top!r}.")
        return self._changes(np.argsort(-self.scores, kind="stable")[:top].tolist(), neighbors)

    def changes(self, words: Word | Iterable[Word], neighbors: int = NEIGHBORS) -> list[Change]:
        """The same for words of your choice."""
        names = [words] if isinstance(words, Word) else list(words)
        for side, vectors in (("first", self.a), ("second", self.b)):
            for name in (name for name in names if name not in vectors):
                raise UnknownWordError(f"In the {side} file, {UnknownWordMessage(str(name), vectors.words)}")
        places = {word: place for place, word in enumerate(self.words)}
        return self._changes([places[self.a.words[row]] for row in self.a.rows(names)], neighbors)

    def _changes(self, places: list[int], neighbors: int) -> list[Change]:
        words = [self.words[place] for place in places]
        in_a, in_b = (
            [[neighbor.word for neighbor in found] for _, found in side.all_neighbors(words, neighbors)]
            for side in (self.a, self.b)
        )
        figures = (column[places].tolist() for column in (self.scores, self.cosines, self.typical))
        return list(map(Change, words, *figures, in_a, in_b))

    def aligned(self) -> Vectors:
        """All of b's words, turned into a's space. Their cosines stay as they are, unless a has fewer dimensions."""
        return Vectors(self.b.words, self.b.matrix @ self.rotation, distinct=True)


def compare(a: Vectors | PathLike, b: Vectors | PathLike) -> Comparison:
    """Align two sets of vectors, or the files that hold them. They may differ in their words and their dimensions.

        found = w2vcli.compare("before.bin", "after.bin")
        print(found.agreement, found.changed(top=10))

    Words are taken to be in order of frequency, as trainers write them, unless there are counts.
    """
    return Comparison(*(side if isinstance(side, Vectors) else read_vectors(side) for side in (a, b)))
