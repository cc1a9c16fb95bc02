"""The name, figures and sentence of one arm of an experiment."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from math import exp, expm1

from plainfit.narrative.effects.contrast_formatter import ContrastFormatter, format_rounded_share
from plainfit.narrative.formatting import labels as label_text
from plainfit.narrative.formatting import numbers
from plainfit.narrative.formatting.grammar import Phrase, capitalize_first
from plainfit.narrative.formatting.model_labels import ModelLabels
from plainfit.narrative.templates import experiment as text
from plainfit.narrative.templates import join_sentences, phrases
from plainfit.results.questions.experiment import Arm, Experiment
from plainfit.results.variable_effects import Contrast, Interval, Scale, VariableEffect
from plainfit.results.variables import Variable

_CODE_LEVEL = re.compile(r"-?[\d.]+|yes|no|true|false", re.IGNORECASE)
MIN_RELATIVE_LIFT = 1e-4  # an interval within this is not shown
MAX_SHORT_LEVEL_LENGTH = 2  # such a level, like a code, needs its variable's name


def format_mean_subject(labels: ModelLabels, effect: VariableEffect) -> Phrase:
    """An experiment compares means, even where the model fits a quantile."""
    if labels.quantile is None:
        return labels.format_subject(effect.outcome_levels)
    return Phrase(text.MEAN_SUBJECT(name=label_text.get_label_without_article(labels.outcome)))


@dataclass(frozen=True)
class ArmFormatter:
    """`arm` may be the control. `threshold` describes `matters`, or is empty."""

    labels: ModelLabels
    effect: VariableEffect
    arm: Arm
    threshold: str

    @property
    def experiment(self) -> Experiment:
        assert self.labels.model.experiment is not None
        return self.labels.model.experiment

    @property
    def variable(self) -> Variable:
        return self.labels.model.get_variable(self.effect.variable)

    @property
    def subject(self) -> Phrase:
        return format_mean_subject(self.labels, self.effect)

    @property
    def is_control(self) -> bool:
        return self.arm == self.experiment.control

    @cached_property
    def lift(self) -> ContrastFormatter | None:
        """The comparison with the control, or None if there is none."""
        if self.arm.estimate is None:
            return None
        contrasts = (*self.effect.levels, self.effect.step)
        contrast = next(each for each in contrasts if each and each.end == self.arm.level)
        return ContrastFormatter(self.labels, contrast, self.effect.scale)

    @cached_property
    def name(self) -> str:
        """The arm as the subject of a sentence."""
        variable, level = self.variable, self.variable.get_level(self.arm.level)
        quoted, label = label_text.quote_value(variable, level.name), label_text.get_label(variable)
        if level.label or label_text.is_name_hidden(variable, level):
            return quoted
        if label_text.is_presence_indicator(variable) and label_text.is_present(
            variable, level.name
        ):
            return label
        name = label_text.get_label_without_article(variable)
        if _CODE_LEVEL.fullmatch(level.name):
            return text.NAMED_NUMBER(name=name, level=level.name)
        if max(len(other.name) for other in variable.levels) <= MAX_SHORT_LEVEL_LENGTH:
            return text.NAMED_LEVEL(name=name, level=level.name)
        return quoted

    def format_heading(self) -> str:
        variable, level = self.variable, self.variable.get_level(self.arm.level)
        name = label_text.format_value(variable, level.name)
        if label_text.is_presence_indicator(variable) and not level.label:
            pair = phrases.WITH if label_text.is_present(variable, level.name) else phrases.WITHOUT
            name = pair[0](name=label_text.get_label(variable))
        elif not self.name.startswith("“"):
            name = self.name
        name = capitalize_first(name)
        return text.CONTROL_NAME(name=name) if self.is_control else name

    @property
    def is_small(self) -> bool:
        return self.variable.get_level(self.arm.level).is_small

    def format_size(self) -> str:
        labels, cluster = self.labels, self.experiment.cluster
        if self.is_small:
            return text.SMALL_SIZE(count=labels.model.min_group_size, nouns=labels.plural_noun)
        rows = labels.format_row_count(self.arm.rows)
        if not (cluster and self.arm.units):
            return rows
        units = (each for each in labels.model.added_variables if each.name == cluster)
        name = next(map(label_text.get_label_without_article, units), cluster)
        return text.SIZE_WITH_UNITS(rows=rows, count=f"{self.arm.units:,}", name=name)

    def format_result(self) -> str:
        """Return the adjusted mean, or the observed one if there is no comparison, or ""."""
        value = self.arm.mean if self.arm.adjusted_mean is None else self.arm.adjusted_mean
        if value is None:
            return ""
        outcome, scale = self.labels.outcome, self.effect.scale
        if exposure := self.labels.model.exposure:
            name = label_text.get_label_without_article(exposure)
            return text.PER_EXPOSURE(value=numbers.format_significant(value), name=name)
        if scale == "percent":
            return label_text.format_amount(outcome, exp(value))
        value *= 100 if scale == "chance" else 1
        arms = (replace(self, arm=arm).lift for arm in self.experiment.arms)
        lifts = [lift for lift in arms if lift]
        exponent = min(
            (lift.interval_exponent for lift in lifts),
            default=numbers.compute_rounding_exponent(value, 2 if scale == "chance" else 3),
        )
        rounded = numbers.round_to_exponent(value, exponent)
        if self.lift and self.lift.estimate_exponent == exponent:
            # The displayed results then differ by exactly the displayed lift.
            control = numbers.round_to_exponent(value - self.lift.values[0], exponent)
            rounded = control + self.lift.rounded_estimate
        if scale != "chance":
            brief = label_text.has_unit_in_label(outcome)
            return label_text.format_with_unit(
                outcome, numbers.format_decimal(rounded), False, brief
            )
        if value in (0, 100):
            return f"{value:.0f}%"
        return format_rounded_share(rounded, exponent)

    def describe_size_and_result(self) -> str:
        template = text.SIZE_AND_RESULT if (result := self.format_result()) else text.SIZE
        return template(size=self.format_size(), subject=self.subject, result=result)

    def describe_lift(self) -> str:
        arm, lift, outcome = self.arm, self.lift, label_text.get_phrase(self.labels.outcome)
        if lift is None:
            assert arm.withheld is not None
            nouns = self.labels.plural_noun
            return text.WITHHELD[arm.withheld](arm=self.name, outcome=outcome, nouns=nouns)
        fields = self.build_fields()
        if not lift.contrast.clear:
            template = text.EQUIVALENT if arm.decision == "no_effect" else text.UNCERTAIN
            return join_sentences(
                template(**fields, bounds=lift.format_signed_interval()),
                text.NO_GAIN(**fields) * (arm.decision == "no_gain"),
            )
        template = text.CAUSED_MULTIPLE if lift.is_multiple else text.CAUSED[lift.values[0] > 0]
        template = template if self.experiment.is_causal else text.ASSOCIATED
        caveat = text.TOO_SMALL if arm.decision == "too_small" else text.PROBABLY_TOO_SMALL
        return join_sentences(
            template(**fields, interval=lift.format_interval()),
            caveat(**fields) * arm.is_below_matters,
        )

    def describe_new_decision(self) -> str:
        previous, current = (
            text.VERDICTS.get(decision or "", "").lower()
            for decision in (self.arm.previous_decision, self.arm.decision)
        )
        template = text.CHANGED_VERDICT if previous else text.NEW_VERDICT
        return template(arm=self.name, previous=previous, verdict=current)

    def build_fields(self) -> dict[str, object]:
        assert self.lift is not None
        return {
            "arm": self.name,
            "subject": self.subject,
            "size": self.lift.format_magnitude(),
            "gap": self.lift.format_estimate(),
            "than": self.lift.connector,
            "threshold": self.threshold,
        }

    @cached_property
    def other_lift(self) -> ContrastFormatter | None:
        """The relative lift where `lift` is absolute, and the absolute one where it is relative."""
        arm, lift = self.arm, self.lift
        if lift is None:
            return None
        if lift.is_in_percent:
            contrast = lift.contrast
            if self.labels.model.exposure:
                values = (value or 0 for value in (arm.estimate, arm.ci_low, arm.ci_high))
                contrast = replace(contrast, difference=Interval.from_values(values))
            return ContrastFormatter(self.labels, contrast, "amount")
        if max(abs(arm.relative_low or 0), abs(arm.relative_high or 0)) < MIN_RELATIVE_LIFT:
            return None
        ratios = (1 + (value or 0) for value in (arm.relative, arm.relative_low, arm.relative_high))
        contrast = replace(lift.contrast, ratio=Interval.from_values(ratios))
        relative = ContrastFormatter(self.labels, contrast, "percent")
        return relative if relative.is_in_percent else None

    def describe_other_lift(self) -> str:
        if (lift := self.other_lift) is None:
            return ""
        template, exposure = text.ABSOLUTE, self.labels.model.exposure
        if lift.is_in_percent or exposure:
            template = text.RELATIVE if lift.is_in_percent else text.ABSOLUTE_RATE
        is_multiple = lift.is_multiple and lift.contrast.clear
        return template(
            figure=lift.format_signed(),
            interval=lift.format_interval()
            if is_multiple
            else text.BOUNDS(bounds=lift.format_signed_interval()),
            name=exposure and label_text.get_label_without_article(exposure),
        )

    def format_detectable(self) -> str:
        """Format the smallest detectable effect in the units of `lift`."""
        assert self.lift and self.arm.detectable and self.experiment.control
        contrast, size = self.lift.contrast, self.arm.detectable
        scale: Scale = self.effect.scale
        relative = 0.0
        if scale in ("percent", "rate"):
            baseline = self.experiment.control.adjusted_mean or size
            relative = expm1(min(size, 100)) if scale == "percent" else size / baseline
            size = abs(contrast.before) * relative
        detectable = Contrast(
            start=contrast.start,
            end=contrast.end,
            before=0,
            after=size,
            difference=Interval.from_values([size, 0, 2 * size]),
            ratio=contrast.ratio and Interval.from_values([1 + relative, 1, 1 + 2 * relative]),
            verdict="clear",
        )
        return ContrastFormatter(self.labels, detectable, scale).format_magnitude()
