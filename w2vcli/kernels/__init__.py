"""All compiled code. Importing any module here imports Numba."""
