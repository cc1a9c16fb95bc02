"""Plain-text overview of a run, for the multi-model summary page, the terminal and messages."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby

from plainfit.narrative import headlines, summary
from plainfit.narrative.adjustments import describe_adjustments
from plainfit.narrative.effects.effect_narrator import EffectNarrator
from plainfit.narrative.formatting import labels as label_text
from plainfit.narrative.formatting.emphasis import strip_emphasis
from plainfit.narrative.formatting.grammar import capitalize_first, format_count, spell_quantity
from plainfit.narrative.formatting.model_labels import ModelLabels
from plainfit.narrative.questions import FittedSubject, describe_answers
from plainfit.narrative.segments import MAX_SUMMARY_VARIABLES, SegmentNarrator
from plainfit.narrative.templates import join_sentences
from plainfit.narrative.templates import summary as text
from plainfit.results.models import Model
from plainfit.results.run import Results

# One configured model: unsegmented, segmented, or failed (represented by its first record).
Subject = ModelLabels | SegmentNarrator | Model


@dataclass(frozen=True)
class OverviewBlock:
    title: str
    headline: str
    lines: tuple[str, ...]


@dataclass(frozen=True)
class Overview:
    headline: str
    status: str
    blocks: tuple[OverviewBlock, ...]


def list_subjects(results: Results) -> list[Subject]:
    model_subjects: list[Subject] = []
    for name, records in groupby(results.models, lambda model: model.name):
        models = tuple(records)
        if all(model.status == "failed" for model in models):
            model_subjects.append(models[0])
        elif models[0].segment is None:
            model_subjects.append(ModelLabels(models[0]))
        else:
            model_subjects.append(
                SegmentNarrator(
                    models,
                    next(segments for segments in results.segments if segments.model == name),
                )
            )
    return model_subjects


def get_model_record(subject: Subject) -> Model:
    if isinstance(subject, SegmentNarrator):
        return subject.fitted_models[0]
    return subject.model if isinstance(subject, ModelLabels) else subject


def get_model_title(model: Model) -> str:
    return model.title or model.name


def build_subject_headline(subject: Subject) -> str:
    if isinstance(subject, Model):
        return text.FAILED
    if headline := describe_answers(subject).headline:
        return headline
    return (
        headlines.build_headline(subject)
        if isinstance(subject, ModelLabels)
        else subject.build_headline()
    )


def build_subject_lead(subject: Subject) -> str:
    if isinstance(subject, Model):
        return subject.error or ""
    if lead := describe_answers(subject).lead:
        return lead
    return (
        headlines.build_lead(subject) if isinstance(subject, ModelLabels) else subject.build_lead()
    )


def get_max_findings(subject: FittedSubject) -> int:
    """Return how many ordinary findings page 1 has at most, beside any answers to questions."""
    limit = describe_answers(subject).max_findings
    default = summary.MAX_FINDINGS if isinstance(subject, ModelLabels) else MAX_SUMMARY_VARIABLES
    return default if limit is None else min(limit, default)


def list_summary_sentences(subject: Subject) -> list[str]:
    """Return page 1's answers, then its findings, each titled with its variable's name."""
    if isinstance(subject, Model):
        return []
    answers, limit = describe_answers(subject).sentences, get_max_findings(subject)
    if isinstance(subject, SegmentNarrator):
        return [*answers, *(subject.list_sentences() if limit else ())]
    effects = summary.select_displayed_effects(subject.model, limit)
    findings = (
        narrator.add_title(sentence)
        for narrator in (EffectNarrator(subject, effect) for effect in effects)
        for _, sentence in summary.list_statements(narrator)
    )
    return [*answers, *findings]


def get_disclaimer(subject: FittedSubject) -> str:
    if isinstance(subject, ModelLabels) and summary.has_too_few_rows(subject.model):
        return ""
    return describe_answers(subject).disclaimer or text.ASSOCIATION


def build_subject_caution(subject: Subject) -> tuple[str, str] | None:
    """Return the title and the text of the caution on page 1."""
    caution = None
    if isinstance(subject, ModelLabels):
        caution = summary.build_caution(subject)
    elif isinstance(subject, SegmentNarrator):
        caution = subject.build_caution()
    return caution and (capitalize_first(caution[0]), caution[1])


def find_leading_subject(subjects: Iterable[Subject]) -> Subject:
    """Return the subject of the report's headline: the first that did not fail, or the first."""
    return min(subjects, key=lambda subject: isinstance(subject, Model))


def describe_run_status(models: tuple[Model, ...]) -> str:
    if failed_models := [model for model in models if model.status == "failed"]:
        if len(failed_models) == len(models):
            return text.RUN_FAILED
        kind = "segment" if all(model.segment is not None for model in failed_models) else "model"
        return text.RUN_INCOMPLETE(failures=format_count(len(failed_models), kind))
    cautions = {
        (model.name, check.code) for model in models for check in summary.list_cautions(model)
    }
    return text.RUN_COMPLETE(count=spell_quantity(len(cautions)))


def build_overview(results: Results) -> Overview:
    subjects, notes = list_subjects(results), results.notes
    leader = find_leading_subject(subjects)
    blocks: list[OverviewBlock] = []
    for subject in subjects:
        headline, is_fitted = build_subject_headline(subject), not isinstance(subject, Model)
        lines = [build_subject_lead(subject), *list_summary_sentences(subject)]
        if isinstance(subject, ModelLabels):
            lines += [
                text.LABELLED(
                    label=text.NOTE_ON(name=label_text.get_label(variable)), text=variable.note
                )
                for variable in subject.model.variables
                if variable.note
            ]
            lines += filter(None, [describe_adjustments(subject)])
        elif isinstance(subject, SegmentNarrator):
            lines += subject.list_adjustments()
        if caution := build_subject_caution(subject):
            lines.append(
                text.CAUTION(title=caution[0], text=join_sentences(*caution[1].splitlines()))
            )
        if subject is leader and is_fitted:
            lines[:0] = [text.SENTENCE(text=headline)] * bool(notes.headline)
            lines += [text.LABELLED(label=label, text=note) for label, note in list_notes(results)]
        if not isinstance(subject, Model):
            disclaimer = get_disclaimer(subject)
            is_repeated = not disclaimer or any(disclaimer in block.lines for block in blocks)
            lines += [*describe_answers(subject).method_notes, *[disclaimer] * (not is_repeated)]
        title = get_model_title(get_model_record(subject))
        blocks.append(OverviewBlock(title, headline, tuple(map(strip_emphasis, lines))))
    # The analyst's headline would misreport a failed run.
    headline = (not isinstance(leader, Model) and notes.headline) or build_subject_headline(leader)
    return Overview(headline, describe_run_status(results.models), tuple(blocks))


def list_notes(results: Results) -> list[tuple[str, str]]:
    """Return the label and the text of each of the analyst's paragraphs."""
    notes = results.notes
    pairs = ((text.NOTE_LABEL, notes.summary), (text.RECOMMENDATION_LABEL, notes.recommendation))
    return [(label, note) for label, note in pairs if note]
