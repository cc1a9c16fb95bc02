import pickle
from pathlib import Path

import pytest

from plainfit.core.messages import format_template
from plainfit.data.note_codes import NoteClause, ReadNote
from plainfit.data.problem_codes import ReadProblem


@pytest.mark.parametrize(
    ("template", "value", "expected"),
    [
        ("{x:count empty row}", 1, "1 empty row"),
        ("{x:count {noun}}", 1200, "1,200 lines"),
        ("{x:quote}", "a" * 61, f"'{'a' * 59}…'"),
        ("{x:list}", "abcdefg", "a, b, c, d, e and 2 more"),
        ("{x:list 2}", "abc", "a, b and 1 more"),
        ("{x:suggest {noun}}", ["size", "Lines"], "did you mean 'Lines'?"),
        ("{x:suggest {noun}}", ["a", "b"], "choose from a, b."),
        ("{x:,.1f} {{}}", 1234.56, "1,234.6 {}"),
        ("{x}", "{noun}", "{noun}"),
    ],
)
def test_format_specs(template, value, expected):
    assert format_template(template, {"x": value, "noun": "line"}) == expected


def test_suggestion_accepts_a_name_with_braces_and_spaces():
    parameters = {"choices": ["{unit price}", "b"], "name": "{unit prices}"}
    assert format_template("{choices:suggest {name}}", parameters) == "did you mean '{unit price}'?"


def test_message_with_a_generator_parameter_is_hashable_and_picklable():
    note = ReadNote.MISSING_VALUES(
        name="x", count=3, causes=(NoteClause.INFINITE(count=count) for count in [3])
    )
    assert {note, pickle.loads(pickle.dumps(note))} == {note}
    assert str(note) == "In 'x', read 3 values as missing: 3 infinite."


def test_detail_parameters_are_only_in_the_full_text():
    problem = ReadProblem.FILE_NOT_FOUND(name="a.csv", full_path=Path("secret"), location="c:2")
    problem = pickle.loads(pickle.dumps(problem))
    assert str(problem).startswith("c:2: there is no file a.csv. The full path is secret.\n  Fix: ")
    assert problem.format_shared().startswith("c:2: there is no file a.csv.\n  Fix: ")
    assert "secret" not in problem.format_shared() + repr(problem)
