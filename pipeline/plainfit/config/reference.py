"""The config reference and the JSON Schema for editors, both made from the schema.

`python -m plainfit.config.reference docs` writes them.
"""

import json
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from pydantic.fields import FieldInfo

from plainfit.config import formula, loader, yaml_syntax
from plainfit.config.option_compatibility import find_option_problems
from plainfit.config.schema import Config, Model
from plainfit.config.section import (
    Section,
    get_section_class,
    get_value_type,
    has_named_entries,
    walk_sections,
)
from plainfit.config.string_types import COLUMN, PATH, TEXT
from plainfit.methods.families import FAMILIES
from plainfit.methods.variants import SELECTABLE_VARIANTS, list_default_variants

_INTRODUCTION = """\
# Config reference

<!-- Written by `python -m plainfit.config.reference docs`. Edit the schema, not this page. -->

A config is a YAML file that names data and the models to fit to them. Every mistake in it is
reported at once, with its line, cause and fix.

```yaml
title: What goes with fuel economy?
datasets:
  cars:
    path: data/mtcars.csv
    variables:
      mpg: {label: fuel economy, unit: mpg}
      hp: {label: engine power, unit: hp, per: 10}
      am: {type: categorical, levels: {0: automatic, 1: manual}}
models:
  economy:
    formula: mpg ~ hp + wt + am
```

For completion in an editor, point it at [config.schema.json](config.schema.json). With the YAML
language server, that is a first line of `# yaml-language-server: $schema=PATH/config.schema.json`.

## How values are read

- A value is text until its key gives it a type, so `NO`, `yes`, `010` and `1:30` stay as written.
- A key that is blank, `~` or `null` takes its default. A key that is set twice is an error.
- Quote a value that starts with a sign, such as `"#0A6299"`, `"%"` or a backtick, or that holds a
  colon and a space, a space and `#`, or a comma inside `{ }` or `[ ]`.
- Keywords, such as a family, may be in any letter case. Keys and column names may not.
- Numbers use a decimal point. A comma only groups thousands: `2,000` is read and `0,95` is refused.
- One name may stand where a list is expected.
- Anchors (`&name`), aliases (`*name`) and merges (`<<: *name`) work.
- The file may be UTF-8, UTF-16 or Windows-1252, and indented with spaces or tabs but not both."""

_GRAMMAR = """\
## Formulas

A formula is `outcome ~ predictors`. Nothing in it is evaluated: for arithmetic, use `derive`.

| Write | For |
|---|---|
| `size`, `Sepal.Length`, `größe` | A column: letters, then also digits, `_` and `.` |
| `` `Ad Spend ($)` `` | Any other column name |
| `a + b` | Both predictors |
| `a:b` | Their product alone. `a:a` is `a` |
| `a * b` | `a + b + a:b` |
| `(a + b):c` | `a:c + b:c` |
| `.` | Every column but the outcome and those that a key such as `weights`, `id` or `time` names |
| `- a` | Removes a term. Removing one that is not there is an error, as it may be a typo |
| `- 1`, `+ 0` | No intercept |
| `log(x)` | The natural log. It is the only function allowed on the outcome |
| `x^2`, `log(x)^2` | A whole power. `I(x^2)` and `I(x**2)` mean the same |
| `C(x)` | A number as a category. Write it so each time that the formula names `x` |
| `spline(x)` | A natural cubic spline with four knots |
| `lag(x, 2)` | `x` two periods earlier in `time`, within the first `panel` column or `id` |
| `trend(date)` | Years since the first date |
| `month(date)`, `weekday(date)` | Categories, in calendar order: `month(date)[March]` |

Terms are sorted by how many variables they multiply, then by their total power, and otherwise
keep the order written. These are refused: one variable twice in a term (`x:log(x)`), the outcome
among the predictors, a log or power of a category, and a power of a sum (`(a + b)^2`)."""

_COMBINATIONS = """\
An option that a family lacks is refused by name. So are `HC2`, `HC3` and `- 1` with `panel`, `hac`
with `frequency` or `trials`, and a `by`, `weights`, `frequency`, `exposure` or `panel` column that
is also in the formula."""

# Each column of the table of families, as a model that uses the option.
_OPTIONS: dict[str, dict[str, Any]] = {
    "`event`": {"event": "yes"},
    "`exposure`": {"exposure": "e"},
    "`trials`": {"trials": "n"},
    "`panel`": {"panel": "p"},
    "`HC2`, `HC3`": {"errors": "HC3"},
    "`matters: 2pp`": {"matters": "2pp"},
    "`log(y)`": {"formula": "log(y) ~ x"},
    "`- 1`": {"formula": "y ~ x - 1"},
}


def build_json_schema() -> dict[str, Any]:
    """Return the JSON Schema of a config. Cross-key constraints are checked only by the loader."""
    header = {"$schema": "http://json-schema.org/draft-07/schema#", "title": "plainfit config"}
    return header | _build_section_schema(Config)


def _build_section_schema(section: type[Section]) -> dict[str, Any]:
    fields = section.model_fields
    required = [name for name, field in fields.items() if field.is_required()]
    return {
        "type": "object" if required else ["object", "null"],
        "properties": {name: _build_key_schema(field) for name, field in fields.items()},
        "additionalProperties": False,
    } | ({"required": required} if required else {})


def _build_key_schema(field: FieldInfo) -> dict[str, Any]:
    value_type, section = get_value_type(field), get_section_class(field)
    schema = _build_section_schema(section) if section else dict((value_type or TEXT).json_schema)
    if has_named_entries(field):
        size_constraint = {"minProperties": 1} if field.is_required() else {}
        schema = {"type": "object", "additionalProperties": schema, **size_constraint}
    if not field.is_required() and "properties" not in schema:
        schema = {"anyOf": [*schema.get("anyOf", [schema]), {"type": "null"}]}
    return {"description": field.description, **schema}


def render_reference() -> str:
    parts = [_INTRODUCTION, "## Keys"]
    for section_path, section in walk_sections(Config):
        rows = (_build_key_row(name, field) for name, field in section.model_fields.items())
        parts.append(f"### `{'.'.join(section_path)}`" if section_path else "### Top level")
        parts.append(_render_table(["Key", "Value", "Meaning"], rows))
    parts += [
        _GRAMMAR,
        "## Families",
        _render_families(),
        _COMBINATIONS,
        "## Variants",
        _render_variants(),
    ]
    return "\n\n".join([*parts, "## Limits", _render_limits()]) + "\n"


def _build_key_row(name: str, field: FieldInfo) -> list[str]:
    description, default = str(field.description), field.default
    if field.is_required():
        description += " Required."
    elif default and not field.default_factory:
        default_text = f"[{_join_with_commas(default)}]" if type(default) is tuple else default
        description += f" Default: `{default_text}`."
    if value_type := get_value_type(field):
        omits_example = value_type in (TEXT, COLUMN, PATH) or value_type.lists_values
        type_text = (
            value_type.description
            if omits_example
            else f"{value_type.description}: {value_type.example[:-1]}"
        )
    else:
        type_text = "named entries" if has_named_entries(field) else "keys, listed below"
    return [f"`{name}`", type_text, description]


def _render_families() -> str:
    models = [Model.model_validate({"formula": "y ~ x"} | option) for option in _OPTIONS.values()]
    rows = (
        [f"`{name}`", f"`{family.default_errors}`"]
        + ["no" if find_option_problems("", model, name) else "yes" for model in models]
        for name, family in FAMILIES.items()
    )
    return _render_table(["Family", "Errors for independent rows", *_OPTIONS], rows)


def _render_variants() -> str:
    rows = []
    for name, variant in SELECTABLE_VARIANTS.items():
        supported = [
            f"`{family_name}`"
            for family_name, family in FAMILIES.items()
            if variant.can_apply_to(family)
        ]
        families = "all" if len(supported) == len(FAMILIES) else _join_with_commas(supported)
        with_panel = "with `panel`" if name in list_default_variants(True) else "no"
        default = "yes" if name in list_default_variants(False) else with_panel
        rows.append([f"`{name}`", variant.title, variant.question, families, default])
    return _render_table(["Variant", "In the report", "Answers", "Families", "By default"], rows)


def _render_limits() -> str:
    limits = {
        "Bytes in a config": yaml_syntax.MAX_BYTES,
        "Values in a config, with aliases expanded": yaml_syntax.MAX_VALUES,
        "Levels of nesting in a config": yaml_syntax.MAX_DEPTH,
        "Mistakes listed at once": loader.MAX_PROBLEMS,
        "Characters in a formula": formula.MAX_CHARACTERS,
        "Terms in a formula, once multiplied out": formula.MAX_TERMS,
        "Variables in one term": formula.MAX_FACTORS,
        "Levels of brackets in a formula": formula.MAX_NESTING,
        "Highest power": formula.MAX_POWER,
    }
    return _render_table(
        ["What", "At most"], ([label, f"{limit:,}"] for label, limit in limits.items())
    )


def _join_with_commas(words: Iterable[str]) -> str:
    return ", ".join(words)


def _render_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    head, *body = (f"| {' | '.join(cells)} |" for cells in [header, *rows])
    return "\n".join([head, "|---" * len(header) + "|", *body])


def render_documents() -> dict[str, str]:
    """Return the text of each generated file, by file name."""
    schema = json.dumps(build_json_schema(), indent=2, ensure_ascii=False) + "\n"
    return {"config.md": render_reference(), "config.schema.json": schema}


if __name__ == "__main__":
    for file, text in render_documents().items():
        Path(sys.argv[1], file).write_text(text, encoding="utf-8")
