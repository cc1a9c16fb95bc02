"""The text on what to look at first."""

from collections import Counter
from dataclasses import dataclass

from plainfit.methods.questions import QUESTIONS
from plainfit.narrative import headlines, summary
from plainfit.narrative.effects.contrast_formatter import ContrastFormatter
from plainfit.narrative.formatting import labels as label_text
from plainfit.narrative.formatting import numbers
from plainfit.narrative.formatting.grammar import Phrase
from plainfit.narrative.formatting.model_labels import ModelLabels
from plainfit.narrative.questions import AnswerText, FittedSubject, list_answered_questions
from plainfit.narrative.segments import SegmentNarrator
from plainfit.narrative.templates import join_sentences, phrases
from plainfit.narrative.templates import priorities as text
from plainfit.results.questions.priorities import Priorities, Priority
from plainfit.results.variable_effects import Scale

MAX_NAMED_LEADERS = 3


@dataclass(frozen=True)
class PriorityNarrator:
    """Describes one model's list, which has at least one ranked item."""

    labels: ModelLabels
    answer: Priorities

    @property
    def subject(self) -> Phrase:
        return self.labels.format_subject(self.answer.outcome_levels)

    def get_values(self, item: Priority) -> tuple[float, float, float]:
        """Return the difference per point and its bounds, in display units."""
        assert item.per_point is not None
        scale: Scale = "chance" if self.answer.outcome_levels else "amount"
        return ContrastFormatter(self.labels, item.per_point, scale).values

    def format_slope(self, item: Priority, is_spelled: bool = False) -> str:
        """All items have the decimals of the first, so that a column of them aligns."""
        exponent = numbers.compute_rounding_exponent(self.get_values(self.answer.items[0])[0], 2)
        rounded = numbers.round_to_exponent(self.get_values(item)[0], exponent)
        number = "+" * (rounded > 0) + numbers.format_decimal(rounded or abs(rounded))
        if self.answer.outcome_levels:
            template = phrases.PERCENTAGE_POINTS if is_spelled else phrases.POINTS
            return template(size=Phrase(number, True))
        return label_text.format_with_unit(self.labels.outcome, number, is_difference=True)

    def format_name(self, item: Priority) -> str:
        name = self.labels.get_heading(item.variable)
        return text.REVERSED(name=name) if item.is_reversed else name

    def format_average(self, item: Priority) -> str:
        return numbers.format_fixed(item.average, int(self.answer.scale[1] <= 20))

    def format_status(self, item: Priority) -> str:
        is_tied = item.status == "first" and len(self.answer.leaders) > 1
        return text.TIED if is_tied else text.STATUSES[item.status]

    def list_names(self, *statuses: str) -> list[str]:
        return [item.variable for item in self.answer.items if item.status in statuses]

    def build_headline(self) -> str:
        leaders = self.answer.leaders
        names = self.labels.join_phrase(leaders, MAX_NAMED_LEADERS)
        if len(leaders) > MAX_NAMED_LEADERS:
            return text.OPEN_HEADLINE(names=names)
        if contenders := [item.variable for item in self.answer.items if item.is_contender]:
            phrase = self.labels.join_phrase(contenders, MAX_NAMED_LEADERS)
            return text.CONTESTED_HEADLINE(names=names, contenders=phrase)
        if len(leaders) > 1:
            return text.TIED_HEADLINE(names=names)
        template = text.PLURAL_HEADLINE if names.is_plural else text.HEADLINE
        return template(names=names, topic=self.labels.topic)

    def describe_leader(self) -> str:
        """Empty if several items share the first rank."""
        first, *others = self.answer.items
        if len(self.answer.leaders) > 1:
            return ""
        sentence = text.LEADER(
            name=self.labels.join_phrase([first.variable]),
            average=self.format_average(first),
            top=numbers.format_exact(self.answer.scale[1]),
            figure=self.format_slope(first, is_spelled=True),
            subject=self.subject,
        )
        is_alone = all(item.status in ("unclear", "possible") for item in others)
        return join_sentences(sentence, text.ONLY_CLEAR * is_alone)

    def describe_exceptions(self) -> str:
        """Name the items that point the other way, and the findings that are not ratings."""
        rated = {item.variable for item in self.answer.items}
        findings = [effect.variable for effect in summary.select_findings(self.labels.model)]
        groups = (
            (text.OPPOSITE, self.list_names("opposite")),
            (text.UNRATED, [name for name in findings if name not in rated]),
        )
        return join_sentences(
            *(
                template(names=self.labels.join_phrase(names, 6))
                for template, names in groups
                if names
            )
        )

    def describe_method(self) -> str:
        comparative = text.COMPARATIVES[self.answer.direction]
        return text.METHOD(goal=text.GOAL(comparative=comparative, subject=self.subject))


def list_narrators(subject: FittedSubject) -> list[PriorityNarrator]:
    """Return one for each model of `subject` that has a list."""
    models = [subject.model] if isinstance(subject, ModelLabels) else subject.fitted_models
    return [
        PriorityNarrator(ModelLabels(model), model.priorities)
        for model in models
        if model.priorities and model.priorities.items
    ]


def is_on_summary(subject: FittedSubject) -> bool:
    """Page 1 belongs to any question that has a config key of its own."""
    return not any(QUESTIONS[name].config_key for name in list_answered_questions(subject))


def describe_answer(subject: FittedSubject) -> AnswerText:
    if not (narrators := list_narrators(subject)):
        return AnswerText(sentences=[describe_absence(subject)])
    if not is_on_summary(subject):
        return AnswerText()
    narrator = narrators[0]
    if isinstance(subject, SegmentNarrator):
        return AnswerText(
            headline=build_segments_headline(subject), method_notes=[narrator.describe_method()]
        )
    ranked = narrator.list_names("first", "ranked")
    order = text.ORDER(names=subject.join_phrase(ranked, 6)) * (
        len(ranked) > len(narrator.answer.leaders) == 1
    )
    return AnswerText(
        headline=narrator.build_headline(),
        lead=join_sentences(narrator.describe_leader(), headlines.build_lead(subject)),
        sentences=list(filter(None, [order, narrator.describe_exceptions()])),
        method_notes=[narrator.describe_method()],
        max_findings=0,
    )


def describe_absence(subject: FittedSubject) -> str:
    """Give the most frequent reason why no model of `subject` has a list."""
    labels = subject if isinstance(subject, ModelLabels) else subject.labels
    models = [subject.model] if isinstance(subject, ModelLabels) else subject.fitted_models
    reasons = Counter(model.priorities.reason for model in models if model.priorities)
    template = text.REASONS[reasons.most_common(1)[0][0] or "no_link"]
    return text.NO_LIST(reason=template(name=label_text.get_label(labels.outcome)))


def build_segments_headline(segmented: SegmentNarrator) -> str:
    """Name the items that lead most often, if they lead in over half of the segments."""
    counts = Counter(name for each in list_narrators(segmented) for name in each.answer.leaders)
    count, total, by = max(counts.values()), len(segmented.fitted_models), segmented.segment_label
    if 2 * count <= total:
        return text.SEGMENTS_OPEN_HEADLINE(by=by)
    names = sorted(name for name in counts if counts[name] == count)
    phrase = segmented.labels.join_phrase(names, MAX_NAMED_LEADERS)
    if len(names) > MAX_NAMED_LEADERS:
        return text.OPEN_HEADLINE(names=phrase)
    template = text.SOME_SEGMENTS if count < total else text.ALL_SEGMENTS
    share = template(count=numbers.spell_count(count), total=numbers.spell_count(total))
    return text.SEGMENTS_HEADLINE(
        name=phrase, share=text.BOTH_SEGMENTS if count == total == 2 else share, by=by
    )
