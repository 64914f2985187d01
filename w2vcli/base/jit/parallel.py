"""Running one kernel on several threads at once.

A command owns its process, and uses Numba's thread pool, through `prange`. The library must not: that pool belongs to
the whole process, and whichever kind is started first either aborts when two threads use it or kills a forked child.
So there the same compiled code runs on Python threads, without the GIL.
"""

import functools
import os
from collections.abc import Callable
from typing import Any

import numba

from w2vcli.base.jit import inner, kernel, signed
from w2vcli.base.jit.internals import cached, call_at, pointer_to, specialise
from w2vcli.base.jit.simd import Code, Pointer, Value, emitted
from w2vcli.base.threads import at_once, owns_process


@cached
@numba.njit(parallel=True, nogil=True, no_cfunc_wrapper=True)
def _over_prange(threads: int, address: int, arguments: tuple) -> None:
    shared = pointer_to(arguments)
    for thread in numba.prange(threads):
        call_at(address, signed(thread), shared)


def parallel_kernel(function: Callable[..., None]) -> Callable[..., Callable[..., None]]:
    """Compile and cache `function(thread, threads, ...)`.

    Call the result with `threads` and the arguments that stay the same, whose types take long to find. Call what that
    gives with the others, to run each thread. They must finish even if they run one after the other, as they do when
    Numba's pool is smaller.
    """
    compiled = kernel(function)

    def bind(threads: int, *fixed: Any) -> Callable[..., None]:
        fixed_kinds = tuple(map(numba.typeof, (threads, *fixed)))

        @functools.cache
        def runner(in_pool: bool, *other_kinds: Any) -> Callable[[tuple], None]:
            kinds = (*fixed_kinds, *other_kinds)
            each, address = specialise(compiled, (numba.int64, *kinds))
            if not in_pool:
                return lambda arguments: at_once(lambda thread: each(thread, *arguments), threads)
            over_prange, _ = specialise(_over_prange, (numba.int64, numba.int64, numba.types.Tuple(kinds)))
            return functools.partial(over_prange, threads, address)

        def launch(*others: Any) -> None:
            runner(threads > 1 and owns_process.get(), *map(numba.typeof, others))((threads, *fixed, *others))

        return launch

    return bind


@emitted
def count_up(code: Code, counter: Pointer) -> Value:
    """Add one to an int64 that threads share, and return what it was. Whoever sees that also sees earlier writes."""
    return code.add_atomically(counter, 1)


@emitted
def _read(code: Code, counter: Pointer) -> Value:
    return code.load_atomically(counter)


@emitted
def _let_others_run(code: Code) -> None:
    code.call("SwitchToThread" if os.name == "nt" else "sched_yield")


@inner
def wait_for(counter: Any, count: int) -> None:
    """Until other threads have counted this far. It spins, so the wait should be short."""
    while _read(counter) < count:
        _let_others_run()
