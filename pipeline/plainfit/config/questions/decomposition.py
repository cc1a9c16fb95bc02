"""The config of the question `decomposition`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

from pydantic import create_model

from plainfit.config.questions.decomposition_problem_codes import DecomposeProblem
from plainfit.config.section import Section, describe_key
from plainfit.config.string_types import COLUMN, TEXT
from plainfit.config.value_types import build_keyword_type
from plainfit.core.periods import PERIOD_UNITS, Period
from plainfit.core.problems import Key, Problem
from plainfit.core.terms import Formula

_PERIOD_EXAMPLES = {
    "day": "2024-03-04",
    "week": "2024-W10 or 2024-03-04",
    "month": "2024-03",
    "quarter": "2024-Q1",
    "year": "2024",
}
_FROM = Annotated[
    str | None,
    TEXT,
    describe_key(
        "The group or period to start from. Default: the period before `to`; of two groups, the "
        "reference."
    ),
]


class _ColumnKey(Section):
    by: Annotated[str, COLUMN, describe_key("The column that holds the two groups, or dates.")]


if TYPE_CHECKING:
    _StartKeys = _ColumnKey
else:  # `from` is a Python keyword, so a class body cannot declare it
    _StartKeys = create_model("_StartKeys", __base__=_ColumnKey, **{"from": (_FROM, None)})


class Decompose(_StartKeys):
    to: Annotated[
        str | None,
        TEXT,
        describe_key(
            "The group or period to compare with it. Default: the last complete period; of two "
            "groups, the other."
        ),
    ] = None
    period: Annotated[
        str | None,
        build_keyword_type(*PERIOD_UNITS),
        describe_key("Where `by` holds dates, the length of the two periods."),
    ] = None

    @property
    def endpoints(self) -> tuple[str | None, str | None]:
        """`from` and `to`."""
        return getattr(self, "from"), self.to

    def find_problems(self, formula: Formula, key: Key) -> Iterator[Problem]:
        """`key` is the path of this section."""
        if self.by == formula.outcome.variable:
            yield DecomposeProblem.BY_IS_OUTCOME(column=self.by, key=(*key, "by"))
        names = []
        for name, text in zip(("from", "to"), self.endpoints, strict=True):
            if not (text and self.period):
                names.append(text)
            elif period := Period.parse_name(self.period, text):
                names.append(period.name)
            else:
                example = _PERIOD_EXAMPLES[self.period]
                yield DecomposeProblem.INVALID_PERIOD(
                    value=text, unit=self.period, example=example, key=(*key, name)
                )
        if len(names) == 2 and names[0] and names[0] == names[1]:
            yield DecomposeProblem.EQUAL_ENDPOINTS(value=names[0], key=(*key, "to"))

    def find_column_problems(self, kind: str, key: Key) -> Iterator[Problem]:
        """`kind` is the type of the column `by`."""
        if self.period and kind != "date":
            yield DecomposeProblem.PERIOD_WITHOUT_DATES(column=self.by, key=(*key, "period"))
        elif kind == "date" and not self.period:
            yield DecomposeProblem.DATES_WITHOUT_PERIOD(column=self.by, key=(*key, "by"))
