"""Sets of words that have a natural order: rating scales and calendar names."""

import re
from collections.abc import Collection, Iterable

from plainfit.data.inference.date_parsing import MONTH_NAMES
from plainfit.data.text_formatting import normalize_name

# Each runs from first to last. Words joined by / share a rank.
RATING_SCALES = (
    "none, very low, low, medium/moderate/middle/mid/med/normal/average, high, very high",
    "never, almost never, rarely/seldom, occasionally, sometimes, often/frequently, usually, "
    "very often, almost always, always",
    "strongly disagree, disagree, somewhat disagree, neutral/neither/undecided/"
    "neither agree nor disagree, somewhat agree, agree, strongly agree",
    *(
        f"very {negative}, {negative}, somewhat {negative}, neutral/neither/"
        f"neither {positive} nor {negative}, somewhat {positive}, {positive}, very {positive}, "
        f"extremely {positive}"
        for negative, positive in (
            ("dissatisfied", "satisfied"),
            ("unsatisfied", "satisfied"),
            ("unlikely", "likely"),
            ("unimportant", "important"),
            ("unhappy", "happy"),
            ("difficult", "easy"),
        )
    ),
    "very poor/very bad/terrible, poor/bad, below average, fair/average/ok, above average, good, "
    "very good, excellent",
    "not at all, a little/slightly, somewhat/moderately, very/a lot, extremely",
    "none, some/mild/slight, moderate, marked/severe",
    "very small, small, medium, large, very large/extra large",
    "too little, about right, too much",
    "much worse, negative/worse, neutral/same, positive/better, much better",
)
CALENDAR_SCALES = (
    ", ".join(names.replace(" ", "/") for names in MONTH_NAMES),
    "monday/mon/mo, tuesday/tues/tue/tu, wednesday/weds/wed/we, thursday/thurs/thur/thu/th, "
    "friday/fri/fr, saturday/sat/sa, sunday/sun/su",
    "spring, summer, autumn/fall, winter",
    "morning, midday/noon, afternoon, evening, night",
)
_QUALIFIER = re.compile("^(fairly|quite|rather|slightly|mostly|tend to) ")


def normalize_scale_word(text: str) -> str:
    return _QUALIFIER.sub("somewhat ", normalize_name(re.sub("[_.-]", " ", text)))


def find_scale_ranks(words: Collection[str], scales: Iterable[str]) -> dict[str, int]:
    """Return the rank of each of `words` in the first scale that has them all, or {} if none."""
    keys = {word: normalize_scale_word(word) for word in words}
    for scale in scales:
        ranks = {word: i for i, step in enumerate(scale.split(", ")) for word in step.split("/")}
        if ranks.keys() >= set(keys.values()):
            return {word: ranks[key] for word, key in keys.items()}
    return {}
