"""The chart of standardized coefficients against the ridge penalty."""

import numpy as np

from plainfit.document.charts import axes
from plainfit.document.charts.spec import LEGEND_STYLES, Annotation, ChartSpec, Line
from plainfit.document.tree import Panel
from plainfit.narrative.formatting import numbers
from plainfit.narrative.formatting.grammar import truncate_text
from plainfit.narrative.formatting.model_labels import ModelLabels
from plainfit.results.variants import RidgePath


def build_ridge_path_panel(labels: ModelLabels, path: RidgePath, penalty: float) -> Panel:
    """The legend names the largest coefficients. A vertical line marks `penalty`."""
    x, coefficients = np.log10(path.penalties), path.coefficients
    terms = sorted(coefficients, key=lambda term: -abs(coefficients[term][0]))
    x_limits = axes.compute_limits(x, margin=0.01)
    y_limits = axes.compute_limits(*coefficients.values(), [0])
    lines = [Line(x, coefficients[term], "grid", 0.8) for term in terms[len(LEGEND_STYLES) :]]
    for term, (color, style) in zip(terms, LEGEND_STYLES, strict=False):
        lines.append(Line(x, coefficients[term], color, 1.4, style))
    log_penalty = float(np.clip(np.log10(penalty or path.penalties[0]), x[0], x[-1]))
    annotation = Annotation("Used", log_penalty, y_limits[1], "text", is_below=True)
    lines.append(Line([log_penalty] * 2, y_limits, "data", 0.8, label=annotation))
    title = "A larger penalty pulls estimates to zero"
    subtitle = "Standardized coefficients along the ridge path."
    chart = ChartSpec(
        x_axis=axes.build_x_axis(
            x_limits,
            lambda exponent: numbers.format_exact(10**exponent, numbers.MAGNITUDE_ABBREVIATIONS),
            "Penalty",
            axes.compute_tick_values(x_limits, 5, integer=True),
        ),
        y_axis=axes.build_y_axis(y_limits, numbers.format_exact),
        series=lines,
        alt_text=f"{title}. {subtitle}",
        legend=[
            truncate_text(labels.format_term(term), 44) for term in terms[: len(LEGEND_STYLES)]
        ],
        height_mm=46,
    )
    return Panel(title, subtitle, chart=chart)
