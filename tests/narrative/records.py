"""Factories for small result records and their narrators."""

from plainfit.core.terms import Factor
from plainfit.narrative.effects.effect_narrator import EffectNarrator
from plainfit.narrative.formatting.emphasis import strip_emphasis
from plainfit.narrative.formatting.model_labels import ModelLabels
from plainfit.results.models import Model
from plainfit.results.variable_effects import Contrast, Interval, VariableEffect
from plainfit.results.variables import Distribution, Level, Variable
from plainfit.results.variants import Coefficient, TermParts, Variant


def make_continuous(name, label=None, unit=None, mean=50.0, sd=10.0, step=10.0, **fields):
    """A continuous variable that lies within two SDs of its mean."""
    distribution = Distribution(
        mean=mean,
        sd=sd,
        minimum=mean - 2 * sd,
        low=mean - sd,
        median=mean,
        high=mean + sd,
        maximum=mean + 2 * sd,
    )
    units = (unit, unit) if isinstance(unit, str) else unit
    return Variable(
        name=name,
        label=label,
        unit=units,
        distribution=distribution,
        step=step,
        start=mean,
        **fields,
    )


def make_categorical(name, label=None, levels=("no", "yes"), **fields):
    """The first level is the reference."""
    groups = tuple(Level(name=level_name, rows=100, share=1 / len(levels)) for level_name in levels)
    return Variable(name=name, label=label, levels=groups, reference=levels[0], **fields)


def make_interval(estimate, low, high):
    return Interval(estimate=estimate, low=low, high=high)


def make_contrast(start, end, difference=None, ratio=None, before=100.0, verdict=None, **fields):
    """`difference` and `ratio` are (estimate, low, high). `difference` defaults from `ratio`."""
    difference = difference or tuple(before * (value - 1) for value in ratio)
    return Contrast(
        start=start,
        end=end,
        before=before,
        after=before + difference[0],
        difference=make_interval(*difference),
        ratio=ratio and make_interval(*ratio),
        verdict=verdict or ("clear" if difference[1] * difference[2] > 0 else "unclear"),
        **fields,
    )


def make_effect(variable, step=None, scale="amount", **fields):
    clear = fields.pop("clear", bool(step and step.clear))
    defaults = {"shape": "raw", "passes_holm_correction": clear, "span": step}
    return VariableEffect(
        variable=variable.name, scale=scale, step=step, clear=clear, **defaults | fields
    )


def make_variant(name, estimates, **fields):
    """`estimates` holds each term's (estimate, low, high), or its estimate alone."""
    rows = []
    for term, figures in estimates.items():
        estimate, low, high = figures if isinstance(figures, tuple) else (figures, None, None)
        rows.append(Coefficient(term=term, estimate=estimate, ci_low=low, ci_high=high))
    return Variant(name=name, coefficients=tuple(rows), **fields)


def make_labels(outcome, *variables, family="linear", noun=("home", "homes"), **fields):
    """Label a model with an intercept and a term per continuous variable or non-reference level."""
    factors = [
        Factor(variable.name, level=level)
        for variable in variables
        for level in [level.name for level in variable.levels[1:]] or [None]
    ]
    terms = {"Intercept": TermParts()} | {
        factor.name: TermParts(factors=(factor,)) for factor in factors
    }
    defaults = {"name": "m", "rows_used": 500, "terms": terms}
    return ModelLabels(
        Model(family=family, noun=noun, outcome=outcome, variables=variables, **defaults | fields)
    )


def make_narrator(effect, outcome, *variables, is_singled_out=False, **fields):
    """Unless `is_singled_out`, the model has the effect of a second variable too."""
    effects = (effect,) if is_singled_out else (effect, make_effect(make_continuous("other")))
    return EffectNarrator(
        make_labels(outcome, *variables, variable_effects=effects, **fields), effect
    )


def describe_effect(effect, outcome, *variables, **fields):
    return strip_emphasis(make_narrator(effect, outcome, *variables, **fields).describe_fully())


PRICE = make_continuous("price", "price", "$", mean=68_000, sd=26_700)
LOT = make_continuous("lot", "lot size", "sq ft", mean=5_000, sd=2_170, step=1_000)
AIRCON = make_categorical("aircon", "air conditioning")
PAY = make_continuous("wage", "pay", "$", mean=9, sd=4)
SCHOOL = make_continuous(
    "school", "schooling", ("year", "years"), mean=12, sd=3, step=1, counted=True
)
GENDER = make_categorical("gender", "gender", ("female", "male"))
WORKERS = ("worker", "workers")
