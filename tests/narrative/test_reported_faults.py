"""Report text for inputs known to cause misleading output in other software, and unusual labels."""

import re

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from pytest import approx

import plainfit
from narrative.sentence_parsing import find_panels, parse_number
from plainfit.narrative.overview import build_overview
from renderers.inspection import find_bad_tokens
from support import (
    assert_contains_in_order,
    extract_text,
    find_by_class,
    parse_html,
)

ROW_COUNT = 200


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"x": rng.normal(50, 10, ROW_COUNT), "z": rng.normal(10, 2, ROW_COUNT)})
    table["b"], table["noise"] = np.tile(["no", "yes"], ROW_COUNT // 2), rng.normal(size=ROW_COUNT)
    return table.assign(y=20 + 0.34 * table.x + 2 * table.noise)


def get_summary_text(report):
    (block,) = build_overview(report.results).blocks
    return " ".join([f"{block.headline}.", *block.lines])


def get_variant_text(report, variant="raw"):
    return " ".join(
        sentence.text for sentence in report.results.models[0].get_variant(variant).sentences
    )


def get_finding_message(report, code):
    (message,) = [
        finding.message for finding in report.results.models[0].findings if finding.code == code
    ]
    return message


def get_page_text(report):
    return extract_text(parse_html(report.html()).find("body"))


def test_standardized_interaction_is_not_described_by_main_coefficient(frame):
    report = plainfit.fit(frame.eval("y = x * z + 20 * noise"), "y ~ x*z")
    x_sentence = report.results.models[0].get_variant("standardized").sentences[0]
    assert x_sentence.terms == ("x", "x:z")
    assert_contains_in_order(
        x_sentence.text, "read together", "higher", "depends on z", forbidden=("per unit",)
    )


def test_standardized_log_step_is_a_ratio(frame):
    text = get_variant_text(plainfit.fit(frame, "y ~ log(x)"), "standardized")
    ratio, correlation = np.exp(np.log(frame.x).std()), frame.y.corr(np.log(frame.x))
    assert_contains_in_order(
        text, f"{ratio:.2f} times", f"{correlation:.3f} standard deviations", "higher"
    )


def test_missing_values_are_counted_and_excluded_from_sd(frame):
    frame = frame[:20].copy()
    frame.loc[0, "x"], frame.loc[1, ["x", "y"]] = np.nan, (1e6, np.nan)
    report = plainfit.fit(frame, "y ~ x")
    assert_contains_in_order(get_finding_message(report, "rows_dropped"), "2 of 20 rows")
    assert_contains_in_order(get_summary_text(report), "18 cases", f"{frame.y[2:].mean():.1f}")
    assert_contains_in_order(get_variant_text(report, "scaled"), f"{frame.x[2:].std():#.3g}")


def test_weighted_mean_is_labelled_as_weighted(frame):
    # (10 + 20 + 30 + 10 × 70) / 13 = 58.5, where the plain average is 32.5
    frame = frame.assign(y=np.tile([10, 20, 30, 70], 50), w=np.tile([1, 1, 1, 10], 50))
    assert_contains_in_order(
        get_summary_text(plainfit.fit(frame, "y ~ x", weights="w")), "58.5", "after weighting"
    )


def test_report_names_unlogged_predictor(frame):
    frame.loc[:2, "x"] = 0
    text = get_page_text(plainfit.fit(frame, "y ~ x + z", variables={"x": {"label": "spend"}}))
    assert_contains_in_order(text, "all 200 rows used", "takes the log of spend", "log")


def test_log_outcome_contrast_includes_smearing_factor(frame):
    frame["y"] = np.exp(3 + (frame.b == "yes") + frame.noise)
    report = plainfit.fit(frame, "log(y) ~ b + x")
    fitted = smf.ols("np.log(y) ~ b + x", frame).fit()
    mean_absent, mean_present = (
        np.exp(fitted.predict(frame.assign(b=b))).mean() for b in ("no", "yes")
    )
    # Without smearing, the gap would be 39% lower.
    expected = (mean_present - mean_absent) * np.exp(fitted.resid).mean()
    rows = map(extract_text, parse_html(report.html()).find(".//*[@id='m1-shapes']").iter("tr"))
    row = next(row_text for row_text in rows if row_text.startswith("b "))
    assert parse_number(row) == approx(expected, rel=0.02)


@pytest.mark.parametrize(
    ("levels", "options"),
    [((0, 1), {}), ((False, True), {}), (("No", "Yes"), {}), (("No", "Yes"), {"event": "Yes"})],
)
def test_binary_outcome_reports_probabilities_and_odds_ratio(levels, options):
    events = np.repeat([0, 1, 0, 1], [50, 50, 20, 80])
    frame = pd.DataFrame({"y": np.array(levels)[events], "g": np.repeat(["a", "b"], 100)})
    report = plainfit.fit(frame, "y ~ g", **options)
    text = get_variant_text(report)
    assert_contains_in_order(
        text, str(levels[1]), "80%", "50%", "30 percentage points", "starting value, 0 in"
    )
    assert_contains_in_order(
        get_page_text(report), "odds ratio", "it is 4.00", forbidden=("as likely",)
    )


def test_separated_level_is_named_without_odds_ratio(frame):
    plans = np.repeat(["basic", "legacy", "plus"], [96, 8, 96])
    frame = frame.assign(plan=plans, left=np.where((plans == "legacy") | (frame.noise > 1), 1, 0))
    report = plainfit.fit(frame, "left ~ plan + x", noun=["customer", "customers"])
    assert_contains_in_order(
        get_finding_message(report, "separation"), "always 1 in the 8 customers", "legacy", "Firth"
    )
    assert_contains_in_order(get_summary_text(report), "keep in mind", "legacy")
    assert not re.search(
        r"% of customers when plan is “legacy”|legacy vs|vs legacy", get_page_text(report)
    )
    assert {c.verdict for c in report.results.models[0].conclusions if c.end == "legacy"} == {
        "withheld"
    }
    assert not re.search(r"[\d,]{3,} times", get_page_text(report))


def test_verdict_uses_robust_errors_when_classical_errors_disagree():
    rng = np.random.default_rng(0)
    x = rng.lognormal(size=80)
    frame = pd.DataFrame({"x": x, "y": x * rng.normal(size=80)})
    noise = smf.ols("y ~ x", frame).fit()
    frame["y"] = noise.resid + 2.2 * noise.bse["x"] * x
    report = plainfit.fit(frame, "y ~ x", headline="raw")
    row = report.results.models[0].get_variant("raw").get_coefficient("x")
    fitted = smf.ols("y ~ x", frame).fit()
    assert fitted.pvalues["x"] < 0.05 < row.p_value
    assert (row.std_error, row.classical_std_error) == approx((fitted.HC3_se.x, fitted.bse.x))
    assert_contains_in_order(get_summary_text(report), "no clear link")
    assert_contains_in_order(get_variant_text(report), "could be chance", "from −", "to +")
    assert_contains_in_order(
        get_variant_text(report, "standardized"), "uncertain", forbidden=("higher",)
    )
    (panel,) = find_panels(parse_html(report.html()))
    assert "muted" in panel.get("class") and "could be chance" in panel.find(".//img").get("alt")
    assert_contains_in_order(get_page_text(report), "could be chance", "HC3", "Classical error")


@pytest.mark.parametrize("formula", ["y ~ age + age^2", "y ~ age"])
def test_quadratic_peak_is_reported_once(frame, formula):
    age = np.random.default_rng(0).integers(20, 71, ROW_COUNT)
    frame = frame.assign(age=age, y=50 - (age - 45) ** 2 / 20 + frame.noise)
    (block,) = build_overview(plainfit.fit(frame, formula).results).blocks
    text = " ".join(block.lines)
    assert_contains_in_order(text, "higher", "when age is 45", "highest when age is around 45")
    assert text.count("highest when") == 1


@pytest.mark.parametrize(("slope", "size"), [(0.7, "2.0 times as high"), (-0.7, "50% lower")])
def test_large_log_coefficient_is_converted_to_exact_percentage(frame, slope, size):
    frame["y"] = np.exp(slope * (frame.b == "yes") + np.repeat(frame.noise[:100], 2).values / 2)
    assert_contains_in_order(
        get_variant_text(plainfit.fit(frame, "log(y) ~ b")), size, forbidden=("70%",)
    )


def test_small_slope_uses_larger_step(frame):
    frame["x"] *= 100
    noise = smf.ols("noise ~ x", frame).fit().resid
    frame["y"] = 3 - 0.00007 * frame.x + noise / 20
    text = get_variant_text(
        plainfit.fit(frame, "y ~ x", variables={"x": {"label": "income", "unit": "$"}})
    )
    assert_contains_in_order(text, "0.070 lower per $1,000", forbidden=("small",))


def test_aliased_total_and_components_are_named(frame):
    frame = frame.assign(online=frame.x, store=frame.z, total=frame.x + frame.z)
    report = plainfit.fit(frame, "y ~ online + store + total")
    assert_contains_in_order(get_finding_message(report, "aliased"), "total", "online", "store")
    assert_contains_in_order(get_variant_text(report), "no figure", "cannot separate total")


def test_special_column_names_and_na_level_are_preserved(frame):
    names = ["Ad Spend ($)", "class", "2024 sales", "a-b", "C"]
    frame[names] = np.random.default_rng(1).normal(size=(ROW_COUNT, 5))
    frame["region"] = np.where(frame.b == "yes", "NA", "EU")
    frame["y"] = frame[names].sum(axis=1) + (frame.region == "NA") + frame.noise
    report = plainfit.fit(frame, "y ~ region + " + " + ".join(f"`{name}`" for name in names))
    for name in names:
        assert re.search(f"when (the figure for )?{re.escape(name)} is", get_variant_text(report))
    assert_contains_in_order(get_variant_text(report), "“NA”", "“EU”")
    assert_contains_in_order(get_summary_text(report), "200 cases")


def test_missing_cluster_value_is_named_as_cause_of_dropped_rows(frame):
    frame["shop"] = np.arange(ROW_COUNT) % 40.0
    frame.loc[3, "x"], frame.loc[8, "shop"] = np.nan, np.nan
    text = get_finding_message(
        plainfit.fit(frame, "y ~ x", errors={"cluster": "shop"}), "rows_dropped"
    )
    assert_contains_in_order(text, "2 of 200 rows", "shop")
    assert_contains_in_order(text, "x")


@pytest.mark.parametrize("unit", ["$1000s", "$000"])
def test_unit_with_digits_is_separated_from_number(frame, unit):
    text = get_summary_text(plainfit.fit(frame, "y ~ x", variables={"y": {"unit": unit}}))
    assert not re.search(r"\.\d{4}", text), text


@pytest.mark.parametrize("unit", ["$m", "$ million"])
def test_currency_multiplier_is_preserved(frame, unit):
    report = plainfit.fit(frame, "y ~ x", variables={"y": {"unit": unit}})
    tiles = extract_text(find_by_class(parse_html(report.html()), "tiles")[0])
    assert re.search(r"[\d$]m\b|million", tiles), tiles


def test_articles_and_plurals_are_grammatical(frame):
    variables = {"x": {"label": "height", "unit": "feet", "per": 1}, "b": {"label": "a garage"}}
    report = plainfit.fit(
        frame, "y ~ x + b", variables=variables, noun=["user", "users"], matters=3
    )
    text = " ".join([get_page_text(report), *report.sentences.text])
    assert not re.findall(r"\ban user|\b1 feet|\b(?:the|each|one) a garage", text)
    assert not find_bad_tokens(text)


def test_explained_variance_mentions_controls(frame):
    frame = frame.assign(y=frame.y + frame.y.std() * frame.z / frame.z.std())
    (block,) = build_overview(plainfit.fit(frame, "y ~ x + z", controls=["x"]).results).blocks
    opening = f"{block.headline}. {block.lines[0]}"
    assert re.search(r"\b(x and z|z and x) explain", opening), opening


def test_large_explained_share_is_omitted_without_a_finding(frame):
    (block,) = build_overview(plainfit.fit(frame, "y ~ x + z", controls=["x"]).results).blocks
    assert block.headline.startswith("No clear link") and "explain" not in block.lines[0]


def test_no_intercept_model_does_not_report_unexplained_zero_share(frame):
    text = get_summary_text(plainfit.fit(frame, "y ~ x - 1"))
    share = re.search(r"explains (under 1|\d+)%", text)
    assert share and "forced through zero" in text, text


def test_text_summary_flags_small_effect(frame):
    text = plainfit.fit(frame, "y ~ x", matters=1e6).summary
    assert_contains_in_order(text, "higher", "less than the 1 million", "associations")


def test_ordinal_split_is_not_described_as_rarest_outcome(frame):
    rated = frame[:100].assign(y=np.resize([1] * 6 + [2] * 3 + [3], 100))
    text = get_page_text(plainfit.fit(rated, "y ~ x", family="ordinal"))
    assert_contains_in_order(
        text, "smaller side of the scale has 40 cases", forbidden=("rarest outcome",)
    )
