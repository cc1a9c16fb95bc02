"""The text on how sure the findings are."""

from collections.abc import Sequence

from plainfit.narrative import summary
from plainfit.narrative.formatting import numbers
from plainfit.narrative.formatting.grammar import spell_quantity
from plainfit.narrative.formatting.model_labels import ModelLabels
from plainfit.narrative.questions import AnswerText, FittedSubject
from plainfit.narrative.segments import MAX_SUMMARY_VARIABLES, SegmentNarrator
from plainfit.narrative.summary_answers import build_robustness_answer
from plainfit.narrative.templates import join_sentences
from plainfit.narrative.templates import sensitivity as text
from plainfit.results.questions.sensitivity import Benchmark, Sensitivity

MIN_PRINTED_MULTIPLE, MAX_PRINTED_MULTIPLE = 0.1, 100


def describe_answer(subject: FittedSubject) -> AnswerText:
    if isinstance(subject, SegmentNarrator):
        return AnswerText(findings_note=_describe_segments(subject))
    return AnswerText(findings_note=_describe_model(subject))


def is_vulnerable(finding: Sensitivity) -> bool:
    return finding.benchmark is not None and finding.benchmark.verdict != "holds"


def is_robust(finding: Sensitivity) -> bool:
    return finding.holds_in_all and not is_vulnerable(finding)


def _describe_model(labels: ModelLabels) -> str:
    """Reassure only if every finding has a benchmark, and nothing else on page 1 doubts them."""
    model, findings = labels.model, labels.model.sensitivity
    if names := [finding.variable for finding in findings if is_vulnerable(finding)]:
        return text.VULNERABLE(names=labels.join_phrase(names, 3))
    effects = summary.select_findings(model)[: summary.MAX_FINDINGS]
    if sum(bool(each.benchmark) for each in findings) < len(effects) or summary.list_cautions(
        model
    ):
        return ""
    agreement = build_robustness_answer(labels, effects)
    if agreement and not agreement.is_favorable:
        return ""
    return text.WITHSTANDS(findings=spell_quantity(len(findings)))


def _describe_segments(segmented: SegmentNarrator) -> str:
    findings = (finding for model in segmented.fitted_models for finding in model.sensitivity)
    vulnerable = {finding.variable for finding in findings if is_vulnerable(finding)}
    if not vulnerable:
        return ""
    displayed = segmented.comparisons[:MAX_SUMMARY_VARIABLES]
    names = [each.variable for each in displayed if each.is_finding and each.variable in vulnerable]
    return text.SEGMENT_VULNERABLE(names=segmented.labels.join_phrase(names)) if names else ""


def build_title(labels: ModelLabels) -> str:
    """State the most serious weakness, if there is one."""
    findings = labels.model.sensitivity
    for finding in findings:
        if others := finding.list_required_variables():
            name = labels.get_label(finding.variable)
            return text.TITLE_REQUIRED(name=name, others=labels.join_phrase(others, 3))
    if names := [finding.variable for finding in findings if is_vulnerable(finding)]:
        return text.TITLE_VULNERABLE(names=labels.join_phrase(names, 3))
    if names := [finding.variable for finding in findings if not finding.holds_in_all]:
        return text.TITLE_NOT_ALWAYS_CLEAR(names=labels.join_phrase(names, 3))
    if all(finding.benchmark for finding in findings):
        return text.TITLE_WITHSTANDS(findings=spell_quantity(len(findings)))
    share = min(finding.robustness_value for finding in findings)
    return text.TITLE_NO_BENCHMARK(share=format_r_squared(share))


def format_r_squared(share: float) -> str:
    if not 0.0005 <= share < 0.095:
        return "0.0%" if share < 0.0005 else numbers.format_share(share)
    return f"{numbers.format_fixed(100 * share, 1)}%"


def format_benchmark_shares(benchmark: Benchmark) -> str:
    return text.SHARES(
        outcome=format_r_squared(benchmark.outcome_r_squared),
        predictor=format_r_squared(benchmark.predictor_r_squared),
    )


def format_multiple(benchmark: Benchmark) -> str:
    multiple = benchmark.multiple
    if multiple is None or multiple > MAX_PRINTED_MULTIPLE:
        figure = text.OVER_TIMES(multiple=MAX_PRINTED_MULTIPLE)
    elif multiple < MIN_PRINTED_MULTIPLE:
        figure = text.UNDER_TIMES(multiple=MIN_PRINTED_MULTIPLE)
    else:
        figure = text.TIMES(multiple=numbers.format_fixed(multiple, int(multiple < 9.95)))
    return figure if benchmark.verdict == "holds" else text.FLAGGED(text=figure)


def build_notes(labels: ModelLabels, findings: Sequence[Sensitivity], is_cut: bool = False) -> str:
    """`is_cut` says that the page has only some of the stored specifications."""
    counts = [sum(each.kind == "omitted" for each in f.specifications) for f in findings]
    is_limited = any(n < each.omissible_count for n, each in zip(counts, findings, strict=True))
    return join_sentences(
        text.ROBUSTNESS_NOTE,
        text.FLAG_NOTE * any(map(is_vulnerable, findings)),
        text.WORKING_SCALE_NOTE * (not labels.family.capabilities.has_r_squared),
        text.APPROXIMATE_NOTE * (any(counts) and any(each.is_approximate for each in findings)),
        text.LIMITED_NOTE * (is_limited or is_cut),
    )
