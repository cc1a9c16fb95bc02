"""The notes on what a read skipped, merged or converted."""

from plainfit.core.messages import MessageCode


class ReadNote(MessageCode):
    """A note on a source or a column. Shards add up the parameter `count`."""

    SKIPPED_PREAMBLE = "Skipped {count:count {unit}} above the column names, on {row} of {source}."
    TWO_ROW_HEADER = "Read the column names from two {unit}s, starting at {row} of {source}."
    SKIPPED_DESCRIPTIONS = (
        "Skipped {count:count {unit}} of units or descriptions under {row} of {source}."
    )
    UNNAMED_COLUMNS = "Left out {count:count column} with no name."
    KEPT_TOTALS = (
        "Kept {count:count row} marked {keyword:quote} as data. Rows that sum up others should be "
        "left out with `filter`."
    )
    SKIPPED_ROWS = "Skipped {count:count {row_kind}} ({locations})."
    HIDDEN_ROWS = (
        "Read {count:count row} that the sheet hides or filters out. To leave rows out, use "
        "`filter`."
    )
    SKIPPED_TOTALS = (
        "Skipped 1 totals row ({row} of {source}): it holds the sums of the rows above it."
    )
    UNDEFINED_RESULTS = "In {name:quote}, {count:count result} had no defined value: now missing."
    NULL_FILTER = "The filter left out {count:count row} for lack of a value to judge by."
    ARCHIVE_MEMBER = "Read {name}, one of {file_count} files in {source}."
    MULTIPLE_FILES = "Read {file_count:,} files as one table, in order of name."
    ASSUMED_WINDOWS_1252 = "Read the text as Windows-1252. If letters look wrong, set `encoding`."
    MATCHED_CODES = "In {name:quote}, matched the codes of {source} to others by label."
    FILLED_MERGED_CELLS = "Gave {count:count merged cell} the value shown across them."
    SELECTED_SHEET = "Read the sheet {name:quote}, one of {sheet_count}."
    MATCHED_NAMES = "Matched {count:count column name} despite spaces or letter case: {pairs:list}."
    MISSING_VALUES = "In {name:quote}, read {count:count value} as missing: {causes:list}."
    DECLARED_MISSING = "In {name:quote}, read {count:count value} as missing, as the file declares."
    CONVERTED_VALUES = "In {name:quote}, read {count:count {noun}} {conversion}."
    KEPT_NA_LEVEL = "In {name:quote}, kept 'NA' as a level ({count:count value}), not as missing."
    RESPELLED_LEVELS = "In {name:quote}, read {count:count value} under the level's usual spelling."
    RESPELLED_LEVEL_EXAMPLES = (
        "In {name:quote}, read {count:count value} under the level's usual spelling: "
        "{pairs:list 3}."
    )
    KEPT_AS_TEXT = "Kept {name:quote} as text, since {reason}."
    SERIAL_DATES = "Read the numbers in {name:quote} as a spreadsheet's dates."
    POSSIBLY_TRUNCATED = (
        "{source} may be incomplete: it has no final line end, and its last cell ({row}, column "
        "{name:quote}) is shorter than usual."
    )
    IN_FILE = "{source}: {note}"


class NoteClause(MessageCode):
    """A clause that is a parameter of a `ReadNote`."""

    READ_AS = "{text:quote} as {name:quote}"
    MISSING_MARKER = "{count:,} written {marker:quote}"
    CONFIGURED_MISSING = "{count:,} listed under `missing`"
    INFINITE = "{count:,} infinite"
    NONRESPONSE_CODE = "{code} is {label:quote}"
    DECIMAL_COMMA = "with a decimal comma"
    THOUSANDS_MARKS = "with thousands marks"
    WITHOUT_UNIT = "without the {unit:quote}"
    WITHOUT_PRIVATE_UNIT = "without the unit"
    ACCOUNTING_SIGN = "in brackets, or with a final minus, as negative"
    DURATIONS = "as lengths of time, in days"
    TIME_ZONE = "by the clock of the time zone {zone}"
    LOCAL_CLOCK = "with a time zone, by the local clock as written"
    DATE_ORDER = "with the {order}"
    TWO_DIGIT_YEAR = "with a two-digit year, taken to lie in {first_year} to {last_year}"
    BANDS = "it holds a few bands, such as 3+ or 50-"
    LEADING_ZEROS = "it holds {count:count code} with a leading zero"
    LONG_INTEGERS = "its whole numbers are too long to be held exactly"
