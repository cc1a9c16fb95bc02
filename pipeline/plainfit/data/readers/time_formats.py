"""The display formats that mark a number in an SPSS, Stata or SAS file as a date or a duration."""

import re
from dataclasses import replace

from plainfit.data.cells import Cells, ValueKind

_DAYS_FROM_1960, _DAYS_FROM_1582 = 3_653, 141_428  # to 1970
# The name of the format, the kind of value, its ticks in a day, and its epoch.
_Format = tuple[str, ValueKind, float, int]
_SPSS: tuple[_Format, ...] = (
    ("[AEJS]?DATE|DATETIME|YMDHMS|QYR|MOYR|WKYR", "date", 86_400, _DAYS_FROM_1582),
    ("[DM]?TIME", "duration", 86_400, 0),
)
_SAS: tuple[_Format, ...] = (
    ("(DATETIME|DATEAMPM|MDYAMPM|DTDATE|(IS|[BE])8601D[NT])", "date", 86_400, _DAYS_FROM_1960),
    (
        "(DATE|(DDMMYY|MMDDYY|YYMMDD)[BCDNPS]?|(WEEK|WORD)DAT[EX]|MONYY|(IS|[BE])8601DA)",
        "date",
        1,
        _DAYS_FROM_1960,
    ),
    ("(TIME|TIMEAMPM|HHMM|TOD|(IS|[BE])8601TM)", "duration", 86_400, 0),
)
# Months, quarters and years are not converted: they keep Stata's period numbers.
_STATA: tuple[_Format, ...] = (
    ("%-?t?d.*", "date", 1, _DAYS_FROM_1960),
    ("%-?t[cC].*", "date", 86_400e3, _DAYS_FROM_1960),
)
_BY_SUFFIX = {".dta": _STATA, ".sas7bdat": _SAS, ".xpt": _SAS}


def convert_times(cells: Cells, display_format: str | None, suffix: str) -> Cells:
    """`suffix` is that of the file, in lower case."""
    for name, kind, ticks, epoch in _BY_SUFFIX.get(suffix, _SPSS):
        if cells.values is not None and re.fullmatch(rf"({name})[\d.]*", display_format or ""):
            return replace(cells, values=(cells.values - epoch * ticks) / ticks, kind=kind)
    return cells
