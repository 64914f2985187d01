"""`python -m w2vcli.training.ray OPTIONS` is `ray start OPTIONS` under the guard."""

import sys
from importlib import import_module

from w2vcli.base.errors import W2VError
from w2vcli.training.ray.guard import guarded

try:
    with guarded():
        start = import_module("ray.scripts.scripts").start
        start.main([*sys.argv[1:], "--disable-usage-stats"], "python -m w2vcli.training.ray")
except W2VError as error:
    sys.exit(f"Error: {error}")
