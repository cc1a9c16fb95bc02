"""Whether cluster-robust errors are based on enough clusters."""

from plainfit.analysis.diagnostics.check_builder import build_check
from plainfit.analysis.diagnostics.context import DiagnosticContext
from plainfit.narrative.formatting.grammar import format_count
from plainfit.narrative.formatting.model_labels import ModelLabels
from plainfit.narrative.verdicts import Verdict
from plainfit.results.models import Check

MIN_CLUSTERS = (30, 5)  # below which the check is (raised, a caution)


def run_check(context: DiagnosticContext) -> Check | None:
    count = context.cluster_count
    if count is None:
        return None
    is_too_few, is_serious = (count < limit for limit in MIN_CLUSTERS)
    return build_check("few_clusters", is_too_few, (), is_serious, clusters=count)


def describe_check(labels: ModelLabels, check: Check) -> Verdict:
    question, cluster_count = "Are there enough clusters?", int(check.figures["clusters"])
    explanation = (
        f"The ranges rest on {format_count(cluster_count, 'group')} of related "
        f"{labels.plural_noun}."
    )
    if not check.raised:
        return Verdict(question, "Yes.", explanation)
    if not check.caution:
        return Verdict(
            question, "Few.", f"{explanation} The findings’ ranges are widened for that."
        )
    return Verdict(
        question,
        "No.",
        f"{explanation} With so few, only a very large difference can show clearly.",
        "there are few independent groups",
        "Gather more groups.",
    )
