"""One update, against the NumPy reference and against finite differences."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from tests.training import reference
from w2vcli.base.jit import kernel
from w2vcli.base.settings import Settings
from w2vcli.training.algorithm import Algorithm
from w2vcli.training.constants import MAX_INPUTS
from w2vcli.training.cpu.block import take_steps
from w2vcli.training.cpu.scratch import LOSS
from w2vcli.training.cpu.workspace import Workspace
from w2vcli.vectors.vocabulary import Vocabulary

WORDS = 45


def _take_one_step(work, scratch, rate):
    take_steps(work, scratch, 0, 1, rate)


_take_one_step.__module__ = take_steps.__module__  # the cache then follows that module's sources
take_one_step = kernel(_take_one_step)


class Bench:
    """A random model, on which the production kernel takes one step that the test spells out.

    With a number of `negatives`, it is compiled for steps of just that many.
    """

    def __init__(self, dim, cbow, softmax=False, negatives=None):
        vocabulary = Vocabulary([str(word) for word in range(WORDS)], np.ones(WORDS, np.int64))
        loss = {"softmax": True} if softmax else {"hs": not negatives, "negative": negatives or 40}
        settings = Settings(classic=True, dim=dim, cbow=cbow, window=20, **loss)
        self.algorithm = Algorithm(vocabulary, settings.resolved(WORDS))
        self.space = Workspace(self.algorithm, np.zeros(1, np.int32), 1, 16)
        self.matrix = self.space.work.matrix[: 2 * WORDS, :dim]
        self.matrix[:] = np.random.default_rng(dim).normal(0, 1.5 / dim**0.25, self.matrix.shape)

    def step(self, inputs, outputs, labels, rate):
        batches, decisions = self.space.scratch.batches, self.space.scratch.decisions
        batches.inputs[0, : len(inputs)], batches.starts[0, 1] = inputs, len(inputs)
        decisions.entries[0, : len(outputs)], decisions.starts[0, 1] = 2 * outputs + labels, len(outputs)
        take_one_step(self.space.work, self.space.scratch, rate)
        return self.space.take_totals()[LOSS]


PATH = [(fork, fork % 3 == 0) for fork in range(20)]
NEGATIVES = [(word, word == 0) for word in range(16)]


@pytest.mark.parametrize("cbow", [False, True])
@given(
    dim=st.sampled_from([1, 7, 16, 17, 50, 100, 129, 300]),
    inputs=st.lists(st.integers(0, 7), min_size=1, max_size=MAX_INPUTS),
    decisions=st.lists(st.tuples(st.integers(0, WORDS - 1), st.booleans()), min_size=1, max_size=40),
)
@example(dim=100, inputs=[1, 2, 3, 4, 5, 6], decisions=PATH)
@example(dim=100, inputs=[3, 1, 3, 3, 2], decisions=NEGATIVES)
@example(dim=1000, inputs=[1] * MAX_INPUTS, decisions=[(0, True), (4, False), (4, False)])
def test_a_logistic_step_matches_the_reference(cbow, dim, inputs, decisions):
    bench = Bench(dim, cbow)
    outputs, labels = np.array(decisions, int).T + np.array([[WORDS], [0]])
    expected = bench.matrix.astype(float)
    loss = reference.step(expected, inputs, outputs, labels, cbow, 0.1)
    assert bench.step(inputs, outputs, labels, 0.1) == pytest.approx(loss, rel=1e-4, abs=1e-5)
    np.testing.assert_allclose(bench.matrix, expected, atol=2e-5)
    assert not bench.space.work.matrix[:, dim:].any()


@pytest.mark.parametrize("cbow", [False, True])
@pytest.mark.parametrize("negatives", [1, 5, 15, 20])
def test_a_step_compiled_for_its_negatives_leaves_out_one_that_is_the_target(cbow, negatives):
    bench, inputs = Bench(100, cbow, negatives=negatives), [3, 1, 3, 2, 7]
    outputs, labels = WORDS + np.arange(1 + negatives), np.arange(1 + negatives) == 0
    expected = bench.matrix.astype(float)
    loss = reference.step(expected, inputs, outputs, labels, cbow, 0.1)
    assert bench.step(inputs, outputs, labels, 0.1) == pytest.approx(loss, rel=1e-4)
    loss = reference.step(expected, inputs, outputs[:-1], labels[:-1], cbow, 0.1)
    assert bench.step(inputs, np.append(outputs[:-1], WORDS), labels, 0.1) == pytest.approx(loss, rel=1e-4, abs=1e-5)
    np.testing.assert_allclose(bench.matrix, expected, atol=2e-5)


@pytest.mark.parametrize("cbow", [False, True])
@pytest.mark.parametrize(("dim", "inputs"), [(100, [1, 2, 1]), (9, [5]), (33, list(range(MAX_INPUTS)))])
def test_a_softmax_step_matches_the_reference(cbow, dim, inputs):
    bench, outputs, labels = Bench(dim, cbow, softmax=True), WORDS + np.arange(WORDS), np.arange(WORDS) == 43
    expected = bench.matrix.astype(float)
    loss = reference.step(expected, inputs, outputs, labels, cbow, 0.1, softmax=True)
    assert bench.step(inputs, outputs, labels, 0.1) == pytest.approx(loss, rel=1e-4)
    np.testing.assert_allclose(bench.matrix, expected, atol=2e-5)


@pytest.mark.parametrize("cbow", [False, True])
@pytest.mark.parametrize("decisions", [PATH, NEGATIVES, None], ids=["path", "negatives", "softmax"])
def test_a_step_follows_the_gradient_of_its_loss(cbow, decisions):
    bench, inputs = Bench(6, cbow, softmax=not decisions), [3, 1, 3, 2]
    listed = decisions or [(word, word == 7) for word in range(WORDS)]
    outputs, labels = np.array(listed, int).T + np.array([[WORDS], [0]])
    loss = reference.logistic_loss if decisions else reference.softmax_loss
    before, slope = bench.matrix.astype(float), np.zeros(bench.matrix.shape)
    for place in np.ndindex(slope.shape):
        nudge = np.zeros_like(before)
        nudge[place] = 1e-5
        higher, lower = (loss(before + sign * nudge, inputs, outputs, labels, cbow) for sign in (1, -1))
        slope[place] = (higher - lower) / 2e-5
    if cbow:
        slope[:WORDS] *= len(inputs)  # each context word gets the undivided gradient
    bench.step(inputs, outputs, labels, 0.5)
    np.testing.assert_allclose(bench.matrix - before, -0.5 * slope, atol=1e-4)


def test_a_true_pair_that_is_scored_very_low_still_learns():
    bench = Bench(1, cbow=False)
    bench.matrix[0], bench.matrix[WORDS] = 2, -3.5
    bench.step([0], np.array([WORDS]), np.array([1]), 0.1)
    assert bench.matrix[[0, WORDS], 0] == pytest.approx([2 - 0.35 * 0.99909, -3.5 + 0.2 * 0.99909], abs=1e-5)


def test_the_kernels_pass_without_avx512():
    files = [__file__, str(Path(__file__).with_name("test_epoch.py"))]
    command = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", *files, "-k", "not avx512"]
    result = subprocess.run(command, env=os.environ | {"NUMBA_CPU_NAME": "generic"}, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout


def test_forms_that_were_compiled_by_different_processes_stay_apart(tmp_path):
    """Numba names a function by a count of those before it, which is the same in each process."""

    def addresses(*widths):
        forms = f"Form(width, True, False, 1, 6, 144, False, False, False) for width in {widths}"
        code = f"from w2vcli.training.cpu.steps import Form, address; print(*map(address, ({forms})))"
        environment = os.environ | {"W2V_CACHE": str(tmp_path)}
        return subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, check=True).stdout

    addresses(16), addresses(32)
    assert len(set(addresses(16, 32, 16).split())) == 2
