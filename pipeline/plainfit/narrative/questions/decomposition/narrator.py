"""The headline, the lead and the waterfall's rows of one decomposition."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from plainfit.narrative.effects import conditions
from plainfit.narrative.formatting import labels as label_text
from plainfit.narrative.formatting import numbers
from plainfit.narrative.formatting.grammar import capitalize_first
from plainfit.narrative.formatting.model_labels import ModelLabels
from plainfit.narrative.questions.decomposition import qualifications
from plainfit.narrative.questions.decomposition.figures import Figure, GapFigures
from plainfit.narrative.questions.decomposition.names import GapNames
from plainfit.narrative.templates import decomposition as text
from plainfit.narrative.templates import join_sentences
from plainfit.results.questions.decomposition import Contribution, Decomposition

MAX_NAMED_PARTS = 2


@dataclass(frozen=True)
class Step:
    """One floating bar of the waterfall."""

    name: str
    note: str
    figure: Figure


@dataclass(frozen=True)
class GapNarrator:
    labels: ModelLabels
    answer: Decomposition
    common_exponent: int | None = None

    @cached_property
    def names(self) -> GapNames:
        return GapNames(self.labels, self.answer)

    @cached_property
    def figures(self) -> GapFigures:
        return GapFigures(self.labels, self.answer, self.common_exponent)

    @property
    def is_split(self) -> bool:
        return bool(self.answer.contributions)

    def describe_gap(self) -> str:
        """Return the clause that states the total."""
        total, fields = self.figures.total, self.names.fields
        if not total.rounded:
            return text.NO_GAP(**fields)
        return text.GAP(**fields, difference=self.figures.format_difference(total))

    def build_headline(self) -> str:
        if self.answer.total is None:
            return text.NOT_COMPARED(subject=self.names.subject, kind=self.names.kind)
        figures, gap = self.figures, self.describe_gap()
        direction = figures.total.direction
        if not direction and not (self.is_split and figures.remainder.direction):
            return text.GAP_MAY_BE_CHANCE(gap=gap) if figures.total.rounded else gap
        if not self.is_split:
            return gap if self.answer.withheld == "no_factors" else text.GAP_NOT_SPLIT(gap=gap)
        if qualifications.has_little_overlap(self.answer) and not self.names.is_temporal:
            return text.GAP_WITH_LITTLE_OVERLAP(gap=gap)
        remainder, explained, factors = figures.remainder, figures.sum_parts(), self.names.factors
        if direction and explained.direction == direction != -remainder.direction:
            return self._build_explained_headline(gap)
        if not remainder.direction:
            return text.GAP_UNSETTLED(gap=gap, factors=factors)
        persists = remainder.direction * figures.total.rounded > 0
        template = text.GAP_PERSISTS if persists else text.GAP_REVERSES
        # A move between two periods is a fact, even if it is within their usual variation.
        is_stated = direction or (self.names.is_temporal and figures.total.rounded)
        return (template if is_stated else text.GAP_HIDDEN)(
            **self.names.fields,
            gap=gap,
            remainder=figures.format_difference(remainder),
            factors=factors,
        )

    def _build_explained_headline(self, gap: str) -> str:
        """The total and the sum of the parts are clear and agree, and the remainder's sign too."""
        figures, total, remainder = self.figures, self.figures.total, self.figures.remainder
        leaders = [
            (contribution, figure)
            for contribution, figure in figures.parts[:MAX_NAMED_PARTS]
            if figure.direction == total.direction and contribution.kind != "product"
            if not contribution.is_small and figure.estimate / figures.sum_parts().estimate > 0.25
        ]
        names = self.names.join_factors(contribution for contribution, _ in leaders)
        share = figures.sum_parts().estimate / total.estimate
        if names != text.MEASURED_FACTORS:
            share = min(share, sum(figure.estimate for _, figure in leaders) / total.estimate)
        template = text.GAP_PARTLY_EXPLAINED if remainder.direction else text.GAP_EXPLAINED
        if share >= 1 and not remainder.direction:
            template = text.GAP_WHOLLY_EXPLAINED
        size = figures.format_number(remainder.rounded, signed=False)
        return template(gap=gap, names=names, share=text.SHARES[share > 0.5], size=size)

    def build_lead(self) -> str:
        reason = qualifications.describe_reason(self.names)
        if self.answer.total is None:
            return reason
        start_level, end_level = self.figures.format_levels()
        levels = text.LEVELS(**self.names.fields, start_level=start_level, end_level=end_level)
        return join_sentences(levels, self.describe_split(), reason)

    def describe_split(self) -> str:
        figures = self.figures
        total = figures.format_figure(figures.total)
        if not self.is_split:
            return text.TOTAL(total=total, range=figures.format_range(figures.total))
        split = (text.SPLIT if figures.total.rounded else text.SPLIT_OF_NO_GAP)(
            total=total,
            factors=self.names.factors,
            explained=figures.format_figure(figures.sum_parts()),
            remainder=figures.format_figure(figures.remainder),
            range=figures.format_range(figures.remainder),
        )
        return join_sentences(split, self._describe_signs())

    def _describe_signs(self) -> str:
        figures = self.figures
        total, remainder, explained = figures.total, figures.remainder, figures.sum_parts()
        if not total.direction and explained.direction * remainder.direction < 0:
            return text.PARTS_OFFSET_REMAINDER
        if total.direction and total.rounded * remainder.rounded < 0:
            return text.PARTS_EXCEED
        if total.direction and total.rounded * explained.rounded < 0:
            return text.PARTS_OPPOSE[bool(explained.direction)]
        return text.PARTS_CANCEL * ({figure.direction for _, figure in figures.parts} >= {-1, 1})

    def list_qualifications(self) -> list[str]:
        other_figure = qualifications.describe_other_figure(self.names)
        return [*filter(None, [other_figure]), *qualifications.list_qualifications(self.names)]

    def count_named_parts(self, max_rows: int) -> int:
        """The other parts are summed in one row, which has at least two. A small one is there."""
        parts = self.answer.contributions
        if len(parts) <= max_rows and not any(part.is_small for part in parts):
            return len(parts)
        return max(min(max_rows - 1, len(parts) - 2, sum(not part.is_small for part in parts)), 0)

    def list_steps(self, max_rows: int) -> Iterator[Step]:
        """Yield at most `max_rows` rows of parts, and then the remainder."""
        figures, names, count = self.figures, self.names, self.count_named_parts(max_rows)
        for contribution, figure in figures.parts[:count]:
            name = capitalize_first(names.format_part(contribution))
            yield Step(name, self._describe_difference(contribution), figure)
        if others := [contribution for contribution, _ in figures.parts[count:]]:
            variables = names.join_variables(name for each in others for name in each.variables)
            yield Step(
                text.OTHER_FACTORS if count else text.EXPLAINED_COLUMN,
                text.OTHER_FACTORS_NOTE(names=variables),
                figures.sum_parts(count),
            )
        note = join_sentences(
            text.REMAINDER_NOTE(factors=names.factors),
            text.REMAINDER_UNCLEAR * (not figures.remainder.direction),
        )
        yield Step(text.REMAINDER, note, figures.remainder)

    def describe_groups(self) -> list[str]:
        """Return the outcome and the size of `from` and of `to`."""
        groups = (self.answer.start, self.answer.end)
        return [
            text.GROUP_NOTE(level=level, rows=self.labels.format_row_count(g.rows))
            for g, level in zip(groups, self.figures.format_levels(), strict=True)
        ]

    def _describe_difference(self, contribution: Contribution) -> str:
        if contribution.kind == "product":
            return text.PRODUCT_NOTE
        if contribution.kind == "panel":
            return text.PANEL_NOTE(nouns=self.labels.plural_noun)
        if contribution.is_balanced or not (means := contribution.means):
            return text.BALANCED * contribution.is_balanced
        variable, values = self.names.get_variable(contribution.variable), (means.start, means.end)
        if variable.is_date or variable.origin is not None:
            return ""
        if means.level is None:
            start, end = (label_text.format_amount(variable, value) for value in values)
            return text.MEANS_NOTE(**self.names.fields, start_value=start, end_value=end)
        level = label_text.format_value(variable, means.level)
        if label_text.is_yes_or_no(variable) or label_text.is_dependent_level(level):
            level = text.LEVEL_SHARE(
                condition=conditions.format_condition(
                    variable, means.level, self.labels.plural_noun, is_named=True
                )
            )
        start, end = map(numbers.format_share, values)
        return text.SHARES_NOTE(**self.names.fields, level=level, start_value=start, end_value=end)

    def list_part_sentences(self, max_rows: int) -> list[str]:
        figures = self.figures
        return [
            text.PART(
                name=step.name,
                figure=figures.format_figure(step.figure),
                range=figures.format_range(step.figure),
            )
            for step in self.list_steps(max_rows)
        ]
