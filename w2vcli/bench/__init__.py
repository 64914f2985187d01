"""Experiments that return records. Every figure in one was measured in that run, unless its name says `projected`."""

# Defaults that `w2v bench --help` shows, so they can't live beside code that imports Numba.
PAIRS = 20_000
INIT_SEEDS = 4
SCALING_DIMS = (50, 100, 200, 300)
SCALING_SHARES = (0.1, 0.3, 1.0)
AXES = ("threads", "dim", "tokens")
