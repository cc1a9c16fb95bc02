"""Refit a model from results.json with statsmodels, on the table as pandas reads it."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
import statsmodels.api as sm
from statsmodels.miscmodels.ordinal_model import OrderedModel

# Relative to the larger of an estimate and its standard error.
TOLERANCE = 1e-4


def find_discrepancies(model: dict[str, Any], frame: pd.DataFrame) -> list[str] | None:
    """Return the differences, or None if not comparable: Firth, weighted, or a failed refit."""
    raw = model["variants"][0]
    names = [variable["name"] for variable in (model["outcome"], *model["variables"])]
    frame = frame.rename(columns=lambda name: " ".join(name.split()))
    is_plain = not any(model[key] for key in ("weights", "frequency", "trials", "exposure"))
    if raw["separated"] or not is_plain or not set(names) <= set(frame):
        return None
    rows = frame[names].replace([np.inf, -np.inf, ""], np.nan).dropna()
    if len(rows) != model["rows_used"]:
        # plainfit recognizes more missing-value markers than pandas, and reports their counts.
        is_explained = sum(model["missing"].values()) >= len(frame) - model["rows_used"]
        return (
            None if is_explained else [f"{model['rows_used']} rows used, of {len(rows)} complete"]
        )
    coefficients = [row for row in raw["coefficients"] if row["estimate"] is not None]
    coefficients = [row for row in coefficients if not model["terms"][row["term"]]["is_cut"]]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            reference = _refit_model(
                model, rows, [model["terms"][row["term"]] for row in coefficients]
            )
        except (ValueError, np.linalg.LinAlgError):
            return None
    if reference is None or not np.isfinite(reference).all():
        return None
    return [
        f"{row['term']}: {row['estimate']} ± {row['std_error']}, against {estimate} ± {error}"
        for row, (estimate, error) in zip(coefficients, reference, strict=True)
        if _is_different(
            row, estimate, error, is_exact_fit=(raw["fit"].get("r_squared") or 0) > 1 - 1e-12
        )
    ]


def _is_different(row: dict[str, Any], estimate: float, error: float, is_exact_fit: bool) -> bool:
    if is_exact_fit:  # both standard errors are then rounding error
        return abs(row["estimate"] - estimate) > TOLERANCE * max(abs(estimate), 1)
    classical = row["classical_std_error"] or row["std_error"] or 0
    relative_error = abs(row["estimate"] - estimate) / max(abs(estimate), error)
    return relative_error > TOLERANCE or abs(classical / error - 1) > 10 * TOLERANCE


def _match_level(column: pd.Series, level: str) -> np.ndarray:
    if column.dtype.kind in "if":
        return (column == float(level)).to_numpy()
    normalized = column.astype(str).str.split().str.join(" ")
    if not (matches := normalized == level).any():
        matches = normalized.str.casefold() == level.casefold()
    if not matches.any():
        raise ValueError(f"pandas spells {level!r} another way")
    return matches.to_numpy()


def _build_design_column(rows: pd.DataFrame, term: dict[str, Any]) -> np.ndarray:
    if not term["factors"]:
        return np.ones(len(rows))
    (factor,) = term["factors"]
    values = rows[factor["variable"]]
    return (
        values.to_numpy(float) if factor["level"] is None else _match_level(values, factor["level"])
    )


def _refit_model(
    model: dict[str, Any], rows: pd.DataFrame, terms: list[dict[str, Any]]
) -> np.ndarray | None:
    """Return estimates and standard errors. Columns are scaled, or statsmodels loses precision."""
    family, y = model["family"], rows[model["outcome"]["name"]]
    equation_terms = [term for term in terms if term["outcome_level"] == terms[0]["outcome_level"]]
    x = np.column_stack([_build_design_column(rows, term) for term in equation_terms]).astype(float)
    scale = np.abs(x).max(axis=0)
    x /= scale
    if family == "linear":
        fit = sm.OLS(y.to_numpy(float), x).fit(method="qr")
    elif family == "poisson":
        fit = sm.Poisson(y.to_numpy(float), x).fit(disp=0, maxiter=200)
    elif family == "logistic":
        fit = sm.Logit(_match_level(y, model["event"]).astype(float), x).fit(disp=0, maxiter=200)
    else:
        codes = sum(
            i * _match_level(y, item["name"]) for i, item in enumerate(model["outcome"]["levels"])
        )
        estimator = (
            sm.MNLogit(codes, x)
            if family == "multinomial"
            else OrderedModel(codes, x, distr="logit")
        )
        fit = estimator.fit(method="newton", disp=0, maxiter=200)
    if not getattr(fit, "mle_retvals", {}).get("converged", True):
        return None
    estimates = np.column_stack(
        [np.ravel(item, order="F")[: len(terms)] for item in (fit.params, fit.bse)]
    )
    return estimates / np.resize(scale, len(terms))[:, None]
