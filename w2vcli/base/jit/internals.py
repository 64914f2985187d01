"""Every use of Numba's internals. When a new Numba breaks w2v, the cause is most likely here."""

import functools
import inspect
import pickle
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numba
from numba import types
from numba.core import caching, cgutils, codegen, compiler, registry, serialize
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
        *parts, environments = result._reduce()
        needed = tuple(each for each in environments if each.consts)  # the rest would only import more of Numba
        cache.save(self._entry(result.signature.args, result.codegen), serialize.dumps((*parts, needed)))


def cached(dispatcher: Any) -> Any:
    dispatcher._cache = _Cache(dispatcher.py_func)
    return dispatcher


class _Unbuilt(codegen.JITCodeLibrary):
    """Code that is only ever linked into other code. Numba would optimise and assemble it at every level of calls."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


def linked(function: Callable[..., Any]) -> Any:
    """Let kernels call a function, which is compiled with them, without reference counts or checks of division."""

    @functools.cache
    def compile_for(kinds: tuple[Any, ...]) -> Any:
        target, flags = registry.cpu_target, compiler.Flags()
        flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = flags.forceinline = True
        flags.error_model, flags.nrt = "numpy", False
        library = _Unbuilt(target.target_context.codegen(), function.__name__)
        return compiler.compile_extra(
            target.typing_context, target.target_context, function, kinds, None, flags, {}, library
        )

    def type_call(_: Any, *kinds: Any) -> Any:
        result = compile_for(tuple(map(types.unliteral, kinds)))

        def generate(context: Any, builder: Any, _signature: Any, values: Sequence[Any]) -> Any:
            context.add_linking_libs([result.library])
            return context.call_internal(builder, result.fndesc, result.signature, values)

        return result.signature, generate

    typed: Any = functools.wraps(function)(type_call)
    context = inspect.Parameter("_", inspect.Parameter.POSITIONAL_OR_KEYWORD)
    typed.__signature__ = inspect.Signature([context, *inspect.signature(function).parameters.values()])
    return intrinsic(typed)


def specialise(dispatcher: Any, kinds: tuple[Any, ...]) -> tuple[Callable[..., Any], int]:
    """A kernel for exactly these types: as Python calls it, with no check of them, and its address for `call_at`."""
    if kinds not in dispatcher.overloads:
        dispatcher.compile(kinds)
    result = dispatcher.overloads[kinds]
    return result.entry_point, result.library.get_pointer_to_function(result.fndesc.mangled_name)


def address_of(dispatcher: Any, *examples: Any) -> int:
    """Of a kernel for arguments like these."""
    return specialise(dispatcher, tuple(map(numba.typeof, examples)))[1]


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
