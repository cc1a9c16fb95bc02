"""The size limits above which data is rejected. Each is well above realistic use."""

COLUMNS = 5_000
LINE_BYTES = 16 * 2**20
QUOTED_BYTES = 2**20  # of a multi-line cell
CELL_CHARACTERS = 32_767  # Excel's own limit
LEVELS = 500_000
SHEET_CELLS = 20_000_000
WORKBOOK_BYTES = 2**30  # uncompressed
EXPRESSION_CHARACTERS = 10_000
MAGNITUDE = 1e50  # of a number; higher powers of larger ones overflow
# Programs write numbers this large in place of missing values.
PLACEHOLDER_MAGNITUDE = 1e20

# Notes are shared with other people, so they quote only text that this many rows hold.
MIN_QUOTED_ROWS = 20

# Past these limits an optional column is dropped, with no error.
OPTIONAL_COLUMNS = 12
OPTIONAL_CANDIDATES = 200  # columns whose first rows are inspected
OPTIONAL_LEVELS = 200_000
OPTIONAL_MEAN_BYTES = 64  # mean length of the distinct values; longer values are free text
