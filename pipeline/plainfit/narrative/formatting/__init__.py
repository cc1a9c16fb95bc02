"""Numbers, labels, emphasis and grammar."""
