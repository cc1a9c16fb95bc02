"""Finds the estimates whose change is both significant and above the minimum effect size."""

from collections.abc import Iterator
from math import hypot, inf, log1p, pi, prod, sqrt

from plainfit.analysis.drift.coding import find_comparable_terms
from plainfit.analysis.drift.comparison import MOVE_BUDGET, RunComparison
from plainfit.analysis.thresholds import SMALL_EFFECT_SIZE
from plainfit.core.terms import Factor, Term
from plainfit.estimators.hypothesis_tests import compute_critical_value
from plainfit.methods.variants import RAW, VARIANTS, Shape
from plainfit.results.changes import EffectChange, TermChange
from plainfit.results.models import Model
from plainfit.results.variable_effects import Contrast, VariableEffect
from plainfit.results.variables import Variable

# Minimum change in units of hypot(baseline_error, current_error), whatever the row overlap.
MIN_MOVE_Z = 2.5
# A contrast is reported for a move only if its own change reaches this z-score.
MIN_CONTRAST_Z = 1.5


def get_monitored_variant(model: Model) -> str:
    """Return the headline variant, or `raw` if the headline is a shape, which may vary by run."""
    return RAW if isinstance(VARIANTS[model.headline], Shape) else model.headline


def get_estimates(model: Model, variant_name: str) -> dict[str, tuple[float, float]]:
    variant = model.get_variant(variant_name)
    return {
        coefficient.term: (coefficient.estimate, coefficient.std_error)
        for coefficient in (variant.coefficients if variant else ())
        if coefficient.estimate is not None and coefficient.std_error is not None
    }


def compute_term_changes(model: Model, runs: RunComparison) -> tuple[TermChange, ...]:
    last, baseline, notable = runs.last, runs.baseline, set(_find_notable_terms(model, runs, RAW))
    current, previous, baseline_estimates = (
        {term: estimate for term, (estimate, _) in estimates.items()}
        for estimates in (get_estimates(model, RAW), last.estimates[RAW], baseline.estimates[RAW])
    )
    return tuple(
        TermChange(
            term=term,
            previous=previous.get(term),
            current=current.get(term),
            baseline=baseline_estimates.get(term),
            notable=term in notable,
        )
        for term in current | previous
    )


def find_moves(model: Model, runs: RunComparison, rescaled: set[str]) -> tuple[EffectChange, ...]:
    """An intercept change is attributed to the outcome. `rescaled` variables are excluded."""
    assert model.outcome is not None
    if model.outcome.name in rescaled:
        return ()
    groups = [
        {factor.variable for factor in model.terms[term].factors}
        for term in _find_notable_terms(model, runs, get_monitored_variant(model))
    ]
    moved = {name for group in groups if not group & rescaled for name in group}
    if groups and not any(groups) and not rescaled:
        return (EffectChange(variable=model.outcome.name),)
    baseline_effects = {effect.variable: effect for effect in runs.baseline.variable_effects}
    order = [
        *(entry.variable for entry in model.ranking),
        *(variable.name for variable in model.variables),
    ]
    return tuple(
        _build_move(name, baseline_effects.get(name), model.get_variable_effect(name))
        for name in dict.fromkeys(order)
        if name in moved
    )


def _find_notable_terms(model: Model, runs: RunComparison, variant: str) -> Iterator[str]:
    assert model.outcome is not None
    baseline, current = runs.baseline, get_estimates(model, variant)
    comparable = find_comparable_terms(model, baseline)
    baseline_estimates, min_effect = (
        baseline.estimates.get(variant, {}),
        _compute_min_effect(model, variant),
    )
    level = runs.compute_test_level(MOVE_BUDGET, len(current))
    for term, (estimate, error) in current.items():
        if term not in baseline_estimates or term not in comparable:
            continue
        factors, difference = model.terms[term].factors, abs(estimate - baseline_estimates[term][0])
        effect_size = difference * prod(
            _compute_typical_step(f, model.get_variable(f.variable)) for f in factors
        )
        # An extrapolated intercept varies with every slope, so it needs a shift in the outcome too.
        if effect_size < min_effect or not (
            factors or _has_outcome_shifted(model.outcome, baseline.outcome)
        ):
            continue
        critical = compute_critical_value(1 - level, _get_df(model, runs, factors))
        names = [factor.variable for factor in factors] or [model.outcome.name]
        inflation = max(map(runs.get_variance_inflation, names))
        if difference > _compute_min_move(
            runs, baseline_estimates[term][1], error, critical
        ) * sqrt(inflation):
            yield term


def _compute_min_move(
    runs: RunComparison, baseline_error: float, current_error: float, critical: float
) -> float:
    """Return `critical` standard errors of the difference between two overlapping samples."""
    baseline, current = runs.baseline, runs.current
    if (baseline.errors.kind, baseline.errors.cluster) != (
        current.errors.kind,
        current.errors.cluster,
    ):
        # The runs use different kinds of standard error, so both take the larger.
        scale = sqrt(current.rows / baseline.rows)
        baseline_error = max(baseline_error, current_error * scale)
        current_error = max(current_error, baseline_error / scale)
    shared_rows = min(runs.observation.baseline_overlap * baseline.rows, current.rows)
    covariance = shared_rows / sqrt(baseline.rows * current.rows) * baseline_error * current_error
    independent = hypot(baseline_error, current_error)
    overlapping = sqrt(max(independent**2 - 2 * covariance, 0))
    return max(critical * overlapping, MIN_MOVE_Z * independent)


def _get_df(model: Model, runs: RunComparison, factors: Term) -> float:
    """Return the smallest cluster or row count behind the term's standard error, minus one."""
    counts = [model.errors.clusters or model.errors.periods or inf, runs.baseline.rows]
    for factor in factors:
        levels = model.get_variable(factor.variable).levels
        reference = model.get_variable(factor.variable).reference
        counts += [
            level.rows
            for level in levels
            if factor.level is None or level.name in (factor.level, reference)
        ]
    return max(min(counts) - 1, 2)


def _has_outcome_shifted(current: Variable, previous: Variable) -> bool:
    if current.distribution and previous.distribution:
        return (
            abs(current.summary_statistics.mean - previous.summary_statistics.mean)
            >= SMALL_EFFECT_SIZE * previous.summary_statistics.sd
        )
    shares = {level.name: level.share for level in previous.levels}
    return any(
        abs(level.share - shares.get(level.name, 0))
        >= SMALL_EFFECT_SIZE * sqrt(level.share * (1 - level.share))
        for level in current.levels
    )


def _compute_typical_step(factor: Factor, variable: Variable) -> float:
    """Return a design column's change between two levels, or from the mean to the mean + 1 SD."""
    if factor.level is not None or variable.distribution is None:
        return 1.0
    distribution = variable.summary_statistics
    start, step = abs(distribution.mean), distribution.sd
    if variable.levels:
        start, step = abs(distribution.minimum), distribution.maximum - distribution.minimum
    if factor.log:
        start, step = log1p(start), log1p(step / start)
    return (start + step) ** factor.power - start**factor.power


def _compute_min_effect(model: Model, variant: str) -> float:
    """Return `matters`, or its default, on the scale of the coefficients."""
    assert model.outcome is not None and model.family is not None
    family, matters, fitted = model.get_family(), model.matters, model.get_variant(variant)
    if family.has_levels:
        latent_sd = sqrt(family.latent_variance or pi**2 / 3)
        if matters is None:
            return SMALL_EFFECT_SIZE * latent_sd
        event_rate = model.outcome.get_level(model.event).share if model.event else 0.5
        points = (
            matters.size / 100 if matters.kind == "points" or matters.size >= 1 else matters.size
        )
        difference = matters.size / 100 * event_rate if matters.kind == "percent" else points
        # One unit of log odds changes a probability by p(1 - p). Other links scale by latent SD.
        return difference / (event_rate * (1 - event_rate)) * latent_sd / sqrt(pi**2 / 3)
    mean, difference = (
        abs(model.outcome.summary_statistics.mean),
        SMALL_EFFECT_SIZE * model.outcome.summary_statistics.sd,
    )
    if matters:
        difference = matters.size / 100 * mean if matters.kind == "percent" else matters.size
    if family.outcome == "share":
        if matters and matters.kind != "percent" and family.max_mean == 1:
            difference /= 100 if matters.kind == "points" or matters.size >= 1 else 1
        return difference / (mean * (1 - mean / family.max_mean))
    is_logged = fitted and fitted.stored and fitted.stored.outcome.log
    return (
        log1p(difference / mean)
        if is_logged or not family.capabilities.has_identity_link
        else difference
    )


def build_contrast_key(effect: VariableEffect, contrast: Contrast) -> str:
    """Return a key that is equal for equivalent contrasts. A linear step's start is ignored."""
    endpoints: object = (contrast.start, contrast.end)
    is_span = contrast in effect.moderated and effect.span != effect.step
    has_own_endpoints = is_span or effect.local_steps
    if not (isinstance(contrast.start, str) or isinstance(contrast.end, str) or has_own_endpoints):
        endpoints = "10%" if effect.proportional else f"{contrast.end - contrast.start:.6g}"
    return str((effect.shape, effect.scale, effect.outcome_levels, endpoints, contrast.given))


def _build_move(
    name: str, previous: VariableEffect | None, current: VariableEffect | None
) -> EffectChange:
    before, after = _index_contrasts(previous), _index_contrasts(current)
    pairs = [(before[key], contrast) for key, contrast in after.items() if key in before]
    best = max(pairs, key=lambda pair: _compute_difference_z(*pair), default=None)
    if best is None or _compute_difference_z(*best) < MIN_CONTRAST_Z:
        return EffectChange(variable=name)
    return EffectChange(variable=name, baseline=best[0], current=best[1])


def _index_contrasts(effect: VariableEffect | None) -> dict[str, Contrast]:
    if effect is None or effect.step is None:
        return {}
    contrasts = (effect.step, *effect.levels, *effect.local_steps, *effect.moderated)
    return {
        build_contrast_key(effect, contrast): contrast
        for contrast in contrasts
        if not contrast.withheld
    }


def _compute_difference_z(previous: Contrast, current: Contrast) -> float:
    difference = abs(current.difference.estimate - previous.difference.estimate)
    return difference / max(hypot(previous.std_error, current.std_error), 1e-300)
