"""The registries of families and variants, keyed by name."""
