"""First differences, against statsmodels on changes that pandas computes."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from pytest import approx

from oracles import get_estimates
from plainfit.analysis.variants import first_difference
from support import analyze_and_narrate, analyze_formula, assert_contains_in_order

NAME = "first_difference"


def draw_panel(unit_count: int = 8, time_count: int = 12, seed: int = 0) -> pd.DataFrame:
    rng, shape = np.random.default_rng(seed), (unit_count, time_count)
    x, noise = (rng.normal(size=shape).cumsum(axis=1).ravel() for _ in range(2))
    unit, t = np.indices(shape).reshape(2, -1)
    weights = rng.uniform(0.5, 2, len(x))
    return pd.DataFrame({"unit": unit, "t": t, "x": x, "y": x + noise + unit, "w": weights})


@pytest.mark.parametrize("keys", [{"panel": ["unit"]}, {"dataset": {"id": "unit", "time": "t"}}])
def test_unsorted_panel_with_gap_and_duplicate_matches_statsmodels(keys: dict) -> None:
    frame = draw_panel().drop(index=5).eval("square = x ** 2")
    unique = frame.drop(index=30)
    pairs = unique.merge(unique.assign(t=unique.t + 1), on=["unit", "t"], suffixes=("", "_0"))
    expected = smf.wls(
        "I(y - y_0) ~ I(x - x_0) + I(square - square_0)", pairs, weights=pairs.w
    ).fit(cov_type="cluster", cov_kwds={"groups": pairs.unit})
    shuffled = pd.concat([frame, frame.loc[[30]]]).sample(frac=1, random_state=0)
    keys = {"dataset": {"time": "t"}, "weights": "w", "errors": {"cluster": "unit"}} | keys
    variant = analyze_and_narrate(shuffled, "y ~ x + x^2", variants=[NAME], **keys).variants[1]
    assert list(get_estimates(variant).values()) == approx(expected.params.tolist())
    assert list(get_estimates(variant, "std_error").values()) == approx(expected.bse.tolist())
    assert_contains_in_order(variant.sentences[0].text, "84 changes", "10 cases", "2 cases")


@pytest.mark.parametrize("frequency", ["B", "ME", "QS", "W", "h"])
def test_calendar_periods_are_consecutive_and_absorb_trend(frequency: str) -> None:
    frame = draw_panel(1, 30).assign(t=pd.date_range("2020-01-01", periods=30, freq=frequency))
    formula = "y ~ x" if frequency == "B" else "y ~ x + trend(t)"
    model = analyze_and_narrate(frame, formula, dataset={"time": "t"}, variants=[NAME])
    variant = model.get_variant(NAME)
    expected = np.polyfit(np.diff(frame.x), np.diff(frame.y), 1)[0]
    assert variant.get_coefficient("x").estimate == approx(expected)
    assert ("no estimate for" in variant.sentences[0].text) == (frequency != "B")


def test_period_indicators_have_no_estimate() -> None:
    """Their changes are collinear with the intercept, so no value is comparable with `raw`."""
    frame, dataset = draw_panel(time_count=4), {"time": "t", "id": "unit"}
    model = analyze_formula(frame, "y ~ x + C(t)", dataset=dataset, variants=[NAME])
    estimates = get_estimates(model.get_variant(NAME))
    changes = frame.assign(**frame.groupby("unit")[["x", "y"]].diff()).dropna()
    expected = smf.ols("y ~ x + C(t)", changes).fit().params["x"]
    assert estimates == dict.fromkeys(estimates) | {"x": approx(expected)}


@pytest.mark.parametrize(
    ("formula", "dataset", "reason"),
    [
        ("y ~ x", {}, "no `time`"),
        ("y ~ x", {"time": "t"}, "share their `time`"),
        ("y ~ x - 1", {"time": "t", "id": "unit"}, "no intercept"),
        ("y ~ x + lag(y, 1)", {"time": "t", "id": "unit"}, "lag of the outcome"),
        ("y ~ size", {"time": "t", "id": "unit"}, "vary too little"),
    ],
)
def test_unsuitable_model_is_skipped(formula: str, dataset: dict, reason: str) -> None:
    frame = draw_panel().eval("size = unit * 1.5")
    model = analyze_formula(frame, formula, dataset=dataset, variants=[NAME])
    assert reason in model.variants[1].reason


def test_large_table_is_skipped(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(first_difference, "MAX_CELLS", 70)
    model = analyze_formula(draw_panel(1), "y ~ x", dataset={"time": "t"}, variants=[NAME])
    assert "limited to 10 rows" in model.variants[1].reason


@pytest.mark.simulation
@pytest.mark.parametrize("is_random_walk", [True, False])
@pytest.mark.parametrize("shape", [(1, 80), (20, 6)])
def test_ranges_cover_true_slope(shape: tuple[int, int], is_random_walk: bool) -> None:
    rng, covered, dataset = np.random.default_rng(0), [], {"time": "t", "id": "unit"}
    for seed in range(300):
        frame = draw_panel(*shape, seed)
        if not is_random_walk:
            frame["x"] = rng.normal(size=len(frame))
            frame["y"] = frame.x + frame.unit + rng.normal(size=len(frame))
        model = analyze_formula(frame, "y ~ x", dataset=dataset, variants=[NAME])
        row = model.get_variant(NAME).get_coefficient("x")
        covered.append(row.ci_low < 1 < row.ci_high)
    assert 0.91 < np.mean(covered) < 0.985
