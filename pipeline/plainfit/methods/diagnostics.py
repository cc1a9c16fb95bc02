"""The diagnostics, by finding code. The config reads this, so it imports each only on demand."""

from dataclasses import dataclass
from importlib import import_module
from typing import Any, Literal


@dataclass(frozen=True, kw_only=True)
class Diagnostic:
    """Declares the module `plainfit.diagnostics.<code>`, a `CheckRunner` and a `CheckDescriber`.

    Three stages produce their own results. `dependence` tests before the covariance is selected,
    and `experiment` in that question, so their modules only describe. `drift` compares runs and has
    its own section, so it has no module.
    """

    severity: int = 0  # findings and cautions are listed in descending order of this
    is_critical: bool = False  # one such caution makes the overall verdict "only with care"
    required_capabilities: tuple[str, ...] = ()  # fields of `Capabilities` that must be true
    needs_residuals: bool = False  # if so, it is skipped for an exact or a separated fit
    tests_validity: bool = True  # if not, the report's table of checks omits it
    stage: Literal["dependence", "fit", "experiment", "drift"] = "fit"


# In the order of `checks` in results.json.
DIAGNOSTICS = {
    "autocorrelated": Diagnostic(severity=60, is_critical=True, stage="dependence"),
    "clustered": Diagnostic(severity=55, is_critical=True, stage="dependence"),
    "many_zeros": Diagnostic(severity=10, required_capabilities=("predicts_mean",)),
    "few_rows": Diagnostic(severity=70, is_critical=True),
    "few_events": Diagnostic(severity=65, is_critical=True),
    "rows_dropped": Diagnostic(severity=45),
    "rare_level": Diagnostic(severity=15),
    "few_clusters": Diagnostic(severity=35),
    "aliased": Diagnostic(severity=80),
    "leakage": Diagnostic(severity=90, is_critical=True),
    "separation": Diagnostic(
        severity=85, is_critical=True, required_capabilities=("has_firth_penalty",)
    ),
    "collinear": Diagnostic(severity=40),
    "influential": Diagnostic(severity=50, needs_residuals=True),
    "nonlinear": Diagnostic(severity=30, needs_residuals=True),
    "heteroskedastic": Diagnostic(
        severity=25, required_capabilities=("has_residual_variance",), needs_residuals=True
    ),
    "overdispersed": Diagnostic(severity=20, required_capabilities=("has_fixed_dispersion",)),
    "sign_flip": Diagnostic(severity=75),
    "tiny_effect": Diagnostic(severity=5, tests_validity=False),
    "split_mismatch": Diagnostic(severity=99, is_critical=True, stage="experiment"),
    "mixed_arms": Diagnostic(severity=98, is_critical=True, stage="experiment"),
    "uneven_loss": Diagnostic(severity=97, is_critical=True, stage="experiment"),
    "imbalance": Diagnostic(severity=96, is_critical=True, stage="experiment"),
    "drift": Diagnostic(stage="drift"),
}


def import_diagnostic(code: str) -> Any:
    return import_module(f"plainfit.diagnostics.{code}")
