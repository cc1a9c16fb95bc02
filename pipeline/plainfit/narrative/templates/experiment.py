"""The answer to an experiment. These are the only templates that state a cause.

`arm` and `arms` name groups, and take past tenses so that no verb has to agree with a label.
"""

from plainfit.narrative.templates import Template as T

# Names and figures.
NAMED_LEVEL, NAMED_NUMBER = T("{name} {level}"), T("{name} = {level}")
CONTROL_NAME = T("{name} (control)")
MEAN_SUBJECT = T("the average {name}")
SMALL_SIZE = T("fewer than {count} {nouns}")
SIZE_WITH_UNITS = T("{rows}, or {count} counting each {name} once")
PER_EXPOSURE = T("{value} per unit of {name}")
SIZE_AND_RESULT = T("{size:^}. {subject:^}: {result:strong}.")
SIZE = T("{size:^}.")
BOUNDS = T("({bounds})")
RELATIVE = T("Relative to the control: {figure} {interval:soft}.")
ABSOLUTE = T("In absolute terms: {figure} {interval:soft}.")
ABSOLUTE_RATE = T("Per unit of {name}: {figure} {interval:soft}.")
FIGURE_WITH_RELATIVE = T("{figure} ({relative})")

# One arm. Pairs are by direction (negative, positive).
CAUSED = (
    T("{arm:^} caused a fall of about {size:strong} in {subject} {interval:soft}."),
    T("{arm:^} caused a rise of about {size:strong} in {subject} {interval:soft}."),
)
CAUSED_MULTIPLE = T("{arm:^} caused {subject} to be about {gap:strong} {interval:soft}.")
ASSOCIATED = T(
    "With {arm}, {subject} {subject:is|are} about {gap:strong} {than} with the control "
    "{interval:soft}, but that may have another cause."
)
UNCERTAIN = T(
    "With {arm}, {subject} {subject:is|are} about {gap} {than} with the control, but that could "
    "be chance. The true gap could be anywhere {bounds}."
)
EQUIVALENT = T(
    "With {arm}, {subject} {subject:is|are} practically the same as with the control. The gap "
    "lies somewhere {bounds}, which is within {threshold}."
)
TOO_SMALL = T("That is less than {threshold}.")
PROBABLY_TOO_SMALL = T("The best estimate is less than {threshold}.")
NO_GAIN = T("That rules out a gain of {threshold}.")
WITHHELD = {
    "no_control": T("There is no figure for {arm}, because the data have no control group."),
    "few_rows": T("There is no figure for {arm}, because it or the control is too small."),
    "few_events": T(
        "There is no figure for {arm}, because too few {nouns} have the less common outcome."
    ),
    "no_variation": T(
        "There is no figure for {arm}, because {outcome} never {outcome:varies|vary} in that "
        "group or in the control. Check that {outcome:it is|they are} being recorded."
    ),
    "exact_fit": T("There is no figure for {arm}, because the factors give {outcome} exactly."),
}
NO_ARMS = "There is no figure, because the data have only the control group."

# Headlines, by decision. `change` is one of the `CHANGE` phrases.
CHANGE = T("lowered {subject} by {size}"), T("raised {subject} by {size}")
CHANGE_MULTIPLE = T("made {subject} {gap}")
CHANGE_OF_SEVERAL = T("lowered {subject}, by up to {size}"), T("raised {subject}, by up to {size}")
CHANGE_IN_SEGMENTS = T("lowered {subject} {scope}"), T("raised {subject} {scope}")
EVERY_SEGMENT, SOME_SEGMENTS = T("for every {by}"), T("for {segments}")
HEADLINES = {
    "win": T("It worked: {arms} {change}"),
    "increase": T("{arms:^} {change}"),
    "decrease": T("{arms:^} {change}"),
    "loss": T("It backfired: {arms} {change}"),
}
OPPOSITE_HEADLINE = T("{arms:^} raised {subject}, and {other_arms} lowered {subject:it|them}")
MIXED_HEADLINE = T(
    "Mixed results: {arm} raised {subject} for {segments}, and lowered {subject:it|them} for "
    "{other_segments}"
)
NO_EFFECT_HEADLINE = T("No worthwhile effect on {subject} from {arms}{scope}")
NO_GAIN_HEADLINE = T("No worthwhile gain from {arms}{scope}")
TOO_EARLY_HEADLINE = T("Too early to tell whether {arms} changed {subject}{scope}")
UNCERTAIN_HEADLINE = T("No clear effect on {subject} from {arms}{scope}")
ALL_ARMS = T("any of the {count} test groups")
OVERALL_CHANGE = T("{change} overall")
ANY_SEGMENT, NAMED_SEGMENTS = T(", for any one {by}"), T(", for {segments}")
UNRELIABLE_HEADLINE = T("Do not act on this experiment yet: {warning}")
WITHHELD_HEADLINES = {
    "no_control": T("The experiment cannot be judged: its control group is not in the data"),
    "few_rows": T("The experiment cannot be judged yet: a group is too small"),
    "few_events": T(
        "The experiment cannot be judged yet: too few {nouns} have the less common outcome"
    ),
    "no_variation": T(
        "The effect cannot be measured: in one group, {outcome} never {outcome:varies|vary}"
    ),
    "exact_fit": T("The effect cannot be measured: the factors give {outcome} exactly"),
}
NO_ARMS_HEADLINE = "The experiment cannot be judged yet: only the control group has data"

# The lead.
DESIGN = T("The experiment covers {rows:strong} in {count} {count:group|groups}.")
SEGMENTED_DESIGN = T("The experiment covers {rows:strong}, and is judged separately for each {by}.")
ALSO_WORSE = T("{arms:^} did worse than the control.")
ALSO_CLEAR = T("The table also shows a clear difference for {arms}.")
NOT_RANKED = "Each group is compared with the control, so their order is not settled."
NOT_DISPROVED = "That does not show that there is no effect: the ranges say what is possible."
STILL_OPEN = "The ranges still allow both no effect and one that is large enough to matter."
CHECK_FAILED = "A check of the random assignment failed, so any gap may have another cause."
NOT_JUDGED = T("There is no figure for {arms}.")
OVERALL = T("Over all of them, {arm} {change} {interval:soft}.")
SEGMENTS_DIFFER = T("The effect differs by {by}.")
SEGMENTS_ALIKE = T("The results do not clearly differ by {by}.")

# The tables.
TITLE = "Each group’s result"
ADJUSTED = T("Results are adjusted for {names}.")
LIFT_TITLE = "Difference from the control"
DIFFERENCE = "Difference"
GROUP, SIZE_TITLE, RESULT, RANGE, VERDICT = "Group", "Size", "Result", "Likely range", "Verdict"
VERDICTS = {
    "win": "Better",
    "loss": "Worse",
    "increase": "Higher",
    "decrease": "Lower",
    "too_small": "Too small to matter",
    "no_effect": "No worthwhile effect",
    "no_gain": "No worthwhile gain",
    "undecided": "Not clear",
    "unreliable": "Check failed",
    "withheld": "No figure",
}
NO_VALUE = "–"
TABLE_CAPTION = T("The result is {subject}. Ranges are at {confidence}% confidence.")
ROWS_OMITTED = "These are the clearest groups. A later page has them all."
SECTION_LABEL, SECTION_TITLE = "Experiment", "Every group’s result"
SEGMENT_SENTENCE = T("{segment:^}: {text}")

# The panels.
DETECTABLE_QUESTION = "How small an effect could it detect?"
DETECTABLE = T("About {size}")
DETECTABLE_TEXT = (
    "A true effect of this size would show up clearly four times in five. A smaller one could "
    "well be missed."
)
DETECTABLE_IN_ALL = (
    "In any of the groups, a true effect of this size would show up clearly at least four times in "
    "five. A smaller one could be missed."
)
ASSIGNMENT_QUESTION = "Was it a fair comparison?"
FAIR, UNFAIR, UNCHECKED = "It appears so", "Not necessarily", "Not checked"
PASSED = {
    "split_mismatch": "the groups are the planned sizes",
    "imbalance": "the groups are alike in the other factors",
    "uneven_loss": "missing values are evenly spread",
}
PASSED_CHECKS = T("Within chance, {checks}.")
NO_SPLIT = "No planned group sizes were given to check against."
SEE_CAUTION = "A check failed. The caution below has the details."

# Since the last run.
NEW_VERDICT_TITLE = "New verdict"
NEW_VERDICT = T("The verdict on {arm} is now “{verdict}”.")
CHANGED_VERDICT = T("The verdict on {arm} was “{previous}”, and is now “{verdict}”.")

# The lines of method.
COMPARISONS = T("The ranges allow for making {count} comparisons at once.")
FIRST_LOOK = "A small margin is added to each range, so that the test can be read again later."
LATER_LOOK = T(
    "The results have now been read on {count} different sets of data, and each reading is another "
    "chance of a fluke. The ranges are wider than in a one-off test, so that it is safe to act "
    "whenever one is clear."
)
TYPICAL = "Results are typical values, which a few very large ones do not pull up."
CAUSAL = T("{name:^} {name:was|were} assigned at random, so a clear gap is cause and effect.")
NOT_CAUSAL = "Until the failed check is explained, these gaps do not show cause and effect."
PARTLY_CAUSAL = "Where a check failed, a gap does not show cause and effect; elsewhere, it does."
OTHER_FACTORS = "What this report says of other factors is association, not cause."

# The analyst's pages.
METHOD = T(
    "The experiment’s figures are not these coefficients. They are Lin’s estimates with {errors}, "
    "and their ranges are corrected for comparisons and repeated looks, so they take precedence."
)
ROW_ERRORS, CLUSTER_ERRORS = "HC2 errors", T("errors clustered on {name}")
ROWS = "the rows"
REDUCED = T("They leave out terms of {names} that some arm has too few rows to estimate.")
