"""Expresses an `Axis` as PowerPoint's own ticks: a start, a step and a number format."""

import math
import re
from typing import NamedTuple

import numpy as np

from plainfit.document.charts.spec import Axis, Limits
from plainfit.narrative.formatting.numbers import MAGNITUDE_ABBREVIATIONS

# The fraction of an axis that may be added, so that it starts on a tick.
MAX_EXTENSION = 0.3
_MAGNITUDES = {letter: 10**exponent for exponent, letter in MAGNITUDE_ABBREVIATIONS}
_LABEL_PATTERN = re.compile(
    rf"(?P<sign>[−+]?)(?P<prefix>\D*)(?P<number>\d[\d,]*\.?\d*)"
    rf"(?P<magnitude>[{''.join(_MAGNITUDES)}]\b)?(?P<suffix>\D*)"
)


class Scale(NamedTuple):
    """Without a `number_format`, the chart has to draw the axis's ticks as labelled points."""

    limits: Limits
    step: float | None = None
    number_format: str = ""


def build_scale(axis: Axis, data_minimum: float) -> Scale:
    """PowerPoint counts ticks from the lower limit, so that limit moves to a tick."""
    values = sorted(tick.value for tick in axis.ticks)
    steps, (low, high) = np.diff(values), axis.limits
    if axis.is_categorical or not len(steps) or not np.allclose(steps / steps[0], 1):
        return Scale(axis.limits)
    step = float(f"{steps[0]:.6g}")
    start = values[0] if data_minimum >= values[0] else values[0] - step
    number_format = _infer_number_format(axis, step)
    if not number_format or start < 0 <= values[0] or low - start > MAX_EXTENSION * (high - low):
        return Scale(axis.limits)
    return Scale((start, high), step, number_format)


def _infer_number_format(axis: Axis, step: float) -> str:
    """Return an empty string unless every label is its tick's value in one unit."""
    ticks = sorted((tick for tick in axis.ticks if tick.value), key=lambda tick: -abs(tick.value))
    matches = [match for tick in ticks if (match := _LABEL_PATTERN.fullmatch(tick.label))]
    if len(matches) < len(ticks) or len({match.group("prefix", "suffix") for match in matches}) > 1:
        return ""
    numbers = [
        float(m["number"].replace(",", "")) * _MAGNITUDES.get(m["magnitude"], 1) for m in matches
    ]
    largest, ratios = matches[0], np.divide(numbers, [abs(tick.value) for tick in ticks])
    is_fraction = largest["suffix"] == "%" and np.allclose(ratios, 100)
    if not (is_fraction or np.allclose(ratios, 1, rtol=1e-9, atol=0)):
        return ""
    divisor = _MAGNITUDES.get(largest["magnitude"], 1)
    fraction = f"{step * ratios[0] / divisor:.10f}".rstrip("0").partition(".")[2]
    if divisor == 1:
        fraction = max(fraction, *(match["number"].partition(".")[2] for match in matches), key=len)
    digits = ("#,##0" if "," in largest["number"] else "0") + ("." + "0" * len(fraction)).rstrip(
        "."
    )
    # Each trailing comma divides by 1,000, and an unquoted percent sign multiplies by 100.
    digits += "," * round(math.log10(divisor) / 3)
    suffix = "%" if is_fraction else _quote_text((largest["magnitude"] or "") + largest["suffix"])
    body = _quote_text(largest["prefix"]) + digits + suffix
    plus = "+" * any(match["sign"] == "+" for match in matches)
    return f"{plus}{body};{_quote_text('−')}{body};0"


def _quote_text(text: str) -> str:
    return '"{}"'.format(text.replace('"', '"\\""')) if text else ""
