"""The estimator for families with a log-likelihood for each row."""

from collections.abc import Iterator
from dataclasses import replace
from typing import ClassVar

import numpy as np
import scipy

from plainfit.core.lazy_property import lazy_property
from plainfit.core.problems import RunError
from plainfit.design.design_matrix import DesignMatrix
from plainfit.design.model_frame import SUBSAMPLE_ROWS, ModelFrame
from plainfit.estimators.base_fit import compute_likelihood_statistics
from plainfit.estimators.evaluation import SandwichEstimator
from plainfit.estimators.likelihood_fit import LikelihoodFit
from plainfit.estimators.problem_codes import FitProblem
from plainfit.estimators.separated_levels import list_separating_variables, tabulate_outcomes
from plainfit.estimators.solvers.newton import Likelihood, OptimizationResult
from plainfit.estimators.solvers.qr_factorization import solve_design
from plainfit.estimators.solvers.separation import find_separation_directions, fit_firth


class MaximumLikelihood(SandwichEstimator):
    fit_class: ClassVar[type[LikelihoodFit]] = LikelihoodFit

    @property
    def _objective_scale(self) -> float:
        return 1.0

    def _build_likelihood(self, design: DesignMatrix) -> Likelihood:
        solution = solve_design(self.factorization, design)
        return Likelihood(self.frame, design, solution, objective_scale=self._objective_scale)

    @lazy_property
    def _null_log_likelihood(self) -> float:
        """The log-likelihood of the intercept-only model."""
        frame, factorization = self.frame, self.factorization
        design = factorization.columns.designs[0]
        if frame.family.has_levels:
            return float(frame.level_weights @ np.log(frame.level_weights / frame.case_count))
        null_design = DesignMatrix(
            replace(design.formula, terms=(), intercept=True), ((),), design.basis
        )
        likelihood = self._build_likelihood(null_design)
        return likelihood.maximize_objective(likelihood.compute_warm_start()).evaluation.value

    def fit_design(self, design: DesignMatrix) -> LikelihoodFit:
        frame, likelihood = self.frame, self._build_likelihood(design)
        result, separation_directions = _find_maximum(likelihood)
        try:
            cholesky_factor = np.linalg.cholesky(result.evaluation.information).T
        except np.linalg.LinAlgError:
            raise frame.spec.build_error(FitProblem.NOT_CONVERGED()) from None
        auxiliary_parameters, estimated_count = (
            likelihood.split_parameters(result.parameters)[1],
            len(result.parameters),
        )
        basis = scipy.linalg.block_diag(
            *[likelihood.search_basis] * likelihood.linear_predictor_count,
            np.eye(len(auxiliary_parameters)),
        )
        log_likelihood = result.evaluation.value
        fit = self.fit_class(
            frame=frame,
            design=design,
            factorization=self.factorization,
            extended_parameters=(basis @ result.parameters).astype(np.longdouble),
            linear_predictor_count=likelihood.linear_predictor_count,
            covariance_factor=basis
            @ scipy.linalg.solve_triangular(cholesky_factor, np.eye(estimated_count)),
            aliases=likelihood.solution.aliases,
            df_residual=frame.case_count - estimated_count,
            separation_directions=separation_directions,
            statistics={
                **compute_likelihood_statistics(log_likelihood, estimated_count, frame.case_count),
                "pseudo_r_squared": 1 - log_likelihood / self._null_log_likelihood,
                **frame.family.compute_auxiliary_statistics(auxiliary_parameters),
            },
        )
        if frame.family.outcome == "two_levels" and frame.case_count > SUBSAMPLE_ROWS:
            return replace(fit, auc_bins=_compute_center_and_scale(fit))
        return fit


def _compute_center_and_scale(fit: LikelihoodFit) -> tuple[float, float]:
    """Return the median of the linear predictor, and half its interdecile range."""
    rows = fit.evaluate_block(fit.frame.subsample.take(slice(None, None, 8)))
    low, median, high = np.quantile(rows.linear_predictor[0], [0.1, 0.5, 0.9])
    return median, (high - low) / 2 or 1.0


def _find_maximum(likelihood: Likelihood) -> tuple[OptimizationResult, np.ndarray | None]:
    """Return the maximum and None or, under separation, Firth's fit and the directions."""
    frame, family = likelihood.frame, likelihood.frame.family
    result = likelihood.maximize_objective(likelihood.compute_warm_start())
    if result.status == "converged":
        return result, None
    separation_directions = find_separation_directions(likelihood)
    if separation_directions is not None and not family.capabilities.has_firth_penalty:
        raise _build_separation_error(
            frame, list_separating_variables(likelihood.design, separation_directions)
        )
    if separation_directions is not None:
        result = fit_firth(likelihood)
    elif problem := family.find_boundary_problem(
        likelihood.split_parameters(result.parameters)[1], likelihood.outcome_mean
    ):
        raise frame.spec.build_error(problem)
    else:
        # Without separation a maximum exists: the low curvature came from an extreme outlier.
        result = likelihood.maximize_objective(result.parameters, min_curvature=0)
    if result.status != "converged":
        raise frame.spec.build_error(FitProblem.NOT_CONVERGED())
    return result, None if separation_directions is None else separation_directions[:, 0]


def _build_separation_error(frame: ModelFrame, names: list[str]) -> RunError:
    if cells := list(_describe_empty_cells(frame, names)):
        return frame.spec.build_error(FitProblem.SEPARATED_LEVELS(names=names, cells=cells))
    return frame.spec.build_error(FitProblem.SEPARATED_OUTCOMES(names=names))


def _describe_empty_cells(frame: ModelFrame, names: list[str]) -> Iterator[str]:
    outcome, kind = frame.outcome.column.name, frame.family.outcome
    for name, table in tabulate_outcomes(frame, names).items():
        for level, counts in zip(frame.predictors[name].levels, table, strict=True):
            row_phrase, observed = (
                f"row where {name} is {level}",
                np.flatnonzero(counts).tolist(),
            )
            if kind == "count" and observed == [0]:
                yield f"every {row_phrase} has {outcome} 0"
            elif kind == "ordered" and observed in ([0], [len(counts) - 1]):
                yield f"every {row_phrase} has {outcome} {frame.outcome.levels[observed[0]]}"
            elif kind == "unordered" and not counts.all():
                yield f"no {row_phrase} has {outcome} {frame.outcome.levels[counts.argmin()]}"
