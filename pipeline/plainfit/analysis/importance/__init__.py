"""Variable importance and variance inflation."""
