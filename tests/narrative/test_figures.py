"""Number formatting, on seeded random values of all magnitudes."""

import re
from math import exp

import numpy as np
import pytest
from pytest import approx

from narrative.records import (
    AIRCON,
    LOT,
    PRICE,
    make_continuous,
    make_contrast,
    make_labels,
    make_variant,
)
from narrative.sentence_parsing import (
    parse_interval,
    parse_key_figure,
    parse_number,
    parse_numbers,
    parse_signed_differences,
)
from plainfit.narrative.effects.contrast_formatter import ContrastFormatter
from plainfit.narrative.formatting import numbers
from plainfit.narrative.formatting.emphasis import strip_emphasis
from plainfit.narrative.variants.ratios import format_ratio
from renderers.inspection import SCIENTIFIC, find_bad_tokens

DRAW_COUNT = 1_500
EDGE_CASES = [
    0.0,
    -0.0,
    1.0,
    -1.0,
    0.995,
    0.9996,
    9.995,
    99.95,
    999.5,
    999_950.0,
    -1e-12,
    1e15,
    0.285,
]
OUTCOMES = {
    "dollars": PRICE,
    "percent": make_continuous("y", unit="%"),
    "bare": make_continuous("y"),
}


def draw_values(seed):
    rng = np.random.default_rng(seed)
    return (
        EDGE_CASES
        + (rng.choice([-1, 1], DRAW_COUNT) * 10 ** rng.uniform(-9, 14, DRAW_COUNT)).tolist()
    )


def assert_readable(text):
    assert not find_bad_tokens(text)
    assert not re.search(f"{SCIENTIFIC}|-", text), text


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (4_412.3, "4,410"),
        (-0.000_070_04, "−0.0000700"),
        (0.2855, "0.286"),
        (999.6, "1,000"),
        (2_345_678, "2.35 million"),
        (-0.0, "0"),
    ],
)
def test_number_is_formatted_to_three_significant_digits(value, expected):
    assert numbers.format_significant(value) == expected


@pytest.mark.parametrize("digits", [2, 3])
def test_formatted_number_round_trips(digits):
    for value in draw_values(digits):
        text = numbers.format_significant(value, digits)
        assert_readable(text)
        assert parse_number(text) == approx(value, rel=0.51 * 10 ** (1 - digits), abs=0)


def test_table_cell_has_four_digits_and_no_signed_zero():
    for value in draw_values(4):
        text = numbers.format_table_cell(value)
        assert not find_bad_tokens(f"{text} {numbers.format_fixed(value, 2)}")
        parsed = float(text.replace("−", "-").replace(",", ""))
        assert parsed == approx(value, rel=5.1e-3 if "e" in text else 5.1e-4, abs=0)


def test_shares_and_p_values_are_not_rounded_to_bounds():
    for offset in np.geomspace(1e-9, 0.5, 300):
        assert numbers.format_share(offset) != "0%" and numbers.format_share(1 - offset) != "100%"
        assert parse_number(numbers.format_p_value(offset)) > 0
    assert [numbers.format_share(share) for share in (0, 0.374, 1)] == ["0%", "37%", "100%"]


def draw_contrasts(scale, outcome):
    """Yield (formatter, exact estimate and bounds). Some intervals have a bound near zero."""
    rng, labels = np.random.default_rng(0), make_labels(outcome, LOT)
    for _ in range(DRAW_COUNT):
        max_exponent = {"amount": 11, "percent": 0.6, "chance": -0.4}[scale]
        center = rng.choice([-1, 1]) * 10 ** rng.uniform(-6, max_exponent)
        half_width = abs(center) * rng.choice([10 ** rng.uniform(-4, 0.3), rng.uniform(0.98, 1.02)])
        interval_values = [float(center + offset) for offset in (0, -half_width, half_width)]
        if scale == "percent":
            expected = [100 * (exp(value) - 1) for value in interval_values]
            yield (
                ContrastFormatter(
                    labels, make_contrast(0, 1, ratio=tuple(map(exp, interval_values))), scale
                ),
                expected,
            )
        else:
            before = rng.uniform(max(-center, 0), min(1 - center, 1)) if scale == "chance" else 1
            expected = [value * (100 if scale == "chance" else 1) for value in interval_values]
            yield (
                ContrastFormatter(
                    labels, make_contrast(0, 1, tuple(interval_values), before=before), scale
                ),
                expected,
            )


@pytest.mark.parametrize(
    ("scale", "outcome"),
    [*(("amount", name) for name in OUTCOMES), ("percent", "bare"), ("chance", "bare")],
)
def test_rounded_interval_contains_estimate_and_preserves_signs(scale, outcome):
    for formatter, expected in draw_contrasts(scale, OUTCOMES[outcome]):
        texts = [
            formatter.format_signed(),
            formatter.format_signed_interval(),
            formatter.format_estimate(),
            formatter.format_interval(),
        ]
        assert_readable(" ; ".join(texts))
        if formatter.is_multiple:
            estimate, (low, high) = parse_key_figure(texts[0]), parse_numbers(texts[1])
            assert parse_signed_differences(texts[2]) == [estimate]
            ratios = [1 + value / 100 for value in expected]
            assert 1 + estimate / 100 == approx(ratios[0], rel=0.05) and ratios[0] >= 2
            assert np.sign([low, high]).tolist() == np.sign(expected[1:]).tolist()
            if formatter.contrast.clear and "almost no" not in texts[3]:
                low, high = parse_interval(texts[3])
                assert 0 < low <= estimate <= high, texts
                assert [1 + low / 100, 1 + high / 100] == approx(ratios[1:], rel=0.05)
            continue
        estimate, low, high = parse_numbers(f"{texts[0]} ; {texts[1]}")
        assert low <= estimate <= high, texts
        assert np.sign([estimate, low, high]).tolist() == np.sign(expected).tolist(), (
            texts,
            expected,
        )
        assert parse_signed_differences(texts[2]) == [estimate]
        if formatter.contrast.clear:
            assert estimate == approx(expected[0], rel=0.34 if scale == "chance" else 0.05)
            assert parse_numbers(texts[3]) in ([], sorted([abs(low), abs(high)]))
        assert scale != "percent" or low > -100 or "over" in texts[1]


def test_rounded_probabilities_differ_by_rounded_contrast():
    for formatter, _ in draw_contrasts("chance", PRICE):
        texts = formatter.format_shares()
        after, before = map(parse_number, texts)
        assert 0 < after < 100 and 0 < before < 100, texts
        if formatter.contrast.clear and all(text[0].isdigit() for text in texts):
            assert after - before == approx(parse_number(formatter.format_signed()), rel=1e-6)
            assert before == approx(100 * formatter.contrast.before, abs=1)


def test_odds_ratio_round_trips_and_differs_from_its_bounds():
    labels = make_labels(AIRCON, LOT, family="logistic")
    for log_ratio in np.random.default_rng(0).uniform(-6.9, 6.9, DRAW_COUNT).tolist():
        logs = (log_ratio, log_ratio - 0.001, log_ratio + 0.001)
        text = strip_emphasis(
            format_ratio(labels, make_variant("raw", {"lot": logs}).coefficients[0])
        )
        assert_readable(text)
        estimate, low, high = parse_numbers(text)
        assert low < estimate < high and [estimate, low, high] == approx(np.exp(logs), rel=0.005)


def test_near_total_decrease_is_not_understated():
    step = make_contrast(0, 1, ratio=(0.000_006, 0.000_005, 0.000_007))
    text = ContrastFormatter(make_labels(PRICE, LOT), step, "percent").format_estimate()
    assert "over" in text or 99.99 <= parse_number(text) < 100, text
