"""Differences between average predictions, with their intervals."""
