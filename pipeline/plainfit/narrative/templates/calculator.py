"""The wording of the calculator."""

from plainfit.narrative.templates import Template as T

LABEL = "Calculator"
TITLE = "Try your own values"
TITLE_OF_MODEL = T("{model}: try your own values")
LEAD = T("Describe one {noun}, and see what the model predicts. It starts at typical values.")
RESET = "Reset to typical values"
NEEDS_SCRIPT = "The calculator needs JavaScript. Open this file in a web browser to use it."

USUAL_RANGE = T("Mostly {low} to {high}")
EXPOSURE_HINT = "The prediction is in proportion to this"
INVALID_INPUT = {
    "number": T("{label:^}: enter a number."),
    "date": T("{label:^}: enter a date."),
    "datetime": T("{label:^}: enter a date and a time."),
    "choice": T("{label:^}: choose from the list."),
}

PREDICTION = T("Prediction: {subject}")
LIKELIEST_LEVEL = T("{subject:^}: most likely")
LEVEL_PROBABILITY = T("Chance of {level}")
INTERVAL = "Likely range"
MEAN_INTERVAL = T("Likely range for the average of such {nouns}")
CASE_INTERVAL = T("Likely range for one {noun}")

# Messages that replace the prediction.
TOO_FEW_ROWS = T(
    "No prediction: the data has too few {nouns}, or none, with this choice for {labels}."
)
NONPOSITIVE_INPUT = T("{label:^}: enter a number above zero.")
INESTIMABLE = "No prediction: the data has no such combination of values."
OVERFLOW = "No prediction: these values are too far outside the data."

# Messages beside the prediction.
OUTSIDE_DATA = T(
    "{label:^}: this is at the edge of the data or outside it. "
    "Few or no {nouns} have so {extreme} a value, so the prediction may be far off."
)
EXTREMES, DATE_EXTREMES = ("low", "high"), ("early", "late")
CLIPPED_AT_ZERO = "The model gives a figure below zero here. It is shown as zero."
NO_EFFECT = T("{label:^}: changing this does nothing, as the data cannot show its part separately.")
SEPARATED = "Some values always go with the same result in the data, so these figures are rough."
INTERVALS_WITHHELD = T(
    "No range is shown: with so few {nouns}, the figures behind it could reveal individual ones. "
    "Treat the prediction as rough."
)
IGNORES_TIME = (
    "Unlike the findings, this does not allow for drift or for runs of high and low values over "
    "time. Its figures can differ from theirs, and its ranges may be too narrow."
)
IGNORES_GROUPS = T(
    "Unlike the findings, this does not allow for each {group}’s own level, "
    "so its figures can differ from theirs."
)

# Notes in small type.
ASSOCIATION = "It shows what goes together in the data, not what a change would cause."
EXPERIMENT = "For the effect of the experiment, use the summary’s figures."
CONFIDENCE = T("Each range should contain the true value {confidence} of the time.")
AVERAGED_FINDINGS = T(
    "The findings average over all {nouns}, so a difference here can be larger or smaller."
)
OTHER_SHAPE = T("Like the findings, it uses the “{shape}” shape.")
OMITTED_LEVELS = T("Groups of fewer than {count} {nouns} are not offered.")
OMITTED_SEGMENTS = T("{label:^}: not offered for {segments}.")
SHEET_INSTRUCTION = "Change the shaded cells."
SHEET_WORKINGS = "The hidden rows below hold the workings."

# The reasons for having no calculator.
CONTRADICTS_TIME = (
    "There is no calculator for this model: it could not allow for time as the findings do, "
    "and would give other answers."
)
CONTRADICTS_GROUPS = T(
    "There is no calculator for this model: it could not allow for each {group}’s own level "
    "as the findings do, and would give other answers."
)
REVEALS_ROWS = T(
    "There is no calculator for this model: with so few {nouns} in the data or in a group, "
    "it could reveal individual ones."
)
TOO_LARGE = "There is no calculator for this model, as it has too many terms or segments."
NOT_EXPRESSIBLE = "There is no calculator for this kind of model."
