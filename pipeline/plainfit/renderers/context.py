"""The input of every renderer."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from plainfit.config.schema import Report
from plainfit.document.redaction import redact_small_groups
from plainfit.document.sections.abstract import build_abstract
from plainfit.document.tree import Abstract, Document
from plainfit.results.plot_data import PlotData
from plainfit.results.run import Results

if TYPE_CHECKING:
    from plainfit.results.calculator import Calculator


@dataclass
class RenderContext:
    """One run's results. The tree is built on first use, once for all formats."""

    results: Results  # not redacted: only for the analyst's exports
    plots: Mapping[str, PlotData]
    settings: Report
    # Replaces the conversion of HTML to PDF in this process.
    pdf_converter: Callable[[str], bytes] | None = None
    # Its argument is whether the calculators are for a shared document.
    build_calculators: Callable[[bool], Sequence["Calculator"]] = lambda is_shared: ()

    @cached_property
    def redacted_results(self) -> Results:
        return redact_small_groups(self.results)

    @cached_property
    def abstract(self) -> Abstract:
        """`document.abstract`, without building the rest of the tree."""
        return build_abstract(self.redacted_results)

    @cached_property
    def document(self) -> Document:
        from plainfit.document.builder import build_document  # imports matplotlib and Pillow

        return build_document(self.redacted_results, self.plots, self.settings, self.abstract)
