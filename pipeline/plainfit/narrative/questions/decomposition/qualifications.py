"""Why a decomposition is withheld, and what limits one that is not."""

from collections.abc import Iterator
from dataclasses import replace
from math import exp

from plainfit.narrative.effects.effect_narrator import EffectNarrator
from plainfit.narrative.formatting import labels as label_text
from plainfit.narrative.formatting.grammar import join_items
from plainfit.narrative.questions.decomposition.figures import MAX_LOG_RATIO
from plainfit.narrative.questions.decomposition.names import GapNames
from plainfit.narrative.templates import decomposition as text
from plainfit.narrative.templates import join_sentences
from plainfit.results.questions.decomposition import MIN_GROUP_ROWS, Decomposition
from plainfit.results.variable_effects import Interval

MIN_OVERLAP = 0.25


def has_little_overlap(answer: Decomposition) -> bool:
    return answer.overlap is not None and answer.overlap < MIN_OVERLAP


def describe_reason(names: GapNames) -> str:
    """Return "" unless the answer is withheld."""
    answer, labels, reason = names.answer, names.labels, names.answer.withheld
    if reason is None:
        return ""
    by, limit = answer.by, max(labels.model.min_group_size, MIN_GROUP_ROWS)
    fields: dict[str, object] = {"kind": names.kind, "nouns": labels.plural_noun, "limit": limit}
    fields |= {"by": by and label_text.get_label(by), "period": answer.period}
    if reason in ("no_rows", "small_group"):
        pairs = zip((answer.start, answer.end), names.separate_conditions, strict=True)
        bound = 1 if reason == "no_rows" else limit
        conditions = (condition for group, condition in pairs if group.rows < bound)
        fields["conditions"] = join_items(conditions, conjunction="or")
        if label_text.SMALL_GROUP_LABEL in names.values and reason == "small_group":
            fields["conditions"] = text.UNNAMED_SMALL_GROUP
    elif answer.confounded:
        fields["names"] = names.join_variables(answer.confounded)
    elif answer.separating_variable:
        name = names.join_variables([answer.separating_variable])
        fields["names"] = text.COMBINATION(name=name) if labels.model.variables[2:] else name
    sentences = [text.REASONS[reason](**fields)]
    if answer.period and reason in ("few_rows", "small_group"):
        sentences.append(text.LONGER_PERIOD * (answer.period != "year"))
    if by and reason in ("no_rows", "unnamed_groups") and labels.model.segment is None:
        values = [text.QUOTED(value=level.name) for level in by.levels if not level.is_small]
        sentences.append(text.KNOWN_VALUES(**fields, values=join_items(values)) * bool(values))
    return join_sentences(*sentences)


def list_qualifications(names: GapNames) -> Iterator[str]:
    answer, labels = names.answer, names.labels
    if answer.total is None:
        return
    for group, value in zip((answer.start, answer.end), names.values, strict=True):
        if group.is_partial:
            yield text.PARTIAL_PERIOD(name=value)
    if answer.confounded and answer.unexplained is not None:
        yield text.CONFOUNDED(names=names.join_variables(answer.confounded))
    if answer.omitted and answer.unexplained is not None:
        yield text.OMITTED(names=names.join_variables(answer.omitted), nouns=labels.plural_noun)
    if answer.contributions and has_little_overlap(answer) and answer.separating_variable:
        name = names.join_variables([answer.separating_variable])
        yield text.LITTLE_OVERLAP(kind=names.kind, name=name)
    if answer.contributions and answer.unshared:
        variables = names.join_variables(answer.unshared)
        yield text.UNSHARED_LEVELS(names=variables, kind=names.kind, nouns=labels.plural_noun)
    if answer.by and answer.rows_missing_by:
        rows = labels.format_row_count(answer.rows_missing_by)
        yield text.MISSING_GROUP(name=label_text.get_label(answer.by), rows=rows)


def describe_other_figure(names: GapNames) -> str:
    """Explain why the findings have another figure for the same two groups, if they do."""
    answer, labels = names.answer, names.labels
    effect = labels.model.get_variable_effect(answer.by.name) if answer.by else None
    if not (answer.by and effect and effect.step) or answer.total is None:
        return ""
    contrast, name = effect.step, label_text.get_label(answer.by)
    if answer.withheld == "no_overlap":
        return text.FINDING_EXTRAPOLATES(name=name)
    remainder = answer.unexplained_interval
    if not remainder or (contrast.start, contrast.end) != (answer.start.name, answer.end.name):
        return ""
    narrator, own = EffectNarrator(labels, effect), replace(contrast, difference=remainder)
    if answer.is_logged:
        values = (remainder.estimate, remainder.low, remainder.high)
        own = replace(own, ratio=Interval.from_values(exp(min(v, MAX_LOG_RATIO)) for v in values))
    elif narrator.build_formatter(contrast).is_in_percent:
        own = replace(own, ratio=None)
    figure, own_figure = (narrator.build_formatter(c).format_signed() for c in (contrast, own))
    if figure == own_figure and narrator.is_clear(contrast) == (remainder.low * remainder.high > 0):
        return ""
    return text.FINDING_DIFFERS(figure=figure, name=name, nouns=labels.plural_noun)
