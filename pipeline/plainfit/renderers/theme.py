"""The paper, colors and logo that the config's `report` section selects."""

import mimetypes
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from plainfit.config.schema import Report
from plainfit.core.problems import RunError
from plainfit.document.charts.spec import ColorRole
from plainfit.renderers.problem_codes import RenderProblem

LOGO_MEDIA_TYPES = ("image/png", "image/jpeg", "image/svg+xml")
MAX_LOGO_BYTES = 5 * 2**20
FIXED_COLORS = {
    "text": "#17232D",
    "muted": "#5A6670",
    "data": "#8794A0",
    "grid": "#D3D9DE",
    "caution": "#A85400",
}


class Asset(NamedTuple):
    media_type: str
    content: bytes


@dataclass(frozen=True)
class Theme:
    """Colors are hexadecimal, with a leading `#`."""

    paper: str
    accent: str
    bars: str  # the fill of bars
    tint: str  # the background of highlights
    logo: Asset | None

    def get_color(self, role: ColorRole) -> str:
        return self.accent if role == "accent" else FIXED_COLORS[role]


def load_theme(settings: Report) -> Theme:
    accent, logo = settings.accent, _read_logo(settings.logo) if settings.logo else None
    bars, tint = _blend_with_white(accent, 0.4), _blend_with_white(accent, 0.085)
    return Theme(settings.paper, accent, bars, tint, logo)


def expand_hex_color(color: str) -> str:
    """Return the six digits of `#rgb` or `#rrggbb`."""
    return color[1:] if len(color) == 7 else "".join(digit * 2 for digit in color[1:])


def _blend_with_white(color: str, opacity: float) -> str:
    digits = expand_hex_color(color)
    channels = (round(255 - opacity * (255 - channel)) for channel in bytes.fromhex(digits))
    return "#" + bytes(channels).hex()


def _read_logo(path: Path) -> Asset:
    media_type = mimetypes.guess_type(path)[0] or ""
    if media_type in LOGO_MEDIA_TYPES and path.is_file() and path.stat().st_size <= MAX_LOGO_BYTES:
        return Asset(media_type, path.read_bytes())
    raise RunError(RenderProblem.INVALID_LOGO(name=path.name, key=("report", "logo")))
