"""The SQL expressions of `filter` and `derive`."""
