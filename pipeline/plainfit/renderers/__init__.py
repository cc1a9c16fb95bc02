"""The output formats. Each renders the document tree, or exports the records."""
