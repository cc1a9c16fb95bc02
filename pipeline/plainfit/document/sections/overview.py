"""The table that compares the models of a report: on page 1 if it fits, or else right after it."""

from collections.abc import Mapping

from plainfit.document.sections.model_comparison import build_effect_table, group_by_outcome
from plainfit.document.sections.summary import describe_failure
from plainfit.document.tables import Cell, Row, Table
from plainfit.document.tree import Section
from plainfit.narrative import drift, overview, summary, summary_answers
from plainfit.narrative.formatting.model_labels import ModelLabels
from plainfit.narrative.segments import SegmentNarrator
from plainfit.narrative.templates import summary as text
from plainfit.results.models import Model
from plainfit.results.run import Results

MAX_COMPARED_MODELS = 4


def build_models_table(results: Results, subjects: Mapping[str, overview.Subject]) -> Table:
    """`subjects` is keyed by anchor. A few models of one outcome compare their figures."""
    groups = group_by_outcome(results)
    changes = (drift.build_change_tile(results, model) for model in results.models[1:])
    has_warnings = any(change and change.notable for change in changes) or any(
        map(summary.list_cautions, results.models[1:])
    )
    if groups and len(groups[0]) == len(subjects) <= MAX_COMPARED_MODELS and not has_warnings:
        return build_effect_table(groups[0], list(subjects))
    rows = [_build_row(results, subject, anchor) for anchor, subject in subjects.items()]
    return Table("prose", [42, 102, 30], list(map(Cell, text.MODEL_COLUMNS)), rows)


def build_models_section(table: Table) -> Section:
    return Section("models", text.MODELS_LABEL, text.MODELS_TITLE, "", [table])


def _build_row(results: Results, subject: overview.Subject, anchor: str) -> Row:
    model, headline = overview.get_model_record(subject), overview.build_subject_headline(subject)
    name = Cell(overview.get_model_title(model), tone="strong", link=anchor)
    if isinstance(subject, Model):
        notes = [describe_failure(results, model), model.error or ""]
        return Row([name, Cell(headline, tone="caution", notes=notes, column_span=2)], "caution")
    models = subject.fitted_models if isinstance(subject, SegmentNarrator) else [model]
    changes = (drift.build_change_tile(results, record) for record in models)
    notes = [text.SINCE_LAST_RUN(text=each.text) for each in changes if each and each.notable][:1]
    if caution := overview.build_subject_caution(subject):
        notes.append(text.BRIEF_CAUTION(title=caution[0]))
    rating = "–"
    if isinstance(subject, ModelLabels):
        rating = summary_answers.build_accuracy_answer(subject).answer
        if names := [effect.variable for effect in summary.select_findings(model)]:
            notes.insert(0, text.LINKED(names=subject.join_phrase(names, 6)))
    return Row([name, Cell(text.SENTENCE(text=headline), notes=notes), Cell(rating)])
