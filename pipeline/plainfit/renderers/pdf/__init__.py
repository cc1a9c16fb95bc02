"""The report as a PDF, converted from its HTML."""
