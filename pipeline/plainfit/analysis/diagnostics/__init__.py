"""Runs the modules of `plainfit.diagnostics`, and holds the statistics that they share."""
