"""Selects and fills the templates for one variable's effect."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from math import isclose

from plainfit.narrative.effects import conditions
from plainfit.narrative.effects.arm_formatter import ArmFormatter, format_mean_subject
from plainfit.narrative.effects.contrast_formatter import ContrastFormatter
from plainfit.narrative.formatting import labels as label_text
from plainfit.narrative.formatting import numbers
from plainfit.narrative.formatting.grammar import Phrase, join_items
from plainfit.narrative.formatting.model_labels import ModelLabels
from plainfit.narrative.templates import findings, join_sentences, phrases
from plainfit.narrative.templates.experiment import NO_ARMS
from plainfit.results.questions.experiment import Arm, Experiment
from plainfit.results.variable_effects import Contrast, VariableEffect
from plainfit.results.variables import Value, Variable

MAX_LEVELS_PER_SENTENCE = 4
MAX_QUOTED_BOUND_PERCENT = 1_000
MAX_OTHER_OUTCOMES = 2


@dataclass(frozen=True)
class EffectNarrator:
    """Its sentences stand under a heading that names the variable."""

    labels: ModelLabels
    effect: VariableEffect

    @cached_property
    def variable(self) -> Variable:
        return self.labels.model.get_variable(self.effect.variable)

    @property
    def moderator(self) -> Variable:
        return self.labels.model.get_variable(self.effect.moderator or "")

    @property
    def experiment(self) -> Experiment | None:
        """The experiment whose arm this variable is."""
        model = self.labels.model
        return model.experiment if model.is_arm(self.effect.variable) else None

    @cached_property
    def subject(self) -> Phrase:
        if self.experiment:
            return format_mean_subject(self.labels, self.effect)
        return self.labels.format_subject(self.effect.outcome_levels)

    @property
    def is_singled_out(self) -> bool:
        """The only variable that is not a control has its figure, whether or not it is clear.

        So have an experiment's arm, and the variable whose groups are decomposed.
        """
        model = self.labels.model
        by = model.decomposition and model.decomposition.by
        is_decomposed = bool(by and by.name == self.effect.variable)
        return len(model.variable_effects) == 1 or self.experiment is not None or is_decomposed

    def build_arm_formatter(self, arm: Arm) -> ArmFormatter:
        threshold = self._format_threshold() if self.labels.model.matters else ""
        return ArmFormatter(self.labels, self.effect, arm, threshold)

    def build_formatter(self, contrast: Contrast) -> ContrastFormatter:
        return ContrastFormatter(self.labels, contrast, self.effect.scale)

    def is_clear(self, contrast: Contrast) -> bool:
        return contrast.clear and self.effect.clear

    def add_title(self, text: str) -> str:
        """Prefix `text` with the variable's name, for use where there is no heading."""
        title = findings.TITLE(name=label_text.get_heading(self.variable))
        return findings.TITLED(title=title, text=text)

    def build_fields(self, contrast: Contrast, is_named: bool = False) -> dict[str, object]:
        """Return the fields that the templates for `contrast` share."""
        formatter, nouns = self.build_formatter(contrast), self.labels.plural_noun
        end, start = conditions.format_conditions(self.variable, contrast, nouns, is_named)
        scope = ""
        if contrast.given is not None:
            scope = findings.SCOPE_GIVEN(given=self.format_given(contrast))
        elif self.effect.moderation_clear:
            scope = findings.SCOPE_POOLED(pooling=self.labels.pooling_phrase)
        fields: dict[str, object] = {"end": end, "start": start, "scope": scope, "nouns": nouns}
        if self.effect.scale == "chance":
            fields["after"], fields["before"] = formatter.format_shares(
                self.is_singled_out and bool(self.effect.levels)
            )
            is_bound = str(fields["after"])[0].isalpha()  # as in `under 1%`
            fields["estimate"] = (
                fields["after"] if is_bound else phrases.ESTIMATED(share=fields["after"])
            )
            fields["of_end"], fields["of_start"] = conditions.format_populations(
                self.variable, contrast, nouns, self.labels.outcome
            )
            fields["outcome"] = label_text.get_phrase(self.labels.outcome)
            fields["level"] = self.labels.format_outcome_levels(self.effect.outcome_levels)
            fields["predicate"] = self.labels.format_predicate(self.effect.outcome_levels)
        return fields | {
            "subject": self.subject,
            "gap": formatter.format_estimate(),
            "than": formatter.connector,
        }

    def describe_contrast(self, contrast: Contrast) -> str:
        if self.experiment:
            return self.build_arm_formatter(self.experiment.get_arm(contrast.end)).describe_lift()
        if contrast.withheld:
            reason = self._explain_withheld(contrast.withheld)
            return findings.WITHHELD_CONTRAST(caption=self.format_caption(contrast), reason=reason)
        fields, formatter = self.build_fields(contrast), self.build_formatter(contrast)
        if contrast.clear:
            if self.effect.clear or self.is_singled_out:
                caveat = "" if self.effect.passes_holm_correction else findings.MULTIPLE_COMPARISONS
                return join_sentences(self._describe_estimate(fields, formatter), caveat)
            return self._describe_failed_joint_test()
        bounds = formatter.format_signed_interval()
        if contrast.verdict == "same" and (self.effect.is_equivalent or self.effect.levels):
            return findings.EQUIVALENT(**fields, bounds=bounds, threshold=self._format_threshold())
        if self.is_singled_out and not formatter.is_rounded_to_zero:
            return findings.UNCERTAIN_WITH_ESTIMATE(**fields, bounds=bounds)
        if self.effect.clear or self.is_singled_out:
            return findings.UNCERTAIN_CONTRAST(**fields, bounds=bounds)
        name, caption = label_text.get_label(self.variable), self.format_caption(contrast)
        if formatter.is_in_percent and formatter.values[2] > MAX_QUOTED_BOUND_PERCENT:
            return findings.TOO_UNCERTAIN(name=name)
        name = re.sub(r"^an? ", "", name)  # `differ by` takes no indefinite article
        return findings.UNCERTAIN(**fields, bounds=bounds, name=name, caption=caption)

    def _describe_estimate(self, fields: dict[str, object], formatter: ContrastFormatter) -> str:
        fields, verb = fields | {"interval": formatter.format_interval()}, self.labels.outcome.verb
        order = conditions.is_clause(self.variable, formatter.contrast) or not formatter.has_unit
        if self.effect.scale == "chance":
            template = findings.SHARE_WITH_PREDICATE if fields["predicate"] else findings.SHARE
            if not self.labels.is_self_describing(self.effect.outcome_levels):
                template = (findings.LEVEL_SHARE,) * 2
            gap = findings.SHARE_GAP(**fields, size=formatter.format_magnitude())
            return join_sentences(template[order](**fields), gap)
        # A verb would attribute a quantile's difference to the rows themselves.
        if verb and self.labels.quantile is None and not formatter.is_multiple:
            gap = formatter.format_estimate(after_verb=True)
            return findings.AMOUNT_WITH_VERB[order](**fields | {"gap": gap}, verb=verb)
        return findings.AMOUNT[order](**fields)

    def _describe_failed_joint_test(self) -> str:
        if any(contrast.withheld == "separated" for contrast in self.effect.levels):
            return findings.UNCERTAIN_MEASURABLE_GROUPS
        if self.effect.levels:
            return findings.UNCERTAIN_GROUPS(count=numbers.spell_count(len(self.variable.levels)))
        return findings.UNCERTAIN_PATTERN(topic=self.labels.topic)

    def describe_briefly(self) -> str:
        """Describe the main contrast, with every qualification that it needs to be read rightly."""
        effect = self.effect
        if self.experiment and effect.step:
            return self.describe_contrast(effect.step)
        if self.experiment:
            arms = self.experiment.arms
            return self.build_arm_formatter(arms[0]).describe_lift() if arms else NO_ARMS
        if effect.withheld:
            return findings.WITHHELD(reason=self._explain_withheld(effect.withheld))
        if (effect.levels or effect.other_outcomes) and not (
            effect.clear or effect.is_equivalent or self.is_singled_out
        ):
            return self._describe_failed_joint_test()
        sentences = [self.describe_contrast(effect.main_contrast)]
        if effect.clear:
            sentences += [self._describe_turn(), self._describe_moderation()]
        if effect.small:
            threshold = self.labels.model.matters and self._format_threshold()
            sentences.append(
                findings.BELOW_THRESHOLD(threshold=threshold) if threshold else findings.SMALL
            )
        if effect.between_groups:
            group = label_text.get_label_without_article(self.labels.model.panel[0])
            sentences.append(findings.BETWEEN_GROUPS(group=group))
        return join_sentences(*sentences)

    def _describe_turn(self) -> str:
        """A flat side is described only if it covers part of the usual range."""
        if (turn := self.effect.turning_point) is None:
            return findings.SEVERAL_TURNS * self.effect.has_several_turns
        value, distribution = self.format_value(turn.location), self.variable.summary_statistics
        if self.effect.has_clear_turning_point:
            subject = findings.THE_SHARE if self.effect.scale == "chance" else self.subject
            location = conditions.format_condition(
                self.variable, turn.location, self.labels.plural_noun, is_approximate=True
            )
            return findings.TURN[turn.peak](subject=subject, location=location)
        templates = (findings.FLAT_BELOW, findings.FLAT_ABOVE)
        if self.variable.is_date or conditions.is_time(self.variable):
            templates = (findings.FLAT_BEFORE, findings.FLAT_AFTER)
        is_inside = distribution.low < turn.location < distribution.high
        return templates[turn.left_contrast.clear](value=value) if is_inside else ""

    def list_quoted_moderated(self) -> list[Contrast]:
        """Return the moderated contrasts that qualify the main one: the highest and the lowest."""
        effect, main_contrast = self.effect, self.effect.main_contrast
        if not (effect.clear and (effect.moderation_clear or main_contrast.given is not None)):
            return []
        usable = sorted(
            (contrast for contrast in effect.moderated if not contrast.withheld),
            key=lambda contrast: -abs(contrast.difference.estimate),
        )
        by_value = sorted(usable, key=lambda contrast: contrast.difference.estimate)
        extremes = by_value[:1] + by_value[-1:]
        return [c for c in usable if c in extremes and c.given != main_contrast.given]

    def _describe_moderation(self) -> str:
        contrasts, main_contrast = self.list_quoted_moderated(), self.effect.main_contrast
        if not contrasts:
            return ""
        name = label_text.get_label(self.moderator)
        if not self.effect.moderation_clear:
            return findings.POSSIBLY_MODERATED(moderator=name)
        # After a turning point or another pair of levels, the gaps would have other endpoints.
        if (contrasts[0].start, contrasts[0].end) != (main_contrast.start, main_contrast.end):
            return findings.ALSO_MODERATED(moderator=name)
        gaps = (
            (findings.GAP_GIVEN if contrast.clear else findings.NO_GAP_GIVEN)(
                gap=self.build_formatter(contrast).format_estimate(),
                given=self.format_given(contrast, is_named=True),
            )
            for contrast in contrasts
        )
        return findings.MODERATED(moderator=name, gaps=join_items(gaps))

    def describe_fully(self, with_levels: bool = True) -> str:
        """Return all applicable sentences. Pass `with_levels=False` if a chart lists levels."""
        has_details = self.effect.clear and not self.experiment
        details = self._describe_details(with_levels) if has_details else ()
        return join_sentences(self.describe_briefly(), *details)

    def _describe_details(self, with_levels: bool) -> Iterator[str]:
        effect = self.effect
        yield self.describe_rate()
        if with_levels and not effect.moderation_clear:
            yield self._describe_levels()
        others = [
            findings.OTHER_OUTCOME(
                subject=self.labels.format_subject((level,)),
                gap=self.build_formatter(contrast).format_estimate(),
            )
            for level, contrast in effect.other_outcomes
            if contrast.clear and (level,) != effect.outcome_levels
        ]
        if len(others) > MAX_OTHER_OUTCOMES or effect.main_contrast is not effect.span:
            others = [findings.OTHER_OUTCOMES] * bool(others)
        yield from others
        yield self.describe_sign_flip() if effect.sign_flip else self._describe_unadjusted()

    def describe_rate(self) -> str:
        """Describe the contrast per step of a numeric variable, unless it is the main contrast."""
        effect, step = self.effect, self.effect.step
        if self.variable.levels or step is None or step.given is not None:
            return ""
        if effect.local_steps and effect.curvature_clear:
            gaps = (
                (findings.GAP_FROM if contrast.clear else findings.NO_GAP_FROM)(
                    gap=self.build_formatter(contrast).format_signed(),
                    value=self.format_value(contrast.start),
                )
                for contrast in effect.local_steps
            )
            return findings.CURVE(per=self._format_per_step(), gaps=join_items(gaps))
        formatter = self.build_formatter(step)
        if not step.clear or self.is_one_step(effect.main_contrast):
            return ""
        is_constant = effect.scale != "chance" and not effect.local_steps
        template = findings.POOLED_RATE if effect.moderation_clear else findings.RATE
        return (template if is_constant else findings.CENTRAL_RATE)(
            pooling=self.labels.pooling_phrase,
            scope=self.build_fields(step)["scope"],
            gap=formatter.format_estimate(),
            per=self._format_per_step(),
            interval=formatter.format_interval(),
        )

    def _describe_levels(self) -> str:
        contrasts = sorted(
            (c for c in self.effect.levels if c.clear and c != self.effect.main_contrast),
            key=lambda contrast: -abs(contrast.difference.estimate),
        )[:MAX_LEVELS_PER_SENTENCE]
        if not contrasts:
            return ""
        gaps = (
            findings.GAP_FOR_LEVEL(
                gap=self.build_formatter(contrast).format_estimate(),
                level=label_text.quote_value(self.variable, contrast.end),
                interval=self.build_formatter(contrast).format_interval(),
            )
            for contrast in contrasts
        )
        reference = label_text.quote_value(self.variable, contrasts[0].start)
        return findings.LEVELS(reference=reference, subject=self.subject, gaps=join_items(gaps))

    def _describe_unadjusted(self) -> str:
        contrast, model = self.effect.unadjusted, self.labels.model
        if len(self.variable.levels) != 2:
            return ""
        if contrast is None:
            is_classical = model.errors.kind == self.effect.main_contrast.errors == "classical"
            is_adjusted = model.weights or model.panel or model.errors.time or model.variables[1:]
            is_t_test = self.effect.scale == "amount" and is_classical and not is_adjusted
            return findings.T_TEST * is_t_test
        if not contrast.clear:
            return findings.UNADJUSTED_UNCERTAIN
        return findings.UNADJUSTED(size=self.build_formatter(contrast).format_magnitude())

    def describe_sign_flip(self) -> str:
        """Only the unadjusted direction is given: with a nonlinear link, its size is unknown."""
        sign_flip = self.effect.sign_flip
        assert sign_flip is not None
        control = Phrase(findings.OTHER_FACTORS, True)
        if sign_flip.confounder:
            control = self.labels.join_phrase([sign_flip.confounder])
        contrast = sign_flip.adjusted if self.variable.levels else self.effect.main_contrast
        direction = findings.DIRECTIONS[sign_flip.unadjusted.direction > 0]
        return findings.SIGN_FLIP(
            **self.build_fields(contrast), raw_direction=direction, control=control
        )

    def format_key_figure(self, contrast: Contrast | None = None) -> tuple[str, str]:
        """Return `contrast`, by default the main one, as a number or a keyword, and a caption."""
        if self.effect.withheld or (contrast := contrast or self.effect.main_contrast).withheld:
            return findings.NO_FIGURE, ""
        if self.is_clear(contrast) or self.is_singled_out:
            return self.build_formatter(contrast).format_signed(), self.format_caption(contrast)
        return findings.ABOUT_THE_SAME if self.effect.is_equivalent else findings.NOT_CLEAR, ""

    def format_caption(self, contrast: Contrast, as_rate: bool = False) -> str:
        """Name the two sides of `contrast`. With `as_rate`, one step of a line is `per 10 kg`."""
        caption = conditions.format_caption(self.variable, contrast)
        if as_rate and not self.effect.local_steps and self.is_one_step(contrast):
            caption = self._format_per_step()
        if contrast.given is not None:
            caption = phrases.CAPTION_WITH_MODERATOR(
                caption=caption,
                moderator=label_text.get_label(self.moderator),
                value=label_text.format_value(self.moderator, contrast.given),
            )
        if self.effect.other_outcomes:
            level = label_text.format_value(self.labels.outcome, self.effect.outcome_levels[0])
            caption = phrases.CAPTION_WITH_OUTCOME(
                caption=caption, outcome=label_text.get_label(self.labels.outcome), level=level
            )
        return caption

    def format_value(self, value: Value) -> str:
        return label_text.format_value(self.variable, value)

    def is_one_step(self, contrast: Contrast) -> bool:
        if isinstance(contrast.start, str) or isinstance(contrast.end, str):
            return False
        size = contrast.start / 10 if self.effect.proportional else self.variable.step
        return isclose(contrast.end - contrast.start, size or 0, rel_tol=1e-6)

    def _format_per_step(self) -> str:
        size = None if self.effect.proportional else self.variable.step
        return label_text.format_per_step(self.variable, size)

    def format_given(self, contrast: Contrast, is_named: bool = False) -> str:
        assert contrast.given is not None
        nouns = self.labels.plural_noun
        return conditions.format_condition(self.moderator, contrast.given, nouns, is_named)

    def _format_threshold(self) -> str:
        """Describe `matters`, the configured minimum relevant difference."""
        threshold = self.labels.model.matters
        assert threshold is not None
        size = numbers.format_exact(threshold.size)
        if threshold.kind == "percent":
            size += "%"
        elif self.effect.scale == "chance":
            is_in_points = threshold.kind == "points" or threshold.size >= 1
            size = numbers.format_points(
                size if is_in_points else numbers.format_exact(100 * threshold.size)
            )
        else:
            if self.labels.family.max_mean == 1 and (
                threshold.kind == "points" or threshold.size >= 1
            ):
                size = numbers.format_exact(threshold.size / 100)
            size = label_text.format_with_unit(self.labels.outcome, size, is_difference=True)
        return phrases.RELEVANCE_THRESHOLD(size=size)

    def _explain_withheld(self, reason: str) -> str:
        groups = map(label_text.get_label_without_article, self.labels.model.panel)
        return findings.WITHHELD_REASONS[reason](
            name=label_text.get_phrase(self.variable),
            group=join_items(groups, conjunction="or"),
            nouns=self.labels.plural_noun,
        )
