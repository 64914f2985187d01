"""Explicit vector instructions, written in Python.

A function under `@emitted` runs once, at compile time, and its arithmetic on `Value`s becomes LLVM instructions in the
kernel that calls it. Its Python loops are therefore unrolled, and its lists live in registers; a loop that should run
at run time is written with `Code.loop`. LLVM lowers the result for whatever CPU it finds.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from itertools import zip_longest
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from w2vcli.base.jit.internals import array_data, cpu_features, declare, stack_slot

_WIDE = "+avx512f" in cpu_features()
LANES = 16 if _WIDE else 8  # floats in a vector
REGISTERS = 32 if _WIDE else 16

_F32, _I8, _I32, _I64 = ir.FloatType(), ir.IntType(8), ir.IntType(32), ir.IntType(64)


def _is_float(kind: Any) -> bool:
    return getattr(kind, "element", kind) == _F32


def _operator(on_integers: str, on_floats: str = "") -> Callable[[Value, Value | float], Value]:
    def apply(self: Value, other: Value | float) -> Value:
        if _is_float(self.ir.type):  # "contract" fuses a multiply with an add, and allows nothing else
            return self.new(getattr(self.builder, on_floats)(self.ir, self.alike(other), flags=("contract",)))
        return self.new(getattr(self.builder, on_integers)(self.ir, self.alike(other)))

    return apply


class Value:
    """An integer, a float32, or a vector of either, that exists at run time."""

    def __init__(self, builder: Any, value: Any) -> None:
        self.builder, self.ir = builder, value

    def new(self, value: Any) -> Value:
        return Value(self.builder, value)

    def alike(self, other: Value | float) -> Any:
        if isinstance(other, Value):
            return other.ir
        return ir.Constant(self.ir.type, [other] * LANES if isinstance(self.ir.type, ir.VectorType) else other)

    __add__ = _operator("add", "fadd")
    __sub__ = _operator("sub", "fsub")
    __mul__ = _operator("mul", "fmul")
    __truediv__ = _operator("", "fdiv")
    __floordiv__ = _operator("udiv")
    __mod__ = _operator("urem")
    __and__ = _operator("and_")
    __or__ = _operator("or_")
    __xor__ = _operator("xor")
    __lshift__ = _operator("shl")
    __rshift__ = _operator("lshr")

    def _compare(self, comparison: str, other: Value | float) -> Value:
        compare = self.builder.fcmp_ordered if _is_float(self.ir.type) else self.builder.icmp_signed
        return self.new(compare(comparison, self.ir, self.alike(other)))

    def __lt__(self, other: Value | float) -> Value:
        return self._compare("<", other)

    def differs(self, other: Value) -> Value:
        return self._compare("!=", other)

    def where(self, condition: Value, otherwise: Value | float) -> Value:
        return self.new(self.builder.select(condition.ir, self.ir, self.alike(otherwise)))

    def at_most(self, bound: float) -> Value:
        return self.where(self < bound, bound)

    def at_least(self, bound: float) -> Value:
        return self.where(self._compare(">", bound), bound)

    def as_float(self) -> Value:
        is_vector = isinstance(self.ir.type, ir.VectorType)
        return self.new(self.builder.sitofp(self.ir, ir.VectorType(_F32, LANES) if is_vector else _F32))

    def reinterpret(self) -> Value:
        """The same bits: a vector of floats as integers, or of integers as floats."""
        element = _I32 if _is_float(self.ir.type) else _F32
        return self.new(self.builder.bitcast(self.ir, ir.VectorType(element, LANES)))

    def splat(self) -> Value:
        """A vector with this scalar in every lane. An integer is cut to 32 bits."""
        scalar = self.ir if _is_float(self.ir.type) else self.builder.trunc(self.ir, _I32)
        empty = ir.Constant(ir.VectorType(scalar.type, LANES), ir.Undefined)
        return self.new(self.builder.insert_element(empty, scalar, _I32(0))).shuffle([0] * LANES)

    def shuffle(self, lanes: Iterable[int], other: Value | float = 0) -> Value:
        """Pick lanes by number. Those of `other` are numbered from LANES."""
        picks = ir.Constant(ir.VectorType(_I32, LANES), list(lanes))
        return self.new(self.builder.shuffle_vector(self.ir, self.alike(other), picks))


class Pointer:
    """An address in an array of floats or integers. Nothing checks its bounds."""

    def __init__(self, builder: Any, address: Any, element: Any) -> None:
        self.builder, self.address, self.element = builder, address, element

    def __add__(self, offset: Value | int) -> Pointer:
        index = offset.ir if isinstance(offset, Value) else _I64(offset)
        return Pointer(self.builder, self.builder.gep(self.address, [index]), self.element)

    def __getitem__(self, index: Value | int) -> Value:
        """One element. Integers are widened to 64 bits."""
        value = self.builder.load((self + index).address)
        return Value(self.builder, value if self.element == _F32 else self.builder.sext(value, _I64))

    def _as_vector(self, index: Value | int) -> Any:
        return self.builder.bitcast((self + index).address, ir.VectorType(self.element, LANES).as_pointer())

    def load(self, index: Value | int = 0) -> Value:
        return Value(self.builder, self.builder.load(self._as_vector(index), align=4))

    def store(self, index: Value | int, vector: Value) -> None:
        self.builder.store(vector.ir, self._as_vector(index), align=4)

    def prefetch(self, index: Value | int = 0, to_write: bool = False) -> None:
        """Start fetching a cache line. `to_write` takes it away from the other cores."""
        address = self.builder.bitcast((self + index).address, _I8.as_pointer())
        kind = ir.FunctionType(ir.VoidType(), [address.type, _I32, _I32, _I32])
        function = declare(self.builder.module, kind, "llvm.prefetch.p0")
        self.builder.call(function, [address, _I32(int(to_write)), _I32(3), _I32(1)])


class Sums:
    """Vectors that start at zero and keep their values from one turn of a run-time loop to the next."""

    def __init__(self, builder: Any, count: int) -> None:
        zero = ir.Constant(ir.VectorType(_F32, LANES), None)
        self.builder, self.slots = builder, [stack_slot(builder, zero) for _ in range(count)]

    def __getitem__(self, index: int) -> Value:
        return Value(self.builder, self.builder.load(self.slots[index]))

    def __setitem__(self, index: int, vector: Value) -> None:
        self.builder.store(vector.ir, self.slots[index])

    def values(self) -> list[Value]:
        return [self[index] for index in range(len(self.slots))]


class Code:
    """Control flow at run time."""

    def __init__(self, builder: Any) -> None:
        self.builder = builder

    def number(self, number: float) -> Value:
        return Value(self.builder, _F32(number) if isinstance(number, float) else _I64(number))

    def vector(self, integers: Iterable[int]) -> Value:
        return Value(self.builder, ir.Constant(ir.VectorType(_I32, LANES), list(integers)))

    def floats(self, count: int) -> Pointer:
        """A small array on the stack, which LLVM can keep in registers."""
        slot = stack_slot(self.builder, ir.Constant(ir.ArrayType(_F32, count), None))
        return Pointer(self.builder, self.builder.bitcast(slot, _F32.as_pointer()), _F32)

    def when(self, condition: Value) -> AbstractContextManager[None]:
        return self.builder.if_then(condition.ir)

    def sums(self, count: int) -> Sums:
        return Sums(self.builder, count)

    def add_atomically(self, counter: Pointer, amount: int) -> Value:
        return Value(self.builder, self.builder.atomic_rmw("add", counter.address, _I64(amount), "acq_rel"))

    def load_atomically(self, counter: Pointer) -> Value:
        return Value(self.builder, self.builder.load_atomic(counter.address, "acquire", 8))

    def call(self, name: str) -> None:
        """Call a function of the operating system that takes no arguments."""
        self.builder.call(declare(self.builder.module, ir.FunctionType(_I32, []), name), [])

    @contextmanager
    def loop(self, stop: Value, step: int = 1) -> Iterator[Value]:
        """`for index in range(0, stop, step)`, for a positive `stop`. LLVM is told to leave it as it is."""
        builder, module = self.builder, self.builder.module
        before, body, after = builder.block, builder.append_basic_block(), builder.append_basic_block()
        builder.branch(body)
        builder.position_at_end(body)
        index = builder.phi(_I64)
        index.add_incoming(_I64(0), before)
        yield Value(builder, index)
        following = builder.add(index, _I64(step), flags=("nuw", "nsw"))
        index.add_incoming(following, builder.block)
        branch = builder.cbranch(builder.icmp_signed("<", following, stop.ir), body, after)
        loop_id = ir.MDValue(module, [], name=str(len(module.metadata)))
        loop_id.operands = (loop_id, module.add_metadata([ir.MetaDataString(module, "llvm.loop.unroll.disable")]))
        branch.set_metadata("llvm.loop", loop_id)
        builder.position_at_end(after)

    def turns(self, stop: Value | int, step: int = 1) -> Iterator[Value]:
        """`loop`, for a `for` statement. There is no loop where one turn is known to be enough."""
        if isinstance(stop, int) and stop <= step:
            yield self.number(0)
        else:
            with self.loop(self.number(stop) if isinstance(stop, int) else stop, step) as index:
                yield index

    def cases(self, value: Value, most: int) -> Iterator[int]:
        """Compile the body of a Python loop once for each of 1 to `most`, and run the copy for `min(value, most)`."""
        builder = self.builder
        after, *blocks = (builder.append_basic_block() for _ in range(most + 1))
        switch = builder.switch(value.ir, blocks[-1])
        for number, block in enumerate(blocks, 1):
            if number < most:
                switch.add_case(number, block)
            builder.position_at_end(block)
            yield number
            builder.branch(after)
        builder.position_at_end(after)

    def groups(self, total: Value | int, most: int) -> Iterator[tuple[Value, int]]:
        """Cover `range(total)` in groups of `most` and one smaller: yields each start, and a compile-time size."""
        if isinstance(total, Value):
            with self.loop(total, most) as start:
                for size in self.cases(total - start, most):
                    yield start, size
            return
        if total >= most:
            for start in self.turns(total // most * most, most):
                yield start, most
        if total % most:
            yield self.number(total // most * most), total % most

    def strips(self, width: Value | int, most: int) -> Iterator[tuple[Value, range]]:
        """Cover a row in strips of up to `most` vectors: yields each first column, and the vectors' offsets from it."""
        vectors = width // LANES
        if isinstance(vectors, int):
            most = -(-vectors // -(-vectors // most))  # as even as their number allows
        for start, size in self.groups(vectors, most):
            yield start * LANES, range(0, size * LANES, LANES)


def emitted(function: Callable[..., Value | None]) -> Callable[..., Any]:
    """Make `function(code, ...)` callable from kernels, without its first argument.

    Arrays arrive as `Pointer`s, integers as 64-bit `Value`s and floats as 32-bit ones. None stays None, and
    so chooses at compile time. It may return an integer.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Sequence[Any]) -> Any:
        def wrap(kind: Any, value: Any) -> Pointer | Value | None:
            if kind == types.none:
                return None
            if isinstance(kind, types.Array):
                return Pointer(builder, *array_data(context, builder, kind, value))
            wanted = types.float32 if isinstance(kind, types.Float) else types.int64
            return Value(builder, context.cast(builder, value, kind, wanted))

        result = function(Code(builder), *map(wrap, signature.args, values))
        return _I64(0) if result is None else result.ir

    @functools.wraps(function)
    def type_call(_: Any, *kinds: Any) -> Any:
        return types.int64(*kinds), generate

    return intrinsic(type_call)


def sum_lanes(vectors: Sequence[Value]) -> Value:
    """Lane i of the result is the sum of the lanes of `vectors[i]`, or zero after the last.

    Each round adds neighbouring lanes and packs two vectors into one: first within groups of four lanes, where
    shuffles are cheapest, and then across them.
    """
    for unit, group in [(1, 4), (1, 4), *[(4, LANES)] * (LANES // 8)]:
        evens = [
            source + start + first + lane
            for start in range(0, LANES, group)
            for source in (0, LANES)
            for first in range(0, group, 2 * unit)
            for lane in range(unit)
        ]
        odds = [lane + unit for lane in evens]
        pairs = zip_longest(vectors[::2], vectors[1::2])
        vectors = [x.shuffle(evens, y or 0) + x.shuffle(odds, y or 0) for x, y in pairs]
    return vectors[0]


def exp2(power: Value) -> Value:
    """2 ** power in each lane, to 3 parts in a million, for |power| < 126. It is exact at whole numbers."""
    rounder = 1.5 * 2**23  # adding this leaves the nearest whole number in a float's low bits
    whole = power + rounder
    x = power - (whole - rounder)
    square = x * x
    fraction = (square * 0.009582853 + (x * 0.055906426 + 0.24024099)) * square + (x * 0.69312418 + 1.0)
    return (fraction.reinterpret() + (whole.reinterpret() << 23)).reinterpret()


def _prefetch(to_write: bool, code: Code, array: Pointer, start: Value, count: Value) -> None:
    """Start fetching every 16th of `count` elements: for floats, all of their cache lines."""
    with code.loop(count, 16) as index:
        array.prefetch(start + index, to_write)


prefetch, prefetch_to_write = (emitted(functools.partial(_prefetch, to_write)) for to_write in (False, True))


@emitted
def copy(code: Code, target: Pointer, to: Value, source: Pointer, start: Value, count: Value) -> None:
    """Copy `count` elements. It moves whole vectors, at least one, so both arrays need LANES to spare."""
    with code.loop(count, LANES) as index:
        target.store(to + index, source.load(start + index))
