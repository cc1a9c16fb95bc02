"""The contract of every registered diagnostic. A new one needs a row in `RAISING_CASES`."""

import pkgutil
import subprocess
import sys
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from dependent_tables import draw_grouped_table, draw_independent_table, draw_series_table
from plainfit import diagnostics
from plainfit.config.schema import Config
from plainfit.methods.diagnostics import DIAGNOSTICS
from plainfit.methods.families import FAMILIES
from plainfit.narrative.formatting.model_labels import ModelLabels
from plainfit.narrative.verdicts import describe_check, sort_by_severity
from plainfit.results.models import Check
from support import analyze_and_narrate, analyze_formula, get_check

METHODS_PAGE = Path(__file__).parents[2] / "docs" / "methods.md"
CHECK_CODES = [code for code, diagnostic in DIAGNOSTICS.items() if diagnostic.stage != "drift"]
CODES_RECORDED_ONLY_IF_RAISED = {"aliased", "many_zeros", "tiny_effect"}


def draw_table():
    """Return independent rows, with outcomes and predictors that each raise one check."""
    table, rng = draw_independent_table(row_count=400), np.random.default_rng(1)
    x, y, noise, index = table.x, table.y, rng.normal(size=len(table)), np.arange(len(table))
    return table.assign(
        binary=y > 1,
        rare_event=index < 8,
        separated=x > 0,
        count=rng.poisson(np.exp(1 + 0.3 * x)),
        dispersed_count=rng.poisson(np.exp(1 + 0.3 * x + noise)),
        censored=np.maximum(y - 1.5, 0),
        curved=y + x**2,
        uneven=x + np.exp(0.7 * x) * noise,
        contaminated=y + 100 * (x == x.max()),
        mildly_contaminated=y + 12 * (x == x.max()),
        incomplete=y.where(index >= 40),
        near_y=y + 0.01 * noise,
        near_x=x + 0.1 * noise,
        double_x=2 * x,
        confounder=x + 0.5 * noise,
        confounded=2 * x - 1.5 * noise + 0.5 * table.z,
        region=np.array(list("abcd"))[index % 4],
        arm=np.array(list("AB"))[index % 2],
        confounded_arm=np.where(x > 0, "A", "B"),
        unit=index % 200,
        mixed_unit=np.where(index < 20, index // 2, index),
        lost_in_one_arm=y.where((index % 2 == 0) | (index >= 200)),
        rare_region=np.where(index < 3, "a", np.where(index % 2, "b", "c")),
        sparse_region=np.where(index < 100, [f"r{i // 4}" for i in index], "main"),
        constant=1.0,
    )


TABLE = draw_table()
EXPERIMENT = {"arm": "arm", "control": "A", "split": {"A": 1, "B": 1}}
# Each case is (table, formula, model keys).
PASSING_CASES = [
    (TABLE, "y ~ x + z + region", {}),
    (TABLE, "binary ~ x + z", {}),
    (TABLE, "count ~ x + z", {"family": "poisson"}),
    (TABLE, "censored ~ x + z", {"family": "quantile", "quantile": 0.95}),
    (draw_grouped_table(sizes=(5,) * 40), "y ~ x + z", {}),
    (TABLE, "incomplete ~ arm + x", {"experiment": EXPERIMENT, "dataset": {"id": "unit"}}),
]
RAISING_CASES = {
    "autocorrelated": (draw_series_table(), "y ~ x + z", {"errors": "classical"}),
    "clustered": (draw_grouped_table(), "y ~ x + z", {"errors": "classical"}),
    "many_zeros": (TABLE, "censored ~ x + z", {}),
    "few_rows": (TABLE[:12], "y ~ x + z", {}),
    "few_events": (TABLE, "rare_event ~ x + z", {}),
    "rows_dropped": (TABLE, "incomplete ~ x + z", {}),
    "rare_level": (TABLE, "y ~ x + sparse_region", {}),
    "few_clusters": (TABLE, "y ~ x + z", {"errors": {"cluster": "region"}}),
    "aliased": (TABLE, "y ~ x + double_x", {}),
    "leakage": (TABLE, "y ~ x + near_y", {}),
    "separation": (TABLE, "separated ~ x + z", {}),
    "collinear": (TABLE, "y ~ x + near_x", {}),
    "influential": (TABLE, "contaminated ~ x + z", {}),
    "nonlinear": (TABLE, "curved ~ x + z", {}),
    "heteroskedastic": (TABLE, "uneven ~ x + z", {"errors": "classical"}),
    "overdispersed": (TABLE, "dispersed_count ~ x", {"family": "poisson", "errors": "classical"}),
    "sign_flip": (TABLE, "confounded ~ x + confounder", {}),
    "tiny_effect": (TABLE, "y ~ x + z", {"matters": 10}),
    "split_mismatch": (TABLE, "y ~ arm", {"experiment": EXPERIMENT | {"split": {"A": 3, "B": 1}}}),
    "mixed_arms": (TABLE, "y ~ arm", {"experiment": EXPERIMENT, "dataset": {"id": "mixed_unit"}}),
    "uneven_loss": (TABLE, "lost_in_one_arm ~ arm", {"experiment": EXPERIMENT}),
    "imbalance": (
        TABLE,
        "y ~ confounded_arm + x",
        {"experiment": EXPERIMENT | {"arm": "confounded_arm"}},
    ),
}


@cache
def analyze_passing_cases():
    return [analyze_formula(table, formula, **keys) for table, formula, keys in PASSING_CASES]


def test_registry_matches_modules():
    assert {module.name for module in pkgutil.iter_modules(diagnostics.__path__)} == {*CHECK_CODES}


def test_registry_imports_no_numpy():
    code = "import sys, plainfit.methods.diagnostics; sys.exit('numpy' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("code", DIAGNOSTICS)
def test_code_is_documented_and_accepted_by_alerts(code):
    assert f"| `{code}` |" in METHODS_PAGE.read_text(encoding="utf-8")
    mapping = {"datasets": {"d": {"path": "d.csv"}}, "models": {"m": {"formula": "y ~ x"}}}
    assert list(Config.model_validate({**mapping, "alerts": code}).alerts) == [code]


@pytest.mark.parametrize("code", CHECK_CODES)
def test_raised_and_passed_results_have_distinct_text(code):
    table, formula, keys = RAISING_CASES[code]
    model = analyze_and_narrate(table, formula, **keys)
    check = get_check(model, code)
    raised = describe_check(ModelLabels(model), check)
    assert check.raised and code in [finding.code for finding in model.findings]
    assert raised.question.endswith("?") and raised.answer and raised.explanation
    assert bool(raised.warning) == bool(raised.remedy) == check.caution
    assert not raised.warning[:1].isupper()

    passed_verdicts = [
        describe_check(ModelLabels(model), check)
        for model in analyze_passing_cases()
        for check in model.checks
        if check.code == code and not check.raised
    ]
    assert bool(passed_verdicts) == (code not in CODES_RECORDED_ONLY_IF_RAISED)
    for passed in passed_verdicts:
        assert passed.question == raised.question and passed.answer != raised.answer
        assert passed.explanation and not (passed.warning or passed.remedy)


@pytest.mark.parametrize(
    ("code", "formula", "keys"),
    [
        ("rare_level", "y ~ x + rare_region", {}),
        ("aliased", "y ~ x + constant", {}),
        ("collinear", "y ~ z + x + near_x", {"controls": ["x", "near_x"]}),
        ("nonlinear", "curved ~ x + z", {}),
        ("influential", "mildly_contaminated ~ z + x", {"controls": ["x"]}),
        ("sign_flip", "confounded ~ x + confounder", {"matters": 100}),
    ],
)
def test_check_that_changes_no_finding_is_not_a_caution(code, formula, keys):
    check = get_check(analyze_formula(TABLE, formula, **keys), code)
    assert check.raised and not check.caution


@pytest.mark.parametrize("code", ["rare_level", "aliased", "collinear", "influential", "sign_flip"])
def test_check_that_affects_a_finding_is_a_caution(code):
    table, formula, keys = RAISING_CASES[code]
    assert get_check(analyze_formula(table, formula, **keys), code).caution


def test_curve_that_no_shape_resolves_is_a_caution():
    assert get_check(
        analyze_formula(TABLE, "curved ~ x + z", variants=["raw"]), "nonlinear"
    ).caution


@pytest.mark.parametrize(
    ("code", "capability"),
    [(code, name) for code in CHECK_CODES for name in DIAGNOSTICS[code].required_capabilities],
)
def test_diagnostic_is_skipped_without_capability(code, capability):
    models = [
        model
        for model in analyze_passing_cases()
        if not getattr(FAMILIES[model.family].capabilities, capability)
    ]
    assert models and code not in {check.code for model in models for check in model.checks}


@pytest.mark.parametrize("code", [c for c in CHECK_CODES if DIAGNOSTICS[c].needs_residuals])
def test_diagnostic_is_skipped_without_residuals(code):
    for formula in ("double_x ~ x + z", "separated ~ x + z"):
        assert code not in [check.code for check in analyze_formula(TABLE, formula).checks]


def test_cautions_sort_in_order_of_severity():
    figures = {"rows": 40.0, "terms": 10.0}
    expected = ["leakage", "separation", "sign_flip", "few_rows", "clustered", "rare_level"]
    checks = [Check(code=code, raised=True, caution=True, figures=figures) for code in expected]
    checks.append(Check(code="aliased"))
    assert sort_by_severity(tuple(reversed(checks))) == checks
