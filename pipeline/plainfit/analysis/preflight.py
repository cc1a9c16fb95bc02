"""Validates a config's data without fitting, and without importing fitting-only libraries."""

from datetime import datetime

import numpy as np

from plainfit.analysis import datasets
from plainfit.config.loader import LoadedConfig
from plainfit.core.problems import PlainfitError, Problem
from plainfit.design.design_builder import check_size
from plainfit.design.experiment_levels import check_experiment_levels
from plainfit.design.scenario_edits import find_unknown_levels


def find_data_problems(loaded: LoadedConfig, now: datetime) -> list[Problem]:
    config, problems = loaded.config, list[Problem]()
    for name in datasets.list_used_datasets(config):
        dataset = config.datasets[name]
        try:
            table = datasets.read_model_columns(config, name)
            datasets.check_table(
                name, dataset, table, datasets.find_latest_timestamp(dataset, table), now
            )
        except PlainfitError as error:
            problems += error.problems
            continue
        for model in (
            key for key, model_config in config.models.items() if model_config.dataset == name
        ):
            try:
                with np.errstate(all="ignore"):
                    check_size(frame := datasets.load_model_frame(config, model, table))
                problems += find_unknown_levels(frame)
                check_experiment_levels(frame)
            except PlainfitError as error:
                problems += error.problems
    return list(dict.fromkeys(map(loaded.locate_problem, problems)))
