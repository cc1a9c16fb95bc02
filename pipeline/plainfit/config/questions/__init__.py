"""The config sections of the questions. Each has `find_problems`, for its cross-key checks."""
