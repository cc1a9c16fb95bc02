"""The text that compares the decompositions of a model's segments."""

from dataclasses import dataclass, replace
from functools import cached_property
from statistics import median_low

from plainfit.narrative.formatting import numbers
from plainfit.narrative.formatting.grammar import join_items
from plainfit.narrative.formatting.model_labels import ModelLabels
from plainfit.narrative.questions.decomposition import qualifications
from plainfit.narrative.questions.decomposition.names import GapNames
from plainfit.narrative.questions.decomposition.narrator import GapNarrator
from plainfit.narrative.segments import SegmentNarrator
from plainfit.narrative.templates import decomposition as text
from plainfit.narrative.templates import join_sentences

MAX_NAMED_SEGMENTS, MAX_NAMES_LENGTH = 3, 40
MIN_SEGMENTS_FOR_CHANCE = 4


@dataclass(frozen=True)
class SegmentGapNarrator:
    segmented: SegmentNarrator

    @cached_property
    def narrators(self) -> list[GapNarrator]:
        """A segment is rounded like the median one, or finer if it needs that."""
        narrators = [
            GapNarrator(ModelLabels(model), model.decomposition)
            for model in self.segmented.fitted_models
            if model.decomposition
        ]
        exponents = [each.figures.exponent for each in narrators if each.answer.total is not None]
        return [
            each
            if each.answer.total is None
            else replace(each, common_exponent=min(each.figures.exponent, median_low(exponents)))
            for each in narrators
        ]

    @property
    def split_narrators(self) -> list[GapNarrator]:
        return [each for each in self.narrators if each.answer.unexplained is not None]

    @cached_property
    def names(self) -> GapNames:
        """The names of the segment that has the most figures."""
        return max(
            self.narrators, key=lambda n: (len(n.answer.contributions), n.answer.total is not None)
        ).names

    def format_segment(self, narrator: GapNarrator) -> str:
        return self.segmented.format_qualified_name(narrator.labels.model.segment)

    def _list_clear_narrators(self) -> list[GapNarrator]:
        return [each for each in self.split_narrators if each.figures.remainder.direction]

    def build_headline(self) -> str:
        by, clear = self.segmented.segment_label, self._list_clear_narrators()
        if not self.split_narrators:
            return text.SEGMENTS_NOT_SPLIT(subject=self.names.subject, by=by)
        parts = (part for each in self.narrators for part in each.answer.contributions)
        fields = self.names.fields | {"by": by, "factors": self.names.join_factors(parts)}
        directions = {each.figures.remainder.direction for each in clear}
        if len(directions) != 1:
            return (text.SEGMENT_GAPS_DIFFER if directions else text.NO_SEGMENT_GAP)(**fields)
        names, total = join_items(map(self.format_segment, clear)), len(self.split_narrators)
        if len(clear) == total > 1:
            segments = text.ALL_SEGMENTS(by=by)
        elif len(clear) <= MAX_NAMED_SEGMENTS and len(names) <= MAX_NAMES_LENGTH:
            segments = text.NAMED_SEGMENTS(names=names)
        else:
            segments = text.COUNTED_SEGMENTS(count=len(clear), total=total, by=by)
        return text.SEGMENT_GAP(
            **fields, direction=text.DIRECTIONS[directions == {1}], segments=segments
        )

    def build_lead(self) -> str:
        if self.names.answer.total is None:
            return text.NO_SEGMENT_FIGURES
        clear_count, total = len(self._list_clear_narrators()), len(self.split_narrators)
        counts = {"count": numbers.spell_count(clear_count), "total": numbers.spell_count(total)}
        return join_sentences(
            text.SEGMENTS_LEAD(**self.names.fields),
            text.SEGMENTS_COUNT(**counts) * (0 < clear_count < total),
            text.SEGMENTS_ALL_CLEAR * (1 < clear_count == total),
            text.SEGMENTS_UNCLEAR * (clear_count < total),
            text.SEGMENTS_CHANCE
            * (clear_count > 0 and total >= MIN_SEGMENTS_FOR_CHANCE * clear_count),
        )

    def list_qualifications(self) -> list[str]:
        """Return each distinct qualification once, with the segments that it concerns."""
        segments: dict[str, list[str]] = {}
        for narrator in self.narrators:
            for sentence in qualifications.list_qualifications(narrator.names):
                segments.setdefault(sentence, []).append(self.format_segment(narrator))
        if any(qualifications.describe_other_figure(each.names) for each in self.split_narrators):
            segments[text.SEGMENT_FINDINGS_DIFFER] = [*map(self.format_segment, self.narrators)]
        return [
            sentence
            if len(names) == len(self.narrators)
            else text.SEGMENT_LINE(segment=join_items(names, 4), text=sentence)
            for sentence, names in segments.items()
        ]

    def list_sentences(self) -> list[str]:
        return [
            text.SEGMENT_LINE(
                segment=self.format_segment(each),
                text=join_sentences(
                    "" if each.answer.total is None else each.describe_split(),
                    qualifications.describe_reason(each.names),
                ),
            )
            for each in self.narrators
        ]
