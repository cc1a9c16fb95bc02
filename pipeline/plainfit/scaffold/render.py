"""A `ModelPlan` as commented YAML."""

import re
import textwrap
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import yaml

from plainfit.core.messages import format_truncated_list, quote_text
from plainfit.data.inference.level_order import find_default_reference, sort_levels
from plainfit.data.text_formatting import clean_text
from plainfit.scaffold.naming import build_formula, infer_label_and_unit, quote_name
from plainfit.scaffold.outcome import find_scale_order
from plainfit.scaffold.plan import ModelPlan
from plainfit.scaffold.profiles import ColumnProfile

LINE_WIDTH = 100
# A default reference level with under this share of the largest level's rows is replaced.
MIN_REFERENCE_SHARE = 0.2


def render_config(plan: ModelPlan, path: Path, sheet: str | None) -> str:
    title = f"What goes with {infer_label_and_unit(plan.sample.outcome.column)[0]}?"
    lines = [
        f"title: {_quote_scalar(title)}",
        "",
        "datasets:",
        "  data:",
        *(f"    {line}" for line in _render_dataset(plan, path, sheet)),
        "",
        "models:",
        "  main:",
        *(f"    {line}" for line in _render_model(plan)),
    ]
    return "\n".join(lines) + "\n"


def list_exclusions(plan: ModelPlan) -> list[str]:
    """Return one line for each reason, with the columns that it applies to."""
    names = defaultdict(list)
    for name, reason in plan.excluded.items():
        names[reason].append(quote_text(name))
    return [f"{format_truncated_list(columns, 20)}: {reason}" for reason, columns in names.items()]


def _render_dataset(plan: ModelPlan, path: Path, sheet: str | None) -> Iterator[str]:
    yield f"path: {_quote_scalar(str(path))}  # may be relative to this file"
    if sheet is not None:
        yield f"sheet: {_quote_scalar(sheet)}"
    if plan.derived:
        yield "derive:"
        yield from (
            f"  {_quote_scalar(name)}: {_quote_sql(sql)}" for name, sql in plan.derived.items()
        )
    if plan.filter:
        yield f"filter: {_quote_sql(plan.filter)}  # the other rows have no exposure"
    yield from _render_roles(plan, "id", "time")
    yield "# noun: [customer, customers]  # what a row is, for the sentences"
    yield "# The report's words. Short nouns are best: {label: floor area, unit: m², per: 10}."
    yield "# Add `type: categorical` to numbers that are codes for groups."
    yield "variables:"
    outcome = plan.sample.outcome
    if plan.family.order:
        yield f"  {_quote_scalar(outcome.name)}:"
        yield f"    label: {_quote_scalar(infer_label_and_unit(outcome.column)[0])}"
        yield "    levels:  # from lowest to highest"
        for level in plan.family.order:
            label = outcome.column.level_labels.get(level, level)
            yield f"      {_quote_scalar(level)}: {_quote_scalar(label)}"
    else:
        yield _render_variable(outcome, [])
    for profile in _sort_predictors(plan):
        is_typed = profile.is_coded or profile.name in plan.retyped
        keys = ["type: categorical"] if is_typed else []
        yield _render_variable(profile, [*keys, *_list_level_keys(profile)])
    if (unit := plan.get_role("id")) and unit.name in plan.retyped:
        yield _render_variable(unit, ["type: categorical"])
    for term in plan.time_terms:
        if term.name in plan.derived:
            yield _render_variable(term, ["type: categorical"])
        elif term.name in plan.sample.others:
            yield _render_variable(term, [])


def _render_roles(plan: ModelPlan, *keys: str) -> Iterator[str]:
    for key in keys:
        if role := plan.roles.get(key):
            yield f"{key}: {_quote_scalar(role.column)}  # {clean_text(role.reason)}"


def _render_variable(profile: ColumnProfile, extra_keys: list[str]) -> str:
    label, unit = infer_label_and_unit(profile.column)
    keys = [
        f"label: {_quote_scalar(label)}",
        *([f"unit: {_quote_scalar(unit)}"] if unit else []),
        *extra_keys,
    ]
    return f"  {_quote_scalar(profile.name)}: {{{', '.join(keys)}}}"


def _list_level_keys(profile: ColumnProfile) -> Iterator[str]:
    if not profile.is_categorical or profile.distinct_count < 3:
        return
    counts = dict(zip(profile.levels, profile.counts, strict=True))
    default = first = next(iter(counts))
    if profile.column.kind == "text" and not profile.column.ordered:
        default = profile.levels[find_default_reference(profile.levels)]
        first = profile.levels[sort_levels(profile.levels)[0]]
        if order := find_scale_order({level: level for level in counts}, is_coded=False):
            yield f"levels: [{', '.join(map(_quote_scalar, order))}]"
    largest = max(counts, key=counts.__getitem__)
    reference = first if counts[first] >= MIN_REFERENCE_SHARE * counts[largest] else largest
    if reference != default:
        yield f"reference: {_quote_scalar(reference)}"


def _sort_predictors(plan: ModelPlan) -> list[ColumnProfile]:
    return [profile for profile in plan.sample.others.values() if profile in plan.predictors]


def _render_model(plan: ModelPlan) -> Iterator[str]:
    terms = [quote_name(profile.name) for profile in _sort_predictors(plan)]
    terms += [_format_time_term(plan, profile) for profile in plan.time_terms]
    yield f"formula: {_quote_scalar(build_formula(plan.sample.outcome.name, terms))}"
    yield f"family: {plan.family.name}  # {plan.family.reason}"
    if plan.family.event is not None:
        yield f"event: {_quote_scalar(plan.family.event)}"
    yield from _render_roles(plan, "weights", "frequency", "trials", "exposure")
    if (weights := plan.get_role("weights")) and weights.is_whole:
        yield "confirm_weights: true  # if they count identical cases, use `frequency` instead"
    if plan.predictors and (controls := [*plan.controls, *(t.name for t in plan.time_terms)]):
        yield from _render_list("controls", controls)
    if plan.screened:
        yield from _render_comment(
            "These columns were compared with the outcome and left out. The report's correction "
            "for testing many predictors counts them."
        )
        yield from _render_list("screened", [n for n in plan.sample.others if n in plan.screened])
    for note in plan.notes:
        yield from _render_comment(note)
    if plan.excluded:
        basis = "" if plan.sample.is_complete else f", judged on {len(plan.sample.rows):,} rows"
        yield f"# Left out of the formula{basis}:"
        for line in list_exclusions(plan):
            yield from _render_comment(f"- {line}")


def _format_time_term(plan: ModelPlan, term: ColumnProfile) -> str:
    if term.name in plan.derived or term.name in plan.sample.others:
        return quote_name(term.name)
    return f"{term.name.partition('(')[0]}({quote_name(plan.roles['time'].column)})"


def _render_list(key: str, names: list[str]) -> Iterator[str]:
    line = f"{key}: ["
    for index, name in enumerate(names):
        item = _quote_scalar(name) + ("]" if index == len(names) - 1 else ", ")
        if index and len(line) + len(item) > LINE_WIDTH - 4:
            yield line.rstrip()
            line = "  "
        line += item
    yield line


def _render_comment(text: str) -> list[str]:
    return textwrap.wrap(
        clean_text(text), LINE_WIDTH - 4, initial_indent="# ", subsequent_indent="#   "
    )


def _quote_scalar(text: str) -> str:
    """Return `text` as a YAML scalar that means the same anywhere on a line."""
    if re.fullmatch(r"[A-Za-z/][\w ./~+()-]*", text, re.ASCII) and yaml.safe_load(text) == text:
        return text
    return yaml.dump(text, default_style='"', allow_unicode=True, width=float("inf")).strip()


def _quote_sql(sql: str) -> str:
    """Return `sql` as the value of a block mapping, with as little escaping as YAML allows."""
    return yaml.dump(sql, allow_unicode=True, width=float("inf")).removesuffix("...\n").strip()
