"""The technical terms that the report uses, and its provenance."""

from collections.abc import Iterable, Iterator

from plainfit.document.tables import Cell, Row, Table
from plainfit.document.tree import Block, Callout, Heading, PanelGrid, Paragraph, Section
from plainfit.narrative.formatting.grammar import truncate_text
from plainfit.narrative.glossary import select_definitions
from plainfit.results.run import Results


def build_glossary_section(results: Results, sections: Iterable[Section]) -> Section:
    """Define the terms that occur in `sections`."""
    definitions = select_definitions(" ".join(_iterate_texts(sections)))
    rows = [Row([Cell(term, tone="strong"), Cell(meaning)]) for term, meaning in definitions]
    blocks: list[Block] = [
        Table("glossary", [36, 138], [Cell("Term"), Cell("Meaning")], rows, keep_together=True),
        Paragraph(_describe_provenance(results), "caption"),
    ]
    return Section("glossary", "Glossary", "The terms used in this report", "", blocks)


def _iterate_texts(nodes: Iterable[Section | Block]) -> Iterator[str]:
    for node in nodes:
        match node:
            case Section():
                yield from (node.title, node.lead, *_iterate_texts(node.blocks))
            case Table():
                for cell in (*node.header, *(cell for row in node.rows for cell in row.cells)):
                    yield from (cell.text, *cell.notes)
            case PanelGrid():
                for panel in node.panels:
                    yield from (
                        panel.title,
                        panel.subtitle,
                        panel.key_figure_note,
                        *panel.paragraphs,
                    )
            case Heading() | Paragraph() | Callout():
                yield node.text


def _describe_provenance(results: Results) -> str:
    versions = ", ".join(f"{name} {version}" for name, version in results.versions.items())
    digests = [
        ("config", results.config_hash),
        *((dataset.name, dataset.data_hash) for dataset in results.datasets),
    ]
    hashes = "; ".join(
        f"{truncate_text(name, 40)} {digest[:16]}" for name, digest in digests if digest
    )
    return (
        f"Made {results.created:%Y-%m-%d %H:%M %Z}"
        + (f" with {versions}." if versions else ".")
        + (f" Hashes: {hashes}." if hashes else "")
    )
