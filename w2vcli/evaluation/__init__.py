"""Scoring vectors. `evaluate(vectors, downloaded_sets())` uses whichever standard sets have been fetched."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from w2vcli.base import downloads
from w2vcli.base.files import PathLike
from w2vcli.evaluation.scores import AnalogyScore, PairScore, score_analogies, score_pairs
from w2vcli.evaluation.sets import Analogies, Pairs, read_analogies, read_pairs
from w2vcli.vectors.vectors import Vectors

DEFAULT_LIMIT = 30_000
ANALOGY_DOWNLOAD = "questions-words"
PAIR_DOWNLOADS = ("wordsim353", "simlex999")


@dataclass(frozen=True)
class Sets:
    """What to score on, read once for any number of vectors. It is false when it holds nothing."""

    analogies: Analogies | None = None
    pairs: Sequence[Pairs] = ()

    def __bool__(self) -> bool:
        return bool(self.analogies or self.pairs)


@dataclass(frozen=True)
class Scores:
    analogies: AnalogyScore | None
    pairs: dict[str, PairScore]  # by the name of the file, without its suffix

    def as_json(self) -> dict[str, object]:
        pairs = {name: score.as_json() for name, score in self.pairs.items()}
        return {"analogies": self.analogies and self.analogies.as_json(), "pairs": pairs}


def read_sets(analogies: Iterable[PathLike] = (), pairs: Iterable[PathLike] = ()) -> Sets:
    """Several analogy files are scored as one. Each file of pairs is scored by itself."""
    parts = [read_analogies(path) for path in analogies]
    joined = Analogies([q for part in parts for q in part.questions], [s for part in parts for s in part.sections])
    paths = [Path(path) for path in pairs]
    stems = Counter(path.stem for path in paths)
    rated = [read_pairs(path, path.stem if stems[path.stem] == 1 else str(path)) for path in paths]
    return Sets(joined if parts else None, rated)


def downloaded_sets() -> Sets:
    """The standard sets that `w2v fetch` has downloaded, if any."""

    def present(*names: str) -> list[Path]:
        return [path for path in map(downloads.location, names) if path.is_file()]

    return read_sets(present(ANALOGY_DOWNLOAD), present(*PAIR_DOWNLOADS))


def evaluate(
    vectors: Vectors, sets: Sets, limit: int | None = DEFAULT_LIMIT, method: str = "add", threads: int | None = None
) -> Scores:
    """Analogies use the first `limit` words, as the C program's compute-accuracy does. Pairs use every word."""
    analogies = score_analogies(vectors, sets.analogies, limit, method, threads) if sets.analogies else None
    return Scores(analogies, score_pairs(vectors, sets.pairs))
