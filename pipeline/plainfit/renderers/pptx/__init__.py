"""The slides for a meeting, as a PowerPoint file with editable charts and tables."""
