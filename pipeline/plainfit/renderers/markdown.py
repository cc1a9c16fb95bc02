"""The document's abstract as Markdown."""

import re

from plainfit.document.tree import Abstract
from plainfit.renderers.context import RenderContext

_SPECIAL_CHARACTER = re.compile(r"[\\`*_\[\]<>#|~&$]|^[-+=]|(?<=^\d)[.)](?= )")


def render(context: RenderContext) -> list[bytes]:
    return [format_markdown(context.abstract).encode()]


def format_markdown(abstract: Abstract) -> str:
    blocks = [
        f"# {_escape_text(abstract.title)}",
        f"**{_escape_text(abstract.headline)}**",
        f"{abstract.date} · {_escape_text(abstract.status)}",
    ]
    for bullet_list in abstract.lists:
        if bullet_list.title:
            blocks.append(f"## {_escape_text(bullet_list.title)}")
        blocks.append(_escape_text(bullet_list.lead))
        blocks.append("\n".join(f"- {_escape_text(item)}" for item in bullet_list.items))
    return "\n\n".join(filter(None, blocks)) + "\n"


def _escape_text(text: str) -> str:
    return _SPECIAL_CHARACTER.sub(r"\\\g<0>", " ".join(text.split()))
