"""Shared types: problems, terms, row blocks, and the accumulators that fold over blocks."""
