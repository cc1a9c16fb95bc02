"""The accepted forms of config values, and their parsed results."""

import hashlib
from pathlib import Path

import pytest

from plainfit.config.loader import load_config_mapping
from plainfit.config.schema import Checks, Errors, Matters, Variable
from plainfit.core.problems import ConfigError
from plainfit.data.problem_codes import ReadProblem


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("errors: hc3", Errors(kind="HC3")),
        ("errors: Classical", Errors(kind="classical")),
        ("errors: {cluster: firm}", Errors(kind="cluster", cluster="firm")),
        ("errors: {HAC: 12}", Errors(kind="hac", hac=12)),
        ("matters: 2000", Matters(size=2000, kind="units")),
        ("matters: $2,000", Matters(size=2000, kind="units")),
        ("matters: 1.5 €", Matters(size=1.5, kind="units")),
        ("matters: 5%", Matters(size=5, kind="percent")),
        ("matters: 2 PP", Matters(size=2, kind="points")),
        ("confidence: 90%", 0.9),
        ("family: Negative Binomial", "negative_binomial"),
        ("variants: ALL", "all"),
        ("variants: [all]", "all"),
        ("variants: Raw", ("raw",)),
        ("variants: [log-log, raw]", ("log_log", "raw")),
        ("panel: firm", ("firm",)),
        ("weights: '`head count`'", "head count"),
        ("event: Yes", "Yes"),
        ("event: NO", "NO"),
        ("event: 010", "010"),
        ("event: 1:30", "1:30"),
        ("event: None", "None"),
        ("event: 'null'", "null"),
        ("event: null", None),
        ("headline:", "auto"),
    ],
)
def test_model_value_parses_to_expected(load_text, build_config, line, expected):
    model = load_text(build_config(model=line)).config.models["m"]
    assert getattr(model, line.split(":")[0]) == expected
    assert model.dataset == "d"


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("timeout: 90", 90),
        ("timeout: 2 min", 120),
        ("checks: {max_age: 36h, max_dropped: 10%}", Checks(max_age=129_600, max_dropped=0.1)),
        ("checks: {min_rows: 010}", Checks(min_rows=10)),
        ("checks:  # none yet", Checks()),
        ("missing: NULL", ("NULL",)),
        ("missing: [null, '', -99, '9,9']", ("null", "", "-99", "9,9")),
        ("missing: []", ()),
        ("delimiter: TAB", "\t"),
        ("delimiter: '\\t'", "\t"),
        ('delimiter: "\\t"', "\t"),
        ("delimiter: ;", ";"),
        ("noun: [home, homes]", ("home", "homes")),
        (
            "variables: {NO: {unit: [a, b]}, 2: }",
            {"NO": Variable(unit=("a", "b")), "2": Variable()},
        ),
        ("variables: {g: {levels: [b, a]}}", {"g": Variable(levels={"b": "b", "a": "a"})}),
    ],
)
def test_dataset_value_parses_to_expected(load_text, build_config, line, expected):
    dataset = load_text(build_config(dataset=line)).config.datasets["d"]
    assert getattr(dataset, line.split(":")[0]) == expected


@pytest.mark.parametrize(
    "line",
    [
        *(f"matters: {value}" for value in ("1,5", "0,500", "-3", "0", "$5%", "2 points", "1e999")),
        *(f"confidence: {value}" for value in ("95", "0.05", "1", "100%", "0,95", "nan")),
        *(
            f"errors: {v}"
            for v in ("HC4", "cluster", "{hac: 1.5}", "{hac: 1, cluster: a}", "[HC1]")
        ),
        "variants: []",
        "variants: [all, raw]",
        "panel: firm, year",
        "by: [a, b]",
        "headline: centered",
        "ridge: 5",
        "pcr: {components: 0}",
    ],
)
def test_invalid_model_value_is_rejected(get_error, build_config, line):
    assert get_error(build_config(model=line)).startswith("c.yaml:9: `")


@pytest.mark.parametrize(
    "line",
    [
        "checks: {max_dropped: 1}",
        "checks: {max_dropped: 120%}",
        "checks: {max_age: 36}",
        "missing: NA, -99",
        "noun: [a, b, c]",
        "encoding: klingon",
        "encoding: zlib",
        "delimiter: ';;'",
        "decimal: x",
        "variables: {x: {per: 0}}",
        "variables: {x: {levels: {1: low, 2: low}}}",
        "derive: {a: }",
    ],
)
def test_invalid_dataset_value_is_rejected(get_error, build_config, line):
    assert get_error(build_config(dataset=line)).startswith("c.yaml:5: `")


def test_paths_are_relative_to_the_config(load_text, build_config, tmp_path):
    text = build_config("report: {logo: ~/a.png, templates: /t, accent: '#0af', paper: LETTER}")
    config = load_text(text.replace("d.csv", r"data\*.csv")).config
    assert config.datasets["d"].path == tmp_path / "data" / "*.csv"
    assert (config.report.logo, config.report.templates) == (Path.home() / "a.png", Path("/t"))
    assert (config.report.accent, config.report.paper) == ("#00aaff", "letter")


def test_accent_rejects_non_hex_value(get_error, build_config):
    assert "must be a hex colour" in get_error(build_config("report: {accent: 'red; color: blue'}"))


def test_url_is_unexpanded_and_omitted_from_repr(load_text, build_config, monkeypatch):
    monkeypatch.setenv("HOST", "expanded")
    url = "postgresql://ann:hunter2@${HOST}/db"
    loaded = load_text(
        build_config(dataset="query: SELECT 1").replace("path: d.csv", f"url: {url}")
    )
    assert loaded.config.datasets["d"].url == url
    assert "hunter2" not in repr(loaded) + str(loaded.config)


def test_problem_is_located_at_nearest_key(load_text, build_config):
    text = build_config()
    loaded = load_text(text)

    def get_location(*key):
        return loaded.locate_problem(ReadProblem.EMPTY_FILE(key=key)).location

    assert get_location("models", "m", "formula") == "c.yaml:8"
    assert get_location("datasets", "d", "variables", "x") == "c.yaml:3"
    assert get_location() == "c.yaml"
    located = ReadProblem.EMPTY_FILE(key=("models",), location="d.csv:4")
    assert loaded.locate_problem(located).location == "d.csv:4"
    assert loaded.digest == hashlib.sha256(text.encode()).hexdigest()


def test_mapping_loads_like_equivalent_yaml(tmp_path):
    mapping = {
        "datasets": {
            "frame": {"variables": {"am": {"levels": {0: "auto", 1: "manual"}, "reference": 1}}},
            "file": {"path": Path("a.csv"), "missing": range(2)},
        },
        "models": {"m": {"dataset": "frame", "formula": "y ~ am", "event": True, "by": None}},
    }
    loaded = load_config_mapping(mapping, tmp_path, frame_names=["frame"])
    frame, file = loaded.config.datasets.values()
    assert frame.variables["am"] == Variable(levels={"0": "auto", "1": "manual"}, reference="1")
    assert (file.path, file.missing) == (tmp_path / "a.csv", ("0", "1"))
    assert (loaded.path, loaded.config.models["m"].event) == (None, "true")
    with pytest.raises(ConfigError, match=r"^datasets\.frame: dataset 'frame' does not say where"):
        load_config_mapping(mapping, tmp_path)


def test_recursive_mapping_is_rejected(tmp_path):
    mapping = {}
    mapping["models"] = mapping
    with pytest.raises(ConfigError, match="nests more than 20 levels"):
        load_config_mapping(mapping, tmp_path)
