"""Sentences and headlines about one predictor. They state associations, never causes.

`end` and `start` are the two sides of a contrast, such as `at 8,000 sq ft` and `at 3,000`. `scope`
is empty, or one of the `SCOPE` clauses.
"""

from plainfit.narrative.templates import Template as T

TITLED = T("{title:strong} {text}")
TITLE = T("{name}.")
SCOPE_POOLED = T(", {pooling}")
SCOPE_GIVEN = T(", {given}")

# One contrast.
# Each pair is (opening with `end`, opening with the result).
AMOUNT = (
    T(
        "{end:^}, {subject} {subject:is|are} about {gap:strong} {than} {start}{scope} "
        "{interval:soft}."
    ),
    T(
        "{subject:^} {subject:is|are} about {gap:strong} {interval:soft} {end} {than} "
        "{start}{scope}."
    ),
)
AMOUNT_WITH_VERB = (
    T("{end:^}, {nouns} {verb} about {gap:strong} {than} {start}{scope} {interval:soft}."),
    T("{nouns:^} {verb} about {gap:strong} {interval:soft} {end} {than} {start}{scope}."),
)
SHARE = (
    T("{end:^}, {subject} is {after}, against {before} {start}{scope}."),
    T("{subject:^} is {after} {end}, against {before} {start}{scope}."),
)
SHARE_WITH_PREDICATE = T("{end:^}, {after} {predicate}, against {before} {start}{scope}."), SHARE[1]
LEVEL_SHARE = T(
    "{outcome:^} {outcome:is|are} {level} for {estimate} {of_end}, against {before} "
    "{of_start}{scope}."
)
SHARE_GAP = T("That is a gap of {size:strong} {interval:soft}.")
UNCERTAIN = T(
    "{subject:^} {subject:does|do} not clearly differ by {name} ({caption}). The gap could be "
    "anywhere {bounds}."
)
TOO_UNCERTAIN = T("The link with {name} is too uncertain to measure.")
UNCERTAIN_CONTRAST = T(
    "{subject:^} {subject:is|are} not clearly higher or lower {end} than {start}{scope}. The gap "
    "could be anywhere {bounds}."
)
UNCERTAIN_WITH_ESTIMATE = T(
    "{subject:^} {subject:is|are} about {gap:strong} {end} {than} {start}{scope}, but that could "
    "be chance. The gap could be anywhere {bounds}."
)
EQUIVALENT = T(
    "{subject:^} {subject:is|are} practically the same {end} as {start}{scope}. The gap lies "
    "somewhere {bounds}, which is within {threshold}."
)
UNCERTAIN_GROUPS = T("The differences between the {count} groups could be chance.")
UNCERTAIN_MEASURABLE_GROUPS = "Among the groups that can be measured, any gap could be chance."
UNCERTAIN_PATTERN = T("Any link with {topic} could be chance.")
MULTIPLE_COMPARISONS = "With this many comparisons, that could be chance."
WITHHELD = T("No figure can be given, because {reason}.")
WITHHELD_CONTRAST = T("No figure can be given for {caption}, because {reason}.")
WITHHELD_REASONS = {
    "aliased": T("the data cannot separate {name} from the other factors"),
    "constant": T("{name} {name:is|are} the same in every row"),
    "absorbed": T(
        "{name} never {name:varies|vary} within one {group}, or only in step with other factors"
    ),
    "separated": T("{name} {name:predicts|predict} the outcome perfectly for some {nouns}"),
    "rare": T("one of the groups has too few {nouns}"),
    "unneeded": T("the other factors give the outcome exactly"),
    "few_rows": T("there is too little data"),
}

# What precedes or follows the main contrast.
TURN = {
    True: T("{subject:^} {subject:is|are} highest {location}."),
    False: T("{subject:^} {subject:is|are} lowest {location}."),
}
THE_SHARE = "the share"
FLAT_ABOVE = T("Above {value}, there is no clear trend.")
SEVERAL_TURNS = "The pattern both rises and falls, so other values compare differently."
FLAT_BELOW = T("Below {value}, there is no clear trend.")
FLAT_AFTER = T("After {value}, there is no clear trend.")
FLAT_BEFORE = T("Before {value}, there is no clear trend.")
MODERATED = T("The gap depends on {moderator}: {gaps}.")
ALSO_MODERATED = T("The pattern also depends on {moderator}.")
POSSIBLY_MODERATED = T("It is not clear that this depends on {moderator}.")
GAP_GIVEN = T("{gap} {given}")
NO_GAP_GIVEN = T("no clear gap {given}")
SMALL = "This is a small difference."
BELOW_THRESHOLD = T("This is less than {threshold}.")
BETWEEN_GROUPS = T("This compares one {group} with another.")

# Details, for the findings page.
RATE = T("That works out at about {gap} {per} {interval:soft}.")
POOLED_RATE = T("{pooling:^}, that works out at about {gap} {per} {interval:soft}.")
CENTRAL_RATE = T("In the middle of the range, that is about {gap} {per}{scope} {interval:soft}.")
CURVE = T("The change {per} is not constant: {gaps}.")
GAP_FROM = T("{gap} from {value}")
NO_GAP_FROM = T("none that is clear from {value}")
LEVELS = T("Compared with {reference}, {subject} {subject:is|are} {gaps}.")
GAP_FOR_LEVEL = T("{gap} for {level} {interval:soft}")
OTHER_OUTCOME = T("{subject:^} is {gap}.")
OTHER_OUTCOMES = "The chances of other outcomes differ too."
UNADJUSTED = T("Before allowing for the other factors, the gap is {size}.")
UNADJUSTED_UNCERTAIN = "Before allowing for the other factors, there is no clear gap."
T_TEST = "With no other factors, this is the two-sample t-test."
SIGN_FLIP = T(
    "Before any adjustment, {subject} {subject:is|are} {raw_direction} {end} than {start}. The "
    "direction reverses once {control} {control:is|are} taken into account."
)
DIRECTIONS = "lower", "higher"
OTHER_FACTORS = "the other factors"

CHART_TITLE, CHART_DESCRIPTION = T("{subject:^} by {name}"), T("Chart. {title}. {text}")

# A word in the position of a figure.
NO_FIGURE, ABOUT_THE_SAME, NOT_CLEAR = "No figure", "About the same", "Not clear"

# Headlines. A `trend` is one of `TRENDS` or `TIME_TRENDS`, by direction (negative, positive).
TRENDS = (
    T("{subject:^} {subject:falls|fall} as {name} {name:rises|rise}"),
    T("{subject:^} {subject:rises|rise} with {name}"),
)
TIME_TRENDS = T("{subject:^} fell over time"), T("{subject:^} rose over time")
DATE_TRENDS = (
    T("{subject:^} {subject:is|are} lower where {name} is later"),
    T("{subject:^} {subject:is|are} higher where {name} is later"),
)
GROUP_TREND = T("{subject:^} {subject:differs|differ} by {name}")
TREND_WITH_AMOUNT = T("{trend}: {gap} {end} {than} {start}")
TREND_WITH_SHARES = T("{trend}: {after} {end}, against {before} {start}")
SHARE_TRENDS = (
    T("{subject:^} falls from {before} to {after} as {name} {name:goes|go} from {low} to {high}"),
    T("{subject:^} rises from {before} to {after} as {name} {name:goes|go} from {low} to {high}"),
)
HEADLINE_LEVEL = T(
    "{outcome:^} {outcome:is|are} {level} for {after} {of_end}, against {before} {of_start}"
)
ADJUSTED_HEADLINE = T("{headline}, other things being equal")
HEADLINE_AMOUNT = T("{subject:^} {subject:is|are} about {gap} {end} {than} {start}")
HEADLINE_SHARES = T("{subject:^} is {after} {end}, against {before} {start}")
HEADLINE_PREDICATE = T("{end:^}, {after} {predicate}; {start}, {before}")
HEADLINE_SEVERAL_TURNS = T(
    "{subject:^} both {subject:rises|rise} and {subject:falls|fall} with {name}"
)
HEADLINE_TURN = {
    True: T("{subject:^} {subject:is|are} highest {location}"),
    False: T("{subject:^} {subject:is|are} lowest {location}"),
}
HEADLINE_TIME_TURN = {
    True: T("{subject:^} peaked around {value}"),
    False: T("{subject:^} hit {subject:its|their} low point around {value}"),
}
HEADLINE_MODERATED = T("The link between {topic} and {name} depends on {moderator}")
HEADLINE_CONDITIONAL = T("{topic:^} {topic:is|are} linked with {name} {given}")
HEADLINE_UNCERTAIN = T("No clear link was found between {topic} and {name}")
HEADLINE_EQUIVALENT = T("{topic:^} {topic:is|are} practically the same regardless of {name}")

# A contrast that moved since the last run.
GAP_NAME = T("The gap in {subject} for {name} ({caption})")
