"""The headline, lead and sentence for each kind of variable, and which contrast they quote."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from pytest import approx

from narrative.records import (
    AIRCON,
    GENDER,
    LOT,
    PAY,
    PRICE,
    SCHOOL,
    make_categorical,
    make_continuous,
    make_contrast,
    make_effect,
    make_narrator,
)
from plainfit.analysis.drift.estimates import build_contrast_key
from plainfit.narrative import headlines
from plainfit.narrative.formatting.emphasis import strip_emphasis
from plainfit.narrative.formatting.grammar import capitalize_first
from plainfit.narrative.narration import narrate_results
from plainfit.narrative.overview import build_overview
from support import (
    analyze_all_segments,
    analyze_and_narrate,
    analyze_formula,
    assert_contains_in_order,
    get_conclusion,
)

ROW_COUNT = 420


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "x": rng.uniform(10, 90, ROW_COUNT),
            "z": rng.uniform(10, 90, ROW_COUNT),
            "team": rng.choice(["blue", "green", "red"], ROW_COUNT),
            "noise": rng.normal(size=ROW_COUNT),
        }
    )


def build_block(frame, formula, **keys):
    results = narrate_results(analyze_all_segments(frame, formula, **{"variants": ["raw"]} | keys))
    return build_overview(results).blocks[0]


def describe_briefly(effect, outcome, *variables, **fields):
    narrator = make_narrator(effect, outcome, *variables, **fields)
    return strip_emphasis(narrator.add_title(narrator.describe_briefly()))


def test_tied_leaders_share_the_headline(frame):
    frame = pd.concat([frame, frame.assign(x=frame.z, z=frame.x)])
    block = build_block(frame.eval("price = x + z + 20 * noise"), "price ~ x + z")
    assert block.headline in (f"Price rises with both {names}" for names in ("x and z", "z and x"))


@pytest.mark.parametrize(
    ("verb", "headline", "lead"),
    [
        ("leave", "With overtime, 30% leave; without it, 10%", "Of 400 cases, 20% leave."),
        (
            None,
            "The attrition rate is 30% with overtime, against 10% without it",
            "Across 400 cases, the attrition rate is 20%.",
        ),
    ],
)
def test_binary_outcome_is_a_rate_or_a_verb(verb, headline, lead):
    outcomes = np.repeat(["Yes", "No", "Yes", "No"], [60, 140, 20, 180])
    frame = pd.DataFrame({"attrition": outcomes, "overtime": np.repeat(["Yes", "No"], 200)})
    variables = {"attrition": {"verb": verb}} if verb else None
    block = build_block(frame, "attrition ~ overtime", variables=variables)
    assert (block.headline, block.lines[0]) == (headline, lead)


def test_level_is_quoted_without_inflecting_its_label():
    job = make_categorical("job", "occupation", ("services", "management"))
    step = make_contrast("services", "management", ratio=(1.47, 1.25, 1.72))
    assert describe_briefly(make_effect(job, step, "percent"), PAY, job) == (
        "Occupation. Pay is about 47% higher (25% to 72%) for “management” than for “services”."
    )


def test_ordinal_outcome_with_a_verb_quotes_two_shares():
    answer = make_categorical("y", "the answer", ("low", "about right", "high"), verb="answer")
    age = make_continuous("age", "age", ("year", "years"))
    step = make_contrast(20, 70, (0.13, 0.09, 0.17), before=0.44)
    effect = make_effect(age, step, "chance", outcome_levels=("about right", "high"))
    assert describe_briefly(effect, answer, age, family="ordinal").startswith(
        "Age. At 70 years, 57% answer “about right” or above, against 44% at 20."
    )


@pytest.mark.parametrize(
    ("ratio", "gap", "figure"),
    [
        ((27.4, 19.2, 39.1), "27 times as high as without it (likely range 19 to 39 times)", "27×"),
        (
            (2.0, 1.5, 2.7),
            "2.0 times as high as without it (likely range 1.5 to 2.7 times)",
            "2.0×",
        ),
        ((1.99, 1.5, 2.64), "99% higher than without it (50% to 164%)", "+99%"),
    ],
)
def test_ratio_from_two_is_a_multiple(ratio, gap, figure):
    effect = make_effect(AIRCON, make_contrast("no", "yes", ratio=ratio), "percent")
    assert describe_briefly(effect, PRICE, AIRCON).endswith(f"price is about {gap}.")
    assert make_narrator(effect, PRICE, AIRCON).format_key_figure() == (figure, "with vs without")


def test_ratio_of_a_percentage_is_in_percentage_points():
    # 16.9 × 0.16 = 2.7
    step = make_contrast(3_000, 8_000, ratio=(1.16, 1.1, 1.22), before=16.9)
    text = describe_briefly(
        make_effect(LOT, step, "percent"), make_continuous("y", "margin", "%"), LOT
    )
    assert_contains_in_order(text, "2.7 percentage points higher", forbidden=("16%",))


@pytest.mark.parametrize(
    ("levels", "end", "start"),
    [
        (("Mon", "Tue"), "On Tuesdays", "on Mondays"),
        (("January", "March"), "In March", "in January"),
        (("F", "M"), "For males", "for females"),
    ],
)
def test_standard_levels_have_their_own_phrases(levels, end, start):
    variable = make_categorical("x", "sex" if "F" in levels else "period", levels)
    effect = make_effect(variable, make_contrast(*levels, (400, 300, 500)))
    assert_contains_in_order(describe_briefly(effect, PRICE, variable), end, f"than {start} (")


def test_peak_in_time_is_a_month(frame):
    dates = pd.Timestamp("2015-09-15") + pd.to_timedelta(3 * np.arange(-210, 210), "D")
    frame = frame.assign(
        date=dates, sales=90 - np.linspace(-5, 5, ROW_COUNT) ** 2 + 4 * frame.noise
    )
    block = build_block(frame, "sales ~ date + date^2", errors="classical")
    assert block.headline == "Sales peaked around September 2015"


def test_lead_names_the_factors_of_the_explained_share(frame):
    frame = frame.eval("pay = x + 0.5 * z + 30 * noise")
    share = smf.ols("pay ~ x + z + team", frame).fit().rsquared
    block = build_block(frame, "pay ~ team + z + x", controls=["z", "team"])
    assert block.lines[0].endswith(f" x, z and team explain {share:.0%} of the variation in pay.")


@pytest.mark.parametrize(
    ("text", "expected"),
    [("x and z", "x and z"), ("x, z", "x, z"), ("a garage", "A garage"), ("pH", "pH")],
)
def test_symbol_keeps_its_case(text, expected):
    assert capitalize_first(text) == expected


@pytest.mark.parametrize("is_moderation_clear", [True, False])
def test_headline_claims_moderation_only_if_it_is_clear(is_moderation_clear):
    women = make_contrast(9, 15, (3, 2, 4), given="female")
    men = make_contrast(9, 15, (1, -2, 4), given="male")
    effect = make_effect(
        SCHOOL,
        women,
        moderator="gender",
        moderated=(women, men),
        moderation_clear=is_moderation_clear,
    )
    narrator = make_narrator(effect, PAY, SCHOOL, GENDER)
    assert ("not clear that this depends" in narrator.describe_briefly()) != is_moderation_clear
    assert headlines.build_finding_headline(narrator) == (
        "The link between pay and schooling depends on gender"
        if is_moderation_clear
        else "Pay is linked with schooling for females"
    )


def test_moderated_and_shape_contrasts_are_the_main_contrast(frame):
    model = analyze_formula(
        frame.eval("y = 99 + x + x * (team == 'red') + 9 * noise"), "y ~ x * team"
    )
    effect = model.get_variable_effect("x")
    contrasts = [*effect.moderated, *(score.contrasts["x"] for score in model.shapes.scores)]
    assert len(contrasts) > 4
    main_contrast = effect.main_contrast
    assert {(c.start, c.end) for c in contrasts} == {(main_contrast.start, main_contrast.end)}
    expected = frame.x.quantile([0.1, 0.9]).tolist()
    assert [main_contrast.start, main_contrast.end] == approx(expected, abs=5)


def test_drift_does_not_pair_moderated_contrasts_of_different_spans():
    def build_keys(high):
        step = make_contrast(5_000, 5_500, (10, 8, 12))
        span = make_contrast(3_000, high, (90, 70, 110))
        moderated = make_contrast(3_000, high, (100, 80, 120), given="male")
        effect = make_effect(LOT, step, proportional=True, span=span, moderated=(moderated,))
        return [build_contrast_key(effect, contrast) for contrast in (step, moderated)]

    assert [a == b for a, b in zip(build_keys(7_000), build_keys(9_000), strict=True)] == [
        True,
        False,
    ]


def test_all_findings_come_from_the_shape_that_changes_one(frame):
    frame = frame.eval("y = 100 + (x - 50) ** 2 / 40 + 0.3 * z + 6 * noise")
    model = analyze_and_narrate(frame, "y ~ x + z")
    assert {conclusion.variant for conclusion in model.conclusions} == {"quadratic"}
    fitted = smf.ols("y ~ x + I(x**2) + z + I(z**2)", frame).fit()
    for conclusion in model.conclusions:
        before, after = (
            fitted.predict(frame.assign(**{conclusion.variable: value})).mean()
            for value in (conclusion.start, conclusion.end)
        )
        assert conclusion.estimate == approx(after - before)
    assert model.explained == approx(fitted.rsquared)


@pytest.mark.parametrize(
    ("variables", "expected"),
    [(None, ("blue", "red")), ({"team": {"reference": "green"}}, ("green", "red"))],
)
def test_configured_reference_is_preferred_to_the_widest_gap(frame, variables, expected):
    frame["y"] = frame.team.map({"blue": 0, "green": 1, "red": 3}) + frame.noise
    model = analyze_and_narrate(frame, "y ~ team + x", variables=variables, variants=["raw"])
    conclusion = get_conclusion(model, "team")
    assert (conclusion.start, conclusion.end) == expected


@pytest.mark.parametrize(("controls", "has_figure"), [(["z"], True), ([], False)])
def test_only_reported_variable_has_its_figure_even_if_uncertain(frame, controls, has_figure):
    model = analyze_and_narrate(frame, "noise ~ x + z", controls=controls, variants=["raw"])
    conclusion = get_conclusion(model, "x")
    assert conclusion.verdict == "uncertain" and "could be anywhere from −" in conclusion.text
    assert ("is about" in conclusion.text) == has_figure


def test_segments_quote_one_step(frame):
    frame = pd.concat(frame.assign(team=name) for name in ("blue", "red"))
    frame = frame.eval("y = x + 9 * noise")
    block = build_block(frame, "y ~ x", by="team", variables={"x": {"per": 10}})
    assert_contains_in_order(block.lines[1], "higher per 10 units", "no clear difference by team")


def test_step_of_a_curve_in_segments_is_not_a_trend(frame):
    frame = pd.concat(frame.assign(team=name) for name in ("blue", "red"))
    frame = frame.eval("y = (x - 35) ** 2 / 10 + 9 * noise")
    block = build_block(frame, "y ~ x + x^2", by="team", variables={"x": {"per": 10}})
    for text in (block.headline, block.lines[1]):
        assert_contains_in_order(text, "higher", "65", "55", forbidden=("per", "rises"))


@pytest.mark.parametrize(("is_count", "expected"), [(True, None), (False, "hospital")])
def test_count_column_is_not_a_cluster(is_count, expected):
    rng = np.random.default_rng(0)
    codes = np.repeat(np.arange(30), [300, 100, 30, 10, *[5] * 26] if is_count else 19)
    x = rng.normal(size=30)[codes] + 0.5 * rng.normal(size=len(codes))
    y = x + rng.normal(size=30)[codes] + rng.normal(size=len(codes))
    frame = pd.DataFrame({"x": x, "y": y, "hospital": codes}).sample(frac=1, random_state=0)
    assert analyze_formula(frame, "y ~ x", variants=["raw"]).errors.cluster == expected


@pytest.mark.parametrize("shift", [1, 6])
def test_segments_of_one_curve_do_not_differ(shift):
    rng = np.random.default_rng(0)
    group = np.repeat(["a", "b"], 300)
    x = rng.uniform(0, 8, 600) + shift * (group == "b")
    frame = pd.DataFrame({"g": group, "x": x, "y": x**2 + rng.normal(size=600)})
    results = analyze_all_segments(frame, "y ~ x + x^2", by="g", variants=["raw"])
    tests = results.segments[0].heterogeneity_tests
    assert [test.differs for test in tests] == ([False] if shift == 1 else [])
