"""The config that `plainfit init` prints."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from plainfit.core.problems import RunError
from plainfit.core.table import Column
from plainfit.scaffold import build_starter_config
from plainfit.scaffold.naming import infer_label_and_unit

EXAMPLES = Path(__file__).parents[2] / "configs" / "data"
ROW_COUNT = 400


@pytest.mark.parametrize(
    ("file", "outcome", "family", "event"),
    [
        ("mtcars", "MPG", "linear", None),
        ("mtcars", "am", "logistic", "1"),
        ("house_prices", "price", "linear", None),
        ("mortgages", "deny", "logistic", "yes"),
        ("professors", "sex", "logistic", "Female"),
        ("doctor_visits", "visits", "poisson", None),
        ("poverty_views", "poverty", "ordinal", None),
        ("wages", "sector", "multinomial", None),
    ],
)
def test_family_and_event_are_inferred(run_init, file, outcome, family, event):
    model = run_init(EXAMPLES / f"{file}.csv", outcome).model
    assert (model.family, model.event) == (family, event)


def test_excluded_columns_are_listed_with_reasons(run_init, rng):
    x, y = rng.normal(size=(2, ROW_COUNT))
    reasons = {
        "row": (np.arange(ROW_COUNT), "consecutive whole numbers"),
        "customerId": (7 * rng.permutation(ROW_COUNT), "an id"),
        "comment": (
            [f"note {i}" for i in range(ROW_COUNT)],
            "text that differs in nearly every row",
        ),
        "town": ([f"t{i % 300}" for i in range(ROW_COUNT)], "too many levels"),
        "version": (2, "it has one value"),
        "high": (y > 0.5, "its values are determined by ranges of the outcome"),
        "logged": (np.exp(3 * y), "a copy or near copy"),
        "inches": (x / 2.54, "the other predictors determine it"),
        "rare": (np.where(x > 1, rng.random(ROW_COUNT), np.nan), "empty in over half"),
        "late": (
            np.where(np.arange(ROW_COUNT) < 170, np.nan, rng.random(ROW_COUNT)),
            "its missing values",
        ),
        "birth_date": (pd.date_range("1980", periods=ROW_COUNT), "dates that are not"),
        "typo": (["oops", *rng.random(ROW_COUNT - 1)], "in line 2"),
    }
    early = np.where(np.arange(ROW_COUNT) < 300, y + rng.normal(size=ROW_COUNT), np.nan)
    data = {"y": y, "x": x, "early": early} | {name: v for name, (v, _) in reasons.items()}
    starter = run_init(data, "y")
    assert starter.model.formula == "y ~ x + early"
    for name, (_, reason) in reasons.items():
        assert f"'{name}': {reason}" in starter.text


def test_row_count_limits_term_count(run_init):
    starter = run_init(EXAMPLES / "mtcars.csv", "mpg")
    assert len(starter.predictors) == 3 and "wt" in starter.predictors
    assert len(starter.model.screened) == 7


def test_names_with_special_characters_are_quoted(run_init, rng):
    names = ["Ad Spend ($)", "2024", "a: b # c", 'say "hi"', "{x}", "no", "C", "log", "µg", "a\\b"]
    data = {name: rng.normal(size=ROW_COUNT) for name in ["net: y", *names]}
    model = run_init(data, "net: y").model
    assert all(name in model.formula for name in names)


def test_series_without_predictors_gets_time_terms(run_init, rng):
    data = {"day": pd.date_range("2024", periods=ROW_COUNT), "y": rng.normal(size=ROW_COUNT)}
    assert run_init(data, "y").model.formula == "y ~ trend(day) + weekday(day)"


def test_event_and_sheet_options_are_applied(run_init, rng, tmp_path):
    frame = pd.DataFrame({"y": rng.choice(["left", "stayed"], 80), "x": rng.normal(size=80)})
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        for sheet in ["2023", "2024"]:
            frame.to_excel(book, sheet_name=sheet, index=False)
    starter = run_init(tmp_path / "book.xlsx", "y", event="STAYED", sheet="2024")
    assert starter.model.event == "stayed"


@pytest.mark.parametrize(
    ("outcome", "event", "message"),
    [
        ("prise", None, "did you mean 'price'"),
        ("same", None, "is always 1"),
        ("name", None, "text with over 20 values"),
        ("price", "1", "needs an outcome with two values"),
        ("price", None, "no column can serve"),
    ],
)
def test_unusable_outcome_raises_run_error(tmp_path, outcome, event, message):
    data = tmp_path / "data.csv"
    data.write_text("price,same,name\n" + "".join(f"{i * i},1,n{i}\n" for i in range(30)))
    with pytest.raises(RunError, match=message):
        build_starter_config(data, outcome, event)


@pytest.mark.parametrize(
    ("name", "label", "expected"),
    [
        ("Sale price (£)", None, ("sale price", "£")),
        ("GDP_growth [%]", None, ("GDP growth", "%")),
        ("Sales (2024)", None, ("sales (2024)", None)),
        ("Service history?", None, ("service history", None)),
        ("YearsInCurrentRole", None, ("years in current role", None)),
        ("Sale_Price", None, ("sale price", None)),
        ("New York", None, ("New York", None)),
        ("D2", "D2. Sex", ("sex", None)),
        ("Q4", "Q4. How long did you wait?", ("“How long did you wait?”", None)),
    ],
)
def test_labels_and_units_are_inferred_from_names(name, label, expected):
    assert infer_label_and_unit(Column(name, "number", label=label)) == expected


@pytest.mark.parametrize(
    "scale",
    [
        ["Very dissatisfied", "Fairly dissatisfied", "Neither", "Very satisfied"],
        ["Not at all safe", "A bit unsafe", "Safe enough", "Completely safe"],
    ],
)
def test_labelled_survey_gets_ordinal_family_weights_and_id(run_init, rng, tmp_path, scale):
    answers = rng.choice([1.0, 2, 3, 4, 8], ROW_COUNT, p=[0.03, 0.3, 0.3, 0.3, 0.07])
    frame = pd.DataFrame(
        {
            "RESPID": np.arange(ROW_COUNT) + 5001.0,
            "Q1": answers,
            # The islands are in the middle of the scale, which an ordinal model can fit.
            "AREA": np.where(
                (answers % 8 > 1) & (answers < 4) & (rng.random(ROW_COUNT) < 0.1), "i", "m"
            ),
            "AGE": rng.integers(18, 80, ROW_COUNT),
            "WT": rng.uniform(0.5, 2, ROW_COUNT),
            "PSU": rng.integers(1, 50, ROW_COUNT),
        }
    )
    pyreadstat.write_sav(
        frame,
        tmp_path / "wave.sav",
        column_labels={"WT": "Final weight"},
        variable_value_labels={"Q1": {**dict(enumerate(scale, 1)), 8: "Don't know"}},
    )
    starter = run_init(tmp_path / "wave.sav", "Q1")
    assert (starter.model.formula, starter.model.family) == ("Q1 ~ AREA + AGE", "ordinal")
    assert (starter.model.weights, starter.dataset.id) == ("WT", "PSU")
    assert "Don't know" not in starter.text


def test_jointly_separating_columns_are_screened(run_init, rng):
    a, b = rng.normal(size=(2, ROW_COUNT))
    kind = np.where(a + b > 1, "fern", rng.choice(["moss", "reed"], ROW_COUNT))
    starter = run_init({"kind": kind, "a": a, "b": b}, "kind")
    assert sorted([*starter.predictors, *starter.model.screened]) == ["a", "b"]
    assert len(starter.predictors) == 1 and "the fit fails with it" in starter.text


def test_sheet_containing_outcome_is_selected(run_init, rng, tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        for sheet, names, row_count in ("homes", ["size", "price"], 40), ("rates", ["a", "b"], 200):
            frame = pd.DataFrame(rng.normal(size=(row_count, 2)), columns=names)
            frame.to_excel(book, sheet_name=sheet, index=False)
    starter = run_init(tmp_path / "book.xlsx", "price")
    assert (starter.dataset.sheet, starter.predictors) == ("homes", ["size"])


def test_ordered_categorical_outcome_is_ordinal(run_init, rng, tmp_path):
    scale = ["cold", "mild", "hot"]
    view = pd.Categorical(rng.choice(scale, 90), scale, ordered=True)
    worked = pd.to_timedelta(rng.uniform(1, 50, 90), "h")
    pd.DataFrame({"view": view, "worked": worked}).to_parquet(tmp_path / "views.parquet")
    starter = run_init(tmp_path / "views.parquet", "view")
    assert (starter.model.family, list(starter.dataset.variables["view"].levels)) == (
        "ordinal",
        scale,
    )
    assert starter.dataset.variables["worked"].unit == "days"
