from collections.abc import Callable
from pathlib import Path

import pytest

from plainfit.config.loader import LoadedConfig, load_config
from plainfit.core.problems import ConfigError


@pytest.fixture
def load_text(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> Callable[[str | bytes], LoadedConfig]:
    """A function that saves a config as c.yaml in the working directory, and loads it."""
    monkeypatch.chdir(tmp_path)

    def save_and_load(content: str | bytes) -> LoadedConfig:
        path = Path("c.yaml")
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return load_config(path)

    return save_and_load


@pytest.fixture
def get_error(load_text: Callable[[str | bytes], LoadedConfig]) -> Callable[[str | bytes], str]:
    """A function that loads an invalid config, and returns the error message."""

    def load_invalid(content: str | bytes) -> str:
        with pytest.raises(ConfigError) as raised:
            load_text(content)
        return str(raised.value)

    return load_invalid


@pytest.fixture
def build_config() -> Callable[..., str]:
    """A valid config with one more line: 1 at the top, 5 in the dataset, or 9 in the model."""

    def render_yaml(
        top: str = "", dataset: str = "", model: str = "", formula: str = "y ~ x"
    ) -> str:
        return (
            f"{top}\ndatasets:\n  d:\n    path: d.csv\n    {dataset}\n"
            f"models:\n  m:\n    formula: {formula}\n    {model}\n"
        )

    return render_yaml
