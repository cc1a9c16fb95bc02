"""The exact text of config errors."""

from pathlib import Path

import pytest

from plainfit.config.loader import load_config
from plainfit.core.problems import ConfigError

INVALID_CONFIG = """\
titel: Sales
datasets:
  cars:
    pth: cars.csv
    noun: home
    variables:
      mpg: {label: economy, in mpg}
      hp: power
  db:
    url: sqlite:///a.db
    query: SELECT 1
    checks: {max_age: 2d}
models:
  first:
    dataset: car
    formula: y ~ x +
    family: poison
    exposure: days
    variants:
      - raw
      - centred
      - raw
  second:
    formula: y ~ size
    controls: [sise]
    label: Size
    variants: [raw]
    headline: quadratic
    errors: {hac: many}
    errors: HC1
  third: {dataset: db, formla: y ~ x}
report:
  accent: #0A6299
"""
EXPECTED_ERRORS = """\
c.yaml:1: the config has an unknown key 'titel'.
  Fix: did you mean 'title'?
c.yaml:4: dataset 'cars' has an unknown key 'pth'.
  Fix: did you mean 'path'?
c.yaml:5: `noun` must be a singular and a plural, not 'home'.
  Fix: write it like `[home, homes]`.
c.yaml:7: variable 'mpg' has an unknown key 'in mpg'.
  Fix: inside { }, put quotes round a value that has a comma. Otherwise choose from label, unit, \
per, verb, note, type, reference, levels.
c.yaml:8: variable 'hp' must hold keys with values, not 'power'.
  Fix: write `key: value` lines under it, such as `label: ...`, with no dashes before them.
c.yaml:12: dataset 'db' has `max_age`, but a query has no age without `time`.
  Fix: set `time` to the column that dates the rows.
c.yaml:15: there is no dataset 'car'.
  Fix: did you mean 'cars'?
c.yaml:16: the formula ends after '+'.
  Fix: add a column's name, or remove that sign.
c.yaml:17: `family` cannot be 'poison'.
  Fix: did you mean 'poisson'?
c.yaml:21: `variants` cannot be 'centred'.
  Fix: did you mean 'centered'?
c.yaml:22: `variants` lists 'raw' twice.
  Fix: remove one.
c.yaml:23: model 'second' does not say which dataset it uses.
  Fix: add `dataset`, with one of cars, db.
c.yaml:25: the control 'sise' is not a predictor in the formula.
  Fix: add it to the formula; or did you mean 'size'?
c.yaml:26: model 'second' has an unknown key 'label'.
  Fix: it belongs under a variable's name: check its indentation.
c.yaml:28: the headline 'quadratic' is not among the model's variants.
  Fix: add it to `variants`, or remove `headline`.
c.yaml:29: `hac` must be a whole number from 0 up, not 'many'.
  Fix: write it like `12`.
c.yaml:30: 'errors' is set twice, here and on line 29.
  Fix: remove or rename one of them.
c.yaml:31: model 'third' has an unknown key 'formla'.
  Fix: did you mean 'formula'?
c.yaml:33: `accent` has no value.
  Fix: give it one, or remove it. A value that starts with # needs quotes."""


def test_invalid_config_reports_each_problem_once(get_error):
    assert get_error(INVALID_CONFIG) == EXPECTED_ERRORS


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("{path: a.csv, url: 'sqlite://'}", "has both `path` and `url`"),
        ("{url: 'sqlite://'}", "has `url` but no `query`"),
        ("{path: a.csv, query: SELECT 1}", "has `query` but no `url`"),
        ("", "does not say where its data are"),
    ],
)
def test_dataset_requires_exactly_one_source(get_error, source, cause):
    error = get_error(f"datasets:\n  d: {source}\nmodels: {{m: {{formula: y ~ x}}}}")
    assert error.splitlines()[::2] == [f"c.yaml:2: dataset 'd' {cause}."]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("title: Sales: 2024", "there is a colon where no key can start."),
        ("title: 'Sales", "a quote is never closed."),
        ("panel: [a, b", "a [ or { is never closed, or a value inside it needs quotes."),
        ("title:Sales", "this line is not `key: value`."),
        (
            "title: `a b` ~ x",
            "a value starts with a sign that YAML reserves, such as ` % @ , | or -.",
        ),
        ("title: ,", "a value starts with a sign that YAML reserves, such as ` % @ , | or -."),
        ('title: "C:\\data"', "a backslash inside double quotes is read as a code."),
        ("title: *.csv", "a value that starts with * must name an earlier anchor (&name)."),
        ("title: *none", "a value that starts with * must name an earlier anchor (&name)."),
        ("title: ! test", "a value that starts with ! is read as a YAML tag."),
        ("title: !!python/name:os.sep", "a value that starts with ! is read as a YAML tag."),
        ("title: 'a' b", "the indentation or punctuation here does not fit the lines above."),
        ("\ttitle: a", "this line is indented with a tab, and others with spaces."),
        ("title: a\x07", "there is an invisible control character (U+0007)."),
        ("[a]: b", "a key must be plain text."),
        ("<<: a", "<< can only merge keys."),
    ],
)
def test_yaml_syntax_error_reports_line_and_cause(get_error, build_config, line, cause):
    assert get_error(build_config(model=line)).splitlines()[::2] == [f"c.yaml:9: {cause}"]


@pytest.mark.parametrize(
    ("text", "first_line"),
    [
        ("", "c.yaml: the config has no `datasets`."),
        ("a,b\n1,2\n", "c.yaml: the config must hold keys with values, not 'a,b 1,2'."),
        ("datasets: {}\nmodels: {}", "c.yaml:1: `datasets` is empty."),
        (
            "datasets: [a]\nmodels: {}",
            "c.yaml:1: `datasets` must hold keys with values, not a list of 1.",
        ),
        ("title: a\n---\ntitle: b", "c.yaml:3: a second YAML document starts here."),
        (b"PK\x03\x04\x81\x8d\xff\x00", "c.yaml: the config is not text."),
    ],
)
def test_non_config_file_is_rejected(get_error, text, first_line):
    assert get_error(text).splitlines()[0] == first_line


def test_missing_file_raises_config_error():
    with pytest.raises(ConfigError, match=r"^no\.yaml: the config cannot be read: no such file"):
        load_config(Path("no.yaml"))


def test_log_of_categorical_variable_is_rejected(get_error, build_config):
    text = build_config(dataset="variables: {x: {type: categorical}}", formula="y ~ log(x)")
    assert get_error(text).startswith("c.yaml:8: the formula has log(x), but 'x' is categorical.")


def test_controls_check_is_deferred_for_dot_formula(load_text, build_config):
    assert load_text(build_config(formula="y ~ .", model="controls: age"))


@pytest.mark.parametrize(
    "dataset",
    [
        "URL",
        "[URL]",
        "{url: 'URL'}",
        "{path: 'URL'}",
        "{ulr: 'URL'}",
        "{url: ['URL']}",
        "{url: 'URL}",
        "{url: 'ann:hunter2 at host'}",
        "{timeout: 'URL'}",
        "{'URL'}",
        "{url: postgresql://ann:x,hunter2@host/db}",
    ],
)
def test_error_message_omits_password(get_error, dataset):
    dataset = dataset.replace("URL", "postgresql://ann:hunter2@host/db")
    assert "hunter2" not in get_error(f"datasets:\n  d: {dataset}\n")
