"""The model variants. A new one needs a registry entry here, and tests."""

from collections import ChainMap
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from plainfit.methods import shrinkage
from plainfit.methods.family import Family


class SummaryStatistics(NamedTuple):
    mean: float
    sd: float
    low: float
    high: float


class AffineScaling(NamedTuple):
    """The transform (value - center) / scale. `zero` and `unit` label its origin and unit."""

    center: Callable[[SummaryStatistics], float] | None = None
    scale: Callable[[SummaryStatistics], float] | None = None
    zero: str = "zero"
    unit: str = ""

    def compute_center_and_scale(
        self, summary_statistics: SummaryStatistics
    ) -> tuple[float, float]:
        return (
            self.center(summary_statistics) if self.center else 0.0,
            self.scale(summary_statistics) if self.scale else 1.0,
        )


NO_RESCALING = AffineScaling()
CENTER = AffineScaling(lambda s: s.mean, None, "its average")
SCALE = AffineScaling(None, lambda s: s.sd, unit="one standard deviation")
Z_SCORE = AffineScaling(CENTER.center, SCALE.scale, CENTER.zero, SCALE.unit)
TWO_SD = AffineScaling(CENTER.center, lambda s: 2 * s.sd, CENTER.zero, "two standard deviations")
MIN_MAX = AffineScaling(lambda s: s.low, lambda s: s.high - s.low, "its lowest", "the whole range")


@dataclass(frozen=True)
class Variant:
    title: str
    question: str

    def can_apply_to(self, family: Family) -> bool:
        return family.capabilities.has_closed_form


@dataclass(frozen=True)
class RescaledVariant(Variant):
    """The same model, with its continuous variables in other units."""

    predictors: AffineScaling = NO_RESCALING
    outcome: AffineScaling = NO_RESCALING
    # If the outcome has no units, divide by the standard deviation of the latent outcome.
    latent: bool = False
    # Scale design columns, including dummies and interactions, instead of variables.
    by_column: bool = False

    def can_apply_to(self, family: Family) -> bool:
        can_rescale_outcome = family.capabilities.has_identity_link or (
            self.latent and family.latent_variance is not None
        )
        return self.outcome is NO_RESCALING or can_rescale_outcome


@dataclass(frozen=True)
class Shape(Variant):
    """A model with another functional form. `question` describes what its coefficients mean."""

    log_outcome: bool = False
    log_predictors: bool = False
    squares: bool = False
    splines: bool = False
    box_cox: bool = False
    is_default: bool = True

    def can_apply_to(self, family: Family) -> bool:
        if self.box_cox:
            return family.capabilities.has_closed_form
        return family.capabilities.has_identity_link or not self.log_outcome


@dataclass(frozen=True)
class FixedEffectsVariant(Variant):
    """Least squares after the means of the `panel` groups are removed."""


@dataclass(frozen=True)
class EstimatorVariant(Variant):
    """The formula of `raw` under another estimator. It is reported in the units of `raw`."""


@dataclass(frozen=True)
class LassoVariant(EstimatorVariant):
    """Least squares with an L1 penalty on the z-scored columns."""


@dataclass(frozen=True)
class RobustVariant(EstimatorVariant):
    """Huber's M-estimator."""


@dataclass(frozen=True)
class DifferencedVariant(EstimatorVariant):
    """Least squares on each row's change from one period earlier."""


@dataclass(frozen=True)
class ShrinkageVariant(EstimatorVariant):
    """A spectral filter. Its options are the model's key of the same name."""

    solve: Callable[
        [shrinkage.SpectralDecomposition, Mapping[str, Any]], shrinkage.ShrinkageSolution
    ]


@dataclass(frozen=True)
class TimeAdjustedVariant(Variant):
    """The variant `source`, refitted with trend and autocorrelation. Not selectable in a config."""

    source: str


RAW = "raw"
SPLINE = "spline"
HUBER = "huber"
# The columns of the report's comparison table: raw, centered, and on a common scale.
COMPARISON_COLUMNS = ((RAW,), ("centered",), ("standardized", "z_predictors", "beta", "scaled"))

SELECTABLE_VARIANTS: dict[str, Variant] = {
    RAW: RescaledVariant("As measured", "How much per unit?"),
    "centered": RescaledVariant("Centered", "What is the average case?", CENTER),
    "demeaned": RescaledVariant("Demeaned", "How far from the average?", CENTER, CENTER),
    "scaled": RescaledVariant("Scaled", "How much per typical step?", SCALE),
    "z_predictors": RescaledVariant("Z-scored predictors", "How much per typical step?", Z_SCORE),
    "z_outcome": RescaledVariant(
        "Z-scored outcome", "How many typical steps per unit?", NO_RESCALING, Z_SCORE
    ),
    "standardized": RescaledVariant(
        "Standardized", "Which counts for most?", Z_SCORE, Z_SCORE, latent=True
    ),
    "two_sd": RescaledVariant("Two standard deviations", "How much from low to high?", TWO_SD),
    "min_max": RescaledVariant("Min to max", "How much from lowest to highest?", MIN_MAX),
    "beta": RescaledVariant(
        "Beta", "What does SPSS call Beta?", SCALE, SCALE, latent=True, by_column=True
    ),
    "log_linear": Shape("Percentage", "What percentage per step?", log_outcome=True),
    "linear_log": Shape("Tapering", "How much per 10%?", log_predictors=True),
    "log_log": Shape(
        "Proportional", "What percentage per 10%?", log_outcome=True, log_predictors=True
    ),
    "quadratic": Shape("Curved", "Does the line bend?", squares=True),
    SPLINE: Shape("Flexible", "What curve do the data follow?", splines=True, is_default=False),
    "box_cox": Shape("Power", "Which power of the outcome fits?", box_cox=True, is_default=False),
    "within": FixedEffectsVariant("Within groups", "What goes with change inside one group?"),
    "ridge": ShrinkageVariant(
        "Ridge", "What if overlapping estimates are reined in?", shrinkage.solve_ridge
    ),
    "pcr": ShrinkageVariant(
        "Principal components",
        "What if only the factors' main patterns are used?",
        shrinkage.solve_principal_components,
    ),
    "bayes": ShrinkageVariant(
        "Bayesian", "How probable is each direction?", shrinkage.solve_posterior
    ),
    "lasso": LassoVariant("Lasso", "Which factors can a prediction do without?"),
    HUBER: RobustVariant("Outlier-resistant", "What if outliers count for less?"),
    "first_difference": DifferencedVariant("Period to period", "Do changes go with changes?"),
}


def get_time_adjusted_name(source: str) -> str:
    return "time_adjusted" if source == RAW else f"time_adjusted_{source}"


_TIME_ADJUSTED_VARIANTS: dict[str, Variant] = {
    get_time_adjusted_name(name): TimeAdjustedVariant(
        "Allowing for time" if name == RAW else f"{variant.title}, allowing for time",
        "What is left once trend and carry-over are allowed for?",
        name,
    )
    for name, variant in SELECTABLE_VARIANTS.items()
    if name == RAW or isinstance(variant, Shape | FixedEffectsVariant)
}
VARIANTS = ChainMap(SELECTABLE_VARIANTS, _TIME_ADJUSTED_VARIANTS)


def list_default_variants(has_panel: bool) -> list[str]:
    kinds = (RescaledVariant, Shape, FixedEffectsVariant) if has_panel else (RescaledVariant, Shape)
    return [
        name
        for name, variant in VARIANTS.items()
        if isinstance(variant, kinds) and (not isinstance(variant, Shape) or variant.is_default)
    ]
