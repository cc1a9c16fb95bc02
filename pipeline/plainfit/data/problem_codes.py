"""The problems that `data` reports: cause, fix and private detail."""

from plainfit.core.problems import ProblemCode


class ReadProblem(ProblemCode):
    """A source that cannot be read as a table."""

    HEADER_IS_DATA = (
        "{row} of {source} names none of the config's columns, and may be a row of data.",
        "put the column names in the first row, or correct those in the config.",
        "It holds {cells:list 20}.",
    )
    OUT_OF_MEMORY = (
        "reading the data needs more memory than there is.",
        "leave out columns with very long cells, or save the table as CSV.",
    )
    EMPTY_TABLE = "the table is empty: it has no rows of data.", "check the export or the query."
    NO_ROW_PASSES_FILTER = "none of the {row_count:,} rows passes the filter.", "loosen it."
    TOO_MANY_DISTINCT_VALUES = (
        "the column {name:quote} has over {limit:,} different values.",
        "leave it out, or group its values in the source.",
    )
    ARCHIVE_FILE_COUNT = (
        "the zip archive holds {count:count file}, and one is expected.",
        "unpack it, and name the table's file or files in `path`.",
    )
    ARCHIVE_UNREADABLE = (
        "the zip archive has a password, or an unsupported compression method.",
        "unpack it, and name the table's file or files in `path`.",
        "({error})",
    )
    ARCHIVE_NOT_TEXT = (
        "the file in the zip archive is not text.",
        "unpack it, and name the table's file or files in `path`.",
    )
    QUERY_TIMEOUT = (
        "the query took longer than {timeout:g} seconds.",
        "narrow it, or raise `timeout`.",
    )
    QUERY_FAILED = (
        "the query on {source} failed.",
        "check `url`, and that `query` is one SELECT: the database is opened read-only.",
        "It answered: {error}",
    )
    UNSET_URL_VARIABLE = (
        "the environment variable {variable} is not set.",
        "set it where the job runs.",
    )
    INVALID_DATABASE_URL = (
        "`url` is not the address of a database.",
        "write it as sqlite:///file.db or postgresql://user:${{PASSWORD}}@host/database.",
    )
    AMBIGUOUS_DATABASE_URL = "`url` holds more than one @.", "write an @ in a password as %40."
    UNSUPPORTED_DATABASE = (
        "only SQLite and PostgreSQL databases can be read.",
        "write it as sqlite:///file.db or postgresql://user:${{PASSWORD}}@host/database.",
    )
    DATABASE_NOT_FOUND = (
        "there is no database {name}.",
        "check `url`: a relative name starts from the config's folder.",
        "The full path is {full_path}.",
    )
    FILE_NOT_TEXT = (
        "the file does not read as text.",
        "save it as CSV, or name its encoding, as in `encoding: utf-16-le`.",
    )
    INVALID_DELIMITER = (
        "{delimiter!r} cannot separate fields.",
        "use one plain character, such as `;`.",
    )
    EMPTY_FILE = "the file is empty.", "export the data again."
    RAGGED_ROW = (
        "{row} has {count:count field}, and the header has {width}.",
        "mend the line: a value that holds {delimiter!r} needs quotes, and an empty one keeps its "
        "separator. If the separator is another, set `delimiter`.",
    )
    UNCLOSED_FINAL_QUOTE = (
        "a quotation mark on {row} is never closed.",
        "check that the file is complete.",
    )
    QUOTED_CELL_TOO_LONG = (
        "a quotation mark on {row} is not closed within the limit of {megabytes} MB.",
        "close it, or shorten the cell.",
    )
    UNCLOSED_QUOTE = "a quotation mark on {row} is never closed.", "close it or remove it."
    DAMAGED_PARQUET = "the Parquet file is damaged or cut short.", "export it again.", "({error})"
    PATH_IS_DIRECTORY = (
        "{name} is a folder.",
        "name its files, as in {name}/*.csv.",
        "The full path is {full_path}.",
    )
    FILE_NOT_FOUND = (
        "there is no file {name}.",
        "check `path`, which starts from the config's folder.",
        "The full path is {full_path}.",
    )
    DUPLICATE_FILE = (
        "{name} is identical to {original}, so its rows would count twice.",
        "delete the copy, or narrow `path`.",
    )
    FILE_UNREADABLE = (
        "the file cannot be read: {reason}.",
        "check that it is whole and open to you.",
        "({error})",
    )
    STATA_FILE_UNREADABLE = "the file cannot be read.", "export it again.", "({error})"
    TRUNCATED_FILE = "the file is cut short.", "export it again."
    STATISTICAL_FILE_UNREADABLE = (
        "the file cannot be read.",
        "export it again, or set `encoding` if its text is the trouble.",
        "({error})",
    )
    DAMAGED_COMPRESSED_FILE = (
        "the packed file is damaged or cut short.",
        "export it again.",
        "({error})",
    )
    WRONG_ENCODING = (
        "the file is not {encoding_names} text.",
        "name its encoding, as in `encoding: cp1250`, or save it as UTF-8.",
    )
    LINE_TOO_LONG = (
        "a line is longer than the limit of {megabytes} MB.",
        "check that the file is a table.",
    )
    CONFLICTING_LABELS = (
        "{source} labels the numbers in {name:quote} differently from an earlier file, so they "
        "may not be on one scale.",
        "code the column in the same way in every file, or narrow `path`.",
    )
    UNCALCULATED_FORMULA = (
        "in cell {position}, the column {name:quote} has a formula that was saved without its "
        "result.",
        "open the workbook in a spreadsheet, recalculate it and save it; or write values.",
    )
    WORKBOOK_TOO_LARGE = (
        "the workbook unpacks to over {megabytes:,} MB.",
        "delete stray cells far from the table, or save the table as CSV.",
    )
    SHEET_TOO_LARGE = (
        "a sheet spans more than the limit of {limit:,} cells.",
        "delete stray cells far from the table, or save the table as CSV.",
    )
    UNKNOWN_SHEET = "the workbook has no sheet {name:quote}.", "{choices:suggest {name}}"
    EMPTY_SHEET = "the sheet is empty.", "export the data again."
    AMBIGUOUS_SHEET = (
        "the table could be on any of the sheets {sheet_names:list}.",
        "say which, as in `sheet: {example}`; or, for `init`, with --sheet.",
    )
    MISSING_DRIVER = (
        "this source needs {module}, which is not installed.",
        'in your clone of plainfit, run: pip install ".[{extra}]"',
    )
    TOO_MANY_COLUMNS = (
        "the table has {column_count:,} columns, and the limit is {limit:,}.",
        "save it with the columns that you need.",
    )
    DUPLICATE_COLUMN = (
        "{count:count column} are called {name:quote}.",
        "give each column a name of its own.",
    )
    COLUMN_MISSING_IN_FILE = (
        "{source_with} has the column {name:quote}, and {source_without} does not.",
        "add the column, or narrow `path`.",
    )
    FILE_CHANGED = (
        "{name} changed during the run, or differs between workers.",
        "run it again once the file is complete, from a disk that all workers share.",
    )
    UNSUPPORTED_FORMAT = (
        "{name} is {description}, not a table of rows.",
        "save the table as CSV, Excel or Parquet.",
    )
    PATH_IS_DATABASE = (
        "{name} is a SQLite database, not a table of rows.",
        "name it with `url: sqlite:///...` and a `query`.",
    )
    INVALID_WORKBOOK = (
        "the file does not open as a workbook.",
        "open it in a spreadsheet, and save it again as .xlsx.",
        "({error})",
    )
    ENCRYPTED_WORKBOOK = (
        "the workbook has a password.",
        "save it again with no password.",
        "({error})",
    )


class CellProblem(ProblemCode):
    """An invalid cell. `ReadContext.build_cell_error` binds `row`, `name` and `cell`."""

    HUGE_NUMBER = (
        "in {row}, the column {name:quote} has a number of size {limit:g} or more, which is too "
        "large to fit.",
        "correct the cell; or, if it marks a gap, list it under the dataset's `missing`; or "
        "rescale the column with `derive`.",
        "The cell holds {cell:quote}.",
    )
    STRAY_VALUE = (
        "in {row}, the column {name:quote} has a stray value among {expected_type}{count_suffix}.",
        "correct the cell; or, if it marks a gap, list its text under the dataset's `missing`; "
        "or, if the values are labels, give the variable `type: categorical`.",
        "The cell holds {cell:quote}.",
    )
    INVALID_DURATION = (
        "in {row}, the column {name:quote} has a length of time with over 59 minutes or seconds.",
        "correct the cell.",
        "The cell holds {cell:quote}.",
    )
    INVALID_DATE = (
        "in {row}, the column {name:quote} has a value that is no date{order_suffix}.",
        "correct the cell, or list it under `missing`. `dates` sets the order of day and month.",
        "The cell holds {cell:quote}.",
    )
    DATE_OUT_OF_RANGE = (
        "in {row}, the column {name:quote} has a date outside the years 1 to 9999.",
        "correct the cell, or make it missing.",
        "The cell holds {cell:quote}.",
    )
    STRAY_TYPED_VALUE = (
        "in {row}, the column {name:quote} has a stray {kind} among {expected_type}.",
        "correct the cell.",
        "The cell holds {cell:quote}.",
    )
    MIXED_UNITS = (
        "in {row}, the column {name:quote} has a value whose unit differs from that of others.",
        "write every value in one unit; or, if they are labels, set `type: categorical`.",
        "The cell holds {cell:quote}.",
    )
    AMBIGUOUS_DECIMAL_MARK = (
        "in {row}, the column {name:quote} has a number whose mark could stand for thousands or "
        "for decimals.",
        'set `decimal: "."` or `decimal: ","` on the dataset.',
        "The cell holds {cell:quote}.",
    )
    SWAPPED_DATES = (
        "in {row}, the column {name:quote} has a date as text, beside real dates that may have "
        "their day and month swapped.",
        "import the dates into the spreadsheet again in the right order, or use the CSV.",
        "The cell holds {cell:quote}.",
    )
    AMBIGUOUS_DATE_ORDER = (
        "in {row}, the column {name:quote} has a date whose day or month could come first, and no "
        "other shows which.",
        "set `dates: day_first` or `dates: month_first` on the dataset.",
        "The cell holds {cell:quote}.",
    )
    CELL_TOO_LONG = (
        "in {row}, the column {name:quote} has a cell that is longer than the limit of {limit:,} "
        "characters.",
        "leave the column out.",
        "The cell holds {cell:quote}.",
    )


class ExpressionProblem(ProblemCode):
    """An invalid `filter` or `derive` expression."""

    BINDING_FAILED = (
        "the expression fails: {message}",
        "check the types of its columns. try(...) makes a failing value missing.",
    )
    EVALUATION_FAILED = (
        "the expression fails on a value of {names}.",
        "check the types of its columns. try(...) makes a failing value missing.",
        "{error}",
    )
    UNKNOWN_EXPRESSION_COLUMN = (
        "the data has no column {name!r}.",
        "{choices:suggest {name}} Text goes in 'single quotes'.",
    )
    AMBIGUOUS_LETTER_CASE = "SQL cannot tell {names}.", "derive a copy of one under another name."
    EXPRESSION_TOO_LONG = "the expression is over {limit:,} characters long.", "split it up."
    INVALID_SQL = (
        "the expression is not valid SQL: {message}.",
        "write one SQL expression, with 'text' in single quotes and \"odd names\" in double.",
    )
    SEVERAL_EXPRESSIONS = (
        "this is more than one expression.",
        "write one SQL expression, with 'text' in single quotes and \"odd names\" in double.",
    )
    EXPRESSION_TOO_DEEP = "the expression is nested too deeply.", "split it up."
    DISALLOWED_CONSTRUCT = (
        "{construct} is not allowed here.",
        "`filter` and `derive` see one row at a time: use a `query` for this.",
    )
    RESTRICTED_FUNCTION = (
        "{name}() {restriction}.",
        "`filter` and `derive` see one row at a time: use a `query` for this.",
    )
    DOTTED_NAME = "{name} has a dot in it.", 'put the name in double quotes: "{name}".'
    AMBIGUOUS_LOG = "log() could mean base 10 or base e.", "write ln() or log10()."
    UNKNOWN_FUNCTION = "there is no function {name}().", "{choices:suggest {name}}"
