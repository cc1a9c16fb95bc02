"""Inferring the type of each column from its cells."""
