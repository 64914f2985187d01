"""The library leaves its host's threads alone, and a command starts only those that were asked for."""

import multiprocessing
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import w2vcli
from tests.training.corpora import planted_lines
from w2vcli.base.jit.parallel import count_up, parallel_kernel, wait_for

LINES = planted_lines(1500)
HOST = """
import os, signal, numba, numpy, threadpoolctl, w2vcli
from concurrent.futures import ThreadPoolExecutor

@numba.njit(parallel=True, nogil=True)
def total(size):
    result = 0.0
    for number in numba.prange(size):
        result += number % 7
    return result

def host():
    total(7)
    threads = 1 if numba.threading_layer() == "workqueue" else 4  # the only layer that two threads may not share
    with ThreadPoolExecutor(threads) as pool:
        assert set(pool.map(total, [7_000_000] * 20)) == {21_000_000}

def state():
    blas = [pool["num_threads"] for pool in threadpoolctl.threadpool_info() if "numpy" in pool["filepath"]]
    return dict(os.environ), numba.config.THREADING_LAYER, blas, signal.getsignal(signal.SIGTERM)

def guest():
    before, started = state(), numba.np.ufunc.parallel._is_initialized
    for options in ({}, {"reproducible": True}):
        vectors = w2vcli.train([list(range(3000))] * 5, "v.bin", threads=2, dim=8, **options)
    for _ in vectors.all_neighbors(top=1):
        assert len(_[1]) == 1 and (_[0] != "2000" or state() == before)
    assert (state(), numba.np.ufunc.parallel._is_initialized) == (before, started)

guest(), host(), guest(), host()
"""


def test_the_hosts_own_parallel_code_runs_before_and_after_training(tmp_path):
    subprocess.run([sys.executable, "-c", HOST], cwd=tmp_path, check=True)


def test_a_command_runs_over_prange_with_no_more_threads_than_it_was_given(tmp_path):
    code = """
import sys, psutil
from w2vcli.base import machine
machine.os.sched_getaffinity = lambda _: range(64)
machine.MEMBERSHIP = machine.Path("none")
from w2vcli.cli import main
main(["train", "text", "--threads", "2"], standalone_mode=False)
import numba
print(numba.threading_layer(), numba.get_num_threads(), psutil.Process().num_threads())
"""
    (tmp_path / "text").write_text("a b c\n" * 9)
    environment = os.environ | {"NUMBA_NUM_THREADS": "64"}
    result = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, env=environment, capture_output=True, text=True)
    layer, pool, threads = result.stdout.split()[-3:]
    assert (layer, pool) == ("workqueue", "2")
    assert int(threads) < 8


def test_two_launches_from_two_threads_are_under_way_at_once():
    """Each thread of each launch waits for all four. If launches took turns, that would never end."""

    @parallel_kernel
    def meet(thread, threads, arrived):
        count_up(arrived)
        wait_for(arrived, 2 * threads)

    arrived = np.zeros(1, np.int64)
    launches = [threading.Thread(target=meet(2), args=[arrived], daemon=True) for _ in range(2)]
    for launch in launches:
        launch.start()
    for launch in launches:
        launch.join(120)
    met, arrived[0] = arrived[0], 4  # which would release them
    assert met == 4


def reproducible_bytes(path=None):
    return w2vcli.train(LINES, path, reproducible=True).matrix.tobytes()


def test_several_threads_train_at_once(tmp_path):
    with ThreadPoolExecutor(6) as pool:
        assert set(pool.map(reproducible_bytes, [tmp_path / str(n) for n in range(6)])) == {reproducible_bytes()}


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_trains_after_its_parent():
    expected, context = reproducible_bytes(), multiprocessing.get_context("fork")
    results = context.Queue()
    child = context.Process(target=lambda: results.put(reproducible_bytes()))
    child.start()
    assert results.get(timeout=120) == expected
    child.join()
