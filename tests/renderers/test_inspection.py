"""The checks of a rendered report detect injected defects."""

import pytest
import weasyprint

from renderers import inspection

PAGE_STYLE = "<style>@page { size: A4; margin: 23mm 18mm 19mm } body { margin: 0 }</style>"
VALID_BODY = "<p style='padding-top: 90mm'>Sound text</p>"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("", None),
        (f"<p style='white-space: nowrap'>{'long ' * 25}</p>", "outside the margins"),
        ("<p style='position: absolute; margin: 0; top: 257mm'>low</p>", "outside the margins"),
        ("<div style='width: 180mm; height: 3mm; background: red'></div>", "outside the margins"),
        ("<p style='line-height: 0.3'>some words<br>other words</p>", "overlap"),
        ("<p style='break-before: page'>A stray line</p>", "page 2: only"),
        ("<p>It is nan higher</p>", "nan"),
    ],
)
def test_pdf_checks_detect_injected_defect(tmp_path, body, expected):
    weasyprint.HTML(string=PAGE_STYLE + VALID_BODY + body).write_pdf(tmp_path / "a.pdf")
    defects = inspection.find_defects(tmp_path / "a.pdf")
    assert [expected in defect for defect in defects] == [True] * bool(expected), defects


@pytest.mark.parametrize(
    ("check", "bad", "good"),
    [
        (inspection.find_bad_tokens, "it is None.", "None of the rows. None predicts better."),
        (inspection.find_bad_tokens, "from −inf to 3", "information on finance"),
        (inspection.find_bad_tokens, "about −0.00 higher", "−0.001 or −0.5 in 2020-01"),
        (inspection.find_bad_tokens, "by 1 points", "by 0.1 points, 21 points or 1 point"),
        (inspection.find_jargon, "a slope of 6.26e-05", "6 extra"),
        (inspection.find_jargon, "the log of pay", "a catalogue of blogs"),
        (inspection.find_jargon, "R² is high", "it accounts for 60%"),
        (inspection.find_causal_words, "the effect\nof size", "a link is not a cause"),
    ],
)
def test_text_checks_detect_injected_defect(check, bad, good):
    assert (len(check(bad)), check(good)) == (1, [])
