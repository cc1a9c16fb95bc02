"""Migration of the field names that earlier releases stored in results.json."""

from dataclasses import fields, is_dataclass
from functools import cache
from types import UnionType
from typing import Any, get_args, get_origin

import pydantic_core

# The record's class name, the field's old name and its current name.
RENAMED_FIELDS = (
    ("Changes", "moves", "effect_changes"),
    ("Changes", "overtakes", "rank_swaps"),
    ("EffectChange", "then", "baseline"),
    ("EffectChange", "now", "current"),
    ("HeterogeneityTest", "gaps", "contrasts"),
    ("InputShift", "then", "baseline"),
    ("InputShift", "now", "current"),
    ("LevelChange", "gone", "removed"),
    ("Model", "readings", "variable_effects"),
    ("SegmentComparison", "spreads", "heterogeneity_tests"),
    ("ShapeScore", "behind", "excess_loss"),
    ("ShapeScore", "gaps", "contrasts"),
    ("SignFlip", "alone", "unadjusted"),
    ("SignFlip", "by", "confounder"),
    ("Snapshot", "at", "run_time"),
    ("Snapshot", "places", "ranks"),
    ("Snapshot", "readings", "variable_effects"),
    ("StandardErrorSpec", "second", "secondary_kind"),
    ("StoredFit", "shifts", "scalings"),
    ("TrendPoint", "at", "run_time"),
    ("TrendPoint", "gaps", "intervals"),
    ("TurningPoint", "at", "location"),
    ("TurningPoint", "approach", "left_contrast"),
    ("TurningPoint", "retreat", "right_contrast"),
    ("Variable", "calendar", "derivation"),
    ("VariableEffect", "alone", "unadjusted"),
    ("VariableEffect", "along", "local_steps"),
    ("VariableEffect", "bend_clear", "curvature_clear"),
    ("VariableEffect", "flip", "sign_flip"),
    ("VariableEffect", "survives", "passes_holm_correction"),
    ("VariableEffect", "turn", "turning_point"),
    ("Variant", "readings", "variable_effects"),
    ("Watermark", "at", "run_time"),
)
# Every model in a file with the old names has this key. A variable of the same name in a newer
# file costs only a traversal that renames nothing.
_OLD_FILE_MARKER = b'"readings"'


def migrate_field_names(content: bytes | str, record_type: type) -> bytes:
    """Return `content`, the JSON of a `record_type`, with the current field names.

    Content that has no old names is not parsed. Raises ValueError for invalid JSON that has them.
    """
    content = content.encode() if isinstance(content, str) else content
    if _OLD_FILE_MARKER not in content:
        return content
    document = pydantic_core.from_json(content)
    _rename_fields(document, record_type)
    return pydantic_core.to_json(document)


def _rename_fields(value: Any, annotation: Any) -> None:
    """Rename in place. Following `annotation` distinguishes fields from user-defined dict keys.

    A `value` that does not match `annotation` is left for validation to reject.
    """
    if not isinstance(value, dict | list):
        return
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is UnionType:
        for member_type in arguments:
            _rename_fields(value, member_type)
    elif origin is tuple and isinstance(value, list):
        item_types = arguments[:1] * len(value) if arguments[-1] is ... else arguments
        for item, item_type in zip(value, item_types, strict=False):
            _rename_fields(item, item_type)
    elif origin is dict and isinstance(value, dict):
        for item in value.values():
            _rename_fields(item, arguments[1])
    elif isinstance(value, dict):
        for name, old_name, field_type in _list_fields(annotation):
            if old_name in value:
                value[name] = value.pop(old_name)
            _rename_fields(value.get(name), field_type)


@cache
def _list_fields(record_type: Any) -> list[tuple[str, str | None, Any]]:
    """Return each field's name, its old name if it was renamed, and its type."""
    if not (isinstance(record_type, type) and is_dataclass(record_type)):
        return []
    old_names = {new: old for owner, old, new in RENAMED_FIELDS if owner == record_type.__name__}
    return [(field.name, old_names.get(field.name), field.type) for field in fields(record_type)]
