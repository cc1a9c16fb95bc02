"""Shared test helpers that run plainfit and inspect its output."""

import re
import subprocess
import sys
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from html.parser import HTMLParser
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, TreeBuilder

import pytest

from forked_cli import run_forked_cli
from plainfit.analysis.run import Analysis
from plainfit.config.loader import load_config_mapping
from plainfit.narrative.narration import narrate_results
from plainfit.results.models import Check, Conclusion, Model
from plainfit.results.run import Results

SHARED_DIRECTORY = Path(__file__).resolve().parents[2] / "shared"
NOW = datetime(2025, 1, 1, tzinfo=UTC)

requires_shared_directory = pytest.mark.skipif(
    not SHARED_DIRECTORY.is_dir(), reason="no ../shared beside the checkout"
)


def select_quick_cases(cases: Iterable[Any], stride: int) -> list[Any]:
    """Return `cases` for `parametrize`, with all but each `stride`-th marked as a simulation."""
    return [
        pytest.param(
            *(case if isinstance(case, tuple) else (case,)),
            marks=pytest.mark.simulation if index % stride else (),
        )
        for index, case in enumerate(cases)
    ]


def build_analysis(
    frame: Any,
    models: Mapping[str, Mapping[str, Any]],
    dataset: Mapping[str, Any] | None = None,
    with_plots: bool = False,
) -> Analysis:
    """Build an Analysis of `models` on `frame`. `dataset` holds the dataset's config keys."""
    mapping = {"datasets": {"d": dict(dataset or {})}, "models": dict(models)}
    loaded_config = load_config_mapping(mapping, Path.cwd(), frame_names=["d"])
    return Analysis(loaded_config, NOW, with_plots=with_plots, frames={"d": frame})


def run_analysis(analysis: Analysis) -> Results:
    """Run `analysis`, and assert that no model failed with an internal error."""
    results = analysis.run()
    for model in results.failed_models:
        assert "plainfit itself failed" not in (model.error or ""), model.error
    return results


def analyze_all_segments(
    frame: Any,
    formula: str,
    variables: Mapping[str, Any] | None = None,
    dataset: Mapping[str, Any] | None = None,
    with_plots: bool = False,
    **model_keys: Any,
) -> Results:
    """Return the results of one model named `m`, even if it or one of its segments fails."""
    keys = {**(dataset or {}), **({"variables": variables} if variables else {})}
    return run_analysis(
        build_analysis(frame, {"m": {"formula": formula, **model_keys}}, keys, with_plots)
    )


def analyze_formula(
    frame: Any,
    formula: str,
    variables: Mapping[str, Any] | None = None,
    dataset: Mapping[str, Any] | None = None,
    with_plots: bool = False,
    **model_keys: Any,
) -> Model:
    """Analyze one model, and assert that its status is "ok"."""
    (model,) = analyze_all_segments(
        frame, formula, variables, dataset, with_plots, **model_keys
    ).models
    assert model.status == "ok", model.error
    return model


def analyze_and_narrate(frame: Any, formula: str, **keys: Any) -> Model:
    """Return one model with its sentences and `conclusions`. `keys` are as in `analyze_formula`."""
    (model,) = narrate_results(analyze_all_segments(frame, formula, **keys)).models
    assert model.status == "ok", model.error
    return model


def get_conclusion(model: Model, variable: str) -> Conclusion:
    """Return the conclusion about the main contrast of `variable`."""
    return next(conclusion for conclusion in model.conclusions if conclusion.variable == variable)


def get_slope_interval(conclusion: Conclusion) -> list[float]:
    """Return `estimate`, `ci_low` and `ci_high` per unit of a numeric variable."""
    values = conclusion.estimate, conclusion.ci_low, conclusion.ci_high
    return [value / (conclusion.end - conclusion.start) for value in values]


def run_cli(*args: object, **kwargs: Any) -> subprocess.CompletedProcess[str]:
    """Run `plainfit` in a subprocess. `kwargs` are passed to `subprocess.run`.

    Any keyword but `cwd`, such as `env` or `timeout`, starts a new interpreter instead of a fork.
    """
    if kwargs.keys() <= {"cwd"}:
        return run_forked_cli([*map(str, args)], **kwargs)
    command = [sys.executable, "-c", "from plainfit.cli import main; main()", *map(str, args)]
    return subprocess.run(command, **{"capture_output": True, "text": True, **kwargs})


def get_check(model: Model, code: str) -> Check:
    return next(candidate for candidate in model.checks if candidate.code == code)


def get_raised_codes(model: Model) -> set[str]:
    return {model_check.code for model_check in model.checks if model_check.raised}


def get_failure_message(frame: Any, formula: str, **keys: Any) -> str:
    """Assert that the model fails. Return its stderr message, including quoted cell values."""
    dataset = {**keys.pop("dataset", {}), "variables": keys.pop("variables", {})}
    analysis = build_analysis(frame, {"m": {"formula": formula, **keys}}, dataset)
    (model,) = run_analysis(analysis).models
    assert model.status == "failed" and model.error
    return "\n".join(map(str, analysis.problems))


def assert_contains_in_order(text: str, *parts: str, forbidden: tuple[str, ...] = ()) -> None:
    """Assert that `text` has `parts` in order, none splitting a number, and nothing `forbidden`."""
    text = " ".join(text.split())
    position = 0
    for part in parts:
        lookbehind = r"(?<![\d−])(?<!\d[.,])" if part[0].isdigit() else ""
        lookahead = r"(?![.,]?\d)" if part[-1].isdigit() else ""
        match = re.compile(lookbehind + re.escape(part) + lookahead, re.IGNORECASE).search(
            text, position
        )
        assert match, f"{part!r} is missing, or out of order, in {text!r}"
        position = match.end()
    for part in forbidden:
        assert not re.search(rf"(?<!\w){re.escape(part)}(?!\w)", text), f"{part!r} is in {text!r}"


INLINE_CLASSES = {"soft", "nowrap"}


class _ElementTreeParser(HTMLParser):
    VOID_TAGS = ("meta", "link", "img", "col", "br", "hr", "input")

    def __init__(self) -> None:
        super().__init__()
        self.builder = TreeBuilder()

    def handle_starttag(self, tag: str, attrs: list) -> None:
        self.builder.start(tag, {name: value or "" for name, value in attrs})
        if tag in self.VOID_TAGS:
            self.builder.end(tag)

    def handle_endtag(self, tag: str) -> None:
        if tag not in self.VOID_TAGS:
            assert self.builder.end(tag).tag == tag, f"</{tag}> closes another element"

    def handle_data(self, data: str) -> None:
        self.builder.data(data)


def parse_html(html: str) -> Element:
    parser = _ElementTreeParser()
    parser.feed(html)
    return parser.builder.close()


def find_by_class(element: Element, class_name: str) -> list[Element]:
    return [
        descendant
        for descendant in element.iter()
        if class_name in descendant.get("class", "").split()
    ]


def extract_text(element: Element) -> str:
    return " ".join(_join_text(element).split())


def _join_text(element: Element) -> str:
    """Concatenate the text of `element`, with spaces around all elements that are not inline."""
    text = (element.text or "") + "".join(
        _join_text(child) + (child.tail or "") for child in element
    )
    is_inline = element.tag == "b" or (
        element.tag == "span" and set(element.get("class", "other").split()) <= INLINE_CLASSES
    )
    return text if is_inline else f" {text} "
