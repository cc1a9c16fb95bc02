"""Fonts and images as `data:` URLs, since a report loads no files."""

import base64
from collections.abc import Callable
from functools import cache
from pathlib import Path

from plainfit.document.assets import FONT_PATHS


def encode_data_url(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def build_font_css(get_url: Callable[[Path], str]) -> str:
    return "".join(
        f'@font-face {{ font-family: "Source Sans Pro"; font-weight: {weight}; '
        f'src: url("{get_url(path)}"); }}\n'
        for weight, path in FONT_PATHS.items()
    )


@cache
def build_embedded_font_css() -> str:
    return build_font_css(lambda path: encode_data_url("font/ttf", path.read_bytes()))
