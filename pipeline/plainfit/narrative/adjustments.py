"""Non-technical descriptions of the adjustments for dependence between rows."""

from plainfit.narrative.formatting import labels as label_text
from plainfit.narrative.formatting.grammar import join_items
from plainfit.narrative.formatting.model_labels import ModelLabels
from plainfit.narrative.templates import join_sentences
from plainfit.narrative.templates import summary as text

TIME_WARNING = (
    "These figures do not allow for time, so factors that merely share a trend can look linked "
    "here. The findings do allow for it."
)


def get_cluster_column(labels: ModelLabels) -> str | None:
    """Return the column that clusters the rows, even if explicit `errors` ignore it."""
    cluster_variables = (
        check.variables for check in labels.model.checks if check.code == "clustered"
    )
    return labels.model.errors.cluster or next(iter(next(cluster_variables, ())), None)


def describe_clusters(labels: ModelLabels, column: str | None) -> str:
    """Describe the clusters of `column`: `homes with the same street`."""
    if column is None:
        return text.TRIAL_CLUSTERS
    name = label_text.get_label_without_article(labels.model.get_variable(column))
    return text.CLUSTERS(nouns=labels.plural_noun, name=name)


def list_time_adjustments(labels: ModelLabels) -> list[str]:
    errors = labels.model.errors
    return [text.TREND] * errors.trend + [text.AUTOCORRELATION] * bool(errors.autoregressive_order)


def describe_adjustments(labels: ModelLabels) -> str:
    """Return the summary page's note on adjustments, or "" if rows are assumed independent."""
    if labels.model.experiment:  # its estimates have their own adjustments, and their own note
        return ""
    errors, adjustments = labels.model.errors, list_time_adjustments(labels)
    columns = dict.fromkeys([errors.cluster, errors.detected or errors.cluster])
    groups = [describe_clusters(labels, column) for column in columns] if errors.clusters else []
    if errors.time and not errors.is_time_adjusted:
        groups.append(text.CLOSE_IN_TIME(nouns=labels.plural_noun))
    template = text.ADJUSTED_FINDINGS if labels.model.decomposition else text.ADJUSTED_FIGURES
    return join_sentences(
        template(adjustments=join_items(adjustments)) if adjustments else "",
        text.ADJUSTED_RANGES(groups=join_items(groups)) if groups else "",
    )
