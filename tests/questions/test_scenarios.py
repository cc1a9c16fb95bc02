"""The question `scenarios`. Expected values come from R, statsmodels or a hand calculation."""

import csv
import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from statsmodels.miscmodels.ordinal_model import OrderedModel
from typer.testing import CliRunner

from plainfit.analysis.run import Analysis
from plainfit.cli import app
from plainfit.config.loader import load_config
from plainfit.narrative.overview import build_overview
from plainfit.results.run import parse_results
from support import (
    NOW,
    SHARED_DIRECTORY,
    analyze_all_segments,
    analyze_formula,
    assert_contains_in_order,
    extract_text,
    parse_html,
    requires_shared_directory,
    run_analysis,
)

ROW_COUNT = 400
RAW_ONLY = {"variants": ["raw"], "errors": "classical"}
PRICE_RISE = {"change": {"price": "+10%"}, "set": {"plan": "gold"}, "where": "age >= 40"}


def build_table(row_count=ROW_COUNT):
    rng = np.random.default_rng(4)
    table = pd.DataFrame(
        {
            "price": rng.uniform(10, 20, row_count).round(2),
            "rate": rng.uniform(2, 8, row_count).round(2),
            "plan": rng.choice(["basic", "gold"], row_count),
            "region": rng.choice(["east", "west"], row_count),
            "age": rng.uniform(20, 60, row_count),
            "weight": rng.uniform(0.5, 2, row_count),
            "shop": rng.integers(0, 20, row_count),
        }
    )
    signal = 3 - 0.15 * table.price + 0.5 * (table.plan == "gold")
    latent = signal - 1 + rng.logistic(size=row_count)
    return table.assign(
        sales=100 * np.exp(signal + rng.normal(0, 0.3, row_count)),
        bought=(latent > 0).astype(int),
        visits=rng.poisson(np.exp(signal) * table.weight),
        grade=np.digitize(latent, [-1, 0.2, 1.5]),
    )


TABLE = build_table()


def estimate_scenario(formula, scenario, table=TABLE, **keys):
    model = analyze_formula(table, formula, scenarios={"s": scenario}, **(RAW_ONLY | keys))
    return model.scenarios[0]


def split_price_rise(table=TABLE):
    before = table[table.age >= 40]
    return before, before.assign(price=before.price * 1.1, plan="gold")


def assert_matches_delta_method(scenario, predict, parameters, covariance, weights=None):
    """`predict` maps parameters and rows to predictions. The gradient is numerical."""

    def compute_means(values):
        return [np.average(predict(values, rows), weights=weights) for rows in split_price_rise()]

    parameters = np.asarray(parameters, float)
    steps = 1e-6 * np.eye(len(parameters))
    gradient = (
        np.array(
            [
                (np.diff(compute_means(parameters + s)) - np.diff(compute_means(parameters - s)))[0]
                for s in steps
            ]
        )
        / 2e-6
    )
    expected = [*compute_means(parameters), np.sqrt(gradient @ np.asarray(covariance) @ gradient)]
    actual = [scenario.baseline, scenario.prediction, scenario.std_error]
    assert actual == pytest.approx(expected, rel=2e-4)


def build_columns(rows):
    return np.column_stack([np.ones(len(rows)), rows.plan == "gold", rows.price])


@requires_shared_directory
def test_scenarios_match_reference():
    directory = SHARED_DIRECTORY / "reference" / "extended" / "questions-scenarios"
    expected = json.loads((directory / "expected.json").read_text(encoding="utf-8"))
    (model,) = run_analysis(Analysis(load_config(directory / "config.yaml"), NOW, False)).models
    for scenario, fields in zip(model.scenarios, expected["models"][0]["scenarios"], strict=True):
        assert {name: getattr(scenario, name) for name in fields} == pytest.approx(fields)


def test_logistic_scenario_matches_statsmodels():
    fit = smf.logit("bought ~ price + plan", TABLE).fit(disp=0)
    scenario = estimate_scenario("bought ~ price + plan", PRICE_RISE)
    assert_matches_delta_method(
        scenario,
        lambda b, rows: 1 / (1 + np.exp(-build_columns(rows) @ b)),
        fit.params,
        fit.cov_params(),
    )
    assert scenario.total_difference == pytest.approx(scenario.difference * (TABLE.age >= 40).sum())


def test_logged_weighted_outcome_uses_smearing_and_has_no_default_total():
    fit = smf.wls("np.log(sales) ~ price + plan", TABLE, weights=TABLE.weight).fit()
    smearing = np.average(np.exp(fit.resid), weights=TABLE.weight)
    weights = split_price_rise()[0].weight
    scenario = estimate_scenario("log(sales) ~ price + plan", PRICE_RISE, weights="weight")
    assert_matches_delta_method(
        scenario,
        lambda b, rows: smearing * np.exp(build_columns(rows) @ b),
        fit.params,
        fit.cov_params(),
        weights,
    )
    assert scenario.total_difference is None
    requested = PRICE_RISE | {"total": True}
    scenario = estimate_scenario("log(sales) ~ price + plan", requested, weights="weight")
    assert scenario.total_difference == pytest.approx(scenario.difference * weights.sum())


def test_count_scenario_keeps_each_exposure():
    fit = smf.poisson("visits ~ price + plan", TABLE, exposure=TABLE.weight).fit(disp=0)
    assert_matches_delta_method(
        estimate_scenario("visits ~ price + plan", PRICE_RISE, family="poisson", exposure="weight"),
        lambda b, rows: rows.weight * np.exp(build_columns(rows) @ b),
        fit.params,
        fit.cov_params(),
    )


def test_ordinal_scenario_predicts_a_level_or_above():
    model = OrderedModel(TABLE.grade, build_columns(TABLE)[:, 1:], distr="logit")
    fit = model.fit(method="newton", disp=0)
    scenario = estimate_scenario(
        "grade ~ price + plan", PRICE_RISE | {"outcome_level": 1}, family="ordinal"
    )
    assert scenario.outcome_levels == ("1", "2", "3")
    assert_matches_delta_method(
        scenario,
        lambda b, rows: 1 - model.predict(b, build_columns(rows)[:, 1:])[:, 0],
        fit.params,
        fit.cov_params(),
    )


def test_multinomial_scenario_predicts_one_level():
    fit = smf.mnlogit("grade ~ price + plan", TABLE).fit(disp=0)
    assert_matches_delta_method(
        estimate_scenario(
            "grade ~ price + plan", PRICE_RISE | {"outcome_level": 3}, family="multinomial"
        ),
        lambda b, rows: fit.model.predict(b.reshape(3, 3).T, build_columns(rows))[:, 3],
        fit.params.to_numpy().T.ravel(),
        fit.cov_params(),
    )


def test_panel_scenario_keeps_each_group_level():
    table = TABLE.assign(sales=TABLE.sales * (1 + TABLE.shop), size=TABLE.shop % 7)
    fit = smf.ols("np.log(sales) ~ price + C(shop)", table).fit()
    rows, smearing = table[table.shop < 5], np.exp(fit.resid).mean()
    scenarios = {
        "a": {"change": {"price": -1}, "where": "shop < 5"},
        "b": {"change": {"size": 1}},
    }
    model = analyze_formula(
        table, "log(sales) ~ price + size", panel="shop", variants=["within"], scenarios=scenarios
    )
    expected = [np.exp(fit.predict(rows.assign(price=rows.price - cut))).mean() for cut in (0, 1)]
    first, second = model.scenarios
    assert [first.baseline, first.prediction] == pytest.approx(smearing * np.array(expected))
    assert (first.variant, second.withheld) == ("within", "absorbed")


def test_frequency_equals_the_expanded_table():
    table = TABLE.assign(copies=TABLE.shop % 3 + 1)
    grouped = estimate_scenario("sales ~ price + plan", PRICE_RISE, table, frequency="copies")
    expanded = table.loc[table.index.repeat(table.copies)].reset_index(drop=True)
    expected = estimate_scenario("sales ~ price + plan", PRICE_RISE, expanded)
    for name in ("rows", "baseline", "ci_low", "total_difference", "share_outside"):
        assert getattr(grouped, name) == pytest.approx(getattr(expected, name))


def test_scenario_averages_all_rows_beyond_the_subsample():
    table = build_table(45_000)[["sales", "price", "plan", "age"]]
    fit = smf.ols("sales ~ price + plan", table).fit()
    scenario = estimate_scenario("sales ~ price + plan", PRICE_RISE, table)
    expected = [fit.predict(rows).mean() for rows in split_price_rise(table)]
    assert [scenario.baseline, scenario.prediction] == pytest.approx(expected, rel=1e-9)


def test_where_reads_derived_columns_and_is_not_a_predictor_of_a_dot():
    table = TABLE[["sales", "price", "age"]].assign(age=TABLE.age.mask(TABLE.index < 10))
    scenario = {"change": {"price": 1}, "where": "decade = 3"}
    model = analyze_formula(
        table,
        "sales ~ . - age - decade",
        dataset={"derive": {"decade": "floor(age / 10)"}},
        scenarios={"s": scenario},
        **RAW_ONLY,
    )
    assert [variable.name for variable in model.variables] == ["price"]
    assert (model.rows_used, model.scenarios[0].rows) == (400, (table.age // 10 == 3).sum())


def test_dates_calendar_terms_and_labels_can_be_set():
    days = pd.date_range("2020-01-01", periods=ROW_COUNT)
    table = TABLE.assign(day=days, years=np.arange(ROW_COUNT) / 365.25, flag=TABLE.shop % 2)
    table["weekday"] = days.day_name()
    values = {"weekday(day)": "saturday", "trend(day)": "2020-07-01", "flag": "yes", "plan": "Top"}
    scenario = estimate_scenario(
        "sales ~ weekday(day) + trend(day) + flag + plan",
        {"set": values},
        table,
        variables={"plan": {"levels": {"basic": "Low", "gold": "Top"}}},
    )
    fit = smf.ols("sales ~ weekday + years + flag + plan", table).fit()
    row = table[:1].assign(weekday="Saturday", years=182 / 365.25, flag=1, plan="gold")
    assert scenario.prediction == pytest.approx(fit.predict(row).item())


def test_unsupported_scenarios_have_no_figure():
    is_first = TABLE.index < 3
    table = TABLE.assign(
        twin=2 * TABLE.rate,
        tier=np.where(is_first, "rare", "usual"),
        cost=TABLE.price + TABLE.age / 100,
        plan=TABLE.plan.where(TABLE.region == "east", "basic"),
    )
    scenarios = {
        "no_rows": {"change": {"price": 1}, "where": "age > 100"},
        "few_rows": {"change": {"price": 1}, "where": "tier = 'rare'"},
        "unseen_level": {"set": {"plan": "silver"}},
        "rare_level": {"set": {"tier": "rare"}},
        "nonpositive_log": {"change": {"weight": -0.6}},
        "far_outside": {"change": {"price": "+200%", "cost": "+200%"}},
        "unseen_combination": {"change": {"price": -3}},
        "aliased": {"change": {"rate": 1}},
    }
    scenarios["empty_cell"] = {"set": {"plan": "gold"}, "where": "region = 'west'"}
    formula = "sales ~ price + cost + plan + region + tier + log(weight) + rate + twin"
    results = analyze_all_segments(table, formula, scenarios=scenarios, **RAW_ONLY)
    (model,), expected = results.models, [*list(scenarios)[:-1], "unseen_combination"]
    assert [each.withheld for each in model.scenarios] == expected
    assert {each.difference for each in model.scenarios} == {None}
    overview = build_overview(results)
    assert overview.headline == "The data give no prediction for these scenarios"
    assert_contains_in_order(
        " ".join(overview.blocks[0].lines),
        "No cases meet this condition.",
        "No cases in the data have “silver” as their plan.",
        "It would take price far beyond anything in the data.",
        forbidden=("3 cases",),
    )


def test_separated_level_has_no_figure():
    table = TABLE.assign(bought=TABLE.bought.where(TABLE.shop > 1, 1), early=TABLE.shop <= 1)
    formula = "bought ~ price + early"
    assert estimate_scenario(formula, {"set": {"early": "yes"}}, table).withheld == "separated"
    assert estimate_scenario(formula, {"change": {"price": 1}}, table).difference < 0


def test_quantile_has_no_total():
    scenario = estimate_scenario(
        "sales ~ price", {"change": {"price": 1}}, family="quantile", errors="auto"
    )
    slope = smf.quantreg("sales ~ price", TABLE).fit().params["price"]
    assert (scenario.difference, scenario.total_difference) == (pytest.approx(slope, 0.01), None)


def test_segments_are_compared():
    scenarios = {"rise": {"change": {"price": 1}, "where": "age < 50"}}
    results = analyze_all_segments(
        TABLE, "sales ~ price", by="region", scenarios=scenarios, **RAW_ONLY
    )
    for model in results.models:
        rows = TABLE[TABLE.region == model.segment]
        slope = smf.ols("sales ~ price", rows).fit().params["price"]
        assert model.scenarios[0].difference == pytest.approx(slope)
        assert model.scenarios[0].rows == (rows.age < 50).sum()
    assert build_overview(results).headline == (
        "With price 1 higher for cases where age is under 50, sales are predicted to be lower for "
        "every region"
    )


def write_config(directory, scenarios, formula="sales ~ price + rate + plan"):
    TABLE.assign(day=pd.Timestamp("2024-01-01") + pd.to_timedelta(TABLE.shop, "D")).to_csv(
        directory / "data.csv", index=False
    )
    path = directory / "pricing.yaml"
    path.write_text(
        "datasets:\n  d:\n    path: data.csv\n    noun: [week, weeks]\n"
        "    derive: {markup: price * 2 - age}\n"
        "    variables: {sales: {unit: $}, rate: {unit: '%'}}\n"
        f"models:\n  m:\n    formula: {formula}\n    variants: [raw]\n    scenarios:\n{scenarios}",
        encoding="utf-8",
    )
    return path


def test_cli_reports_the_same_figures_in_every_format(tmp_path):
    path = write_config(
        tmp_path,
        "      dearer: {change: {price: +1}}\n"
        "      =relative <b>: {change: {rate: +10%}}\n"
        "      points: {change: {rate: -2}}\n",
    )
    arguments = ["run", str(path), "--out", str(tmp_path), "--formats", "html,csv", "--jobs", "1"]
    assert CliRunner().invoke(app, arguments).exit_code == 0
    output = tmp_path / "pricing"
    slope = smf.ols("sales ~ price + rate + plan", TABLE).fit().params["price"]
    scenarios = parse_results((output / "results.json").read_bytes()).models[0].scenarios
    assert scenarios[0].total_difference == pytest.approx(slope * ROW_COUNT)
    assert scenarios[2].share_outside == pytest.approx((TABLE.rate - 2 < TABLE.rate.min()).mean())
    with (output / "scenarios.csv").open(encoding="utf-8-sig") as file:
        assert [row["name"] for row in csv.DictReader(file)][1] == "'=relative <b>"
    assert_contains_in_order(
        extract_text(parse_html((output / "report.html").read_text("utf-8")).find("body")),
        f"With price 1 higher, sales are predicted to be about ${-slope:.0f} lower per week",
        "=relative <b>",
        f"With rate multiplied by 1.1 (on average, from {TABLE.rate.mean():.2f}%",
        "With rate 2 percentage points lower",
        "rate would be below anything in the data. Treat the figure as a rough guide.",
        "they do not show that making a change would cause the difference",
    )


@pytest.mark.parametrize(
    ("scenario", "message"),
    [
        ("{}", "changes nothing"),
        ("{change: {prise: +1}}", "did you mean 'price'?"),
        ("{change: {price: lots}}", "a signed number or percentage"),
        ("{change: {price: +1}, set: {price: 3}}", "under both"),
        ("{change: {plan: +1}}", "is a category"),
        ("{set: {rate: 5%}}", "is not a plain one"),
        ("{set: {plan: golf}}", "did you mean 'gold'?"),
        ("{change: {day: +7}}", "name the term itself"),
        ("{change: {trend(day): +5%}}", "no percent change"),
        ("{change: {price: +1}}", "'markup' is derived from 'price'"),
        ("{change: {rate: +1}, where: agee > 3}", "did you mean 'age'?"),
        ("{change: {rate: +1}, where: age > (select 1)}", "a subquery is not allowed"),
        ("{change: {rate: +1}, outcome_level: 2}", "ordinal or a multinomial"),
    ],
)
def test_check_locates_an_invalid_scenario(tmp_path, scenario, message):
    formula = "sales ~ price + rate + plan + markup + trend(day)"
    path = write_config(tmp_path, f"      bad: {scenario}\n", formula)
    result = CliRunner().invoke(app, ["check", str(path)])
    assert result.exit_code in (1, 2)
    assert_contains_in_order(result.output, "pricing.yaml:12:", message)
