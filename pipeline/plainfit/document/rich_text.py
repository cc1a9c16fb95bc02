"""Text with emphasis, as the narrative marks it."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from plainfit.narrative.formatting.emphasis import EMPHASIS_PATTERN, STRONG, strip_emphasis

# A string that may contain emphasis marks. Renderers read it through `split_spans`.
RichText = str


class Span(NamedTuple):
    text: str
    emphasis: Literal["strong", "muted"] | None = None


def split_spans(text: RichText) -> Iterator[Span]:
    """Yield the runs of uniform emphasis, without their marks. A run may be empty."""
    position = 0
    for match in EMPHASIS_PATTERN.finditer(text):
        yield Span(strip_emphasis(text[position : match.start()]))
        yield Span(match[2], "strong" if match[1] == STRONG else "muted")
        position = match.end()
    yield Span(strip_emphasis(text[position:]))
