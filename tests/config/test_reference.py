import re
from pathlib import Path

import pytest
import yaml

from plainfit.config.loader import load_config
from plainfit.config.reference import build_json_schema, render_documents, render_reference
from plainfit.config.schema import Config
from plainfit.config.section import (
    get_section_class,
    get_value_type,
    has_named_entries,
    walk_sections,
)

ROOT = Path(__file__).parents[2]
CONFIGS = sorted(
    [*ROOT.parent.glob("shared/reference/*/config.yaml"), *ROOT.glob("configs/*.yaml")]
)


@pytest.fixture(scope="module")
def validator():
    draft = pytest.importorskip("jsonschema").Draft7Validator
    draft.check_schema(build_json_schema())
    return draft(build_json_schema())


def test_generated_docs_match_schema():
    for name, text in render_documents().items():
        saved = (ROOT / "docs" / name).read_text(encoding="utf-8")
        assert saved == text, "run: python -m plainfit.config.reference docs"


def test_every_key_has_description_and_value_type():
    for _, section in walk_sections(Config):
        for name, field in section.model_fields.items():
            assert field.description, name
            assert get_value_type(field) or get_section_class(field) or has_named_entries(field), (
                name
            )


def test_reference_example_loads(load_text):
    assert load_text(re.findall("(?s)```yaml\n(.*?)```", render_reference())[0])


@pytest.mark.parametrize("path", CONFIGS, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_example_configs_load_and_satisfy_json_schema(validator, path):
    load_config(path)
    validator.validate(yaml.safe_load(path.read_bytes()))


@pytest.mark.parametrize(
    ("line", "valid"),
    [
        ("family: Negative Binomial", True),
        ("errors: hc3", True),
        ("errors: {hac: 12}", True),
        ("matters: $2,000", True),
        ("confidence: 90%", True),
        ("event: Yes", True),
        ("variants: all", True),
        ("panel: firm", True),
        ("weights:", True),
        ("famly: linear", False),
        ("family: lineal", False),
        ("errors: {hac: 1, cluster: a}", False),
        ("matters: lots", False),
        ("confidence: 95", False),
        ("variants: [raw, centred]", False),
    ],
)
def test_json_schema_matches_loader(validator, load_text, get_error, build_config, line, valid):
    text = build_config(model=line)
    assert validator.is_valid(yaml.safe_load(text)) == valid
    assert load_text(text) if valid else get_error(text)
