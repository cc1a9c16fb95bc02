"""Decides whether the sum of an outcome over rows has a meaning."""

import re
import unicodedata

from plainfit.config.questions.scenarios import Scenario
from plainfit.design.model_frame import ModelFrame
from plainfit.results.variables import Variable

_ADDITIVE_WORDS = {
    *("sales", "sold", "revenue", "revenues", "profit", "profits", "cost", "costs", "spend"),
    *("spending", "expenditure", "expenses", "units", "quantity", "qty", "volume", "demand"),
    *("orders", "visits", "claims", "bookings", "clicks", "signups", "purchases", "calls"),
    *("tickets", "rentals", "rides", "trips", "downloads", "customers", "visitors", "count"),
    *("dollars", "euros", "usd", "eur", "gbp", "kwh", "mwh"),
}
_RELATIVE_WORDS = {
    *("per", "rate", "ratio", "average", "avg", "mean", "median", "hourly", "share", "percent"),
    *("percentage", "pct", "score", "rating", "rank", "index", "log", "ln", "margin", "growth"),
    *("unit", "capita", "pc", "hour", "hr", "%", "/"),
}


def get_total_multiplier(frame: ModelFrame, outcome: Variable, scenario: Scenario) -> float | None:
    """Return the factor from a sum over scaled weights to a total, or None for no total.

    `weights` may be precisions, so they give a total only on request.
    """
    has_total = scenario.total
    if has_total is None:
        has_total = (
            frame.family.capabilities.predicts_mean
            and "weights" not in frame.spec.multiplier_columns
            and frame.family.outcome != "share"
            and (frame.family.outcome not in ("number", "amount") or _is_additive(outcome))
        )
    return frame.column_statistics.total_weight / frame.case_count if has_total else None


def _is_additive(outcome: Variable) -> bool:
    unit = outcome.unit[1] if outcome.unit else ""
    text = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", f"{outcome.label or outcome.name} {unit}")
    words = set(re.findall(r"[^\W\d_]+|[%/]", text.casefold()))
    is_money = any(unicodedata.category(character) == "Sc" for character in unit)
    return bool(is_money or words & _ADDITIVE_WORDS) and not words & _RELATIVE_WORDS
