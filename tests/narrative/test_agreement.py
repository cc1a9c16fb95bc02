"""Sentences, tables and charts agree and are correct, on random data, formulas and families."""

import re
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest
import statsmodels.formula.api as smf
from pytest import approx
from scipy import stats

from narrative.sentence_parsing import (
    NUMBER_PATTERN,
    SHARES_PATTERN,
    find_panels,
    parse_interval,
    parse_key_figure,
    parse_number,
    parse_numbers,
    parse_signed_differences,
)
from oracles import ModelCase, OracleFactor, draw_random_case, fit_reference_likelihood
from plainfit.config.loader import load_config_mapping
from plainfit.narrative.narration import narrate_model, narrate_results
from plainfit.narrative.overview import build_overview
from plainfit.narrative.templates.findings import MULTIPLE_COMPARISONS
from plainfit.runner.build_outputs import build_outputs
from renderers.inspection import find_bad_tokens, find_causal_words, find_jargon
from support import (
    NOW,
    analyze_all_segments,
    analyze_formula,
    extract_text,
    find_by_class,
    get_conclusion,
    get_raised_codes,
    parse_html,
    select_quick_cases,
)

FAMILIES = ["logistic", "probit", "poisson", "negative_binomial", "ordinal", "multinomial"]
CASES = [("linear", seed) for seed in range(8)]
CASES += [(family, 10 + 3 * i + seed) for i, family in enumerate(FAMILIES) for seed in range(2)]
BLOCK_TAGS = ("h1", "h2", "h3", "h4", "p", "th", "td")
UNCERTAIN_PATTERN = "not clearly|is uncertain|(?:groups|Any link with y|but that) could be chance"

parametrize_cases = pytest.mark.parametrize(("family", "seed"), CASES)


def make_case(family, seed):
    """Odd seeds use a small sample, so that every verdict occurs."""
    case = draw_random_case(
        seed, family, weighted=seed % 4 == 3, row_count=150 if seed % 2 else 400
    )
    is_log_outcome = family == "linear" and seed % 3 == 0
    return case.apply_shape("log_linear") if is_log_outcome else case


@cache
def render_case(family, seed):
    case = make_case(family, seed)
    config = {
        "datasets": {"d": {}},
        "models": {"m": {"formula": case.formula, **case.model_config}},
    }
    loaded_config = load_config_mapping(config, Path.cwd(), frame_names=["d"])
    outputs = build_outputs(loaded_config, NOW, with_plots=True, frames={"d": case.frame})
    (model,) = outputs.results.models
    assert model.status == "ok", model.error
    return model, outputs.plots["m"], parse_html(outputs.html)


def get_panels_by_variable(model, html):
    panels_by_variable = {extract_text(panel.find(".//h4")): panel for panel in find_panels(html)}
    assert sorted(panels_by_variable) == sorted(
        effect.variable for effect in model.variable_effects
    )
    return panels_by_variable


def get_panel_text(panel):
    return " ".join(extract_text(element) for element in find_by_class(panel, "reading"))


def get_style_percent(element, name):
    return float(re.search(rf"{name}:([\d.]+)%", element.get("style"))[1])


@parametrize_cases
def test_report_text_has_no_bad_tokens_causal_words_or_jargon(family, seed):
    model, _, html = render_case(family, seed)
    texts = [sentence.text for variant in model.variants for sentence in variant.sentences]
    texts += [finding.message for finding in model.findings]
    texts += [
        "".join(element.itertext())
        for element in html.find("body").iter()
        if element.tag in BLOCK_TAGS
    ]
    text = " | ".join(texts)
    assert find_bad_tokens(text) + find_causal_words(text) == []
    assert find_jargon(extract_text(find_by_class(html, "summary")[0])) == []


@parametrize_cases
def test_panel_figure_matches_sentence_and_chart(family, seed):
    model, plots, html = render_case(family, seed)
    for name, panel in get_panels_by_variable(model, html).items():
        text, key_figure = get_panel_text(panel), extract_text(find_by_class(panel, "key")[0])
        is_uncertain = bool(re.search(UNCERTAIN_PATTERN, text))
        assert (
            is_uncertain == key_figure.startswith("Not clear") == ("muted" in panel.get("class"))
        ), text
        alt = panel.find(".//img").get("alt")
        assert is_uncertain == bool(re.search(UNCERTAIN_PATTERN, alt))
        if is_uncertain:
            assert parse_signed_differences(text) == [], text
            assert "anywhere" not in text or re.search(r"from −\S+ to \+", text), text
        else:
            assert (
                parse_key_figure(key_figure)
                == parse_signed_differences(text)[0]
                == parse_signed_differences(alt)[0]
            ), (key_figure, text)
            conclusion, in_percent = get_conclusion(model, name), key_figure.split()[0][-1] in "%×"
            assert_chart_matches_figure(
                parse_key_figure(key_figure), in_percent, conclusion, model, name, plots
            )


def assert_chart_matches_figure(figure, in_percent, conclusion, model, name, plots):
    """The line changes by `figure` over `conclusion`. Of several lines, one has its sign."""
    levels = [level.name for level in model.get_variable(name).levels]
    endpoints = [conclusion.start, conclusion.end]
    if levels:
        endpoints = [levels.index(v if isinstance(v, str) else f"{v:g}") for v in endpoints]
    differences = []
    for line in plots.relations[name].lines:
        before, after = np.interp(endpoints, line.x, line.y)
        multiplier = 100 if model.outcome.levels else 1
        differences.append(
            100 * (after / before - 1) if in_percent else multiplier * (after - before)
        )
    if len(differences) == 1:
        assert figure == approx(differences[0], rel=0.12)
    else:
        assert np.sign(figure) in np.sign(differences)


@parametrize_cases
def test_summary_matches_bars_and_findings(family, seed):
    model, _, html = render_case(family, seed)
    panels_by_variable, bar_scales = get_panels_by_variable(model, html), []
    for row in find_by_class(find_by_class(html, "summary")[0], "findings")[0].find(".//tbody"):
        (finding,) = find_by_class(row, "finding")
        text, panel = extract_text(finding.find("small")), panels_by_variable[finding.text]
        assert (
            parse_signed_differences(text)[:1]
            == parse_signed_differences(get_panel_text(panel))[:1]
        )
        is_uncertain = bool(re.search(UNCERTAIN_PATTERN, text))
        assert is_uncertain == ("muted" in panel.get("class"))
        assert is_uncertain == ("Not clear" in extract_text(row))
        if is_uncertain:
            continue
        assert MULTIPLE_COMPARISONS not in get_panel_text(panel)
        figure = parse_key_figure(extract_text(find_by_class(row, "figure")[0]))
        fill, interval_bar, point = (
            find_by_class(row, part)[0] for part in ("fill", "range", "point")
        )
        left, width = get_style_percent(fill, "margin-left"), get_style_percent(fill, "width")
        zero, estimate_position = (left, left + width) if figure > 0 else (left + width, left)
        assert get_style_percent(point, "margin-left") == approx(estimate_position, abs=0.11)
        low = get_style_percent(interval_bar, "margin-left")
        assert not low + 0.11 < zero < low + get_style_percent(interval_bar, "width") - 0.11
        bar_scales.append(width / abs(figure))
        conclusion = get_conclusion(model, finding.text)
        assert figure == parse_signed_differences(text)[0]
        assert conclusion.on_summary and conclusion.text == f"{finding.text}. {text}"
    assert bar_scales == approx(bar_scales[:1] * len(bar_scales), rel=0.12)


@parametrize_cases
def test_sentence_matches_coefficient_row(family, seed):
    model, _, _ = render_case(family, seed)
    for variant in model.variants:
        for sentence in variant.sentences:
            (term, *others), text = sentence.terms, sentence.text
            if others or term == "Intercept":
                continue
            row = variant.get_coefficient(term)
            if not re.search(UNCERTAIN_PATTERN, text):
                assert row.ci_low * row.ci_high > 0, text
                assert parse_direction(text) == ("higher" if row.estimate > 0 else "lower"), text
            elif row.ci_low * row.ci_high > 0:
                assert "uncertain" in text


def parse_direction(text):
    if differences := parse_signed_differences(text):
        return "higher" if differences[0] > 0 else "lower"
    return re.search(r"about .*?(higher|lower)", text)[1]


def fit_reference(frame, outcome, family, is_heteroskedastic):
    """Return the fit, and each term's interval half-width: the wider of the default and HC3."""
    formula = f"{outcome.replace('log', 'np.log')} ~ x + z + u + b"
    if family == "linear":
        fitted = smf.ols(formula, frame).fit()
        errors = fitted.HC3_se if is_heteroskedastic else np.maximum(fitted.HC3_se, fitted.bse)
        return fitted, stats.t.ppf(0.975, fitted.df_resid) * errors
    fitted = getattr(smf, family.replace("logistic", "logit"))(formula, frame).fit(disp=0)
    case = ModelCase(frame.assign(e=1.0), [(OracleFactor(name),) for name in "xzub"], family)
    errors = fit_reference_likelihood(case, case.build_design(), "HC3").table.std_error
    # The default for counts is HC0, which never exceeds HC3 here.
    errors = errors if family == "poisson" else np.maximum(errors, fitted.bse)
    return fitted, stats.norm.ppf(0.975) * errors


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(
    ("family", "outcome"),
    [("linear", "y"), ("linear", "log(y)"), ("poisson", "y"), ("logistic", "y"), ("probit", "y")],
)
def test_figures_and_verdicts_match_statsmodels(family, outcome, seed):
    frame = draw_random_case(100 + seed, family).frame
    model = analyze_formula(frame, f"{outcome} ~ x + z + u + b", family=family, variants=["raw"])
    fitted, half_widths = fit_reference(
        frame, outcome, family, "heteroskedastic" in get_raised_codes(model)
    )
    sentences = narrate_model(model).get_variant("raw").sentences
    for (name,), text in ((sentence.terms, sentence.text) for sentence in sentences[:4]):
        assert bool(re.search(UNCERTAIN_PATTERN, text)) == (
            abs(fitted.params[name]) < half_widths[name]
        )
        if re.search(UNCERTAIN_PATTERN, text):
            continue
        pattern = f"[Ww]hen {name} is ({NUMBER_PATTERN}).*? when it is ({NUMBER_PATTERN})"
        end, start = map(parse_number, re.search(pattern, text).groups())
        step = end - start
        figure = parse_signed_differences(text)[0]
        differences = step * (fitted.params[name] + half_widths[name] * np.array([0, -1, 1]))
        if family in ("logistic", "probit"):
            expected = [
                100 * fitted.predict(frame.assign(**{name: v})).mean() for v in (end, start)
            ]
            shares = map(float, re.search(SHARES_PATTERN, text).groups())
            assert list(shares) == approx(expected, abs=0.8)
            assert figure == approx(expected[0] - expected[1], abs=0.5)
            continue
        expected = (
            differences if (family, outcome) == ("linear", "y") else 100 * np.expm1(differences)
        )
        # A multiple has two significant digits of the ratio, not of the percentage.
        tolerance = 0.045 * (abs(figure) + 100 * ("times as high" in text))
        assert figure == approx(expected[0], abs=tolerance)
        assert parse_interval(text) == approx(sorted(abs(expected[1:])), abs=tolerance)


def collect_conclusions(frame, formula, options):
    results = narrate_results(analyze_all_segments(frame, formula, **options))
    (model,), (block,) = results.models, build_overview(results).blocks
    verdicts = {
        (variant.name, frozenset(map(split_term, sentence.terms))): re.findall(
            rf"{UNCERTAIN_PATTERN}|could be chance|small|peak|low point|no clear trend",
            sentence.text,
        )
        for variant in model.variants
        for sentence in variant.sentences
    }
    return block, verdicts, sorted(finding.code for finding in model.findings)


def split_term(term):
    return frozenset(re.split(":| ~ ", term))


@pytest.mark.parametrize(("family", "seed"), select_quick_cases(CASES, 3))
def test_conclusions_are_invariant_to_predictor_order(family, seed):
    case = make_case(family, seed)
    reversed_case = replace(case, terms=[term[::-1] for term in case.terms[::-1]])
    actual, expected = (
        collect_conclusions(case.frame, ordered_case.formula, case.model_config)
        for ordered_case in (reversed_case, case)
    )
    assert actual[1:] == expected[1:]
    # A caution may list its variables in the order written.
    assert (actual[0].headline, actual[0].lines[:-2]) == (
        expected[0].headline,
        expected[0].lines[:-2],
    )


@pytest.mark.parametrize(("family", "seed"), select_quick_cases(CASES, 3))
def test_conclusions_are_invariant_to_rescaling(family, seed):
    case = make_case(family, seed)
    columns = ["x", "z", "y"] if family == "linear" else ["x", "z"]
    rescaled = case.frame.assign(**{name: 1_000 * case.frame[name] for name in columns})
    actual, expected = (
        collect_conclusions(frame, case.formula, case.model_config)
        for frame in (rescaled, case.frame)
    )
    assert actual[1:] == expected[1:]
    for actual_line, expected_line in zip(
        (actual[0].headline, *actual[0].lines),
        (expected[0].headline, *expected[0].lines),
        strict=True,
    ):
        assert re.sub(NUMBER_PATTERN, "#", actual_line) == re.sub(
            NUMBER_PATTERN, "#", expected_line
        )
        for actual_value, expected_value in zip(
            parse_numbers(actual_line), parse_numbers(expected_line), strict=True
        ):
            assert actual_value in (
                approx(expected_value, rel=0.02),
                approx(1_000 * expected_value, rel=0.02),
            ), actual_line
