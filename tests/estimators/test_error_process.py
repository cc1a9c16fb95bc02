"""The filter for errors that are a random walk plus noise."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

from support import analyze_formula


def test_local_level_fit_is_least_squares_on_smoothing_errors():
    rng = np.random.default_rng(2)
    x, level = rng.normal(size=(2, 300)).cumsum(axis=1) / 3
    dates = pd.date_range("2024-01-01", periods=300)
    frame = pd.DataFrame({"date": dates, "x": x, "y": 0.5 * x + level + rng.normal(size=300)})
    model = analyze_formula(frame.sample(frac=1, random_state=0), "y ~ x", variants=["raw"])
    variant = model.get_variant("time_adjusted")
    assert model.errors.process == "local_level"

    columns = frame[["y", "x"]].assign(trend=np.arange(300) / 365.25)
    errors = (columns - columns.ewm(alpha=variant.settings["smoothing"]).mean().shift()).dropna()
    expected = sm.OLS(errors["y"], errors[["x", "trend"]]).fit().params
    estimates = [variant.get_coefficient(term).estimate for term in ("x", "trend(date)")]
    assert estimates == pytest.approx(list(expected), rel=1e-6)
