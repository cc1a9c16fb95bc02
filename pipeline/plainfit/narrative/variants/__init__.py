"""Sentences about a model's variants."""
