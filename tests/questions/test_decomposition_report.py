"""What the report says of a decomposition, and of a move since the last run."""

import re
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
import yaml
from pptx import Presentation
from pptx.enum.chart import XL_CHART_TYPE

from plainfit.config.loader import load_config
from plainfit.core.problems import ConfigError
from plainfit.document.questions.decomposition import build_summary_blocks
from plainfit.narrative.drift import build_change_section, build_change_tile
from plainfit.narrative.overview import build_overview, list_subjects
from questions.test_decomposition import GROUPS, generate_sales, generate_staff
from runner.project import Project, get_run_time
from support import (
    analyze_all_segments,
    assert_contains_in_order,
    extract_text,
    find_by_class,
    get_failure_message,
    parse_html,
    run_cli,
)

MONTHS = {"by": "date", "period": "month"}


def describe_gap(frame: pd.DataFrame, formula: str, config: dict = GROUPS, **keys):
    results = analyze_all_segments(frame, formula, decompose=config, variants=["raw"], **keys)
    (block,) = build_overview(results).blocks
    return results.models[0], " ".join([block.headline, *block.lines])


def write_config(directory, **model):
    generate_staff().to_csv(directory / "staff.csv", index=False)
    config = {"datasets": {"staff": {"path": "staff.csv"}}, "models": {"pay": model}}
    (directory / "pay.yaml").write_text(yaml.safe_dump(config), encoding="utf-8")
    return directory / "pay.yaml"


def test_waterfall_adds_up_in_percent_and_is_a_stacked_chart(tmp_path):
    path = write_config(tmp_path, formula="log(pay) ~ x + z + sex", decompose=GROUPS)
    process = run_cli("run", path, "--formats", "html,pptx", "--out", tmp_path)
    assert process.returncode == 0, process.stderr
    page = parse_html((tmp_path / "pay/report.html").read_text(encoding="utf-8"))
    table = find_by_class(page, "findings")[0]
    texts = [extract_text(cell) for cell in find_by_class(table, "figure")]
    *parts, total = (Decimal(text.replace("−", "-").removesuffix("%")) for text in texts)
    staff = generate_staff()
    for figure, terms in ((total, "female"), (parts[-1], "female + x + z")):
        expected = 100 * np.expm1(smf.ols(f"np.log(pay) ~ {terms}", staff).fit().params["female"])
        assert figure == Decimal(expected).quantize(figure)
    assert sum(parts) == total
    ends = [re.findall(r"[\d.]+", fill.get("style")) for fill in find_by_class(table, "fill")]
    # x lowers pay and z raises it, so both bars have the same left end.
    assert ends[0][0] == ends[1][0]
    assert_contains_in_order(extract_text(page), "does not prove", "Nor is a part fair")
    shapes = Presentation(tmp_path / "pay/report.pptx").slides[1].shapes
    chart = next(shape.chart for shape in shapes if shape.has_chart)
    assert chart.chart_type == XL_CHART_TYPE.BAR_STACKED
    _, above, below, *_ = (np.array(series.values) for series in chart.plots[0].series)
    np.testing.assert_allclose(above - below, [abs(float(p)) for p in (*parts, total)], atol=0.11)


def test_finding_has_the_direction_of_the_decomposition():
    model, text = describe_gap(generate_staff(), "pay ~ x + z + sex")
    step = model.get_variable_effect("sex").step
    assert (step.start, step.end) == ("male", "female")
    assert step.difference.estimate == pytest.approx(model.decomposition.unexplained)
    assert "The findings give" not in text


@pytest.mark.parametrize(
    ("columns", "formula", "reason", "phrase"),
    [
        ({"job": lambda t: t.female * 2 + t.site % 2}, "C(job)", "no_overlap", "overlap in job"),
        ({"age": lambda t: t.weight + 9 * t.female}, "age", "no_overlap", "overlap in age"),
        ({"sex": lambda t: t.sex.replace("female", "f")}, "x", "no_rows", "sex is “female”"),
        ({"sex": np.where(np.arange(300) < 4, "female", "male")}, "x", "small_group", "fewer than"),
        ({"pay": lambda t: t.promoted * (1 - t.female)}, "x", "separated", "same outcome"),
    ],
)
def test_unsupported_split_has_a_reason_and_no_figure(columns, formula, reason, phrase):
    model, text = describe_gap(generate_staff().assign(**columns), f"pay ~ {formula}")
    answer = model.decomposition
    assert (answer.withheld, answer.unexplained, answer.contributions) == (reason, None, ())
    assert (answer.total is None) == (reason in ("no_rows", "small_group"))
    assert_contains_in_order(text, phrase, forbidden=("remains",))


@pytest.mark.parametrize(
    ("columns", "phrase"),
    [
        ({"z": lambda t: t.z + 4 * t.female}, "overlap little, above all in z"),
        ({"z": lambda t: np.where(t.female * (t.site < 4), "a", "b")}, "values of z occur in only"),
        ({"sex": lambda t: t.sex.where(t.index >= 7)}, "no value for sex: 7 cases"),
        (
            {"pay": lambda t: 9 * t.x + 3 * t.female + t.weight},
            "account for more than the whole gap",
        ),
        ({"pay": lambda t: 9 * t.female + 9 * t.x + t.weight}, "no clear gap overall, but"),
        ({"z": lambda t: (t.index == 0) * 1}, "All factors:"),
    ],
)
def test_split_is_qualified(columns, phrase):
    assert phrase in describe_gap(generate_staff().assign(**columns), "pay ~ x + z")[1]


def test_month_is_counted_in_the_remainder_between_two_months():
    sales = generate_sales(pd.date_range("2024-01-01", "2024-04-30"))
    sales["season"] = np.where(sales.date.dt.month < 4, "winter", "spring")
    model, text = describe_gap(sales, "sales ~ x + month(date) + season", MONTHS)
    fit = smf.ols("sales ~ x + I(season == 'spring')", sales[60:]).fit()
    assert model.decomposition.unexplained == pytest.approx(fit.params.iloc[1])
    assert_contains_in_order(text, "in April 2024", "Month and season changed along with")


def test_two_weeks_omit_the_weekday_if_rows_are_few():
    sales = generate_sales(pd.date_range("2024-01-01", "2024-03-31")).assign(z=np.cos(range(91)))
    model, text = describe_gap(sales, "sales ~ x + z + weekday(date)", MONTHS | {"period": "week"})
    assert [each.variable for each in model.decomposition.contributions] == ["x", "z"]
    assert "too few cases to allow for weekday" in text


def test_segments_share_one_table_that_hides_small_parts():
    staff = generate_staff().assign(unit=lambda t: np.where(t.site < 7, "east", "west"))
    staff.loc[(staff.female == 1) & (staff.site == 14), "unit"] = "north"
    staff["z"] = np.where(staff.unit == "east", staff.promoted, staff.index % 100 == 1)
    results = analyze_all_segments(staff, "pay ~ x + z", by="unit", decompose=GROUPS)
    table = build_summary_blocks(list_subjects(results)[0], 5)[0]
    assert [cell.text for cell in table.header[1:-1]] == ["Whole gap", "x", "z", "What remains"]
    rows = {row.cells[0].text: [cell.text for cell in row.cells[1:]] for row in table.rows}
    total, *parts = (Decimal(text.replace("−", "-")) for text in rows["East"][:-1])
    means = staff[staff.unit == "east"].groupby("female").pay.mean()
    assert sum(parts) == total == Decimal(means[1] - means[0]).quantize(total)
    assert rows["West"][1].startswith("Together")
    assert rows["North"] == ["There are no usable cases when sex is “male”."]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"decompose": {"by": "pay"}}, "which is the outcome"),
        ({"decompose": GROUPS, "by": "sex"}, "no segment has two groups"),
        ({"decompose": GROUPS | {"to": "male"}}, "both mean 'male'"),
        ({"decompose": MONTHS | {"from": "2024-13"}}, "does not name a month"),
        ({"decompose": GROUPS, "family": "quantile"}, "`decompose` does not work with"),
        ({"decompose": {"by": "sex", "form": "male"}}, "from"),
    ],
)
def test_invalid_config_is_located(tmp_path, keys, message):
    with pytest.raises(ConfigError, match=rf"(?s)pay\.yaml\W+(line )?\d+.*{message}"):
        load_config(write_config(tmp_path, formula="pay ~ x", **keys))


def test_period_needs_dates():
    config = {"by": "sex", "period": "week"}
    assert "does not hold dates" in get_failure_message(
        generate_staff(), "pay ~ x", decompose=config
    )


@pytest.mark.parametrize(
    ("shift", "drop", "is_alert"), [(3, 0, False), (2, 6, True), (0, 0, False)]
)
def test_move_since_last_run_is_split(tmp_path, shift, drop, is_alert):
    sales = generate_sales(pd.date_range("2023-01-01", periods=414)).assign(z=np.cos(range(414)))
    sales["new"] = (sales.index >= 400) * 1
    sales["x"] += shift * sales.new
    sales["sales"] += (shift - drop) * sales.new
    project = Project(tmp_path)
    project.write_config({"time": "date"}, {"formula": "sales ~ x + z", "variants": ["raw"]})
    for day_index, rows in enumerate((sales[:400], sales)):
        project.write_data(rows.drop(columns="new"))
        project.run(now=get_run_time(day_index))
    results = project.load_results()
    changes = results.tracks[0].changes
    assert changes.forecast.notable == is_alert
    if not shift:
        assert changes.move is None
        assert build_change_tile(results, results.models[0]).answer == "Nothing notable"
        return
    fit, difference = smf.ols("sales ~ x + z + new", sales).fit(), sales.groupby("new").x.mean()
    assert changes.move.unexplained == pytest.approx(fit.params["new"])
    expected = fit.params["x"] * (difference[1] - difference[0])
    assert changes.move.contributions[0].estimate == pytest.approx(expected)
    items = build_change_section(results).blocks[0].items
    text = next(item.text for item in items if item.kind == "Why it moved")
    assert_contains_in_order(text, "for the new homes", "remains", "clearest part is x")
