from pathlib import Path

import pytest

from runner.project import Project


@pytest.fixture
def project(tmp_path: Path) -> Project:
    return Project(tmp_path).create_files()
