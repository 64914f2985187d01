"""Train, query and convert word2vec vectors.

The public names load on first use, so that `w2v --help` pays for neither NumPy nor Numba.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from w2vcli.base.version import __version__ as __version__

if TYPE_CHECKING:
    from w2vcli.api import find_phrases, load, score_sessions, train, tune
    from w2vcli.base.errors import UnknownWordError, W2VError
    from w2vcli.base.phrases import Phrases
    from w2vcli.base.progress import Progress
    from w2vcli.evaluation.comparison import compare
    from w2vcli.evaluation.labels import score_labels
    from w2vcli.runs.embedding import embed
    from w2vcli.runs.links import score_edges
    from w2vcli.runs.stability import stability
    from w2vcli.vectors.vectors import Vectors

__all__ = [
    "Phrases",
    "Progress",
    "UnknownWordError",
    "Vectors",
    "W2VError",
    "compare",
    "embed",
    "find_phrases",
    "load",
    "score_edges",
    "score_labels",
    "score_sessions",
    "stability",
    "train",
    "tune",
]

_HOMES = {
    "Phrases": "base.phrases",
    "Progress": "base.progress",
    "UnknownWordError": "base.errors",
    "Vectors": "vectors.vectors",
    "W2VError": "base.errors",
    "compare": "evaluation.comparison",
    "embed": "runs.embedding",
    "find_phrases": "api",
    "load": "api",
    "score_edges": "runs.links",
    "score_labels": "evaluation.labels",
    "score_sessions": "api",
    "stability": "runs.stability",
    "train": "api",
    "tune": "api",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'w2vcli' has no attribute {name!r}")
    return getattr(import_module(f"w2vcli.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
