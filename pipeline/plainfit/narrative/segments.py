"""Text that compares effects across the segments of a model."""

from collections import Counter
from dataclasses import dataclass, replace

from plainfit.narrative import headlines, summary
from plainfit.narrative.adjustments import describe_adjustments
from plainfit.narrative.effects.contrast_formatter import ContrastFormatter
from plainfit.narrative.effects.effect_narrator import EffectNarrator
from plainfit.narrative.formatting import labels as label_text
from plainfit.narrative.formatting import numbers
from plainfit.narrative.formatting.grammar import Phrase, join_items, spell_quantity
from plainfit.narrative.formatting.model_labels import ModelLabels
from plainfit.narrative.templates import Template, findings, join_sentences
from plainfit.narrative.templates import summary as text
from plainfit.results.models import Model
from plainfit.results.run import HeterogeneityTest, SegmentComparison
from plainfit.results.variable_effects import Contrast, Scale, VariableEffect
from plainfit.results.variables import Variable

MAX_SUMMARY_VARIABLES = 3
MAX_ADJUSTMENT_NOTES = 3


@dataclass(frozen=True)
class SegmentNarrator:
    """Describes the segments of one model, at least one of which was fitted."""

    models: tuple[Model, ...]
    record: SegmentComparison

    @property
    def fitted_models(self) -> list[Model]:
        return [model for model in self.models if model.status == "ok"]

    @property
    def labels(self) -> ModelLabels:
        return ModelLabels(self.fitted_models[0])

    @property
    def segment_variable(self) -> Variable:
        assert self.models[0].by is not None
        return self.models[0].by

    @property
    def segment_label(self) -> str:
        return label_text.get_label_without_article(self.segment_variable)

    @property
    def comparisons(self) -> list[HeterogeneityTest]:
        """Those that differ by segment, then those with a clear average, each by importance."""
        shares = Counter[str]()
        for model in self.fitted_models:
            shares.update({entry.variable: round(1e9 * entry.share) for entry in model.ranking})
        return sorted(
            self.record.heterogeneity_tests,
            key=lambda each: (not each.differs, not each.is_finding, -shares[each.variable]),
        )

    def format_name(self, segment: str | None) -> str:
        return label_text.format_value(self.segment_variable, segment or "")

    def format_qualified_name(self, segment: str | None) -> str:
        """Prefix a numeric segment name with the variable label, for use outside a heading."""
        name = label_text.quote_value(self.segment_variable, segment or "")
        return name if any(map(str.isalpha, name)) else f"{self.segment_label} {name}"

    def build_narrator(self, comparison: HeterogeneityTest) -> EffectNarrator:
        segment = next(iter(comparison.contrasts))
        model = next(model for model in self.models if model.segment == segment)
        scale: Scale = "chance" if comparison.scale == "chance" else "amount"
        source = model.get_variable_effect(comparison.variable)
        effect = VariableEffect(
            variable=comparison.variable,
            shape="",
            scale="percent" if comparison.by_ratio else scale,
            proportional=comparison.proportional,
            local_steps=source.local_steps if source else (),
            outcome_levels=comparison.outcome_levels,
        )
        return EffectNarrator(ModelLabels(model), effect)

    def build_formatter(
        self, comparison: HeterogeneityTest, contrast: Contrast
    ) -> ContrastFormatter:
        return self.build_narrator(comparison).build_formatter(contrast)

    def describe_measure(self, comparison: HeterogeneityTest) -> dict[str, str]:
        """Return the `subject` whose contrasts `comparison` holds, and their `caption`."""
        narrator = self.build_narrator(comparison)
        subject: str = narrator.subject
        if self._is_odds_scale(comparison):
            subject = Phrase(
                text.SEGMENT_ODDS(
                    name=label_text.get_label_without_article(narrator.labels.outcome)
                ),
                True,
            )
        caption = narrator.format_caption(next(iter(comparison.contrasts.values())), as_rate=True)
        return {"subject": subject, "caption": caption}

    @staticmethod
    def _is_odds_scale(comparison: HeterogeneityTest) -> bool:
        return comparison.by_ratio and comparison.scale == "chance"

    def build_headline(self) -> str:
        topic, by = self.labels.topic, self.segment_label
        if not self.comparisons:
            return text.SEGMENTS_NOT_COMPARED(topic=topic, by=by)
        first = self.comparisons[0]
        if first.differs:
            name = self.build_narrator(first).labels.get_label(first.variable)
            return text.SEGMENTS_DIFFER(topic=topic, name=name, by=by)
        if first.is_finding and first.average:
            narrator = self.build_narrator(first)
            trend = headlines.describe_trend(narrator, first.average)
            # One step of a curve does not give its direction over the whole range.
            has_no_trend = narrator.variable.levels or narrator.effect.local_steps
            if has_no_trend and not self._is_odds_scale(first):
                trend = findings.HEADLINE_AMOUNT(**narrator.build_fields(first.average))
            return text.SEGMENTS_ALIKE(trend=trend, by=by)
        return text.SEGMENTS_UNCERTAIN(topic=topic, by=by)

    def build_lead(self) -> str:
        rows = self.labels.format_row_count(sum(model.rows_used for model in self.fitted_models))
        count = spell_quantity(len(self.fitted_models))
        return text.SEGMENTS_LEAD(by=self.segment_label, count=count, rows=rows)

    def list_sentences(self) -> list[str]:
        """Return the summary's findings, then sentences that name the other variables."""
        displayed = [each for each in self.comparisons[:MAX_SUMMARY_VARIABLES] if each.is_finding]
        names: dict[Template, list[str]] = {}
        for each in self.comparisons[len(displayed) :]:
            template = text.ALSO_CLEAR if each.is_finding else text.SEGMENT_GAPS_UNCERTAIN
            names.setdefault(text.OTHER_DIFFERING if each.differs else template, []).append(
                each.variable
            )
        return [*map(self._describe_comparison, displayed)] + [
            template(by=self.segment_label, names=self.labels.join_phrase(group, 6))
            for template, group in names.items()
        ]

    def _describe_comparison(self, comparison: HeterogeneityTest) -> str:
        narrator = self.build_narrator(comparison)
        fields = self.describe_measure(comparison) | {"by": self.segment_label}
        if comparison.differs:
            formatters = {
                self.format_qualified_name(segment): narrator.build_formatter(contrast)
                for segment, contrast in comparison.contrasts.items()
            }
            uncertain_names = []
            for key, select in (("low", min), ("high", max)):
                name = select(formatters, key=lambda name: formatters[name].values[0])
                fields |= {key: formatters[name].format_signed(), f"{key}_name": name}
                uncertain_names += [name] * (not formatters[name].contrast.clear)
            caveat = text.SEGMENT_GAPS_CHANCE(names=join_items(uncertain_names))
            return narrator.add_title(
                join_sentences(text.SEGMENT_GAPS_DIFFER(**fields), caveat * bool(uncertain_names))
            )
        assert comparison.average is not None
        fields["sides"] = fields["caption"]
        if narrator.effect.local_steps or not narrator.is_one_step(comparison.average):
            fields["sides"] = text.SEGMENT_SIDES(**narrator.build_fields(comparison.average))
        formatter = narrator.build_formatter(comparison.average)
        fields |= {"gap": formatter.format_estimate(), "interval": formatter.format_interval()}
        return narrator.add_title(
            text.SEGMENT_GAPS_ALIKE(**fields, pooling=narrator.labels.pooling_phrase)
        )

    def list_adjustments(self) -> list[str]:
        """Return the distinct adjustment notes of the fitted segments."""
        counts = Counter(describe_adjustments(ModelLabels(model)) for model in self.fitted_models)
        return [
            note
            if count == len(self.fitted_models)
            else text.SOME_SEGMENTS(text=note, count=numbers.spell_count(count))
            for note, count in counts.most_common(MAX_ADJUSTMENT_NOTES)
            if note
        ]

    def build_caution(self) -> tuple[str, str] | None:
        """Select the caution that affects the most rows, so that a small segment cannot mask it."""
        models_by_code: dict[str, list[Model]] = {}
        for model in self.fitted_models:
            for check in summary.list_cautions(model):
                models_by_code.setdefault(check.code, []).append(model)
        if not models_by_code:
            return None
        code = max(models_by_code, key=lambda code: sum(m.rows_used for m in models_by_code[code]))
        model, *others = sorted(models_by_code[code], key=lambda model: -model.rows_used)
        checks = tuple(check for check in model.checks if check.code == code)
        caution = summary.build_caution(ModelLabels(replace(model, checks=checks)))
        assert caution is not None
        return (
            text.SEGMENT_WARNING(
                segment=self.format_qualified_name(model.segment), warning=caution[0]
            ),
            join_sentences(
                caution[1], text.OTHER_SEGMENTS(count=spell_quantity(len(others))) * bool(others)
            ),
        )
