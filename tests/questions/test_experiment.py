"""The question `experiment`, against R, statsmodels and hand calculations."""

import json
import runpy
from datetime import timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from plainfit.analysis.preflight import find_data_problems
from plainfit.analysis.questions.experiment import lifts, lin
from plainfit.config.loader import load_config_mapping
from plainfit.core.problems import ConfigError
from plainfit.narrative.drift import list_notable_changes
from plainfit.narrative.overview import build_overview
from plainfit.results.run import parse_results, serialize_results
from plainfit.results.variable_effects import Interval
from plainfit.runner.build_outputs import build_outputs
from support import (
    NOW,
    SHARED_DIRECTORY,
    assert_contains_in_order,
    extract_text,
    get_raised_codes,
    parse_html,
    requires_shared_directory,
    run_cli,
)


def draw_table(row_count=600):
    rng = np.random.default_rng(5)
    arm, (x, noise) = (
        np.array(list("ABC"))[np.arange(row_count) % 3],
        rng.normal(size=(2, row_count)),
    )
    is_b = arm == "B"
    return pd.DataFrame(
        {
            "arm": arm,
            "x": x,
            "y": 20 + x + is_b * (1 + x) + noise,
            "null": 20 + noise,
            "bought": rng.random(row_count) < 0.2 + 0.25 * is_b,
            "region": rng.choice(["north", "south"], row_count),
            "w": rng.uniform(0.5, 3, row_count),
        }
    )


TABLE = draw_table()
USERS = TABLE.index % 60  # each is in one arm


def load_config(formula, experiment=(), dataset=(), **model_keys):
    model = {"formula": formula, "variants": ["raw"], **model_keys}
    model["experiment"] = {"arm": "arm", "control": "A", **dict(experiment)}
    mapping = {"datasets": {"d": dict(dataset)}, "models": {"m": model}}
    return load_config_mapping(mapping, Path.cwd(), frame_names=["d"])


def run_night(table, formula="y ~ arm + x", previous=None, with_plots=False, **keys):
    """`previous` is the last night's outputs, whose history passes through results.json."""
    stored = parse_results(serialize_results(previous.results)) if previous else None
    now, tracks = (stored.created + timedelta(days=1), stored.tracks) if stored else (NOW, ())
    outputs = build_outputs(load_config(formula, **keys), now, with_plots, tracks, {"d": table})
    assert all("plainfit itself" not in (model.error or "") for model in outputs.results.models)
    return outputs


def get_experiment(outputs):
    return outputs.results.models[0].experiment


def get_headline(outputs):
    return build_overview(outputs.results).headline


def get_text(outputs):
    return " ".join(build_overview(outputs.results).blocks[0].lines)


def build_lin_matrix(table, weights=None):
    arms = np.column_stack([np.ones(len(table)), table.arm == "B", table.arm == "C"])
    centered = (table.x - np.average(table.x, weights=weights)).to_numpy()
    return np.hstack([arms, arms * centered[:, None]])


def fit_sandwich(matrix, y, groups):
    """Return the coefficients and CR2 errors by their definition. Single rows give HC2."""
    bread = np.linalg.inv(matrix.T @ matrix)
    coefficients = bread @ matrix.T @ y
    meat = 0
    for group in np.unique(groups):
        x, residuals = matrix[groups == group], (y - matrix @ coefficients)[groups == group]
        values, vectors = np.linalg.eigh(np.eye(len(x)) - x @ bread @ x.T)
        score = x.T @ (vectors / np.sqrt(values)) @ vectors.T @ residuals
        meat = meat + np.outer(score, score)
    return coefficients[1:3], np.sqrt(np.diag(bread @ meat @ bread))[1:3]


def get_estimates(outputs):
    arms = get_experiment(outputs).arms
    return [arm.estimate for arm in arms], [arm.std_error for arm in arms]


@requires_shared_directory
def test_cli_matches_reference(tmp_path):
    case = SHARED_DIRECTORY / "reference" / "extended" / "questions-experiment"
    process = run_cli("run", case / "config.yaml", "--out", tmp_path, "--formats", "json,csv")
    assert process.returncode == 0, process.stderr
    expected = json.loads((case / "expected.json").read_text(encoding="utf-8"))
    actual = json.loads(next(tmp_path.glob("*/results.json")).read_text(encoding="utf-8"))
    find_differences = runpy.run_path(str(case.parents[1] / "check.py"))["differences"]
    differences = find_differences({"models": expected["models"]}, actual, **expected["tolerance"])
    assert list(differences) == []
    assert [arm["level"] for arm in actual["models"][0]["experiment"]["arms"]] == ["CBT", "FT"]
    table = pd.read_csv(next(tmp_path.glob("*/**/experiment.csv")))
    assert list(table.level) == ["Cont", "CBT", "FT"] and list(table.rows) == [26, 29, 17]


@pytest.mark.parametrize(
    ("formula", "keys", "y", "weights", "groups"),
    [
        ("y ~ arm * x", {}, TABLE.y, None, None),
        ("log(y) ~ arm + x", {}, np.log(TABLE.y), None, None),
        ("bought ~ arm + x", {}, TABLE.bought, None, None),
        ("y ~ arm + x", {"weights": "w"}, TABLE.y, TABLE.w, None),
        ("y ~ arm + x", {"dataset": {"id": "unit"}}, TABLE.y, None, USERS),
        ("y ~ arm + x", {"dataset": {"id": "unit"}}, TABLE.y, None, TABLE.index // 6),
        (
            "k ~ arm + x",
            {"family": "poisson", "exposure": "w"},
            TABLE.y // 5 / TABLE.w,
            TABLE.w,
            None,
        ),
        (
            "k ~ arm + x",
            {"family": "ordinal", "experiment": {"event": 4}},
            TABLE.y >= 20,
            None,
            None,
        ),
    ],
)
def test_estimates_match_the_interacted_regression(formula, keys, y, weights, groups):
    groups = np.asarray(TABLE.index if groups is None else groups)
    outputs = run_night(TABLE.assign(k=TABLE.y // 5, unit=groups), formula, **keys)
    roots = np.ones(len(TABLE)) if weights is None else np.sqrt(weights.to_numpy())
    expected = fit_sandwich(
        build_lin_matrix(TABLE, weights) * roots[:, None],
        y.to_numpy(float) * roots,
        groups,
    )
    np.testing.assert_allclose(get_estimates(outputs), expected, rtol=1e-8)


def test_approximate_cluster_leverage_is_close_to_cr2(monkeypatch):
    monkeypatch.setattr(lin, "MAX_EXACT_CLUSTERS", 10)
    outputs = run_night(TABLE.assign(user=USERS), dataset={"id": "user"})
    expected = fit_sandwich(build_lin_matrix(TABLE), TABLE.y.to_numpy(), USERS)
    np.testing.assert_allclose(get_estimates(outputs), expected, rtol=0.03)


def test_tables_of_counts_equal_the_expanded_rows():
    expected = get_experiment(run_night(TABLE, "bought ~ arm + region")).arms
    counts = TABLE.groupby(["arm", "region", "bought"]).size().reset_index(name="n")
    trials = TABLE.groupby(["arm", "region"]).bought.agg(["sum", "size"]).reset_index()
    for outputs in (
        run_night(counts, "bought ~ arm + region", frequency="n"),
        run_night(trials, "sum ~ arm + region", trials="size", family="logistic"),
    ):
        for actual, arm in zip(get_experiment(outputs).arms, expected, strict=True):
            assert actual.rows == arm.rows == 200
            assert (actual.ci_low, actual.ci_high) == pytest.approx((arm.ci_low, arm.ci_high))


def test_intervals_are_welch_tests_at_the_corrected_levels():
    arm = get_experiment(run_night(TABLE, "y ~ arm")).arms[0]
    test = stats.ttest_ind(TABLE.y[TABLE.arm == "B"], TABLE.y[TABLE.arm == "A"], equal_var=False)
    assert (arm.fixed_ci_low, arm.fixed_ci_high) == pytest.approx(test.confidence_interval(0.975))
    assert (arm.ci_low, arm.ci_high) == pytest.approx(test.confidence_interval(0.98))


def test_level_absent_from_an_arm_is_left_out_of_the_adjustment():
    table = TABLE.assign(site=np.where((TABLE.index < 12) & (TABLE.arm != "B"), "rare", "usual"))
    outputs = run_night(table, "y ~ arm + x + site")
    assert get_experiment(outputs).reduced_covariates == ("site",)
    np.testing.assert_allclose(get_estimates(outputs), get_estimates(run_night(TABLE)))


def test_report_quotes_the_experiment_everywhere():
    outputs = run_night(TABLE, with_plots=True, variants=["raw", "log_linear"])
    model, (first, second) = outputs.results.models[0], get_experiment(outputs).arms
    conclusions = [each for each in model.conclusions if each.variable == "arm"]
    assert [(c.end, c.estimate, c.ci_low, c.ci_high) for c in conclusions] == [
        (arm.level, arm.estimate, arm.ci_low, arm.ci_high) for arm in (first, second)
    ]
    assert [(c.verdict, c.on_summary) for c in conclusions] == [
        ("clear", True),
        ("uncertain", False),
    ]
    assert [c.variable for c in model.conclusions if "caused" in c.text] == ["arm"]
    sentence = conclusions[0].text.removeprefix("Arm. ")
    assert extract_text(parse_html(outputs.html)).count(sentence) == 2  # page 1 and Findings
    assert all("arm" not in score.contrasts for score in model.shapes.scores)


@pytest.mark.parametrize(
    ("formula", "keys", "decision", "headline"),
    [
        ("y ~ arm + x", {}, "increase", "Arm B raised y by"),
        ("y ~ arm + x", {"experiment": {"better": "higher"}}, "win", "It worked: arm B raised y"),
        ("y ~ arm + x", {"experiment": {"better": "lower"}}, "loss", "It backfired: arm B raised"),
        ("y ~ arm + x", {"matters": 5}, "too_small", "No worthwhile effect on y"),
        ("null ~ arm", {}, "undecided", "No clear effect"),
        ("null ~ arm", {"matters": 0.01}, "undecided", "Too early to tell"),
        ("null ~ arm", {"matters": "5%"}, "no_effect", "No worthwhile effect"),
    ],
)
def test_headline_states_the_decision(formula, keys, decision, headline):
    outputs = run_night(TABLE, formula, **keys)
    assert get_experiment(outputs).arms[0].decision == decision
    assert get_headline(outputs).startswith(headline)


@pytest.mark.parametrize(
    ("table", "formula", "reason", "words"),
    [
        (TABLE[(TABLE.arm != "B") | (TABLE.index < 6)], "y ~ arm + x", "few_rows", "too small"),
        (TABLE[TABLE.arm != "A"], "y ~ arm + x", "no_control", "no control group"),
        (TABLE.assign(z=TABLE.bought & (TABLE.arm != "B")), "z ~ arm", "no_variation", "never"),
        (TABLE.assign(z=2 * TABLE.x), "z ~ arm + x", "exact_fit", "give z exactly"),
        (TABLE.assign(z=TABLE.index < 9), "z ~ arm", "few_events", "too few cases"),
    ],
)
def test_unsupported_arm_has_words_and_no_figure(table, formula, reason, words):
    outputs = run_night(table, formula, with_plots=True)
    arm = get_experiment(outputs).get_arm("B")
    assert (arm.withheld, arm.estimate, arm.ci_low) == (reason, None, None)
    assert words in extract_text(parse_html(outputs.html)) and "caused" not in get_text(outputs)


@pytest.mark.parametrize(
    ("code", "table", "keys"),
    [
        ("split_mismatch", TABLE[(TABLE.arm != "C") | (TABLE.index < 300)], {}),
        ("split_mismatch", TABLE[TABLE.arm != "C"], {}),
        ("uneven_loss", TABLE.assign(y=TABLE.y.mask((TABLE.arm == "C") & (TABLE.index < 200))), {}),
        ("imbalance", TABLE.assign(x=TABLE.x + (TABLE.arm == "C")), {}),
        (
            "mixed_arms",
            TABLE.assign(u=np.r_[[0, 1] * 9, USERS[18:]]),
            {"dataset": {"id": "u"}},
        ),
    ],
)
def test_failed_check_withdraws_the_causal_claim(code, table, keys):
    outputs = run_night(table, experiment={"split": dict.fromkeys("ABC", 1)}, **keys)
    assignment_codes = {"split_mismatch", "uneven_loss", "imbalance", "mixed_arms"}
    assert {each.code for each in outputs.results.models[0].findings} & assignment_codes == {code}
    assert get_headline(outputs).startswith("Do not act") and "caused" not in get_text(outputs)


def test_gain_is_ruled_out_only_in_the_better_direction():
    interval = Interval(estimate=-1, low=-2.5, high=0.5)
    decisions = [lifts.select_decision(interval, 1, better) for better in ("higher", "lower", None)]
    assert decisions == ["no_gain", "undecided", "undecided"]


def test_split_is_counted_in_units():
    table, split = pd.concat([TABLE, TABLE[TABLE.arm == "B"]]), {"split": dict.fromkeys("ABC", 1)}
    with_ids = table.assign(user=table.index)
    by_rows, by_units = (
        run_night(rows, experiment=split, dataset=dataset).results.models[0]
        for rows, dataset in ((table, {}), (with_ids, {"id": "user"}))
    )
    assert "split_mismatch" in get_raised_codes(by_rows) - get_raised_codes(by_units)


def test_looks_survive_reruns_failures_and_edits():
    first = run_night(TABLE[:300])
    rerun = run_night(TABLE[:300][::-1], previous=first, matters=0.1)
    assert get_experiment(rerun).looks == get_experiment(first).looks
    assert get_experiment(rerun).arms[0].ci_low == pytest.approx(
        get_experiment(first).arms[0].ci_low
    )
    failed = run_night(TABLE.drop(columns="y"), previous=rerun)
    assert failed.results.failed_models
    second = run_night(TABLE, "y ~ arm", previous=failed)
    experiment = get_experiment(second)
    assert (experiment.looks.count, experiment.looks.first_size) == (2, 300)
    # The first look spent 2% of 2.5%, and the data have doubled.
    boundary = np.sqrt(np.log(2) + 2 * np.log(2 * stats.norm.isf(0.01) * stats.norm.pdf(0) / 0.005))
    arm = experiment.arms[0]
    assert (arm.ci_high - arm.estimate) / arm.std_error == pytest.approx(boundary, rel=0.015)
    assert_contains_in_order(get_text(second), "two different sets of data", "wider")
    repeated = get_experiment(run_night(TABLE, "y ~ arm", previous=second))
    assert (repeated.looks, repeated.arms[0].ci_low) == (experiment.looks, arm.ci_low)


def test_new_decision_is_a_notable_change():
    second = run_night(TABLE, previous=run_night(TABLE[:18]))
    assert "m: The verdict on arm B was “not clear”, and is now “higher”." in list_notable_changes(
        second.results
    )
    assert list_notable_changes(run_night(TABLE, previous=second).results) == []


@pytest.mark.parametrize(
    ("north_effect", "south_effect", "headline"),
    [
        (2, -2, "Mixed results: arm B raised z for “north”, and lowered it for “south”"),
        (2, 0, "Arm B raised z for “north”"),
        (0, 0, "No clear effect on z from arm B or arm C, for any one region"),
        (2, 2, "overall"),
    ],
)
def test_segment_headline_says_where_the_arm_worked(north_effect, south_effect, headline):
    effects = np.where(TABLE.region == "north", north_effect, south_effect) * (TABLE.arm == "B")
    outputs = run_night(TABLE.assign(z=TABLE.null + effects), "z ~ arm", by="region")
    assert get_headline(outputs).endswith(headline)


def test_relative_interval_satisfies_fiellers_equation():
    arm = get_experiment(run_night(TABLE, "y ~ arm")).arms[0]
    treated, control = (TABLE.y[TABLE.arm == level] for level in "BA")
    for ratio, sign in ((1 + arm.relative_low, 1), (1 + arm.relative_high, -1)):
        statistic = stats.ttest_ind(treated, ratio * control, equal_var=False).statistic
        assert sign * statistic == pytest.approx((arm.ci_high - arm.estimate) / arm.std_error)


def test_segments_are_corrected_and_keep_their_history():
    first = run_night(TABLE[:450], by="region", with_plots=True)
    assert get_experiment(first).looks.comparisons == 6
    assert_contains_in_order(
        extract_text(parse_html(first.html)), "north", "(control)", "Higher", "south", "(control)"
    )
    absent = run_night(TABLE[TABLE.region == "north"], by="region", previous=first)
    models = run_night(TABLE, by="region", previous=absent).results.models
    assert [model.experiment.looks.count for model in models] == [2, 3]


@pytest.mark.parametrize(
    ("formula", "keys", "words"),
    [
        ("y ~ arms + x", {}, "did you mean 'arms'"),
        ("y ~ log(arm)", {}, "set of groups"),
        ("y ~ arm", {"controls": ["arm"]}, "remove it from `controls`"),
        ("y ~ arm", {"experiment": {"split": {"A": "50%", "B": "30%"}}}, "total 100%"),
        ("y ~ arm", {"experiment": {"split": {"B": 1, "C": 1}}}, "no share for the control"),
        ("y ~ arm", {"family": "multinomial"}, "name that level as `event`"),
    ],
)
def test_invalid_config_names_its_fix(formula, keys, words):
    with pytest.raises(ConfigError, match=words):
        load_config(formula, **keys)


def test_check_finds_a_misspelled_control(tmp_path):
    TABLE.to_csv(tmp_path / "d.csv", index=False)
    model = {"formula": "y ~ arm", "experiment": {"arm": "arm", "control": "Z"}}
    mapping = {"datasets": {"d": {"path": "d.csv"}}, "models": {"m": model}}
    (problem,) = find_data_problems(load_config_mapping(mapping, tmp_path), NOW)
    assert "Its values are A, B, C" in str(problem)
