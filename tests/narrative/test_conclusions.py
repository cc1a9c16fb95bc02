"""`conclusions` hold the figures, verdicts and sentences that the report gives."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from pytest import approx

import plainfit
from dependent_tables import draw_grouped_table, draw_independent_table, draw_series_table
from narrative.sentence_parsing import parse_numbers, parse_signed_differences
from plainfit.narrative.narration import narrate_results
from plainfit.narrative.overview import build_overview
from plainfit.narrative.summary import MAX_FINDINGS
from plainfit.results.run import parse_results
from support import (
    analyze_all_segments,
    analyze_and_narrate,
    assert_contains_in_order,
    get_conclusion,
)

CONTRACT_FIELDS = {
    *("variable", "start", "end", "estimate", "ci_low", "ci_high"),
    *("verdict", "on_summary", "variant", "errors", "text"),
}


def draw_mixed_table() -> pd.DataFrame:
    """`noise` and the level `d` have no effect, and the level `e` has two rows."""
    rng, frame = np.random.default_rng(1), draw_independent_table(0, 400)[["x", "z", "y"]]
    frame["g"] = ["e", "e", *rng.choice(list("abcd"), 398)]
    frame["y"] += (frame.g == "b") * 1.0 - (frame.g == "c")
    return frame.assign(noise=rng.normal(size=400), constant=7.0)


def set_t_statistics(frame: pd.DataFrame, statistics: dict[str, float]) -> pd.DataFrame:
    """Replace `y` so that each predictor has the given classical t statistic."""
    fitted = smf.ols(f"y ~ {' + '.join(statistics)}", frame).fit()
    signal = sum(value * fitted.bse[name] * frame[name] for name, value in statistics.items())
    return frame.assign(y=fitted.resid + signal)


def test_figures_match_statsmodels() -> None:
    frame, formula = draw_mixed_table(), "y ~ x + z + g + noise"
    model = analyze_and_narrate(frame, formula, errors="classical", controls=["z"], headline="raw")
    fitted = smf.ols(formula, frame).fit()
    assert {conclusion.variable for conclusion in model.conclusions} == {"x", "g", "noise"}
    assert {conclusion.end for conclusion in model.conclusions if conclusion.start == "a"} == set(
        "bcde"
    )
    for conclusion in model.conclusions:
        if conclusion.end == "e":
            continue
        contrast = pd.Series(0.0, fitted.params.index)
        for value, sign in ((conclusion.start, -1), (conclusion.end, 1)):
            if conclusion.variable != "g":
                contrast[conclusion.variable] += sign * value
            elif value != "a":
                contrast[f"g[T.{value}]"] += sign
        expected = fitted.t_test(contrast.to_numpy())
        actual = [conclusion.estimate, conclusion.ci_low, conclusion.ci_high]
        assert actual == approx([*expected.effect, *expected.conf_int()[0]])
        assert conclusion.verdict == ("clear" if expected.pvalue < 0.05 else "uncertain")
        assert (conclusion.variant, conclusion.errors) == ("raw", "classical")


def test_logistic_estimate_is_a_difference_in_average_probability() -> None:
    frame = draw_independent_table().eval("y = y > 1").astype({"y": int})
    conclusion = get_conclusion(analyze_and_narrate(frame, "y ~ x + z"), "x")
    fitted = smf.logit("y ~ x + z", frame).fit(disp=0)
    values = conclusion.start, conclusion.end
    before, after = (fitted.predict(frame.assign(x=value)).mean() for value in values)
    assert conclusion.estimate == approx(after - before)
    assert parse_signed_differences(conclusion.text)[0] == approx(
        100 * conclusion.estimate, abs=0.5
    )


@pytest.mark.parametrize(
    ("frame", "formula"),
    [
        (draw_mixed_table(), "y ~ x + z + g + noise"),
        (draw_grouped_table(), "y ~ x + z"),
        (draw_series_table(trend=3), "y ~ x + z"),
    ],
)
def test_conclusion_text_matches_figures_and_summary(frame, formula: str) -> None:
    results = narrate_results(analyze_all_segments(frame, formula))
    clear_conclusions = [
        conclusion for conclusion in results.models[0].conclusions if conclusion.verdict == "clear"
    ]
    assert len(clear_conclusions) >= 2
    for conclusion in clear_conclusions:
        assert parse_signed_differences(conclusion.text)[0] == approx(conclusion.estimate, rel=0.05)
        bounds = sorted(np.abs([conclusion.ci_low, conclusion.ci_high]))
        quoted = parse_numbers(re.search(r"\((.*?)\)", conclusion.text)[1])
        assert quoted == approx(bounds, abs=0.05 * abs(conclusion.estimate))
    (block,) = build_overview(results).blocks
    for conclusion in results.models[0].conclusions:
        assert conclusion.on_summary == (conclusion.text in block.lines), conclusion


def test_on_summary_is_limited_to_max_findings() -> None:
    rng, count = np.random.default_rng(0), MAX_FINDINGS + 2
    frame = pd.DataFrame(rng.normal(size=(400, count))).add_prefix("x")
    frame["y"] = frame @ np.linspace(3, 1, count) + rng.normal(size=400)
    conclusions = analyze_and_narrate(frame, "y ~ .", variants=["raw"]).conclusions
    assert [conclusion.verdict for conclusion in conclusions] == ["clear"] * count
    assert [conclusion.on_summary for conclusion in conclusions] == [True] * MAX_FINDINGS + [
        False
    ] * 2


def test_withheld_conclusions_have_no_figures() -> None:
    model = analyze_and_narrate(draw_mixed_table(), "y ~ x + g + constant", variants=["raw"])
    withheld = [conclusion for conclusion in model.conclusions if conclusion.verdict == "withheld"]
    assert {(conclusion.variable, conclusion.end) for conclusion in withheld} == {
        ("g", "e"),
        ("constant", None),
    }
    for conclusion in withheld:
        assert (
            conclusion.estimate,
            conclusion.ci_low,
            conclusion.ci_high,
            conclusion.on_summary,
        ) == (*[None] * 3, False)
        assert_contains_in_order(conclusion.text, "No figure can be given")


@pytest.mark.parametrize(("matters", "verdict"), [(2, "same"), (0.05, "uncertain")])
def test_same_verdict_requires_interval_within_relevance_threshold(
    matters: float, verdict: str
) -> None:
    frame = set_t_statistics(draw_independent_table(), {"x": 0.3, "z": 8})
    model = analyze_and_narrate(frame, "y ~ x + z", matters=matters, variants=["raw"])
    assert get_conclusion(model, "x").verdict == verdict


@pytest.mark.parametrize("screened_count", [0, 3, 4, 30])
def test_holm_correction_counts_screened_columns(screened_count: int) -> None:
    frame = set_t_statistics(draw_independent_table(), {"x": 2.56, "z": 8})
    p_value = smf.ols("y ~ x + z", frame).fit().pvalues.x
    assert 4 * p_value < 0.05 < 5 * p_value
    screened = [f"candidate_{index}" for index in range(screened_count)]
    frame = frame.assign(**dict.fromkeys(screened, 0.5))
    options = {"screened": screened} if screened else {}
    model = analyze_and_narrate(frame, "y ~ x + z", errors="classical", variants=["raw"], **options)
    conclusion = get_conclusion(model, "x")
    assert (conclusion.verdict, conclusion.on_summary) == ("clear", screened_count <= 3)
    assert get_conclusion(model, "z").on_summary


def test_interaction_records_the_figures_that_its_sentence_quotes() -> None:
    frame = draw_independent_table().assign(g=["a", "b"] * 100)
    frame["y"] += 1.5 * frame.x * (frame.g == "b")
    model = analyze_and_narrate(frame, "y ~ x * g + z", variants=["raw"])
    quoted = parse_signed_differences(get_conclusion(model, "x").text)
    recorded = [
        conclusion.estimate for conclusion in model.conclusions if conclusion.variable == "x"
    ]
    assert len(quoted) >= 2
    for figure in quoted:
        assert approx(figure, rel=0.05) in recorded


def test_withheld_conditional_contrast_has_its_own_sentence() -> None:
    frame = draw_independent_table().assign(g=["a", "b"] * 100, h=list("pqrst") * 40)
    frame = frame.query("g == 'a' or h != 't'").eval("y = y + 3 * (g == 'b')")
    model = analyze_and_narrate(frame, "y ~ g * h", variants=["raw"])
    withheld = [conclusion for conclusion in model.conclusions if conclusion.verdict == "withheld"]
    assert "g" in {conclusion.variable for conclusion in withheld}
    for conclusion in withheld:
        assert_contains_in_order(conclusion.text, "No figure can be given")


def test_each_segment_has_its_own_conclusions() -> None:
    frame = draw_independent_table(0, 400).assign(segment=["east", "west"] * 200)
    frame["y"] += frame.x * (frame.segment == "west")
    models = narrate_results(
        analyze_all_segments(frame, "y ~ x + z", by="segment", variants=["raw"])
    ).models
    assert [model.segment for model in models] == ["east", "west"]
    for model in models:
        slope = smf.ols("y ~ x + z", frame[frame.segment == model.segment]).fit().params.x
        conclusion = get_conclusion(model, "x")
        assert conclusion.estimate == approx(slope * (conclusion.end - conclusion.start))
        assert conclusion.on_summary


def test_segment_average_on_summary_is_recorded() -> None:
    frame = pd.concat(
        set_t_statistics(draw_independent_table(seed), {"x": 1.7}).assign(segment=f"s{seed}")
        for seed in range(4)
    )
    results = narrate_results(analyze_all_segments(frame, "y ~ x", by="segment", variants=["raw"]))
    assert_contains_in_order(
        build_overview(results).headline, "y rises with x", "no clear difference"
    )
    assert any(
        conclusion.on_summary for model in results.models for conclusion in model.conclusions
    )


def test_exports_contain_conclusions(tmp_path: Path) -> None:
    report = plainfit.fit(draw_mixed_table(), "y ~ x + g", variants=["raw"])
    report.save(tmp_path, "json,csv")
    conclusions, text = (
        report.results.models[0].conclusions,
        (tmp_path / "results.json").read_text(),
    )
    assert parse_results(text).models[0].conclusions == conclusions
    records = json.loads(text)["models"][0]["conclusions"]
    assert len(records) == 6 and all(record.keys() >= CONTRACT_FIELDS for record in records)
    estimates = [
        np.nan if conclusion.estimate is None else conclusion.estimate for conclusion in conclusions
    ]
    for table in (report.conclusions, pd.read_csv(tmp_path / "conclusions.csv")):
        assert set(table) >= CONTRACT_FIELDS
        assert table.estimate.tolist() == approx(estimates, nan_ok=True)
        assert table.text.tolist() == [conclusion.text for conclusion in conclusions]
