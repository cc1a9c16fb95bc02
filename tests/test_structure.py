"""The packages are layered: each imports only from those earlier in the data flow."""

import ast
from functools import cache
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

SOURCE = Path(__file__).parents[1] / "pipeline"
# Each layer may import only those before it.
LAYERS = [
    *("core", "methods", "results", "config", "data", "design", "estimators", "analysis"),
    *("narrative", "diagnostics", "document", "renderers", "prediction", "calculator"),
    *("scaffold", "runner", "api", "__init__", "cli", "__main__"),
]
ROW_LEVEL_LAYERS = {
    *("data", "design", "estimators", "analysis"),
    *("diagnostics", "prediction", "calculator", "scaffold"),
}
READER_LIBRARIES = {"pyarrow", "duckdb", "sqlalchemy", "python_calamine", "pyreadstat"}
# The layers that use fits, and the only modules of `estimators` that they may import.
FIT_CLIENT_LAYERS = ["analysis", "diagnostics", "prediction", "calculator", "scaffold"]
ESTIMATOR_INTERFACE = {
    *("fitted_model", "stored_model", "variant_fits", "cross_products", "linear_predictor"),
    *("covariance.base", "covariance.error_plan", "time_series.error_process"),
    *("auc", "cross_validation", "group_sums", "hypothesis_tests", "predictive_margins"),
    "separated_levels",
}
SOLVER_STATE = {"factorization", "extended_parameters", "serial_filter", "fixed_effects"}
# Any layer may import the package's version.
EXEMPT_IMPORTS = {"plainfit.__version__"}


@cache
def collect_imports():
    """Return each module's fully qualified imports, including those inside functions."""
    by_module = {}
    for path in sorted(SOURCE.rglob("*.py")):
        parts = path.relative_to(SOURCE).with_suffix("").parts
        by_module[".".join(parts)] = parse_imports(
            path.read_text(encoding="utf-8"), ".".join(parts[:-1])
        )
    return by_module


def parse_imports(code, package):
    names = set()
    for node in ast.walk(ast.parse(code)):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            names |= {f"{module}.{alias.name}" for alias in node.names}
    return names - EXEMPT_IMPORTS


def get_layer(name):
    """Return the plainfit layer of `name`, or its top-level library."""
    top, *rest = name.split(".")
    if top != "plainfit":
        return top
    return rest[0] if rest and rest[0] in LAYERS else "__init__"


def find_imports(layer, banned):
    return sorted(
        f"{module} imports {name}"
        for module, names in collect_imports().items()
        for name in names
        if get_layer(module) == layer and get_layer(name) in banned
    )


def test_parser_detects_every_import_form():
    code = "import plainfit.cli\nfrom plainfit import runner\ndef f():\n    from ..data import read"
    assert set(map(get_layer, parse_imports(code, "plainfit.narrative"))) == {
        "cli",
        "runner",
        "data",
    }


def test_every_package_is_listed_in_layers():
    assert {module.split(".")[1] for module in collect_imports()} == set(LAYERS)


@pytest.mark.parametrize("layer", LAYERS)
def test_layer_imports_only_lower_layers(layer):
    assert find_imports(layer, LAYERS[LAYERS.index(layer) + 1 :]) == []


@pytest.mark.parametrize("layer", ["results", "narrative", "document", "renderers"])
def test_presentation_layers_import_no_row_data(layer):
    assert find_imports(layer, ROW_LEVEL_LAYERS | READER_LIBRARIES) == []
    # EPOCH is needed to format dates; everything else in `core.table` is row data.
    row_imports = (entry for entry in find_imports(layer, {"core"}) if ".core.table." in entry)
    assert [entry for entry in row_imports if not entry.endswith(".EPOCH")] == []


@pytest.mark.parametrize("layer", FIT_CLIENT_LAYERS)
def test_fit_clients_import_only_the_estimator_interface(layer):
    entries = find_imports(layer, {"estimators"})
    modules = {entry.split(" plainfit.estimators.")[1].rpartition(".")[0] for entry in entries}
    assert modules <= ESTIMATOR_INTERFACE


@pytest.mark.parametrize("layer", FIT_CLIENT_LAYERS)
def test_fit_clients_access_no_solver_state(layer):
    accesses = [
        f"{path.name}: {ast.unparse(node)}"
        for path in (SOURCE / "plainfit" / layer).rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.Attribute)
        and (node.attr in SOLVER_STATE or ast.unparse(node).endswith(".frame.spec.model"))
    ]
    assert accesses == []


def test_import_graph_is_acyclic():
    def resolve_module(name):
        return next(
            (prefix for prefix in (name, name.rpartition(".")[0]) if prefix in collect_imports()),
            "",
        )

    graph = {module: set(map(resolve_module, names)) for module, names in collect_imports().items()}
    assert set(TopologicalSorter(graph).static_order()) >= set(graph)
