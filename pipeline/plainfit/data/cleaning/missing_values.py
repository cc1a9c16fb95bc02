"""The standard markers of a missing value."""

import re

# These are missing in any column.
UNCONDITIONAL_MARKERS = frozenset(
    {"N/A", "n/a", "N/a", "NULL", "null", "Null", "(null)", "NaN", "nan", "NAN", "NaT", "<NA>"}
    | {"\\N", "#N/A", "#NA", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"}
    | {"#SPILL!", "#CALC!", "#NV", "#WERT!"}
)
# These are missing in number and date columns. In text they may be levels: NA is North America.
AMBIGUOUS_MARKERS = frozenset(
    {"NA", "na", "N.A.", "n.a.", "n.a", "k.A.", "None", "missing", "Missing", "MISSING", "(blank)"}
    | {".", "..", "...", "…", "-", "--", "---", "–", "—", "?"}
    | {"TBC", "tbc", "TBD", "tbd"}
)
# The label of a survey's nonresponse code.
_NONRESPONSE_LABEL = re.compile(
    r"\W*(do(n.?t| not) know|dk|na|n/a|refus(ed|al)|declined|(prefer|rather) not to \w+|missing|"
    r"no (answer|response)|not (applicable|asked|answered|stated|sure)|inapplicable|unknown|"
    r"can.?t (say|choose)|wei(ß|ss) nicht|keine angabe|ne sait pas|no sabe)\W*([/,;(].*)?",
    re.IGNORECASE,
)
INFINITY_MARKERS = frozenset(
    sign + word for sign in ("", "+", "-") for word in ("inf", "Inf", "INF", "Infinity", "∞")
)
ALL_MARKERS = UNCONDITIONAL_MARKERS | AMBIGUOUS_MARKERS | INFINITY_MARKERS


def is_missing_marker(text: str) -> bool:
    return text.strip() in ALL_MARKERS


def is_nonresponse_label(label: str) -> bool:
    return bool(_NONRESPONSE_LABEL.fullmatch(label))
