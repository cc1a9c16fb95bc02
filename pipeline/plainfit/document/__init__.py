"""The report as a format-neutral tree, built from records and narrative alone."""
