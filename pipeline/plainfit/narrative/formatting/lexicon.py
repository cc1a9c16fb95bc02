"""Patterns for the part of speech of a column's or a level's name. No match is always safe."""

import re

# A column with such a name can follow `with` and `without`.
NOUN = re.compile(
    r"(\w+ )*(\w{3,}([ts]ion|ment|ance|ence|ure|ship|ism)|churn|default|fraud|death|denial|"
    r"response|success|dropout|turnover|purchase|claim|relapse|survival|approval|renewal|arrest|"
    r"overtime|discount|disease|diabetes|cancer|garage|basement|driveway|children|kids)",
    re.IGNORECASE,
)
NOT_NOUN_PHRASE = re.compile(
    r"^(is|has|was|had|no|not|in|on) |[^e]ed$|\?|"
    r"(condition|version|education|occupation|nation|population|section)$|^(location|position)$",
    re.IGNORECASE,
)
# In such a column, 0 and 1 are codes for two groups, not for absence and presence.
CATEGORY = re.compile(
    r"\b(sex|gender|race|status|group|type|class|code|arm|level)$|\?", re.IGNORECASE
)
# A plural that is not a count of things.
MASS_PLURAL = re.compile(
    r"(wage|sale|earning|cost|revenue|profit|asset|price|expense|saving|import|export|receipt|fee|"
    r"benefit|return|tax|reserve|measle|proceed|fund|loss|gain|charge|emission|rate|score)e?s$",
    re.IGNORECASE,
)
# A yes-or-no column with such a name marks the rows that have the property.
PROPERTY = re.compile(
    r"\w+ \w+.*|(\w+-)*(\w{2,}[^e]ed|female|male|black|white|"
    r"hispanic|asian|smoker|obese|foreign|urban|"
    r"rural|single|owner|member|student|veteran|citizen|immigrant|minority|pregnant|active|"
    r"private|public|online|dead|alive|spam|eligible|late|sold|paid|lost|won)",
    re.IGNORECASE,
)
# A level with such a name means nothing without the name of its variable.
DEPENDENT_LEVEL = re.compile(
    r".{,2}|.*\d.*|(very )?(low|high|med|medium|mid|middle|small|large|short|long|good|poor|fair|"
    r"bad)|yes|true|false|none|other|some|both|all|normal|average|present|absent|unknown|left|"
    r"right",
    re.IGNORECASE,
)
# The same, for a column's name of several words.
FRAGMENT = re.compile(
    r"^([a-z]|is|has|was|in|on|no|not|to|of) | (in|on|at|to|of|for|by|or|and|is)$"
)
# Unquoted, such a name would be read as part of the sentence.
FUNCTION_WORD = re.compile(
    r"low|high|long|short|both|self|other|all|none|any|more|less|first|last|left|right|new|old|"
    r"before|after|pre|post|in|out|on|off|at|to|from|for|is|it|a|i|no|yes|same|well|good|bad|best|"
    r"lower|higher|upper|large|small|real|true|false|up|down|one|two|be|do|by|of|or|and|am|"
    r"read|write|use|like|want|help|call|play|buy|stay|leave|go|make|take|run|see|know|"
    r"[a-z]{3,}[^e]ed",
    re.IGNORECASE,
)
