"""Entries for job schedulers, and the programs that those entries call."""
