"""Running configs: skipping, history, publishing and delivery."""
