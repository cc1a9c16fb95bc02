"""Number formatting and sentence generation from result records, without access to the data."""
