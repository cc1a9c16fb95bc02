"""Converts text columns: detects missing-value markers, and merges variants of a level."""

from collections import Counter
from collections.abc import Collection, Iterable

import numpy as np
import pyarrow as pa

from plainfit.config.schema import Variable
from plainfit.core.table import Column
from plainfit.data import arrow_conversion, limits
from plainfit.data.chunks import ArrayLoader, Chunk, store_array
from plainfit.data.cleaning import missing_values
from plainfit.data.context import ReadContext, TextRereadRequired, TypedColumn, build_missing_notes
from plainfit.data.inference.column_profile import ColumnProfile
from plainfit.data.note_codes import NoteClause, ReadNote
from plainfit.data.problem_codes import ReadProblem
from plainfit.data.text_formatting import clean_text, normalize_name

# Synonyms of yes and no. Earlier pairs are preferred as level names.
_BOOLEAN_PAIRS = [
    ("yes", "no"),
    ("true", "false"),
    ("ja", "nein"),
    ("oui", "non"),
    ("sí", "no"),
    ("wahr", "falsch"),
    ("vrai", "faux"),
    ("y", "n"),
    ("t", "f"),
    ("1", "0"),
]
_CANONICAL_BOOLEANS = {
    word: canonical
    for pair in _BOOLEAN_PAIRS
    for word, canonical in zip(pair, _BOOLEAN_PAIRS[0], strict=True)
}


def parse_yes_no(text: str) -> str | None:
    """`yes` or `no` if `text` is a synonym of either; otherwise None."""
    return _CANONICAL_BOOLEANS.get(_compute_level_key(text))


def convert_to_text(name: str, profile: ColumnProfile, context: ReadContext) -> TypedColumn:
    if any(chunk.fast_path_separator is not None for chunk in profile.chunks):
        raise TextRereadRequired
    counts, code_loaders = _encode_strings(name, profile, context)
    variable_config = context.get_variable_config(name)
    missing, level_markers = _classify_missing_markers(counts, variable_config, context)
    present_counts = {s: n for s, n in counts.items() if s.strip() not in missing and clean_text(s)}
    names = _map_strings_to_levels(present_counts, variable_config)
    order = _get_declared_order(profile, names)
    levels = order or sorted(set(names.values()))
    index_by_level = {level: position for position, level in enumerate(levels)}
    index_by_string = {string: index_by_level[level] for string, level in names.items()}
    lookup = np.array([*(index_by_string.get(s, -1) for s in counts), -1], np.int32)
    loaders = [store_array(lookup[load()], context.store) for load in code_loaders]
    notes = build_missing_notes(
        name, profile, {text: profile.missing_counts[text] for text in missing}
    )
    if "NA" in level_markers:
        notes.append(ReadNote.KEPT_NA_LEVEL(name=name, count=profile.missing_counts["NA"]))
    if changed := [string for string, level in names.items() if string != level]:
        count = sum(counts[string] for string in changed)
        row_counts = np.bincount(lookup[:-1] + 1, list(counts.values()))[1:]
        quotable = [s for s in changed if row_counts[index_by_string[s]] >= limits.MIN_QUOTED_ROWS]
        pairs = [NoteClause.READ_AS(text=s, name=names[s]) for s in quotable]
        notes.append(
            ReadNote.RESPELLED_LEVEL_EXAMPLES(name=name, count=count, pairs=pairs)
            if pairs
            else ReadNote.RESPELLED_LEVELS(name=name, count=count)
        )
    return TypedColumn(Column(name, "text", levels, ordered=bool(order)), loaders, notes)


def _get_declared_order(profile: ColumnProfile, names: dict[str, str]) -> list[str]:
    """The levels in the order that the source declares; empty if it has none, or several."""
    orders = [
        list(dict.fromkeys(names[string] for string in order if string in names))
        for order in {chunk.category_order for chunk in profile.chunks}
    ]
    longest = max(orders, key=len)
    if not longest or len(longest) < len(set(names.values())):
        return []
    is_consistent = all(order == sorted(order, key=longest.index) for order in orders)
    return longest if is_consistent else []


def _encode_strings(
    name: str, profile: ColumnProfile, context: ReadContext
) -> tuple[dict[str, int], list[ArrayLoader]]:
    """The cell count of each distinct string, and each chunk's cells as indices into them."""
    distinct, counts, loaders = arrow_conversion.build_string_array([]), np.zeros(0, np.int64), []
    for chunk in profile.chunks:
        codes, distinct_strings = _load_as_text(chunk)
        # Encoding is in order of first appearance, so known strings keep their indices.
        indices, distinct = arrow_conversion.encode_dictionary(
            pa.concat_arrays([distinct, distinct_strings])
        )
        if len(distinct) > limits.LEVELS:
            raise context.request.build_error(
                ReadProblem.TOO_MANY_DISTINCT_VALUES(name=name, limit=limits.LEVELS)
            )
        codes = np.append(indices[len(counts) :], np.int32(-1))[codes]
        counts = np.pad(counts, (0, len(distinct) - len(counts)))
        counts += np.bincount(codes[codes >= 0], minlength=len(distinct))
        loaders.append(store_array(codes, context.store))
    return dict(zip(distinct.to_pylist(), counts.tolist(), strict=True)), loaders


def _load_as_text(chunk: Chunk) -> tuple[np.ndarray, pa.Array]:
    """The codes and distinct strings of `chunk`, with its typed cells formatted as text."""
    codes, distinct_strings = (
        np.full(chunk.row_count, -1, np.int32),
        arrow_conversion.build_string_array([]),
    )
    if chunk.codes:
        codes, distinct_strings = chunk.load_text()
    if chunk.values and chunk.typed_count:
        values = chunk.values()
        is_typed = ~np.isnan(values)
        distinct = np.unique(values[is_typed])
        codes = np.where(is_typed, len(distinct_strings) + distinct.searchsorted(values), codes)
        column = Column("", "date" if chunk.kind == "date" else "number")
        distinct_strings = pa.concat_arrays(
            [
                distinct_strings,
                arrow_conversion.build_string_array(list(map(column.format_level, distinct))),
            ]
        )
    return codes, distinct_strings


def _list_configured_levels(variable_config: Variable) -> list[str]:
    return [
        *(variable_config.levels or ()),
        *([] if variable_config.reference is None else [variable_config.reference]),
    ]


def _classify_missing_markers(
    distinct_strings: Iterable[str], variable_config: Variable, context: ReadContext
) -> tuple[set[str], set[str]]:
    """Split the column's standard markers into missing values and levels, in that order."""
    stripped = {string.strip() for string in distinct_strings}
    markers = stripped & (missing_values.UNCONDITIONAL_MARKERS | missing_values.AMBIGUOUS_MARKERS)
    if context.dataset.missing is not None:
        return set(), markers
    configured_keys = set(map(_compute_level_key, _list_configured_levels(variable_config)))
    missing = {marker for marker in markers if _compute_level_key(marker) not in configured_keys}
    is_boolean = {parse_yes_no(word) for word in stripped - markers if word} == {"yes", "no"}
    if missing - missing_values.UNCONDITIONAL_MARKERS and not (
        variable_config.levels or is_boolean
    ):
        # "None" is often a valid response, so its use in other columns is not evidence.
        other_column_markers = {
            marker
            for other_profile in context.value_column_profiles
            for marker in other_profile.missing_counts
        } - {"None"}
        missing &= missing_values.UNCONDITIONAL_MARKERS | other_column_markers
    return missing, markers - missing


def _compute_level_key(text: str) -> str:
    """The key that variants of a level share. It ignores a period after a word."""
    key = normalize_name(text)
    return key[:-1] if key.endswith(".") and key[-3:-1].isalpha() else key


def _map_strings_to_levels(counts: dict[str, int], variable_config: Variable) -> dict[str, str]:
    """Map each string to its level: the configured name, or else the most frequent variant."""
    cleaned_strings = {string: clean_text(string) for string in counts}
    cleaned_counts: Counter[str] = Counter()
    for string, cleaned in cleaned_strings.items():
        cleaned_counts[cleaned] += counts[string]
    ranked = sorted(cleaned_counts, key=lambda cleaned: (-cleaned_counts[cleaned], cleaned))
    keys = {
        cleaned: _compute_level_key(cleaned)
        for cleaned in [*ranked, *_list_configured_levels(variable_config)]
    }
    if _has_mixed_booleans({keys[cleaned] for cleaned in cleaned_counts}):
        ranked.sort(key=lambda cleaned: list(_CANONICAL_BOOLEANS).index(keys[cleaned]))
        keys = {cleaned: _CANONICAL_BOOLEANS.get(key, key) for cleaned, key in keys.items()}
    names = {
        keys[cleaned]: cleaned
        for cleaned in reversed([*_list_configured_levels(variable_config), *ranked])
    }
    # Variants that `levels` lists separately are not merged.
    configured_levels = variable_config.levels or ()
    return {
        s: cleaned if cleaned in configured_levels else names[keys[cleaned]]
        for s, cleaned in cleaned_strings.items()
    }


def _has_mixed_booleans(keys: Collection[str]) -> bool:
    if {_CANONICAL_BOOLEANS.get(key) for key in keys} != {"yes", "no"}:
        return False
    # Three single letters, such as T, F and N, are more likely codes.
    return len(keys) > 2 and any(len(key) > 1 for key in keys)
