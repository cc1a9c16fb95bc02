"""The detection of ratings, the direction, the order and the pages of `priorities`."""

from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import plainfit
from plainfit.analysis.questions.priorities.vocabulary import infer_text_direction
from plainfit.core.problems import ConfigError
from plainfit.document.charts.point_labels import position_labels
from plainfit.results.run import parse_results, serialize_results
from support import analyze_formula, extract_text, parse_html, run_cli

CONFIGS = Path(__file__).parents[2] / "configs"
ITEMS = ["speed", "price", "staff", "layout"]
TERMS = " + ".join(ITEMS)
AGREEMENT = np.array(["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"])
RAW_ONLY = {"variants": ["raw"]}


def build_survey(slopes=(0.6, 0.7, 0.2, 0), means=(2.8, 4.3, 3.3, 3.3), row_count=800):
    """By default `price` has the largest slope, and `speed` the largest slope times headroom."""
    rng = np.random.default_rng(5)
    ratings = np.clip(np.rint(means + rng.normal(size=(row_count, 4))), 1, 5)
    signal = (ratings - means) @ slopes
    return pd.DataFrame(ratings, columns=ITEMS).assign(
        satisfaction=7 + signal + rng.normal(size=row_count),
        churn=np.where(rng.logistic(size=row_count) > 1.5 * signal + 0.5, "yes", "no"),
        region=rng.integers(1, 6, row_count),
        w=rng.uniform(0.5, 2, row_count),
    )


SURVEY = build_survey()


def get_priorities(table, formula=f"satisfaction ~ {TERMS}", **keys):
    return analyze_formula(table, formula, **RAW_ONLY, **keys).priorities


def get_statuses(answer):
    return {item.variable: item.status for item in answer.items}


def test_order_is_weighted_slope_times_headroom():
    answer = get_priorities(SURVEY, f"satisfaction ~ {TERMS} + region", weights="w")
    fit = smf.wls(f"satisfaction ~ {TERMS} + region", SURVEY, weights=SURVEY.w).fit(
        cov_type="HC3", use_t=True
    )
    assert list(get_statuses(answer).items()) == [
        *(("speed", "first"), ("price", "ranked"), ("staff", "ranked"), ("layout", "unclear"))
    ]
    first, average = answer.items[0], np.average(SURVEY.speed, weights=SURVEY.w)
    interval = first.per_point.difference
    assert [interval.low, interval.high] == pytest.approx(list(fit.conf_int().loc["speed"]))
    assert first.priority == pytest.approx(fit.params.speed * (5 - average))


@pytest.mark.parametrize("event", ["yes", "no"])
def test_words_against_an_undesirable_outcome(event):
    table = SURVEY.assign(**{name: AGREEMENT[SURVEY[name].astype(int) - 1] for name in ITEMS})
    answer = get_priorities(table, f"churn ~ {TERMS}", event=event)
    assert (answer.leaders, answer.direction) == (["speed"], -1 if event == "yes" else 1)
    assert answer.items[0].average == pytest.approx(SURVEY.speed.mean())


def test_reverse_worded_item_is_not_ranked_until_declared():
    table = SURVEY.assign(speed=6 - SURVEY.speed)
    report = plainfit.fit(table, f"satisfaction ~ {TERMS}", **RAW_ONLY)
    assert get_statuses(report.results.models[0].priorities)["speed"] == "opposite"
    assert report.headline.endswith("though speed may matter as much")
    first = get_priorities(table, priorities={"reversed": "speed"}).items[0]
    assert (first.variable, first.average) == ("speed", pytest.approx(SURVEY.speed.mean()))


def test_equal_priorities_are_too_close_to_call():
    table = build_survey((0.5, 0.5, 0.1, 0), (3.3,) * 4)
    report = plainfit.fit(table, f"satisfaction ~ {TERMS}", **RAW_ONLY)
    assert "too close to call" in report.headline
    assert set(report.priorities.query("status == 'first'").variable) == {"speed", "price"}
    assert parse_results(serialize_results(report.results)) == report.results


@pytest.mark.parametrize(
    ("table", "formula", "keys"),
    [
        (SURVEY.rename(columns={"satisfaction": "y"}), f"y ~ {TERMS}", {}),
        (SURVEY.rename(columns={"satisfaction": "stress"}), f"stress ~ {TERMS}", {}),
        (SURVEY, "satisfaction ~ speed + price + staff + region", {}),
        (SURVEY, f"satisfaction ~ {TERMS}", {"controls": ["layout"]}),
        (SURVEY, f"satisfaction ~ {TERMS}", {"priorities": "false"}),
        (build_survey((0, 0, 0, 0)), f"satisfaction ~ {TERMS}", {}),
        (build_survey(means=(1.2,) * 4), f"satisfaction ~ {TERMS}", {}),
    ],
    ids=["unknown", "contradicted", "code", "control", "off", "no_link", "counts"],
)
def test_no_answer(table, formula, keys):
    assert get_priorities(table, formula, **keys) is None


def test_house_counts_are_not_ratings():
    table = pd.read_csv(CONFIGS / "data" / "house_prices.csv").rename(columns={"price": "sales"})
    assert get_priorities(table, "sales ~ bedrooms + bathrooms + stories + garage") is None


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        *(("overallSat", 1), ("Q12_overall", 1), ("likely_to_recommend", 1), ("complaints", -1)),
        *(("dissatisfaction", -1), ("risk_score", 0), ("pain rating", 0), ("not_renewed", 0)),
    ],
)
def test_direction_of_a_name(name, expected):
    assert infer_text_direction(name) == expected


def test_forced_list_states_why_it_is_absent():
    keys = {"priorities": {"better": "lower"}, **RAW_ONLY}
    report = plainfit.fit(SURVEY, f"satisfaction ~ {TERMS}", **keys)
    assert "no priority list, because higher ratings do not" in report.summary
    assert "Look first" not in report.headline


@pytest.mark.parametrize(
    ("value", "message"),
    [(["speed", "prize"], "'price'"), ({"scale": [5, 1]}, "lowest"), ({"item": "a"}, "items")],
)
def test_invalid_config(value, message):
    with pytest.raises(ConfigError, match=message):
        plainfit.fit(SURVEY, f"satisfaction ~ {TERMS}", priorities=value)


def test_segments_name_the_shared_priority():
    table = SURVEY.assign(shop=np.resize(["north", "south"], len(SURVEY)))
    report = plainfit.fit(table, f"satisfaction ~ {TERMS}", by="shop", **RAW_ONLY)
    assert report.headline == "Look first at speed: top of the list in both groups by shop"


def test_labels_of_coincident_points_do_not_overlap():
    boxes = position_labels([(80, 25)] * 16, ["a label of twenty-five ch"] * 16, (160, 50), 5)
    assert not any(
        a.left < b.right and b.left < a.right and a.bottom < b.top and b.bottom < a.top
        for a, b in combinations(boxes, 2)
    )


def test_example_through_the_cli(tmp_path):
    process = run_cli("run", CONFIGS / "staff_survey.yaml", "--out", tmp_path, "--formats", "html")
    assert process.returncode == 0, process.stderr
    text = extract_text(parse_html((tmp_path / "staff_survey/report.html").read_text("utf-8")))
    table = pd.read_csv(CONFIGS / "data" / "attitude.csv")
    fit = smf.ols("rating ~ complaints + privileges + learning + raises + advance", table).fit()
    assert "Look first at complaint handling" in text
    assert f"Look first {table.complaints.mean():.0f} {fit.params.complaints:+.2f}" in text
