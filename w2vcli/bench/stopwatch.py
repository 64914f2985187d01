"""A script that runs a program, and writes its seconds, peak bytes and exit status to a file.

A process inherits the peak memory of the one that starts it. This one is small, so the figure is the program's own.
"""

import os
import sys
import time

if __name__ == "__main__":
    report, *command = sys.argv[1:]
    began = time.perf_counter()
    try:
        _, status, usage = os.wait4(os.posix_spawn(command[0], command, os.environ), 0)
    except OSError as error:
        sys.exit(f"can't run {command[0]}: {error.strerror}")
    seconds, peak = time.perf_counter() - began, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    with open(report, "w") as file:  # noqa: PTH123 (pathlib would add to the memory)
        print(seconds, peak, os.waitstatus_to_exitcode(status), file=file)
