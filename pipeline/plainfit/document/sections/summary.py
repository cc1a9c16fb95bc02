"""A model's one-page summary: page 1, or the start of its chapter in a report of several."""

from collections.abc import Sequence
from dataclasses import replace

from plainfit.document.page_fitting import can_fit_summary
from plainfit.document.questions import list_presenters
from plainfit.document.sections.segments import MIN_SUMMARY_ROWS, build_comparison_table
from plainfit.document.tables import Bar, Cell, Row, Table, compute_domain
from plainfit.document.tree import Block, Callout, Panel, PanelGrid, Paragraph, RunStatus, Summary
from plainfit.narrative import drift, overview, summary, summary_answers
from plainfit.narrative.adjustments import describe_adjustments
from plainfit.narrative.effects.effect_narrator import EffectNarrator
from plainfit.narrative.formatting import numbers
from plainfit.narrative.formatting.emphasis import mark_soft
from plainfit.narrative.formatting.grammar import format_date, join_items
from plainfit.narrative.formatting.model_labels import ModelLabels
from plainfit.narrative.questions import describe_answers
from plainfit.narrative.segments import MAX_SUMMARY_VARIABLES, SegmentNarrator
from plainfit.narrative.templates import join_sentences, phrases
from plainfit.narrative.templates import summary as text
from plainfit.results.models import Model
from plainfit.results.run import Results
from plainfit.results.variable_effects import Contrast, VariableEffect

FINDING_COLUMN_WIDTHS = (100, 48, 26)
MAX_HEADER_SUBJECT_LENGTH = 26


def build_summary_page(
    results: Results,
    subject: overview.Subject,
    anchor: str,
    label: str,
    paper: str,
    is_first: bool,
    models_table: Table | None = None,
) -> Summary:
    """Include as many findings as fit on one page of `paper`.

    The first page has the analyst's notes and the whole run's status. It has `models_table` too,
    unless that would displace a finding.
    """
    model, headline = overview.get_model_record(subject), overview.build_subject_headline(subject)
    models = tuple(other for other in results.models if is_first or other.name == model.name)
    status = _build_run_status(models)
    if isinstance(subject, Model):
        lead, cause = describe_failure(results, subject), Callout("failure", subject.error or "")
        facts = [format_date(results.created)]
        return Summary(anchor, label, headline, lead, [cause], facts, status, is_failed=True)
    facts = [summary.describe_rows_used(model)] if isinstance(subject, ModelLabels) else []
    facts.append(_describe_data_date(results, model))
    facts += [text.FIRST_RUN] * (drift.build_change_tile(results, model) is None)
    page = Summary(anchor, label, headline, overview.build_subject_lead(subject), [], facts, status)
    caution = overview.build_subject_caution(subject)
    callouts = [Callout("caution", caution[1], text.CAUTION_LABEL, caution[0])] if caution else []
    failed = [other for other in models if other.status == "failed" and other.name != model.name]
    if titles := dict.fromkeys(map(overview.get_model_title, failed)):
        callouts.insert(0, Callout("failure", text.MODELS_FAILED(names=join_items(titles))))
    answer_text, max_findings = describe_answers(subject), overview.get_max_findings(subject)
    for size in range(summary.MAX_FINDINGS, 0, -1):
        answers = [
            b
            for each in list_presenters(subject).values()
            for b in each.build_summary_blocks(subject, size)
        ]
        if isinstance(subject, ModelLabels):
            blocks, notes = _build_model_blocks(results, subject, min(size, max_findings))
        else:
            blocks, notes = _build_segment_blocks(results, subject, size * bool(max_findings))
        note = join_sentences(*answer_text.method_notes, *notes, overview.get_disclaimer(subject))
        blocks = [*answers, *blocks, *callouts, Paragraph(note, "note")]
        candidate = replace(page, blocks=blocks, answer_block_count=len(answers))
        candidate = _add_analyst_notes(candidate, results) if is_first else candidate
        if can_fit_summary(candidate, paper):
            break
    if models_table:
        count = numbers.spell_count(len({other.name for other in results.models}))
        introduction = Paragraph(text.MODELS_INTRODUCTION(title=label, count=count), "introduction")
        *blocks, last = candidate.blocks
        extended = replace(candidate, blocks=[*blocks, introduction, models_table, last])
        return extended if can_fit_summary(extended, paper) else candidate
    return candidate


def _add_analyst_notes(page: Summary, results: Results) -> Summary:
    """The analyst's headline does not hide the computed one, which follows each night's data."""
    callouts = [Callout("note", note, label) for label, note in overview.list_notes(results)]
    page = replace(page, blocks=[*callouts, *page.blocks])
    if headline := results.notes.headline:
        lead = join_sentences(text.SENTENCE(text=page.title), page.lead)
        return replace(page, title=headline, lead=lead)
    return page


def _build_run_status(models: tuple[Model, ...]) -> RunStatus:
    needs_attention = any(
        model.status == "failed" or summary.list_cautions(model) for model in models
    )
    # Passed checks say nothing of the accuracy, which `no cautions` would seem to vouch for.
    status = overview.describe_run_status(models) if needs_attention else text.RUN_WITHOUT_CAUTIONS
    return RunStatus(status, needs_attention)


def describe_failure(results: Results, model: Model) -> str:
    last_success = drift.find_last_successful_run(results, model)
    return (
        text.FAILURE_AFTER_SUCCESS(date=format_date(last_success)) if last_success else text.FAILURE
    )


def _describe_data_date(results: Results, model: Model) -> str:
    latest = next(dataset.latest for dataset in results.datasets if dataset.name == model.dataset)
    if latest and latest.date() != results.created.date():
        return text.DATA_AS_OF(latest=format_date(latest), date=format_date(results.created))
    return text.DATA_READ(date=format_date(results.created))


def _build_model_blocks(
    results: Results, labels: ModelLabels, max_rows: int
) -> tuple[list[Block], list[str]]:
    """Return the blocks and the notes on method. With no `max_rows`, only changes are reported."""
    if not max_rows:
        panels = _build_change_panels(results, labels.model, text.CHANGE_QUESTION)
        return [PanelGrid(1, panels, "answers")] * bool(panels), [describe_adjustments(labels)]
    effects = summary.select_displayed_effects(labels.model, max_rows)
    findings = [effect for effect in effects if effect.passes_holm_correction]
    answers = {
        text.ACCURACY_QUESTION: summary_answers.build_accuracy_answer(labels),
        text.ROBUSTNESS_QUESTION: summary_answers.build_robustness_answer(labels, findings),
    }
    panels = [
        _build_answer_panel(question, answer) for question, answer in answers.items() if answer
    ]
    panels += _build_change_panels(results, labels.model, text.CHANGE_QUESTION)
    other_variables = summary.describe_other_variables(labels, effects)
    return [
        *([_build_findings_table(labels, effects)] if effects else []),
        *([Paragraph(other_variables, "explanation")] if other_variables else []),
        PanelGrid(max(len(panels), 2), panels, "answers"),
    ], list(summary.list_method_notes(labels, effects))


def _build_findings_table(labels: ModelLabels, effects: Sequence[VariableEffect]) -> Table:
    statements = [
        (narrator, contrast, sentence)
        for narrator in (EffectNarrator(labels, effect) for effect in effects)
        for contrast, sentence in summary.list_statements(narrator)
    ]
    domain = compute_domain(
        value
        for narrator, contrast, _ in statements
        if contrast
        for value in narrator.build_formatter(contrast).values
    )
    rows = [
        _build_finding_row(
            *statement, domain, is_first=statement[0] is not statements[i - 1][0] or not i
        )
        for i, statement in enumerate(statements)
    ]
    subjects = {narrator.subject for narrator, _, _ in statements}
    is_short = len(subjects) == 1 and len(min(subjects)) <= MAX_HEADER_SUBJECT_LENGTH
    title = (
        text.FINDINGS_TITLE
        if any(e.clear or e.is_equivalent for e in effects)
        else text.UNCERTAIN_TITLE
    )
    note = join_sentences(
        summary.describe_controls(labels), summary.describe_order(labels.model, effects)
    )
    legend = text.FIGURES_LEGEND(confidence=numbers.format_exact(100 * labels.model.confidence))
    figures_title = (
        text.FIGURES_TITLE(subject=min(subjects)) if is_short else text.SHORT_FIGURES_TITLE
    )
    header = [
        Cell(title, notes=[note]),
        Cell(
            figures_title,
            notes=[legend] if any(row.cells[1].bar for row in rows) else [],
            column_span=2,
        ),
    ]
    return Table("findings", FINDING_COLUMN_WIDTHS, header, rows)


def _build_finding_row(
    narrator: EffectNarrator,
    contrast: Contrast | None,
    sentence: str,
    domain: tuple[float, float],
    is_first: bool,
) -> Row:
    """`is_first` is false for the further rows of one variable."""
    variable, name = narrator.variable, narrator.labels.get_heading(narrator.variable.name)
    notes = [sentence]
    if variable.has_configured_step and narrator.effect.clear:
        notes += filter(None, [narrator.describe_rate() and mark_soft(narrator.describe_rate())])
    if variable.note and is_first:
        notes.append(text.LABELLED(label=mark_soft(text.NOTE_LABEL), text=variable.note))
    figure, caption = narrator.format_key_figure(contrast)
    finding = Cell(name if is_first else "", "finding", notes=notes)
    # The widest of several uncertain gaps would look clearer than it is.
    if contrast is None or (
        not caption and (contrast.clear or narrator.effect.levels or narrator.effect.other_outcomes)
    ):
        return Row([finding, Cell(), Cell(figure, "verdict", "muted")])
    formatter, is_clear = narrator.build_formatter(contrast), narrator.is_clear(contrast)
    bar = Bar(
        *formatter.values,
        domain=domain,
        role="finding",
        tone="normal" if is_clear else "muted",
        name=phrases.NAMED_CAPTION(name=name, caption=narrator.format_caption(contrast)),
        value_label=figure,
    )
    return Row(
        [
            finding,
            Cell(narrator.format_caption(contrast), "bar_caption", bar=bar),
            Cell(figure, "key_figure" if caption else "verdict", "normal" if is_clear else "muted"),
        ]
    )


def _build_answer_panel(question: str, answer: summary_answers.Answer) -> Panel:
    domain = compute_domain(value for _, value, _ in answer.bars)
    bars = [
        Bar(
            value,
            domain=domain,
            role="score",
            tone="muted" if index else "strong",
            name=name,
            value_label=value_label,
        )
        for index, (name, value, value_label) in enumerate(answer.bars)
    ]
    return Panel(
        question,
        key_figure=answer.answer,
        paragraphs=[answer.text],
        bars=bars,
        role="normal" if answer.is_favorable else "muted",
    )


def _build_change_panels(results: Results, model: Model, title: str) -> list[Panel]:
    """A first run has none."""
    if (change := drift.build_change_tile(results, model)) is None:
        return []
    panel = Panel(title, key_figure=change.answer, paragraphs=[change.text], role="muted")
    return [replace(panel, role="alert") if change.notable else panel]


def _build_segment_blocks(
    results: Results, segmented: SegmentNarrator, size: int
) -> tuple[list[Block], list[str]]:
    """Return the blocks and the notes on method. `size` scales the number of listed segments."""
    comparisons = segmented.comparisons[: MAX_SUMMARY_VARIABLES * bool(size)]
    blocks: list[Block] = [
        Paragraph(each, "explanation") for each in segmented.list_sentences() if size
    ]
    max_rows = MIN_SUMMARY_ROWS * size
    notes = [summary.describe_controls(segmented.labels)] * bool(size)
    if comparisons:
        blocks.append(build_comparison_table(segmented, comparisons, max_rows))
        confidence = numbers.format_exact(100 * segmented.labels.model.confidence)
        notes.append(text.SEGMENTS_LEGEND(confidence=confidence))
        notes.append(
            text.SEGMENTS_OMITTED(count=f"{len(segmented.fitted_models):,}")
            * (len(segmented.fitted_models) > max_rows)
        )
    if failed := [model.segment for model in segmented.models if model.status == "failed"]:
        failed_names = join_items(map(segmented.format_qualified_name, failed))
        blocks.append(Callout("failure", text.SEGMENTS_FAILED(names=failed_names)))
    changes = (
        (model, drift.build_change_tile(results, model)) for model in segmented.fitted_models
    )
    model, title = segmented.fitted_models[0], text.CHANGE_QUESTION
    if changed := [model for model, change in changes if change and change.notable]:
        model = changed[0]
        title = text.SEGMENT_CHANGE_QUESTION(segment=segmented.format_qualified_name(model.segment))
    if panels := _build_change_panels(results, model, title):
        blocks.append(PanelGrid(1, panels, "answers"))
    return blocks, [*notes, *segmented.list_adjustments()]
