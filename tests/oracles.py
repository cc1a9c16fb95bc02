"""Random model cases, and reference results from statsmodels on independently built columns."""

import warnings
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import statsmodels.api as sm
from scipy import stats
from statsmodels.miscmodels.ordinal_model import OrderedModel

from plainfit.results.variants import Variant

CONTINUOUS = ("x", "z", "u")


class OracleFactor(NamedTuple):
    variable: str
    log: bool = False
    power: int = 1

    @property
    def base(self) -> str:
        return f"log({self.variable})" if self.log else self.variable

    def __str__(self) -> str:
        return self.base if self.power == 1 else f"{self.base}^{self.power}"


@dataclass(frozen=True)
class ModelCase:
    """A model with an intercept and every lower-order term."""

    frame: pd.DataFrame
    terms: list[tuple[OracleFactor, ...]]
    family: str = "linear"
    weighted: bool = False
    log_outcome: bool = False

    @property
    def formula(self) -> str:
        right_hand_side = " + ".join(":".join(map(str, term)) for term in self.terms)
        return f"{'log(y)' if self.log_outcome else 'y'} ~ {right_hand_side}"

    @property
    def model_config(self) -> dict[str, Any]:
        exposure = {"exposure": "e"} if self.family in ("poisson", "negative_binomial") else {}
        return {"family": self.family, **exposure, **({"weights": "w"} if self.weighted else {})}

    @property
    def weights(self) -> np.ndarray:
        return self.frame["w"].to_numpy() if self.weighted else np.ones(len(self.frame), int)

    @property
    def y(self) -> np.ndarray:
        return np.log(self.frame["y"].to_numpy()) if self.log_outcome else self.frame["y"].values

    def compute_mean(self, values: Any) -> float:
        return np.average(values, weights=self.weights)

    def compute_sd(self, values: Any) -> float:
        row_count = len(values)
        return np.sqrt(
            self.compute_mean((values - self.compute_mean(values)) ** 2)
            * row_count
            / (row_count - 1)
        )

    def build_design(self, transform: Any = lambda v: v, frame: Any = None) -> pd.DataFrame:
        """Each continuous variable is logged, then transformed, and only then multiplied."""
        frame = self.frame if frame is None else frame

        def expand_factor(factor: OracleFactor) -> list[tuple[str, Any]]:
            values = frame[factor.variable]
            if factor.variable == "g":
                levels = sorted(set(self.frame["g"]))[1:]
                return [(f"g[{level}]", (values == level) * 1.0) for level in levels]
            if factor.variable in CONTINUOUS:
                values = transform(np.log(values) if factor.log else values)
            return [(str(factor), values**factor.power)]

        columns = {"Intercept": np.ones(len(frame))}
        for term in self.terms:
            for combination in product(*map(expand_factor, term)):
                names, values = zip(*combination, strict=True)
                columns[":".join(names)] = np.prod(values, axis=0)
        return pd.DataFrame(columns)

    def apply_shape(self, shape: str) -> "ModelCase":
        transformed = {p.variable for term in self.terms for p in term if p.log or p.power > 1}
        untransformed = [
            t[0] for t in self.terms if len(t) == 1 and t[0].variable in {*CONTINUOUS} - transformed
        ]
        if shape == "quadratic":
            return replace(self, terms=self.terms + [(p._replace(power=2),) for p in untransformed])
        logged = [
            p for p in untransformed if shape != "log_linear" and self.frame[p.variable].min() > 0
        ]
        terms = [tuple(p._replace(log=True) if p in logged else p for p in t) for t in self.terms]
        return replace(self, terms=terms, log_outcome=shape != "linear_log")


def draw_random_case(
    seed: int, family: str = "linear", weighted: bool = False, row_count: int = 400
) -> ModelCase:
    rng = np.random.default_rng(seed)
    common_component = rng.normal(size=row_count)
    frame = pd.DataFrame(
        {
            "x": np.exp(0.4 * (common_component + rng.normal(size=row_count)))
            * rng.choice([0.5, 3]),
            "z": rng.uniform(1, 4, row_count),
            "u": common_component + rng.normal(size=row_count),
            "b": rng.choice([2.0, 5.0], row_count),
            "g": rng.choice(list("abc"), row_count),
            "w": rng.integers(1, 4, row_count),
            "e": rng.uniform(0.5, 2, row_count),
            "c": rng.integers(0, 35, row_count),
            "t": rng.permutation(row_count),
        }
    )
    optional = [
        OracleFactor("z", log=bool(rng.integers(2))),
        OracleFactor("u"),
        OracleFactor("b"),
        OracleFactor("g"),
    ]
    factors = [OracleFactor("x"), *(optional[i] for i in rng.permutation(4)[: rng.integers(2, 5)])]
    terms = [(factor,) for factor in factors]
    if factors[1].variable in CONTINUOUS and rng.random() < 0.5:
        terms.append((factors[1]._replace(power=2),))
    for size in (2, 3)[: rng.integers(0, 3 if family == "linear" else 2)]:
        pairs = [(factors[0], factors[2]), (factors[1], factors[2])] if size == 3 else []
        terms += [*pairs, tuple(factors[:size])]
    signal = 0.5 * common_component - 0.3 * (frame["z"] - 2.5) + 0.4 * (frame["g"] == "b")
    frame["y"] = _draw_outcome(rng, family, signal.to_numpy(), frame["e"].to_numpy())
    return ModelCase(frame, terms, family, weighted)


def _draw_outcome(rng: Any, family: str, signal: np.ndarray, exposure: np.ndarray) -> np.ndarray:
    row_count = len(signal)
    if family in ("linear", "quantile"):
        return np.exp(2 + signal / 2 + rng.normal(0, 0.3, row_count))
    if family in ("gamma", "tweedie"):
        is_nonzero = family == "gamma" or rng.random(row_count) < 0.7
        return is_nonzero * np.exp(1 + signal) * rng.gamma(2, 0.5, row_count)
    if family == "fractional":
        return 1 / (1 + np.exp(-signal - rng.normal(0, 0.7, row_count)))
    if family in ("poisson", "negative_binomial"):
        return rng.poisson(exposure * np.exp(1 + signal) * rng.gamma(2, 0.5, row_count))
    cutpoints = {"ordinal": [-1, 0, 1.2], "multinomial": [-0.6, 0.7]}.get(family, [0.2])
    return np.digitize(signal + rng.logistic(size=row_count), cutpoints)


def fit_reference_least_squares(
    case: ModelCase, x: pd.DataFrame, y: np.ndarray, errors: Any = "classical"
) -> Any:
    order = np.argsort(case.frame["t"].to_numpy()) if "hac" in errors else np.arange(len(y))
    model = sm.WLS(np.asarray(y)[order], x.iloc[order], weights=case.weights[order])
    if "cluster" in errors:
        groups = case.frame[errors["cluster"]].to_numpy()
        return model.fit(cov_type="cluster", cov_kwds={"groups": groups}, use_t=True)
    if "hac" in errors:
        options = {"maxlags": errors["hac"], "use_correction": True}
        return model.fit(cov_type="HAC", cov_kwds=options, use_t=True)
    return model.fit(cov_type="nonrobust" if errors == "classical" else errors, use_t=True)


class LikelihoodReference(NamedTuple):
    """`table` has the reported terms. `parameters` and `covariance` are in statsmodels' order."""

    table: pd.DataFrame
    log_likelihood: float
    model: Any
    parameters: np.ndarray
    covariance: np.ndarray


def fit_reference_likelihood(
    case: ModelCase, x: pd.DataFrame, errors: Any = "classical"
) -> LikelihoodReference:
    """Fit with integer weights as repeated rows. A row's score is the sum over its copies."""
    row_indices = np.repeat(np.arange(len(x)), case.weights)
    weight_scale, y, columns = (
        len(x) / len(row_indices),
        case.y[row_indices],
        x.to_numpy()[row_indices],
    )
    names = list(x.columns)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        model = _build_model(case, y, columns, row_indices)
        start = None
        if case.family in ("ordinal", "negative_binomial"):
            start = model.fit(method="bfgs", disp=0, maxiter=500).params
        fitted = model.fit(start, method="newton", disp=0, maxiter=100)
    parameters = np.asarray(fitted.params).ravel("F")
    bread = np.linalg.inv(-model.hessian(parameters) * weight_scale)
    scores = (
        pd.DataFrame(model.score_obs(parameters) * weight_scale)
        .groupby(row_indices)
        .sum()
        .to_numpy()
    )
    covariance = bread
    if errors != "classical":
        covariance = bread @ _compute_meat(case, errors, scores, model, parameters, bread) @ bread
    point_estimates, std_errors = parameters, np.sqrt(covariance.diagonal())
    if case.family == "multinomial":
        names = [f"{level} ~ {name}" for level in (1, 2) for name in names]
    elif case.family == "ordinal":
        # statsmodels stores the first cutpoint, then the logs of the increments.
        names, slope_count = [*names[1:], "0|1", "1|2", "2|3"], len(names) - 1
        increments, jacobian = np.r_[1, np.exp(parameters[-2:])], np.eye(len(names))
        jacobian[slope_count:, slope_count:] = np.tri(3) * increments
        point_estimates = np.r_[
            parameters[:slope_count], model.transform_threshold_params(parameters)[1:-1]
        ]
        std_errors = np.sqrt((jacobian @ covariance @ jacobian.T).diagonal())
    table = pd.DataFrame({"estimate": point_estimates, "std_error": std_errors})[: len(names)]
    table = table.set_axis(names)
    table["p_value"] = 2 * stats.norm.sf(abs(table.estimate / table.std_error))
    table["ci_high"] = table.estimate + stats.norm.ppf(0.975) * table.std_error
    return LikelihoodReference(table, fitted.llf * weight_scale, model, parameters, covariance)


def _build_model(case: ModelCase, y: np.ndarray, x: np.ndarray, row_indices: np.ndarray) -> Any:
    if case.family == "ordinal":
        return OrderedModel(y, x[:, 1:], distr="logit")
    if "exposure" in case.model_config:
        model_class = sm.Poisson if case.family == "poisson" else sm.NegativeBinomialP
        return model_class(y, x, exposure=case.frame["e"].to_numpy()[row_indices])
    return {"logistic": sm.Logit, "probit": sm.Probit, "multinomial": sm.MNLogit}[case.family](y, x)


def _compute_meat(
    case: ModelCase, errors: Any, scores: np.ndarray, model: Any, parameters: Any, bread: np.ndarray
) -> np.ndarray:
    row_count, parameter_count = scores.shape
    if "cluster" in errors:
        sums = pd.DataFrame(scores).groupby(case.frame["c"]).sum().to_numpy()
        return sums.T @ sums * len(sums) / (len(sums) - 1)
    if "hac" in errors:
        time_lags = np.abs(np.subtract.outer(*[case.frame["t"].to_numpy()] * 2))
        bartlett = np.maximum(1 - time_lags / (errors["hac"] + 1), 0)
        return scores.T @ bartlett @ scores * row_count / (row_count - parameter_count)
    if errors in ("HC2", "HC3"):
        case_leverage = ((model.exog @ bread) * model.exog).sum(axis=1) * -model.hessian_factor(
            parameters
        )
        leverage = (
            np.bincount(np.repeat(np.arange(row_count), case.weights), case_leverage)
            / case.weights.mean()
        )
        scores = scores / (1 - leverage[:, None]) ** (0.5 if errors == "HC2" else 1)
    return scores.T @ scores * (row_count / (row_count - parameter_count) if errors == "HC1" else 1)


def compute_cr2_table(
    x: pd.DataFrame, coefficients: Any, residuals: Any, groups: Any, confidence: float = 0.95
) -> pd.DataFrame:
    """CR2 errors with Bell-McCaffrey degrees of freedom, from matrices of size rows × rows.

    For a GLM, pass `x` scaled by the root of the working weights, and Pearson `residuals`.
    """
    design, groups = x.to_numpy(float), np.asarray(groups)
    pseudoinverse = np.linalg.pinv(design)
    annihilator = np.eye(len(design)) - design @ pseudoinverse
    masks = [groups == group for group in np.unique(groups)]
    adjustment = np.zeros_like(annihilator)
    for mask in masks:
        block_eigenvalues, block_eigenvectors = np.linalg.eigh(annihilator[np.ix_(mask, mask)])
        block_eigenvectors, block_eigenvalues = (
            block_eigenvectors[:, block_eigenvalues > 1e-9],
            block_eigenvalues[block_eigenvalues > 1e-9],
        )
        adjustment[np.ix_(mask, mask)] = (
            block_eigenvectors / np.sqrt(block_eigenvalues) @ block_eigenvectors.T
        )
    table_rows = {}
    for name, estimate, weights in zip(x, coefficients, pseudoinverse @ adjustment, strict=True):
        by_cluster = np.array(masks) * weights
        std_error = np.linalg.norm(by_cluster @ np.asarray(residuals))
        eigenvalues = np.linalg.eigvalsh(by_cluster @ annihilator @ by_cluster.T)
        df = eigenvalues.sum() ** 2 / (eigenvalues**2).sum()
        half_width = stats.t.ppf((1 + confidence) / 2, df) * std_error
        p_value = 2 * stats.t.sf(abs(estimate / std_error), df)
        table_rows[name] = [
            estimate,
            std_error,
            p_value,
            estimate - half_width,
            estimate + half_width,
        ]
    return pd.DataFrame(table_rows, ["estimate", "std_error", "p_value", "ci_low", "ci_high"]).T


def build_coefficient_table(fitted: Any) -> pd.DataFrame:
    """Convert a statsmodels fit to a table with plainfit's field names."""
    low, high = fitted.conf_int().T.to_numpy()
    columns = {"estimate": fitted.params, "std_error": fitted.bse, "statistic": fitted.tvalues}
    return pd.DataFrame({**columns, "p_value": fitted.pvalues, "ci_low": low, "ci_high": high})


def assert_coefficients_match(
    variant: Variant | None, expected: pd.DataFrame, rtol: float = 1e-7
) -> None:
    """Terms not in `expected` must be aliased. `rtol` is relative to |value| + `std_error`."""
    assert variant is not None
    actual = {
        coefficient.term: coefficient
        for coefficient in variant.coefficients
        if coefficient.estimate is not None
    }
    assert set(actual) == set(expected.index), variant.name
    for term, row in expected.iterrows():
        for field, value in row.items():
            scale = 1 if field in ("p_value", "statistic") else row.get("std_error", 0)
            is_close = abs(getattr(actual[term], field) - value) <= rtol * (abs(value) + scale)
            assert is_close, (variant.name, term, field, getattr(actual[term], field), value)


def get_estimates(variant: Variant | None, field: str = "estimate") -> dict[str, Any]:
    assert variant is not None
    return {coefficient.term: getattr(coefficient, field) for coefficient in variant.coefficients}
