"""One arm against the control: its interval, its relative lift and the decision."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from math import sqrt

import numpy as np

from plainfit.analysis.questions.experiment.lin import AdjustedMean, ArmTotals
from plainfit.estimators.hypothesis_tests import compute_critical_value
from plainfit.results.base import to_finite_float
from plainfit.results.questions.experiment import Arm, ArmWithheldReason, Decision
from plainfit.results.variable_effects import Contrast, Interval, Scale

MIN_EVENTS = 10  # in an arm and the control together
POWER = 0.8


@dataclass(frozen=True, kw_only=True)
class LiftRules:
    """`get_min_effect` maps the control's result to `matters`, in the outcome's units."""

    scale: Scale
    is_binary: bool
    is_sparse: bool  # binary, a count or mostly zero, so that the variance follows the mean
    is_nonnegative: bool
    mean_exposure: float
    confidence: float
    fixed_level: float  # the error rate of one comparison, if there is one look
    look_level: float
    errors: str
    better: str | None
    get_min_effect: Callable[[float], float | None]


def find_withheld_reason(
    arm: ArmTotals, control: ArmTotals, rules: LiftRules
) -> ArmWithheldReason | None:
    events = arm.nonzero_cases + control.nonzero_cases
    if rules.is_binary:
        events = min(events, arm.cases + control.cases - events)
    if rules.is_sparse and events < MIN_EVENTS:
        return "few_events"
    is_constant = any(each.response.minimum == each.response.maximum for each in (arm, control))
    return "no_variation" if is_constant else None


def compute_null_inflation(arm: ArmTotals, control: ArmTotals, rules: LiftRules) -> list[float]:
    """Return the factors that move each arm's variance to its value at the pooled mean.

    An arm that has few events by chance also has too small a variance, which inflates z.
    """
    if not rules.is_sparse:
        return [1.0, 1.0]
    pooled = arm.response + control.response
    means = np.array([pooled.mean, arm.response.mean, control.response.mean])
    variances = means * (1 - means) if rules.is_binary else means
    return list(variances[0] / variances[1:])


def compare_with_control(
    record: Arm,
    control_record: Arm,
    means: tuple[AdjustedMean, AdjustedMean],
    inflation: list[float],
    rules: LiftRules,
) -> tuple[Arm, Contrast]:
    """Add the comparison to `record`. `means` and `inflation` are the arm's and the control's."""
    arm, control = means
    assert record.mean is not None and control_record.mean is not None
    covariance = np.diag([arm.variance, control.variance])
    covariance[0, 1] = covariance[1, 0] = arm.compute_covariance(control)
    signs = np.array([1, -1])
    std_error = sqrt(max(signs @ covariance @ signs, 0))
    null_covariance = covariance * np.sqrt(np.outer(inflation, inflation))
    if signs @ null_covariance @ signs > std_error**2:
        covariance = null_covariance
    tested_error, estimate = sqrt(max(signs @ covariance @ signs, 0)), arm.value - control.value
    shares = covariance.diagonal() / covariance.trace()
    df = 1 / float(shares**2 @ [1 / arm.df, 1 / control.df])  # Welch and Satterthwaite
    if covariance[0, 1]:  # the same clusters give both means
        df = min(arm.df, control.df)
    critical = compute_critical_value(1 - rules.look_level, df)
    limit = 1 if rules.scale == "chance" else np.inf

    def build_interval(multiplier: float) -> Interval:
        half_width = multiplier * tested_error
        bounds = np.clip([estimate - half_width, estimate + half_width], -limit, limit)
        return Interval.from_values([estimate, *bounds])

    interval = build_interval(critical)
    fixed = build_interval(compute_critical_value(1 - rules.fixed_level, df))
    ratio = _compute_ratio(arm.value, control.value, critical**2 * covariance, interval, rules)
    contrast = _build_contrast(record, control_record, interval, ratio, rules)
    min_effect = rules.get_min_effect(contrast.before)
    decision = select_decision(contrast.difference, min_effect, rules.better)
    record = replace(
        record,
        estimate=estimate,
        std_error=std_error,
        ci_low=interval.low,
        ci_high=interval.high,
        unadjusted=record.mean - control_record.mean,
        fixed_ci_low=fixed.low,
        fixed_ci_high=fixed.high,
        relative=ratio.estimate - 1 if ratio else None,
        relative_low=ratio.low - 1 if ratio else None,
        relative_high=ratio.high - 1 if ratio else None,
        detectable=(critical + compute_critical_value(2 * POWER - 1, df)) * tested_error,
        is_below_matters=abs(contrast.difference.estimate) < (min_effect or 0),
        decision=decision,
    )
    return record, replace(contrast, verdict="same") if decision == "no_effect" else contrast


def select_decision(interval: Interval, min_effect: float | None, better: str | None) -> Decision:
    is_clear = interval.low > 0 or interval.high < 0
    if min_effect and max(-interval.low, interval.high) < min_effect:
        return "too_small" if is_clear else "no_effect"
    if is_clear and better:
        return "win" if (interval.estimate > 0) == (better == "higher") else "loss"
    if is_clear:
        return "increase" if interval.estimate > 0 else "decrease"
    largest_gain = interval.high if better == "higher" else -interval.low
    return "no_gain" if better and min_effect and largest_gain < min_effect else "undecided"


def _compute_ratio(
    arm: float, control: float, spread: np.ndarray, difference: Interval, rules: LiftRules
) -> Interval | None:
    """Fieller's interval, which excludes 1 exactly where `difference` excludes 0.

    `spread` is the two means' covariance times the squared critical value. There is no ratio for
    an outcome with negative values, or where either mean could be zero.
    """
    if rules.scale == "percent":
        ratios = np.exp([difference.estimate, difference.low, difference.high])
        return Interval.from_values(ratios) if to_finite_float(ratios[2]) else None
    (arm_term, middle), (_, control_term) = np.outer([arm, control], [arm, control]) - spread
    if not rules.is_nonnegative or min(arm, control, arm_term, control_term) <= 0:
        return None
    # This is middle² - arm_term × control_term, without its cancellation at large means.
    gradient = np.array([control, -arm])
    root = sqrt(max(gradient @ spread @ gradient - np.linalg.det(spread), 0))
    return Interval.from_values(
        [arm / control, (middle - root) / control_term, (middle + root) / control_term]
    )


def _build_contrast(
    arm: Arm, control: Arm, interval: Interval, ratio: Interval | None, rules: LiftRules
) -> Contrast:
    """Convert to the outcome's units: geometric means, or counts at the mean exposure."""
    assert control.adjusted_mean is not None
    values = np.array([interval.estimate, interval.low, interval.high])
    before, differences = control.adjusted_mean * rules.mean_exposure, values * rules.mean_exposure
    if rules.scale == "percent":
        before = float(np.exp(control.adjusted_mean))
        differences = before * np.expm1(np.minimum(values, 100))
    # A contrast's errors are those for which a normal interval has the quoted width.
    width_in_errors = 2 * compute_critical_value(rules.confidence, np.inf)
    ratio = ratio if rules.scale in ("percent", "rate") else None
    return Contrast(
        start=control.level,
        end=arm.level,
        before=before,
        after=before + float(differences[0]),
        difference=Interval.from_values(differences),
        ratio=ratio,
        std_error=float(differences[2] - differences[1]) / width_in_errors,
        log_ratio_error=float(np.log(ratio.high / ratio.low)) / width_in_errors if ratio else 0.0,
        errors=rules.errors,
        verdict="clear" if interval.low > 0 or interval.high < 0 else "unclear",
    )
