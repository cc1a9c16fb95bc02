"""Inline emphasis. The markers are Unicode noncharacters, so they cannot collide with text."""

import re

STRONG, SOFT, END = "\ufdd0", "\ufdd1", "\ufdd2"
EMPHASIS_PATTERN = re.compile(f"([{STRONG}{SOFT}])([^{STRONG}{SOFT}{END}]*){END}")
_MARKER_DELETION_TABLE = dict.fromkeys(map(ord, STRONG + SOFT + END))


def mark_strong(text: str) -> str:
    return f"{STRONG}{strip_emphasis(text)}{END}"


def mark_soft(text: str) -> str:
    return f"{SOFT}{strip_emphasis(text)}{END}"


def strip_emphasis(text: str) -> str:
    return text.translate(_MARKER_DELETION_TABLE)
