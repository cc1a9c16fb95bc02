"""The figures of `decompose`, against R, statsmodels and direct calculation."""

import json
import runpy

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy.special import expit

from support import (
    SHARED_DIRECTORY,
    analyze_all_segments,
    analyze_formula,
    requires_shared_directory,
    run_cli,
)

GROUPS = {"by": "sex", "from": "male", "to": "female"}


def generate_staff(row_count: int = 300) -> pd.DataFrame:
    rng = np.random.default_rng(3)
    female = rng.integers(0, 2, row_count)
    x, z = rng.normal(5 - female, 1), rng.normal(2 + 0.5 * female, 1)
    return pd.DataFrame(
        {
            "sex": np.where(female, "female", "male"),
            "female": female,
            "x": x,
            "z": z,
            "site": rng.integers(0, 15, row_count),
            "weight": rng.uniform(0.5, 3, row_count),
            "copies": rng.integers(1, 4, row_count),
            "pay": 50 + 3 * x + z + 0.5 * x * z - 2 * female + rng.normal(0, 2, row_count),
            "promoted": (x - 4.5 + z - 2 - female + rng.logistic(size=row_count) > 0).astype(int),
        }
    )


def decompose(frame: pd.DataFrame, formula: str, config: dict = GROUPS, **keys):
    keys = keys if "panel" in keys else {"variants": ["raw"]} | keys
    return analyze_formula(frame, formula, decompose=config, **keys).decomposition


def get_estimates(answer) -> dict[str, float]:
    return {each.variable: each.estimate for each in answer.contributions}


def list_figures(answer) -> list[float]:
    parts = [value for each in answer.contributions for value in (each.estimate, each.ci_low)]
    return [*parts, answer.total_interval.low, answer.unexplained_interval.low]


@requires_shared_directory
def test_cli_matches_reference(tmp_path):
    case = SHARED_DIRECTORY / "reference/extended/questions-decompose"
    process = run_cli("run", case / "config.yaml", "--formats", "csv", "--out", tmp_path)
    assert process.returncode == 0, process.stderr
    expected = json.loads((case / "expected.json").read_text(encoding="utf-8"))
    tolerance, _ = expected.pop("tolerance"), expected.pop("source")
    actual = json.loads(next(tmp_path.glob("*/results.json")).read_text(encoding="utf-8"))
    find_differences = runpy.run_path(str(SHARED_DIRECTORY / "reference/check.py"))["differences"]
    assert list(find_differences(expected, actual, **tolerance)) == []
    table = pd.read_csv(next(tmp_path.glob("*/decomposition.csv")))
    sums = table.groupby(["part", "model"]).estimate.sum()
    np.testing.assert_allclose(sums["contribution"] + sums["unexplained"], sums["total"])


def test_weighted_product_has_its_own_entry_on_uncentered_columns():
    staff = generate_staff()
    answer = decompose(staff, "pay ~ x * z + sex * x - 1", weights="weight", errors="HC1")
    fit = smf.wls("pay ~ x * z + female", staff, weights=staff.weight).fit(cov_type="HC1")
    columns = pd.DataFrame(fit.model.exog, columns=fit.model.exog_names)
    start, end = (
        np.average(columns[staff.female == g], 0, staff.weight[staff.female == g]) for g in (0, 1)
    )
    expected = ((end - start) * fit.params)[["x", "z", "x:z"]]
    assert get_estimates(answer) == pytest.approx(expected.to_dict())
    assert answer.unexplained == pytest.approx(fit.params["female"])
    assert answer.unexplained_std_error == pytest.approx(fit.bse["female"])


def test_contribution_error_includes_that_of_the_means():
    staff = generate_staff()
    (part,) = decompose(staff, "pay ~ x", errors="classical").contributions
    fit, x = smf.ols("pay ~ x + female", staff).fit(), staff.groupby("female").x
    variance = (x.mean().diff()[1] * fit.bse["x"]) ** 2 + fit.params["x"] ** 2 * sum(x.sem() ** 2)
    assert part.std_error == pytest.approx(variance**0.5)


def test_logistic_parts_and_errors_match_all_pairs_of_rows():
    staff = generate_staff()
    answer = decompose(staff, "promoted ~ x + z", errors="classical")
    fit = smf.glm("promoted ~ x + z + female", staff, family=sm.families.Binomial()).fit()
    start, end = (staff.loc[staff.female == g, ["x", "z"]].to_numpy() for g in (0, 1))

    def compute_pair_shares(parameters: np.ndarray) -> np.ndarray:
        """The shares of x, z and the indicator, of shape (from rows, to rows, 3)."""
        before, after = (parameters[0] + rows @ parameters[1:3] for rows in (start, end))
        slopes = (expit(after) - expit(before)[:, None]) / (after - before[:, None])
        parts = (end - start[:, None]) * parameters[1:3] * slopes[..., None]
        contrasts = np.broadcast_to(expit(after + parameters[3]) - expit(after), slopes.shape)
        return np.dstack([parts, contrasts])

    shares = compute_pair_shares(parameters := fit.params.to_numpy())
    jacobian = sm.tools.numdiff.approx_fprime(
        parameters, lambda values: compute_pair_shares(values).mean(axis=(0, 1)), centered=True
    )
    variances = np.diag(jacobian @ fit.cov_params().to_numpy() @ jacobian.T)
    for means in (shares.mean(axis=0), shares.mean(axis=1)):
        variances = variances + means.var(axis=0, ddof=1) / len(means)
    estimates = [*get_estimates(answer).values(), answer.unexplained]
    errors = [*(each.std_error for each in answer.contributions), answer.unexplained_std_error]
    np.testing.assert_allclose(estimates, shares.mean(axis=(0, 1)), atol=1e-4)
    np.testing.assert_allclose(errors, variances**0.5, rtol=0.005)
    assert sum(estimates) == pytest.approx(staff.groupby("female").promoted.mean().diff()[1])


@pytest.mark.parametrize("outcome", ["pay", "promoted"])
def test_frequency_equals_the_expanded_table(outcome):
    staff = generate_staff(120).drop(columns="site")
    counted = decompose(staff, f"{outcome} ~ x + z", frequency="copies", errors="HC3")
    expanded_staff = staff.loc[staff.index.repeat(staff.copies)]
    expanded = decompose(expanded_staff, f"{outcome} ~ x + z", errors="HC3")
    np.testing.assert_allclose(list_figures(counted), list_figures(expanded), rtol=2e-3)


def test_clusters_widen_the_ranges_of_duplicated_rows():
    staff = generate_staff(100).assign(site=np.arange(100))
    single = decompose(staff, "pay ~ x", errors="HC2")
    repeated = decompose(pd.concat([staff] * 4), "pay ~ x", dataset={"id": "site"})
    assert repeated.total_std_error == pytest.approx(single.total_std_error)
    assert repeated.contributions[0].std_error == pytest.approx(single.contributions[0].std_error)


def test_panel_units_are_one_part():
    staff = generate_staff()
    answer = decompose(staff, "pay ~ x", panel="site")
    fit = smf.ols("pay ~ x + female + C(site)", staff).fit()
    parts = pd.DataFrame(fit.model.exog * fit.params.to_numpy(), columns=fit.model.exog_names)
    differences = parts.groupby(staff.female).mean().diff().loc[1]
    expected = {"x": differences["x"], "site": differences.filter(like="site").sum()}
    assert get_estimates(answer) == pytest.approx(expected)
    assert answer.unexplained == pytest.approx(fit.params["female"])


def generate_sales(dates: pd.DatetimeIndex) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    x = rng.normal(size=len(dates))
    return pd.DataFrame({"date": dates, "x": x, "sales": 9 + x + rng.normal(size=len(dates))})


@pytest.mark.parametrize(
    ("frequency", "last_time", "period", "expected"),
    [
        ("D", "2024-03-31", "month", ("2024-02", "2024-03")),
        ("D", "2024-03-30", "month", ("2024-01", "2024-02")),
        ("B", "2024-03-29", "week", ("2024-03-18", "2024-03-25")),
        ("B", "2024-03-28", "week", ("2024-03-11", "2024-03-18")),
        ("B", "2024-03-25", "day", ("2024-03-22", "2024-03-25")),
        ("W-MON", "2024-03-25", "quarter", ("2023-Q4", "2024-Q1")),
        ("MS", "2023-12-01", "year", ("2022", "2023")),
        ("ME", "2023-11-30", "year", ("2021", "2022")),
        ("2h", "2024-03-28 10:00", "day", ("2024-03-26", "2024-03-27")),
    ],
)
def test_periods_default_to_the_last_two_complete(frequency, last_time, period, expected):
    sales = generate_sales(pd.date_range(end=last_time, periods=100, freq=frequency))
    answer = decompose(sales, "sales ~ x", {"by": "date", "period": period})
    assert (answer.start.name, answer.end.name) == expected


def test_segments_share_their_periods():
    sales = generate_sales(pd.date_range("2024-01-01", "2024-04-30"))
    shops = pd.concat([sales.assign(shop="open"), sales[:91].assign(shop="closed")])
    config = {"by": "date", "period": "month"}
    results = analyze_all_segments(shops, "sales ~ x", by="shop", decompose=config)
    answers = {model.segment: model.decomposition for model in results.models}
    means = sales.groupby(sales.date.dt.month).sales.mean()
    assert answers["open"].total == pytest.approx(means[4] - means[3])
    assert (answers["closed"].end.name, answers["closed"].withheld) == ("2024-04", "no_rows")
