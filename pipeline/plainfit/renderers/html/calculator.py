"""The calculators' sections of the HTML report, and their script."""

import base64
import hashlib
from dataclasses import asdict, dataclass
from functools import cache

from jinja2.utils import htmlsafe_json_dumps

from plainfit.document.assets import TEMPLATE_DIRECTORY
from plainfit.narrative.templates import calculator as text
from plainfit.renderers.context import RenderContext
from plainfit.results.calculator import Calculator


@dataclass(frozen=True)
class CalculatorSection:
    anchor: str
    calculator: Calculator
    label: str = text.LABEL
    fallback: str = text.NEEDS_SCRIPT
    reset_label: str = text.RESET

    @property
    def data(self) -> str:
        """The model as JSON that is safe in a single-quoted attribute."""
        calculator = self.calculator
        model = {
            "inputs": [
                {
                    "default": each.default,
                    "step": each.step,
                    "invalid_message": each.invalid_message,
                }
                for each in calculator.inputs
            ],
            "nodes": calculator.nodes,
            "results": [asdict(result) for result in calculator.results],
            "messages": [asdict(message) for message in calculator.messages],
            "overflow_message": text.OVERFLOW,
        }
        return htmlsafe_json_dumps(model, separators=(",", ":"), allow_nan=False)


@dataclass(frozen=True)
class InlineScript:
    source: str
    hash: str  # as a source expression of a Content-Security-Policy


@cache
def load_script() -> InlineScript:
    source = (TEMPLATE_DIRECTORY / "calculator.js").read_text(encoding="utf-8")
    digest = base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()
    return InlineScript(source, f"sha256-{digest}")


def build_calculator_sections(context: RenderContext) -> dict[str, CalculatorSection]:
    """Return each calculator by the anchor of the section that it follows: the findings, if any."""
    if "calculator" not in context.settings.sections:
        return {}
    names = dict.fromkeys(model.name for model in context.results.models)
    anchors = {name: f"m{number}" for number, name in enumerate(names, start=1)}
    chapters = {chapter.summary.anchor: chapter for chapter in context.document.chapters}
    sections = {}
    for calculator in context.build_calculators(True):
        chapter = chapters[anchor := anchors[calculator.model]]
        candidates = [section.anchor for section in (chapter.summary, *chapter.sections)]
        findings = (each for each in candidates if each.endswith(("-findings", "-segments")))
        sections[next(findings, candidates[-1])] = CalculatorSection(
            f"{anchor}-calculator", calculator
        )
    return sections


def list_contents(context: RenderContext, sections: dict[str, CalculatorSection]) -> list[object]:
    """Return the document's contents, with the calculator of the model on page 1."""
    first = context.document.chapters[0]
    anchors = {section.anchor for section in (first.summary, *first.sections)}
    contents: list[object] = []
    for entry in (first.summary, *context.document.contents):
        contents.append(entry)
        section = sections.get(entry.anchor)
        if section and section.calculator.nodes and entry.anchor in anchors:
            contents.append(section)
    return contents[1:]
