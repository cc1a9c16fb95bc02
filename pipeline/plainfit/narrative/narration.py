"""Adds sentences, conclusions and findings to the records stored in results.json."""

from collections.abc import Collection
from dataclasses import replace

from plainfit.methods.variants import RAW, VARIANTS, EstimatorVariant
from plainfit.narrative import overview, verdicts
from plainfit.narrative.effects.conclusions import build_conclusions
from plainfit.narrative.formatting.emphasis import strip_emphasis
from plainfit.narrative.formatting.model_labels import ModelLabels
from plainfit.narrative.segments import MAX_SUMMARY_VARIABLES
from plainfit.narrative.summary import select_findings
from plainfit.narrative.variants import estimators
from plainfit.narrative.variants.coefficients import (
    build_variant_sentences,
    group_terms_by_variable,
)
from plainfit.results.models import Finding, Model
from plainfit.results.run import Results
from plainfit.results.variants import Sentence, Variant


def narrate_results(results: Results) -> Results:
    summary_variables = {
        overview.get_model_record(subject).name: _list_summary_variables(subject)
        for subject in overview.list_subjects(results)
    }
    models = (
        narrate_model(model, summary_variables[model.name]) if model.status == "ok" else model
        for model in results.models
    )
    return replace(results, models=tuple(models))


def _list_summary_variables(subject: overview.Subject) -> list[str]:
    """Return the variables that the summary page reports as findings."""
    if isinstance(subject, Model):
        return []
    if isinstance(subject, ModelLabels):
        return [
            effect.variable
            for effect in select_findings(subject.model)[: overview.get_max_findings(subject)]
        ]
    comparisons = subject.comparisons[
        : MAX_SUMMARY_VARIABLES * bool(overview.get_max_findings(subject))
    ]
    return [comparison.variable for comparison in comparisons if comparison.is_finding]


def narrate_model(model: Model, summary_variables: Collection[str] = ()) -> Model:
    labels, raw = ModelLabels(model), model.get_variant(RAW)
    assert raw is not None
    terms_by_variable, check_findings = group_terms_by_variable(labels, raw), []
    for check in verdicts.sort_by_severity(model.checks):
        if check.raised:
            verdict = verdicts.describe_check(labels, check)
            affected_terms = dict.fromkeys(
                term for name in check.variables for term in terms_by_variable.get(name, [name])
            )
            message = strip_emphasis(f"{verdict.question} {verdicts.format_verdict(verdict)}")
            check_findings.append(
                Finding(code=check.code, terms=tuple(affected_terms), message=message)
            )
    variants = tuple(
        _narrate_variant(labels, variant) if variant.status == "ok" else variant
        for variant in model.variants
    )
    conclusions = tuple(build_conclusions(labels, summary_variables))
    return replace(
        model,
        variants=variants,
        conclusions=conclusions,
        findings=(*check_findings, *model.findings),
    )


def _narrate_variant(labels: ModelLabels, variant: Variant) -> Variant:
    if isinstance(VARIANTS[variant.name], EstimatorVariant):
        terms = tuple(row.term for row in variant.coefficients)
        sentences = [Sentence(terms=terms, text=estimators.describe_estimator(labels, variant))]
    else:
        sentences = build_variant_sentences(labels, variant)
    return replace(
        variant,
        sentences=tuple(
            replace(sentence, text=strip_emphasis(sentence.text)) for sentence in sentences
        ),
    )
