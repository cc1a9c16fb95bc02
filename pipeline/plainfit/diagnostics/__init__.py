"""One module per check, with its thresholds, test and text. `methods.diagnostics` lists them."""
