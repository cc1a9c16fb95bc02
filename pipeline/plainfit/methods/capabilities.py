"""The facts about a model family on which analysis, configuration and wording may branch."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Capabilities:
    # The linear predictor is in the outcome's units, so the outcome can be rescaled or logged, and
    # shapes are compared by their prediction errors.
    has_identity_link: bool = False
    # Predictions are conditional means or probabilities, so raw means are comparable with them.
    predicts_mean: bool = True
    # Fits have a log-likelihood: AIC, deviance and likelihood-ratio tests are defined.
    has_likelihood: bool = True
    # The last iteration is weighted least squares on one linear predictor: HC2 and HC3 are defined.
    has_leverage: bool = False
    # An error variance is estimated: t and F tests, residual plots and prediction intervals apply.
    has_residual_variance: bool = False
    # The outcome's sum of squares is decomposed, so fits report R² instead of a pseudo-R².
    has_r_squared: bool = False
    # Cross-products determine the fit, so it needs no iteration, and can be demeaned or shrunk.
    has_closed_form: bool = False
    # The fit can be refitted with autocorrelated errors.
    has_serial_filter: bool = False
    # The mean determines the variance, so that overdispersion is possible.
    has_fixed_dispersion: bool = False
    # Only a mean and a variance function are assumed. Fits have a deviance and an estimated
    # dispersion, so shapes are compared by QAIC.
    has_quasi_likelihood: bool = False
    # Under separation, Firth's penalty gives finite estimates.
    has_firth_penalty: bool = False
    # The limits of an estimator that holds all rows in memory. Cells are rows × coefficients.
    max_rows: int | None = None
    max_cells: int | None = None
