"""Finding headers, totals and missing values among the rows of a source."""
