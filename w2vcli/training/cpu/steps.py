"""The kernel that takes a list of steps. It is compiled for each `Form`, apart from the kernels that list them."""

import functools
from typing import Any

import numpy as np

from w2vcli.base.jit import kernel
from w2vcli.base.jit.internals import address_of
from w2vcli.base.jit.simd import LANES, Code, Pointer, Value, emitted
from w2vcli.training.cpu.rows import TERMS, Rows
from w2vcli.training.cpu.step import Form, Step

_FLOATS, _NUMBERS = np.zeros(1, np.float32), np.zeros(1, np.int32)
_EXAMPLE = (_FLOATS.reshape(1, 1), _FLOATS, *[_NUMBERS] * 5, 0, _FLOATS, 0, _FLOATS, 0.0)  # the arguments after `count`


def _take_steps(
    form: Form, code: Code, count: Value, matrix: Pointer, terms: Pointer, starts: Pointer, inputs: Pointer,
    coming: Pointer, decision_starts: Pointer, decisions: Pointer, mean: Value, g: Pointer, half: Value,
    stored_odds: Pointer, rate: Value,
) -> None:  # fmt: skip
    """Steps take turns at two rows from `mean`, and at two parts of `g`, the second from `half`.

    Each phase of a step waits for the one before it. Overlapped, the CPU has another step's work to do meanwhile.
    """
    rows, odds = Rows(code, matrix, form.width), code.floats(2 * LANES)

    def step(turn: Value) -> Step:
        first, own, odd = starts[turn], turn * form.decisions if form.decisions else decision_starts[turn], turn & 1
        m, n = starts[turn + 1] - first, form.decisions or decision_starts[turn + 1] - own
        lists = (inputs + first, m, decisions + own, n)
        return Step(code, form, rows, terms, *lists, mean + odd, g + odd * half, rate)

    def score(turn: Value) -> None:
        for column, strip in rows.strips(16):
            rows.prefetch(coming[turn], column, strip)
        if form.terms:
            terms.prefetch(coming[turn] * TERMS)
        step(turn).score()

    odds.store(0, code.number(1.0).splat())
    behind = int(form.overlapped)
    with code.loop(count + behind) as turn:
        with code.when(turn < count):
            score(turn)
        if not behind:
            step(turn).differentiate(odds)
        with code.when(code.number(behind - 1) < turn):
            step(turn - behind).update(turn - behind)
        if behind:
            with code.when(turn < count):
                step(turn).differentiate(odds)
    stored_odds.store(0, odds.load())
    stored_odds.store(LANES, odds.load(LANES).reinterpret().as_float())


@functools.cache
def _kernel(form: Form) -> Any:
    emit = emitted(functools.partial(_take_steps, form))

    def take_steps(count: int, rest: tuple) -> None:
        emit(count, *rest)

    # The name tells the forms apart, both in the cache and among the symbols that are loaded.
    take_steps.__name__ = take_steps.__qualname__ = "_".join(["take_steps", *(str(int(fact)) for fact in form)])
    return kernel(take_steps)


def address(form: Form) -> int:
    """For `call_at`."""
    return address_of(_kernel(form), 0, _EXAMPLE)
