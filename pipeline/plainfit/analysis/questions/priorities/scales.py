"""Finds the predictors that share a rating scale."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import median

from plainfit.analysis.questions.priorities.vocabulary import EVALUATIVE_SCALES, is_count_or_code
from plainfit.data.cleaning.missing_values import is_nonresponse_label
from plainfit.data.inference.level_scales import find_scale_ranks
from plainfit.results.questions.priorities import MIN_DETECTED_ITEMS
from plainfit.results.variables import Variable

MIN_SCALE_POINTS = 3
DETECTED_TOPS, FORCED_TOPS = (4, 5, 6, 7, 9, 10), (3, 4, 5, 6, 7, 10, 20, 100)
MIN_ITEMS_AT_TOP = 2
# Of the scale's length. Counts cluster at the bottom, whereas ratings do not.
MIN_MEDIAN_POSITION, MAX_TOP_SHORTFALL = 0.35, 0.34


@dataclass(frozen=True)
class RatingScale:
    items: Sequence[Variable]
    limits: tuple[float, float]
    # By item and level, for items that are categories. A level such as `Don't know` has none.
    scores: dict[str, dict[str, float]] = field(default_factory=dict)
    labels: tuple[str, str] | None = None


def detect_scale(variables: Sequence[Variable]) -> RatingScale | None:
    """Return the largest set of at least `MIN_DETECTED_ITEMS` that look like ratings."""
    scales = (_detect_numeric_scale(variables), _find_word_scale(variables))
    return _select_largest(scales, MIN_DETECTED_ITEMS)


def force_scale(
    variables: Sequence[Variable], limits: tuple[int, int] | None, is_named: bool, min_count: int
) -> RatingScale | None:
    """With `is_named`, every one of `variables` must fit the scale."""
    if not (is_named or limits) and (detected := detect_scale(variables)):
        return detected
    low, high = limits or (0, max(FORCED_TOPS if is_named else DETECTED_TOPS))
    numeric = [
        variable
        for variable in variables
        if (values := _get_numeric_range(variable))
        and low <= values[0] < values[1] <= high
        and (is_named or (len(variable.levels) != 2 and not is_count_or_code(variable)))
    ]
    scales = [_find_word_scale(variables)]
    if numeric:
        top = min(t for t in (*FORCED_TOPS, high) if t >= max(_get_top(v) for v in numeric))
        scales.append(_build_numeric_scale(numeric, limits or (_find_bottom(numeric), top)))
    return _select_largest(scales, max(min_count, len(variables) * is_named))


def _select_largest(scales: Sequence[RatingScale | None], min_count: int) -> RatingScale | None:
    usable = (scale for scale in scales if scale and len(scale.items) >= min_count)
    return max(usable, key=lambda scale: len(scale.items), default=None)


def _get_numeric_range(variable: Variable) -> tuple[float, float] | None:
    """A category counts if its levels are whole numbers, unless they are a scale of words."""
    if variable.is_date or variable.derivation:
        return None
    if variable.distribution:
        return variable.distribution.minimum, variable.distribution.maximum
    if not all(level.name.isdecimal() for level in variable.levels):
        return None
    values = [int(level.name) for level in variable.levels]
    return min(values), max(values)


def _get_top(variable: Variable) -> float:
    return (_get_numeric_range(variable) or (0, 0))[1]


def _find_bottom(items: Sequence[Variable]) -> int:
    return int(all((_get_numeric_range(item) or (0, 0))[0] >= 1 for item in items))


def _build_numeric_scale(items: Sequence[Variable], limits: tuple[float, float]) -> RatingScale:
    scores = {
        item.name: {level.name: float(level.name) for level in item.levels}
        for item in items
        if not item.distribution
    }
    return RatingScale(items, limits, scores)


def _detect_numeric_scale(variables: Sequence[Variable]) -> RatingScale | None:
    """Numbers that are declared or labelled as categories are codes, so are not considered."""
    ranges = {
        variable.name: variable.distribution
        for variable in variables
        if variable.distribution
        and not (variable.levels or variable.is_date or variable.derivation)
        and 0 <= variable.distribution.minimum < variable.distribution.maximum <= max(DETECTED_TOPS)
        and not is_count_or_code(variable)
    }
    tops = Counter(each.maximum for each in ranges.values() if each.maximum in DETECTED_TOPS)
    if any(each.maximum > 9 for each in ranges.values()):
        tops[10] += tops.pop(9, 0)  # the scale is of ten points, though some items stop short
    scales = []
    for top in sorted(tops, reverse=True):
        # A poorly rated item may never reach the top, and is the one that matters most.
        names = [n for n, d in ranges.items() if 0 <= top - d.maximum <= MAX_TOP_SHORTFALL * top]
        if tops[top] < max(MIN_ITEMS_AT_TOP, len(names) / 2):
            continue
        items = [variable for variable in variables if variable.name in names]
        bottom = _find_bottom(items)
        position = (median(ranges[name].mean for name in names) - bottom) / (top - bottom)
        if position >= MIN_MEDIAN_POSITION:
            scales.append(RatingScale(items, (bottom, top)))
    return _select_largest(scales, 1)


def _find_word_scale(variables: Sequence[Variable]) -> RatingScale | None:
    """Score the words that any item uses as 1, 2, 3 and so on."""
    answers = {
        variable.name: {
            level.name: text
            for level in variable.levels
            if not is_nonresponse_label(text := level.label or level.name)
        }
        for variable in variables
        if len(variable.levels) >= MIN_SCALE_POINTS
    }
    scales = []
    for words in EVALUATIVE_SCALES if len(answers) > 1 else ():
        ranks = {
            name: found
            for name, texts in answers.items()
            if len(found := find_scale_ranks(list(texts.values()), [words])) > 1
        }
        texts = {rank: text for found in ranks.values() for text, rank in found.items()}
        if len(order := sorted(texts)) >= MIN_SCALE_POINTS:
            scores = {
                name: {
                    level: order.index(found[text]) + 1.0 for level, text in answers[name].items()
                }
                for name, found in ranks.items()
            }
            items = [variable for variable in variables if variable.name in ranks]
            labels = texts[order[0]], texts[order[-1]]
            scales.append(RatingScale(items, (1, len(order)), scores, labels))
    return _select_largest(scales, 1)
