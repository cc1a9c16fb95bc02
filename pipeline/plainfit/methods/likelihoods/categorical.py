"""The likelihoods of an outcome with several levels, ordered or not."""

import numpy as np

from plainfit.methods import links
from plainfit.methods.family import (
    NO_AUXILIARY_PARAMETERS,
    Array,
    Derivatives,
    Family,
    OutcomeView,
    ReportedParameter,
)
from plainfit.methods.links import expit


class Ordinal(Family):
    """Proportional odds. The linear predictor is the log-odds of exceeding the middle cutpoint.

    The middle cutpoint splits the weight most evenly. The auxiliary parameters are the other
    cutpoints, relative to it.
    """

    def compute_derivatives(
        self, linear_predictor: Array, auxiliary_parameters: Array, y: Array, level_weights: Array
    ) -> Derivatives:
        level, cutpoints = y.astype(int), self._build_cutpoints(auxiliary_parameters, level_weights)
        upper, lower = (
            cutpoints[level + 1] - linear_predictor[0],
            cutpoints[level] - linear_predictor[0],
        )
        below_upper, above_lower = expit(upper), expit(-lower)
        # Unordered cutpoints get a near-zero likelihood, so the solver shortens its step.
        interval_factor = np.maximum(-np.expm1(np.minimum(lower - upper, 0)), 1e-150)
        interval_score = (1 - interval_factor) / interval_factor
        interval_information = interval_score / interval_factor
        upper_density, lower_density = (
            below_upper * (1 - below_upper),
            above_lower * (1 - above_lower),
        )
        score = [below_upper - above_lower]
        information = {(0, 0): upper_density + lower_density}
        free_indices = [
            cut_index
            for cut_index in range(len(level_weights) - 1)
            if cut_index != self._find_middle_cutpoint(level_weights)
        ]
        for i, cut_index in enumerate(free_indices, start=1):
            is_below, is_above = level == cut_index, level == cut_index + 1
            score.append(
                is_below * (1 - below_upper + interval_score)
                - is_above * (1 - above_lower + interval_score)
            )
            information[0, i] = -(is_below * upper_density + is_above * lower_density)
            information[i, i] = (is_below | is_above) * interval_information - information[0, i]
            if cut_index + 1 in free_indices:
                information[i, i + 1] = -(is_above * interval_information)
        log_likelihood = np.log(below_upper) + np.log(above_lower) + np.log(interval_factor)
        return Derivatives(log_likelihood, score, information)

    def compute_null_parameters(self, mean: float, level_weights: Array) -> tuple[Array, Array]:
        cumulative_weights = np.cumsum(level_weights)[:-1]
        cutpoints, middle_index = (
            np.log(cumulative_weights / (level_weights.sum() - cumulative_weights)),
            self._find_middle_cutpoint(level_weights),
        )
        return -cutpoints[[middle_index]], np.delete(
            cutpoints - cutpoints[middle_index], middle_index
        )

    def build_outcome_views(self, level_weights: Array) -> list[OutcomeView]:
        return [
            OutcomeView(
                self.link,
                tuple(range(self._find_middle_cutpoint(level_weights) + 1, len(level_weights))),
            )
        ]

    def build_separation_constraints(self, y: Array, level_weights: Array) -> Array:
        # The gradient of (cutpoint - linear predictor). The two infinite cutpoints get zeros.
        cutpoints = np.delete(
            np.eye(len(level_weights) - 1), self._find_middle_cutpoint(level_weights), axis=1
        )
        differences = np.pad(
            np.column_stack([-np.ones(len(cutpoints)), cutpoints]), [(1, 1), (0, 0)]
        )
        level = y.astype(int)
        return np.array([differences[level + 1].T, -differences[level].T])

    def compute_predictions(
        self, linear_predictor: Array, auxiliary_parameters: Array, level_weights: Array
    ) -> Array:
        return np.diff(
            expit(
                self._build_cutpoints(auxiliary_parameters, level_weights)[:, None]
                - linear_predictor
            ),
            axis=0,
        )

    def list_reported_parameters(
        self, columns: list[str], levels: list[str], level_weights: Array
    ) -> list[ReportedParameter]:
        middle_index, cutpoints = self._find_middle_cutpoint(level_weights), []
        for cut_index in range(len(levels) - 1):
            offset_weights = (
                {}
                if cut_index == middle_index
                else {len(columns) + cut_index - (cut_index > middle_index): 1.0}
            )
            cutpoints.append(
                ReportedParameter(
                    f"{levels[cut_index]}|{levels[cut_index + 1]}",
                    {0: -1.0, **offset_weights},
                    None,
                )
            )
        return cutpoints + super().list_reported_parameters(columns, levels, level_weights)[1:]

    def _find_middle_cutpoint(self, level_weights: Array) -> int:
        return int(
            np.argmin(np.abs(np.cumsum(level_weights)[:-1] / level_weights.sum() - 0.5).round(9))
        )

    def _build_cutpoints(self, auxiliary_parameters: Array, level_weights: Array) -> Array:
        return np.concatenate(
            [
                [-np.inf],
                np.insert(auxiliary_parameters, self._find_middle_cutpoint(level_weights), 0.0),
                [np.inf],
            ]
        )


class Multinomial(Family):
    def count_linear_predictors(self, level_count: int) -> int:
        return level_count - 1

    def compute_derivatives(
        self, linear_predictor: Array, auxiliary_parameters: Array, y: Array, level_weights: Array
    ) -> Derivatives:
        all_probabilities = links.softmax(linear_predictor)
        probabilities, indices = all_probabilities[1:], range(len(linear_predictor))
        return Derivatives(
            np.log(np.maximum(all_probabilities[y.astype(int), np.arange(len(y))], 1e-300)),
            [(y == a + 1) - probabilities[a] for a in indices],
            {
                (a, b): probabilities[a] * ((a == b) - probabilities[b])
                for a in indices
                for b in indices[a:]
            },
        )

    def compute_null_parameters(self, mean: float, level_weights: Array) -> tuple[Array, Array]:
        return np.log(level_weights[1:] / level_weights[0]), NO_AUXILIARY_PARAMETERS

    def build_separation_constraints(self, y: Array, level_weights: Array) -> Array:
        indicators, level = np.eye(len(level_weights))[1:], y.astype(int)
        return np.array(
            [indicators[:, level] - indicators[:, [other]] for other in range(len(level_weights))]
        )

    def build_outcome_views(self, level_weights: Array) -> list[OutcomeView]:
        return [OutcomeView(links.Softmax(level), (level,)) for level in range(len(level_weights))]

    def list_reported_parameters(
        self, columns: list[str], levels: list[str], level_weights: Array
    ) -> list[ReportedParameter]:
        return [
            ReportedParameter(f"{level} ~ {name}", {j * len(columns) + i: 1.0}, i, level)
            for j, level in enumerate(levels[1:])
            for i, name in enumerate(columns)
        ]
