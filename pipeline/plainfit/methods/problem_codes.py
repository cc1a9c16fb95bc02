"""The problems that `methods` reports: cause, fix and private detail."""

from plainfit.core.problems import ProblemCode


class FamilyProblem(ProblemCode):
    """An outcome outside a family's support, or a fit that diverges toward a simpler family."""

    NEGATIVE_AMOUNT = (
        "the outcome {name!r} has negative values, which this family does not allow.",
        "use family: linear, or leave those rows out with a `filter`.",
    )
    ZERO_AMOUNT = (
        "the outcome {name!r} has zeros, which gamma, or tweedie with `power: 2`, does not allow.",
        "use family: tweedie with a `power` below 2, or leave those rows out with a `filter`.",
    )
    PERCENTAGE_WITHOUT_UNIT = (
        "the outcome {name!r} has values above 1, so it is not a share from 0 to 1.",
        'if it is a percentage, give the variable `unit: "%"`. Otherwise use family: linear.',
    )
    NOT_A_SHARE = (
        "the outcome {name!r} has values outside 0 to {total}, so it is not a share.",
        "use family: linear, or leave those rows out with a `filter`.",
    )
    NOT_OVERDISPERSED = (
        "the fit did not converge: the counts are no more spread than a Poisson model allows.",
        "use family: poisson.",
    )
