"""The rows that were read and excluded, and summary statistics of each variable."""

from collections import Counter
from collections.abc import Iterator, Sequence

from plainfit.document.table_layout import build_figure_tables
from plainfit.document.tables import Cell, Row, Table
from plainfit.document.tree import Block, Heading, Paragraph, Section
from plainfit.narrative.formatting import labels as label_text
from plainfit.narrative.formatting import numbers
from plainfit.narrative.formatting.emphasis import mark_soft
from plainfit.narrative.formatting.grammar import format_count, join_items
from plainfit.narrative.formatting.model_labels import ModelLabels
from plainfit.narrative.overview import get_model_title
from plainfit.results.models import Model
from plainfit.results.run import Dataset, Results
from plainfit.results.variables import Variable

MAX_LEVELS = 12
MAX_UNUSED_COLUMNS = 100
# Above this skewness, that of the variable's log is also given.
SKEW_THRESHOLD = 1
NO_CONVERSIONS_NOTE = " Nothing was skipped, merged or converted in reading it."


def build_data_section(results: Results) -> Section:
    models = [model for model in results.models if model.status == "ok"]
    sources = (_describe_source(dataset) for dataset in results.datasets if dataset.source)
    blocks: list[Block] = [
        *_build_variable_blocks(results, models),
        *(Paragraph(text, "source") for text in sources),
        *_describe_unused_columns(models),
    ]
    read_counts = [_get_dataset(results, model).rows_read for model in results.models]
    used_counts = [_count_rows_used(results, model.name) for model in results.models]
    if read_counts == used_counts:
        is_single = len(results.datasets) == 1
        title = f"All {read_counts[0]:,} rows were used" if is_single else "Every row was used"
        return Section("data", "Data", title, "", blocks)
    title = "The rows that each model used"
    if len({model.name for model in results.models}) == 1:
        title = f"{used_counts[0]:,} of {read_counts[0]:,} rows were used"
    lead = "All variants of a model use the same rows: those with a value in every column it needs."
    return Section("data", "Data", title, lead, [_build_row_count_table(results), *blocks])


def _build_variable_blocks(results: Results, models: list[Model]) -> Iterator[Block]:
    """Models on the same rows share their tables, and so do the segments of one model."""
    groups: dict[tuple[str | None, ...], list[Model]] = {}
    for model in models:
        rows_key = (model.dataset, model.rows_key, model.weights, model.frequency, model.trials)
        groups.setdefault((model.name,) if model.by else rows_key, []).append(model)
    pooled_variables = {entry.model: entry.variables for entry in results.segments}
    for group in groups.values():
        first = group[0]
        note = (
            "Over all segments." if first.by else f"Over the {first.table_rows_used:,} rows used."
        )
        variables = [
            variable
            for model in group
            for variable in (model.outcome, *model.variables)
            if variable
        ]
        if any(not variable.levels for variable in variables):
            note += " Low and high are round values near the 10th and 90th percentiles."
            note += " Means and SDs are weighted." * bool(first.weights or first.source_rows_used)
        if len(groups) > 1:
            yield Heading(join_items(dict.fromkeys(map(get_model_title, group)), 4))
        yield from _build_variable_tables(pooled_variables.get(first.name, variables), group)
        yield Paragraph(note, "caption")


def _describe_unused_columns(models: list[Model]) -> Iterator[Paragraph]:
    by_name = {model.name: model for model in models}
    for model in by_name.values():
        unused = [name for name in model.unused_columns if name not in model.screened]
        groups = {
            "Tried against the outcome, and left out": model.screened,
            "Columns not in the model": unused,
        }
        if notes := [
            f"{title}: {join_items(names, MAX_UNUSED_COLUMNS)}."
            for title, names in groups.items()
            if names
        ]:
            prefix = [f"{get_model_title(model)}."] if len(by_name) > 1 else []
            yield Paragraph(" ".join([*prefix, *notes]), "note")


def _describe_source(dataset: Dataset) -> str:
    credit = f" Data: {dataset.credit.rstrip('.')}." if dataset.credit else ""
    notes = "".join(f"\n• {note}" for note in dataset.notes)
    return f"Source: {dataset.source}.{credit}{notes or NO_CONVERSIONS_NOTE}"


def _get_dataset(results: Results, model: Model) -> Dataset:
    return next(dataset for dataset in results.datasets if dataset.name == model.dataset)


def _count_rows_used(results: Results, name: str) -> int:
    return sum(model.table_rows_used for model in results.models if model.name == name)


def _build_row_count_table(results: Results) -> Table:
    rows = []
    for model in {model.name: model for model in results.models}.values():
        dataset, used_count = _get_dataset(results, model), _count_rows_used(results, model.name)
        excluded_count = dataset.rows_read - dataset.rows_filtered - used_count
        counts = (dataset.rows_read, dataset.rows_filtered, excluded_count, used_count)
        cells = [Cell(f"{count:,}", "number") for count in counts]
        reasons = Cell(_describe_exclusions(results, model), "comment", "muted")
        rows.append(Row([Cell(get_model_title(model)), *cells, reasons]))
    cells = [Cell(name, "number") for name in ("Read", "Filtered out", "Left out", "Used")]
    header = [Cell("Model"), *cells, Cell("Why rows were left out", "comment")]
    return Table("comparison", [42, 20, 20, 18, 20, 54], header, rows)


def _describe_exclusions(results: Results, model: Model) -> str:
    segments = [other for other in results.models if other.name == model.name]
    missing = sum((Counter(segment.missing) for segment in segments), Counter[str]())
    reasons = [f"{count:,} without {column}" for column, count in missing.most_common()]
    zeros = sum((Counter(segment.zeros) for segment in segments), Counter[str]())
    reasons += [f"{count:,} where {column} is zero" for column, count in zeros.most_common()]
    reasons += [
        f"{entry.rows_unassigned:,} in no segment"
        for entry in results.segments
        if entry.model == model.name and entry.rows_unassigned
    ]
    if failed_count := sum(segment.status == "failed" for segment in segments):
        reasons.insert(
            0, f"{format_count(failed_count, 'segment') if model.by else 'the model'} failed"
        )
    return join_items(reasons, 8) or "–"


def _build_variable_tables(variables: Sequence[Variable], models: list[Model]) -> Iterator[Table]:
    distinct = {variable.name: variable for variable in variables}.values()
    model_by_outcome = {model.outcome.name: model for model in models if model.outcome}
    if rows := [_build_numeric_row(variable) for variable in distinct if not variable.levels]:
        header = [
            Cell("Numeric variable"),
            *(Cell(name, "number") for name in ("Mean", "SD", "Low", "Median", "High")),
            Cell("Skew", "number", notes=["→ of log"]),
        ]
        yield from build_figure_tables("numbers", header, rows)
    if rows := [
        _build_category_row(variable, model_by_outcome.get(variable.name))
        for variable in distinct
        if variable.levels
    ]:
        yield Table("levels", [56, 118], [Cell("Category"), Cell("Levels, and their rows")], rows)


def _format_title(variable: Variable) -> str:
    name, unit = variable.name.replace("_", " ").casefold(), variable.unit
    is_name_redundant = name.partition(" (")[0] == label_text.get_label(variable).casefold()
    details = [variable.name] if variable.label and not is_name_redundant else []
    if unit and not (variable.is_date or label_text.has_unit_in_label(variable)):
        details.append(unit[1])
    suffix = mark_soft(f" ({', '.join(dict.fromkeys(details))})") if details else ""
    return label_text.get_heading(variable) + suffix


def _build_numeric_row(variable: Variable) -> Row:
    """Percentiles are rounded: a minimum, maximum or exact median would disclose one row."""
    statistics = variable.summary_statistics
    exponent = numbers.compute_rounding_exponent((statistics.high - statistics.low) / 10 or 1, 1)
    median = float(numbers.round_to_exponent(statistics.median, exponent))
    percentiles = [statistics.low, median, statistics.high]
    texts = [
        numbers.format_table_cell(value).removesuffix(".0")
        for value in (statistics.mean, statistics.sd)
    ]
    texts += [
        min(
            numbers.format_exact(value, ()),
            numbers.format_table_cell(value).removesuffix(".0"),
            key=len,
        )
        for value in percentiles
    ]
    if variable.is_date:
        mean, *dates = map(label_text.format_iso_date, [statistics.mean, *percentiles])
        texts = [mean, f"{texts[1]} days", *dates]
    skew = numbers.format_fixed(statistics.skew, 1)
    if statistics.skew > SKEW_THRESHOLD and statistics.log_skew is not None:
        skew += f" → {numbers.format_fixed(statistics.log_skew, 1)}"
    return Row([Cell(_format_title(variable)), *(Cell(text, "number") for text in [*texts, skew])])


def _build_category_row(variable: Variable, outcome_model: Model | None) -> Row:
    """`outcome_model` is the model whose outcome is `variable`, if there is one."""
    tagged_level, tag = variable.reference, "reference"
    if outcome_model and ModelLabels(outcome_model).family.outcome != "unordered":
        tagged_level, tag = outcome_model.event, "the event"
    public = [level for level in variable.levels if not level.is_small]
    largest = sorted(public, key=lambda level: (level.name != tagged_level, -level.rows))
    entries = [
        label_text.format_value(variable, level.name)
        + mark_soft(f" ({level.rows:,}{f', {tag}' if level.name == tagged_level else ''})")
        for level in variable.levels
        if level in largest[:MAX_LEVELS]
    ]
    small_count = len(variable.levels) - len(public)
    omitted = [f"{len(public) - len(entries):,} more"] * (len(entries) < len(public))
    omitted += [format_count(small_count, "small group")] * bool(small_count)
    text = " and ".join(filter(None, [", ".join(entries), *omitted]))
    return Row([Cell(_format_title(variable)), Cell(text)])
