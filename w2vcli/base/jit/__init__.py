"""How Python functions become kernels. Kernels have no bounds checks."""

from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

import numba
from numba.extending import register_jitable

from w2vcli.base.jit.internals import cached, linked

P = ParamSpec("P")
R = TypeVar("R")

signed: Callable[[Any], int] = numba.int64  # so that mixing it with an unsigned number gives no float


def inner(function: Callable[P, R]) -> Callable[P, R]:
    """Compile a function that only other kernels call.

    It keeps no reference counts, so it can't allocate, and may return an array only to another `inner` function.
    """
    return linked(function)


def formula(function: Callable[P, R]) -> Callable[P, R]:
    """Let kernels call a function on numbers, while Python can still call it on arrays."""
    return register_jitable(error_model="numpy")(function)


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Compile and cache a function that Python calls. It releases the GIL."""
    return cached(numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True)(function))
