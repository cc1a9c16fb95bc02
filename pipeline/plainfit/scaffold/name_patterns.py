"""What a column's name suggests about its role. Patterns match the output of `normalize_name`."""

import re

_WORD_BOUNDARY = re.compile(
    r"[\W_]+|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|(?<=[^\W\d])(?=\d)|(?<=\d)(?=[^\W\d])"
)


def normalize_name(name: str) -> str:
    """Return lower-case words: `StoreID`, `store_id` and `STORE.ID` all give `store id`."""
    return " ".join(_WORD_BOUNDARY.sub(" ", name).casefold().split())


def _compile_name(pattern: str) -> re.Pattern[str]:
    """Compile `pattern` to match a whole name."""
    return re.compile(f"^(?:{pattern})$")


def _compile_word(pattern: str) -> re.Pattern[str]:
    """Compile `pattern` to match whole words anywhere in a name."""
    return re.compile(rf"\b(?:{pattern})\b")


# Identifiers and codes

_UNIT_NOUNS = (
    "subject|subj|patient|participant|person|individual|respondent|customer|cust|client|user|"
    "account|member|employee|worker|student|pupil|teacher|doctor|physician|player|driver|rater|"
    "judge|interviewer|store|shop|outlet|branch|firm|company|hospital|clinic|classroom|cluster|"
    "psu|herd|farm|village|chick|rat|mouse|pig|cow|dog|animal|tree|machine|device|vehicle|"
    "instructor|lecturer|professor|therapist|operator|agent|supplier|vendor|seller"
)
# As numbers these may also be amounts: years of school, size of a family.
_AMBIGUOUS_UNIT_NOUNS = (
    "school|family|household|hh|class|litter|brood|nest|child|mother|plant|seed|unit|case|pair"
)
_GROUP_NOUNS = (
    "country|state|province|county|city|town|district|region|neighbou?rhood|zone|ward|site|"
    "cent(?:er|re)|location|station|team|department|dept|product|item|sku|brand|batch|block|plot|"
    "zip|zip ?code|post(?:al)? ?code|fips?|(?:\\w+ )?strat(?:um|a)|replicate|experiment|expt"
)
_ID_SUFFIX = "(?: ?(?:id|no|nr|num|number|code|key|name|fips?))?"
_WORDS_ENDING_IN_ID = (
    r"\w*(?:aid|oid|acid|lipid|valid|brid|grid|fluid|solid|liquid|humid|rapid|covid|morbid|arid)|"
    "bid|kid|mid|did|lid|aphid|turbid|gravid|rigid|orchid|squid|pyramid|madrid|david|resid"
)

IDENTIFIER = _compile_name(
    rf"(?:.* )?(?:id|uuid|guid|key|identifier|(?!(?:{_WORDS_ENDING_IN_ID})$)[a-z]+id)|id .*|"
    r"id(?:code|num|no|nr)|nr|row ?names?|unnamed \d+|phone(?: (?:no|number))?|"
    rf"(?:{_UNIT_NOUNS}|{_AMBIGUOUS_UNIT_NOUNS}) ?(?:no|nr|num|number|code)"
)
# Such a name marks an identifier only if no two rows share a value.
SERIAL_NUMBER = _compile_name("(?:.* )?(?:no|nr|num|number|serial|index|obs|row|seqn|ref)")
UNIT = _compile_name(rf"id|(?:id )?(?:{_UNIT_NOUNS}){_ID_SUFFIX}")
AMBIGUOUS_UNIT = _compile_name(rf"(?:id )?(?:{_AMBIGUOUS_UNIT_NOUNS}){_ID_SUFFIX}")
GROUP = _compile_name(rf"(?:{_GROUP_NOUNS}){_ID_SUFFIX}")
CATEGORY_CODE = _compile_name(
    "(?:.* )?(?:type|category|code|group|region|race|ethnicity|religion|occupation|industry|"
    "sector|species|variety|colou?r|channel|segment|status)|"
    "marital|ethnic|treatment|treat|trt|arm|condition|method|diet|origin|season"
)
AMOUNT = _compile_word(
    "age|dose|dosage|conc|price|cost|income|salary|wage|revenue|amount|value|spend|score|rating|"
    "rank|height|weight|length|width|depth|distance|speed|temp|temperature|pressure|rate|percent|"
    "pct|tenure|experience|exper|educ|education|duration|time|(?:year|month|week|day|hour|minute)s?"
)
COST = _compile_word(
    r"\w*costs?|\w*cst\d?|loss|losses|claims? ?(?:amount|amt|size|value)s?|payouts?|payments?|"
    "severity|charges|expenses?|expenditures?|spend|spending|spent|donations?"
)
COUNT_PREFIX = _compile_word("n|no|num|number|count|cnt|days|times")
SHARE = _compile_word("share|proportion|prop|fraction|frac|rate")
TOTAL = _compile_word("total|tot|cumulative|lifetime")

# Time

YEAR = _compile_name("(?:(?:fiscal|calendar|survey|academic|school) )?(?:year|yr)|fy")
MONTH = _compile_name("month|mnth|mon|mo|month of year")
QUARTER = _compile_name("quarter|qtr")
DAY = _compile_name("day|day of month")
HOUR = _compile_name("hour|hr|hour of day")
WEEKDAY = _compile_name("week ?day|day ?of ?week|dow|wday")
# The largest value of each unit that repeats.
CYCLE_LENGTHS = {MONTH: 12, QUARTER: 4, HOUR: 24, WEEKDAY: 7}
PERIOD = _compile_name(
    "(?:time|date|period|wave|visit|occasion|quarter|qtr|month|week|day|year)s?"
    "(?: (?:no|nr|num|number|index|id))?|t"
)
DATE = _compile_word("date|datetime|timestamp|day")
# Dates that describe a unit, or that are known only after the outcome.
ATTRIBUTE_DATE = _compile_word(
    r"birth\w*|born|dob|death|died|expir\w+|cancel\w*|churn\w*|terminat\w+|updated|modified|last"
)
FOLLOW_UP_TIME = _compile_name("time|(?:fu|s|surv|survival|follow ?up|event) ?time|follow ?up")
EVENT_STATUS = _compile_name("status|fustat|event|cens|censor|censored|death|dead|died|delta")
CENSORING = _compile_word("censored|alive|dead|died")

# Weights

_WEIGHT = "(?:weight|wt|wgt|wght)s?"
SURVEY_WEIGHT = _compile_name(
    r"(?:.* )?(?:sampl(?:e|ing)|samp|survey|svy|design|post ?strat\w*|raking|raked|calibrat\w+|"
    rf"expansion|probability|respondent|person|household|hh|population|pop) ?{_WEIGHT}(?: \d+)?|"
    rf"{_WEIGHT} (?:survey|sampl(?:e|ing)|design)|[pd] ?weight|pspwght|anweight|perwt|asecwt|"
    r"wtss(?:all)?|wtfinl|fnlwgt|finalwt|pwgtp|wt(?:mec|int) \d yr|ipw|iptw|pw"
)
FINAL_WEIGHT = _compile_name(rf"final ?{_WEIGHT}|{_WEIGHT} final")
BARE_WEIGHT = _compile_name(rf"{_WEIGHT}|w|case ?{_WEIGHT}")
REPLICATE_WEIGHT = _compile_name(rf"(?:rep(?:licate)? ?{_WEIGHT}p?|pwgtp|wtrep) \d+")
BODY_MEASURE = _compile_word(
    rf"height|ht|hgt|bmi|length|(?:initial|start|baseline|birth) {_WEIGHT}"
)
SAMPLING_UNIT = _compile_name("(?:sdmv ?)?psu(?: ?id)?|(?:primary )?sampling (?:point|unit)")
STRATUM = _compile_name("strat(?:um|a)(?: ?id)?|sdmvstra|fpc")
RESPONDENT = _compile_word("respondent|resp ?id|interview|interviewer|survey|questionnaire")

# Counts

FREQUENCY = _compile_name(
    "freq|frequency|fre|fr|f|counts?|cnt|n|num|number|total|cases|"
    r"(?:n|num|no|number|count)(?: of)? \w+|\w+ count"
)
EVENT_COUNT = _compile_word(
    r"counts?|cnt|freq|frequency|n|num|number|n?claims?|numclaims|n?cases|deaths?|dead|killed|"
    r"fatal\w*|accidents|crashes|incidents|incidence|injuries|events|failures|defects|defective|"
    "errors|faults|complaints|visits|admissions|infections|crimes|arrests|births|calls|clicks|"
    "conversions|converted|successes|purchases|orders|signups|returns|responses|passed|hits"
)
TRIALS = _compile_name(
    "(?:(?:n|num|no|number|total)(?: of)? ?)?(?:trials?|attempts|attempted|tested|examined|"
    "inspected|exposed|treated|invited|contacted|offered|applicants|at bats)|"
    r"(?:\w+ )?sent|(?:sample|batch|group|lot) size|n|total|tot|n ?total|total n|denominator"
)
# These bound a count only if its own name says that it is one.
POSSIBLE_TRIALS = _compile_name(
    r"size|m|number|(?:\w+ )?(?:visitors|visits|sessions|impressions|views|leads|recipients|emails|"
    r"patients|students|subjects|enrolled|shots|seeds)|(?:n|num|total) \w+|\w+ total"
)
EXPOSURE = _compile_name(
    r"(?:.* )?(?:exposure|at ?risk)(?: (?:time|years|months|days|hours))?|expo|expos|"
    "(?:person|patient|policy|vehicle|machine|bed|p) ?(?:years?|yrs|months|days|hours|time)|"
    "pyr?|(?:policy ?)?holders|policies|insured"
)
# These are an exposure only if the count is proportional to them.
POSSIBLE_EXPOSURE = _compile_word(
    "population|pop|popn|residents|inhabitants|employees|workers|customers|users|patients|"
    "vehicles|miles|km|area|service|effort|duration|time|years|months|weeks|days|hours|expected|n"
)
# Each pair counts the events and the non-events of the same trials.
COMPLEMENTS = tuple(
    (_compile_word(events), _compile_word(non_events))
    for events, non_events in (
        ("success|successes", "failures?|fails?"),
        ("pass|passed|passes", "fail|failed|fails"),
        ("dead|died|deaths|killed", "alive|survived|survivors"),
        ("n?cases", "n?controls|non ?cases"),
        ("yes", "no"),
        ("wins|won", "losses|lost"),
        ("admitted|accepted|approved", "rejected|denied"),
        ("correct", "incorrect|wrong"),
    )
)
