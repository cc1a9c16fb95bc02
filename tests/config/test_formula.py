import time

import pytest

from plainfit.config.formula import parse_formula, uses_dot
from plainfit.core.problems import ConfigError
from plainfit.core.terms import Factor, Formula


def parse_term_names(text, *arguments):
    return [":".join(f.name for f in term) for term in parse_formula(text, *arguments).terms]


def get_parse_problem(text, *arguments):
    with pytest.raises(ConfigError) as raised:
        parse_formula(text, *arguments)
    (problem,) = raised.value.problems
    return problem


def test_formula_parses_to_expected_structure():
    assert parse_formula("log(y) ~ log(x)^2:C(g) + z - 1") == Formula(
        Factor("y", log=True),
        ((Factor("z"),), (Factor("x", log=True, power=2), Factor("g"))),
        intercept=False,
        categorical=frozenset("g"),
    )


@pytest.mark.parametrize(
    ("right_side", "expected"),
    [
        ("a * b * c", "a b c a:b a:c b:c a:b:c"),
        ("(a + b):(c + d)", "a:c a:d b:c b:d"),
        ("a + b:c * d", "a d b:c b:c:d"),
        ("a + b + b:a + a:b", "a b b:a"),
        ("a * b - b:a", "a b"),
        ("a - a + b + a", "b a"),
        ("a + b + c - (a + b)", "c"),
        ("x:x + x * x", "x"),
        ("a:b + x^3 + x^2 + x + z", "x z x^2 x^3 a:b"),
        ("I(x^2) + I(x**2) + x ** 2 + x^1", "x x^2"),
        ("a:b^2", "a:b^2"),
        ("I(log(x)^2) + log (x)", "log(x) log(x)^2"),
        ("C + I + log + class + log(C) + C(log2)", "C I log class log(C) log2"),
        ("Sepal.Length + µg + größe + कीमत + 价格 + _n", "Sepal.Length µg größe कीमत 价格 _n"),
        ("a\n  +\xa0b\t", "a b"),
    ],
)
def test_operators_expand_to_expected_terms(right_side, expected):
    assert parse_term_names(f"y ~ {right_side}") == expected.split()


@pytest.mark.parametrize("name", ["Ad Spend ($)", "2024 sales", "a-b", "a~b", ".", "1", "log(x)"])
def test_backticked_name_is_one_factor(name):
    assert parse_formula(f"y ~ `{name}`", ["other"]).terms == ((Factor(name),),)
    assert not uses_dot(f"y ~ `{name}`")


@pytest.mark.parametrize("right_side", ["x - 1", "-1 + x", "0 + x", "x + 0", "x-1+0"])
def test_constant_term_controls_intercept(right_side):
    assert not parse_formula(f"y ~ {right_side}").intercept
    assert parse_formula("y ~ 1 + x").intercept


def test_dot_expands_to_remaining_columns():
    columns = ["a", "y", "b c", "d"]
    assert parse_term_names("log(y) ~ .", columns) == ["a", "b c", "d"]
    assert parse_term_names("y ~ . - a - y + d^2", columns) == ["b c", "d", "d^2"]
    assert parse_term_names("y ~ a:.", columns) == ["a", "a:b c", "a:d"]
    assert parse_term_names("y ~ .", columns, ["d"]) == ["a", "b c"]
    assert parse_term_names("y ~ . - weight", columns, ["weight"]) == ["a", "b c", "d"]
    assert parse_formula("y ~ . - a + C(a)", columns).categorical == {"a"}
    assert parse_term_names("y ~ . - anything") == []
    assert get_parse_problem("y ~ .", ["y"]).cause == "the formula has no predictors."


def test_removing_unknown_term_is_rejected():
    assert str(get_parse_problem("y ~ . - trps", ["trips", "income"])) == (
        "the formula removes 'trps', which is not among the terms before it.\n"
        "  Fix: did you mean 'trips'?"
    )


def test_power_of_sum_error_suggests_alternatives():
    assert str(get_parse_problem("y ~ (a + b)^2")) == (
        "the formula raises a group of terms to a power.\n"
        "  Fix: write a * b for both and their interaction, or a^2 + b^2 for their squares."
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        *[
            (text, "needs an outcome, then one ~, then the predictors")
            for text in ("", "y + x", "~ x", "y ~ x ~ z")
        ],
        *[
            (text, "must have one column, or its log(), as the outcome")
            for text in ("y^2 ~ x", "C(y) ~ x", "a + b ~ x", "I(y^2) ~ x")
        ],
        *[
            (f"y ~ x^{power}", "has a power that is not a whole number from 1 to 20")
            for power in ("0", "0.5", "-1", "21", "z", "")
        ],
        ("y ~", "has no predictors"),
        ("y ~ 1", "has no predictors"),
        ("y ~ x +", "ends after '+'"),
        ("y ~ x + log(y)", "has the outcome 'y' among the predictors"),
        ("y ~ x:log(x)", "multiplies x by log(x)"),
        ("y ~ x * x^2", "multiplies x by x^2"),
        ("y ~ C(g)^2", "has both C(g) and g^2"),
        ("y ~ C(g) + log(g)", "has both C(g) and log(g)"),
        ("y ~ C(g) + g:x", "has 'g' both inside and outside C()"),
        ("y ~ x^2^2", "has a power of a power"),
        ("y ~ log(x + 1)", "can have only one column's name inside log()"),
        ("y ~ log(x^2)", "can have only one column's name inside log()"),
        ("y ~ log(C(x))", "can have only one column's name inside log()"),
        ("y ~ C(g, 2)", "can have only one column's name inside C()"),
        ("y ~ I(a * b)", "can have only a power of one column inside I()"),
        ("y ~ np.log(x)", "has the unknown function np.log()"),
        ("y ~ a / b", "has '/', which is not a plain name"),
        ("y ~ x²", "has 'x²', which is not a plain name"),
        ("y ~ 2024 sales", "has the number 2024 as a term"),
        ("y ~ 1:x", "has the number 1 as a term"),
        ("y ~ a:(b - 1)", "has the number 1 as a term"),
        ("y ~ x + 1 - 1", "both keeps and removes the intercept"),
        ("y ~ lot size", "cannot have 'size' after 'lot'"),
        ("y ~ x + a-b", "removes 'b', which is not among the terms before it"),
        ("y ~ (a + b", "has a ( that is never closed"),
        ("y ~ a + b)", "cannot have ')' after 'b'"),
        ("y ~ `a", "has a backtick that is never closed"),
        ("y ~ ``", "has backticks with no name inside"),
    ],
)
def test_invalid_formula_reports_cause(text, cause):
    assert get_parse_problem(text).cause == f"the formula {cause}."


def join_names(operator, count):
    return operator.join(f"x{i}" for i in range(count))


@pytest.mark.parametrize(
    ("right_side", "expected"),
    [
        (join_names("*", 60), "more than 1,000 terms"),
        (join_names("+", 1001), "more than 1,000 terms"),
        (f"({join_names('+', 900)}):({join_names('+', 900)})", "more than 1,000 terms"),
        (
            "+".join([f"({join_names('+', 30)}):({join_names('+', 30)})"] * 70),
            "more than 1,000 terms",
        ),
        (join_names(":", 11), "more than 10 variables"),
        ("(" * 5000 + "x", "more than 20 deep"),
        ("I(" * 5000 + "x", "more than 20 deep"),
        ("x^" + "9" * 9000, "from 1 to 20"),
        ("x+" * 500_000, "longer than 20,000 characters"),
    ],
    ids=range(9),
)
def test_oversized_formula_is_rejected_quickly(right_side, expected):
    start = time.process_time()
    assert expected in get_parse_problem(f"y ~ {right_side}").cause
    assert time.process_time() - start < 2
