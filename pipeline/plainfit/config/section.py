"""The base class of config sections, and introspection of their keys."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, get_args, get_origin

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationInfo, model_validator
from pydantic.fields import FieldInfo

from plainfit.config.value_types import ValueType

# The key path of a section. ANY_NAME is a placeholder for a user-defined name.
SectionPath = tuple[str, ...]
ANY_NAME = "<name>"


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, defer_build=True, hide_input_in_errors=True
    )

    @model_validator(mode="before")
    @classmethod
    def _drop_blank_keys(cls, raw: Any) -> Any:
        """Drop known keys whose value is None, so that they take their defaults."""
        if not isinstance(raw, dict):
            return {} if raw is None else raw
        known = cls.model_fields
        return {k: value for k, value in raw.items() if value is not None or k not in known}


def describe_key(description: str) -> Any:
    return Field(description=description)


def _resolve_path(path: Path | None, info: ValidationInfo) -> Path | None:
    return info.context["directory"] / path if path and info.context else path


RELATIVE_TO_CONFIG = AfterValidator(_resolve_path)


def get_value_type(field: FieldInfo) -> ValueType | None:
    return next((item for item in field.metadata if isinstance(item, ValueType)), None)


def has_named_entries(field: FieldInfo) -> bool:
    return get_origin(field.annotation) is dict and not get_value_type(field)


def get_section_class(field: FieldInfo) -> type[Section] | None:
    """Return the section class of `field`, or of its named entries."""
    types = () if get_value_type(field) else get_args(field.annotation) or (field.annotation,)
    return next((k for k in types if isinstance(k, type) and issubclass(k, Section)), None)


def walk_sections(
    section: type[Section], key: SectionPath = ()
) -> Iterator[tuple[SectionPath, type[Section]]]:
    """Yield `section` and its nested sections, each with its key path."""
    yield key, section
    for name, field in section.model_fields.items():
        if child := get_section_class(field):
            subkey = (name, ANY_NAME) if has_named_entries(field) else (name,)
            yield from walk_sections(child, key + subkey)
