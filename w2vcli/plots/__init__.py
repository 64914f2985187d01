"""Figures from records. matplotlib is an extra, and is imported only to draw."""
