"""Reads files and databases into a typed Table, with notes on every conversion."""
