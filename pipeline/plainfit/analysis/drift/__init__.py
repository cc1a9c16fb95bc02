"""Drift detection: changes since earlier runs."""
