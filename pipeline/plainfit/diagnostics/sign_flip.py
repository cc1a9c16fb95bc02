"""Whether an effect changes its sign when adjusted for the other predictors."""

from plainfit.analysis.diagnostics.check_builder import build_check
from plainfit.analysis.diagnostics.context import DiagnosticContext
from plainfit.narrative.effects.effect_narrator import EffectNarrator
from plainfit.narrative.formatting.model_labels import ModelLabels
from plainfit.narrative.summary import MAX_CAUTIONED_FINDINGS
from plainfit.narrative.templates import findings, join_sentences
from plainfit.narrative.verdicts import Verdict
from plainfit.results.models import Check


def run_check(context: DiagnosticContext) -> Check | None:
    if not any(effect.unadjusted for effect in context.effects):
        return None
    displayed = [e for e in context.effects if e.passes_holm_correction and not e.small][
        :MAX_CAUTIONED_FINDINGS
    ]
    flipped = sorted(
        (effect for effect in context.effects if effect.sign_flip),
        key=lambda effect: (effect not in displayed, not effect.passes_holm_correction),
    )
    is_serious = any(effect in displayed for effect in flipped)
    return build_check("sign_flip", flipped, [effect.variable for effect in flipped], is_serious)


def describe_check(labels: ModelLabels, check: Check) -> Verdict:
    question = "Are directions stable?"
    if not check.raised:
        return Verdict(
            question,
            "Yes.",
            "No factor clearly points one way alone and the other way with the rest.",
        )
    first, *others = check.variables
    effect = labels.model.get_variable_effect(first)
    assert effect is not None
    others_note = f" It also reverses for {labels.join_labels(others, 3)}." if others else ""
    explanation = EffectNarrator(labels, effect).describe_sign_flip() + others_note
    if not check.caution:
        caveat = "" if effect.passes_holm_correction else findings.MULTIPLE_COMPARISONS
        return Verdict(question, "Mostly.", join_sentences(explanation, caveat))
    return Verdict(
        question,
        "No.",
        explanation,
        f"the link with {labels.get_label(first)} changes direction after adjustment",
        "Decide which question matters: the overall gap, or the gap among similar cases.",
    )
