"""The registry of model families. A new one needs an entry here, and tests."""

from dataclasses import replace

import numpy as np

from plainfit.methods import links
from plainfit.methods.capabilities import Capabilities
from plainfit.methods.family import Family
from plainfit.methods.likelihoods.binary import Logistic, Probit
from plainfit.methods.likelihoods.categorical import Multinomial, Ordinal
from plainfit.methods.likelihoods.counts import NegativeBinomial, Poisson
from plainfit.methods.likelihoods.quasi import Fractional, Tweedie

LEAST_SQUARES = Capabilities(
    has_identity_link=True,
    has_leverage=True,
    has_residual_variance=True,
    has_r_squared=True,
    has_closed_form=True,
    has_serial_filter=True,
)
# A likelihood with one linear predictor and no auxiliary parameters.
SINGLE_INDEX = Capabilities(has_leverage=True, has_firth_penalty=True, has_serial_filter=True)
QUASI_LIKELIHOOD = replace(SINGLE_INDEX, has_likelihood=False, has_quasi_likelihood=True)

FAMILIES: dict[str, Family] = {
    "linear": Family(
        "Linear", links.IDENTITY, "number", estimator="least_squares", capabilities=LEAST_SQUARES
    ),
    "logistic": Logistic(
        "Logistic",
        links.LOGIT,
        "two_levels",
        "odds",
        "log-odds",
        capabilities=SINGLE_INDEX,
        latent_variance=np.pi**2 / 3,
    ),
    "probit": Probit(
        "Probit",
        links.PROBIT,
        "two_levels",
        None,
        "probit score",
        capabilities=SINGLE_INDEX,
        latent_variance=1,
    ),
    "poisson": Poisson(
        "Poisson",
        links.LOG,
        "count",
        "rate",
        "log rate",
        default_errors="HC0",
        capabilities=replace(SINGLE_INDEX, has_fixed_dispersion=True),
    ),
    "negative_binomial": NegativeBinomial(
        "Negative binomial",
        links.LOG,
        "count",
        "rate",
        "log rate",
        capabilities=Capabilities(has_serial_filter=True),
    ),
    "gamma": Tweedie(
        "Gamma",
        links.LOG,
        "amount",
        "mean",
        "log mean",
        estimator="quasi_likelihood",
        capabilities=replace(QUASI_LIKELIHOOD, has_firth_penalty=False),
        default_errors="HC0",
    ),
    "tweedie": Tweedie(
        "Tweedie",
        links.LOG,
        "amount",
        "mean",
        "log mean",
        estimator="quasi_likelihood",
        options={"power": 1.5},
        capabilities=QUASI_LIKELIHOOD,
        default_errors="HC0",
    ),
    "fractional": Fractional(
        "Fractional logit",
        links.LOGIT,
        "share",
        None,
        "logit of the mean",
        estimator="quasi_likelihood",
        capabilities=QUASI_LIKELIHOOD,
        default_errors="HC0",
    ),
    "ordinal": Ordinal("Ordinal", links.LOGIT, "ordered", "odds", "log-odds"),
    "multinomial": Multinomial("Multinomial", links.Softmax(0), "unordered", None, "log-odds"),
    "quantile": Family(
        "Quantile",
        links.IDENTITY,
        "number",
        estimator="quantile",
        options={"quantile": 0.5},
        capabilities=Capabilities(
            has_identity_link=True,
            predicts_mean=False,
            has_likelihood=False,
            max_rows=100_000,
            max_cells=3_000_000,
        ),
        default_errors="HC0",
    ),
}


def list_family_option_keys() -> list[str]:
    return list(dict.fromkeys(key for family in FAMILIES.values() for key in family.options))


def get_default_family(is_binary: bool) -> str:
    return "logistic" if is_binary else "linear"
