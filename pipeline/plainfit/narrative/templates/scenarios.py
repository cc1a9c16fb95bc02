"""The wording of the question `scenarios`."""

from plainfit.narrative.templates import Template as T

# One edit. A pair is for (a decrease, an increase).
SHIFTED = T("{name} {size} lower"), T("{name} {size} higher")
COUNT_SHIFTED = T("{number} fewer {unit}"), T("{number} more {unit}")
TIME_SHIFTED = T("{name} {size} earlier"), T("{name} {size} later")
MULTIPLIED = T("{name} multiplied by {factor}")
SET_TO = T("{name} set to {value}")
SET_PRESENCE = T("no {bare_name}"), T("{name}")
EDITS = T("with {edits}")
WITH_AVERAGES = T("{edit} (on average, from {before} to {after})")
NAMED_SCENARIO = T("in the scenario “{name}”")
QUOTED = T("“{text}”")

# The selected rows.
COMPARISONS = {
    "=": T("{name} {name:is|are} {value}"),
    "!=": T("{name} {name:is|are} not {value}"),
    ">": T("{name} {name:is|are} over {value}"),
    ">=": T("{name} {name:is|are} at least {value}"),
    "<": T("{name} {name:is|are} under {value}"),
    "<=": T("{name} {name:is|are} at most {value}"),
}
DATE_COMPARISONS = COMPARISONS | {
    ">": T("{name} is after {value}"),
    ">=": T("{name} is {value} or later"),
    "<": T("{name} is before {value}"),
    "<=": T("{name} is {value} or earlier"),
}
WHERE, WHERE_SQL = T("where {condition}"), T("selected by “{condition}”")
ALL_ROWS, COUNTED_ROWS = T("all {rows}"), T("the {rows} {where}")
UNCOUNTED_ROWS, SELECTED_ROWS = T("{nouns} {where}"), T("the selected {nouns}")
EVERY_ROW = T("{edits} for every {noun}")
DESCRIPTION, DESCRIPTION_OF_ROWS = T("{edits:^}."), T("{edits:^}, for {rows}.")
SOME_CHANGED = T("Only {changed} of them change, but the average covers all {count}.")
MEASURE = T("Figures are for {subject}.")

# The result. A pair is for (all rows, the rows of `where`).
CLEAR = (
    T("{edits:^}, {subject} {subject:is|are} predicted to be about {estimate}"),
    T("For {rows}, {subject} {subject:is|are} predicted to be about {estimate} {edits}"),
)
UNCERTAIN = (
    T("{edits:^}, the model predicts no clear change in {subject}"),
    T("For {rows}, the model predicts no clear change in {subject} {edits}"),
)
PER_ROW = T("{estimate} per {noun}")
BEYOND_DATA = T("{headline}, but that goes beyond the data")
NO_ANSWER = T("The data give no prediction for {count:this scenario|these scenarios}")
CLEAR_LEAD = T(
    "Averaged over {rows}, the prediction goes from {before} to {after:strong}: "
    "a change of {change:strong} (likely range {interval})."
)
UNCERTAIN_LEAD = T(
    "Averaged over {rows}, the prediction goes from {before} to {after}, but the change could be "
    "anywhere from {interval}."
)
TOTAL_LEAD = T("In total, that is {change:strong}.")
EVENT_TOTAL_LEAD = (
    T("In total, that is about {count:strong} fewer of these {nouns}."),
    T("In total, that is about {count:strong} more of these {nouns}."),
)
TITLED = T("{title}: {text}")

# Where a scenario leaves the data.
OUTSIDE_RANGE = (
    T("For {share} of these {nouns}, {name} would be below anything in the data."),
    T("For {share} of these {nouns}, {name} would be above anything in the data."),
)
UNSEEN_COMBINATION = T("For {share} of these {nouns}, the combination is unlike any in the data.")
FEW_OUTSIDE = T("A few {nouns} would go beyond the data.")
ALL, FEW = "all", "a few"
ROUGH_GUIDE = "Treat the figure as a rough guide."
BASELINE_DIFFERS = T("The model fits these {nouns} poorly: their actual average is {observed}.")

NO_FIGURE, NO_CHANGE = "No figure.", "No change."
UNCHANGED = T("These {nouns} already have these values.")
WITHHELD = {
    "no_rows": T("No {nouns} meet this condition."),
    "few_rows": T("It would rest on too few {nouns}."),
    "small_sample": T("The model rests on too few {nouns} to predict a change."),
    "unseen_level": T("No {nouns} in the data have {value} as their {name}."),
    "rare_level": T("Too few {nouns} in the data have {value} as their {name}."),
    "nonpositive_log": T(
        "It would take {name} to zero or below, and the model works only with values above zero."
    ),
    "far_outside": T("It would take {name} far beyond anything in the data."),
    "unseen_combination": T("It would create a combination unlike any in the data."),
    "aliased": T("The data cannot tell this change apart from that of another factor."),
    "absorbed": T(
        "The model compares each {group} with itself, and none of them ever changed its {name}."
    ),
    "separated": T(
        "It involves {nouns} whose outcome never varies, so a change cannot be measured."
    ),
    "negative_prediction": T("The model would predict {outcome} below zero, which never occurs."),
}

# Segments. The verdicts are by (some are lower, some are higher).
SEGMENT_HEADLINES = {
    (False, False): T("{edits:^}, the model predicts no clear change in {subject} for any {by}"),
    (True, False): T("{edits:^}, {subject} {subject:is|are} predicted to be lower {segments}"),
    (False, True): T("{edits:^}, {subject} {subject:is|are} predicted to be higher {segments}"),
    (True, True): T(
        "{edits:^}, {subject} {subject:is|are} predicted to rise or fall, depending on {by}"
    ),
}
PARTIAL_SEGMENT_HEADLINE = T(
    "{edits:^}, the model predicts no clear change in {subject} for any {by} that has a figure"
)
EVERY_SEGMENT, SOME_SEGMENTS = T("for every {by}"), T("in {count} of {total} groups by {by}")
FOR_ROWS = T("{edits} for {rows}")
SEGMENT_RANGE = T(
    "The predicted change runs from {low:strong} for {lowest} to {high:strong} for {highest}."
)
ONE_SEGMENT = T("The predicted change is {low:strong} for {lowest}.")
UNCLEAR_SEGMENTS = T("For {segments}, it could be no change at all.")
ROUGH_SEGMENTS = T("It goes beyond the data for {segments}.")
PARTLY_BEYOND_DATA = T("{headline}, partly beyond the data")
SEGMENTS_WITHOUT_FIGURE = T("There is no figure for {segments}.")

# The table.
EVERY_SEGMENT_ROW = T("Every {by}")
NOT_CLEAR = "could be no change"
SECTION_LABEL, SECTION_TITLE = "What if?", "Every scenario in full"
NOW, THEN, DIFFERENCE, TOTAL = "Now", "Then", "Difference", "In total"
MORE_SCENARIOS = "More scenarios"
TABLE_NOTE, WITH_UNIT = T("The model’s prediction of {subject}"), T("{note}, {unit}")
AVERAGE_NOTE = T("On average per {noun}. Likely range ({confidence}% confidence) in small type")
POINTS_NOTE = T("In percentage points. Likely range ({confidence}% confidence) in small type")
TOTAL_NOTE, EVENT_TOTAL_NOTE = T("over these {nouns}"), T("number of {nouns}")
INTERVAL = T("{low} to {high}")
OMITTED = T("The table shows {shown} of {count} results. The section “What if?” has them all.")
SECTION_NOTE = (
    "“Now” is the model’s average prediction for the rows as they are, and “Then” the same after "
    "the change. A range covers the uncertainty in the average, not the spread between rows."
)
METHOD = T("A scenario changes only what it names, for the {nouns} in the data.")
QUANTILE_METHOD = T("A scenario’s figures are averages of each {noun}’s predicted {statistic}.")
DISCLAIMER = (
    "These are predictions from associations: they do not show that making a change would cause "
    "the difference."
)
