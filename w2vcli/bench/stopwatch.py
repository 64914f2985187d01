"""A script that runs a program, and writes its seconds, peak bytes and exit status to a file.

A process inherits the peak memory of the one that starts it. This one is small, so the figure is the program's own.
"""

import os
import subprocess
import sys
import time


def wait(process: subprocess.Popen) -> tuple[int, int]:
    """The peak bytes and the exit status."""
    if sys.platform == "win32":
        import psutil

        watched = psutil.Process(process.pid)
        peak = 0
        while process.poll() is None:  # Windows keeps the peak only while the process lives
            try:
                members = [watched, *watched.children()]  # an environment's python.exe starts the real one
                peak = max(peak, *(member.memory_info().peak_wset for member in members))
                process.wait(0.02)
            except (psutil.Error, subprocess.TimeoutExpired):
                continue
        return peak, process.returncode
    _, status, usage = os.wait4(process.pid, 0)
    return usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024), os.waitstatus_to_exitcode(status)


if __name__ == "__main__":
    report, *command = sys.argv[1:]
    began = time.perf_counter()
    try:
        peak, status = wait(subprocess.Popen(command))
    except OSError as error:
        sys.exit(f"can't run {command[0]}: {error.strerror}")
    seconds = time.perf_counter() - began
    with open(report, "w") as file:  # noqa: PTH123 (pathlib would add to the memory)
        print(seconds, peak, status, file=file)
