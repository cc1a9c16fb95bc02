"""The answers to a model's questions.

Each module also has `TABLE_COLUMNS`, and `list_table_rows`, which takes the `Model`'s field and
returns the rows of its export table.
"""
