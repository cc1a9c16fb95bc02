"""Display text for a whole model: its outcome as a subject, its rows and its terms."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from plainfit.core.terms import INTERCEPT, Factor
from plainfit.methods.family import Family
from plainfit.narrative.formatting import numbers
from plainfit.narrative.formatting.grammar import (
    Phrase,
    capitalize_first,
    format_count,
    join_items,
)
from plainfit.narrative.formatting.labels import (
    format_value,
    get_capitalized_label,
    get_heading,
    get_label,
    get_label_without_article,
    get_phrase,
    get_quantity_phrase,
    has_plural_label,
    is_flag,
    is_presence_indicator,
    is_present,
    quote_value,
)
from plainfit.narrative.templates import phrases
from plainfit.results.models import Model
from plainfit.results.variables import Variable


@dataclass(frozen=True)
class ModelLabels:
    """Display labels and grammatical agreement for a fitted model."""

    model: Model

    @cached_property
    def outcome(self) -> Variable:
        assert self.model.outcome is not None
        return self.model.outcome

    @cached_property
    def family(self) -> Family:
        return self.model.get_family()

    @property
    def quantile(self) -> float | None:
        """The quantile that the model predicts, or None if it predicts a mean or probability."""
        return self.model.family_options.get("quantile")

    @property
    def statistic_name(self) -> str:
        """What the model predicts of a numeric outcome: `average`, `median`, `90th percentile`."""
        if self.quantile is None:
            return "average"
        return "median" if self.quantile == 0.5 else numbers.format_percentile(self.quantile)

    @property
    def error_name(self) -> str:
        """Away from the median, the check loss is not a distance from the prediction."""
        return "typical error" if self.quantile in (None, 0.5) else "weighted error"

    @property
    def pooling_phrase(self) -> str:
        """Marks a contrast that is averaged over a moderator or over segments."""
        return "on average" if self.quantile is None else "overall"

    @property
    def noun(self) -> str:
        return self.model.noun[0]

    @property
    def plural_noun(self) -> str:
        return self.model.noun[1]

    def format_row_count(self, count: float) -> str:
        singular_noun, plural_noun = ("case", "cases") if self.model.trials else self.model.noun
        return f"{count:,.0f} {singular_noun if count == 1 else plural_noun}"

    def get_label(self, name: str) -> str:
        return get_label(self.model.get_variable(name))

    def get_capitalized_label(self, name: str) -> str:
        return get_capitalized_label(self.model.get_variable(name))

    def get_heading(self, name: str) -> str:
        return get_heading(self.model.get_variable(name))

    def join_labels(
        self, names: tuple[str, ...] | list[str], limit: int = 4, capitalize: bool = False
    ) -> str:
        """Join the labels of `names`. `capitalize` is for the start of a sentence."""
        variable_labels = [
            self.get_capitalized_label(name) if capitalize and not i else self.get_label(name)
            for i, name in enumerate(names)
        ]
        return join_items(variable_labels, limit)

    def join_phrase(self, names: Sequence[str], limit: int = 4) -> Phrase:
        """Join as many labels as fit on one line, followed by a count of the rest."""
        texts = (join_items(map(self.get_label, names), count) for count in range(limit, 1, -1))
        text = next((text for text in texts if len(text) < 110), format_count(len(names), "factor"))
        return Phrase(text, len(names) > 1 or has_plural_label(self.model.get_variable(names[0])))

    def conjugate_verb(
        self, names: tuple[str, ...] | list[str], singular_form: str, plural_form: str
    ) -> str:
        """Return the verb form that agrees with the variables `names` as its subject."""
        return (
            plural_form
            if len(names) > 1 or has_plural_label(self.model.get_variable(names[0]))
            else singular_form
        )

    @cached_property
    def focal_levels(self) -> tuple[str, ...]:
        """The outcome levels common to all effects; otherwise the event level, if any."""
        levels = {effect.outcome_levels for effect in self.model.variable_effects}
        has_common_levels = self.family.outcome != "unordered" and len(levels) == 1
        return (
            levels.pop() if has_common_levels else (self.model.event,) if self.model.event else ()
        )

    def format_subject(
        self, levels: tuple[str, ...] | None = None, capitalize: bool = False
    ) -> Phrase:
        """Return the outcome as a sentence subject: `price`, or `the denial rate`."""
        levels, outcome = self.focal_levels if levels is None else levels, self.outcome
        name, bare_name = get_quantity_phrase(outcome), get_label_without_article(outcome)
        if self.quantile == 0.5 and name in (bare_name, f"the {bare_name}") and not name.is_plural:
            text = phrases.MEDIAN(name=bare_name)
        elif self.quantile is not None:
            text = phrases.QUANTILE(statistic=self.statistic_name, name=name)
        elif not levels:
            return Phrase(capitalize_first(name), name.is_plural) if capitalize else name
        elif self.has_event_noun(levels):
            name = get_phrase(outcome)
            is_word = " " not in name and not name.is_plural
            template = phrases.RATE_OF_WORD if is_word else phrases.RATE_OF_PHRASE
            text = (template if name == bare_name else phrases.CHANCE_OF_EVENT)(name=name)
        else:
            text = self._format_share_phrases(levels)[0]
        return Phrase(capitalize_first(text) if capitalize else text)

    def has_event_noun(self, levels: tuple[str, ...]) -> bool:
        """Whether the outcome's label names the event `levels`, as `denial` does."""
        is_named = is_presence_indicator(self.outcome) and is_present(self.outcome, levels[0])
        return is_named or bool(self.model.trials)

    def is_self_describing(self, levels: tuple[str, ...]) -> bool:
        """Whether the event `levels` can be named without quoting a level."""
        is_marked = is_flag(self.outcome) and is_present(self.outcome, levels[0])
        # As in a column `treatment` with the levels `treatment` and `placebo`.
        is_marked |= levels[0].casefold() == get_label(self.outcome).casefold() and not levels[1:]
        return bool(self.outcome.verb) or is_marked or self.has_event_noun(levels)

    def format_predicate(self, levels: tuple[str, ...]) -> str:
        """Return what rows with the outcome `levels` do (`are denied`), or "" if it has no verb."""
        is_noun = self.has_event_noun(levels) and not self.outcome.verb
        return "" if is_noun else self._format_share_phrases(levels)[1]

    def _format_share_phrases(self, levels: tuple[str, ...]) -> list[str]:
        outcome, level = self.outcome, self.format_outcome_levels(levels)
        pair = phrases.SHARE_OF_FLAG if self.is_self_describing(levels) else phrases.SHARE_OF_LEVEL
        if outcome.verb:
            pair = (
                phrases.SHARE_WITH_VERB_AND_LEVEL if outcome.levels[2:] else phrases.SHARE_WITH_VERB
            )
        names = {"name": get_label(outcome), "bare_name": get_label_without_article(outcome)}
        return [template(**names, verb=outcome.verb, level=level) for template in pair]

    @property
    def topic(self) -> Phrase:
        """The subject for titles, or the outcome's label where that reads better."""
        levels, outcome = self.focal_levels, self.outcome
        is_named = (
            not levels or self.has_event_noun(levels) or (outcome.verb and not outcome.levels[2:])
        )
        is_single = len(outcome.levels) <= 2 or not self.family.has_levels
        return self.format_subject() if is_named and is_single else get_phrase(outcome)

    def format_outcome_levels(self, levels: tuple[str, ...]) -> str:
        level = quote_value(self.outcome, levels[0])
        return phrases.LEVEL_OR_ABOVE(level=level) if len(levels) > 1 else level

    def conjugate_for_subject(
        self, singular_form: str, plural_form: str, levels: tuple[str, ...] | None = None
    ) -> str:
        return plural_form if self.format_subject(levels).is_plural else singular_form

    def format_term(self, name: str) -> str:
        """Format the term `name` with display labels."""
        parts = self.model.terms[name]
        if parts.is_cut:
            adjacent_levels = (
                format_value(self.outcome, level) for level in self._find_cutpoint_levels(name)
            )
            return f"Cut: {' | '.join(adjacent_levels)}"
        text = " × ".join(
            self._format_factor(factor, not i) for i, factor in enumerate(parts.factors)
        )
        text = text or ("Starting value" if name.endswith(INTERCEPT) else name)
        return (
            f"{format_value(self.outcome, parts.outcome_level)} ~ {text}"
            if parts.outcome_level
            else text
        )

    def _find_cutpoint_levels(self, name: str) -> tuple[str, str]:
        pairs = pairwise(level.name for level in self.outcome.levels)
        return next(pair for pair in pairs if "|".join(pair) == name)

    def _format_factor(self, factor: Factor, capitalize: bool) -> str:
        variable = self.model.get_variable(factor.variable)
        name = get_heading(variable) if capitalize and not factor.log else get_label(variable)
        if factor.level is not None:
            is_present_level = is_presence_indicator(variable) and is_present(
                variable, factor.level
            )
            return name if is_present_level else f"{name}: {format_value(variable, factor.level)}"
        name = f"{'Log' if capitalize else 'log'} of {name}" if factor.log else name
        if factor.call:
            name = f"{name}, {factor.call.function} term {factor.component + 1}"
        power_suffixes = {1: "", 2: ", squared", 3: ", cubed"}
        return name + power_suffixes.get(factor.power, f" to the power {factor.power}")
