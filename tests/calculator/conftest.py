import pytest

from calculator.calculator_support import MODELS, generate_rows
from plainfit.runner.build_outputs import build_outputs
from plainfit.runner.validate import load_validated_config
from renderers.configs import write_config
from support import NOW


@pytest.fixture(scope="session")
def outputs(tmp_path_factory):
    models = {name: {"variants": ["raw"], **keys} for name, keys in MODELS.items()}
    path = write_config(
        tmp_path_factory.mktemp("calculator"),
        "rows",
        generate_rows(),
        models,
        {"variables": {"size": {"label": "floor area", "unit": "m²"}, "amount": {"unit": "$"}}},
        report={"sections": ["calculator"]},
    )
    outputs = build_outputs(load_validated_config(path), NOW, with_plots=True)
    assert [model.error for model in outputs.results.failed_models] == []
    return outputs
