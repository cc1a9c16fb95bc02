"""Sending reports by mail, to a webhook or to a directory."""
