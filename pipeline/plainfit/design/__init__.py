"""A model's usable rows, and its design matrices."""
