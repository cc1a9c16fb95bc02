"""New rows are compared with the last stored fit, and a relabelling is never drift."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy.special import expit
from statsmodels.miscmodels.ordinal_model import OrderedModel

from plainfit.analysis.drift import forecasts
from plainfit.narrative.drift import build_change_section, build_change_tile
from plainfit.runner.run_result import ExitStatus
from runner.project import Project, get_run_time
from support import assert_contains_in_order

OLD_ROW_COUNT = 730
DATASET = {"noun": ["day", "days"], "variables": {"sales": {"label": "sales", "unit": "$"}}}
RATINGS = ["low", "middle", "high"]


def generate_daily_sales(new_count: int = 7, factor: float = 0.7) -> pd.DataFrame:
    """After OLD_ROW_COUNT rows, means are multiplied by `factor`, and odds by `factor ** 4`."""
    rng, row_count = np.random.default_rng(0), OLD_ROW_COUNT + new_count
    multiplier = np.where(np.arange(row_count) < OLD_ROW_COUNT, 1, factor)
    x, hours = rng.normal(size=row_count).round(3), rng.integers(4, 12, row_count)
    latent = x + 4 * np.log(multiplier) + rng.logistic(size=row_count)
    return pd.DataFrame(
        {
            "date": pd.date_range("2023-01-01", periods=row_count),
            "x": x,
            "hours": hours,
            "weight": rng.uniform(0.5, 2, row_count).round(2),
            "shop": rng.choice(["a", "b"], row_count),
            "sales": ((1000 + 80 * x + rng.normal(0, 80, row_count)) * multiplier).round(2),
            "orders": rng.poisson(hours * np.exp(1 + 0.2 * x) * multiplier),
            "won": (latent > 0).astype(int),
            "wins": rng.binomial(hours, expit(x + 4 * np.log(multiplier))),
            "rating": np.array(RATINGS)[np.searchsorted([-1, 1], latent)],
        }
    )


def run_tables(project: Project, *frames: pd.DataFrame, dataset=(), **model):
    """Run `frames` on consecutive days, and return the first model's last changes."""
    model = {"formula": "sales ~ x"} | model
    project.write_config(DATASET | dict(dataset), model, alerts=["drift"])
    for day_index, frame in enumerate(frames):
        project.write_data(frame)
        run_result = project.run(now=get_run_time(day_index))
    changes = [track.changes for track in project.load_results().tracks]
    assert run_result.status == (
        ExitStatus.ALERT if any(c.drift for c in changes) else ExitStatus.SUCCESS
    )
    return changes[0]


def correct_first_row(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.assign(sales=frame.sales + (frame.index == 0) * (len(frame) > OLD_ROW_COUNT))


def get_drift_message(project: Project) -> str:
    findings = project.load_results().models[0].findings
    return next(finding.message for finding in findings if finding.code == "drift")


@pytest.mark.parametrize(
    ("dataset", "transform"),
    [
        ({}, lambda frame: frame.drop(columns="date")),
        ({}, lambda frame: frame.drop(columns="date")[-OLD_ROW_COUNT:]),
        ({}, lambda frame: frame[::-1]),
        ({}, lambda frame: correct_first_row(frame.drop(columns="date"))),
        ({"time": "date"}, lambda frame: frame[-OLD_ROW_COUNT:].sample(frac=1, random_state=1)),
    ],
    ids=["appended", "rolling", "newest_first", "one_row_corrected", "shuffled_with_time"],
)
def test_week_of_low_sales_raises_drift(project: Project, dataset, transform):
    frame = generate_daily_sales()
    old_rows, new_rows = frame[:OLD_ROW_COUNT], frame[OLD_ROW_COUNT:]
    forecast = run_tables(project, transform(old_rows), transform(frame), dataset=dataset).forecast
    actual = new_rows.sales.mean()
    expected = smf.ols("sales ~ x", old_rows).fit().predict(new_rows).mean()
    assert (forecast.actual, forecast.expected) == pytest.approx((actual, expected))
    assert_contains_in_order(
        get_drift_message(project),
        f"For 7 days added since 1 March 2025, sales are ${actual:,.0f} on average",
        f"against ${round(expected, -1 if expected > 1000 else 0):,.0f} expected",
        f"({1 - actual / expected:.0%} lower)",
    )
    results = project.load_results()
    assert build_change_tile(results, results.models[0]).answer == "Unusually low"


def test_new_rows_accumulate_across_runs(project: Project):
    frame = generate_daily_sales(4, 0.8)
    forecast = run_tables(project, *(frame[: OLD_ROW_COUNT + n] for n in range(3))).forecast
    assert (forecast.notable, forecast.rows, forecast.since) == (True, 2, get_run_time(0))


@pytest.mark.parametrize(("factor", "answer"), [(0.8, "Still low"), (1, "Nothing notable")])
def test_reported_forecast_error_is_tracked_without_a_second_alert(
    project: Project, factor, answer
):
    frame = generate_daily_sales(8, 0.8)
    frame.loc[OLD_ROW_COUNT + 7, ["x", "sales"]] = 0, 1000 * factor
    assert not run_tables(project, frame[:OLD_ROW_COUNT], frame[:-1], frame).drift
    results = project.load_results()
    assert build_change_tile(results, results.models[0]).answer == answer


def test_unchanged_week_is_described_without_an_alert(project: Project):
    frame = generate_daily_sales(factor=1)
    assert not run_tables(project, frame[:OLD_ROW_COUNT], frame).drift
    item = build_change_section(project.load_results()).blocks[0].items[0]
    assert (item.kind, item.notable) == ("New data", False)


def test_forecast_error_below_matters_threshold_raises_no_alert(project: Project):
    frame = generate_daily_sales(factor=0.8)
    changes = run_tables(project, frame[:OLD_ROW_COUNT], frame, matters="40%")
    assert changes.forecast.p_value < 1e-4 and not changes.drift


def test_last_rows_of_a_sorted_table_are_not_treated_as_new(project: Project):
    frame = generate_daily_sales(60, factor=1).drop(columns="date")
    tables = (table.sort_values("sales") for table in (frame[:OLD_ROW_COUNT], frame))
    changes = run_tables(project, *tables)
    assert changes.forecast.whole_table and not changes.drift


def test_repeated_rows_are_recognized_by_their_checksum(project: Project):
    frame = generate_daily_sales(200).drop(columns="date")
    forecast = run_tables(project, frame[:OLD_ROW_COUNT], frame, formula="won ~ shop").forecast
    assert (forecast.notable, forecast.rows) == (True, 200)
    assert forecast.actual == pytest.approx(frame.won[OLD_ROW_COUNT:].mean())


def predict_log_outcome(old_rows, new_rows):
    fit = smf.ols("np.log(sales) ~ x", old_rows).fit()
    return new_rows.sales.mean(), np.exp(fit.predict(new_rows)).mean() * np.exp(fit.resid).mean()


def predict_weighted(old_rows, new_rows):
    expected = smf.wls("sales ~ x", old_rows, weights=old_rows.weight).fit().predict(new_rows)
    return np.average(new_rows.sales, weights=new_rows.weight), np.average(
        expected, weights=new_rows.weight
    )


def predict_frequency_weighted(old_rows, new_rows):
    old_rows, new_rows = (
        table.loc[table.index.repeat(table.hours)] for table in (old_rows, new_rows)
    )
    return new_rows.sales.mean(), smf.ols("sales ~ x", old_rows).fit().predict(new_rows).mean()


def predict_counts(old_rows, new_rows):
    fit = smf.glm(
        "orders ~ x", old_rows, family=sm.families.Poisson(), exposure=old_rows.hours
    ).fit()
    return new_rows.orders.mean(), fit.predict(new_rows, exposure=new_rows.hours).mean()


def predict_probit(old_rows, new_rows):
    return new_rows.won.mean(), smf.probit("won ~ x", old_rows).fit(disp=0).predict(new_rows).mean()


def predict_trials(old_rows, new_rows):
    counts = np.column_stack([old_rows.wins, old_rows.hours - old_rows.wins])
    fit = sm.GLM(counts, sm.add_constant(old_rows.x), family=sm.families.Binomial()).fit()
    expected = np.average(fit.predict(sm.add_constant(new_rows.x)), weights=new_rows.hours)
    return new_rows.wins.sum() / new_rows.hours.sum(), expected


@pytest.mark.parametrize(
    ("model", "predict"),
    [
        ({"formula": "log(sales) ~ x"}, predict_log_outcome),
        ({"weights": "weight"}, predict_weighted),
        ({"frequency": "hours"}, predict_frequency_weighted),
        ({"formula": "orders ~ x", "family": "poisson", "exposure": "hours"}, predict_counts),
        ({"formula": "won ~ x", "family": "probit"}, predict_probit),
        ({"formula": "wins ~ x", "family": "logistic", "trials": "hours"}, predict_trials),
    ],
)
def test_forecast_means_match_statsmodels(project: Project, model, predict):
    frame = generate_daily_sales(150)
    forecast = run_tables(project, frame[:OLD_ROW_COUNT], frame, **model).forecast
    assert forecast.notable and not forecast.whole_table
    expected = predict(frame[:OLD_ROW_COUNT], frame[OLD_ROW_COUNT:])
    assert (forecast.actual, forecast.expected) == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("family", ["ordinal", "multinomial"])
def test_level_proportions_match_statsmodels(project: Project, family):
    frame, dataset = generate_daily_sales(150), {"variables": {"rating": {"levels": RATINGS}}}
    old_rows, new_rows = frame[:OLD_ROW_COUNT], frame[OLD_ROW_COUNT:]
    changes = run_tables(
        project, old_rows, frame, dataset=dataset, formula="rating ~ x", family=family
    )
    codes, levels = old_rows.rating.map(RATINGS.index), changes.forecast.outcome_levels
    if family == "ordinal":
        fit = OrderedModel(codes, old_rows[["x"]], distr="logit").fit(method="newton", disp=0)
        probabilities = fit.predict(new_rows[["x"]])
    else:
        fit = sm.MNLogit(codes, sm.add_constant(old_rows.x)).fit(disp=0)
        probabilities = fit.predict(sm.add_constant(new_rows.x))
    expected = sum(probabilities[RATINGS.index(level)].mean() for level in levels)
    assert_contains_in_order(
        get_drift_message(project),
        f"the share whose rating is {levels[0]}",
        f"is {new_rows.rating.isin(levels).mean():.0%}, against {expected:.0%} expected",
    )


def test_trend_forecast_uses_the_stored_origin(project: Project):
    frame = generate_daily_sales(60, factor=1)
    frame = frame.assign(sales=frame.sales + 3 * frame.index, day=frame.index)
    old_rows, new_rows = frame[:OLD_ROW_COUNT], frame[OLD_ROW_COUNT:]
    changes = run_tables(project, old_rows, frame[60:], formula="sales ~ x + trend(date)")
    expected = smf.ols("sales ~ x + day", old_rows).fit().predict(new_rows).mean()
    assert changes.forecast.expected == pytest.approx(expected) and not changes.drift


def test_only_the_changed_segment_raises_drift(project: Project):
    frame = generate_daily_sales(20)
    frame = frame.assign(
        sales=frame.sales.where(frame.shop == "b", generate_daily_sales(20, 1).sales)
    )
    run_tables(project, frame[:OLD_ROW_COUNT], frame, by="shop")
    assert [track.changes.drift for track in project.load_results().tracks] == [False, True]


def test_forecast_means_cover_all_new_rows_when_the_test_subsamples(project: Project, monkeypatch):
    monkeypatch.setattr(forecasts, "MAX_TEST_ROWS", 300)
    frame = generate_daily_sales(40)
    forecast = run_tables(project, frame[:OLD_ROW_COUNT], frame).forecast
    assert (forecast.notable, forecast.rows) == (True, 40)
    assert forecast.actual == pytest.approx(frame.sales[OLD_ROW_COUNT:].mean())


def test_rows_with_an_unseen_level_are_excluded(project: Project):
    frame = generate_daily_sales(10)
    frame.loc[OLD_ROW_COUNT : OLD_ROW_COUNT + 2, "shop"] = "c"
    assert (
        run_tables(project, frame[:OLD_ROW_COUNT], frame, formula="sales ~ x + shop").forecast.rows
        == 7
    )


ORDINAL = {"formula": "rating ~ x", "family": "ordinal"}
MULTINOMIAL = {"formula": "rating ~ x", "family": "multinomial"}
IN_ORDER, REVERSED = ({"rating": {"levels": levels}} for levels in (RATINGS, RATINGS[::-1]))


@pytest.mark.parametrize(
    ("model", "before", "after", "edited"),
    [
        (ORDINAL, IN_ORDER, REVERSED, ("levels",)),
        (MULTINOMIAL, IN_ORDER, REVERSED, ()),
        (MULTINOMIAL, {}, {"rating": {"reference": "low"}}, ("reference",)),
        ({"formula": "won ~ x"}, {}, {"won": {"levels": {1: "won", 0: "lost"}}}, ()),
        ({"formula": "sales ~ x * rating"}, IN_ORDER, REVERSED, ()),
        ({"formula": "sales ~ x * rating"}, {}, {"rating": {"reference": "low"}}, ("reference",)),
        ({"formula": "sales ~ x * code"}, {}, {"code": {"levels": {9: "b", 8: "a"}}}, ("levels",)),
    ],
)
def test_relabelling_or_reordering_is_not_drift(project: Project, model, before, after, edited):
    frame = generate_daily_sales(14, factor=1)
    frame = frame.assign(code=8 + frame.won, sales=frame.sales + 200 * frame.x * frame.won)
    for day_index, variables in enumerate([before, after, after]):
        project.write_config({"variables": variables}, model, alerts=["drift"])
        project.write_data(frame[: OLD_ROW_COUNT + 7 * day_index])
        assert project.run(now=get_run_time(day_index)).status == ExitStatus.SUCCESS
        if day_index == 1:
            changes = project.load_results().tracks[0].changes
            assert (changes.edited, changes.effect_changes) == (edited, ())
