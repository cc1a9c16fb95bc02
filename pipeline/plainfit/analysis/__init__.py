"""Converts fits to the records of `results`: contrasts, importance and checks."""
