"""The document's named styles, and paragraphs that use them."""

from dataclasses import dataclass
from html import escape

from docx.oxml.ns import qn
from docx.oxml.xmlchemy import BaseOxmlElement

from plainfit.document.rich_text import RichText, split_spans
from plainfit.renderers.docx import markup
from plainfit.renderers.theme import Theme

FONT, BODY_SIZE_PT, LANGUAGE = "Calibri", 10, "en-GB"
CAUTION_BACKGROUND = "#FCF4E8"
CELL_PADDING_MM = 1.0
DATA_TABLE, LAYOUT_TABLE = "Report Table", "Report Layout"


@dataclass(frozen=True)
class ParagraphStyle:
    """Sizes and spacing are in points. Without a `size`, the style has that of Normal."""

    size: float = 0
    color: str = ""
    before: float = 0
    after: float = 0
    bold: bool | None = None
    keep_next: bool = False
    outline_level: int | None = None
    decoration: str = ""  # the markup of borders and shading
    indent_mm: float = 0


def _define_box_style(rule: str, background: str) -> ParagraphStyle:
    borders = (
        markup.format_border("top", background, 0.5, 5)
        + markup.format_border("left", rule, 3, 8)
        + markup.format_border("bottom", background, 0.5, 5)
        + markup.format_border("right", background, 0.5, 8)
    )
    decoration = markup.wrap_properties("pBdr", borders) + markup.format_shading(background)
    return ParagraphStyle(before=12, after=6, decoration=decoration, indent_mm=3.6)


def _define_paragraph_styles(theme: Theme) -> dict[str, ParagraphStyle]:
    """Return the styles by name. Word stores a built-in style's English name in any locale."""
    accent, text = theme.accent, theme.get_color("text")
    muted, caution = theme.get_color("muted"), theme.get_color("caution")
    panel_rule = markup.wrap_properties("pBdr", markup.format_border("top", text, 0.75, 4))
    return {
        "Normal": ParagraphStyle(BODY_SIZE_PT, text),
        "Body Text": ParagraphStyle(before=6, after=3),
        "Title": ParagraphStyle(24, after=6, bold=True, keep_next=True),
        "Subtitle": ParagraphStyle(12, after=4),
        "heading 1": ParagraphStyle(17, after=4, bold=True, keep_next=True, outline_level=0),
        "heading 2": ParagraphStyle(13, "", 12, 2, bold=True, keep_next=True, outline_level=1),
        "heading 3": ParagraphStyle(11, "", 12, 2, bold=True, keep_next=True, outline_level=2),
        "header": ParagraphStyle(8, muted),
        "footer": ParagraphStyle(8, muted),
        "Section Label": ParagraphStyle(9, accent, before=22, bold=True, keep_next=True),
        "Section Lead": ParagraphStyle(color=muted, after=6, keep_next=True),
        "Report Note": ParagraphStyle(8.5, muted, before=4, after=8),
        "Report Callout": _define_box_style(accent, theme.tint),
        "Report Warning": _define_box_style(caution, CAUTION_BACKGROUND),
        "Key Figure": ParagraphStyle(14, accent, bold=True),
        "Panel Title": ParagraphStyle(10.5, before=10, bold=True, decoration=panel_rule),
        "Panel Text": ParagraphStyle(9, before=3, after=3),
        "Finding Text": ParagraphStyle(9.5),
        "Table Text": ParagraphStyle(9),
        "Table Heading": ParagraphStyle(9, bold=True),
        "Table Note": ParagraphStyle(8, muted),
        "Table Spacer": ParagraphStyle(6),
    }


def _format_paragraph_style(style: ParagraphStyle) -> str:
    indent = markup.to_twips(style.indent_mm)
    properties = (
        "<w:keepNext/>" * style.keep_next
        + "<w:keepLines/>" * (style.keep_next or bool(style.decoration))
        + style.decoration
        + f'<w:spacing w:before="{round(20 * style.before)}" w:after="{round(20 * style.after)}" '
        + 'w:line="240" w:lineRule="auto"/>'
        + f'<w:ind w:left="{indent}" w:right="{indent}" w:firstLine="0"/><w:jc w:val="left"/>'
        + ("" if style.outline_level is None else f'<w:outlineLvl w:val="{style.outline_level}"/>')
    )
    font = markup.format_font(style.bold, style.color, style.size)
    return markup.wrap_properties("pPr", properties) + markup.wrap_properties("rPr", font)


def _format_table_styles(theme: Theme) -> dict[str, str]:
    row_rule, header_rule = theme.get_color("grid"), theme.get_color("text")
    borders = "".join(markup.format_border(side, row_rule, 0.5) for side in ("bottom", "insideH"))
    padding = markup.format_margins(
        "tblCellMar", top=0.4, left=CELL_PADDING_MM, bottom=0.4, right=CELL_PADDING_MM
    )
    no_padding = markup.format_margins("tblCellMar", left=0, right=0)
    return {
        DATA_TABLE: f"<w:tblPr><w:tblBorders>{borders}</w:tblBorders>{padding}</w:tblPr>"
        '<w:tblStylePr w:type="firstRow"><w:tcPr><w:tcBorders>'
        f"{markup.format_border('bottom', header_rule, 0.75)}"
        "</w:tcBorders></w:tcPr></w:tblStylePr>",
        LAYOUT_TABLE: f"<w:tblPr>{no_padding}</w:tblPr>",
    }


def reset_styles(styles_element: BaseOxmlElement) -> None:
    """Set the default font, and remove all but the default character, table and list styles."""
    for child in styles_element.xpath(
        "w:docDefaults | w:style[@w:type='paragraph' or not(@w:default)]"
    ):
        styles_element.remove(child)
    styles_element[:0] = markup.parse_elements(
        f'<w:docDefaults><w:rPrDefault><w:rPr><w:rFonts w:ascii="{FONT}" w:hAnsi="{FONT}" '
        f'w:cs="{FONT}"/></w:rPr></w:rPrDefault><w:pPrDefault><w:pPr><w:widowControl/></w:pPr>'
        "</w:pPrDefault></w:docDefaults>"
    )


class StyleSheet:
    """Adds the styles that `styles_element` lacks. Those that it has are found by name."""

    def __init__(self, styles_element: BaseOxmlElement, theme: Theme) -> None:
        self.theme, self._element = theme, styles_element
        self._ids: dict[str, str] = {}
        self.added_names: set[str] = set()
        for name, style in _define_paragraph_styles(theme).items():
            self._ensure_style(name, "paragraph", _format_paragraph_style(style))
        for name, properties in _format_table_styles(theme).items():
            self._ensure_style(name, "table", properties)
        self._set_language()

    @property
    def text_width_factor(self) -> float:
        """An upper bound on the width of text, relative to Calibri. Bold Verdana's is 1.4."""
        return 1.05 if "Normal" in self.added_names else 1.4

    def get_style_id(self, name: str) -> str:
        return self._ids[name]

    def list_tab_positions(self, name: str) -> list[str]:
        return [
            escape(tab.get(qn("w:pos"), "0"))
            for style in self._element.findall(qn("w:style"))
            if style.styleId == self._ids[name]
            for tab in style.iter(qn("w:tab"))
        ]

    def format_runs(
        self, text: RichText, bold: bool | None = None, color: str = "", size_pt: float = 0
    ) -> str:
        fonts = {
            None: (bold, color),
            "strong": (True, color),
            "muted": (False, self.theme.get_color("muted")),
        }
        return "".join(
            markup.format_run(span.text, markup.format_font(*fonts[span.emphasis], size_pt))
            for span in split_spans(text)
        )

    def format_paragraph(
        self, style_name: str, runs: str = "", keep_next: bool = False, properties: str = ""
    ) -> str:
        style = f'<w:pStyle w:val="{self._ids[style_name]}"/>'
        return f"<w:p><w:pPr>{style}{'<w:keepNext/>' * keep_next}{properties}</w:pPr>{runs}</w:p>"

    def format_text(self, style_name: str, text: RichText, keep_next: bool = False) -> str:
        """Return a paragraph, or nothing if `text` is empty."""
        return self.format_paragraph(style_name, self.format_runs(text), keep_next) if text else ""

    def _ensure_style(self, name: str, style_type: str, properties: str) -> None:
        styles = self._element.findall(qn("w:style"))
        for style in styles:
            is_match = (style.name_val or "").casefold() == name.casefold() and style.styleId
            if is_match and style.get(qn("w:type"), "paragraph") == style_type:
                self._ids[name] = escape(style.styleId)
                return
        style_id, used_ids = name.title().replace(" ", ""), {style.styleId for style in styles}
        while style_id in used_ids:
            style_id += "0"
        self._ids[name] = style_id
        self.added_names.add(name)
        is_default = name == "Normal" and not self._element.xpath(
            "w:style[@w:type='paragraph' and @w:default='1']"
        )
        has_parent = style_type == "paragraph" and name != "Normal"
        parent = f'<w:basedOn w:val="{self._ids["Normal"]}"/>' if has_parent else ""
        if name.startswith("heading"):
            parent += f'<w:next w:val="{self._ids["Body Text"]}"/>'
        self._element.extend(
            markup.parse_elements(
                f'<w:style w:type="{style_type}" w:default="{is_default:d}" w:styleId="{style_id}">'
                f'<w:name w:val="{name}"/>{parent}<w:qFormat/>{properties}</w:style>'
            )
        )

    def _set_language(self) -> None:
        """The report is in English, whatever the language of a reference file."""
        for language in self._element.xpath(".//w:lang[@w:val]"):
            language.set(qn("w:val"), LANGUAGE)
        if not self._element.xpath("w:docDefaults//w:lang[@w:val]"):
            for normal in self._element.xpath("w:style[w:name/@w:val='Normal'][not(.//w:lang)]"):
                normal.get_or_add_rPr().insert_element_before(
                    *markup.parse_elements(f'<w:lang w:val="{LANGUAGE}"/>'),
                    *("w:eastAsianLayout", "w:specVanish", "w:oMath"),
                )
