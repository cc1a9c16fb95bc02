"""The names of a decomposition's outcome, groups and factors."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, time
from functools import cached_property

from plainfit.core.periods import Period
from plainfit.narrative.effects import conditions
from plainfit.narrative.formatting import labels as label_text
from plainfit.narrative.formatting.grammar import Phrase, capitalize_first, format_date, join_items
from plainfit.narrative.formatting.model_labels import ModelLabels
from plainfit.narrative.templates import decomposition as text
from plainfit.narrative.templates import phrases
from plainfit.results.questions.decomposition import Contribution, Decomposition
from plainfit.results.variable_effects import Contrast, Interval
from plainfit.results.variables import Variable

MAX_NAMES_LENGTH = 34


@dataclass(frozen=True)
class GapNames:
    """Each pair is (`from`, `to`)."""

    labels: ModelLabels
    answer: Decomposition

    @property
    def is_temporal(self) -> bool:
        return self.answer.by is None or self.answer.period is not None

    @property
    def kind(self) -> str:
        return text.KINDS[self.is_temporal]

    @property
    def subject(self) -> Phrase:
        labels = self.labels
        if labels.model.event:
            return labels.format_subject((labels.model.event,))
        name = label_text.get_label_without_article(labels.outcome)
        is_average = name.casefold().startswith(("average ", "mean ", "median "))
        subject = name if is_average else text.SUBJECTS[self.answer.is_logged](name=name)
        return Phrase(subject, label_text.has_plural_label(labels.outcome))

    @cached_property
    def values(self) -> list[str]:
        """`female`, or `March 2024`."""
        answer, by = self.answer, self.answer.by
        if by is None:
            return [template(nouns=self.labels.plural_noun) for template in text.NEW_ROW_NAMES]
        names = (answer.start.name, answer.end.name)
        if answer.period:
            return [_format_period(answer.period, name) for name in names]
        return [label_text.format_value(by, n) if self.has_level(n) else n for n in names]

    @property
    def headings(self) -> list[str]:
        if self.is_temporal or not self.answer.by:
            return [capitalize_first(value) for value in self.values]
        name = label_text.get_heading(self.answer.by)
        return [text.GROUP_NAME(name=name, value=value) for value in self.values]

    def has_level(self, name: str) -> bool:
        return bool(self.answer.by and any(each.name == name for each in self.answer.by.levels))

    @cached_property
    def conditions(self) -> list[str]:
        """`for females`, or `in March 2024`. The second is for the first mention."""
        answer, by, nouns = self.answer, self.answer.by, self.labels.plural_noun
        if by is None:
            return [template(nouns=nouns) for template in text.NEW_ROW_CONDITIONS]
        start, end = answer.start.name, answer.end.name
        if answer.period or not (self.has_level(start) and self.has_level(end)):
            return self.separate_conditions
        zero = Interval.from_values((0, 0, 0))
        pair = Contrast(start=start, end=end, before=0, after=0, difference=zero, verdict="unclear")
        return [*conditions.format_conditions(by, pair, nouns)][::-1]

    @property
    def separate_conditions(self) -> list[str]:
        """The same, each complete by itself."""
        answer, by = self.answer, self.answer.by
        if by is None:
            return self.conditions
        if answer.period:
            template = (phrases.ON_DATE if answer.period == "day" else phrases.IN_PERIOD)[0]
            return [template(value=value) for value in self.values]
        return [
            conditions.format_condition(by, name, self.labels.plural_noun)
            if self.has_level(name)
            else phrases.WHEN[0](name=label_text.get_phrase(by), value=text.QUOTED(value=name))
            for name in (answer.start.name, answer.end.name)
        ]

    @property
    def fields(self) -> dict[str, str]:
        """The fields of the templates that compare the groups."""
        start, end = self.conditions
        return {"subject": self.subject, "start": start, "end": end}

    def get_variable(self, name: str) -> Variable:
        exposure = self.labels.model.exposure
        is_exposure = exposure and exposure.name == name
        return exposure if exposure and is_exposure else self.labels.model.get_variable(name)

    def join_variables(self, names: Iterable[str], limit: int = 4) -> Phrase:
        labels = [label_text.get_phrase(self.get_variable(name)) for name in dict.fromkeys(names)]
        return Phrase(join_items(labels, limit), len(labels) != 1 or labels[0].is_plural)

    def join_factors(self, contributions: Iterable[Contribution]) -> Phrase:
        """Name one or two variables with short labels, or else refer to all factors."""
        names = dict.fromkeys(name for each in contributions for name in each.variables)
        phrase = self.join_variables(names)
        is_short = 0 < len(names) <= 2 and len(phrase) <= MAX_NAMES_LENGTH
        return phrase if is_short else Phrase(text.MEASURED_FACTORS, True)

    @property
    def factors(self) -> Phrase:
        return self.join_factors(self.answer.contributions)

    def format_part(self, contribution: Contribution) -> str:
        names = join_items(
            label_text.get_label_without_article(self.get_variable(name))
            for name in contribution.variables
        )
        return text.PRODUCT_NAME(names=names) if contribution.kind == "product" else names


def _format_period(unit: str, name: str) -> str:
    period = Period.parse_name(unit, name)
    assert period
    day = period.first_day
    return text.PERIOD_NAMES[unit](
        date=format_date(datetime.combine(day, time())),
        month=f"{day:%B}",
        quarter=period.quarter,
        year=day.year,
    )
