"""Page 1, and the same text in messages. It is read on its own, so it has no technical terms."""

from plainfit.narrative.templates import Template as T

# Headlines, other than that of the leading finding.
TIED_LEADERS = {
    -1: T(
        "{topic:^} {topic:is|are} most closely tied to {names}, and {topic:falls|fall} as they rise"
    ),
    1: T("{topic:^} {topic:is|are} most closely tied to {names}, and {topic:rises|rise} with both"),
}
BOTH_FACTORS = {
    -1: T("{topic:^} {topic:falls|fall} as {names} rise"),
    1: T("{topic:^} {topic:rises|rise} with both {names}"),
}
TOO_FEW_ROWS = T("There are too few {nouns} to draw conclusions about {topic}")
NOT_MEASURABLE = T("No link with {topic} could be estimated")
ONLY_SMALL = T("{topic:^} {topic:varies|vary} only slightly with {names}")
JOINTLY_PREDICTIVE = T(
    "No single factor is clearly linked with {topic}, but together they help to predict "
    "{topic:it|them}"
)
NO_CLEAR_LINK = T("None of the factors is clearly linked with {topic}")
NO_CLEAR_LINK_OF_TWO = T("Neither {first} nor {second} is clearly linked with {topic}")
ONE_FACTOR_TITLE = T("How {topic} {topic:relates|relate} to {name}")
SOME_FACTORS_TITLE = T(
    "{count:^} of the {total} factors {count:is|are} clearly linked with {topic}"
)
BOTH_FACTORS_TITLE = T("Both factors are clearly linked with {topic}")
ALL_FACTORS_TITLE = T("All {count} factors are clearly linked with {topic}")
FAILED = "Failed: there are no results from this run"

# The lead. `weighted` is empty or `WEIGHTED`.
WEIGHTED = ", after weighting"
MEAN = T("Across {rows}, {name} {name:averages|average} {value}{weighted}.")
STATISTIC = T("Across {rows}, {subject} is {value}{weighted}.")
PREDICATE_SHARE = T("Of {rows}, {value} {predicate}{weighted}.")
TRIAL_SHARE = T("Overall, {subject} is {value}{weighted}.")
LEVEL_SHARE = T("In {value} of the {rows}, {name} {name:is|are} {level}{weighted}.")
EXPLAINED = T(
    "{factors:In the model|Together}, {factors} {factors:explains|explain} {share:strong} of the "
    "variation in {name}."
)
EXPLAINED_OVERFITTED = T(
    "{factors:In the model|Together}, {factors} {factors:explains|explain} {share:strong} of the "
    "variation in {name}, though much of that may be chance."
)
EXPLAINED_WITHIN = T(
    "Within each {group}, {factors} {factors:explains|explain} {share:strong} of the variation in "
    "{name}."
)
EXPLAINED_AFTER_HISTORY = T(
    "Each period tends to resemble the one before. Beyond that, {factors} "
    "{factors:explains|explain} {share:strong} of the variation in {name}."
)
EXPLAINED_AFTER_TIME = T(
    "Setting aside patterns over time, {factors} {factors:explains|explain} {share:strong} of the "
    "variation in {name}."
)
ALL_FACTORS = T("the {count} factors in the model")
STRONGEST_LINK = T(
    "Of the {count} factors in the model, {name} {name:has|have} the strongest link."
)
THROUGH_ORIGIN = "The model is forced through zero, and its figures hold only if that is right."

# The findings page.
RANKING_TITLE = "Ranked by importance"
SHARE_OF_VARIATION = T("Share of the variation in {name}")
SHARE_OF_EXPLAINED = "Share of what the model explains"
RANKING_LEGEND = "Grey: no clear link"
NAME_WITH_ROLE = T("{name} {role:soft}")
CONTROL_ROLE, BETWEEN_GROUPS_ROLE = "(control)", "(varies only between groups)"
OTHER_SHARES, TOTAL_SHARE = T("{count:^} {count:other|others}"), "All together"
OTHER_FACTORS_TITLE, OTHER_FACTORS_COLUMNS = "The other factors", ("Factor", "Finding")
ALL_LEVELS, LARGEST_LEVELS = (
    T("Each group against {reference}"),
    T("The main groups against {reference}"),
)
GUIDE_TITLE = "How to read the charts"
LEVEL_GUIDE = T(
    "Each dot is a group’s gap from the one named, and its line is the {confidence}% range."
)
ROW_DOTS = T("Each dot is one {noun}, adjusted as if its other factors were average.")
SAMPLED_DOTS = T(
    "The dots are a sample of {nouns}, adjusted as if their other factors were average."
)
BINNED_DOTS = T("Each dot is the average of a group of {nouns}, adjusted for the other factors.")
LINE_GUIDE = T(
    "The line is the model’s estimate, and the band is its {confidence}% range. Grey means not "
    "clear."
)

# The table of findings.
FINDINGS_TITLE, UNCERTAIN_TITLE = "What we found", "What the data cannot settle"
FIGURES_TITLE = T("Difference in {subject}")
SHORT_FIGURES_TITLE = "The difference"
FIGURES_LEGEND = T("Bar: best estimate. Line: likely range ({confidence}% confidence)")
ORDERED = "The most important comes first."
ORDERED_WITH_TIE = "The most important come first; the order of the first two is uncertain."
TWO_TIED = "It is not clear which of the two matters more."
CONTROLS = T("Each finding is adjusted for {controls}.")
NO_CONTROLS = T("No other factor is taken into account.")
WITHIN = T("Each finding compares one {group} with itself.")
WITHIN_CONTROLS = T("Each finding compares one {group} with itself, adjusted for {controls}.")
MOSTLY_WITHIN = T("Unless it says otherwise, each finding compares one {group} with itself.")
EXPOSURE = T("differences in {name}")
OTHER_FACTORS, TIME = "the other factors", "time"

# The variables without a row of their own.
ALSO_CLEAR = T("Also linked: {names}.")
POSSIBLE = T("Possibly linked, but could be chance: {names}.")
UNCERTAIN = T("No clear link: {names}.")
EQUIVALENT = T("Practically no difference: {names}.")
WITHHELD = T("We could not measure the {names:link|links} with {names}.")
DETERMINING = T("No size can be put on the {names:link|links} with {names}.")
CONTROLLED = T("Also adjusted for: {names}.")

# The lines of method.
LOW_TO_HIGH = "Numeric factors are compared at a typical low and a typical high value."
WIDEST_GAP = "Where there are several groups, the widest clear gap is shown."
ORDER_DIFFERS = "Importance is how much a factor explains overall, not the size of its bar."
SCREENED = T("Another {count} columns were tested but not kept in the model.")
ONE_SCREENED = "One other column was tested but not kept in the model."
BETTER_SHAPE = "We tried several versions of the model, and show the one that fits best."
ADJUSTED_FIGURES = T("The figures allow for {adjustments}.")
ADJUSTED_FINDINGS = T("The findings allow for {adjustments}; the gap is split as it occurred.")
ADJUSTED_RANGES = T("{groups:^} are treated as related.")
TREND, AUTOCORRELATION = "the trend over time", "the way each period resembles the one before"
CLUSTERS = T("{nouns} with the same {name}")
TRIAL_CLUSTERS = "cases counted in the same row"
CLOSE_IN_TIME = T("{nouns} close in time")
ASSOCIATION = "These are associations: they do not show that one thing causes another."

CAUTION_LABEL = "Keep in mind"
CAUTION = T("Keep in mind: {title}. {text}")
FURTHER_CAUTION = T("{title:strong} {text}")
OTHER_CAUTIONS = T("{count:^} less important {count:caution is|cautions are} not shown here.")
NOTE_LABEL, RECOMMENDATION_LABEL = "Analyst’s note", "Analyst’s recommendation"
NOTE_ON = T("Analyst’s note on {name}")
SENTENCE = T("{text}.")
LABELLED = T("{label}: {text}")

# How well the model predicts. The ratings are for skill scores from low to high.
ACCURACY_QUESTION = "How well does the model predict?"
ACCURACY_RATINGS = (
    "Worse than a guess",
    "No better than a guess",
    "A little better than a guess",
    "Better than a guess",
    "Much better than a guess",
)
ACCURACY_TITLES = (
    "The model predicts worse than a simple guess",
    "The model predicts no better than a simple guess",
    "The model predicts only a little better than a simple guess",
    "The model predicts better than a simple guess",
    "The model predicts much better than a simple guess",
)
ANSWER = T("{question:strong} {answer}. {text}")
UNKNOWN, TOO_FEW_TO_TELL = "Not known", T("There are too few {nouns} to tell.")
NEW_ROWS, LATER_ROWS = "data it has not seen", "later data"
TYPICAL_ERROR = T("On {rows}, its predictions are typically off by {score}.")
WEIGHTED_ERROR = T("On {rows}, its weighted error is {score}.")
WITHIN_ERROR = T("Given each {group}’s average, its predictions are typically off by {score}.")
EXACT = "Its predictions are exact."
RANKED_WITH_VERB = T("It ranks {nouns} that {verb} above the others {score} of the time.")
RANKED_PAIRS = T(
    "Shown one {noun} where {name} {name:is|are} {level} and one where {name:it is|they are} not, "
    "it tells them apart {score} of the time."
)
RANKED_FLAG = T(
    "Shown one {noun} marked “{bare_name}” and one that is not, it tells them apart {score} of the "
    "time."
)
RANKED_BY_PRESENCE = T(
    "Shown one {noun} with {name} and one without, it tells them apart {score} of the time."
)
HIT_RATE = T("On {rows}, it predicts {name} correctly {score} of the time.")
EXTREME_ERRORS = (
    "On data it has not seen, some of its predictions are far off, so it should not be used to "
    "predict."
)
WITH_CONTROLS = T("The model also uses {names}.")
AVERAGES_ONLY = "The findings describe averages, and cannot predict an individual result."
BEFORE_TIME_ADJUSTMENT = "We tested a simpler version of the model."
THIS_MODEL, SIMPLER_MODEL = "This model", "The simpler version"
BASELINES = {
    "miss": T("Always guessing the {statistic}"),
    "ranking": T("A coin toss"),
    "hits": T("Always guessing the most common"),
}

# Whether another method gives the same findings: (answer, explanation).
ROBUSTNESS_QUESTION = "Do other methods agree?"
AGREE = (
    "Yes",
    T(
        "The {findings:finding points|findings point} the same way in {versions} of the model that "
        "we tried."
    ),
)
BOTH_VERSIONS, ALL_VERSIONS = T("both versions"), T("all {count} versions")
AMOUNTS_VARY = (
    "Only on direction",
    T("For {name}, another version of the model gives {other_figure} instead of {figure}."),
)
NOT_ALWAYS_CLEAR = (
    "In part",
    T("For {names}, the link is clear in only some of the versions of the model that we tried."),
)
REVERSED = "No", T("For {names}, the direction depends on which version of the model is used.")
PARTLY_REVERSED = "In part", REVERSED[1]
TIME_MATTERS = (
    "Not all",
    T("Methods that ignore time give a different answer for {names}, but are less reliable here."),
)
POOLED_DIFFERS = (
    "Not all",
    T(
        "Comparing one {group} with another, instead of each with itself, gives a different answer "
        "for {names}."
    ),
)
POOLED_AGREES = (
    "Yes",
    T(
        "Comparing one {group} with another leads to the same conclusions, though the amounts may "
        "differ."
    ),
)
CHANGE_QUESTION, SEGMENT_CHANGE_QUESTION = "What changed?", T("What changed for {segment}?")

# The line of facts, and the status.
ALL_ROWS_USED = T("All {count} rows used{cases}")
SOME_ROWS_USED = T("{count} of {total} rows used{cases}")
CASES = T(", covering {rows}")
DATA_READ = T("Data read {date}")
DATA_AS_OF = T("Data as of {latest}, read {date}")
FIRST_RUN = "First run"
RUN_FAILED = "Run failed"
RUN_INCOMPLETE = T("Run incomplete: {failures} failed")
RUN_WITHOUT_CAUTIONS = "Run complete"
RUN_COMPLETE = T("Run complete, with {count} {count:caution|cautions}")
FAILURE = "The cause is below. There is no earlier good run."
FAILURE_AFTER_SUCCESS = T(
    "The cause is below. The last good run was on {date}, and its report is kept in the history."
)

# Several models.
MODELS_LABEL, MODELS_TITLE = "All models", "What each model found"
MODELS_INTRODUCTION = T(
    "The findings above are those of “{title}”. This is how the {count} models compare."
)
MODELS_FAILED = T("Results are missing for {names}. The cause is given later in this report.")
MODEL_COLUMNS = "Model", "Main finding", "How well it predicts"
LINKED = T("Clearly linked: {names}.")
BRIEF_CAUTION = T("▲ {title}.")
SINCE_LAST_RUN = T("Since the last run: {text}")

# Segments. `by` is the variable that defines them.
SEGMENTS_DIFFER = T("The link between {topic} and {name} differs by {by}")
SEGMENTS_ALIKE = T("{trend}, with no clear difference by {by}")
SEGMENTS_UNCERTAIN = T("No link with {topic} is clear, overall or by {by}")
SEGMENTS_NOT_COMPARED = T("The links with {topic} could not be compared by {by}")
SEGMENTS_LEAD = T(
    "The same model was fitted separately for each {by}: {count:strong} {count:group|groups}, with "
    "{rows} in all."
)
SEGMENTS_FAILED = T("There are no results for {names}. The table of segments gives the cause.")
SEGMENT_GAPS_DIFFER = T(
    "The difference in {subject} ({caption}) depends on {by}. It runs from {low:strong} for "
    "{low_name} to {high:strong} for {high_name}."
)
SEGMENT_GAPS_CHANCE = T("For {names}, the gap could be chance.")
SEGMENT_GAPS_ALIKE = T(
    "{pooling:^}, {subject} {subject:is|are} about {gap:strong} {sides} {interval:soft}, with no "
    "clear difference by {by}."
)
SEGMENT_GAPS_UNCERTAIN = T("No clear link, overall or by {by}: {names}.")
SEGMENT_SIDES = T("{end} {than} {start}")
SEGMENT_ODDS = T("the odds of a higher {name}")
SEGMENT_VERDICTS = "No clear difference", "Differs"
SEGMENT_MEASURE = T("{subject:^}, {caption}")
SOME_LINKS_DIFFER = T("{count:^} {count:link differs|links differ} by {by}")
NO_LINK_DIFFERS = T("No link clearly differs by {by}")
SEGMENTS_LEGEND = T(
    "Dot: best estimate. Line: {confidence}% range, grey where the gap is not clear."
)
SEGMENTS_OMITTED = T("The table shows the highest and the lowest of the {count} groups.")
OTHER_DIFFERING = T("Also differs by {by}: {names}.")
SOME_SEGMENTS = T("{text} That applies to {count} of the groups.")
SEGMENT_WARNING = T("for {segment}, {warning}")
OTHER_SEGMENTS = T("The same applies to {count} other {count:group|groups}.")
