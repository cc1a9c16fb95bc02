"""The summary in plain text. It needs no plot data, fonts or measuring."""

from plainfit.document.tree import Abstract, BulletList
from plainfit.narrative.drift import summarize_changes
from plainfit.narrative.formatting.grammar import format_date
from plainfit.narrative.overview import build_overview
from plainfit.results.run import Results


def build_abstract(results: Results) -> Abstract:
    run_overview = build_overview(results)
    bullet_lists = [
        BulletList(block.title, block.headline, block.lines)
        if len(run_overview.blocks) > 1
        else BulletList("", "", block.lines)
        for block in run_overview.blocks
    ]
    if change_lines := summarize_changes(results):
        bullet_lists.append(BulletList("Since the last run", "", change_lines))
    date = format_date(results.created)
    return Abstract(results.title, run_overview.headline, date, run_overview.status, bullet_lists)
