"""Every use of Numba's internals. When a new Numba breaks w2v, the cause is most likely here."""

import pickle
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numba
from numba import types
from numba.core import caching, cgutils, compiler, registry, serialize
from numba.core.runtime import rtsys
from numba.extending import intrinsic

from w2vcli.base.jit import cache

stack_slot = cgutils.alloca_once_value
declare = cgutils.get_or_insert_function


def cpu_features() -> list[str]:
    """Those that kernels are compiled for, such as "+avx512f"."""
    return registry.cpu_target.target_context.codegen().magic_tuple()[2].split(",")


def array_data(context: Any, builder: Any, kind: Any, array: Any) -> tuple[Any, Any]:
    """The address of an array's first element, and the element's LLVM type."""
    return context.make_array(kind)(context, builder, array).data, context.get_data_type(kind.dtype)


class _Cache(caching.NullCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        self.name = f"{function.__module__.rpartition('.')[2]}.{function.__name__}"
        self.sources = cache.hash_sources(function.__module__)  # now, while the files are those that were imported

    def _entry(self, arguments: Any, codegen: Any) -> Path:
        compiler_facts = (numba.__version__, codegen.magic_tuple(), numba.config.BOUNDSCHECK)
        return cache.entry(self.name, self.sources, tuple(arguments), compiler_facts)

    def load_overload(self, arguments: Any, context: Any) -> Any:
        if (stored := cache.load(self._entry(arguments, context.codegen()))) is None:
            return None
        rtsys.initialize(context)  # all that loading needs of `context.refresh()`, which takes a quarter of a second
        return compiler.CompileResult._rebuild(context, *pickle.loads(stored))

    def save_overload(self, _: Any, result: Any) -> None:
        cache.save(self._entry(result.signature.args, result.codegen), serialize.dumps(result._reduce()))


def cached(dispatcher: Any) -> Any:
    dispatcher._cache = _Cache(dispatcher.py_func)
    return dispatcher


def specialise(dispatcher: Any, kinds: tuple[Any, ...]) -> tuple[Callable[..., Any], int]:
    """A kernel for exactly these types: as Python calls it, with no check of them, and its address for `call_at`."""
    if kinds not in dispatcher.overloads:
        dispatcher.compile(kinds)
    result = dispatcher.overloads[kinds]
    return result.entry_point, result.library.get_pointer_to_function(result.fndesc.mangled_name)


@intrinsic
def pointer_to(_: Any, value: Any) -> Any:
    """Valid until the calling kernel returns. Unlike a nested tuple, a pointer can enter a `prange` loop."""

    def generate(context: Any, builder: Any, _signature: Any, values: Sequence[Any]) -> Any:
        return stack_slot(builder, context.get_value_as_data(builder, value, values[0]))

    return types.CPointer(value)(value), generate


@intrinsic
def call_at(_: Any, address: Any, thread: Any, rest: Any) -> Any:
    """`kernel(thread, *rest[0])`, for the kernel at `address`. Calling it by name would compile it all over again."""
    kinds = (types.int64, *rest.dtype)

    def generate(context: Any, builder: Any, _signature: Any, values: Sequence[Any]) -> None:
        function = builder.inttoptr(values[0], context.call_conv.get_function_type(types.none, kinds).as_pointer())
        arguments = [values[1], *cgutils.unpack_tuple(builder, context.unpack_value(builder, rest.dtype, values[2]))]
        context.call_conv.call_function(builder, function, types.none, kinds, arguments)

    return types.void(types.int64, types.int64, rest), generate
