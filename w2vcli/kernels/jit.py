"""How kernels are compiled, cached and launched.

Numba's own cache notices edits only to the file of the cached function, fails where nothing is writable, and lets two
processes mix up their entries. Ours keys each entry on all kernel sources, and keeps it in a file of its own.
"""

import functools
import hashlib
import os
import pickle
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, ParamSpec, TypeVar, cast

import numba
from numba.core import caching, compiler, serialize
from numba.core.runtime import rtsys

from w2vcli.errors import W2VError
from w2vcli.files import atomic_write, cache_folder
from w2vcli.progress import log

P = ParamSpec("P")
R = TypeVar("R")

prange = numba.prange
# For `prange`'s unsigned index, and for a constant argument, which Numba would compile another copy of the callee for.
signed: Callable[[Any], int] = numba.int64

if numba.config.THREADING_LAYER == "default":
    numba.config.THREADING_LAYER = "forksafe"  # GNU OpenMP kills a forked child


def _hash_sources() -> str:
    digest = hashlib.sha256(f"{numba.__version__} {sys.version}".encode())
    for source in sorted(Path(__file__).parent.glob("*.py")):
        digest.update(source.read_bytes())
    return digest.hexdigest()[:16]


SOURCES = _hash_sources()


@functools.cache
def _announce_compiling() -> None:
    log.info("Compiling kernels for this CPU. Only a first run does this; later ones start at once.")


class _Cache(caching.NullCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        self.name = f"{function.__module__.rpartition('.')[2]}.{function.__name__}"

    def path(self, signature: Any, codegen: Any) -> Path:
        variant = hashlib.sha256(repr((signature, codegen.magic_tuple(), numba.config.BOUNDSCHECK)).encode())
        return cache_folder() / "kernels" / SOURCES / f"{self.name}.{variant.hexdigest()[:16]}"

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            stored = pickle.loads(self.path(signature, context.codegen()).read_bytes())
        except (OSError, EOFError, pickle.UnpicklingError):
            _announce_compiling()
            return None
        rtsys.initialize(context)  # all that loading needs of `context.refresh()`, which takes a quarter of a second
        return compiler.CompileResult._rebuild(context, *stored)

    def save_overload(self, signature: Any, result: Any) -> None:
        path = self.path(result.signature.args, result.codegen)
        with suppress(OSError, W2VError):  # with nowhere to write, the next run compiles again
            path.parent.mkdir(parents=True, exist_ok=True)
            with atomic_write(path) as file:
                file.write(serialize.dumps(result._reduce()))


def _cached(dispatcher: Any) -> Any:
    dispatcher._cache = _Cache(dispatcher.py_func)
    return dispatcher


def inner(function: Callable[P, R]) -> Callable[P, R]:
    """Compile a function that only other kernels call.

    It keeps no reference counts, so it can't allocate, and may return an array only to another `inner` function.
    """
    return numba.njit(error_model="numpy", _nrt=False, no_cpython_wrapper=True, no_cfunc_wrapper=True)(function)


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Compile and cache a function that Python calls. It releases the GIL."""
    return _cached(numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True)(function))


_launching = threading.Lock()
os.register_at_fork(before=_launching.acquire, after_in_parent=_launching.release, after_in_child=_launching.release)


def parallel_kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Compile and cache a function with a `prange` loop. Its first argument is the number of threads to use.

    That number may exceed the cores. Launches take turns, because Numba's pool aborts if two Python threads enter it.
    """
    compiled = _cached(numba.njit(parallel=True, nogil=True, error_model="numpy", no_cfunc_wrapper=True)(function))

    @functools.wraps(function)
    def launch(*args: P.args, **kwargs: P.kwargs) -> R:
        with _launching:
            before = numba.get_num_threads()
            numba.set_num_threads(min(cast(int, args[0]), numba.config.NUMBA_NUM_THREADS))
            try:
                return compiled(*args, **kwargs)
            finally:
                numba.set_num_threads(before)

    return launch
