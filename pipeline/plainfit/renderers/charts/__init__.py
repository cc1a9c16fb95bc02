"""Draws charts, bars and icons as images."""
