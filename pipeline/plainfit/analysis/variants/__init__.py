"""The records of a model's variants, and the choice among its shapes."""
