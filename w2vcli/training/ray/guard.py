"""Starting Ray so that it contacts nothing but its own cluster, and leaving this process as it was."""

import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib import import_module, metadata
from typing import Any

from w2vcli.base.errors import W2VError
from w2vcli.training.ray.constants import INLINE_BYTES

TESTED = "2.61"  # as in pyproject.toml. Before allowing another, look in it for other uses of a metadata address
_ENVIRONMENT = {
    "RAY_OVERRIDE_RESOURCES": '{"GPU": 0, "TPU": 0}',  # or Ray would find TPUs, and ask a metadata server about them
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_max_direct_call_object_size": str(INLINE_BYTES),
    "OPENBLAS_NUM_THREADS": "1",
}
_LOOPBACK = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}  # for Ray's other processes, on any system
_INSTALL = "In w2v's source folder, run: pip install '.[ray]'"


def _require_ray() -> None:
    try:
        version = metadata.version("ray")
    except metadata.PackageNotFoundError:
        raise W2VError(f"--ray needs Ray. {_INSTALL}") from None
    if not version.startswith(f"{TESTED}."):
        raise W2VError(f"w2v works with Ray {TESTED}, and this is Ray {version}. {_INSTALL}")


def replace(stack: ExitStack, module: str, name: str, value: object) -> None:
    """Change one of Ray's internals until `stack` is closed."""
    try:
        owner = import_module(module)
        stack.callback(setattr, owner, name, getattr(owner, name))
    except (ImportError, AttributeError) as error:
        raise W2VError(f"This Ray has no {module}.{name}, so w2v can't keep it to its cluster. {_INSTALL}") from error
    setattr(owner, name, value)


def _restore(environment: dict[str, str]) -> None:
    for name in os.environ.keys() - environment.keys():
        del os.environ[name]
    os.environ.update(environment)


@contextmanager
def guarded(loopback: bool = False) -> Iterator[Any]:
    """Gives the module `ray`. With `loopback`, a cluster that it starts listens nowhere else.

    Even with its dashboard and usage statistics off, Ray starts a process that asks cloud metadata servers where it is
    running, and no option prevents that. So the function that starts it is replaced.
    """
    _require_ray()
    with ExitStack() as stack:
        stack.callback(_restore, dict(os.environ))
        stack.callback(setattr, sys, "excepthook", sys.excepthook)
        if threading.current_thread() is threading.main_thread() and signal.getsignal(signal.SIGTERM) is not None:
            stack.callback(signal.signal, signal.SIGTERM, signal.getsignal(signal.SIGTERM))
        replace(stack, "ray._private.services", "start_api_server", lambda *_, **__: ("", None))
        if loopback:
            replace(stack, "ray._private.ray_constants", "ENABLE_RAY_CLUSTER", False)
        os.environ.update(_ENVIRONMENT | (_LOOPBACK if loopback else {}))
        yield import_module("ray")
