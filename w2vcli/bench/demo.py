"""A corpus that everyone has: the source text of Python's standard library."""

import os
import re
import sysconfig
from collections.abc import Iterator
from pathlib import Path

from w2vcli.base.errors import W2VError

_SKIPPED = {"site-packages", "dist-packages", "test", "tests", "idle_test"}  # so that all installations are alike
_WORD = re.compile(r"[A-Z]?[a-z]{2,}|[A-Z]{2,}(?![a-z])")


def demo_corpus() -> Iterator[list[str]]:
    """A token list for each file, in lower case. Names are taken apart: HTTPError and read_line give two words each."""
    root, files = sysconfig.get_path("stdlib"), []
    for folder, below, names in os.walk(root):
        below[:] = set(below) - _SKIPPED
        files += [Path(folder, name) for name in names if name.endswith(".py")]
    if not files:
        raise W2VError(f"This Python has no source files in {root}, so there is no demo corpus. Name a corpus.")
    for file in sorted(files):
        yield " ".join(_WORD.findall(file.read_text("utf-8", "replace"))).lower().split()
