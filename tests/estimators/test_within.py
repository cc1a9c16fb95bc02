"""`within` equals the fit with a dummy for every group."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from pytest import approx

from oracles import assert_coefficients_match, build_coefficient_table, get_estimates
from plainfit.core.problems import ConfigError
from plainfit.estimators import fixed_effects
from support import analyze_formula, get_check, get_failure_message


def draw_panel_table(
    layout: str = "unbalanced", firm_count: int = 40, year_count: int = 8
) -> pd.DataFrame:
    rng = np.random.default_rng(4)
    firm, year = np.divmod(np.arange(firm_count * year_count), year_count)
    frame = pd.DataFrame({"firm": firm, "year": year, "region": firm % 7})
    frame["x"] = rng.normal(size=firm_count)[firm] + rng.normal(size=len(frame))
    frame["z"] = rng.normal(size=len(frame)) + year / 4
    frame["y"] = frame.x - frame.z / 2 + firm % 5 + year % 3 + rng.normal(size=len(frame))
    frame["w"], frame["other"] = rng.uniform(1, 5, len(frame)), rng.integers(0, 12, len(frame))
    if layout == "disconnected":
        frame = frame[(firm < firm_count / 2) == (year < year_count / 2)]
    return frame if layout == "balanced" else frame[rng.random(len(frame)) < 0.85]


def build_dummy_model(frame: pd.DataFrame, groups: list[str], weights: str | None = None) -> sm.WLS:
    dummies = pd.get_dummies(frame[groups].astype(str), dtype=float).to_numpy()
    left_vectors, singular_values, _ = np.linalg.svd(dummies, full_matrices=False)
    dummy_basis = pd.DataFrame(left_vectors[:, singular_values > 1e-8], frame.index)
    x = pd.concat([frame[["x", "z"]], dummy_basis], axis=1)
    return sm.WLS(frame.y, x, frame[weights] if weights else 1.0)


@pytest.mark.parametrize("layout", ["balanced", "unbalanced", "disconnected"])
@pytest.mark.parametrize(
    "groups", [["firm"], ["firm", "year"], ["year", "firm"], ["firm", "region"]]
)
@pytest.mark.parametrize(("errors", "weights"), [("classical", None), ("HC1", "w")])
def test_within_matches_dummy_regression(
    layout: str, groups: list[str], errors: str, weights: str | None
) -> None:
    frame, keys = draw_panel_table(layout), {"weights": weights} if weights else {}
    model = analyze_formula(
        frame, "y ~ x + z", panel=groups, errors=errors, variants=["within"], **keys
    )
    dummies = build_dummy_model(frame, groups, weights)
    expected = dummies.fit(cov_type=errors.replace("classical", "nonrobust"), use_t=True)
    assert_coefficients_match(model.get_variant("within"), build_coefficient_table(expected)[:2])
    dummies_only = sm.WLS(dummies.endog, dummies.exog[:, 2:], dummies.weights).fit()
    fit = model.get_variant("within").fit
    assert fit["df_residual"] == expected.df_resid
    assert fit["r_squared"] == approx(1 - expected.ssr / dummies_only.ssr)


def test_iterative_solver_matches_dummy_regression(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(fixed_effects, "MAX_DIRECT_GROUPS", 1)
    frame, groups = draw_panel_table("disconnected"), ["firm", "year"]
    model = analyze_formula(frame, "y ~ x + z", panel=groups, errors="classical")
    assert_coefficients_match(
        model.get_variant("within"),
        build_coefficient_table(build_dummy_model(frame, groups).fit())[:2],
    )


# pyfixest 0.60: feols(f"y ~ x + z | {' + '.join(groups)}", draw_panel_table(layout),
#     vcov={"CRV1": cluster}, fixef_rm="none").se()["x"]
FIXEST_STD_ERRORS = [
    ("unbalanced", ["firm"], "firm", 0.07439409176),
    ("unbalanced", ["firm"], "region", 0.06752324856),
    ("unbalanced", ["firm"], "other", 0.07498652222),
    ("unbalanced", ["firm", "year"], "firm", 0.0721482627),
    ("unbalanced", ["firm", "year"], "year", 0.05104811995),
    ("unbalanced", ["firm", "year"], "other", 0.04885922741),
    ("disconnected", ["firm", "year"], "firm", 0.1162057774),
    ("disconnected", ["firm", "year"], "other", 0.1150578457),
    ("unbalanced", ["firm", "region"], "region", 0.06752324856),
]


@pytest.mark.parametrize(("layout", "groups", "cluster", "error"), FIXEST_STD_ERRORS)
def test_clustered_errors_match_fixest(
    layout: str, groups: list[str], cluster: str, error: float
) -> None:
    model = analyze_formula(
        draw_panel_table(layout), "y ~ x + z", panel=groups, errors={"cluster": cluster}
    )
    assert model.get_variant("within").get_coefficient("x").std_error == approx(error, rel=1e-6)


@pytest.mark.parametrize("lags", [2, 30])
def test_newey_west_excludes_cross_group_pairs(lags: int) -> None:
    frame = draw_panel_table("balanced").sample(frac=1, random_state=1)
    keys = {"dataset": {"time": "year"}, "panel": ["firm"], "errors": {"hac": lags}}
    within = analyze_formula(frame, "y ~ x + z", **keys).get_variant("within")
    frame = frame.sort_values(["firm", "year"])
    demeaned = frame[["y", "x", "z"]] - frame.groupby("firm")[["y", "x", "z"]].transform("mean")
    expected = sm.OLS(demeaned.y, demeaned[["x", "z"]]).fit()
    scores = demeaned[["x", "z"]].mul(expected.resid, axis=0).to_numpy()
    time_lags, firm_differences = (
        np.subtract.outer(*[frame[name].to_numpy()] * 2) for name in ("year", "firm")
    )
    meat = (
        scores.T
        @ (np.maximum(1 - abs(time_lags) / (lags + 1), 0) * (firm_differences == 0))
        @ scores
    )
    bread = expected.normalized_cov_params.to_numpy()
    variance = (bread @ meat @ bread)[0, 0] * len(frame) / (len(frame) - 42)
    assert within.get_coefficient("x").std_error == approx(np.sqrt(variance))


def test_within_matches_first_differences_for_100_000_groups() -> None:
    frame = draw_panel_table("balanced", 100_000, 2)
    keys = {"panel": ["firm", "year"], "variants": ["within"], "errors": "classical"}
    within = analyze_formula(frame, "y ~ x + z", **keys).get_variant("within")
    # With two periods, the within estimator equals the first-difference regression.
    differences = frame.groupby("firm")[["y", "x", "z"]].diff().dropna()
    expected = sm.OLS(differences.y, sm.add_constant(differences[["x", "z"]])).fit()
    assert_coefficients_match(within, build_coefficient_table(expected)[1:])


def test_group_constant_predictor_is_reported_as_absorbed() -> None:
    frame = draw_panel_table().eval("size = 1000.1 + firm / 7").eval("age = year + firm / 3")
    model = analyze_formula(
        frame, "y ~ size + x + age + z", panel=["firm", "year"], errors="classical"
    )
    assert get_estimates(model.get_variant("within"))["size"] is None
    assert_coefficients_match(
        model.get_variant("within"),
        build_coefficient_table(build_dummy_model(frame, ["firm", "year"]).fit())[:2],
    )
    assert get_check(model, "aliased").variables[:2] == ("size", "age")
    assert model.get_variable_effect("size").withheld == "absorbed"
    skipped = analyze_formula(frame, "y ~ size", panel=["firm"]).variants[-1]
    assert skipped.reason == "No predictor varies within a group."


def test_panel_column_and_row_limits_are_enforced(monkeypatch: pytest.MonkeyPatch) -> None:
    with pytest.raises(ConfigError, match="`panel` has 3 columns, and takes one or two"):
        analyze_formula(draw_panel_table(), "y ~ x", panel=["firm", "year", "other"])
    monkeypatch.setattr(fixed_effects, "MAX_TWO_WAY_ROWS", 100)
    assert "up to 100 rows" in get_failure_message(
        draw_panel_table(), "y ~ x", panel=["firm", "year"]
    )
