"""Sentences about one variable's effect."""
