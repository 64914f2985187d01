"""Instructions on bytes and bits that Numba has no public name for. Nothing checks their bounds."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from w2vcli.base.jit.internals import array_data

_I64 = ir.IntType(64)


def _load(context: Any, builder: Any, text: Any, values: Any, kind: Any) -> Any:
    address = builder.gep(array_data(context, builder, text, values[0])[0], [values[1]])
    return builder.load(builder.bitcast(address, kind.as_pointer()), align=1)


@intrinsic
def eight_bytes(_: Any, text: Any, place: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _load(context, builder, text, values, _I64)

    return types.uint64(text, types.int64), generate


@intrinsic
def bytes_above(_: Any, text: Any, place: Any, bound: Any) -> Any:
    """A bit for each of the 64 bytes from `place`: whether it is ASCII and above `bound`, which is a constant."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        loaded = _load(context, builder, text, values, ir.VectorType(ir.IntType(8), 64))
        return builder.bitcast(builder.icmp_signed(">", loaded, loaded.type([bound.literal_value] * 64)), _I64)

    return (types.uint64(text, place, bound), generate) if isinstance(bound, types.IntegerLiteral) else None


@intrinsic
def trailing_zeros(_: Any, number: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.cttz(values[0], ir.IntType(1)(0))

    return types.uint64(types.uint64), generate
