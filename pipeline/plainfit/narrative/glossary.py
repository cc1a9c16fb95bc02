"""Definitions of the report's technical terms."""

import re

# Each term, the pattern that finds its use in a report, and its meaning.
DEFINITIONS = (
    (
        "Range",
        r"\branges?\b",
        "A confidence interval. At 95%, ranges made this way hold the true value 95 times in 100.",
    ),
    (
        "Clear, uncertain",
        r"\b([Cc]lear|[Uu]ncertain)\b",
        "A difference is clear if its range excludes zero and its factor passes a test as a whole. "
        "Uncertain does not mean that there is no difference.",
    ),
    (
        "Could be chance",
        r"[Cc]ould be chance|Holm",
        "Among twenty unrelated factors, one will usually look clear. Holm’s correction allows "
        "for the number tested.",
    ),
    (
        "Starting value",
        r"[Ss]tarting value",
        "The intercept: the prediction with every factor at zero, or at its reference level.",
    ),
    (
        "SD",
        r"\bSD\b|standard deviation",
        "Standard deviation: a typical distance from the average.",
    ),
    (
        "Standard error, t, z",
        r"Std\. error|[Ss]tandard error",
        "How much an estimate varies between samples. t or z is the estimate divided by it.",
    ),
    (
        "Classical error",
        r"[Cc]lassical error",
        "The standard error if rows are independent and vary just as the model assumes.",
    ),
    (
        "p",
        r"(?<!\S)p(?!\S)",
        "How often chance alone would give a difference this large if there were none. It is not "
        "the chance that the finding is wrong.",
    ),
    ("β", "β", "A slope with the factor and the outcome both in standard deviations."),
    (
        "R², adjusted R²",
        r"(?<![Pp]seudo )R²",
        "The share of the outcome’s variation explained. Adjusted R² charges for each term.",
    ),
    (
        "Pseudo R²",
        r"[Pp]seudo R²",
        "The gain in fit over a model with no factors: McFadden’s, for a percentile Koenker and "
        "Machado’s, or for an amount or a share the fall in deviance. It is not a share of the "
        "variation.",
    ),
    (
        "Shapley share",
        "Shapley",
        "A factor’s part of what is explained, averaged over every order of adding the factors.",
    ),
    (
        "Typical error",
        r"[Tt]ypical (prediction )?error",
        "The root mean square prediction error; for a median, the mean absolute error.",
    ),
    (
        "Weighted error",
        r"[Ww]eighted (prediction )?error",
        "The score of a percentile. For the 90th, an error counts 1.8 times if the prediction is "
        "too low, and 0.2 times if it is too high.",
    ),
    (
        "Median, percentile",
        "Quantile model",
        "Half of the cases lie below the median, and 90% below the 90th percentile. A difference "
        "in one need not hold for the others, or for any single case.",
    ),
    ("AIC, BIC", "(?<!Q)AIC", "Lack of fit, plus a charge for each term. Lower is better."),
    ("QAIC", "QAIC", "Lack of fit over the dispersion, plus a charge per term. Lower is better."),
    (
        "VIF",
        "VIF",
        "How much overlap with other factors multiplies an estimate’s variance. 1 is no overlap.",
    ),
    (
        "Odds, log-odds",
        r"[Oo]dds\b",
        "A chance of 75% is odds of 3 (three to one), and log-odds of 1.1. Twice the odds is not "
        "twice the chance.",
    ),
    ("Mean ratio", "Mean ratio", "What the average is multiplied by, per unit of the term."),
    ("Rate ratio", "Rate ratio", "What the expected count is multiplied by, per unit of the term."),
    (
        "AUC, Brier score",
        "AUC|Brier",
        "How often an event is ranked above a non-event, and the mean squared error of the "
        "predicted chances.",
    ),
)


def select_definitions(text: str) -> list[tuple[str, str]]:
    """Return the term and the meaning of each definition that `text` uses."""
    return [(term, meaning) for term, pattern, meaning in DEFINITIONS if re.search(pattern, text)]
