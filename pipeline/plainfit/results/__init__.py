"""Frozen records: the interface between the analysis and the narrative and report."""
