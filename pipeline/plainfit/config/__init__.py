"""Parse YAML into a validated Config, with the line number of each key."""
