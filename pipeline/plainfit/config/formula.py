"""The formula grammar. It is closed: nothing in a formula is evaluated.

formula = factor "~" sum
sum     = ["+" | "-"] cross {("+" | "-") cross}
cross   = product {"*" product}
product = group {":" group}
group   = "." | "(" sum ")" | factor
factor  = (name | function "(" name {"," whole number} ")" | "I(" factor ")") ["^" whole number]
function = a key of `FORMULA_FUNCTIONS`
"""

from collections.abc import Collection, Sequence
from dataclasses import replace

from plainfit.config.formula_problem_codes import FormulaProblem
from plainfit.config.formula_tokens import (
    END,
    NAME,
    NUMBER,
    Token,
    tokenize_formula,
)
from plainfit.core.formula_functions import FORMULA_FUNCTIONS
from plainfit.core.messages import find_closest_choice
from plainfit.core.problems import ConfigError
from plainfit.core.terms import Factor, Formula, FunctionCall, Term

MAX_CHARACTERS = 20_000
MAX_NESTING = 20
MAX_POWER = 20
MAX_ARGUMENT = 1_000
MAX_TERMS = 1_000
MAX_FACTORS = 10
# Duplicate terms are merged, so `MAX_TERMS` alone does not bound the time of expansion.
MAX_MULTIPLICATIONS = 50 * MAX_TERMS

# Maps a term's unordered factors to the term as first written.
Terms = dict[frozenset[Factor], Term]


def parse_formula(
    text: str, columns: Sequence[str] | None = None, excluded: Collection[str] = ()
) -> Formula:
    """Parse `text`. `.` expands to `columns` minus the outcome, or to nothing if they are None.

    `.` also skips the `excluded` columns, such as the weights. Removing one of them is a no-op.
    """
    if len(text) > MAX_CHARACTERS:
        raise ConfigError(FormulaProblem.FORMULA_TOO_LONG(limit=MAX_CHARACTERS))
    return _Parser(text, columns, excluded).parse_formula()


def uses_dot(text: str) -> bool:
    """Whether a valid formula's predictors depend on the data's columns."""
    return any(token.kind == "." for token in tokenize_formula(text))


class _Parser:
    def __init__(self, text: str, columns: Sequence[str] | None, excluded: Collection[str]) -> None:
        self.pending = list(tokenize_formula(text))[::-1]
        self.previous = Token(END, "")
        self.columns = columns
        self.excluded = excluded
        self.has_unexpanded_dot = columns is None and uses_dot(text)
        self.outcome = Factor("")
        self.intercept: bool | None = None
        self.categorical: set[str] = set()
        self.bare_names: set[str] = set()  # added by name, outside C()
        self.derivations: dict[str, FunctionCall] = {}
        self.depth = 0
        self.multiplication_count = 0

    def parse_formula(self) -> Formula:
        if sum(token.kind == "~" for token in self.pending) != 1 or self.pending[-1].kind == "~":
            raise ConfigError(FormulaProblem.TILDE_COUNT())
        self.outcome = self.parse_factor()
        if (
            self.accept_token(*"+-:*,")
            or self.outcome.is_nonlinear
            or self.categorical
            or self.derivations
        ):
            raise ConfigError(FormulaProblem.INVALID_OUTCOME())
        self.expect_token("~")
        parsed = {} if self.pending[-1].kind == END else self.parse_sum()
        self.expect_token(END)
        terms = sorted(parsed.values(), key=lambda term: (len(term), sum(f.power for f in term)))
        if not terms and not self.has_unexpanded_dot:
            raise ConfigError(FormulaProblem.EMPTY_RIGHT_SIDE())
        factors = [factor for term in terms for factor in term]
        for factor in factors:
            self.check_factor(factor)
        categorical = frozenset(self.categorical & {factor.variable for factor in factors})
        used = {factor.variable for factor in factors}
        derivations = tuple(call for name, call in self.derivations.items() if name in used)
        intercept = self.intercept is not False
        return Formula(self.outcome, tuple(terms), intercept, categorical, derivations)

    def check_factor(self, factor: Factor) -> None:
        name = factor.variable
        if name == self.outcome.variable:
            raise ConfigError(FormulaProblem.OUTCOME_AMONG_PREDICTORS(name=name))
        if name in self.categorical and factor != Factor(name):
            raise ConfigError(FormulaProblem.TRANSFORMED_CATEGORICAL(name=name, factor=factor.name))
        if name in self.categorical and name in self.bare_names:
            raise ConfigError(FormulaProblem.MIXED_CATEGORICAL(name=name))

    def parse_sum(self) -> Terms:
        terms: Terms = {}
        sign = self.accept_token("+", "-") or "+"
        while sign:
            if self.depth == 0 and self.pending[-1].kind == NUMBER:
                self.parse_constant(sign)
            elif sign == "+":
                terms = _add_terms(terms, self.parse_cross())
            else:
                self.remove_terms(terms)
            sign = self.accept_token("+", "-")
        return terms

    def parse_constant(self, sign: str) -> None:
        has_intercept = {"+1": True, "+0": False, "-1": False}.get(sign + self.pending[-1].text)
        if has_intercept is None or self.pending[-2].kind not in ("+", "-", END):
            raise self.build_token_error()
        if self.intercept not in (None, has_intercept):
            raise ConfigError(FormulaProblem.CONFLICTING_INTERCEPT())
        self.accept_token(NUMBER)
        self.intercept = has_intercept

    def remove_terms(self, terms: Terms) -> None:
        """Removing an absent term is an error; otherwise a typo would silently keep a predictor."""
        bare_names, categorical = set(self.bare_names), set(self.categorical)
        removed = self.parse_cross()
        self.bare_names, self.categorical = bare_names, categorical
        ignored = _build_main_effects(*map(Factor, [self.outcome.variable, *self.excluded]))
        for key, term in removed.items():
            if terms.pop(key, None) or self.has_unexpanded_dot or key in ignored:
                continue
            name = _format_term(term)
            if closest := find_closest_choice(name, map(_format_term, terms.values())):
                raise ConfigError(FormulaProblem.MISSPELLED_REMOVAL(name=name, closest=closest))
            raise ConfigError(FormulaProblem.UNKNOWN_REMOVAL(name=name))

    def parse_cross(self) -> Terms:
        terms = self.parse_product()
        while self.accept_token("*"):
            right = self.parse_product()
            products = self.multiply_terms(terms, right)
            terms = _add_terms(_add_terms(terms, right), products)
        return terms

    def parse_product(self) -> Terms:
        terms = self.parse_group()
        while self.accept_token(":"):
            terms = self.multiply_terms(terms, self.parse_group())
        return terms

    def multiply_terms(self, left: Terms, right: Terms) -> Terms:
        self.multiplication_count += len(left) * len(right)
        if self.multiplication_count > MAX_MULTIPLICATIONS:
            raise _build_term_limit_error()
        products: Terms = {}
        for first in left.values():
            for second in right.values():
                term = _multiply_factors(first, second)
                products.setdefault(frozenset(term), term)
        return _add_terms({}, products)

    def parse_group(self) -> Terms:
        if self.accept_token("."):
            skipped = {self.outcome.variable, *self.excluded}
            names = [name for name in self.columns or () if name not in skipped]
            terms = _add_terms({}, _build_main_effects(*map(Factor, names)))
        elif self.accept_token("("):
            self.enter_parentheses()
            terms = self.parse_sum()
            self.exit_parentheses()
        else:
            return _build_main_effects(self.parse_factor())
        if self.accept_token("^"):
            raise ConfigError(FormulaProblem.POWER_OF_GROUP())
        return terms

    def parse_factor(self) -> Factor:
        name = self.expect_token(NAME)
        if not name.is_quoted and self.accept_token("("):
            factor = self.parse_call(name.text)
        else:
            factor = Factor(name.text)
            self.bare_names.add(name.text)
        while self.accept_token("^"):
            if factor.power != 1:
                raise ConfigError(FormulaProblem.POWER_OF_POWER())
            factor = replace(factor, power=self.parse_power())
        return factor

    def parse_call(self, function: str) -> Factor:
        if function not in FORMULA_FUNCTIONS:
            known = ", ".join(f"{name}()" for name in FORMULA_FUNCTIONS)
            raise ConfigError(
                FormulaProblem.UNKNOWN_FORMULA_FUNCTION(function=function[:60], known=known)
            )
        self.enter_parentheses()
        definition, factor, arguments = FORMULA_FUNCTIONS[function], None, list[int]()
        kind = definition.kind
        if self.pending[-1].kind == NAME:
            factor = (
                self.parse_factor() if kind == "identity" else Factor(self.expect_token(NAME).text)
            )
            while len(arguments) < definition.argument_count and self.accept_token(","):
                arguments.append(self.parse_argument(function))
        is_complete = len(arguments) == definition.argument_count
        if factor is None or not is_complete or self.pending[-1].kind not in (")", END):
            allowed = "a power of one column" if kind == "identity" else "one column's name"
            if count := definition.argument_count:
                allowed += f" and {count} whole number{'s' * (count > 1)}"
            if kind == "category":
                raise ConfigError(
                    FormulaProblem.INVALID_CATEGORY_CALL(allowed=allowed, function=function)
                )
            raise ConfigError(FormulaProblem.INVALID_CALL(allowed=allowed, function=function))
        self.exit_parentheses()
        call = FunctionCall(function, factor.variable, tuple(arguments))
        if kind == "category":
            self.categorical.add(factor.variable)
        elif kind == "derivation":
            self.derivations[call.name] = call
            return Factor(call.name)
        elif kind == "transform":
            return replace(factor, log=True) if function == "log" else replace(factor, call=call)
        return factor

    def parse_argument(self, function: str) -> int:
        if (argument := self.accept_integer(MAX_ARGUMENT)) is None:
            raise ConfigError(
                FormulaProblem.INVALID_ARGUMENT(limit=MAX_ARGUMENT, function=function)
            )
        return argument

    def accept_integer(self, maximum: int) -> int | None:
        if self.accept_token(NUMBER) and self.previous.text in map(str, range(1, maximum + 1)):
            return int(self.previous.text)
        return None

    def parse_power(self) -> int:
        if power := self.accept_integer(MAX_POWER):
            return power
        raise ConfigError(FormulaProblem.INVALID_POWER(limit=MAX_POWER))

    def enter_parentheses(self) -> None:
        self.depth += 1
        if self.depth > MAX_NESTING:
            raise ConfigError(FormulaProblem.BRACKETS_TOO_DEEP(limit=MAX_NESTING))

    def exit_parentheses(self) -> None:
        if self.pending[-1].kind == END:
            raise ConfigError(FormulaProblem.UNCLOSED_PARENTHESIS())
        self.expect_token(")")
        self.depth -= 1

    def accept_token(self, *kinds: str) -> str:
        if self.pending[-1].kind not in kinds:
            return ""
        self.previous = self.pending.pop()
        return self.previous.kind

    def expect_token(self, kind: str) -> Token:
        if not self.accept_token(kind):
            raise self.build_token_error()
        return self.previous

    def build_token_error(self) -> ConfigError:
        token, previous_text = self.pending[-1], self.previous.text[:60]
        if token.kind == END:
            return ConfigError(FormulaProblem.UNEXPECTED_END(previous_text=previous_text))
        if token.kind == NUMBER:
            return ConfigError(FormulaProblem.NUMBER_AS_TERM(text=token.text[:60]))
        position = f"after {previous_text!r}" if previous_text else "at the start"
        return ConfigError(FormulaProblem.UNEXPECTED_TOKEN(text=token.text[:60], position=position))


def _format_term(term: Term) -> str:
    return ":".join(factor.name for factor in term)


def _build_main_effects(*factors: Factor) -> Terms:
    return {frozenset([factor]): (factor,) for factor in factors}


def _add_terms(terms: Terms, new_terms: Terms) -> Terms:
    """Add `new_terms` to `terms` in place, and enforce `MAX_TERMS`."""
    for key, term in new_terms.items():
        terms.setdefault(key, term)
    if len(terms) > MAX_TERMS:
        raise _build_term_limit_error()
    return terms


def _multiply_factors(first: Term, second: Term) -> Term:
    by_variable = {factor.variable: factor for factor in first}
    for factor in second:
        if (existing := by_variable.setdefault(factor.variable, factor)) != factor:
            raise ConfigError(
                FormulaProblem.REPEATED_VARIABLE(first=existing.name, second=factor.name)
            )
    if len(by_variable) > MAX_FACTORS:
        raise ConfigError(FormulaProblem.TOO_MANY_FACTORS(limit=MAX_FACTORS))
    return tuple(by_variable.values())


def _build_term_limit_error() -> ConfigError:
    return ConfigError(FormulaProblem.TOO_MANY_TERMS(limit=MAX_TERMS))
