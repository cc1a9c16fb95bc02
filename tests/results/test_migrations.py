"""Field names of earlier releases are migrated on load, and nothing else is renamed."""

import json
from dataclasses import fields, is_dataclass

import pytest

from plainfit.results import (
    changes,
    models,
    monitoring,
    run,
    standard_errors,
    variable_effects,
    variants,
)
from plainfit.results.migrations import RENAMED_FIELDS, migrate_field_names
from plainfit.results.run import Results, parse_results, serialize_results


def build_old_json(model_fields=(), **top_level_fields):
    model = {"name": "m", "readings": []} | dict(model_fields)
    document = {"title": "T", "created": "2025-03-01T02:00:00Z", "models": [model]}
    return json.dumps(document | top_level_fields)


def test_renamed_fields_match_the_record_classes():
    modules = (changes, models, monitoring, run, standard_errors, variable_effects, variants)
    current_fields = {
        (class_name, field.name)
        for module in modules
        for class_name, member in vars(module).items()
        if is_dataclass(member)
        for field in fields(member)
    }
    assert {(owner, new) for owner, _, new in RENAMED_FIELDS} <= current_fields
    assert not {(owner, old) for owner, old, _ in RENAMED_FIELDS} & current_fields


def test_dictionary_keys_equal_to_old_field_names_are_preserved():
    missing = {old: 1 for _, old, _ in RENAMED_FIELDS}
    results = parse_results(build_old_json({"missing": missing}))
    assert results.models[0].missing == missing
    assert parse_results(serialize_results(results)) == results


def test_watermark_is_migrated():
    """Release 0.1.0 had no watermarks, so its stored history does not cover them."""
    content = '{"readings": [], "watermarks": [{"at": "2025-03-01T02:00:00Z"}]}'
    migrated = json.loads(migrate_field_names(content, monitoring.MonitoringState))
    assert migrated["watermarks"] == [{"run_time": "2025-03-01T02:00:00Z"}]


def test_current_content_is_returned_unparsed():
    content = serialize_results(parse_results(build_old_json()))
    assert migrate_field_names(content, Results) is content


@pytest.mark.parametrize(
    "content",
    [
        build_old_json()[:-5],
        build_old_json({"readings": 3}),
        build_old_json({"readings": [[]]}),
        build_old_json(tracks={"latest": []}),
        '["readings"]',
        b'{"readings": "\xff"}',
    ],
    ids=["truncated", "scalar", "list_for_record", "dict_for_list", "list_at_root", "not_utf8"],
)
def test_invalid_old_content_raises_value_error(content):
    with pytest.raises(ValueError):
        parse_results(content)
