"""Whether the predictors determine the outcome almost exactly."""

import numpy as np

from plainfit.analysis.contrasts.unadjusted import list_main_columns
from plainfit.analysis.diagnostics.check_builder import build_check
from plainfit.analysis.diagnostics.context import DiagnosticContext
from plainfit.estimators.auc import compute_auc
from plainfit.estimators.fitted_model import EvaluatedBlock
from plainfit.narrative.formatting import labels as label_text
from plainfit.narrative.formatting.model_labels import ModelLabels
from plainfit.narrative.verdicts import Verdict
from plainfit.results.models import Check

MAX_UNIVARIATE_SCORE = 0.98  # adjusted R² or AUC


def run_check(context: DiagnosticContext) -> Check | None:
    rows, frame = context.rows, context.frame
    view_indices = range(len(frame.family.build_outcome_views(frame.level_weights)))
    strengths = {
        name: min(
            _compute_univariate_score(rows, list_main_columns(context.fit, name), view_index)
            for view_index in view_indices
        )
        for name in sorted(context.fit.design.columns_by_variable.keys() - {context.trend})
    }
    # The outcome of an earlier period is known beforehand, however well it predicts.
    candidates = [name for name in strengths if name not in frame.spec.formula.outcome_lags]
    leaking = [name for name in candidates if strengths[name] > MAX_UNIVARIATE_SCORE]
    if context.fit.is_exact and not leaking:
        unneeded = {effect.variable for effect in context.effects if effect.withheld == "unneeded"}
        return build_check("leakage", True, [n for n in strengths if n not in unneeded], together=1)
    best = max(strengths, key=lambda name: round(strengths[name], 9))
    if not leaking and strengths[best] > MAX_UNIVARIATE_SCORE:
        return None
    return build_check("leakage", leaking, leaking or [best], strength=strengths[best])


def _compute_univariate_score(rows: EvaluatedBlock, columns: list[int], view_index: int) -> float:
    """Return the AUC or the adjusted R² of a regression on `columns` alone."""
    fit, frame = rows.fit, rows.fit.frame
    solution = fit.cross_products.regress_on_columns(columns, view_index)
    if not frame.family.has_levels:
        df_correction = (frame.case_count - 1) / (frame.case_count - solution.rank)
        return 1 - df_correction * solution.rss / (
            fit.cross_products.regress_on_columns([], view_index).rss or np.inf
        )
    events = frame.family.build_outcome_views(frame.level_weights)[
        view_index
    ].compute_observed_values(rows.y)
    scores = solution.coefficients[1:] @ rows.x[columns]
    return compute_auc(scores / (scores.std() or 1), events, rows.weights) if events.std() else 0.5


def describe_check(labels: ModelLabels, check: Check) -> Verdict:
    question, names = "Is the answer given away?", check.variables
    if not check.raised:
        return Verdict(
            question, "No.", "No factor predicts the outcome almost perfectly by itself."
        )
    statement = _summarize_leakage(labels, check)
    return Verdict(
        question,
        "Perhaps.",
        "When columns match this closely, one is often calculated from another, or measures the "
        "same thing. If so, the findings tell us nothing new.",
        f"{labels.join_labels(names, 3)} may simply restate {label_text.get_label(labels.outcome)}",
        "Check how it is recorded. If it follows from the outcome, leave it out.",
        f"{statement}.",
        statement,
    )


def _summarize_leakage(labels: ModelLabels, check: Check) -> str:
    names, outcome = check.variables, label_text.get_label(labels.outcome)
    if "together" in check.figures:
        verb = labels.conjugate_verb(
            names, "determines", "together determine" if len(names) > 1 else "determine"
        )
        return f"{labels.join_labels(names, 3, True)} {verb} {outcome} exactly"
    verb = labels.conjugate_verb(names, "predicts", "each predict" if len(names) > 1 else "predict")
    return f"{labels.join_labels(names, 3, True)} {verb} {outcome} almost perfectly"
