"""The subclasses of `Family`, by type of outcome. `methods.families` registers them."""
