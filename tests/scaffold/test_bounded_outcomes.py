"""The choice of a family for amounts and shares."""

import numpy as np
import pytest

RNG = np.random.default_rng(5)
X = RNG.normal(size=600)
SKEWED = RNG.lognormal(6 + X / 3, 1).round()
WITH_ZEROS = SKEWED * (RNG.random(600) < 0.3)
SHARES = np.clip(RNG.normal(0.8 + X / 10, 0.2), 0, 1)


@pytest.mark.parametrize(
    ("name", "values", "family"),
    [
        ("claim_amount", WITH_ZEROS, "tweedie"),
        ("repair_cost", SKEWED, "gamma"),
        ("repair_cost", 100 + 10 * X**2 % 7, "linear"),
        ("net_cost", SKEWED - 200, "linear"),
        ("price", SKEWED, "linear"),
        ("completion_rate", SHARES, "fractional"),
        ("completion (%)", 100 * SHARES, "fractional"),
        ("completion_rate", 0.2 + SHARES / 2, "linear"),
        ("score", SHARES, "linear"),
    ],
)
def test_family_needs_both_the_name_and_the_values(run_init, name, values, family):
    assert run_init({name: values, "x": X}, name).model.family == family


def test_claim_costs_keep_their_family_with_an_exposure(run_init):
    data = {"claims_cost": WITH_ZEROS, "x": X, "exposure": np.linspace(0.1, 1, 600)[X.argsort()]}
    model = run_init(data, "claims_cost").model
    assert (model.family, model.exposure) == ("tweedie", "exposure")
