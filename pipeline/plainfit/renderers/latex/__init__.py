"""Regression tables as LaTeX source."""
