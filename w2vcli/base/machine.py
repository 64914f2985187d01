"""The cores and memory that this process may use, within a container's limits."""

import math
import os
from collections.abc import Iterator
from pathlib import Path

from w2vcli.base.errors import SettingsError, W2VError
from w2vcli.base.progress import log

CGROUPS = Path("/sys/fs/cgroup")
MEMBERSHIP = Path("/proc/self/cgroup")


def _limits(controller: str, *names: str) -> Iterator[list[int]]:
    """The numbers in the named files, for each cgroup above this process that sets them all."""
    if not MEMBERSHIP.exists():
        return
    for line in MEMBERSHIP.read_text().splitlines():
        _, controllers, place = line.split(":", 2)
        if controllers and controller not in controllers.split(","):
            continue
        own = Path(place.lstrip("/"))
        for folder in (own, *own.parents):
            files = [CGROUPS / controllers / folder / name for name in names]
            fields = [field for file in files if file.exists() for field in file.read_text().split()]
            if fields and all(field.isdigit() for field in fields):  # "max" and "-1" mean no limit
                yield [int(field) for field in fields]


def usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    quotas = [*_limits("cpu", "cpu.max"), *_limits("cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us")]
    return min([cores, *(math.ceil(quota / period) for quota, period in quotas)])


def choose_threads(wanted: int | None) -> int:
    """All usable cores by default, and never more than that."""
    cores = usable_cores()
    if wanted is None:
        return cores
    if wanted < 1:
        raise SettingsError(f"--threads must be at least 1, not {wanted}.")
    if wanted > cores:
        log.info("Using %d of the %d threads asked for: that is all the cores there are.", cores, wanted)
    return min(wanted, cores)


def usable_memory() -> int:
    """Bytes that this process can still allocate."""
    import psutil

    process = psutil.Process()
    used = process.memory_info()
    caps = [*_limits("memory", "memory.max"), *_limits("memory", "memory.limit_in_bytes")]
    room = [psutil.virtual_memory().available, *(cap - used.rss + getattr(used, "shared", 0) for (cap,) in caps)]
    if hasattr(psutil, "RLIMIT_AS") and (address_space := process.rlimit(psutil.RLIMIT_AS)[0]) != psutil.RLIM_INFINITY:
        room.append(address_space - used.vms)
    return max(0, min(room))


def require_memory(size: int, what: str, remedy: str) -> None:
    if size > (room := usable_memory()):
        raise W2VError(f"{what} needs {show_bytes(size)} of memory, and {show_bytes(room)} is free. {remedy}")


def show_bytes(size: float) -> str:
    power = min(int(math.log(max(size, 1), 1000)), 5)
    return f"{size / 1000**power:,.1f} {' kMGTP'[power]}B" if power else f"{size:.0f} bytes"
