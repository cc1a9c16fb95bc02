"""Storing runs, and publishing the newest."""
