"""Every config key, with its type and its documentation.

A new section is a class here and a field of `Config`. Annotate each key with a `ValueType` and
`describe_key`: the errors, the reference and the JSON Schema are generated from those.
"""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, PrivateAttr

from plainfit.config import numeric_types, string_types
from plainfit.config.numeric_types import POSITIVE, build_integer_type
from plainfit.config.questions.decomposition import Decompose
from plainfit.config.questions.experiment import Experiment
from plainfit.config.questions.priorities import PRIORITIES, Priorities
from plainfit.config.questions.scenarios import Scenario
from plainfit.config.section import RELATIVE_TO_CONFIG, Section, describe_key
from plainfit.config.string_types import COLUMN, COLUMNS, PATH, TEXT
from plainfit.config.unattended_schema import ALERTS, Delivery, History
from plainfit.config.value_types import build_keyword_type, build_list_type, join_alternatives
from plainfit.methods.diagnostics import DIAGNOSTICS
from plainfit.methods.families import FAMILIES, get_default_family

Text = Annotated[str | None, TEXT]
Column = Annotated[str | None, COLUMN]
Columns = Annotated[tuple[str, ...], COLUMNS]
ConfigPath = Annotated[Path | None, PATH, RELATIVE_TO_CONFIG]  # absolute once loaded
Positive = Annotated[float | None, POSITIVE]


class Variable(Section):
    label: Annotated[Text, describe_key("What the report calls the column.")] = None
    unit: Annotated[
        str | tuple[str, str] | None,
        string_types.UNIT,
        describe_key("What it is measured in. A currency sign goes before the number."),
    ] = None
    per: Annotated[
        Positive,
        describe_key(
            "The step that a rate is quoted for. If set, page 1 gives that rate too. "
            "Default: a round step near one standard deviation."
        ),
    ] = None
    verb: Annotated[Text, describe_key("For an outcome, what a row does, such as `sell for`.")] = (
        None
    )
    note: Annotated[Text, describe_key("Your own comment, shown with the column's finding.")] = None
    type: Annotated[
        Literal["numeric", "categorical"] | None,
        build_keyword_type("numeric", "categorical"),
        describe_key("Whether the values are amounts or groups. Default: as the data look."),
    ] = None
    reference: Annotated[
        Text,
        describe_key(
            "The level that the others are compared with. For a two-valued outcome, the level "
            "that is not the event. "
            "Default: that of the last good run, else the first in sorted order."
        ),
    ] = None
    levels: Annotated[
        dict[str, str] | None,
        string_types.LEVELS,
        describe_key(
            "The levels in display order. This is also the order of an ordinal outcome, "
            "and one that is text needs it."
        ),
    ] = None


class Checks(Section):
    min_rows: Annotated[
        int | None, build_integer_type(0, 200), describe_key("The fewest rows that are acceptable.")
    ] = None
    max_dropped: Annotated[  # a share: 10% is 0.1
        float | None,
        numeric_types.SHARE,
        describe_key("The most rows that may be left out as incomplete."),
    ] = None
    max_age: Annotated[  # seconds
        float | None,
        numeric_types.DURATION,
        describe_key("How old the latest `time` may be, or else the file. A query needs `time`."),
    ] = None


class Dataset(Section):
    path: Annotated[ConfigPath, describe_key("A file or a glob, relative to the config.")] = None
    url: Annotated[
        str | None,
        string_types.URL,
        describe_key(
            "A database in place of `path`, as SQLAlchemy writes it. `${NAME}` is allowed. "
            "`sqlite:///shop.db` is relative to the config."
        ),
    ] = Field(default=None, repr=False)
    query: Annotated[Text, describe_key("The SQL that gives the rows from `url`.")] = None
    timeout: Annotated[  # seconds
        float, numeric_types.SECONDS, describe_key("How long the query may take.")
    ] = 600
    sheet: Annotated[Text, describe_key("The sheet to read, in a workbook that has several.")] = (
        None
    )
    encoding: Annotated[
        str | None,
        string_types.ENCODING,
        describe_key("For text that is not UTF-8, UTF-16 or Windows-1252."),
    ] = None
    delimiter: Annotated[
        str | None,
        string_types.DELIMITER,
        describe_key("What separates the cells, where that is ambiguous."),
    ] = None
    decimal: Annotated[
        Literal[".", ","] | None,
        string_types.DECIMAL,
        describe_key("The decimal mark, where it is ambiguous."),
    ] = None
    dates: Annotated[
        Literal["day_first", "month_first"] | None,
        build_keyword_type("day_first", "month_first"),
        describe_key("How to read a date such as 01/02/2024."),
    ] = None
    missing: Annotated[
        tuple[str, ...] | None,
        string_types.MISSING_MARKERS,
        describe_key("More cell values that mean missing. In a column of words, the only ones."),
    ] = None
    filter: Annotated[Text, describe_key("A SQL condition on each row: the rows to keep.")] = None
    derive: Annotated[
        dict[str, Annotated[str, TEXT]],
        describe_key("New columns, as `name: SQL expression`, made row by row before the filter."),
    ] = Field(default_factory=dict)
    time: Annotated[Column, describe_key("The column that dates and orders the rows.")] = None
    id: Annotated[
        Column,
        describe_key("The column that identifies a unit with several rows, such as a customer."),
    ] = None
    noun: Annotated[
        tuple[str, str], string_types.NOUN, describe_key("What a row is, for the sentences.")
    ] = (
        "case",
        "cases",
    )
    credit: Annotated[Text, describe_key("Where the data come from, for the report.")] = None
    checks: Annotated[Checks, describe_key("Conditions on the data. A miss fails its models.")] = (
        Field(default_factory=Checks)
    )
    variables: Annotated[
        dict[str, Variable], describe_key("Words and types for columns, under each column's name.")
    ] = Field(default_factory=dict)
    _config_directory: Path = PrivateAttr(default_factory=Path)

    def model_post_init(self, context: Any) -> None:
        if context:
            self._config_directory = context["directory"]

    def resolve_path(self, name: str) -> Path:
        """Resolve `name` against the config's directory, for a file in `url` after expansion."""
        return (self._config_directory / name).absolute()


class Errors(Section):
    kind: Literal["classical", "HC0", "HC1", "HC2", "HC3", "cluster", "hac"]
    cluster: str | None = None
    hac: int | None = None


class Matters(Section):
    size: float  # as written: 5 for 5%
    kind: Literal["units", "percent", "points"]


class Ridge(Section):
    penalty: Annotated[
        Positive, describe_key("A fixed penalty. Default: chosen by generalised cross-validation.")
    ] = None


class Lasso(Section):
    penalty: Annotated[
        Positive, describe_key("A fixed penalty. Default: chosen by cross-validation.")
    ] = None


class Pcr(Section):
    components: Annotated[
        int | None,
        build_integer_type(1, 2),
        describe_key("How many to keep. Default: chosen by generalised cross-validation."),
    ] = None


class Model(Section):
    dataset: Annotated[  # always set once loaded
        str, TEXT, describe_key("The dataset's name. May be left out when there is only one.")
    ] = ""
    formula: Annotated[str, TEXT, describe_key("The outcome and its predictors: `mpg ~ hp + wt`.")]
    title: Annotated[Text, describe_key("The model's heading in the report.")] = None
    family: Annotated[
        str | None,
        build_keyword_type(*FAMILIES),
        describe_key(
            f"The kind of model. Default: `{get_default_family(True)}` for an outcome with two "
            f"values, else `{get_default_family(False)}`."
        ),
    ] = None
    quantile: Annotated[
        float | None,
        numeric_types.QUANTILE,
        describe_key(
            "For the `quantile` family: the share of cases below the fit. Default: `0.5`, the "
            "median."
        ),
    ] = None
    power: Annotated[
        float | None,
        numeric_types.VARIANCE_POWER,
        describe_key(
            "For the `tweedie` family: the variance is proportional to the mean to this power, "
            "from 1 to 2. Default: `1.5`."
        ),
    ] = None
    event: Annotated[
        Text,
        describe_key(
            "The outcome's value that counts as the event. Default: 1, true or yes; "
            "any other pair needs it."
        ),
    ] = None
    variants: Annotated[
        tuple[str, ...] | Literal["all"] | None,
        string_types.VARIANT_NAMES,
        describe_key(
            "The versions of the model to report. Default: every change of units and of shape, "
            "and `within` when `panel` is set. One that does not suit the family is skipped."
        ),
    ] = None
    errors: Annotated[
        Errors | None,
        string_types.ERRORS,
        describe_key(
            "How standard errors are worked out. Default: `auto`, which allows for unequal "
            "variance, groups and time where the data show them."
        ),
    ] = None
    weights: Annotated[Column, describe_key("The weight of each row.")] = None
    confirm_weights: Annotated[
        bool,
        string_types.BOOLEAN,
        describe_key("Confirms that `weights` which look like counts of cases are weights."),
    ] = False
    frequency: Annotated[
        Column, describe_key("A column of whole numbers: the cases that each row stands for.")
    ] = None
    trials: Annotated[
        Column,
        describe_key(
            "For `logistic` and `probit`: the outcome counts events out of this many trials."
        ),
    ] = None
    exposure: Annotated[
        Column, describe_key("For a count or an amount, the time or area that each row covers.")
    ] = None
    panel: Annotated[Columns, describe_key("The groups whose means `within` removes.")] = ()
    by: Annotated[Column, describe_key("Fits one model for each value of this column.")] = None
    confidence: Annotated[
        float, numeric_types.CONFIDENCE, describe_key("The level of every range.")
    ] = 0.95
    matters: Annotated[
        Matters | None,
        numeric_types.AMOUNT,
        describe_key("The smallest difference worth attention."),
    ] = None
    controls: Annotated[Columns, describe_key("Predictors to adjust for and not narrate.")] = ()
    screened: Annotated[
        Columns,
        describe_key(
            "Columns that were tried against the outcome and left out. The correction for "
            "testing many predictors counts them too."
        ),
    ] = ()
    headline: Annotated[
        str,
        string_types.HEADLINE,
        describe_key(
            "The shape that the summary speaks from. `auto` keeps to the model as written, "
            "unless another shape is clearly better."
        ),
    ] = "auto"
    decompose: Annotated[
        Decompose | None,
        describe_key("Splits the gap between two groups or two periods into each factor's part."),
    ] = None
    scenarios: Annotated[
        dict[str, Scenario], describe_key("What-if predictions, each under a name you choose.")
    ] = Field(default_factory=dict)
    experiment: Annotated[
        Experiment | None, describe_key("Declares that a predictor was assigned at random.")
    ] = None
    priorities: Annotated[
        Priorities | None,
        PRIORITIES,
        describe_key(
            "Ranks rated items by what to look at first. Default: where four or more predictors "
            "share a rating scale, and the outcome's name says which direction is better."
        ),
    ] = None
    ridge: Annotated[Ridge, describe_key("Options of the `ridge` variant.")] = Field(
        default_factory=Ridge
    )
    pcr: Annotated[Pcr, describe_key("Options of the `pcr` variant.")] = Field(default_factory=Pcr)
    lasso: Annotated[Lasso, describe_key("Options of the `lasso` variant.")] = Field(
        default_factory=Lasso
    )


# In reading order.
SECTION_NAMES = (
    *("summary", "questions", "findings", "calculator", "estimators", "units", "shapes"),
    *("checks", "comparison", "changes", "data", "appendix", "glossary"),
)
SECTIONS = build_list_type(
    build_keyword_type(*SECTION_NAMES),
    "a section's name, or a list of them",
    "`[summary, findings]`.",
)


class Notes(Section):
    headline: Annotated[
        Text,
        describe_key("Replaces the headline. The computed one then opens the first paragraph."),
    ] = None
    summary: Annotated[Text, describe_key("A paragraph under the headline.")] = None
    recommendation: Annotated[Text, describe_key("What the reader should do.")] = None


class Report(Section):
    sections: Annotated[
        tuple[str, ...],
        SECTIONS,
        describe_key(
            "The sections to include: any of "
            f"{join_alternatives(f'`{n}`' for n in SECTION_NAMES)}. "
            "The summary is always included, since it has the cautions. Default: all."
        ),
    ] = Field(default_factory=lambda: SECTION_NAMES)
    notes: Annotated[Notes, describe_key("Your own text for page 1, marked as yours.")] = Field(
        default_factory=Notes
    )
    paper: Annotated[
        Literal["A4", "letter"],
        build_keyword_type("A4", "letter"),
        describe_key("The PDF's paper size."),
    ] = "A4"
    logo: Annotated[
        ConfigPath, describe_key("An image for the report, relative to the config.")
    ] = None
    accent: Annotated[
        str, string_types.COLOUR, describe_key("The colour of headings and charts.")
    ] = "#0A6299"
    templates: Annotated[
        ConfigPath,
        describe_key("A folder of templates that replace the built-in ones of the same name."),
    ] = None
    min_group_size: Annotated[
        int,
        build_integer_type(1, 10),
        describe_key("Shared documents show no figure that rests on fewer rows."),
    ] = 5


class Config(Section):
    title: Annotated[Text, describe_key("The report's title.")] = None
    datasets: Annotated[
        dict[str, Dataset],
        Field(min_length=1),
        describe_key("The data, each under a name you choose."),
    ]
    models: Annotated[
        dict[str, Model],
        Field(min_length=1),
        describe_key("The models, each under a name you choose."),
    ]
    report: Annotated[Report, describe_key("How the report looks.")] = Field(default_factory=Report)
    alerts: Annotated[
        tuple[str, ...],
        ALERTS,
        describe_key(
            "The findings that make a run exit with status 3: any of "
            f"{join_alternatives(f'`{code}`' for code in DIAGNOSTICS)}."
        ),
    ] = ()
    history: Annotated[History, describe_key("The earlier runs that stay on disk.")] = Field(
        default_factory=History
    )
    deliver: Annotated[
        dict[str, Delivery], describe_key("Where reports are sent, each under a name you choose.")
    ] = Field(default_factory=dict)
