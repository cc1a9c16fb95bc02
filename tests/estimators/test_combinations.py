"""Each option combination fits, or raises a ConfigError naming the key before data is read."""

from itertools import product

import pytest

from oracles import draw_random_case
from plainfit.core.problems import ConfigError
from plainfit.methods.families import FAMILIES
from plainfit.methods.variants import SELECTABLE_VARIANTS
from plainfit.results.run import parse_results, serialize_results
from support import build_analysis, run_analysis, select_quick_cases

ERRORS = [None, "classical", "HC0", "HC1", "HC2", "HC3", {"cluster": "c"}, {"hac": 2}]


# A stride that is coprime with len(ERRORS) keeps every family and every kind of error.
@pytest.mark.parametrize(
    ("family", "errors"), select_quick_cases(product(FAMILIES, ERRORS), 5), ids=str
)
def test_option_combination_fits_or_raises_config_error(
    family: str, errors: str | dict | None
) -> None:
    frame, family_definition = draw_random_case(1, family, row_count=240).frame, FAMILIES[family]
    for weights, by, panel in product([None, "w"], [None, "b"], [None, "c"]):
        options = {"errors": errors, "weights": weights, "by": by, "panel": panel}
        keys = {"formula": "y ~ x + g", "family": family, "variants": list(SELECTABLE_VARIANTS)}
        keys |= {key: value for key, value in options.items() if value}
        try:
            analysis = build_analysis(frame, {"m": keys})
        except ConfigError as error:
            expected_key = "panel" if panel else errors
            assert (
                panel or not family_definition.capabilities.has_leverage
            ) and expected_key in str(error)
            continue
        results = run_analysis(analysis)
        assert len(results.models) == (2 if by else 1) and not results.failed_models
        for model in results.models:
            assert [variant.name for variant in model.variants] == list(SELECTABLE_VARIANTS)
            for variant in model.variants:
                is_applicable = SELECTABLE_VARIANTS[variant.name].can_apply_to(
                    family_definition
                ) and (panel or variant.name != "within")
                is_applicable = is_applicable and variant.name != "first_difference"  # no `time`
                assert variant.status == ("ok" if is_applicable else "skipped"), variant.reason
                assert variant.reason or None not in [c.estimate for c in variant.coefficients]
        assert parse_results(serialize_results(results)) == results
