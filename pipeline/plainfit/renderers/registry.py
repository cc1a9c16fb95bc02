"""The output formats. A skipped run reads this module, so it imports a renderer only on demand."""

from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Protocol

from plainfit.methods.questions import QUESTIONS

if TYPE_CHECKING:
    from plainfit.renderers.context import RenderContext


class Renderer(Protocol):
    """A module with a `render` function implements this."""

    def render(self, context: "RenderContext") -> list[bytes]:
        """Return the content of each file, in the order of the format's `file_names`."""


@dataclass(frozen=True)
class OutputFormat:
    module_name: str  # of its `Renderer`, within `plainfit.renderers`
    file_names: tuple[str, ...]
    is_full_report: bool = False  # it reads `RenderContext.document`, which needs plot data

    def render_files(self, context: "RenderContext") -> dict[str, bytes]:
        renderer: Renderer = import_module(f"{__package__}.{self.module_name}")
        return dict(zip(self.file_names, renderer.render(context), strict=True))


EXPORT_TABLE_NAMES = (
    *("models", "coefficients", "fit", "effects"),
    *("importance", "sentences", "findings", "changes", "conclusions"),
    *QUESTIONS,
)
# By their name in `--formats`, in the order of writing.
OUTPUT_FORMATS = {
    "json": OutputFormat("json", ("results.json",)),
    "html": OutputFormat("html.renderer", ("report.html",), is_full_report=True),
    "pdf": OutputFormat("pdf.renderer", ("report.pdf",), is_full_report=True),
    "docx": OutputFormat("docx.renderer", ("report.docx",), is_full_report=True),
    "pptx": OutputFormat("pptx.renderer", ("report.pptx",), is_full_report=True),
    "tex": OutputFormat("latex.renderer", ("tables.tex",)),
    "csv": OutputFormat("csv", tuple(f"{name}.csv" for name in EXPORT_TABLE_NAMES)),
    "xlsx": OutputFormat("xlsx", ("tables.xlsx",)),
    "md": OutputFormat("markdown", ("summary.md",)),
}
