"""Detects dependence between rows, and adjusts a model's fit and errors for it."""
