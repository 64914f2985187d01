"""The layout of the one matrix that holds a model during training."""

from dataclasses import dataclass
from typing import Any

from w2vcli.base.errors import W2VError
from w2vcli.base.jit.simd import LANES
from w2vcli.base.machine import require_memory
from w2vcli.base.settings import Settings

MAX_ROWS = 2**30  # a decision is an int32


@dataclass(frozen=True)
class Shape:
    """Where the parts of a model lie in the one matrix: input rows, forks from the last to the root, output rows."""

    words: int
    inputs: int
    forks: int
    outputs: int
    dim: int
    result_rows: int  # the finished vectors, where they are not the input rows themselves

    @classmethod
    def of(cls, words: int, settings: Settings, ngram_rows: int) -> "Shape":
        inputs = words + ngram_rows
        outputs = words * bool(settings.negative or settings.softmax)
        return cls(
            words,
            inputs,
            (words - 1) * settings.hs,
            outputs,
            settings.dim,
            words * (settings.subwords + bool(settings.center)),
        )

    @property
    def first_output(self) -> int:
        return self.inputs + self.forks

    def fork_row(self, fork: Any) -> Any:
        return self.first_output - 1 - fork

    @property
    def rows(self) -> int:
        return self.first_output + self.outputs

    @property
    def width(self) -> int:
        """Rows are padded with zeros to whole vectors."""
        return -(-self.dim // LANES) * LANES

    def require_room(self, extra_rows: int = 0) -> None:
        remedy = f"Lower --dim{' or --buckets' * (self.inputs > self.words)}, raise --min-count, or set --max-vocab."
        rows = self.rows + extra_rows
        if rows > MAX_ROWS:
            raise W2VError(f"A model can have {MAX_ROWS:,} rows, and this one would have {rows:,}. {remedy}")
        require_memory(
            4 * (rows * (self.width + 8) + self.result_rows * self.dim),
            f"A model of {self.inputs:,} × {self.dim:,}",
            remedy,
        )
