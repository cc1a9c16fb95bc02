"""Converts HTML to a tagged PDF with WeasyPrint. The page may load only `data:` URLs."""

import contextlib
import io
import logging
import re
import sys
from functools import cache
from importlib.resources import files
from pathlib import Path
from types import ModuleType

from plainfit.core.messages import format_truncated_list
from plainfit.core.problems import RunError
from plainfit.renderers.html.embedding import build_font_css
from plainfit.renderers.pdf.pango import extend_macos_library_path, get_install_advice
from plainfit.renderers.problem_codes import RenderProblem

log = logging.getLogger(__name__)


def _import_weasyprint() -> ModuleType:
    if sys.platform == "darwin":
        extend_macos_library_path()
    try:
        # Without Pango, WeasyPrint prints advice of its own before it raises.
        with contextlib.redirect_stdout(io.StringIO()):
            import weasyprint
    except OSError as error:
        raise RunError(
            RenderProblem.MISSING_PANGO(advice=get_install_advice(sys.platform), error=error)
        ) from None
    return weasyprint


def _create_url_fetcher(protocol: str) -> object:
    return _import_weasyprint().urls.URLFetcher(allowed_protocols={protocol})


@cache
def _get_page_class() -> type:
    """Subclass `weasyprint.HTML` without the default rules for footnotes and list markers.

    Each of those rules makes a style for every element: over half of all the layout's objects.
    `_ua_stylesheets` is private, so pyproject.toml has an upper bound on WeasyPrint.
    """
    weasyprint = _import_weasyprint()
    default_css = files("weasyprint.css").joinpath("html5_ua.css").read_text("utf-8")
    sheets = [weasyprint.CSS(string=re.sub(r"(?m)^::.*\}$", "", default_css), counter_style={})]
    return type("Page", (weasyprint.HTML,), {"_ua_stylesheets": lambda *_: sheets})


def preload_weasyprint() -> None:
    with contextlib.suppress(RunError):
        _get_page_class()


class _MissingGlyphHandler(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.characters: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if ".notdef" in str(record.msg):
            self.characters.add(record.getMessage().split('"')[1])


def render_pdf(html: str) -> bytes:
    weasyprint, glyph_handler = _import_weasyprint(), _MissingGlyphHandler()
    from plainfit.renderers.pdf.tagging import write_tagged_pdf  # imports WeasyPrint

    fonts = weasyprint.text.fonts.FontConfiguration()
    weasyprint.LOGGER.addHandler(glyph_handler)
    try:
        font_css = build_font_css(Path.as_uri)
        weasyprint.CSS(string=font_css, url_fetcher=_create_url_fetcher("file"), font_config=fonts)
        page = _get_page_class()(string=html, url_fetcher=_create_url_fetcher("data"))
        pdf = write_tagged_pdf(page.render(font_config=fonts))
    finally:
        weasyprint.LOGGER.removeHandler(glyph_handler)
        fonts.__del__()  # otherwise its temporary directory would outlive a terminated worker
    if glyph_handler.characters:
        log.warning(
            "No installed font has %s, so the PDF shows boxes in their place.\n"
            "  Fix: install a font for that script, such as Noto.",
            format_truncated_list(sorted(glyph_handler.characters)),
        )
    return pdf
