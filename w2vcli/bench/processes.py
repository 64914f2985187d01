"""Timing whole processes, and their peak memory."""

import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import TypeVar

import psutil

from w2vcli.base.errors import W2VError

T = TypeVar("T")

W2V = (sys.executable, "-m", "w2vcli")
OUT = "out"  # the folder that a timed program writes to. It is emptied before each run


class RunError(W2VError):
    """A timed program failed."""


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_bytes: int
    output: str  # the last line of standard output


def python(code: str) -> list[str]:
    return [sys.executable, "-c", code]


def _last_line(path: Path) -> str:
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - (1 << 16)))
        return "".join(file.read().decode(errors="replace").strip().splitlines()[-1:])


@contextmanager
def _started(command: Sequence[str], folder: Path) -> Iterator[subprocess.Popen[bytes]]:
    """However the block ends, the program and its children do."""
    with (folder / "stdout").open("wb") as stdout, (folder / "stderr").open("wb") as stderr:
        process = subprocess.Popen(command, cwd=folder, stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr)
    try:
        yield process
    finally:
        if process.returncode is None:
            parent = psutil.Process(process.pid)
            for member in [*parent.children(recursive=True), parent]:
                with suppress(psutil.NoSuchProcess):
                    member.kill()
            process.wait()


def usage_text(program: str, folder: Path) -> str:
    """What a program prints when it is given no arguments."""
    try:
        with _started([program], folder) as process, suppress(subprocess.TimeoutExpired):
            process.wait(10)
    except OSError as error:
        raise RunError(f"can't run {program}: {error.strerror}") from error
    return "\n".join((folder / name).read_text(errors="replace") for name in ("stdout", "stderr"))


def _run_once(command: Sequence[str], folder: Path) -> Run:
    shutil.rmtree(folder / OUT, ignore_errors=True)
    (folder / OUT).mkdir()
    stopwatch = [sys.executable, "-I", str(Path(__file__).with_name("stopwatch.py")), "report"]
    with _started([*stopwatch, *command], folder) as process:
        process.wait()
    complaint = (_last_line(folder / "stderr") or _last_line(folder / "stdout"))[:300]
    if process.returncode:
        raise RunError(complaint)
    seconds, peak, status = (folder / "report").read_text().split()
    if code := int(status):
        ending = f"exit status {code}" if code > 0 else f"killed by signal {-code}"
        raise RunError(f"{ending}: {complaint}" if complaint else ending)
    return Run(float(seconds), int(peak), _last_line(folder / "stdout"))


def run(command: Sequence[str], folder: Path, ours: bool = False) -> Run:
    """Time a command in `folder`. One of `ours` that had to compile a kernel is run again, so that is never counted."""
    from w2vcli.base.jit import cache

    kernels = cache.folder()
    before = set(kernels.glob("*"))
    result = _run_once(command, folder)
    return _run_once(command, folder) if ours and set(kernels.glob("*")) != before else result


def alternate(contenders: Sequence[T], round: int) -> Sequence[T]:
    """Every other round goes backwards, so that a machine that slows down or speeds up favours no one."""
    return contenders[:: -1 if round % 2 else 1]


def median_ratio(theirs: Sequence[float], ours: Sequence[float]) -> float:
    """Each time is compared with ours from the same round."""
    return median(their / our for their, our in zip(theirs, ours, strict=True))
