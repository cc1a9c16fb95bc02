"""Parses sheet XML for what calamine omits: hidden rows, uncalculated formulas and ODS merges."""

import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from xml.etree import ElementTree
from xml.parsers import expat

Position = tuple[int, int]  # a row and a column of the sheet, from 0
_CHUNK_BYTES = 2**22
_FORMULA_TAG = re.compile(rb"f[ >/](?:(?<=<f.)|(?<=:f.))")
_HIDDEN_ROW = re.compile(rb'row(?=[^>]* hidden="(?:1|true)")[^>]* r="(\d+)"')
_FORMULA_CELL = re.compile(
    rb'<(?:\w+:)?c(?=[^>]* r="(?P<column>[A-Z]+)(?P<row>\d+)")(?P<attributes>[^>]*)>\s*'
    rb"<(?:\w+:)?f\b(?:[^>]*/>|[^>]*>[^<]*</[^>]*>)\s*(?:<(?:\w+:)?(?:v|is)\b[^>]*>(?P<value>[^<]*))?"
)
_ODS_MARKERS = (b":visibility=", b":number-rows-spanned=")


@dataclass
class Markup:
    hidden_rows: list[range] = field(default_factory=list)
    # By column, the rows of the formulas that have no saved result.
    uncalculated: dict[int, list[int]] = field(default_factory=lambda: defaultdict(list))
    merged: list[tuple[Position, Position]] = field(default_factory=list)


def read_markup(archive: zipfile.ZipFile, sheet_name: str) -> Markup:
    """Empty for the binary format `.xlsb`."""
    names = archive.namelist()
    if "content.xml" in names:
        return _read_ods(archive, sheet_name)
    return _read_xlsx(archive, sheet_name) if "xl/workbook.xml" in names else Markup()


def parse_column(letters: bytes) -> int:
    """The index from 0 of a column such as `AB`."""
    return sum((letter - 64) * 26**i for i, letter in enumerate(reversed(letters))) - 1


def format_position(row: int, column: int) -> str:
    letters, number = "", column + 1
    while number:
        number, remainder = divmod(number - 1, 26)
        letters = chr(65 + remainder) + letters
    return f"{letters}{row + 1}"


def _read_chunks(archive: zipfile.ZipFile, member: str) -> Iterator[bytes]:
    """Chunks of `member` that end at a row boundary, so that no cell is split."""
    with archive.open(member) as stream:
        remainder = b""
        while chunk := stream.read(_CHUNK_BYTES):
            rows, end, remainder = (remainder + chunk).rpartition(b"row>")
            yield rows + end


def _read_xlsx(archive: zipfile.ZipFile, sheet_name: str) -> Markup:
    workbook = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    relationships = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    sheet = next(s for s in workbook.iterfind(".//{*}sheet") if s.get("name") == sheet_name)
    key = next(value for name, value in sheet.items() if name.endswith("}id"))
    target = next(
        relationship.attrib["Target"]
        for relationship in relationships
        if relationship.get("Id") == key
    )
    member = next(n for n in archive.namelist() if n.lower().endswith(target.lstrip("/").lower()))
    markup, zeros, calculated_columns = Markup(), defaultdict(list), set()
    for chunk in _read_chunks(archive, member):
        if b' hidden="1"' in chunk or b' hidden="true"' in chunk:
            markup.hidden_rows += (range(int(n) - 1, int(n)) for n in _HIDDEN_ROW.findall(chunk))
        for cell in _FORMULA_CELL.finditer(chunk) if _FORMULA_TAG.search(chunk) else ():
            if cell["value"] == b"0":
                zeros[cell["column"]].append(int(cell["row"]) - 1)
            elif _has_result(cell):
                calculated_columns.add(cell["column"])
            else:
                markup.uncalculated[parse_column(cell["column"])].append(int(cell["row"]) - 1)
    # XlsxWriter saves 0 for a result that it was not given, and asks for a recalculation.
    if any(e.get("fullCalcOnLoad") in ("1", "true") for e in workbook.iterfind("{*}calcPr")):
        for column in zeros.keys() - calculated_columns:
            markup.uncalculated[parse_column(column)] += zeros[column]
    return markup


def _has_result(cell: re.Match[bytes]) -> bool:
    """Only a text formula can have an empty result."""
    is_text = re.search(rb't="(str|inlineStr)"', cell["attributes"])
    return cell["value"] is not None and bool(is_text or cell["value"].strip())


def _read_ods(archive: zipfile.ZipFile, sheet_name: str) -> Markup:
    markup = Markup()
    chunks = _read_chunks(archive, "content.xml")
    if not any(marker in chunk for chunk in chunks for marker in _ODS_MARKERS):
        return markup
    is_selected, rows, column = False, range(0), 0

    def start_element(tag: str, attributes: dict[str, str]) -> None:
        nonlocal is_selected, rows, column

        def get_count(name: str) -> int:
            return int(attributes.get(f"table:number-{name}", 1))

        if tag == "table:table":
            is_selected, rows = attributes.get("table:name") == sheet_name, range(0)
        elif is_selected and tag == "table:table-row":
            rows, column = range(rows.stop, rows.stop + get_count("rows-repeated")), 0
            if attributes.get("table:visibility") in ("collapse", "filter"):
                markup.hidden_rows.append(rows)
        elif is_selected and tag in ("table:table-cell", "table:covered-table-cell"):
            if (height := get_count("rows-spanned")) > 1:
                end = (rows.start + height - 1, column + get_count("columns-spanned") - 1)
                markup.merged.append(((rows.start, column), end))
            column += get_count("columns-repeated")

    parser = expat.ParserCreate()
    parser.StartElementHandler = start_element
    with archive.open("content.xml") as stream:
        parser.ParseFile(stream)
    return markup
