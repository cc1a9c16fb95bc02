"""Sentences that split a move in the outcome between the predictors and a remainder."""

from plainfit.narrative.formatting.grammar import Phrase, join_items
from plainfit.narrative.formatting.model_labels import ModelLabels
from plainfit.narrative.questions.decomposition.narrator import GapNarrator
from plainfit.narrative.questions.decomposition.qualifications import describe_reason
from plainfit.narrative.templates import decomposition as text
from plainfit.narrative.templates import join_sentences
from plainfit.narrative.templates.summary import SENTENCE
from plainfit.results.questions.decomposition import Decomposition

MAX_NAMED_PARTS = 3


def describe_move(labels: ModelLabels, answer: Decomposition) -> tuple[str, str]:
    """Return the sentence that states the move, and those that split it. `answer` has a total."""
    narrator = GapNarrator(labels, answer)
    figures, names = narrator.figures, narrator.names
    named_count = narrator.count_named_parts(len(answer.contributions))
    parts = [
        text.MOVE_PART(name=names.format_part(contribution), figure=figures.format_figure(figure))
        for contribution, figure in (figures.parts[:named_count] if narrator.is_split else ())
        if figure.direction and figure.rounded and answer.contributions[1:]
    ][:MAX_NAMED_PARTS]
    return SENTENCE(text=narrator.describe_gap()), join_sentences(
        narrator.describe_split() if narrator.is_split else describe_reason(names),
        text.MOVE_PARTS(names=Phrase(join_items(parts), len(parts) > 1)) * bool(parts),
        *narrator.list_qualifications(),
    )
