"""Expands `${NAME}` references to environment variables in config values."""

import os
import re

from plainfit.config.schema import Config
from plainfit.config.unattended_schema import ENV_VARIABLE_PATTERN


class UnsetVariableError(Exception):
    """The argument is the name of an environment variable that is unset or empty."""


def expand_variables(text: str | None) -> str:
    def get_value(match: re.Match[str]) -> str:
        if not os.environ.get(match[1]):
            raise UnsetVariableError(match[1])
        return os.environ[match[1]]

    return re.sub(ENV_VARIABLE_PATTERN, get_value, text or "")


def list_environment_variables(config: Config) -> list[str]:
    """The names of the environment variables that `config` references."""
    texts = [dataset.url for dataset in config.datasets.values()]
    for delivery in config.deliver.values():
        texts += [delivery.webhook, delivery.smtp.host, delivery.smtp.user, delivery.smtp.password]
        texts += dict(delivery.smtp.oauth or ()).values()
    return list(
        dict.fromkeys(
            name for text in texts for name in re.findall(ENV_VARIABLE_PATTERN, text or "")
        )
    )


def list_unset_variables(config: Config) -> list[str]:
    return [name for name in list_environment_variables(config) if not os.environ.get(name)]
