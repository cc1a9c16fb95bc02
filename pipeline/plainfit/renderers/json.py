"""The records, at full precision and with nothing redacted."""

from plainfit.renderers.context import RenderContext
from plainfit.results.run import serialize_results


def render(context: RenderContext) -> list[bytes]:
    return [serialize_results(context.results)]
