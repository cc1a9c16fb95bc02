"""Each kind of sentence, from fixed records. The arithmetic is in the comments."""

from dataclasses import replace
from math import exp, log

import pytest

from narrative.records import (
    AIRCON,
    GENDER,
    LOT,
    PAY,
    PRICE,
    SCHOOL,
    WORKERS,
    describe_effect,
    make_categorical,
    make_continuous,
    make_contrast,
    make_effect,
    make_labels,
    make_narrator,
    make_variant,
)
from plainfit.narrative import summary
from plainfit.narrative.drift import build_change_tile
from plainfit.narrative.formatting.emphasis import strip_emphasis
from plainfit.narrative.variants import coefficients, shapes, units
from plainfit.results.changes import Changes, EffectChange, InputShift, Track
from plainfit.results.models import (
    MaterialityThreshold,
    ShapeComparison,
    ShapeScore,
    StandardErrorSpec,
)
from plainfit.results.run import Results
from plainfit.results.variable_effects import SignFlip, TurningPoint
from plainfit.results.variants import Transform
from support import NOW, assert_contains_in_order

# b = 4.412 (3.608 to 5.216), over a step of 1,000 and a span of 5,000
SLOPE = make_effect(
    LOT,
    make_contrast(5_000, 6_000, (4_412, 3_608, 5_216)),
    span=make_contrast(3_000, 8_000, (22_060, 18_040, 26_080)),
)
FIVE_PERCENT = MaterialityThreshold(size=5, kind="percent")


def test_slope_sentence_has_span_then_rate_per_step():
    narrator = make_narrator(SLOPE, PRICE, LOT)
    assert strip_emphasis(narrator.add_title(narrator.describe_briefly())) == (
        "Lot size. At 8,000 sq ft, price is about $22,000 higher than at 3,000 "
        "($18,000 to $26,000)."
    )
    assert narrator.format_key_figure() == ("+$22,000", "8,000 sq ft vs 3,000")
    assert_contains_in_order(
        describe_effect(SLOPE, PRICE, LOT),
        *("$22,000 higher", "$4,400 higher per 1,000 sq ft", "$3,600 to $5,200"),
    )


def test_negative_slope_uses_outcome_verb():
    effect = make_effect(LOT, make_contrast(5_000, 6_000, (-4_412, -5_216, -3_608)))
    text = describe_effect(effect, replace(PRICE, verb="sell for"), LOT)
    assert_contains_in_order(
        text, "at 6,000 sq ft", "homes sell for", "$4,400 less than at 5,000", "$3,600 to $5,200"
    )


def test_unlabelled_slope_uses_column_names():
    text = describe_effect(SLOPE, make_continuous("sale_price"), make_continuous("lot", step=1_000))
    assert_contains_in_order(text, "sale_price is", "22,000 higher", "lot is 8,000", "it is 3,000")
    assert_contains_in_order(text, "4,400 higher per 1,000 units", "3,600 to 5,200")


def test_percentage_outcome_contrast_is_in_points():
    effect = make_effect(LOT, make_contrast(5_000, 6_000, (2.34, 1.21, 3.47)))
    assert_contains_in_order(
        describe_effect(effect, make_continuous("y", "vacancy", "%"), LOT),
        "2.3 percentage points higher",
        forbidden=("%",),
    )


def test_standardized_sentence_gives_sd_in_original_units():
    # 4.412 × 2,170 / 26,700 = 0.3586, and 4.412 × 2,170 = 9,574
    scales = {
        "lot": Transform(center=5_000, scale=2_170),
        "price": Transform(center=68_000, scale=26_700),
    }
    raw = make_variant("raw", {"lot": 4.412}, variable_effects=(SLOPE,))
    standardized = make_variant("standardized", {"lot": 0.35858}, transforms=scales)
    labels = make_labels(PRICE, LOT, variants=(raw, standardized), variable_effects=(SLOPE,))
    (sentence,) = coefficients.build_variant_sentences(labels, standardized)
    assert_contains_in_order(
        strip_emphasis(sentence.text), "2,170 sq ft", "0.359 standard deviations", "higher"
    )
    explanations = strip_emphasis(units.explain_standardization(labels, raw))
    assert_contains_in_order(explanations, "2,170 sq ft", "$26,700", "0.36", "$9,570")


def test_binary_predictor_reports_unadjusted_contrast():
    unadjusted = make_contrast("no", "yes", (25_996, 21_700, 30_292))
    effect = make_effect(
        AIRCON, make_contrast("no", "yes", (13_210, 10_080, 16_340)), unadjusted=unadjusted
    )
    text = describe_effect(effect, PRICE, AIRCON, LOT)
    assert_contains_in_order(text, "with air conditioning", "$13,200 higher", "$10,100 to $16,300")
    assert_contains_in_order(text, "before allowing", "$26,000", forbidden=("t-test",))


def test_single_binary_predictor_mentions_t_test():
    effect = make_effect(AIRCON, make_contrast("no", "yes", (25_996, 21_700, 30_292)))
    assert_contains_in_order(
        describe_effect(effect, PRICE, AIRCON), "$26,000 higher", "two-sample t-test"
    )
    assert_contains_in_order(
        describe_effect(effect, PRICE, AIRCON, errors=StandardErrorSpec(kind="HC3")),
        forbidden=("t-test",),
    )


def test_yes_reference_describes_absent_level():
    effect = make_effect(AIRCON, make_contrast("yes", "no", (-13_210, -16_340, -10_080)))
    text = describe_effect(effect, PRICE, replace(AIRCON, reference="yes"), LOT)
    assert_contains_in_order(text, "without air conditioning", "$13,200 lower than with it")


JOB = make_categorical("job", "occupation", ("manual", "technical", "sales"))


def test_categorical_predictor_reports_widest_contrast_then_reference():
    technical = make_contrast("manual", "technical", ratio=(1.187, 1.042, 1.352))
    sales = make_contrast("manual", "sales", ratio=(0.95, 0.82, 1.1))
    widest = make_contrast("sales", "technical", ratio=(1.249, 1.07, 1.459))
    effect = make_effect(JOB, widest, "percent", levels=(technical, sales))
    text = describe_effect(effect, PAY, JOB, noun=WORKERS)
    assert_contains_in_order(text, "25% higher", "7% to 46%", "technical", "than", "sales")
    assert_contains_in_order(
        text, "compared with", "manual", "19% higher", "technical", "4% to 35%"
    )
    assert_contains_in_order(text, forbidden=("lower",))


def test_nonsignificant_joint_test_names_no_level():
    technical = make_contrast("manual", "technical", ratio=(1.187, 1.002, 1.4))
    effect = make_effect(JOB, technical, "percent", levels=(technical,), clear=False)
    assert_contains_in_order(
        describe_effect(effect, PAY, JOB),
        "three groups could be chance",
        forbidden=("19%", "higher", "technical"),
    )


def test_intercept_outside_data_range_is_not_interpreted():
    raw = make_variant("raw", {"Intercept": 34_136, "lot": 4.412})
    text = coefficients.describe_intercept(make_labels(PRICE, LOT, variants=(raw,)), raw)
    assert_contains_in_order(text, "zero", "means nothing", forbidden=("$34,100",))


def test_intercept_within_data_range_is_interpreted():
    raw = make_variant("raw", {"Intercept": 34_136, "age": -200})
    age = make_continuous("age", mean=20, sd=10)
    text = coefficients.describe_intercept(make_labels(PRICE, age, variants=(raw,)), raw)
    assert_contains_in_order(text, "$34,100", "zero", forbidden=("nothing",))


def test_centered_intercept_is_distinguished_from_overall_mean():
    centered = make_variant("centered", {"Intercept": 63_920, "lot": 4.412, "aircon[yes]": 13_210})
    text = coefficients.describe_intercept(make_labels(PRICE, LOT, AIRCON), centered)
    assert_contains_in_order(text, "$63,900", "average", "reference", "not the overall average")


def test_interaction_reports_slope_per_level():
    # exp(0.088) = 1.0920, and exp(0.088 - 0.0326) = 1.0570
    women = make_contrast(12, 13, ratio=(exp(0.088), 1.064, 1.121), given="female")
    men = make_contrast(12, 13, ratio=(exp(0.0554), 1.033, 1.081), given="male")
    average = make_contrast(12, 13, ratio=(1.073, 1.05, 1.096))
    options = {"moderator": "gender", "moderated": (women, men)}
    effect = make_effect(SCHOOL, average, "percent", moderation_clear=True, **options)
    text = describe_effect(effect, PAY, SCHOOL, GENDER, noun=WORKERS)
    assert_contains_in_order(text, "7.3% higher", "on average", "depends on gender")
    assert_contains_in_order(
        text, "9.2% higher for females", "5.7% higher for males", forbidden=("chance",)
    )
    uncertain_text = describe_effect(
        make_effect(SCHOOL, average, "percent", **options), PAY, SCHOOL, GENDER
    )
    assert_contains_in_order(uncertain_text, "7.3% higher", forbidden=("9.2%", "5.7%", "depends"))


@pytest.mark.parametrize("scale", ["amount", "chance"])
def test_rate_of_moderated_effect_is_marked_as_average(scale):
    step, span, *moderated = (
        make_contrast(start, end, (size, size - 0.01, size + 0.01), before=0.2, given=given)
        for start, end, size, given in (
            (12, 13, 0.03, None),
            (9, 15, 0.18, None),
            (9, 15, 0.06, "female"),
            (9, 15, 0.3, "male"),
        )
    )
    options = {"span": span, "moderator": "gender", "moderated": tuple(moderated)}
    outcome, levels = (PAY, ()) if scale == "amount" else (AIRCON, ("yes",))
    effect = make_effect(
        SCHOOL, step, scale, moderation_clear=True, outcome_levels=levels, **options
    )
    narrator = make_narrator(effect, outcome, SCHOOL, GENDER)
    assert_contains_in_order(narrator.describe_rate(), "on average")


def describe_quadratic_effect(retreat):
    """The log of pay is 0.033 x - 0.0005 x², which turns at 0.033 / 0.001 = 33."""
    years = make_continuous("x", "experience", ("year", "years"), mean=25, sd=12, counted=True)
    # Ten more years from x: exp(0.28 - 0.01 x). From 3 to 33: exp(0.45) = 1.568
    curve_contrasts = tuple(
        make_contrast(
            x, x + 10, ratio=tuple(exp(0.28 - 0.01 * x + offset) for offset in (0, -0.05, 0.05))
        )
        for x in (3, 15, 28)
    )
    approach = make_contrast(3, 33, ratio=(exp(0.45), 1.39, 1.77))
    turn = TurningPoint(
        location=33,
        peak=True,
        left_contrast=approach,
        right_contrast=make_contrast(33, 50, ratio=retreat),
    )
    return describe_effect(
        make_effect(
            years, curve_contrasts[1], "percent", local_steps=curve_contrasts, turning_point=turn
        ),
        PAY,
        years,
    )


def test_curve_with_uncertain_decline_is_described_as_plateau():
    text = describe_quadratic_effect((0.865, 0.72, 1.04))
    assert_contains_in_order(
        text, "57% higher", "above 33 years", "no clear trend", forbidden=("lower", "peak")
    )
    assert_contains_in_order(
        text, "+28% from 3 years", "+14% from 15 years", "none that is clear from 28 years"
    )


def test_curve_with_clear_decline_is_described_as_peak():
    # From 33 to 50: exp(-0.0005 × 17²) = 0.865
    assert_contains_in_order(
        describe_quadratic_effect((0.8655, 0.78, 0.96)),
        "at 33 years",
        "57% higher than at 3",
        "highest when experience is around 33 years",
        forbidden=("no clear trend",),
    )


RATIO_SPAN = make_contrast(3_000, 8_000, ratio=(1.4, 1.3, 1.5))


def test_log_linear_reports_percentage_per_step():
    # exp(0.063) = 1.0650, not 1.063
    step = make_contrast(5_000, 6_000, ratio=(exp(0.063), exp(0.051), exp(0.075)))
    text = describe_effect(make_effect(LOT, step, "percent", span=RATIO_SPAN), PRICE, LOT)
    assert_contains_in_order(text, "6.5% higher per 1,000 sq ft", "5.2% to 7.8%")


def test_linear_log_reports_amount_per_ten_percent():
    # 25,200 × ln 1.1 = 2,402
    step = make_contrast(5_000, 5_500, tuple(b * log(1.1) for b in (25_200, 21_000, 29_400)))
    text = describe_effect(make_effect(LOT, step, proportional=True, span=SLOPE.span), PRICE, LOT)
    assert_contains_in_order(text, "$2,400 higher per 10% more", "$2,000 to $2,800")


def test_log_log_reports_percentage_per_ten_percent():
    # 1.1^0.37 = 1.0359
    step = make_contrast(5_000, 5_500, ratio=tuple(1.1**b for b in (0.37, 0.31, 0.43)))
    effect = make_effect(LOT, step, "percent", proportional=True, span=RATIO_SPAN)
    text = describe_effect(effect, PRICE, LOT)
    assert_contains_in_order(text, "3.6% higher per 10% more", "3.0% to 4.2%")


@pytest.mark.parametrize("verb", [None, "are denied"])
def test_logistic_reports_probabilities_without_odds(verb):
    record = make_categorical("record", "a bad credit record")
    step = make_contrast("no", "yes", (0.212, 0.141, 0.283), (5.21, 3.6, 7.5), before=0.101)
    effect = make_effect(record, step, "chance", outcome_levels=("yes",))
    denial = make_categorical("deny", "denial", verb=verb)
    text = describe_effect(effect, denial, record, LOT, family="logistic", event="yes")
    assert_contains_in_order(
        text,
        "with a bad credit record",
        "31% are denied" if verb else "the denial rate is 31%",
        "against 10% without one",
        forbidden=("odds", "times", "as likely"),
    )
    assert_contains_in_order(text, "21 percentage points", "14 to 28")


@pytest.mark.parametrize("verb", [None, "make"])
def test_count_model_reports_percentage(verb):
    visits = make_continuous("visits", "visits", ("visit", "visits"), counted=True, verb=verb)
    insured = make_categorical("insured", "insurance")
    step = make_contrast("no", "yes", ratio=(1.236, 1.13, 1.352), before=4.87)
    text = describe_effect(
        make_effect(insured, step, "rate"), visits, insured, LOT, family="poisson"
    )
    assert_contains_in_order(text, "24% more" if verb else "24% higher", "13% to 35%")
    assert_contains_in_order(text, "visits")


MARRIED = make_categorical("married", "a spouse")


def test_interval_containing_zero_has_no_direction():
    effect = make_effect(MARRIED, make_contrast("no", "yes", ratio=(1.04, 0.958, 1.129)), "percent")
    text = describe_effect(effect, PAY, MARRIED, matters=FIVE_PERCENT)
    assert_contains_in_order(
        text, "does not clearly differ by spouse", "from −4% to +13%", forbidden=("about", "same")
    )


def test_interval_within_relevance_threshold_reports_equivalence():
    step = make_contrast("no", "yes", ratio=(1.004, 0.979, 1.03), verdict="same")
    text = describe_effect(
        make_effect(MARRIED, step, "percent"), PAY, MARRIED, matters=FIVE_PERCENT
    )
    assert_contains_in_order(
        text, "practically the same", "from −2.1% to +3.0%", "5%", forbidden=("the a",)
    )


def test_clear_small_effect_is_flagged():
    step = make_contrast(5_000, 6_000, ratio=(1.006, 1.004, 1.008))
    span = make_contrast(2_800, 7_200, ratio=(1.006**4.4, 1.018, 1.036))  # 1.0267
    effect = make_effect(LOT, step, "percent", span=span, small=True)
    assert_contains_in_order(
        describe_effect(effect, PRICE, LOT, matters=FIVE_PERCENT), "2.7% higher", "less than the 5%"
    )
    assert_contains_in_order(describe_effect(effect, PRICE, LOT), "2.7% higher", "small")


def test_sign_flip_names_control():
    ideal, weight = make_categorical("ideal", "an ideal cut"), make_continuous("carat", "weight")
    adjusted = make_contrast("no", "yes", ratio=(1.108, 1.09, 1.126))
    unadjusted = make_contrast("no", "yes", ratio=(0.781, 0.72, 0.85))
    flip = SignFlip(unadjusted=unadjusted, adjusted=adjusted, confounder="carat")
    text = describe_effect(
        make_effect(ideal, adjusted, "percent", unadjusted=unadjusted, sign_flip=flip),
        PRICE,
        ideal,
        weight,
    )
    assert_contains_in_order(
        text,
        "with an ideal cut",
        "11% higher",
        "before any adjustment, price is lower with an ideal cut",
        "reverses once weight",
    )


def build_shape_lead(margin, is_tied):
    scores = (
        ShapeScore(name="raw", score=16_000, excess_loss=margin, tied=is_tied, contrasts={}),
        ShapeScore(
            name="log_linear", score=16_000 * (1 - margin), excess_loss=0, tied=True, contrasts={}
        ),
    )
    comparison = ShapeComparison(scores=scores, best="log_linear", clearly_better=not is_tied)
    return shapes.build_lead(make_labels(PRICE, LOT, shapes=comparison), comparison)


def test_shape_lead_reflects_margin_of_best_shape():
    assert_contains_in_order(
        build_shape_lead(0.02, False), "percentage", "predicts best", "narrowly", "2%"
    )
    assert_contains_in_order(
        build_shape_lead(0.2, False), "percentage", "predicts best", "20%", forbidden=("narrowly",)
    )
    assert_contains_in_order(build_shape_lead(0.004, True), "too close to call")


def test_stored_non_robust_verdict_is_described_as_uncertain():
    step = make_contrast(5_000, 6_000, (2_000, -310, 4_310), verdict="fragile")
    text = describe_effect(
        make_effect(LOT, step), PRICE, LOT, errors=StandardErrorSpec(secondary_kind="HC3")
    )
    assert_contains_in_order(text, "not clearly", "from −$300 to +$4,300")


def test_effect_failing_holm_correction_is_excluded_from_summary():
    nonsignificant_effect = replace(SLOPE, passes_holm_correction=False)
    assert_contains_in_order(
        describe_effect(nonsignificant_effect, PRICE, LOT), "$22,000 higher", "could be chance"
    )
    assert (
        summary.select_findings(
            make_labels(PRICE, LOT, variable_effects=(nonsignificant_effect,)).model
        )
        == []
    )


@pytest.mark.parametrize(
    ("reason", "expected_text"),
    [
        ("aliased", "cannot separate lot size"),
        ("constant", "lot size is the same in every row"),
        ("absorbed", "lot size never varies within one street"),
        ("separated", "predicts the outcome perfectly"),
        ("rare", "too few homes"),
        ("few_rows", "too little data"),
    ],
)
def test_withheld_effect_states_reason_without_direction(reason, expected_text):
    text = describe_effect(
        make_effect(LOT, withheld=reason), PRICE, LOT, panel=(make_categorical("street"),)
    )
    assert_contains_in_order(text, "no figure", expected_text, forbidden=("higher", "lower"))


def get_change_tile_text(**change_fields):
    model = make_labels(PRICE, LOT, variable_effects=(SLOPE,), rows_used=546).model
    track = Track(
        name="m", last_good=NOW, changes=Changes(since=NOW, rows_before=500, **change_fields)
    )
    tile = build_change_tile(
        Results(title="", created=NOW, models=(model,), tracks=(track,)), model
    )
    return f"{tile.answer}. {tile.text}"


def test_change_tile_describes_shifts_and_effect_changes():
    shift = InputShift(variable="lot", kind="new_rows", baseline=1_650, current=465)
    text = get_change_tile_text(shifts=(shift,))
    assert_contains_in_order(
        text, "check the data", "46 new homes", "465 sq ft", "below", forbidden=("1,650",)
    )
    move = EffectChange(
        variable="lot",
        baseline=make_contrast(5_000, 6_000, (2_080, 1_500, 2_660)),
        current=SLOPE.step,
    )
    assert_contains_in_order(
        get_change_tile_text(effect_changes=(move,)),
        "moved",
        "now +$4,400",
        "1 January 2025",
        "+$2,100",
    )
    assert_contains_in_order(
        get_change_tile_text(now_clear=("lot",)), "nothing notable", "546 homes", "46 more"
    )
