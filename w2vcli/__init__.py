"""Train, query and convert word2vec vectors.

The public names load on first use, so that `w2v --help` pays for neither NumPy nor Numba.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from w2vcli.api import load, train
    from w2vcli.errors import UnknownWordError, W2VError
    from w2vcli.progress import Progress
    from w2vcli.vectors import Vectors

__version__ = "0.1.0"
__all__ = ["Progress", "UnknownWordError", "Vectors", "W2VError", "load", "train"]

_HOMES = {
    "Progress": "progress",
    "UnknownWordError": "errors",
    "Vectors": "vectors",
    "W2VError": "errors",
    "load": "api",
    "train": "api",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'w2vcli' has no attribute {name!r}")
    return getattr(import_module(f"w2vcli.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
