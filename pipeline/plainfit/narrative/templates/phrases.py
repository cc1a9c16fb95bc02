"""Phrases that name an outcome, a value of a predictor, or the size of a contrast."""

from plainfit.narrative.templates import Template as T

# The subject of a sentence about a probability or a quantile.
RATE_OF_WORD = T("the {name} rate")
RATE_OF_PHRASE = T("the rate of {name}")
CHANCE_OF_EVENT = T("the chance of {name}")
# Each is (subject, predicate).
SHARE_WITH_VERB = T("the share that {verb}"), T("{verb}")
SHARE_WITH_VERB_AND_LEVEL = T("the share that {verb} {level}"), T("{verb} {level}")
SHARE_OF_FLAG = T("the share marked “{bare_name}”"), T("are marked “{bare_name}”")
SHARE_OF_LEVEL = T("the share with {name} recorded as {level}"), T("")
LEVEL_OR_ABOVE = T("{level} or above")
NUMBER_OF = T("the number of {name}")
FIGURE_FOR = T("the figure for {name}")
MEDIAN = T("the median {name}")
QUANTILE = T("the {statistic} of {name}")

# The rows at one value of a predictor: at its first mention, and at a second.
WITH = T("with {name}"), T("with {pronoun}")
WITHOUT = T("without {name}"), T("without {pronoun}")
PRONOUNS, COUNTABLE_PRONOUN = ("it", "them"), "one"
MARKED = T("for {nouns} marked “{bare_name}”"), T("for the rest")
UNMARKED = T("for {nouns} not marked “{bare_name}”"), T("for the rest")
AMONG_MARKED = T("marked “{bare_name}”"), T("of the rest")
AMONG_UNMARKED = T("not marked “{bare_name}”"), T("of the rest")
OF_NOUN, OF_GROUP, OF_ROWS = T("of {name}"), T("of the {value} group"), T("of {nouns} {condition}")
ON_WEEKDAY = T("on {value}s"), T("on {value}s")
ON_DATE = T("on {value}"), T("on {value}")
IN_PERIOD = T("in {value}"), T("in {value}")
AT_AMOUNT = T("at {value}"), T("at {brief_value}")
WITH_COUNT = T("with {value}"), T("with {brief_value}")
GROUP_NAMES = (
    {"male": "males", "m": "males", "female": "females", "f": "females"},
    {"man": "men", "men": "men", "woman": "women", "women": "women"},
)
WITH_NUMBER = T("with {brief_value}"), WITH_COUNT[1]
NONE = "none"
FOR_LEVEL = T("for {value}"), T("for {value}")
WHEN = T("when {name} {name:is|are} {value}"), T("when {name:it is|they are} {value}")
WHEN_AROUND, AROUND_TIME = T("when {name} {name:is|are} around {value}"), T("around {value}")

# A chart's or a table's caption for a contrast.
VERSUS = T("{end} vs {start}")
PRESENCE_NAMES = "without", "with"
NAMED_CAPTION = T("{name}: {caption}")
CAPTION_WITH_MODERATOR = T("{caption} ({moderator}: {value})")
CAPTION_WITH_OUTCOME = T("{caption} ({outcome}: {level})")

# A difference, by its sign (negative, positive), and the word that introduces its baseline.
DIFFERENCE = T("{size} lower"), T("{size} higher")
AMOUNT_AFTER_VERB = T("{size} less"), T("{size} more")
COUNT_AFTER_VERB = T("{size} fewer{unit}"), T("{size} more{unit}")
DIFFERENCE_CONNECTOR = "than"
MULTIPLE, MULTIPLE_CONNECTOR = T("{size} times as high"), "as"
PERCENTAGE_POINTS = T("{size} percentage {size:point|points}")
POINTS = T("{size} {size:point|points}")
ESTIMATED = T("an estimated {share}")
UNDER, OVER = T("under {share}"), T("over {share}")

INTERVAL = T("({low} to {high})")
NAMED_INTERVAL = T("(likely range {low} to {high})")
MULTIPLE_INTERVAL = T("(likely range {low} to {high} times)")
NARROW_INTERVAL = "(with almost no uncertainty)"
BRIEF_INTERVAL = T("{low} to {high}")
SIGNED_INTERVAL = T("from {low} to {high}")
RELEVANCE_THRESHOLD = T("the {size} that was set as worth attention")
