"""Sentences that compare the actual outcome of new rows with the forecast."""

from plainfit.narrative.formatting import labels as label_text
from plainfit.narrative.formatting import numbers
from plainfit.narrative.formatting.emphasis import mark_strong
from plainfit.narrative.formatting.grammar import format_date
from plainfit.narrative.formatting.model_labels import ModelLabels
from plainfit.results.monitoring import Forecast


def is_reported(labels: ModelLabels, forecast: Forecast) -> bool:
    return (
        forecast.notable
        or forecast.continues
        or (forecast.is_batch and not _is_below_min_group_size(labels, forecast))
    )


def _is_below_min_group_size(labels: ModelLabels, forecast: Forecast) -> bool:
    """The mean of so few rows would disclose their values, so only its direction is reported."""
    return forecast.rows < labels.model.min_group_size


def _describe_direction(forecast: Forecast) -> str:
    return f"{'higher' if forecast.prediction_error > 0 else 'lower'} than expected"


def get_forecast_title(forecast: Forecast) -> str:
    direction = "high" if forecast.prediction_error > 0 else "low"
    if forecast.continues:
        return f"Still {direction}"
    return f"Unusually {direction}" if forecast.notable else "New data"


def describe_forecast(labels: ModelLabels, forecast: Forecast) -> str:
    rows = labels.format_row_count(forecast.rows)
    scope = f"{rows} added since {format_date(forecast.since)}"
    if forecast.whole_table:
        scope = f"the {rows} compared"
    return f"For {scope}, {_describe_figures(labels, forecast)}."


def describe_forecast_verdict(forecast: Forecast) -> str:
    if forecast.notable:
        return "That gap is beyond the usual ups and downs."
    if forecast.continues:
        return "That continues the gap reported last time."
    if forecast.material:
        return "That gap alone is no clear sign of a change."
    return "That gap is too small to matter."


def summarize_forecast(labels: ModelLabels, forecast: Forecast) -> str:
    """Return a short form without labels, for when the full sentence exceeds the tile length."""
    if _is_below_min_group_size(labels, forecast):
        return f"The latest figure is {_describe_direction(forecast)}."
    actual, expected = _format_figures(labels, forecast)
    if forecast.outcome_levels:
        return f"One outcome’s share is now {actual}, against {expected} expected."
    return f"The latest figure is {actual}, against {expected} expected."


def _describe_figures(labels: ModelLabels, forecast: Forecast) -> str:
    outcome, (actual, expected) = labels.outcome, _format_figures(labels, forecast)
    if _is_below_min_group_size(labels, forecast):
        levels = forecast.outcome_levels
        subject = (
            f"{_describe_share(labels, levels)} is"
            if levels
            else f"{label_text.get_label(outcome)} {label_text.conjugate_be(outcome)}"
        )
        return f"{subject} {mark_strong(_describe_direction(forecast))}"
    if forecast.outcome_levels:
        share = _describe_share(labels, forecast.outcome_levels)
        return f"{share} is {mark_strong(actual)}, against {expected} expected"
    average = " on average" if forecast.rows > 1 else ""
    text = (
        f"{label_text.get_label(outcome)} {label_text.conjugate_be(outcome)} "
        f"{mark_strong(actual)}{average}"
    )
    text += f", against {expected} expected"
    is_percentage = outcome.unit is not None and outcome.unit[1] == "%"
    if is_percentage or outcome.summary_statistics.minimum < 0 or forecast.expected <= 0:
        return text
    ratio = forecast.actual / forecast.expected
    if ratio >= 2:
        return f"{text} ({numbers.format_significant(ratio, 2)} times as high)"
    if actual == expected or abs(ratio - 1) < 0.01:
        return text
    return f"{text} ({numbers.format_share(abs(ratio - 1))} {'higher' if ratio > 1 else 'lower'})"


def _describe_share(labels: ModelLabels, levels: tuple[str, ...]) -> str:
    outcome, label = labels.outcome, label_text.get_label(labels.outcome)
    share = "the weighted share" if labels.model.weights else "the share"
    if labels.model.trials:
        return f"{share} counted as {label}"
    if label_text.is_presence_indicator(outcome):
        return (
            f"{share} {'with' if label_text.is_present(outcome, levels[0]) else 'without'} {label}"
        )
    if outcome.verb and labels.family.outcome == "two_levels":
        return f"{share} that {outcome.verb}"
    return (
        f"{share} whose {label} {label_text.conjugate_be(outcome)} "
        f"{labels.format_outcome_levels(levels)}"
    )


def _format_figures(labels: ModelLabels, forecast: Forecast) -> tuple[str, str]:
    values = forecast.actual, forecast.expected
    if not forecast.outcome_levels:
        return label_text.format_amount(labels.outcome, values[0]), label_text.format_amount(
            labels.outcome, values[1]
        )
    # A share near 100% needs the same precision as one near 0%.
    exponent = min(
        0, *(numbers.compute_rounding_exponent(100 * min(value, 1 - value), 2) for value in values)
    )
    actual, expected = (
        numbers.format_exact(float(numbers.round_to_exponent(100 * value, exponent)))
        for value in values
    )
    return f"{actual}%", f"{expected}%"
