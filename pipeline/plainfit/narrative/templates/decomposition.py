"""The wording of why two groups or two periods differ."""

from plainfit.narrative.templates import Template as T

# The outcome. A logged one is compared by its geometric mean.
SUBJECTS = T("average {name}"), T("typical {name}")
MEASURED_FACTORS = "the factors measured"

# The compared rows.
PERIOD_NAMES = {
    "day": T("{date}"),
    "week": T("the week of {date}"),
    "month": T("{month} {year}"),
    "quarter": T("Q{quarter} {year}"),
    "year": T("{year}"),
}
NEW_ROW_NAMES = T("earlier {nouns}"), T("new {nouns}")
NEW_ROW_CONDITIONS = T("for the earlier ones"), T("for the new {nouns}")
GROUP_NAME = T("{name}: {value}")
QUOTED = T("“{value}”")

# Headlines.
GAP = T("{subject:^} {subject:is|are} {difference} {end} than {start}")
NO_GAP = T("{subject:^} {subject:is|are} about the same {end} as {start}")
GAP_MAY_BE_CHANCE = T("{gap}, which could be chance")
GAP_NOT_SPLIT = T("{gap}, but the data cannot say why")
GAP_PERSISTS = T("{gap}, and {remainder} after allowing for {factors}")
GAP_REVERSES = T("{gap}, but {remainder} after allowing for {factors}")
GAP_PARTLY_EXPLAINED = T(
    "{gap}: {names} {names:accounts|account} for {share} of that, and a gap of {size} remains"
)
GAP_EXPLAINED = T(
    "{gap}: {names} {names:accounts|account} for {share} of that, and the rest could be chance"
)
GAP_WHOLLY_EXPLAINED = T("{gap}: {names} could account for all of that")
GAP_HIDDEN = T(
    "{subject:^} {subject:shows|show} no clear gap overall, but {subject:is|are} {remainder} {end} "
    "than {start} after allowing for {factors}"
)
SHARES = "part", "most"
GAP_UNSETTLED = T("{gap}; how much of that {factors} {factors:accounts|account} for is unclear")
GAP_WITH_LITTLE_OVERLAP = T("{gap}, but the groups are too unlike to be sure how much remains")
NOT_COMPARED = T("{subject:^} could not be compared between the two {kind}")
KINDS = "groups", "periods"

# The lead.
LEVELS = T(
    "{subject:^} {subject:is|are} {end_level:strong} {end} and {start_level:strong} {start}."
)
TOTAL = T("The whole gap is {total:strong} {range:soft}.")
SPLIT = T(
    "Of the whole gap of {total}, {factors} {factors:accounts|account} for {explained:strong}, and "
    "{remainder:strong} remains {range:soft}."
)
SPLIT_OF_NO_GAP = T(
    "{factors:^} {factors:accounts|account} for {explained:strong}, and {remainder:strong} remains "
    "{range:soft}."
)
RANGE = T("(likely range {bounds})")
BOUNDS = T("{low} to {high}")
PARTS_OPPOSE = (
    "The factors may point the other way, which leaves more than the whole gap.",
    "The factors point the other way, which leaves more than the whole gap.",
)
PARTS_EXCEED = "On the best estimate, the factors account for more than the whole gap."
PARTS_OFFSET_REMAINDER = "The two offset each other."
PARTS_CANCEL = "Some factors pull in opposite directions, and offset each other."
PART = T("{name:^}: {figure} {range}.")

# The waterfall.
TABLE_TITLE = "Where the gap comes from"
TABLE_NOTE = "Each bar starts where the one above ends, and the parts add up to the whole gap."
FIGURES_TITLE = "Part of the gap"
GROUP_NOTE = T("{level} ({rows})")
START_CAPTION = "Starting point"
RANGE_CAPTION = T("Likely range {bounds}")
TOTAL_CAPTION = T("Whole gap: likely range {bounds}")
BALANCED = "The mix is the same in both."
MEANS_NOTE = T("Averages {end_value} {end} and {start_value} {start}.")
SHARES_NOTE = T("{level:^}: {end_value} {end} and {start_value} {start}.")
LEVEL_SHARE = T("share {condition}")
PRODUCT_NAME = T("{names} together")
PRODUCT_NOTE = "Beyond their separate parts. Read it as one sum with those."
PANEL_NOTE = T("Which of these the {nouns} come from.")
OTHER_FACTORS = "Other factors"
OTHER_FACTORS_NOTE = T("{names:^}.")
REMAINDER = "What remains"
REMAINDER_NOTE = T("Not accounted for by {factors}. The data do not say what lies behind it.")
REMAINDER_UNCLEAR = "It could be zero."
NO_PART = "No part of the gap"
GREY_LEGEND = "Grey: it could be zero"
SLIDE_SUBTITLE = T("{subject:^}: {caption}")
CAVEATS_TITLE = "How to read the gap"

# Qualifications.
CONFOUNDED = T(
    "{names:^} changed along with the period itself, so {names:its|their} part cannot be told "
    "apart, and is counted in what remains."
)
OMITTED = T(
    "There are too few {nouns} to allow for {names}, so any part that {names:it has|they have} is "
    "counted in what remains."
)
LITTLE_OVERLAP = T(
    "The two {kind} overlap little, above all in {name}. The split assumes that the pattern in "
    "each holds where it has almost no data, so it is less certain than its ranges suggest."
)
UNSHARED_LEVELS = T(
    "Some values of {names} occur in only one of the two {kind}. Those {nouns} have no "
    "counterpart, so their whole difference is counted under that factor, and none in what remains."
)
PARTIAL_PERIOD = T("The data cover only part of {name}.")
MISSING_GROUP = T("Left out of this comparison, with no value for {name}: {rows}.")
FINDING_DIFFERS = T(
    "The findings give {figure} for {name}. That figure comes from the whole model, averaged over "
    "all {nouns}, and so differs from what remains here."
)
SEGMENT_FINDINGS_DIFFER = (
    "The later pages compare the same groups with the whole model, so their figures can differ "
    "from what remains here."
)
FINDING_EXTRAPOLATES = T(
    "For the same reason, do not rely on the figure for {name} in the findings."
)

# Why there is no figure, or no split.
REASONS = {
    "unnamed_groups": T(
        "It is not clear which two values of {by} to compare. The config needs to name them, as "
        "“from” and “to”."
    ),
    "too_many_values": T("There are too many different values of {by} to treat them as groups."),
    "same_group": T("The two {kind} to compare are the same one."),
    "no_complete_periods": T("The data do not yet cover two complete {period}s."),
    "no_rows": T("There are no usable {nouns} {conditions}."),
    "small_group": T("There are fewer than {limit} {nouns} {conditions}: too few to compare."),
    "constant_outcome": T("Every one of the {nouns} in the two {kind} has the same outcome."),
    "no_factors": T("The model has no other factor that could account for the gap."),
    "no_overlap": T(
        "The two groups do not overlap in {names}. With no similar {nouns} to compare, there is no "
        "telling how much of the gap would remain."
    ),
    "few_rows": T("There are too few {nouns} in the two {kind} to split the gap by factor."),
    "few_clusters": T(
        "In one of the two {kind}, the {nouns} are all related to each other, so a real gap cannot "
        "be told from chance."
    ),
    "separated": T(
        "In one of the two {kind}, all {nouns} have the same outcome, so the gap cannot be split "
        "by factor."
    ),
    "imprecise": T("Any split of the gap by factor would be too uncertain to mean anything."),
    "not_fitted": T("The model could not be fitted to the two {kind} alone."),
}
UNNAMED_SMALL_GROUP = "in one of the two groups"
COMBINATION = T("{name}, taken with the other factors")
KNOWN_VALUES = T("The values of {by} include {values}.")
LONGER_PERIOD = "A longer period would have more."

# Notes on method.
TYPICAL_VALUES = (
    "“Typical” is an average in which very high values count for less. Percentages are of the "
    "starting point."
)
GROUP_DISCLAIMER = (
    "What remains may come from things that were not measured: it does not prove that the groups "
    "are treated differently. Nor is a part fair or justified because a factor accounts for it. "
    "These are associations, not causes."
)
PERIOD_DISCLAIMER = (
    "What remains may come from things that were not measured, or from ordinary ups and downs. "
    "These are associations: they do not show that one thing causes another."
)

# Segments.
SEGMENT_GAP = T(
    "After allowing for {factors}, {subject} {subject:is|are} {direction} {end} than {start} "
    "{segments}"
)
DIRECTIONS = "clearly lower", "clearly higher"
NAMED_SEGMENTS = T("in {names}")
COUNTED_SEGMENTS = T("in {count} of {total} groups by {by}")
ALL_SEGMENTS = T("in every {by} compared")
SEGMENT_GAPS_DIFFER = T(
    "After allowing for {factors}, the gap in {subject} runs in opposite directions, depending on "
    "{by}"
)
NO_SEGMENT_GAP = T("After allowing for {factors}, no {by} shows a clear gap in {subject}")
SEGMENTS_NOT_SPLIT = T("The gap in {subject} could not be split by factor for any {by}")
SEGMENTS_LEAD = T("Each figure is {subject} {end}, compared with that {start}.")
SEGMENTS_COUNT = T("A clear gap remains in {count:strong} of the {total} compared.")
SEGMENTS_ALL_CLEAR = "A clear gap remains in each one that could be compared."
SEGMENTS_UNCLEAR = "Where the range includes zero, a gap is neither shown nor ruled out."
SEGMENTS_CHANCE = "Among many ranges, one may exclude zero by chance."
SEGMENTS_OMITTED = T("The {count} with the clearest remainders are shown; the next pages have all.")
SEGMENT_LINE = T("{segment:^}: {text}")
NO_SEGMENT_FIGURES = "The table says why."
TOTAL_COLUMN, EXPLAINED_COLUMN = "Whole gap", "All factors"
COMBINED_PARTS = T("Together: {figure}")
SEGMENTS_LEGEND = T("Small type and lines: likely range ({confidence}% confidence).")

# The section with every part.
SECTION_LABEL = "The gap"
SECTION_TITLE = "Every part of the gap"
SECTION_LEAD = (
    "A factor’s part is large only if it both differs between the two and goes with the outcome."
)
OWN_SCALES = "The bars under each heading have their own scale."
SECTION_COLUMNS = "Part", "Size", "Likely range"

# Since the last run.
MOVE_PARTS = T("The clearest {names:part is|parts are} {names}.")
MOVE_PART = T("{name} ({figure})")
MOVE_CAPTION = (
    "The new rows are compared with all earlier ones, in a model fitted to both. So what remains "
    "can differ from the gap to what the last run expected."
)
