"""The questions that a model can answer. Each one's modules are imported only if it is asked."""

from dataclasses import dataclass
from importlib import import_module
from typing import Any, Literal


@dataclass(frozen=True)
class Question:
    """Declares a module of its name in the `questions` package of four layers.

    Those are `results`, `analysis`, `narrative` and `document`. Its name is also that of its field
    in the `Model` record, which is empty if there is no answer, and of its export table.
    """

    config_key: str | None  # of a model; None if every model is asked
    is_for_analyst: bool = False  # its section follows the checks, instead of page 1


# The first that has a headline gives page 1 its own.
QUESTIONS = {
    "experiment": Question("experiment"),
    "decomposition": Question("decompose"),
    "scenarios": Question("scenarios"),
    "priorities": Question(None),
    "sensitivity": Question(None, is_for_analyst=True),
}


def import_question(
    layer: Literal["results", "analysis", "narrative", "document"], name: str
) -> Any:
    return import_module(f"plainfit.{layer}.questions.{name}")
