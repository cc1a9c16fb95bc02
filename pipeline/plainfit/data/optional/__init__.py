"""Columns that no model uses, and that could be a grouping or a time."""
