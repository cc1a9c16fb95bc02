"""The sentences about one scenario of one model or segment."""

from dataclasses import dataclass, replace
from functools import cached_property

from plainfit.narrative.formatting import labels as label_text
from plainfit.narrative.formatting import numbers
from plainfit.narrative.formatting.grammar import Phrase, capitalize_first, join_items
from plainfit.narrative.formatting.model_labels import ModelLabels
from plainfit.narrative.questions import FittedSubject
from plainfit.narrative.questions.scenarios import descriptions, figures
from plainfit.narrative.templates import join_sentences
from plainfit.narrative.templates import scenarios as text
from plainfit.results.questions.scenarios import Scenario

MAX_HEADLINE_PHRASE_LENGTH = 60
MINOR_SHARE = 0.03  # of the cases outside the data, below which the variables are not listed
ROUGH_SHARE = 0.25  # of the cases outside the data, from which a figure is a rough guide
# The baseline is called poor if it differs from the observed mean by this many SDs and this share.
BASELINE_GAP_SDS, BASELINE_GAP_SHARE, MIN_BASELINE_ROWS = 0.5, 0.1, 20


@dataclass(frozen=True)
class ScenarioNarrator:
    labels: ModelLabels
    scenario: Scenario
    formatter: figures.ScenarioFormatter | None  # None if there is no figure

    @cached_property
    def total_formatter(self) -> figures.ScenarioFormatter | None:
        return figures.build_total_formatter(self.labels, self.scenario)

    @property
    def title(self) -> str:
        return capitalize_first(self.scenario.name.replace("_", " ").strip())

    @property
    def subject(self) -> Phrase:
        return self.labels.format_subject(self.scenario.outcome_levels)

    @property
    def nouns(self) -> str:
        """With `trials`, the counted cases are not the table's rows."""
        return "trials" if self.labels.model.trials else self.labels.plural_noun

    @property
    def is_rough(self) -> bool:
        return self.formatter is not None and self.scenario.share_outside >= ROUGH_SHARE

    def format_edits(self, with_averages: bool = False) -> str:
        get_variable = self.labels.model.get_variable
        edits = [
            descriptions.describe_edit(get_variable(edit.variable), edit, with_averages)
            for edit in self.scenario.edits
        ]
        return text.EDITS(edits=join_items(edits, limit=len(edits)))

    def format_brief_edits(self) -> str:
        """Return the edits, or the scenario's name if they are too long for a headline."""
        edits, scenario = self.format_edits(), self.scenario
        if len(edits) > MAX_HEADLINE_PHRASE_LENGTH:
            return text.NAMED_SCENARIO(name=self.title)
        is_uniform = not scenario.where and any(edit.kind == "set" for edit in scenario.edits)
        return text.EVERY_ROW(edits=edits, noun=self.labels.noun) if is_uniform else edits

    def format_rows(self, with_count: bool = True) -> str:
        rows = self.labels.format_row_count(self.scenario.rows)
        if not self.scenario.where:
            return text.ALL_ROWS(rows=rows)
        where = descriptions.describe_where(self.labels.model, self.scenario)
        if with_count and self.scenario.rows >= self.labels.model.min_group_size:
            return text.COUNTED_ROWS(rows=rows, where=where)
        return text.UNCOUNTED_ROWS(nouns=self.labels.plural_noun, where=where)

    def format_brief_rows(self) -> str:
        rows = self.format_rows(with_count=False)
        is_long = len(rows) > MAX_HEADLINE_PHRASE_LENGTH
        return text.SELECTED_ROWS(nouns=self.labels.plural_noun) if is_long else rows

    def describe_change(self, is_shared: bool = False) -> str:
        """`is_shared` omits the figures that differ between segments."""
        scenario, edits = self.scenario, self.format_edits(with_averages=not is_shared)
        if is_shared:
            rows = self.format_rows(with_count=False)
            template = text.DESCRIPTION_OF_ROWS if scenario.where else text.DESCRIPTION
            return template(edits=edits, rows=rows)
        return text.DESCRIPTION_OF_ROWS(edits=edits, rows=self.format_rows())

    def describe_changed_rows(self) -> str:
        """Explain why the average difference is smaller than that of a row that changes."""
        scenario, min_rows = self.scenario, self.labels.model.min_group_size
        if not self.formatter or scenario.rows - scenario.rows_changed < min_rows:
            return ""
        return text.SOME_CHANGED(changed=f"{scenario.rows_changed:,}", count=f"{scenario.rows:,}")

    def build_headline(self) -> str:
        assert self.formatter is not None
        scenario, estimate = self.scenario, self.formatter.format_estimate()
        if self.total_formatter and not scenario.outcome_levels:
            estimate = text.PER_ROW(estimate=estimate, noun=self.labels.noun)
        template = (text.CLEAR if scenario.is_clear else text.UNCERTAIN)[bool(scenario.where)]
        headline = template(
            edits=self.format_brief_edits(),
            rows=self.format_brief_rows(),
            subject=self.subject,
            estimate=estimate,
        )
        return text.BEYOND_DATA(headline=headline) if self.is_rough else headline

    def describe_result(self) -> str:
        if not (formatter := self.formatter):
            return self.describe_missing_figure()
        before, after = formatter.format_levels(is_compact=False)
        template = text.CLEAR_LEAD if self.scenario.is_clear else text.UNCERTAIN_LEAD
        sentence = template(
            rows=self.format_rows(),
            before=before,
            after=after,
            change=formatter.format_signed(),
            interval=formatter.format_bounds(with_unit=not self.scenario.is_clear),
        )
        if not (self.total_formatter and self.scenario.is_clear):
            return sentence
        total = text.TOTAL_LEAD(change=self.total_formatter.format_signed())
        if self.scenario.outcome_levels:
            template = text.EVENT_TOTAL_LEAD[formatter.values[0] > 0]
            total = template(count=self.total_formatter.format_magnitude(), nouns=self.nouns)
        return join_sentences(sentence, total)

    def describe_missing_figure(self) -> str:
        scenario, model = self.scenario, self.labels.model
        if scenario.withheld is None:
            return text.UNCHANGED(nouns=self.nouns)
        variable = model.get_variable(scenario.withheld_variable or self.labels.outcome.name)
        values = (edit.value for edit in scenario.edits if edit.variable == variable.name)
        is_level = scenario.withheld in ("unseen_level", "rare_level")
        return text.WITHHELD[scenario.withheld](
            nouns=self.nouns,
            name=label_text.get_label_without_article(variable)
            if is_level or scenario.withheld == "absorbed"
            else label_text.get_label(variable),
            value=descriptions.format_setting(variable, next(values, scenario.outcome_level or ""))
            if is_level
            else "",
            outcome=label_text.get_label(self.labels.outcome),
            group=join_items(map(label_text.get_label_without_article, model.panel)),
        )

    def describe_limits(self) -> str:
        """Say where a scenario that has a figure leaves the data, or return ""."""
        if not self.formatter:
            return ""
        scenario = self.scenario
        sentences = [
            template(
                share=self._format_share(share),
                nouns=self.nouns,
                name=self.labels.get_label(edit.variable),
            )
            for edit in scenario.edits
            for template, share in zip(
                text.OUTSIDE_RANGE, (edit.share_below, edit.share_above), strict=True
            )
            if share
        ]
        if share := scenario.share_unseen_combination:
            share_text = self._format_share(share)
            sentences.append(text.UNSEEN_COMBINATION(share=share_text, nouns=self.nouns))
        if 0 < scenario.share_outside < MINOR_SHARE:
            sentences = [text.FEW_OUTSIDE(nouns=self.nouns)]
        sentences.append(text.ROUGH_GUIDE * self.is_rough)
        if scenario.observed is not None and self._is_baseline_poor(scenario.observed):
            observed = self.formatter.format_level(scenario.observed)
            sentences.append(text.BASELINE_DIFFERS(nouns=self.nouns, observed=observed))
        return join_sentences(*sentences)

    def _is_baseline_poor(self, observed: float) -> bool:
        baseline, distribution = self.scenario.baseline or 0.0, self.labels.outcome.distribution
        is_amount = distribution is not None and not self.scenario.outcome_levels
        sd = distribution.sd if distribution and is_amount else (baseline * (1 - baseline)) ** 0.5
        limit = max(BASELINE_GAP_SDS * sd, BASELINE_GAP_SHARE * abs(baseline))
        return self.scenario.rows >= MIN_BASELINE_ROWS and abs(observed - baseline) > limit

    def _format_share(self, share: float) -> str:
        if share > 1 - 1e-9:
            return text.ALL
        is_small = share * self.scenario.rows < self.labels.model.min_group_size - 1e-6
        return text.FEW if is_small else numbers.format_share(share)


def list_narrators(subject: FittedSubject) -> list[list[ScenarioNarrator]]:
    """Return, for each scenario, its narrator in the model or in each fitted segment."""
    models = [subject.model] if isinstance(subject, ModelLabels) else subject.fitted_models
    columns = []
    for labels in (ModelLabels(model) for model in models if model.scenarios):
        formatters = [figures.build_formatter(labels, each) for each in labels.model.scenarios]
        exponent = figures.select_shared_exponent(list(filter(None, formatters)))
        columns.append(
            [
                ScenarioNarrator(labels, scenario, each and replace(each, max_exponent=exponent))
                for scenario, each in zip(labels.model.scenarios, formatters, strict=True)
            ]
        )
    return [list(narrators) for narrators in zip(*columns, strict=True)]
