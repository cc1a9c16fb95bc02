"""Simulations of `sensitivity` and `priorities`, against complete refits and the known truth."""

import logging

import numpy as np
import pandas as pd

import plainfit
from plainfit.results.models import Model

RUN_COUNT = 100
rng = np.random.default_rng(7)


def fit_model(table: pd.DataFrame, formula: str, **keys: object) -> Model:
    return plainfit.fit(table, formula, variants=["raw"], **keys).results.models[0]


def draw_outcome(predictor: np.ndarray, family: str) -> np.ndarray:
    if family == "logistic":
        return (predictor + rng.logistic(size=len(predictor)) > 1).astype(int)
    if family == "poisson":
        return rng.poisson(np.exp(predictor / 2))
    if family == "negative_binomial":
        return rng.poisson(np.exp(predictor / 2) * rng.gamma(2, 0.5, len(predictor)))
    if family == "ordinal":
        return np.digitize(predictor + rng.logistic(size=len(predictor)), [-1, 0, 1])
    return predictor + rng.normal(size=len(predictor))


def measure_confounding(family: str, term: str) -> None:
    """x has no effect. The omitted confounder u is as strong as the measured z, or absent."""
    for has_confounder in (True, False):
        multiples, verdicts = [], []
        for _ in range(RUN_COUNT // 2):
            z, u, noise = rng.normal(size=(3, 3_000))
            x = 0.5 * z + 0.5 * u + noise
            if term == "category":
                x = np.digitize(x, [-0.5, 0.5])
            signal = 0.7 * u if has_confounder else 0.9 * x
            table = pd.DataFrame({"x": x, "z": z, "y": draw_outcome(0.7 * z + signal, family)})
            variables = {"x": {"type": "categorical"}} if term == "category" else {}
            formula = "y ~ x + x^2 + z" if term == "curve" else "y ~ x + z"
            model = fit_model(table, formula, family=family, variables=variables)
            for finding in model.sensitivity:
                if finding.variable == "x" and finding.benchmark:
                    multiples.append(finding.benchmark.multiple or np.inf)
                    verdicts.append(finding.benchmark.verdict != "holds")
        truth = "spurious" if has_confounder else "real"
        print(
            f"{family}, {term}, {truth}: flagged {sum(verdicts)} of {len(verdicts)}, "
            f"median multiple {np.median(multiples):.2f}"
        )


def measure_refits(family: str, row_count: int) -> None:
    """Compare the estimate without z, and its interval's width, with a complete refit."""
    errors, widths = [], []
    for _ in range(5):
        z, noise = rng.normal(size=(2, row_count))
        x = 0.5 * z + noise
        y = draw_outcome(0.5 * x + z, family)
        table = pd.DataFrame({"x": x, "z": z, "y": y})
        finding = next(
            each
            for each in fit_model(table, "y ~ x + z", family=family).sensitivity
            if each.variable == "x"
        )
        actual = next(each.interval for each in finding.specifications if each.name == "z")
        (refit,) = fit_model(table, "y ~ x", family=family).sensitivity
        expected = refit.quoted.interval
        errors.append(abs(actual.estimate / expected.estimate - 1))
        widths.append((actual.high - actual.low) / (expected.high - expected.low))
    print(
        f"{family}, {row_count:,} rows: estimate within {max(errors):.1%}, "
        f"width {min(widths):.2f} to {max(widths):.2f} of the refit's"
    )


def measure_priorities() -> None:
    """Items a and b have the same true priority, so a sole leader is a false call."""
    slopes, covered, sole_count = np.array([0.4, 0.4, 0.2, 0]), [], 0
    for _ in range(2 * RUN_COUNT):
        ratings = np.clip(
            np.rint(3.3 + rng.normal(size=(400, 1)) / 2 + rng.normal(size=(400, 4))), 1, 5
        )
        table = pd.DataFrame(ratings, columns=list("abcd"))
        table["satisfaction"] = ratings @ slopes + rng.normal(size=400)
        answer = fit_model(table, "satisfaction ~ .").priorities
        sole_count += len(answer.leaders) == 1
        for item in answer.items:
            interval = item.per_point.difference
            covered.append(interval.low <= slopes["abcd".index(item.variable)] <= interval.high)
    sole_share = sole_count / (2 * RUN_COUNT)
    print(f"priorities: coverage {np.mean(covered):.1%}, false sole leader {sole_share:.1%}")


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    for name, kind in (
        *(("linear", "line"), ("linear", "category"), ("linear", "curve")),
        *(("logistic", "line"), ("logistic", "category"), ("poisson", "line")),
        ("ordinal", "line"),
    ):
        measure_confounding(name, kind)
    for name in ("linear", "logistic", "poisson", "negative_binomial", "ordinal"):
        for count in (1_000, 50_000):
            measure_refits(name, count)
    measure_priorities()
