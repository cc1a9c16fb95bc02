"""Technical notes on how a model was fitted, for analysts."""

from plainfit.narrative.formatting import labels as label_text
from plainfit.narrative.formatting import numbers
from plainfit.narrative.formatting.grammar import format_count, join_items
from plainfit.narrative.formatting.model_labels import ModelLabels
from plainfit.narrative.templates import experiment as experiment_text
from plainfit.results.run import NestedTest

ERROR_PROCESS_DESCRIPTIONS = {
    "stationary": "AR({}) errors",
    "differenced": "AR({}) errors with a unit root",
    "local_level": "errors that are a random walk plus noise",
}


def describe_standard_errors(labels: ModelLabels) -> str:
    errors, level = labels.model.errors, f"{numbers.format_exact(100 * labels.model.confidence)}%"
    groupings = (
        [f"{errors.cluster or 'the rows'} ({errors.clusters:,} clusters)"]
        if errors.clusters
        else []
    )
    groupings += [errors.detected] if errors.detected and errors.detected != errors.cluster else []
    groupings += [f"consecutive periods of {errors.time}"] if errors.periods else []
    descriptions = {
        "classical": "classical errors",
        "cluster": f"errors clustered on {next(iter(groupings), '')}",
        "hac": f"Newey-West errors with {format_count(errors.lags or 0, 'lag')}"
        + (", in the order of the file" if errors.file_order else ""),
    }
    notes = [
        f"Tables show {descriptions.get(errors.kind, f'robust {errors.kind} errors')} and {level} "
        "ranges."
    ]
    if errors.is_time_adjusted:
        parts = [f"a linear trend in {errors.time}"] * errors.trend
        parts += (
            [ERROR_PROCESS_DESCRIPTIONS[errors.process].format(errors.autoregressive_order)]
            if errors.process
            else []
        )
        notes.append(f"Findings come from a fit with {join_items(parts)}.")
    if errors.automatic and (errors.secondary_kind or len(groupings) > 1):
        alternatives = [f"errors clustered on {grouping}" for grouping in groupings[1:]]
        alternatives += (
            [descriptions.get(errors.secondary_kind, f"robust {errors.secondary_kind} errors")]
            if errors.secondary_kind
            else []
        )
        notes.append(
            f"The findings use {join_items(alternatives, conjunction='or')} where those are wider."
        )
    if errors.kind == "cluster":
        scope = "" if errors.automatic else " in the findings"
        notes.append(f"Clustered ranges{scope} are widened where the clusters are few or uneven.")
    return " ".join(notes)


def describe_experiment(labels: ModelLabels) -> list[str]:
    if (experiment := labels.model.experiment) is None:
        return []
    errors = experiment_text.ROW_ERRORS
    if experiment.errors == "cluster":
        errors = experiment_text.CLUSTER_ERRORS(name=experiment.cluster or experiment_text.ROWS)
    sentences = [experiment_text.METHOD(errors=errors)]
    if names := experiment.reduced_covariates:
        sentences.append(experiment_text.REDUCED(names=labels.join_labels(names)))
    return sentences


def describe_model(labels: ModelLabels) -> str:
    model, sentences = labels.model, [f"{labels.family.title} model: {labels.model.formula}."]
    if labels.quantile is not None:
        sentences.append(f"It fits {labels.format_subject()}, with Hendricks-Koenker densities.")
    elif labels.family.capabilities.has_quasi_likelihood:
        sentences.append("It fits the average, by quasi-likelihood.")
        if power := model.family_options.get("power"):
            sentences.append(f"The variance power is {numbers.format_exact(power)}.")
    elif model.trials:
        sentences.append(f"The outcome counts events out of {model.trials}.")
    elif model.event:
        sentences.append(
            f"The event is {label_text.get_label(labels.outcome)} = "
            f"{label_text.format_value(labels.outcome, model.event)}."
        )
    elif labels.family.outcome == "ordered":
        level_labels = [
            label_text.format_value(labels.outcome, level.name) for level in labels.outcome.levels
        ]
        sentences.append(
            "The order is "
            f"{' < '.join(level_labels)}"
            ". The odds of a higher level are taken to shift alike at every cut."
        )
    elif labels.family.has_levels:
        sentences.append(
            "Coefficients are against "
            f"{label_text.quote_value(labels.outcome, labels.outcome.levels[0].name)}."
        )
    outcome_noun = "Counts" if labels.family.outcome == "count" else "Amounts"
    sentences += describe_experiment(labels)
    sentences += [f"Rows are weighted by {model.weights}."] if model.weights else []
    sentences += [f"Each row stands for {model.frequency} cases."] if model.frequency else []
    sentences += (
        [f"{outcome_noun} are per unit of {label_text.get_label_without_article(model.exposure)}."]
        if model.exposure
        else []
    )
    return " ".join([*sentences, describe_standard_errors(labels)])


def describe_nested_test(
    test: NestedTest, full_model_labels: ModelLabels, names: tuple[str, str]
) -> str:
    added = join_items(full_model_labels.get_label(name) for name in test.added)
    verdict = "fits clearly better than" if test.clear else "does not clearly improve on"

    figures = (
        f"{test.test} = {numbers.format_significant(test.statistic)} on {test.df} df, "
        f"{numbers.format_p_statement(test.p_value)}"
    )
    return f"“{names[1]}”, with its extra terms in {added}, {verdict} “{names[0]}” ({figures})."
