"""The config's logo, in the form that Word and PowerPoint embed."""

import io
import re
from typing import NamedTuple

from lxml import etree
from PIL import Image

from plainfit.config.schema import Report
from plainfit.core.problems import RunError
from plainfit.renderers.problem_codes import RenderProblem
from plainfit.renderers.theme import Asset, load_theme

# The child of `a:blip` that shows an SVG image. Its field is the image's relationship id.
SVG_EXTENSION = (
    '<a:extLst><a:ext uri="{{96DAC541-7B7A-43D3-8B79-37D633B846F1}}"><asvg:svgBlip r:embed="{}" '
    'xmlns:asvg="http://schemas.microsoft.com/office/drawing/2016/SVG/main"/></a:ext></a:extLst>'
)


class OfficeLogo(NamedTuple):
    """With an `svg`, `bitmap` is blank: only applications without SVG support show it."""

    bitmap: Asset
    svg: Asset | None
    size: tuple[float, float]  # in the file's own units

    def fit_size(self, max_width: float, max_height: float) -> tuple[float, float]:
        width, height = self.size
        scale = min(max_width / width, max_height / height)
        return scale * width, scale * height


def load_office_logo(settings: Report) -> OfficeLogo | None:
    if not (settings.logo and (logo := load_theme(settings).logo)):
        return None
    try:
        if logo.media_type == "image/svg+xml":
            Image.new("RGBA", (1, 1)).save(buffer := io.BytesIO(), "PNG")
            blank = Asset("image/png", buffer.getvalue())
            return OfficeLogo(blank, logo, _read_svg_size(logo.content))
        image = Image.open(io.BytesIO(logo.content), formats=("PNG", "JPEG"))
    except (OSError, SyntaxError, Image.DecompressionBombError):
        problem = RenderProblem.INVALID_LOGO(name=settings.logo.name, key=("report", "logo"))
        raise RunError(problem) from None
    media_type = "image/png" if image.format == "PNG" else "image/jpeg"
    return OfficeLogo(Asset(media_type, logo.content), None, image.size)


def _read_svg_size(content: bytes) -> tuple[float, float]:
    """An unspecified size is square."""
    root = etree.fromstring(content, etree.XMLParser(resolve_entities=False))
    lengths = root.get("viewBox") or f"{root.get('width', '')} {root.get('height', '')}"
    width, height = map(float, ["1", "1", *re.findall(r"\d*\.?\d+", lengths)][-2:])
    return width or 1, height or 1
