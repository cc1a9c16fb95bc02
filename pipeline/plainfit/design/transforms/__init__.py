"""Transformations of variables."""
