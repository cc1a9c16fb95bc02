"""Builds `Conclusion` records: each reported sentence with its estimate and verdict."""

from collections.abc import Collection, Iterator
from dataclasses import replace

from plainfit.methods.variants import get_time_adjusted_name
from plainfit.narrative.effects.effect_narrator import EffectNarrator
from plainfit.narrative.formatting.emphasis import strip_emphasis
from plainfit.narrative.formatting.model_labels import ModelLabels
from plainfit.narrative.summary import list_summary_contrasts
from plainfit.results.models import Conclusion
from plainfit.results.variable_effects import Contrast


def build_conclusions(
    labels: ModelLabels, summary_variables: Collection[str]
) -> Iterator[Conclusion]:
    """Yield each variable's main contrast, then its moderated ones and those of its levels."""
    errors = labels.model.errors
    for effect in labels.model.variable_effects:
        narrator = EffectNarrator(labels, effect)
        base = Conclusion(
            variable=effect.variable,
            verdict="withheld",
            variant=get_time_adjusted_name(effect.shape)
            if errors.is_time_adjusted
            else effect.shape,
            errors=errors.kind,
            text=strip_emphasis(narrator.add_title(narrator.describe_briefly())),
            outcome_levels=effect.outcome_levels,
        )
        if narrator.experiment:
            base = replace(base, variant="experiment", errors=narrator.experiment.errors)
        if effect.step is None:
            yield base
            continue
        displayed = list_summary_contrasts(narrator)
        is_moderated = effect.moderation_clear or displayed[0].given is not None
        contrasts: dict[object, Contrast] = {}
        for contrast in (*displayed, *effect.moderated * is_moderated, *effect.levels):
            endpoints = frozenset((contrast.start, contrast.end))
            contrasts.setdefault((endpoints, contrast.given), contrast)
        quoted = [*displayed, *narrator.list_quoted_moderated()]
        for contrast in contrasts.values():
            conclusion = _add_contrast(base, narrator, contrast)
            if displayed != [contrast]:
                text = narrator.add_title(narrator.describe_contrast(contrast))
                conclusion = replace(conclusion, text=strip_emphasis(text))
            is_finding = effect.variable in summary_variables and contrast in quoted
            is_finding = contrast.clear if narrator.experiment else is_finding
            yield replace(
                conclusion,
                on_summary=is_finding and (contrast.clear or contrast is effect.main_contrast),
            )


def _add_contrast(base: Conclusion, narrator: EffectNarrator, contrast: Contrast) -> Conclusion:
    # The levels of a binary numeric variable are stored as strings.
    start, end = (
        float(f"{float(value):.14g}") if narrator.variable.distribution else value
        for value in (contrast.start, contrast.end)
    )
    moderator = narrator.effect.moderator if contrast.given is not None else None
    base = replace(base, start=start, end=end, moderator=moderator, given=contrast.given)
    if contrast.withheld:
        return base
    is_same = contrast.verdict == "same" and (
        narrator.effect.is_equivalent or bool(narrator.effect.levels)
    )
    return replace(
        base,
        estimate=contrast.difference.estimate,
        ci_low=contrast.difference.low,
        ci_high=contrast.difference.high,
        verdict="clear" if narrator.is_clear(contrast) else "same" if is_same else "uncertain",
        errors=contrast.errors,
    )
