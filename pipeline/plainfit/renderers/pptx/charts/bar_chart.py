"""A `BarChart` as horizontal bars, with error bars for their intervals."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from plainfit.document.charts.spec import Limits
from plainfit.document.deck import BarChart
from plainfit.document.tables import Bar, compute_domain
from plainfit.renderers.pptx.charts import elements
from plainfit.renderers.pptx.charts.elements import X_AXIS_ID, Y_AXIS_ID, DataLabel, build_values
from plainfit.renderers.pptx.charts.workbook import ChartWorkbook
from plainfit.renderers.pptx.drawing import Box, build_fill, build_line, get_bar_colors
from plainfit.renderers.pptx.text import MIN_FONT_SIZE, TextParagraph

# In points.
MAX_NAME_SIZE, MAX_LABEL_SIZE, MAX_ROW_HEIGHT, PADDING = 16, 18, 100, 10
# Fractions of the chart's width, and of the plot area's.
MAX_NAME_WIDTH, MAX_LABEL_WIDTH = 0.36, 0.3
_NO_FILL = elements.INVISIBLE + build_values(invertIfNegative=0)


def add_bar_chart(shapes: Any, chart: BarChart, frame: elements.ChartFrame) -> Any:
    box, font, top = frame.box, frame.font, frame.caption_height
    bars, workbook = chart.bars, ChartWorkbook()
    row_height = min((box.height - top - PADDING) / len(bars), MAX_ROW_HEIGHT)
    name_width = max(font.measure_width(bar.name, MAX_NAME_SIZE) for bar in bars) + PADDING
    name_width = min(name_width, MAX_NAME_WIDTH * box.width)
    paragraphs = ([TextParagraph(bar.name, is_bold=True)] for bar in bars)
    name_size = min(font.fit_text(p, MAX_NAME_SIZE, name_width, row_height)[1] for p in paragraphs)
    line_count = int(row_height / (name_size * font.line_spacing))
    wrapped_names = [font.wrap_text(bar.name, name_size, name_width, line_count) for bar in bars]
    height, left = row_height * len(bars), name_width + PADDING
    plot_box = Box(left, (top + box.height - height) / 2, box.width - left - PADDING, height)
    label_width = max(font.measure_width(bar.value_label, MAX_LABEL_SIZE) for bar in bars) or 1
    label_scale = min(1, MAX_LABEL_WIDTH * plot_box.width / label_width)
    label_size = max(min(int(label_scale * MAX_LABEL_SIZE), name_size + 2), MIN_FONT_SIZE)
    label_fraction = (label_width * label_size / MAX_LABEL_SIZE + 2 * PADDING) / plot_box.width

    names = f"<c:cat>{workbook.add_texts('Name', wrapped_names)}</c:cat>"
    label_fraction = min(label_fraction, 0.4)
    if any(bar.start for bar in bars):
        low, high = compute_domain(value for bar in bars for value in bar.domain)
        grouping, limits = "stacked", (low, low + ((high - low) or 1) / (1 - label_fraction))
        series = _build_floating_series(bars, names, workbook, label_size, (high, limits[1]))
    else:
        grouping, limits = "clustered", _compute_limits(bars, label_fraction)
        series = _build_estimate_series(bars, names, workbook)
        series += _build_label_series(bars, names, workbook, label_size)
    plot_area = (
        f"{elements.build_layout(plot_box, box, is_plot_area=True)}<c:barChart>"
        f"{build_values(barDir='bar', grouping=grouping, varyColors=0)}{series}"
        f"{build_values(gapWidth=70, overlap=100)}{elements.AXIS_IDS}</c:barChart>"
        f"{_build_category_axis(name_size)}"
    ) + elements.build_value_axis(
        Y_AXIS_ID,
        "t",
        limits,
        crosses="autoZero",
        cross_between="between",
    )
    return elements.add_chart(shapes, frame, plot_area, workbook, chart.alt_text)


def _get_interval(bar: Bar) -> Limits:
    """Return bounds within the bar's domain. A missing one equals the estimate."""
    low, high = (bar.estimate if bound is None else bound for bound in (bar.low, bar.high))
    return min(max(low, bar.domain[0]), bar.estimate), max(min(high, bar.domain[1]), bar.estimate)


def _compute_limits(bars: Sequence[Bar], label_fraction: float) -> Limits:
    """Leave `label_fraction` of the axis free on each side that has labels."""
    low, high = compute_domain(v for bar in bars for v in (*bar.domain, *_get_interval(bar)))
    left = label_fraction * any(bar.estimate < 0 for bar in bars)
    right = label_fraction * any(bar.estimate >= 0 for bar in bars)
    span = ((high - low) or 1) / (1 - left - right)
    return low - left * span, high + right * span


def _build_series(
    index: int, name: str, values: Iterable[float], names: str, workbook: ChartWorkbook, style: str
) -> str:
    """`style` holds the elements between the series' name and its categories."""
    reference = workbook.add_numbers(name, values)
    start = elements.build_series_start(index, workbook.build_name_reference())
    return f"<c:ser>{start}{style}{names}<c:val>{reference}</c:val></c:ser>"


def _build_fills(bars: Sequence[Bar]) -> str:
    fills = [f"<c:spPr>{build_fill(*get_bar_colors(bar))}</c:spPr>" for bar in bars]
    points = "".join(
        f"<c:dPt>{build_values(idx=index, invertIfNegative=0)}{fill}</c:dPt>"
        for index, fill in enumerate(fills)
    )
    return f"{fills[0]}{build_values(invertIfNegative=0)}{points}"


def _build_error_bars(bars: Sequence[Bar], workbook: ChartWorkbook) -> str:
    below = [bar.estimate - _get_interval(bar)[0] for bar in bars]
    above = [_get_interval(bar)[1] - bar.estimate for bar in bars]
    if not any(below + above):
        return ""
    line = build_line(build_fill("text"), 1.5)
    return elements.build_error_bars(workbook, below, above, line, axis="")


def _build_labels(bars: Sequence[Bar], position: str, size: float) -> str:
    labels = []
    for bar in bars:
        is_clear = get_bar_colors(bar)[0] == "accent"
        text = f"\u00a0{bar.value_label}\u00a0" if bar.value_label else ""
        paragraph = TextParagraph(text, "accent" if is_clear else "muted", is_clear)
        labels.append(DataLabel(paragraph, position))
    return _NO_FILL + elements.build_data_labels(labels, size)


def _build_estimate_series(bars: Sequence[Bar], names: str, workbook: ChartWorkbook) -> str:
    # The estimates are the workbook's first numbers, so the error bars are added after them.
    values = workbook.add_numbers("Estimate", (bar.estimate for bar in bars))
    start = elements.build_series_start(0, workbook.build_name_reference())
    style = _build_fills(bars) + _build_error_bars(bars, workbook)
    return f"<c:ser>{start}{style}{names}<c:val>{values}</c:val></c:ser>"


def _build_label_series(
    bars: Sequence[Bar], names: str, workbook: ChartWorkbook, size: float
) -> str:
    """Invisible bars reach the ends of the intervals, so that their labels clear the error bars."""
    ends = (_get_interval(bar)[bar.estimate >= 0] for bar in bars)
    labels = _build_labels(bars, "outEnd", size)
    return _build_series(1, "Label position", ends, names, workbook, labels)


def _build_floating_series(
    bars: Sequence[Bar], names: str, workbook: ChartWorkbook, size: float, label_limits: Limits
) -> str:
    """Stack each bar on an invisible offset. Positive and negative values stack separately.

    An error bar is centered on the end of its segment, so it belongs to the one that ends at the
    estimate. The labels are inside a last invisible segment, which spans `label_limits`.
    """
    stacks, owners = [], []
    for bar in bars:
        low, high = sorted((bar.start, bar.estimate))
        offset = min(max(low, 0), high)
        stacks.append((offset, high - offset, low - offset))
        owners.append((offset, high, low).index(bar.estimate))
    series = ""
    for index, name in enumerate(("Offset", "Above zero", "Below zero")):
        intervals = [
            bar if owner == index else replace(bar, low=None, high=None)
            for bar, owner in zip(bars, owners, strict=True)
        ]
        style = (_build_fills(bars) if index else _NO_FILL) + _build_error_bars(intervals, workbook)
        series += _build_series(index, name, (s[index] for s in stacks), names, workbook, style)
    gaps = (label_limits[0] - max(bar.start, bar.estimate, 0) for bar in bars)
    widths = [label_limits[1] - label_limits[0]] * len(bars)
    labels = _build_labels(bars, "inBase", size)
    series += _build_series(3, "Label position", gaps, names, workbook, _NO_FILL)
    return series + _build_series(4, "Label width", widths, names, workbook, labels)


def _build_category_axis(size: float) -> str:
    return (
        f"<c:catAx>{build_values(axId=X_AXIS_ID)}"
        f"<c:scaling>{build_values(orientation='maxMin')}</c:scaling>"
        f"{build_values(delete=0, axPos='l', majorTickMark='none', minorTickMark='none')}"
        f"{build_values(tickLblPos='low')}<c:spPr>{build_line(build_fill('data'), 1)}</c:spPr>"
        f"{elements.build_text_properties(size, 'text')}"
        f"{build_values(crossAx=Y_AXIS_ID, crosses='autoZero', auto=0, tickLblSkip=1)}</c:catAx>"
    )
