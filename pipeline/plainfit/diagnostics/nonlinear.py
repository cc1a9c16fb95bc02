"""Whether the residuals are curved, or another shape fits clearly better."""

from dataclasses import replace

import numpy as np

from plainfit.analysis import thresholds
from plainfit.analysis.diagnostics import residual_tests
from plainfit.analysis.diagnostics.check_builder import build_check
from plainfit.analysis.diagnostics.context import DiagnosticContext
from plainfit.design.grouping import Grouping
from plainfit.estimators.fitted_model import EvaluatedBlock
from plainfit.estimators.group_sums import sum_by_group
from plainfit.estimators.hypothesis_tests import compute_joint_p
from plainfit.narrative.formatting.emphasis import mark_strong
from plainfit.narrative.formatting.grammar import capitalize_first
from plainfit.narrative.formatting.model_labels import ModelLabels
from plainfit.narrative.summary import MAX_CAUTIONED_FINDINGS
from plainfit.narrative.summary_answers import format_conflict
from plainfit.narrative.templates import Template
from plainfit.narrative.verdicts import Verdict
from plainfit.results.models import Check

MIN_CURVE_SHARE, CAUTION_CURVE_SHARE = 0.02, 0.1  # of the residual variance
CAUTION_RATIO = 2  # between the sizes of a finding in two shapes
CONFLICT = Template(
    "A more accurate version of the model puts the gap for {name} at {other_figure}, so treat "
    "{figure} as a rough figure."
)
# Text of a passed check, for each key in `check.figures`.
SHAPE_TEST_PASS_TEXTS = {
    "share": "no clear bend is left over",
    "behind": "no other shape tried predicts clearly better",
}


def run_check(context: DiagnosticContext) -> Check | None:
    """A caution needs a finding of another size in a better shape, or a large unresolved curve."""
    if all(variable.levels for variable in context.variables.values()):
        return None
    shapes = context.shapes
    is_testable = context.fit.linear_predictor_count == 1 and not context.fit.has_fixed_effects
    is_curved, share = _run_reset_test(context.rows, context.units) if is_testable else (False, 0.0)
    score = (
        next((candidate for candidate in shapes.scores if candidate.name == context.headline), None)
        if shapes
        else None
    )
    has_curved_finding = share > CAUTION_CURVE_SHARE and any(
        effect.passes_holm_correction and not context.variables[effect.variable].levels
        for effect in context.effects
    )
    if not (shapes and score):
        check = build_check("nonlinear", is_curved, (), has_curved_finding, share=share)
        return check if is_testable else None
    min_gain = thresholds.SHAPE_AIC if score.std_error is None else thresholds.SHAPE_GAIN
    has_better_shape = not score.tied and (
        shapes.clearly_better or (is_curved and score.excess_loss > min_gain)
    )
    figures = {"behind": score.excess_loss} | ({"share": share} if is_testable else {})
    findings = [effect for effect in context.effects if effect.passes_holm_correction]
    conflicting = [
        effect.variable
        for effect in findings[:MAX_CAUTIONED_FINDINGS]
        if (other := shapes.find_conflicting_contrast(effect))
        and not 1 / CAUTION_RATIO
        < other.difference.estimate / effect.main_contrast.difference.estimate
        < CAUTION_RATIO
    ]
    is_serious = conflicting if has_better_shape else has_curved_finding
    check = build_check(
        "nonlinear", is_curved or has_better_shape, conflicting, is_serious, **figures
    )
    return replace(check, shape=shapes.best if has_better_shape else None)


def _run_reset_test(rows: EvaluatedBlock, units: Grouping | None) -> tuple[bool, float]:
    """RESET, on standardized predictions so that the outcome's units do not matter."""
    sqrt_weights, residuals = residual_tests.whiten_residuals(rows)
    z = residual_tests.standardize_values(rows.fit.coefficients[0] @ rows.x)
    added, codes = (
        np.array([z * z, z * z * z]) * sqrt_weights,
        units.encode_groups(rows.block) if units else None,
    )
    p_value, share = _run_score_test(added, rows.regressors * sqrt_weights, residuals, codes)
    return p_value < thresholds.TEST_LEVEL and share > MIN_CURVE_SHARE, share


def _run_score_test(
    added: np.ndarray, x: np.ndarray, residuals: np.ndarray, codes: np.ndarray | None
) -> tuple[float, float]:
    """Return the score test's p-value for the `added` columns, and their R² on `residuals`.

    The test is robust to heteroskedasticity, and to dependence within the groups `codes`.
    """
    residualized = residual_tests.remove_projection(x, added)
    residualized = residualized[
        np.linalg.norm(residualized, axis=1) > 1e-5 * np.linalg.norm(added, axis=1)
    ]
    if not len(residualized):
        return 1.0, 0.0
    scores = (
        residualized * residuals if codes is None else sum_by_group(residualized * residuals, codes)
    )
    chi_squared = float(
        residual_tests.compute_projection(scores, np.ones((1, scores.shape[1]))).sum()
    )
    share = float(
        (residual_tests.compute_projection(residualized, residuals[None]) ** 2).sum()
        / (residuals @ residuals)
    )
    return compute_joint_p(chi_squared, len(residualized), np.inf), share


def describe_check(labels: ModelLabels, check: Check) -> Verdict:
    question = "Does the shape fit?"
    if not check.raised:
        passed = [text for figure, text in SHAPE_TEST_PASS_TEXTS.items() if figure in check.figures]
        return Verdict(question, "Yes.", capitalize_first(", and ".join(passed)) + ".")
    if check.shape is None:
        return Verdict(
            question,
            "Not quite.",
            "The data follow a curve that the model does not capture, so the figures are only a "
            "rough guide.",
            "the pattern is not a straight line",
            "Try logs, squares or products in the formula.",
        )
    if labels.model.ranked_by == check.shape:
        return Verdict(question, "No, but", "the findings come from a shape that fits better.")
    if not check.caution:
        return Verdict(
            question, "Nearly.", "Another shape fits better, with broadly the same findings."
        )
    effect = labels.model.get_variable_effect(check.variables[0])
    assert effect is not None
    return Verdict(
        question,
        "Not quite.",
        CONFLICT(**format_conflict(labels, effect)),
        f"for {labels.join_phrase(check.variables, 3)}, the size of the link is uncertain",
        f"Lead with the best shape: {mark_strong('headline: best')}",
    )
