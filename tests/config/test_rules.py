import pytest

from plainfit.config.option_compatibility import find_option_problems
from plainfit.config.schema import Model
from plainfit.methods.families import FAMILIES
from plainfit.methods.variants import SELECTABLE_VARIANTS

ALL_FAMILIES = set(FAMILIES)
COUNT_FAMILIES = {"poisson", "negative_binomial"}
AMOUNT_FAMILIES = {"gamma", "tweedie"}


@pytest.mark.parametrize(
    ("options", "allowed"),
    [
        ({}, ALL_FAMILIES),
        ({"variants": list(SELECTABLE_VARIANTS)}, ALL_FAMILIES),
        ({"weights": "w", "by": "g", "errors": {"cluster": "x"}}, ALL_FAMILIES),
        ({"exposure": "e"}, COUNT_FAMILIES | AMOUNT_FAMILIES),
        ({"power": "1.2"}, {"tweedie"}),
        ({"event": "0"}, {"logistic", "probit"}),
        ({"panel": "firm"}, {"linear"}),
        ({"formula": "log(y) ~ x"}, {"linear", "quantile"}),
        ({"headline": "log_log"}, {"linear", "quantile"}),
        ({"quantile": 0.9}, {"quantile"}),
        ({"headline": "quadratic"}, ALL_FAMILIES),
        (
            {"errors": "HC2"},
            {"linear", "logistic", "probit", "poisson", "fractional", *AMOUNT_FAMILIES},
        ),
        ({"formula": "y ~ x - 1"}, ALL_FAMILIES - {"ordinal"}),
        ({"matters": "2pp"}, ALL_FAMILIES - COUNT_FAMILIES - AMOUNT_FAMILIES),
        ({"panel": "firm", "errors": "HC3"}, set()),
        ({"panel": "firm", "formula": "y ~ x + 0"}, set()),
        *[({key: name}, set()) for key in ("by", "weights", "exposure", "panel") for name in "xy"],
    ],
)
def test_option_is_accepted_only_by_supporting_families(options, allowed):
    model = Model.model_validate({"formula": "y ~ log(x)"} | options)
    assert {name for name in FAMILIES if not find_option_problems("m", model, name)} == allowed


def test_unsupported_option_error_names_option_family_and_fix(get_error, build_config):
    assert get_error(build_config(model="family: probit\n    exposure: days")) == (
        "c.yaml:10: in model 'm', `exposure` does not work with the probit family.\n"
        "  Fix: remove it, or set `family` to poisson, negative_binomial, gamma or tweedie."
    )


@pytest.mark.parametrize("line", ["event: yes", "panel: firm", "headline: log_log"])
def test_option_supported_by_one_default_family_loads(load_text, build_config, line):
    assert load_text(build_config(model=line)).config.models["m"].family is None


@pytest.mark.parametrize(
    ("lines", "causes"),
    [
        ("exposure: e", ["`exposure` does not work with the linear family (no `family` is set)"]),
        ("by: x", ["'x' is both a predictor and in `by`"]),
        (
            "event: yes\n    panel: firm",
            [
                "`event` does not work with the linear family (no `family` is set)",
                "`panel` does not work with the logistic family (no `family` is set)",
            ],
        ),
    ],
)
def test_option_unsupported_by_both_default_families_is_rejected(
    get_error, build_config, lines, causes
):
    expected = [f"c.yaml:{9 + i}: in model 'm', {cause}." for i, cause in enumerate(causes)]
    assert get_error(build_config(model=lines)).splitlines()[::2] == expected
