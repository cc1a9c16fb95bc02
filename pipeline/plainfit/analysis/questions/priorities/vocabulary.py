"""What the names of columns and levels say about ratings and about a desirable outcome."""

import re

from plainfit.core.terms import BOOLEAN_LEVEL_PAIRS
from plainfit.data.inference.level_scales import RATING_SCALES, find_scale_ranks
from plainfit.results.variables import Variable


def _compile_words(words: str) -> re.Pattern[str]:
    """Match any of the space-separated patterns as a whole word. A * matches any letters."""
    return re.compile(rf"\b(?:{'|'.join(words.replace('*', '[a-z]*').split())})\b")


_DESIRABLE = _compile_words(
    r"satisf* sat csat osat e?nps recommend* promoter* loyal* engage* happy happiness quality "
    r"trust* renew* retain* retention repurchas* rebook* stay(?:s|ed) to\sstay liking enjoy* "
    r"morale well\s?being revenue sales spend* profit* convert* conversion approv* favou?rab*"
)
_UNDESIRABLE = _compile_words(
    r"churn* complain* attrit* quit* resign* cancel* leav(?:e|ers?|ing) left exit* defect* "
    r"dissatisf* unsatisf* unhapp* disengage* disloyal* distrust* detractor* burn\s?out stress* "
    r"frustrat* refund* unsubscrib* drop\s?out* lapse* abandon* absen* escalat*"
)
# An overall rating, if the name has no other word. `risk score` and `pain rating` are not.
_OVERALL = _compile_words("overall ratings? stars?")
_GENERIC = _compile_words(
    "overall ratings? stars? scores? the an? of total average avg mean general customers? guests? "
    "users? reviews? experience service product course hotel visit stay impression q x"
)
# These may invert the meaning of the other words, or make the outcome a cost or a delay.
_NEGATION = _compile_words(
    "no not non never un dis without lack low poor bad gap loss lost drop decline fail* risk "
    "problems? issues? unlikely unwilling* prevent* avoid* resol* handl* rank* cost* time days"
)
_COUNT_OR_CODE = _compile_words(
    "n no nr num* count* qty id code region zone district state county segment cluster group "
    "cohort wave year* month* week* days? hours? quarter age tenure educ* income race ethnic* "
    "marital gender sex size tier band decile quintile quartile bed(?:room)?s bath(?:room)?s "
    "bdrms bathrms rooms stor(?:ie|ey)s floors cars kids children adults persons dependents "
    "visits times orders purchases nights trips calls tickets attempts total"
)
# These name a code only by themselves: `store` is one, and `store layout` is not.
_CODE_ALONE = _compile_words(
    "store branch site department dept team channel plan type category class grade level garage "
    "floor country city area market"
)
_RATING_WORD = _compile_words("rat(?:ing|ed)s? scores? satisf* sat quality ease agree* likert")
_POINT_UNIT = re.compile(r"points?|stars?|(?:points )?out of \d+|/\s?\d+", re.IGNORECASE)
# Scales of size, severity and `too little` to `too much` have no better end.
EVALUATIVE_SCALES = tuple(
    scale for scale in RATING_SCALES if not re.search("too much|severe|small", scale)
)
_GOOD_END = re.compile("satisfied|happy|excellent|better|easy")


def split_words(text: str) -> str:
    """Return `overallSat_2` as `overall sat`."""
    return " ".join(re.findall("[a-z]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", text).casefold()))


def is_count_or_code(variable: Variable) -> bool:
    """Whether a numeric variable's unit or name rules out a rating."""
    if variable.unit:
        return not _POINT_UNIT.fullmatch(variable.unit[1])
    words = split_words(variable.label or variable.name)
    is_named = _COUNT_OR_CODE.search(words) or _CODE_ALONE.fullmatch(words)
    return bool(is_named and not _RATING_WORD.search(words))


def infer_text_direction(text: str) -> int:
    """Return 1 if `text` names something desirable, -1 if undesirable, and 0 if that is unclear."""
    words = split_words(text)
    if _NEGATION.search(words):
        return 0
    is_overall = _OVERALL.search(words) and not _GENERIC.sub("", words).strip()
    return bool(_DESIRABLE.search(words) or is_overall) - bool(_UNDESIRABLE.search(words))


def infer_outcome_direction(outcome: Variable, levels: tuple[str, ...]) -> int:
    """Return the direction of a higher `outcome`, or of a higher probability of its `levels`."""
    direction = infer_text_direction(outcome.label or "") or infer_text_direction(outcome.name)
    if outcome.label and _NEGATION.search(split_words(outcome.label)):
        direction = 0
    if not levels:
        return direction
    texts = {level.name: (level.label or level.name).casefold() for level in outcome.levels}
    selected, other = texts[levels[-1]], next(texts[name] for name in texts if name not in levels)
    if (other, selected) in BOOLEAN_LEVEL_PAIRS or (selected, other) in BOOLEAN_LEVEL_PAIRS:
        return direction if (other, selected) in BOOLEAN_LEVEL_PAIRS else -direction
    for scale in EVALUATIVE_SCALES:
        if ranks := find_scale_ranks([other, selected], [scale]):
            order = (ranks[selected] > ranks[other]) - (ranks[selected] < ranks[other])
            return order * (1 if _GOOD_END.search(scale) else direction)
    if selected.isdecimal() and other.isdecimal():
        # With two codes such as 1 and 2, either may mean yes.
        return direction * (1 if int(selected) > int(other) else -1) * (len(texts) > 2)
    difference = infer_text_direction(selected) - infer_text_direction(other)
    return (difference > 0) - (difference < 0)
