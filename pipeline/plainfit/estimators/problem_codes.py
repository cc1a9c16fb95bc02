"""The problems that `estimators` reports: cause, fix and private detail."""

from plainfit.core.problems import ProblemCode


class FitProblem(ProblemCode):
    """A model that an estimator cannot fit."""

    NOT_CONVERGED = (
        "the fit did not converge.",
        "look for wild values, and take out predictors that nearly repeat others.",
    )
    SEPARATED_LEVELS = (
        "the fit did not converge: some levels of {names:list} lack some outcomes, so estimates "
        "grow without end.",
        "merge rare levels with `derive`, or filter them out.",
        "In this data {cells:list 3}.",
    )
    SEPARATED_OUTCOMES = (
        "the fit did not converge: {names:list} can rule out some outcomes exactly, so estimates "
        "grow without end.",
        "merge rare outcomes, or use fewer predictors.",
    )
    TOO_MANY_TWO_WAY_ROWS = (
        "two `panel` columns work on up to {limit:,} rows, and there are more.",
        "move the one with fewer groups into the formula, as a category.",
    )
    NO_VARYING_PREDICTOR = (
        "no predictor varies over the usable rows.",
        "check the data and the filter.",
    )
    TOO_FEW_TAIL_ROWS = (
        "`quantile: {quantile:g}` needs at least {required:,} usable rows with this formula, and "
        "there are {count:,}.",
        "use more rows, fewer predictors or a quantile nearer 0.5, or set `family` to linear.",
    )
    TOO_MANY_TIES = (
        "too many values of {name!r} lie exactly on the fitted quantile for a range to be worked "
        "out.",
        "for an outcome with few distinct values, set `family` to ordinal, poisson or linear.",
    )
