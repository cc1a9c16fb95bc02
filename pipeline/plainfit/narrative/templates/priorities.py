"""What to look at first. It is on page 1, so it has no technical terms, and claims no cause."""

from plainfit.narrative.templates import Template as T

HEADLINE = T("Look first at {names}, going by its score and its link with {topic}")
PLURAL_HEADLINE = T("Look first at {names}, going by their score and their link with {topic}")
TIED_HEADLINE = T("Look first at {names}: which comes first is too close to call")
OPEN_HEADLINE = T("No single priority stands out: {names} are too close to call")
CONTESTED_HEADLINE = T("Look first at {names}, though {contenders} may matter as much")
SEGMENTS_HEADLINE = T("Look first at {name}: top of the list in {share} groups by {by}")
ALL_SEGMENTS, BOTH_SEGMENTS = T("all {total}"), "both"
SOME_SEGMENTS = T("{count} of the {total}")
SEGMENTS_OPEN_HEADLINE = T("No one rating is a clear priority in most groups by {by}")

LEADER = T(
    "{name:^} {name:scores|score} {average:strong} out of {top}, and each point higher goes with a "
    "difference of {figure:strong} in {subject}."
)
ONLY_CLEAR = "No other rating has a clear link."
OPPOSITE = T(
    "{names:^} {names:is|are} not ranked: a higher score goes with a worse result, so the question "
    "may be worded in reverse."
)
UNRATED = T("Also linked, but not on this scale: {names}.")
UNLISTED = T("Not in the list: {names}.")
ORDER = T("In order of priority: {names}.")

CHART_TITLE = "Importance against average score"
IMPORTANCE = T(
    "Importance: how much {comparative} {subject} {subject:is|are} per point of a rating."
)
SHARE_IMPORTANCE = T(
    "Importance: how many percentage points {comparative} {subject} is per point of a rating."
)
CHART_GUIDE = "Further left means more room to improve."
COMPARATIVES = {1: "higher", -1: "lower"}
SCORE_AXIS = T("Average score, from {low} to {high}")
WORD_SCORE_AXIS = T("Average score, from {low} ({first}) to {high} ({last})")
CHART_DESCRIPTION = T("Importance against average score. Top priority: {names}.")

LABEL, LIST_TITLE = "Priorities", "The priority list"
LIST_SUBTITLE = T("Each difference is in {subject}")
RATING_COLUMN, SCORE_COLUMN, VERDICT_COLUMN = "Rating", "Average score", "Priority"
SLOPE_COLUMN = "Difference per point"
SLOPE_NOTE = T("Line: likely range ({confidence}%)")
REVERSED = T("{name} (reversed)")
TIED = "Joint first"
STATUSES = {
    "first": "Look first",
    "ranked": "Next",
    "possible": "Could be chance",
    "unclear": "No clear link",
    "uneven": "No steady direction",
    "opposite": "Points the other way",
    "withheld": "Could not be estimated",
}
SEGMENT_COLUMNS = "Look first at", "Then"
SEGMENT_CHART = T("{name:^}: importance against average score")
BRIEF_OPPOSITE = T("Pointing the other way: {names}")
NO_SEGMENT_LIST, NO_OTHERS = "No clear priority", "–"
SEGMENTS_OMITTED = T("The list has the {count} largest of the {total} groups.")

METHOD = T(
    "Priority is a rating’s importance, adjusted for the other factors, times its distance from "
    "the top score. Higher ratings, and {goal}, are taken to be better."
)
GOAL = T("{comparative} values of {subject}")
NO_LIST = T("There is no priority list, because {reason}.")
REASONS = {
    "no_scale": T("the factors are not ratings on one scale"),
    "outcome": T("the values of {name} have no order from worse to better"),
    "direction": T("higher ratings do not consistently go with a better result"),
    "no_link": T("no rating has a clear and steady link with {name}"),
    "leakage": T("one factor gives the answer away"),
}
