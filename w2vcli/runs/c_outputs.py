"""The files that Google's C program writes: vectors or classes, and a vocabulary, each with `</s>` first."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from w2vcli.base.files import atomic_write
from w2vcli.base.settings import Settings
from w2vcli.corpus import Counts
from w2vcli.corpus.vocabulary_file import END_MARK, write_vocabulary
from w2vcli.runs.outputs import Outputs
from w2vcli.vectors.formats.rows import encode
from w2vcli.vectors.kmeans import kmeans
from w2vcli.vectors.model import Model
from w2vcli.vectors.vectors import Vectors


def with_end_mark(vectors: Vectors) -> Vectors:
    """Put exactly one `</s>` row first, since C's tools take row 0 for the line end.

    Unless the text has that very token, its vector is untrained, as in C: small, but not zero, which has no direction.
    """
    others = [row for row, word in enumerate(vectors.words) if word != END_MARK]
    matrix = vectors.matrix[[0, *others]]
    if END_MARK in vectors:
        matrix[0] = vectors[END_MARK]
    else:
        matrix[0] = (np.random.default_rng(0).random(vectors.dim) - 0.5) / vectors.dim
    return Vectors([END_MARK, *(vectors.words[row] for row in others)], matrix)


@dataclass
class COutputs(Outputs):
    vocabulary: Path | None = None
    classes: int = 0

    @property
    def paths(self) -> list[Path]:
        return [*super().paths, *filter(None, [self.vocabulary])]

    def prepare(self, counts: Counts, settings: Settings) -> None:
        """Also writes the vocabulary, which C has ready before it trains."""
        super().prepare(counts, settings)
        if self.vocabulary:
            write_vocabulary(counts.vocabulary, self.vocabulary, c_line_ends=counts.lines)

    def write(self, model: Model, vectors: Vectors, threads: int) -> None:
        vectors = with_end_mark(vectors)
        if not (self.classes and self.vectors):
            return super().write(model, vectors, threads)
        labels = kmeans(vectors.matrix, self.classes).tolist()
        with atomic_write(self.vectors) as file:
            file.writelines(encode(f"{word} {label}\n") for word, label in zip(vectors.words, labels, strict=True))
        self.format = f"{self.classes:,} classes"
