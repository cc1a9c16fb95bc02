"""Configs and data for whole reports, and the command that writes them."""

from pathlib import Path

import numpy as np
import pandas as pd
import yaml

from support import run_cli

EXAMPLES = Path(__file__).parents[2] / "configs"
NINE_VARIANTS = "raw centered scaled standardized beta log_linear linear_log log_log quadratic"


def write_config(directory, name, frame, models, dataset=None, **top_level_keys):
    frame.to_csv(directory / f"{name}.csv", index=False)
    datasets = {"d": {"path": f"{name}.csv", **(dataset or {})}}
    path = directory / f"{name}.yaml"
    config = {**top_level_keys, "datasets": datasets, "models": models}
    path.write_text(yaml.safe_dump(config, sort_keys=False, allow_unicode=True), encoding="utf-8")
    return path


def run_configs(directory, *configs, formats="html,pdf", status=0):
    """Run the CLI on `configs`, and return its output directory."""
    process = run_cli(
        "run", *configs, "--out", directory / "out", "--formats", formats, "--jobs", 1
    )
    assert process.returncode == status and "Traceback" not in process.stderr, process.stderr
    return directory / "out"


def generate_shops(row_count=400):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"area": rng.uniform(50, 400, row_count), "staff": rng.integers(2, 20, row_count)}
    )
    frame["parking"] = rng.choice(["no", "yes"], row_count)
    frame["region"] = rng.choice(["north", "south", "west"], row_count)
    signal = 90 * frame.area + 800 * frame.staff + 5_000 * (frame.parking == "yes")
    return frame.assign(sales=40_000 + signal + rng.normal(0, 6_000, row_count))


def build_long_label(start):
    return f"{start} measured by the regional office over the whole of the period"[:59] + "x"


def write_wide_config(directory):
    """Nine variants and 40 terms. Every label has 60 characters, and sizes run from 1e-7 to 1e9."""
    rng, row_count = np.random.default_rng(0), 600
    names = [f"x{i}" for i in range(12)]
    frame = pd.DataFrame(rng.uniform(1, 3, (row_count, len(names))), columns=names)
    signal = frame @ np.linspace(1, 0, len(names)) + rng.normal(size=row_count)
    frame *= 10.0 ** np.resize([0, 9, -7, 3], len(names))
    variables = {name: {"label": build_long_label(f"quantity {name}")} for name in [*names, "y"]}
    variables["x1"] |= {"unit": "kilowatt hours per square metre"}
    variables["x2"] = {"label": "W" * 60}
    variables["y"] |= {"unit": "$"}
    for name, count in (("g", 21), ("h", 7), ("k", 2)):
        frame[name] = rng.integers(count, size=row_count)
        levels = {level: build_long_label(f"group {level}") for level in range(count)}
        variables[name] = {"label": build_long_label(f"kind {name}"), "levels": levels}
        signal += frame[name] % 2
    frame["y"] = 1e6 * (10 + signal)
    model = {"formula": "y ~ .", "variants": NINE_VARIANTS.split()}
    title = build_long_label("A title") * 3
    return write_config(
        directory, "wide", frame, {"m": model}, {"variables": variables}, title=title
    )


MARKUP = {
    "title": "</title><script>document.title='x'</script> {{ 6 * 7 }}",
    "outcome": "<img src=x onerror=alert(1)>",
    "column": "a'; DROP TABLE t; --",
    "label": "$5 to $10 {% raw %}",
    "unit": "<b>u</b>",
    "level": '"}</style><style>*{color:red}',
    "other_level": "&amp; $x^2$ \\frac",
    "noun": "<i>row</i>",
    "credit": "<a href=#x>me</a>",
    "model": "{# no #}<hr>",
}


def write_markup_config(directory):
    """HTML, Jinja, CSS, maths and SQL, in every field that takes user text."""
    frame = generate_shops().rename(columns={"staff": MARKUP["column"]})
    frame["parking"] = frame.parking.map({"no": MARKUP["level"], "yes": MARKUP["other_level"]})
    variables = {
        "sales": {"label": MARKUP["outcome"]},
        "area": {"label": MARKUP["label"], "unit": MARKUP["unit"]},
    }
    dataset = {"variables": variables, "noun": [MARKUP["noun"]] * 2, "credit": MARKUP["credit"]}
    formula = f"sales ~ area * parking + `{MARKUP['column']}`"
    models = {
        "m": {"formula": formula, "title": MARKUP["model"], "variants": ["raw", "standardized"]},
        "s": {"formula": "sales ~ area", "by": "parking", "variants": ["raw"]},
    }
    return write_config(directory, "markup", frame, models, dataset, title=MARKUP["title"])
