"""Number formatting: few digits, Unicode minus signs, and no scientific notation in prose."""

from decimal import ROUND_HALF_UP, Context, Decimal

MINUS = "−"
MAGNITUDE_NAMES = ((12, "trillion"), (9, "billion"), (6, "million"))
MAGNITUDE_ABBREVIATIONS = ((12, "T"), (9, "B"), (6, "M"), (3, "k"))
COUNT_WORDS = ("no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
MIN_P_VALUE = 0.001  # a smaller one is shown as this bound
_DECIMAL_CONTEXT = Context(prec=700, rounding=ROUND_HALF_UP)


def _to_decimal(value: float) -> Decimal:
    # Twelve digits remove floating-point error, so that 0.285 rounds up to 0.29.
    return Decimal(f"{value:.12g}")


def compute_rounding_exponent(value: float, digits: int) -> int:
    """Return the base-10 exponent of the last of `digits` significant digits of `value`."""
    if not value:
        return 0
    exponent = _to_decimal(value).adjusted() - digits + 1
    return round_to_exponent(value, exponent).adjusted() - digits + 1


def round_to_exponent(value: float, exponent: int) -> Decimal:
    return _to_decimal(value).quantize(Decimal(1).scaleb(exponent), context=_DECIMAL_CONTEXT)


def format_decimal(
    number: Decimal, magnitudes: tuple[tuple[int, str], ...] = MAGNITUDE_NAMES
) -> str:
    """Format `number`, with a name from `magnitudes` if at most four significant digits remain."""
    for exponent, name in magnitudes:
        scaled = number.scaleb(-exponent).normalize()
        if abs(scaled) >= 1 and len(scaled.as_tuple().digits) <= 4:
            return format_decimal(scaled, ()) + (" " if len(name) > 1 else "") + name
    return f"{MINUS if number < 0 else ''}{abs(number):,f}"


def format_significant(value: float, digits: int = 3) -> str:
    return format_decimal(round_to_exponent(value, compute_rounding_exponent(value, digits)))


def format_exact(value: float, magnitudes: tuple[tuple[int, str], ...] = MAGNITUDE_NAMES) -> str:
    """Format an already rounded `value`, without trailing zeros."""
    return format_decimal(_to_decimal(value).normalize(), magnitudes)


def format_table_cell(value: float | None, digits: int = 4) -> str:
    """Format `value` for a table. Extreme magnitudes use scientific notation."""
    if value is None:
        return "–"
    if value and not 1e-5 <= abs(value) < 1e10:
        mantissa, exponent = f"{value:.{digits - 2}e}".split("e")
        return f"{mantissa}e{int(exponent)}".replace("-", MINUS)
    return format_decimal(
        round_to_exponent(value, min(compute_rounding_exponent(value, digits), 0)), ()
    )


def format_fixed(value: float | None, decimals: int) -> str:
    if value is None or abs(value) >= 1e10:
        return format_table_cell(value)
    return format_decimal(round_to_exponent(value, -decimals), ())


def format_p_value(value: float | None) -> str:
    return (
        f"<{MIN_P_VALUE}" if value is not None and value < MIN_P_VALUE else format_fixed(value, 3)
    )


def format_p_statement(value: float) -> str:
    return f"p < {MIN_P_VALUE}" if value < MIN_P_VALUE else f"p = {format_p_value(value)}"


def format_share(value: float) -> str:
    """Format a proportion as a percentage, never rounding it to 0% or 100%."""
    if 0 < value < 0.005:
        return "under 1%"
    return "over 99%" if 0.995 <= value < 1 - 1e-12 else f"{format_fixed(100 * value, 0)}%"


def round_with_interval(estimate: float, low: float, high: float, exponent: int) -> list[Decimal]:
    """Round at `exponent`, or finer if values would coincide or round to zero."""
    values = (estimate, low, high)
    min_exponent = compute_rounding_exponent(estimate, 3)
    while exponent > min_exponent and len({round_to_exponent(v, exponent) for v in values}) < 3:
        exponent -= 1
    return [
        round_to_exponent(value, exponent)
        or round_to_exponent(value, max(compute_rounding_exponent(value, 1), exponent - 6))
        for value in values
    ]


def format_points(number: str) -> str:
    return f"{number} {'point' if number.lstrip(MINUS + '+') == '1' else 'points'}"


def spell_count(count: int) -> str:
    return COUNT_WORDS[count] if 0 <= count < len(COUNT_WORDS) else f"{count:,}"


def format_percentile(quantile: float) -> str:
    """Format 0.9 as `90th percentile`, and 0.01 as `1st percentile`."""
    number = f"{100 * quantile:.9g}"
    is_irregular = number.isdigit() and int(number) not in (11, 12, 13)
    suffix = {"1": "st", "2": "nd", "3": "rd"}.get(number[-1], "th") if is_irregular else "th"
    return f"{number}{suffix} percentile"
