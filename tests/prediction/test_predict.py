"""Predictions for new rows, from a run's results after a round trip through JSON."""

import csv
import io
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from pytest import approx
from scipy import stats

from oracles import (
    draw_random_case,
    fit_reference_least_squares,
    fit_reference_likelihood,
    get_estimates,
)
from plainfit.core.problems import ConfigError, RunError
from plainfit.methods.families import FAMILIES
from plainfit.methods.variants import VARIANTS, RescaledVariant
from plainfit.prediction import predict_csv
from plainfit.results.run import parse_results, serialize_results
from support import build_analysis, run_analysis, run_cli


class TrainedModel:
    def __init__(self, directory: Path, frame: pd.DataFrame, formula: str, dataset=None, **keys):
        analysis = build_analysis(frame, {"m": {"formula": formula, **keys}}, dataset)
        self.loaded, self.results = (
            analysis.loaded,
            parse_results(serialize_results(run_analysis(analysis))),
        )
        self.path = directory / "new.csv"

    def predict_text(
        self, new_rows: pd.DataFrame | str | Path, variant: str = "raw", model: str = "m"
    ) -> str:
        if not isinstance(new_rows, Path):
            self.path.write_text(
                new_rows if isinstance(new_rows, str) else new_rows.to_csv(index=False), "utf-8"
            )
        out, path = io.StringIO(), new_rows if isinstance(new_rows, Path) else self.path
        notes = predict_csv(self.loaded, self.results, model, variant, path, out)
        self.notes = list(map(str, notes))
        return out.getvalue()

    def predict_frame(
        self, new_rows: pd.DataFrame | str | Path, variant: str = "raw"
    ) -> pd.DataFrame:
        return pd.read_csv(io.StringIO(self.predict_text(new_rows, variant)))


@pytest.fixture
def train_model(tmp_path: Path) -> Callable[..., TrainedModel]:
    return lambda *args, **keys: TrainedModel(tmp_path, *args, **keys)


FRAME = draw_random_case(0).frame
NEW_ROWS = draw_random_case(50, row_count=30).frame.drop(columns="y")
OUTPUT_COLUMNS = ["prediction", "ci_low", "ci_high", "pi_low", "pi_high"]


@pytest.mark.parametrize("errors", ["classical", "HC3", {"cluster": "c"}], ids=str)
@pytest.mark.parametrize("weighted", [False, True])
def test_linear_intervals_match_reference_for_each_shape(
    train_model, errors, weighted: bool
) -> None:
    case = draw_random_case(1, weighted=weighted)
    trained = train_model(
        case.frame, case.formula, errors=errors, confidence=0.9, **case.model_config
    )
    for name in ("raw", "quadratic", "log_linear", "linear_log", "log_log"):
        shaped = case if name == "raw" else case.apply_shape(name)
        fitted = fit_reference_least_squares(case, shaped.build_design(), shaped.y, errors)
        x, stored = (
            shaped.build_design(frame=NEW_ROWS),
            trained.results.models[0].get_variant(name).stored,
        )
        means = fitted.get_prediction(x, weights=np.ones(len(NEW_ROWS)))
        # Clusters limit the degrees of freedom of the mean to G - 1, but not those of the noise.
        mean_df = getattr(fitted, "df_resid_inference", fitted.df_resid)
        mean_width = stats.t.ppf(0.95, mean_df) * means.se_mean
        # test_held_out.py checks `unseen_variance` and `noise_scale`.
        noise = fitted.scale / case.weights.mean() + stored.unseen_variance
        assert stored.unseen_variance == 0 or "cluster" in errors
        assert stored.noise_scale is None or not (weighted or errors == "classical")
        case_width = np.hypot(mean_width, stats.t.ppf(0.95, fitted.df_resid) * np.sqrt(noise))
        offsets = [0 * mean_width, -mean_width, mean_width, -case_width, case_width]
        expected = (means.predicted_mean + np.array(offsets)).T
        if shaped.log_outcome:
            expected = np.exp(expected) * np.r_[[case.compute_mean(np.exp(fitted.resid))] * 3, 1, 1]
        count = 3 if stored.noise_scale else 5
        actual = trained.predict_frame(NEW_ROWS, name)[OUTPUT_COLUMNS[:count]].to_numpy()
        # The training outcome is never negative, so no bound is.
        assert actual == approx(expected[:, :count].clip(0), rel=1e-8)


def test_unit_variants_predict_same_as_raw(train_model) -> None:
    trained = train_model(FRAME, "y ~ x*z + g")
    names = [name for name, variant in VARIANTS.items() if isinstance(variant, RescaledVariant)]
    assert len({trained.predict_text(NEW_ROWS, name) for name in names}) == 1


def test_stored_transforms_reproduce_predictions(train_model) -> None:
    trained = train_model(FRAME, "y ~ log(x) + z")
    variant = trained.results.models[0].get_variant("standardized")
    b, transforms = get_estimates(variant), variant.transforms
    inputs = {"log(x)": np.log(NEW_ROWS.x), "z": NEW_ROWS.z}
    z = sum(
        b[name] * (v - transforms[name].center) / transforms[name].scale
        for name, v in inputs.items()
    )
    expected = (b["Intercept"] + z) * transforms["y"].scale + transforms["y"].center
    assert trained.predict_frame(NEW_ROWS).prediction.to_numpy() == approx(expected.to_numpy())


@pytest.mark.parametrize(
    "family", [name for name in FAMILIES if FAMILIES[name].estimator == "maximum_likelihood"]
)
def test_nonlinear_family_predictions_match_reference(train_model, family: str) -> None:
    case = draw_random_case(2, family)
    actual = train_model(
        case.frame, case.formula, errors="classical", **case.model_config
    ).predict_frame(NEW_ROWS)
    reference, x = (
        fit_reference_likelihood(case, case.build_design()),
        case.build_design(frame=NEW_ROWS).to_numpy(),
    )
    if family in ("ordinal", "multinomial"):
        arguments = (reference.parameters.reshape(2, -1).T, x) if family == "multinomial" else None
        probabilities = reference.model.predict(*(arguments or (reference.parameters, x[:, 1:])))
        assert actual.filter(like="probability_").to_numpy() == approx(probabilities, abs=1e-6)
        assert actual.prediction.tolist() == probabilities.argmax(axis=1).tolist()
        return
    width = x.shape[1]
    half_width = 1.959963984540054 * np.sqrt(
        (x @ reference.covariance[:width, :width] * x).sum(axis=1)
    )
    bounds = x @ reference.parameters[:width] + np.outer([0, -1, 1], half_width)
    bounds = (
        np.exp(bounds) * NEW_ROWS.e.to_numpy()
        if "exposure" in case.model_config
        else reference.model.cdf(bounds)
    )
    assert list(actual)[-3:] == OUTPUT_COLUMNS[:3]
    assert actual[OUTPUT_COLUMNS[:3]].to_numpy() == approx(bounds.T, rel=1e-6)


def test_shrinkage_predictions_match_coefficients(train_model) -> None:
    trained = train_model(FRAME, "y ~ x + z + x:z", variants="all")
    for name, last in (("ridge", "prediction"), ("pcr", "prediction"), ("bayes", "pi_high")):
        b, actual = (
            get_estimates(trained.results.models[0].get_variant(name)),
            trained.predict_frame(NEW_ROWS, name),
        )
        expected = (
            b["Intercept"]
            + b["x"] * NEW_ROWS.x
            + b["z"] * NEW_ROWS.z
            + b["x:z"] * NEW_ROWS.x * NEW_ROWS.z
        )
        assert (list(actual)[-1], actual.prediction.to_numpy()) == (
            last,
            approx(expected.to_numpy()),
        )


def test_smearing_preserves_mean(train_model) -> None:
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.normal(size=5_000), "y": rng.lognormal(size=5_000)})
    actual = train_model(frame, "log(y) ~ x").predict_frame("x\n0\n0.1\n")
    assert actual.prediction[0] == approx(np.exp(0.5), rel=0.05)


def test_invalid_rows_are_blank_and_counted(train_model) -> None:
    trained = train_model(FRAME, "y ~ log(x) + g")
    actual = trained.predict_frame("x,g\n1,a\n0,a\n,b\n1,new\n1,\n900,C\n")
    assert actual.prediction.notna().tolist() == [True, False, False, False, False, True]
    assert actual[OUTPUT_COLUMNS][1:5].isna().all(axis=None)
    assert trained.notes[-5:] == [
        "Left 1 of 6 rows blank: x is missing.",
        "Left 1 of 6 rows blank: x is zero or less, so it has no log.",
        "Left 1 of 6 rows blank: g is missing.",
        "Left 1 of 6 rows blank: g has a level that the model has not seen.",
        "In 1 of 6 rows, x is outside the range that the model was fitted on.",
    ]


def test_unseen_level_combination_is_blank(train_model) -> None:
    frame = FRAME[(FRAME.g != "c") | (FRAME.b == 2)]
    actual = train_model(frame, "y ~ g*b").predict_frame("g,b\nc,2\nc,5\nb,5\n").prediction
    means = frame.groupby(["g", "b"]).y.mean()
    assert actual.tolist() == approx([means["c", 2], np.nan, means["b", 5]], nan_ok=True)


def test_derive_applies_and_filter_does_not(train_model) -> None:
    dataset = {"derive": {"ratio": "x / z"}, "filter": "y > 5 and u > -1", "time": "t"}
    actual = train_model(FRAME, "y ~ ratio", dataset).predict_frame(NEW_ROWS[["x", "z"]])
    expected = smf.ols("y ~ I(x / z)", FRAME.query("y > 5 and u > -1")).fit().predict(NEW_ROWS)
    assert actual.prediction.to_numpy() == approx(expected.to_numpy())


def test_rows_use_model_of_their_segment(train_model) -> None:
    frame = FRAME.assign(g=FRAME.g.mask(FRAME.index == 0, "tiny"))
    trained = train_model(frame, "y ~ x", by="g")
    actual = trained.predict_frame("g,x\nb,1\na,1\ntiny,1\nnew,1\n").prediction
    fits = [smf.ols("y ~ x", frame[frame.g == g]).fit() for g in "ba"]
    assert actual.tolist() == approx([f.params.sum() for f in fits] + [np.nan] * 2, nan_ok=True)
    assert trained.notes == ["Left 2 of 4 rows blank: no model was fitted for their g."]


def test_input_cells_are_written_unchanged(train_model) -> None:
    trained = train_model(FRAME, "y ~ x")
    text = 'id,note,x,prediction\n007,"a, ""b""\nc",1.50,old\n12345678901234567890,NA,"1,200.5",\n'
    rows = list(csv.reader(io.StringIO(trained.predict_text(text))))
    assert rows[0][:5] == ["id", "note", "x", "prediction_input", "prediction"]
    assert [row[:4] for row in rows[1:]] == list(csv.reader(io.StringIO(text)))[1:]


def test_new_rows_keep_the_types_of_the_training_data(train_model) -> None:
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(FRAME.t, "D")
    codes = FRAME.g.map({"a": "01", "b": "10", "c": "NA"})
    frame = FRAME.assign(day=days, code=codes, flag=FRAME.b == 2)
    trained = train_model(
        frame, "y ~ day + code + flag + C(w)", {"variables": {"code": {"reference": "NA"}}}
    )
    expected = smf.ols("y ~ t + code + flag + C(w)", frame).fit().fittedvalues
    for codes in (["10"], ["01"], ["01", "NA"]):
        rows = frame[frame.code.isin(codes)].drop_duplicates("code")
        assert trained.predict_frame(rows).prediction.tolist() == approx(
            expected[rows.index].tolist()
        )


def test_multi_block_parquet_keeps_rows_aligned(train_model, tmp_path: Path) -> None:
    rows, path = 140_000, tmp_path / "new.parquet"
    new_rows = pd.DataFrame({"id": np.arange(rows) * 10**9, "x": np.linspace(1, 2, rows)})
    new_rows.assign(day=pd.Timestamp("2024-02-03")).to_parquet(path, row_group_size=20_001)
    actual = train_model(FRAME, "y ~ x").predict_frame(path)
    assert actual.id.equals(new_rows.id) and set(actual.day) == {"2024-02-03"}
    np.testing.assert_allclose(actual.prediction, smf.ols("y ~ x", FRAME).fit().predict(new_rows))


def test_invalid_arguments_and_data_raise_errors(train_model, tmp_path: Path) -> None:
    trained = train_model(FRAME.assign(y=FRAME.y - 9), "y ~ x", panel=["c"])
    for variant, model, message in [
        ("raw", "mm", "did you mean 'm'"),
        ("rav", "m", "did you mean 'raw'"),
        ("within", "m", "`within` cannot predict"),
        ("ridge", "m", "add it to `variants`"),
    ]:
        with pytest.raises(ConfigError, match=message):
            trained.predict_text(NEW_ROWS, variant, model)
    for new_rows, variant, message in [
        (NEW_ROWS, "log_linear", "has no log"),
        ("xx,z\n1,2\n", "raw", "has no column 'x'"),
        ("x,z\n1,2\nabc,3\n", "raw", "abc"),
        (tmp_path / "absent.csv", "raw", "there is no file"),
    ]:
        with pytest.raises(RunError, match=message):
            trained.predict_text(new_rows, variant)


def test_cli_predictions_match_reference(tmp_path: Path) -> None:
    FRAME.to_csv(tmp_path / "d.csv", index=False)
    (tmp_path / "c.yaml").write_text("datasets: {d: {path: d.csv}}\nmodels: {m: {formula: y ~ x}}")
    assert run_cli("run", "c.yaml", "--formats", "json", cwd=tmp_path).returncode == 0
    command_line = "predict c.yaml --model m --variant centered --data d.csv"
    process = run_cli(*command_line.split(), cwd=tmp_path)
    actual = pd.read_csv(io.StringIO(process.stdout)).prediction
    np.testing.assert_allclose(actual, smf.ols("y ~ x", FRAME).fit().fittedvalues)


def test_default_variant_is_the_shape_of_the_summary(tmp_path):
    rng = np.random.default_rng(0)
    x = rng.uniform(-3, 3, 200)
    frame = pd.DataFrame({"x": x, "y": 20 - x**2 + rng.normal(size=200)})
    text = TrainedModel(tmp_path, frame, "y ~ x").predict_text(frame[["x"]], None)
    expected = smf.ols("y ~ x + I(x ** 2)", frame).fit().fittedvalues
    assert pd.read_csv(io.StringIO(text)).prediction.to_numpy() == approx(expected.to_numpy())
