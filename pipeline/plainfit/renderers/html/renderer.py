"""Fills the templates with the document tree."""

from weakref import WeakKeyDictionary

from jinja2 import TemplateError, TemplateSyntaxError

from plainfit.core.problems import RunError
from plainfit.document.charts.spec import ChartSpec
from plainfit.document.page_fitting import PAGE_WIDTH
from plainfit.renderers.charts.canvas import ChartImage, draw_chart
from plainfit.renderers.context import RenderContext
from plainfit.renderers.html.calculator import build_calculator_sections, list_contents, load_script
from plainfit.renderers.html.embedding import build_embedded_font_css
from plainfit.renderers.html.environment import get_environment
from plainfit.renderers.html.filters import FILTERS
from plainfit.renderers.problem_codes import RenderProblem
from plainfit.renderers.theme import load_theme

# In millimetres, by the column count of the grid, as report.css lays it out.
PANEL_WIDTHS = {1: PAGE_WIDTH, 2: 83, 3: 54, 4: 40.5}
# The HTML and the PDF of one document share their images.
_chart_images: WeakKeyDictionary[ChartSpec, ChartImage] = WeakKeyDictionary()


def render(context: RenderContext) -> list[bytes]:
    return [render_html(context, for_pdf=False).encode()]


def render_html(context: RenderContext, for_pdf: bool) -> str:
    """With `for_pdf`, the page has no calculator or embedded fonts, and is faster to lay out."""
    theme, override_directory = load_theme(context.settings), context.settings.templates

    def get_chart_image(spec: ChartSpec, column_count: int) -> ChartImage:
        if spec not in _chart_images:
            _chart_images[spec] = draw_chart(spec, PANEL_WIDTHS[column_count], theme)
        return _chart_images[spec]

    calculators = {} if for_pdf else build_calculator_sections(context)
    needs_script = any(section.calculator.nodes for section in calculators.values())
    variables = {
        "results": context.redacted_results,
        "document": context.document,
        "title": context.document.title,
        "date": context.document.date,
        "style": theme,
        "fonts": "" if for_pdf else build_embedded_font_css(),
        "for_pdf": for_pdf,
        "contents": list_contents(context, calculators),
        "calculators": calculators,
        "script": load_script() if needs_script else None,
        "get_chart_image": get_chart_image,
    }
    config_key = ("report", "templates")
    if override_directory and not override_directory.is_dir():
        raise RunError(
            RenderProblem.TEMPLATE_DIRECTORY_NOT_FOUND(name=override_directory.name, key=config_key)
        )
    environment = get_environment(override_directory)
    # Registered here because the filters import matplotlib, which index.html must not need.
    environment.filters.update(FILTERS)
    try:
        return environment.get_template("report.html").render(variables)
    except TemplateError as error:
        location = f"{error.name}:{error.lineno}" if isinstance(error, TemplateSyntaxError) else ""
        raise RunError(
            RenderProblem.INVALID_TEMPLATE(message=error.message, key=config_key, location=location)
        ) from None
