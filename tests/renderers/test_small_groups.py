"""The Word and LaTeX files withhold what the PDF withholds."""

import io
import re

import docx
import pytest

from plainfit.renderers.registry import OUTPUT_FORMATS
from renderers.configs import generate_shops, write_config
from renderers.office_support import build_context

SMALL_LEVEL, SECRET_SALES = "Quillon", 9_134_570


@pytest.fixture(scope="module")
def context(tmp_path_factory):
    frame = generate_shops()
    frame.loc[:3, ["region", "sales"]] = [SMALL_LEVEL, SECRET_SALES]
    models = {
        "level": {"formula": "sales ~ region", "variants": ["raw", "centered"]},
        "segment": {"formula": "sales ~ staff", "by": "region", "variants": ["raw"]},
    }
    return build_context(write_config(tmp_path_factory.mktemp("small"), "shops", frame, models))


@pytest.mark.parametrize("name", ["docx", "tex"])
def test_small_group_is_not_revealed(context, name):
    (content,) = OUTPUT_FORMATS[name].render_files(context).values()
    if name == "docx":
        element = docx.Document(io.BytesIO(content)).element
        content = " ".join(element.xpath("//w:t/text() | //@descr")).encode()
    text = content.decode()
    figures = [int(figure.replace(",", "")) for figure in re.findall(r"\d+(?:,\d{3})+", text)]
    assert "north" in text and SMALL_LEVEL not in text
    assert figures and [f for f in figures if abs(f / SECRET_SALES - 1) < 0.02] == []
