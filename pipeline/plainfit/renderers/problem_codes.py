"""The problems that `renderers` reports: cause, fix and private detail."""

from plainfit.core.problems import ProblemCode


class RenderProblem(ProblemCode):
    """An asset, a template or a library that a renderer cannot use."""

    INVALID_REFERENCE_FILE = (
        "`{name}` is damaged, protected, over 50 MB, or not of the type that its name says.",
        "open it in Word or PowerPoint, and save it again with that extension.",
    )
    MISSING_SLIDE_LAYOUT = (
        "`reference.pptx` has no layout with placeholders for a title and for content.",
        "add a “Title and Content” layout in PowerPoint, under View > Slide Master.",
    )
    TEMPLATE_DIRECTORY_NOT_FOUND = "there is no folder {name!r}.", "correct the path."
    INVALID_TEMPLATE = (
        "a template cannot be used: {message}.",
        "correct the override, or remove it.",
    )
    MISSING_PANGO = (
        "the PDF was not written, because the Pango library cannot be loaded.",
        "{advice}. Or use --formats html.",
        "The loader reported: {error}",
    )
    INVALID_LOGO = (
        "the logo {name!r} is missing, over 5 MB, or not a PNG, JPEG or SVG file.",
        "correct the path, or leave `logo` out.",
    )
