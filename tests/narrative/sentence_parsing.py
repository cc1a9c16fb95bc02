"""Parsers that extract numbers from generated sentences."""

import re

from support import find_by_class

NUMBER_PATTERN = r"[−+]?\$?\d+(?:,\d{3})*(?:\.\d+)?(?: (?:million|billion|trillion))?"
SHARES_PATTERN = r"(?P<after>[\d.]+)%[^%]*?, against (?:under |over )?(?P<before>[\d.]+)%"
MAGNITUDES = {"million": 1e6, "billion": 1e9, "trillion": 1e12, "": 1}


def parse_number(text):
    digits, _, name = re.search(NUMBER_PATTERN, text)[0].partition(" ")
    return float(re.sub("[$,]", "", digits).replace("−", "-")) * MAGNITUDES[name]


def parse_numbers(text):
    return [parse_number(match) for match in re.findall(NUMBER_PATTERN, text)]


def parse_signed_differences(text):
    """Parse each contrast in `text` as a signed number. A multiple becomes a percentage.

    The forms are `$4,400 higher`, `2.5 times as high`, and two shares followed by their gap.
    """
    pattern = (
        rf"(?P<size>{NUMBER_PATTERN})(?:%| percentage points?)? (?P<direction>higher|lower)"
        rf"|(?P<multiple>{NUMBER_PATTERN}) times as high"
        rf"|{SHARES_PATTERN}.*? That is a gap of (?P<gap>{NUMBER_PATTERN})"
    )
    return [_parse_difference(match) for match in re.finditer(pattern, text)]


def _parse_difference(match):
    if match["multiple"]:
        return 100 * (parse_number(match["multiple"]) - 1)
    is_positive = (
        float(match["after"]) > float(match["before"])
        if match["gap"]
        else match["direction"] == "higher"
    )
    return parse_number(match["size"] or match["gap"]) * (1 if is_positive else -1)


def parse_key_figure(text):
    """Parse `+$4,400` or `−3 points`. A multiple such as `2.5×` becomes a percentage."""
    return 100 * (parse_number(text) - 1) if text.split()[0].endswith("×") else parse_number(text)


def parse_interval(text):
    """Parse the first `(low to high)` in `text`. Multiples become percentages."""
    match = re.search(r"\(([^()]* to [^()]*)\)", text)[1]
    bounds = parse_numbers(match)
    return [100 * (bound - 1) for bound in bounds] if match.endswith("times") else bounds


def find_panels(html):
    """Return the panels of the findings section, one per variable."""
    panels = find_by_class(html.find(".//*[@id='m1-findings']"), "panel")
    return [panel for panel in panels if "guide" not in panel.get("class")]
