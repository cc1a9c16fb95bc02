"""Contrasts of average predictions at two values of a variable, with intervals and verdicts."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from plainfit.analysis import thresholds
from plainfit.analysis.variants.coefficients import list_alias_constraints
from plainfit.estimators.fitted_model import FittedModel
from plainfit.estimators.hypothesis_tests import (
    compute_critical_value,
    compute_half_width,
    select_covariance,
)
from plainfit.estimators.linear_predictor import get_mean_link
from plainfit.estimators.predictive_margins import Margin, MarginEstimator
from plainfit.methods import links
from plainfit.methods.family import OutcomeView
from plainfit.results.variable_effects import Contrast, Interval, Scale, Verdict, WithheldReason
from plainfit.results.variables import Cell, Value, Variable

Setting = tuple[tuple[str, Value], ...]


def get_effect_scale(fit: FittedModel) -> Scale:
    family = fit.frame.family
    if family.capabilities.has_identity_link:
        return "percent" if fit.design.formula.outcome.log else "amount"
    if family.outcome == "share":
        return "amount"
    return "chance" if family.has_levels else "rate"


class ContrastEstimator:
    """Estimates contrasts on one outcome view of a fit, and caches the predictive margins."""

    def __init__(
        self,
        margins: MarginEstimator,
        view: OutcomeView,
        variables: Mapping[str, Variable],
        small_cells: Sequence[Cell],
    ) -> None:
        self.small_cells = [frozenset(cell) for cell in small_cells]
        self.margins, self.fit, self.view, self.variables = margins, margins.fit, view, variables
        self.scale = get_effect_scale(self.fit)
        self.link = get_mean_link(self.fit.design.formula.outcome, view.link)
        self.confidence = self.fit.config.confidence
        self._aliases = np.array(list_alias_constraints(self.fit)).reshape(
            -1, self.fit.column_count
        )
        self._margin_cache: dict[Setting, Margin] = {}

    @property
    def outcome_levels(self) -> tuple[str, ...]:
        return tuple(self.fit.frame.outcome.levels[i] for i in self.view.levels)

    def predict_margins(self, settings: Iterable[Setting]) -> list[Margin]:
        settings = list(settings)
        if uncached := [
            setting for setting in dict.fromkeys(settings) if setting not in self._margin_cache
        ]:
            profiles, smearing = self.fit.frame.predictors, self.fit.smearing
            encoded = [
                {
                    n: profiles[n].get_encoded_value(v) if isinstance(v, str) else v
                    for n, v in setting
                }
                for setting in uncached
            ]
            for setting, margin in zip(
                uncached, self.margins.compute_margins(self.link, encoded), strict=True
            ):
                self._margin_cache[setting] = Margin(
                    margin.value * smearing, margin.gradient * smearing, margin.column_means
                )
        return [self._margin_cache[setting] for setting in settings]

    def predict_endpoints(
        self, name: str, start: Value, end: Value, condition: Setting = ()
    ) -> list[Margin]:
        return self.predict_margins(((name, value), *condition) for value in (start, end))

    def estimate_contrast(
        self,
        name: str,
        start: Value,
        end: Value,
        condition: Setting = (),
        is_full_range: bool = False,
    ) -> Contrast:
        """`is_full_range` enables the equivalence test against `matters`."""
        fit = self.fit
        before, after = self.predict_endpoints(name, start, end, condition)
        change = after - before
        contrast = np.zeros(len(fit.parameters))
        contrast[: fit.column_count] = change.column_means
        linear_change = float(contrast @ fit.parameters)
        # Test on the linear predictor's scale, so that the verdict agrees with the tables.
        is_linear_test = fit.linear_predictor_count == 1 and linear_change * change.value > 0
        tested_value = linear_change if is_linear_test else change.value
        tested_contrast = contrast if is_linear_test else change.gradient
        covariance = select_covariance(fit, tested_contrast)
        tested_half_width = compute_half_width(covariance, tested_contrast, self.confidence)
        is_clear = abs(tested_value) > tested_half_width
        verdict: Verdict = "clear" if is_clear else "unclear"

        half_width = delta_half_width = compute_half_width(
            covariance, change.gradient, self.confidence
        )
        if (abs(change.value) > half_width) != is_clear:
            half_width = abs(change.value / tested_value) * tested_half_width
        limit = fit.frame.family.max_mean
        difference = Interval.from_values(
            np.clip(change.value + np.array([0, -half_width, half_width]), -limit, limit)
        )
        ratio = None
        if self.scale == "percent" or fit.frame.family.ratio:
            log_ratio, log_half_width = linear_change, tested_half_width
            if self.scale != "chance" and not is_linear_test:
                log_ratio = float(np.log(after.value / before.value))
                log_half_width = (
                    half_width * abs(log_ratio / change.value)
                    if change.value
                    else compute_half_width(covariance, contrast, self.confidence)
                )
            if is_linear_test or self.scale != "chance":
                ratio = Interval.from_values(
                    links.exp(np.array([0, -log_half_width, log_half_width]) + log_ratio)
                )
        min_effect = self.get_min_effect(before.value)
        if (
            is_full_range
            and not is_clear
            and min_effect
            and half_width + abs(change.value) < min_effect
        ):
            verdict = "same"
        critical_z = compute_critical_value(self.confidence, np.inf)
        return Contrast(
            start=start,
            end=end,
            given=condition[0][1] if condition else None,
            before=before.value,
            after=after.value,
            difference=difference,
            ratio=ratio,
            std_error=delta_half_width / critical_z,
            log_ratio_error=tested_half_width / critical_z if ratio and is_linear_test else 0.0,
            errors=covariance.kind,
            verdict=verdict,
            withheld=self._find_withheld_reason(
                change.column_means, ((name, start), (name, end), *condition)
            ),
        )

    def get_min_effect(self, baseline: float) -> float | None:
        """Return the minimum effect size `matters` in the outcome's units, or None if unset."""
        matters = self.fit.config.matters
        if matters is None:
            return None
        if matters.kind == "percent":
            return matters.size / 100 * abs(baseline)
        is_proportion = self.fit.frame.family.max_mean == 1
        in_points = is_proportion and (matters.kind == "points" or matters.size >= 1)
        return matters.size / 100 if in_points else matters.size

    def is_small(self, span: Contrast) -> bool:
        limit = self.get_min_effect(span.before)
        if limit is None:
            # A rare event's probability can double while changing by less than 0.1 SD.
            sizes = [min(span.before, 1 - span.before)]
            if self.scale != "chance":
                sizes = [self.fit.outcome_spread]
                sizes += [span.before] if self.scale != "amount" else []
            limit = thresholds.SMALL_EFFECT_SIZE * min(sizes)
            if self.fit.has_fixed_effects and self.scale == "amount":
                limit = thresholds.SMALL_EFFECT_SIZE * np.sqrt(
                    self.fit.dispersion / (1 - self.fit.statistics["r_squared"])
                )
        return bool(abs(span.difference.estimate) < limit)

    def _find_withheld_reason(
        self, columns: np.ndarray, settings: Setting
    ) -> WithheldReason | None:
        tolerance = 1e-6 * np.abs(columns).max()
        if np.any(np.abs(self._aliases @ columns) > tolerance):
            return "absorbed" if self.fit.has_fixed_effects else "aliased"
        if self.fit.separation_directions is not None and np.any(
            np.abs(self.fit.separation_directions @ columns) > tolerance
        ):
            return "separated"
        levels = (self.variables[name].get_level(v) for name, v in settings if isinstance(v, str))
        is_rare = any(level.rows < thresholds.RARE_LEVEL_ROWS for level in levels)
        return "rare" if is_rare or any(cell <= {*settings} for cell in self.small_cells) else None
