"""Paths of the bundled templates and fonts."""

from pathlib import Path

_PACKAGE_DIRECTORY = Path(__file__).parents[1]
# A wheel has the templates inside the package; a checkout has them at its root.
TEMPLATE_DIRECTORY = (
    _PACKAGE_DIRECTORY / "templates"
    if (_PACKAGE_DIRECTORY / "templates").is_dir()
    else _PACKAGE_DIRECTORY.parents[1] / "templates"
)
# By font weight.
FONT_PATHS = {
    400: TEMPLATE_DIRECTORY / "fonts" / "SourceSansPro-Regular.ttf",
    600: TEMPLATE_DIRECTORY / "fonts" / "SourceSansPro-Semibold.ttf",
}
