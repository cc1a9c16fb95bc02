"""`ChartSpec`, and the modules that build one for each kind of chart."""
