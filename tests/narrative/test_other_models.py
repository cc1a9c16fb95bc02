"""Sentences for ordered and unordered outcomes, other estimators and segments."""

from dataclasses import replace

import pytest

from narrative.records import (
    AIRCON,
    LOT,
    PRICE,
    describe_effect,
    make_categorical,
    make_continuous,
    make_contrast,
    make_effect,
    make_labels,
    make_variant,
)
from plainfit.narrative import summary
from plainfit.narrative.formatting.emphasis import strip_emphasis
from plainfit.narrative.segments import SegmentNarrator
from plainfit.narrative.variants import estimators
from plainfit.results.models import Model
from plainfit.results.run import HeterogeneityTest, SegmentComparison
from plainfit.results.variants import Component, RidgePath
from support import assert_contains_in_order

AGE = make_continuous("age", "age", ("year", "years"), mean=40)


def test_count_model_reports_negative_slope_as_percentage():
    visits = make_continuous("visits", "doctor visits", ("visit", "visits"), counted=True)
    step = make_contrast(40, 50, ratio=(0.8, 0.74, 0.865), before=5.2)
    text = describe_effect(make_effect(AGE, step, "rate"), visits, AGE, family="negative_binomial")
    assert_contains_in_order(
        text,
        "at 50 years",
        "doctor visits are",
        "20% lower than at 40",
        "14% to 26%",
        forbidden=("odds",),
    )


def test_ordinal_sentence_names_cutpoint():
    rating = make_categorical("rating", "satisfaction", ("low", "middling", "high"))
    step = make_contrast(40, 50, (0.12, 0.08, 0.16), (1.65, 1.39, 1.96), before=0.45)
    effect = make_effect(AGE, step, "chance", outcome_levels=("middling", "high"))
    text = describe_effect(effect, rating, AGE, family="ordinal")
    assert_contains_in_order(
        text, "satisfaction", "middling", "or above", "12 percentage points", "8 to 16"
    )
    assert_contains_in_order(
        text, "57% of homes at 50 years", "45% at 40", forbidden=("odds", "as likely")
    )


def test_multinomial_sentence_names_levels_with_clear_contrasts():
    mode = make_categorical("mode", "travel mode", ("bus", "car", "walk"))
    contrasts = {
        "bus": make_contrast(40, 50, (-0.01, -0.04, 0.02), before=0.3),
        "car": make_contrast(40, 50, (0.15, 0.11, 0.19), before=0.4),
        "walk": make_contrast(40, 50, (-0.14, -0.17, -0.11), before=0.3),
    }
    effect = make_effect(
        AGE,
        contrasts["car"],
        "chance",
        outcome_levels=("car",),
        other_outcomes=tuple(contrasts.items()),
    )
    text = describe_effect(effect, mode, AGE, family="multinomial")
    assert_contains_in_order(
        text, "car", "55%", "40%", "15 percentage points", "walk", "14 percentage points lower"
    )
    assert_contains_in_order(text, "walk", forbidden=("bus", "odds", "or above"))


POSITIVE_EFFECT = make_effect(LOT, make_contrast(5_000, 6_000, (4_400, 3_600, 5_200)))
RAW = make_variant(
    "raw",
    {"Intercept": (34_000, 30_000, 38_000), "lot": (4.4, 3.6, 5.2), "aircon[yes]": (90, -50, 230)},
    variable_effects=(
        POSITIVE_EFFECT,
        make_effect(AIRCON, make_contrast("no", "yes", (90, -50, 230))),
    ),
)


def describe_variant(other_variant, **options):
    labels = make_labels(
        PRICE,
        LOT,
        AIRCON,
        variants=(RAW, other_variant),
        variable_effects=RAW.variable_effects,
        **options,
    )
    return strip_emphasis(estimators.describe_estimator(labels, other_variant))


def test_within_sentence_names_groups_and_changed_conclusions():
    panel = (make_categorical("street", "street"),)
    negative_effect = make_effect(LOT, make_contrast(5_000, 6_000, (-900, -1_500, -300)))
    within = make_variant(
        "within", {}, variable_effects=(negative_effect, make_effect(AIRCON, withheld="absorbed"))
    )
    text = describe_variant(within, panel=panel)
    assert_contains_in_order(
        text, "each street", "changes the conclusion for lot size", "cannot estimate air"
    )
    consistent_variant = replace(within, variable_effects=RAW.variable_effects)
    assert_contains_in_order(
        describe_variant(consistent_variant, panel=panel),
        "keeps its direction",
        forbidden=("changes",),
    )
    labels = make_labels(PRICE, LOT, AIRCON, panel=panel, headline="within", variants=(RAW, within))
    assert_contains_in_order(summary.describe_controls(labels), "one street with itself")


@pytest.mark.parametrize(("lot", "verdict"), [(3.9, "keeps its direction"), (-0.2, "for lot size")])
def test_ridge_and_pcr_compare_only_clear_coefficients(lot, verdict):
    estimates = {"Intercept": 35_000, "lot": lot, "aircon[yes]": -12}
    path = RidgePath(penalties=(), coefficients={})
    ridge = make_variant("ridge", estimates, path=path, settings={"penalty": 12.34})
    assert_contains_in_order(
        describe_variant(ridge), "towards zero", "12.3", verdict, forbidden=("air conditioning",)
    )
    shares = tuple(Component(variance_share=share, loadings={}) for share in (0.714, 0.286))
    pcr = make_variant("pcr", estimates, components=shares, settings={"components": 1})
    assert_contains_in_order(
        describe_variant(pcr), "strongest", "71%", verdict, forbidden=("air conditioning",)
    )


def test_bayes_sentence_reports_changed_conclusions_and_dominant_prior():
    bayes = replace(RAW, name="bayes", variable_effects=())
    assert_contains_in_order(describe_variant(bayes), "belief", "keeps its direction")
    wide_estimates = {
        "Intercept": (1, 0.5, 2),
        "lot": (3, -0.1, 6.1),
        "aircon[yes]": (80, -50, 210),
    }
    assert_contains_in_order(
        describe_variant(make_variant("bayes", wide_estimates)),
        "changes the conclusion for lot size",
    )
    prior_dominated_text = describe_variant(replace(bayes, prior_dominates=True))
    assert_contains_in_order(prior_dominated_text, "nothing is concluded", forbidden=("keeps",))


def describe_segments(differs, average=None):
    region = make_categorical("region", "region", ("north", "south", "west", "isles"))
    contrasts = {
        "north": make_contrast(5_000, 6_000, (6_120, 5_000, 7_240)),
        "south": make_contrast(5_000, 6_000, (-310, -2_400, 1_780)),
        "west": make_contrast(5_000, 6_000, (3_000, 2_000, 4_000)),
    }
    comparison = HeterogeneityTest(
        variable="lot",
        scale="amount",
        by_ratio=False,
        contrasts=contrasts,
        q=9,
        p_value=0.01,
        differs=differs,
        average=average,
    )
    models = [make_labels(PRICE, LOT, segment=name, by=region).model for name in contrasts]
    models.append(Model(name="m", segment="isles", by=region, status="failed", rows_used=3))
    narrator = SegmentNarrator(
        tuple(models),
        SegmentComparison(model="m", rows_unassigned=0, heterogeneity_tests=(comparison,)),
    )
    return strip_emphasis(
        f"{narrator.build_headline()}. {narrator.build_lead()} "
        f"{' '.join(narrator.list_sentences())}"
    )


def test_heterogeneous_segments_report_extreme_contrasts():
    text = describe_segments(differs=True)
    assert_contains_in_order(text, "lot size", "differs by region", "three groups", "1,500 homes")
    assert_contains_in_order(
        text,
        "per 1,000 sq ft",
        "−$300 for “south”",
        "+$6,100 for “north”",
        "For “south”, the gap could be chance",
    )


def test_segment_difference_requires_significant_test():
    text = describe_segments(differs=False)
    assert_contains_in_order(
        text,
        "no clear link, overall or by region: lot size",
        forbidden=("differs", "depends", "north"),
    )


def test_homogeneous_segments_report_average():
    text = describe_segments(
        differs=False, average=make_contrast(5_000, 6_000, (2_940, 2_100, 3_780))
    )
    assert_contains_in_order(
        text,
        "price rises with lot size",
        "on average",
        "$2,900 higher per 1,000 sq ft",
        "$2,100 to $3,800",
        "no clear difference by region",
    )
