"""Fingerprints of a run's inputs, from which the next run decides whether it can be skipped.

A skip reads only the run's inputs.json and the files that it names: loading the config would cost
more than hashing a million rows.
"""

import hashlib
from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

import xxhash

from plainfit import __version__

if TYPE_CHECKING:
    import pandas as pd

    from plainfit.config.schema import Config
    from plainfit.results.run import Results


def hash_files(files: Sequence[Path]) -> str | None:
    """Hash the names and contents of `files`. None if `files` is empty or one is unreadable."""
    combined_hash = xxhash.xxh3_128()
    try:
        for path in files:
            with path.open("rb") as file:
                digest = hashlib.file_digest(file, xxhash.xxh3_128).digest()
            combined_hash.update(path.name.encode(errors="replace") + digest)
    except OSError:
        return None
    return f"xxh3_128:{combined_hash.hexdigest()}" if files else None


def compute_config_fingerprint(path: Path) -> list[str | None]:
    """Includes the config's directory, since relative paths are resolved against it."""
    return [__version__, str(path.absolute().parent.resolve()), hash_files([path])]


def hash_frame(frame: "pd.DataFrame") -> str:
    """Hash the column names, dtypes, index and values of `frame`."""
    from pandas.util import hash_pandas_object

    digest = xxhash.xxh3_128(ascii([frame.index.names, *frame.dtypes.items()]).encode())
    for values in (frame.index, *(column for _, column in frame.items())):
        try:
            hashes = hash_pandas_object(values, index=False)
        except (TypeError, UnicodeError):  # cells such as lists, or text with a lone surrogate
            hashes = hash_pandas_object(values.map(ascii), index=False)
        digest.update(hashes.to_numpy().tobytes())
    return f"xxh3_128:{digest.hexdigest()}"


def hash_datasets(config: "Config", frames: Mapping[str, "pd.DataFrame"]) -> dict[str, str | None]:
    """Call before reading the data, so that a file modified during the run forces a new run."""
    dataset_names = dict.fromkeys(model.dataset for model in config.models.values())
    paths = {name: config.datasets[name].path for name in dataset_names if name not in frames}
    hashes = {
        name: hash_files(find_matching_files(path)) if path else None
        for name, path in paths.items()
    }
    return hashes | {name: hash_frame(frames[name]) for name in dataset_names if name in frames}


def hash_report_assets(config: "Config") -> dict[str, str | None]:
    paths = (config.report.logo, config.report.templates)
    return {str(path): _hash_tree(path) for path in paths if path}


def build_inputs_record(
    config_fingerprint: list[str | None],
    asset_hashes: Mapping[str, str | None],
    config: "Config",
    results: "Results",
) -> dict:
    """The content of inputs.json. Empty if unchanged files could give a different result."""
    from plainfit.data.expressions.parsing import depends_on_clock
    from plainfit.data.expressions.selections import add_selection_columns

    sources = []
    for dataset_result in results.datasets:
        dataset = add_selection_columns(config, dataset_result.name)
        if dataset_result.data_hash is None or depends_on_clock(dataset):
            return {}
        source = {"path": str(dataset.path), "hash": dataset_result.data_hash}
        latest = (
            dataset_result.latest.timestamp() if dataset.time and dataset_result.latest else None
        )
        sources.append(source | {"max_age": dataset.checks.max_age, "latest": latest})
    return {"config": config_fingerprint, "looks": dict(asset_hashes), "sources": sources}


def are_inputs_unchanged(inputs: dict, config_path: Path, now: datetime) -> bool:
    """Whether the recorded `inputs` are current, with every dataset still passing its checks."""
    return (
        bool(inputs)
        and inputs["config"] == compute_config_fingerprint(config_path)
        and all(
            _hash_tree(Path(path)) == recorded_hash
            for path, recorded_hash in inputs["looks"].items()
        )
        and all(_is_source_current(source, now) for source in inputs["sources"])
    )


def _is_source_current(source: dict, now: datetime) -> bool:
    """Whether the files of `source` have the recorded hash and still pass `max_age`.

    No other check can fail on unchanged data. A full run reports the failure.
    """
    files = find_matching_files(Path(source["path"]))
    if hash_files(files) != source["hash"]:
        return False
    latest = source["latest"] or max(int(file.stat().st_mtime) for file in files)
    return source["max_age"] is None or now.timestamp() - latest <= source["max_age"]


def find_matching_files(path: Path) -> list[Path]:
    try:
        if path.is_file():
            return [path]
    except OSError:
        return []
    from plainfit.config.schema import Dataset
    from plainfit.data.source_files import list_source_files

    return list_source_files(Dataset.model_construct(path=path))


def _hash_tree(path: Path) -> str | None:
    return hash_files([entry for entry in (path, *sorted(path.rglob("*"))) if entry.is_file()])
