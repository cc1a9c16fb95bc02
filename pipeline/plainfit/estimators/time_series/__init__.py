"""Fits with serially correlated errors."""
