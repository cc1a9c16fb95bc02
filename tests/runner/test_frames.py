"""A DataFrame passed instead of a file is recorded with its own hash and date."""

from datetime import UTC, datetime

import pandas as pd
import pytest

import plainfit
from plainfit.results.run import Dataset
from runner.project import Project, generate_homes


def get_dataset(project: Project, frame: pd.DataFrame) -> Dataset:
    return plainfit.run(project.config_path, {"homes": frame}).results.datasets[0]


def test_data_hash_depends_only_on_the_frame(project: Project) -> None:
    frame = generate_homes().assign(tags=[["a"]] * 300)
    first = get_dataset(project, frame)
    project.data_path.unlink()
    assert get_dataset(project, frame.copy()) == first
    assert first.data_hash and first.latest is None and "homes.csv" not in first.source
    for other in (frame.assign(age=frame.age + 1), frame.rename(columns={"tags": "labels"})):
        assert get_dataset(project, other).data_hash != first.data_hash


def test_date_comes_from_the_time_column(project: Project) -> None:
    project.write_config({"time": "sold"})
    assert get_dataset(project, generate_homes(sold="2020-05-01")).latest == datetime(
        2020, 5, 1, tzinfo=UTC
    )
    project.write_config({"checks": {"max_age": "36h"}})
    with pytest.raises(plainfit.RunError, match="age is not known"):
        get_dataset(project, generate_homes())
