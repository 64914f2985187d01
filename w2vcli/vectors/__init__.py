"""Vectors and models: what they hold, the queries on them, and their files."""
