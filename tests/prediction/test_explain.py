"""`predict --explain`. Expected values come from statsmodels, SciPy or enumerated coalitions."""

import io
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats
from typer.testing import CliRunner

from plainfit.cli import app
from plainfit.methods.families import FAMILIES
from plainfit.prediction import predict_csv
from support import build_analysis, run_analysis

ROW_COUNT = 300


def build_table():
    rng = np.random.default_rng(2)
    table = pd.DataFrame(rng.uniform(1, 3, (ROW_COUNT, 3)), columns=["a", "b", "c"])
    table["group"] = rng.choice(["x", "y", "z"], ROW_COUNT)
    signal = table.a * table.b / 3 - table.c / 2 + (table.group == "y")
    latent = signal + rng.logistic(size=ROW_COUNT)
    return table.assign(
        number=10 + signal + rng.normal(size=ROW_COUNT),
        two_levels=np.where(latent > 0.7, "yes", "no"),
        count=rng.negative_binomial(3, 3 / (3 + 4 * np.exp(signal))),
        ordered=np.digitize(latent, [0, 1.5]),
        unordered=np.digitize(latent, [0, 1.5]),
        events=rng.binomial(20, 1 / (1 + np.exp(-signal))),
        size=20,
        amount=np.exp(signal) * rng.gamma(3, 10, ROW_COUNT),
        share=1 / (1 + np.exp(-latent)),
    )


TABLE = build_table()


@pytest.fixture
def explain_rows(tmp_path):
    def run_prediction(formula, rows=TABLE[:40], table=TABLE, variant="raw", reasons=2, **keys):
        model = {"formula": formula, "variants": [variant], **keys}
        analysis = build_analysis(table, {"m": model})
        rows.to_csv(path := tmp_path / "new.csv", index=False)
        output = io.StringIO()
        predict_csv(analysis.loaded, run_analysis(analysis), "m", variant, path, output, reasons)
        return pd.read_csv(io.StringIO(output.getvalue()))

    return run_prediction


def test_effects_are_shapley_values_from_the_average_case(explain_rows):
    fit = smf.ols("number ~ a * b * c + I(a**2)", TABLE).fit()
    rows, means = TABLE[:10], TABLE[["a", "b", "c"]].mean().to_dict()
    expected = dict.fromkeys(means, 0)
    for order in permutations(means):
        state = rows.assign(**means)
        for name in order:
            before, state = fit.predict(state), state.assign(**{name: rows[name]})
            expected[name] += (fit.predict(state) - before) / 6
    output = explain_rows("number ~ a * b * c + a^2", rows, reasons=5)
    assert list(output.baseline) == pytest.approx(list(fit.predict(rows.assign(**means))))
    for index, row in output.iterrows():
        for rank, name in enumerate(sorted(means, key=lambda n: -abs(expected[n][index])), 1):
            assert (row[f"reason_{rank}"], row[f"reason_{rank}_value"]) == (name, row[name])
            assert row[f"reason_{rank}_effect"] == pytest.approx(expected[name][index])


def test_level_is_compared_with_the_mix_of_levels(explain_rows):
    output = explain_rows("number ~ group")
    expected = TABLE.groupby("group").number.transform("mean")[:40] - TABLE.number.mean()
    assert list(output.reason_1_effect) == pytest.approx(list(expected))


@pytest.mark.parametrize("family", FAMILIES)
def test_effects_add_up_to_the_prediction_in_every_family(explain_rows, family):
    outcome = FAMILIES[family].outcome
    output = explain_rows(f"{outcome} ~ a * group + log(b) + c", family=family)
    predicted = output.prediction
    if outcome in ("ordered", "unordered"):
        predicted = output.filter(like="probability_").max(axis=1)
        observed = [output.loc[i, f"probability_{level}"] for i, level in output[outcome].items()]
        expected = 1 - np.array(observed)
    else:
        expected = (
            output[outcome] == "yes" if outcome == "two_levels" else output[outcome]
        ) - predicted
    total = output.baseline + output.reason_1_effect + output.reason_2_effect + output.other_effects
    assert list(total) == pytest.approx(list(predicted))
    assert list(output.residual) == pytest.approx(list(expected))


def test_logistic_effects_are_proportional_to_the_log_odds(explain_rows):
    fit = smf.logit("y ~ a + c", TABLE.assign(y=1 * (TABLE.two_levels == "yes"))).fit(disp=0)
    output = explain_rows("two_levels ~ a + c")
    parts = ((TABLE[["a", "c"]] - TABLE[["a", "c"]].mean()) * fit.params[["a", "c"]])[:40]
    shares = [parts.loc[i, name] / parts.loc[i].sum() for i, name in output.reason_1.items()]
    expected = (output.prediction - output.baseline) * shares
    assert list(output.reason_1_effect) == pytest.approx(list(expected), rel=1e-5)


def test_tail_probability_agrees_with_the_range_for_one_case(explain_rows):
    fit = smf.ols("np.log(number) ~ a + c", TABLE).fit()
    output = explain_rows("log(number) ~ a + c", TABLE, errors="classical")
    statistics = fit.resid / fit.get_prediction(TABLE).se_obs
    assert list(output.residual_p) == pytest.approx(2 * stats.t.sf(statistics.abs(), fit.df_resid))
    is_outside = ~output.number.between(output.pi_low, output.pi_high)
    assert is_outside.any() and list(output.unusual == "yes") == list(is_outside)


@pytest.mark.parametrize("family", ["poisson", "negative_binomial"])
def test_about_one_count_in_twenty_is_unusual(explain_rows, family):
    output = explain_rows("count ~ a * b + c + group", TABLE, family=family)
    assert 0.02 < (output.unusual == "yes").mean() < 0.09


def test_trials_have_a_binomial_tail(explain_rows):
    output = explain_rows("events ~ a + c", trials="size", family="logistic")
    binomial = stats.binom(20, output.prediction)
    expected = 2 * np.minimum(binomial.cdf(output.events), binomial.sf(output.events - 1))
    assert list(output.residual_p) == pytest.approx(np.minimum(expected, 1))


def test_segments_blank_rows_and_missing_outcomes(explain_rows):
    rows = TABLE[:4].assign(a=[2, np.nan, 2, 2], group=["x", "x", "new", "y"])
    output = explain_rows("number ~ a", rows.assign(number=[9, 9, 9, np.nan]), by="group")
    expected = [TABLE.number[TABLE.group == level].mean() for level in "xy"]
    assert list(output.baseline[[0, 3]]) == pytest.approx(expected)
    assert output.loc[[1, 2], "baseline":].isna().all(axis=None)
    assert list(output.residual.notna()) == list(output.unusual.notna()) == [1, 0, 0, 0]


def test_cli_appends_columns_and_keeps_text_as_text(tmp_path):
    table = TABLE[["number", "a"]].assign(group=TABLE.group.replace({"y": '=1+"2,"'}))
    table.to_csv(tmp_path / "data.csv", index=False)
    table.drop(columns="number").to_csv(tmp_path / "new.csv", index=False)
    config = "datasets: {d: {path: data.csv}}\nmodels: {m: {formula: number ~ a + group}}"
    (tmp_path / "c.yaml").write_text(config, encoding="utf-8")
    arguments = [str(tmp_path / "c.yaml"), "--out", str(tmp_path)]
    assert CliRunner().invoke(app, ["run", *arguments, "--formats", "json"]).exit_code == 0
    command = ["predict", *arguments, "--data", str(tmp_path / "new.csv")]
    plain, explained = (CliRunner().invoke(app, command + extra) for extra in ([], ["--explain"]))
    pairs = zip(plain.stdout.splitlines(), explained.stdout.splitlines(), strict=True)
    assert all(longer.startswith(f"{line},") for line, longer in pairs)
    output = pd.read_csv(io.StringIO(explained.stdout))
    assert {*output.reason_1_value[output.reason_1 == "group"]} == {"x", "z", '\'=1+"2,"'}
    assert "residual" not in output and "no usable column number" in explained.stderr
