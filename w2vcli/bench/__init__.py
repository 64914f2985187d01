"""Experiments that return records. Every figure in one was measured in that run, unless its name says `projected`."""

# Defaults that `w2v bench --help` shows, so they can't live beside code that imports Numba.
PAIRS = 20_000
INIT_SEEDS, INIT_PAIRS = 3, 50_000_000
SCALING_DIMS = (50, 100, 200, 300)
SCALING_SHARES = (0.1, 0.3, 1.0)
COMMAND_TOKENS = (100_000, 2_000_000)
COMMAND_SHAPES = ("2000x100", "30000x100")
SHAPES = ("short-lines", "uniform", "zipf", "avx2", "dim-32", "dim-50", "dim-128", "dim-300", "dim-1000")
AXES = ("threads", "dim", "tokens")
