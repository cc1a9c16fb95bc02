"""Adds images to the package, and returns the runs that show them."""

from html import escape
from itertools import count

from docx.opc.constants import RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.shared import Mm
from PIL import Image

from plainfit.renderers.charts.canvas import encode_png
from plainfit.renderers.charts.labeled_chart import PIXELS_PER_MM
from plainfit.renderers.docx.markup import clean_text
from plainfit.renderers.office_logo import SVG_EXTENSION, OfficeLogo
from plainfit.renderers.theme import Asset

MAX_LOGO_WIDTH_MM, MAX_LOGO_HEIGHT_MM = 36, 14
# Above the ids of any drawings in a reference file's header and footer.
FIRST_DRAWING_ID = 100_000
_EXTENSIONS = {"image/png": "png", "image/jpeg": "jpeg", "image/svg+xml": "svg"}
_DECORATIVE_EXTENSION = (
    '<a:extLst><a:ext uri="{C183D7F6-B498-43B3-948B-1728B52AA6E4}"><adec:decorative val="1" '
    'xmlns:adec="http://schemas.microsoft.com/office/drawing/2017/decorative"/></a:ext></a:extLst>'
)
_INLINE = '<wp:inline distT="0" distB="0" distL="0" distR="0">{extent}{graphic}</wp:inline>'
_FLOATING_RIGHT = (
    '<wp:anchor distL="180000" distB="72000" simplePos="0" relativeHeight="1" behindDoc="0" '
    'locked="0" layoutInCell="1" allowOverlap="0"><wp:simplePos x="0" y="0"/>'
    '<wp:positionH relativeFrom="margin"><wp:align>right</wp:align></wp:positionH>'
    '<wp:positionV relativeFrom="margin"><wp:align>top</wp:align></wp:positionV>'
    '{extent}<wp:wrapSquare wrapText="left"/>{graphic}</wp:anchor>'
)


class PictureStore:
    """Identical images share one part."""

    def __init__(self, document_part: Part) -> None:
        self._document_part = document_part
        self._relationship_ids: dict[Asset, str] = {}
        self._drawing_ids = count(FIRST_DRAWING_ID)
        self._part_names = {part.partname for part in document_part.package.iter_parts()}
        self._part_numbers = count(1)

    def add_image(self, image: Image.Image, alt_text: str = "") -> str:
        """An image without `alt_text` is marked as decorative."""
        size = image.width / PIXELS_PER_MM, image.height / PIXELS_PER_MM
        return self._format_drawing(Asset("image/png", encode_png(image)), size, alt_text, _INLINE)

    def add_logo(self, logo: OfficeLogo) -> str:
        """Float `logo` at the top right of the page."""
        extension = SVG_EXTENSION.format(self._add_part(logo.svg)) if logo.svg else ""
        size = logo.fit_size(MAX_LOGO_WIDTH_MM, MAX_LOGO_HEIGHT_MM)
        return self._format_drawing(logo.bitmap, size, "Logo", _FLOATING_RIGHT, extension)

    def _add_part(self, asset: Asset) -> str:
        """Return the relationship id. `Part.relate_to` would search every relationship."""
        while asset not in self._relationship_ids:
            stem = f"plainfit{next(self._part_numbers)}"
            name = PackURI(f"/word/media/{stem}.{_EXTENSIONS[asset.media_type]}")
            if name not in self._part_names and stem not in self._document_part.rels:
                part = Part(name, asset.media_type, asset.content)
                self._document_part.rels.add_relationship(RELATIONSHIP_TYPE.IMAGE, part, stem)
                self._relationship_ids[asset] = stem
        return self._relationship_ids[asset]

    def _format_drawing(
        self,
        asset: Asset,
        size_mm: tuple[float, float],
        alt_text: str,
        container: str,
        blip_extension: str = "",
    ) -> str:
        drawing_id, size = next(self._drawing_ids), f'cx="{Mm(size_mm[0])}" cy="{Mm(size_mm[1])}"'
        identity = f'id="{drawing_id}" name="Picture {drawing_id - FIRST_DRAWING_ID + 1}"'
        graphic = (
            f'<wp:docPr {identity} descr="{escape(clean_text(alt_text))}">'
            f"{'' if alt_text else _DECORATIVE_EXTENSION}</wp:docPr><a:graphic>"
            '<a:graphicData uri="http://schemas.openxmlformats.org/drawingml/2006/picture">'
            f"<pic:pic><pic:nvPicPr><pic:cNvPr {identity}/><pic:cNvPicPr/></pic:nvPicPr>"
            f'<pic:blipFill><a:blip r:embed="{self._add_part(asset)}">{blip_extension}</a:blip>'
            "<a:stretch><a:fillRect/></a:stretch></pic:blipFill>"
            f'<pic:spPr><a:xfrm><a:off x="0" y="0"/><a:ext {size}/></a:xfrm>'
            '<a:prstGeom prst="rect"><a:avLst/></a:prstGeom></pic:spPr></pic:pic>'
            "</a:graphicData></a:graphic>"
        )
        drawing = container.format(extent=f"<wp:extent {size}/>", graphic=graphic)
        return f"<w:r><w:drawing>{drawing}</w:drawing></w:r>"
