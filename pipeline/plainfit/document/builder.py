"""Assembles the sections into a `Document`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from plainfit.config.schema import Report
from plainfit.document.questions import list_presenters
from plainfit.document.sections.appendix import build_appendix_section
from plainfit.document.sections.changes import build_changes_section
from plainfit.document.sections.checks import build_checks_section
from plainfit.document.sections.data import build_data_section
from plainfit.document.sections.estimators import build_estimators_section
from plainfit.document.sections.findings import build_findings_section
from plainfit.document.sections.glossary import build_glossary_section
from plainfit.document.sections.model_comparison import build_comparison_section, group_by_outcome
from plainfit.document.sections.overview import build_models_section, build_models_table
from plainfit.document.sections.segments import build_segments_section
from plainfit.document.sections.shapes import build_shapes_section
from plainfit.document.sections.summary import build_summary_page
from plainfit.document.sections.units import build_units_section
from plainfit.document.table_layout import widen_columns
from plainfit.document.tree import Abstract, Chapter, Document, Section
from plainfit.methods.questions import QUESTIONS
from plainfit.narrative import overview
from plainfit.narrative.formatting.grammar import format_date, join_items
from plainfit.narrative.formatting.model_labels import ModelLabels
from plainfit.narrative.segments import SegmentNarrator
from plainfit.results.models import Model
from plainfit.results.plot_data import PlotData
from plainfit.results.run import Results

MAX_LISTED_MODELS = 3  # in the contents; the table of models links to all
MAX_EFFECTS_ON_ONE_PAGE = 8  # in the findings section
# Each section's name in `report.sections`, and its builder, which returns None for an empty one.
SectionBuilders = Sequence[tuple[str, Callable[[], Section | None]]]


def build_document(
    results: Results, plots: Mapping[str, PlotData], settings: Report, abstract: Abstract
) -> Document:
    """`results` must already be redacted. `plots` is keyed by model name."""
    # Page 1 is that of the first model that did not fail.
    all_subjects = overview.list_subjects(results)
    leader = overview.find_leading_subject(all_subjects)
    numbered = sorted(enumerate(all_subjects, start=1), key=lambda pair: pair[1] is not leader)
    subjects = {f"m{number}": subject for number, subject in numbered}
    has_several_models, paper = len(subjects) > 1, settings.paper

    def build_selected(builders: SectionBuilders) -> list[Section]:
        with np.errstate(all="ignore"):
            sections = [build() for name, build in builders if name in settings.sections]
        return [widen_columns(section) for section in sections if section]

    chapters: list[Chapter] = []
    for anchor, subject in subjects.items():
        model = overview.get_model_record(subject)
        label = overview.get_model_title(model) if has_several_models else "Summary"
        # Only the first model that has sections of its own has worked examples.
        is_brief = any(isinstance(subjects[c.summary.anchor], ModelLabels) for c in chapters)
        table = (
            build_models_table(results, subjects) if has_several_models and not chapters else None
        )
        page = build_summary_page(results, subject, anchor, label, paper, not chapters, table)
        sections = build_selected(_list_model_builders(subject, plots, anchor, is_brief))
        if not chapters and len(model.variable_effects) <= MAX_EFFECTS_ON_ONE_PAGE:
            _start_page_after_findings(sections)
        if table and table not in page.blocks:
            sections.insert(0, widen_columns(build_models_section(table)))
        slides = (
            []
            if isinstance(subject, Model)
            else [
                s for each in list_presenters(subject).values() for s in each.build_slides(subject)
            ]
        )
        chapters.append(Chapter(page, sections, slides))
    shared: list[tuple[str, Callable[[], Section | None]]] = [
        ("comparison", partial(build_comparison_section, results, models, f"side{number}"))
        for number, models in enumerate(group_by_outcome(results), 1)
    ]
    shared.append(("changes", partial(build_changes_section, results)))
    closing_sections = build_selected(shared)
    if len(results.failed_models) < len(results.models):
        closing_sections += build_selected(
            [
                ("data", partial(build_data_section, results)),
                ("appendix", partial(build_appendix_section, results)),
            ]
        )
        body = [s for chapter in chapters for s in (chapter.summary, *chapter.sections)]
        glossary = partial(build_glossary_section, results, [*body, *closing_sections])
        closing_sections += build_selected([("glossary", glossary)])
    credit = join_items(
        dict.fromkeys(dataset.credit for dataset in results.datasets if dataset.credit)
    )
    return Document(
        title=results.title,
        date=format_date(results.created),
        credit=f"Data: {credit}" if credit else "",
        abstract=abstract,
        contents=[
            *chapters[0].sections,
            *(c.summary for c in chapters[1:MAX_LISTED_MODELS]),
            *closing_sections,
        ],
        chapters=chapters,
        closing_sections=closing_sections,
    )


def _start_page_after_findings(sections: list[Section]) -> None:
    """Keep the technical terms of the analyst's sections off page 2."""
    for index, section in enumerate(sections[:-1]):
        if section.anchor.endswith("-findings"):
            sections[index + 1] = replace(sections[index + 1], starts_page=True)


def _list_model_builders(
    subject: overview.Subject, plots: Mapping[str, PlotData], anchor: str, is_brief: bool
) -> SectionBuilders:
    if isinstance(subject, Model):
        return []
    answers, analyst_answers = (
        [
            ("questions", partial(presenter.build_section, subject, f"{anchor}-{name}"))
            for name, presenter in list_presenters(subject).items()
            if QUESTIONS[name].is_for_analyst == is_for_analyst
        ]
        for is_for_analyst in (False, True)
    )
    if isinstance(subject, SegmentNarrator):
        return [
            *answers,
            ("findings", partial(build_segments_section, subject, f"{anchor}-segments")),
            *analyst_answers,
        ]
    labels, data, shapes = subject, plots[subject.model.name], subject.model.shapes
    return [
        *answers,
        ("findings", lambda: build_findings_section(labels, data, f"{anchor}-findings")),
        ("estimators", lambda: build_estimators_section(labels, f"{anchor}-estimators")),
        ("units", lambda: build_units_section(labels, f"{anchor}-units", is_brief)),
        (
            "shapes",
            lambda: (
                build_shapes_section(labels, shapes, f"{anchor}-shapes", is_brief)
                if shapes and (shapes.scores[0].contrasts or not labels.model.experiment)
                else None
            ),
        ),
        ("checks", lambda: build_checks_section(labels, data, f"{anchor}-trust", is_brief)),
        *analyst_answers,
    ]
