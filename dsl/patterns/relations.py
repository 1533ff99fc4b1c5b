"""Arithmetic in a pattern, reduced to linear forms over its free variables, in exact rationals."""

import math
from collections.abc import Callable, Iterator, Mapping
from fractions import Fraction

from dsl.checks.arguments import positional
from dsl.checks.constants import OPERATIONS
from dsl.errors import GrammarError, suggestion
from dsl.syntax.expressions import Binary, Call, Conditional, Expression, Name, Number, Unary
from dsl.syntax.signatures import FUNCTIONS, TRUTHS
from recognizers.patterns import expressions as are
from recognizers.patterns.expressions import Coefficient, Curve, Linear, value_at

ROW = Linear(Curve(lambda row: row))
STRICTLY = Fraction(1, 10**6)  # how far `<` keeps from its bound
_OPERATIONS: dict[str, Callable[..., are.Number]] = {
    **OPERATIONS,
    "/": lambda a, b: a / b if isinstance(a, float) or isinstance(b, float) else Fraction(a, b),
    "and": lambda a, b: bool(a and b),
    "or": lambda a, b: bool(a or b),
    "not": lambda a: not a,
    "if": lambda condition, then, otherwise: then if condition else otherwise,
}


def exact(value: are.Number) -> are.Number:
    """The rational that a decimal, or a constant such as `1/3`, stands for."""
    if value == int(value):
        return int(value)
    return Fraction(value).limit_denominator(10**9)


class Relations:
    """A name that is neither a constant nor defined here is a free variable."""

    def __init__(self, constants: Mapping[str, float]) -> None:
        self.constants = constants
        self.defined: dict[str, Linear] = {"row": ROW}
        self.known: dict[Expression, Linear] = {}

    def linear(self, expression: Expression) -> Linear:
        """Row after row repeats the same exponents, so each is worked out once."""
        if (form := self.known.get(expression)) is None:
            form = self.known[expression] = self._linear(expression)
        return form

    def _linear(self, expression: Expression) -> Linear:
        match expression:
            case Number(value, fit=False):
                return Linear(exact(value))
            case Name(name) if name in self.defined:
                return self.defined[name]
            case Name(name) if name in self.constants or name in TRUTHS:
                return Linear(exact(self.constants.get(name, TRUTHS.get(name, 0))))
            case Name(name) if name[0].isupper():
                raise GrammarError.at(expression.span, f"`{name}` is no number; variables are lower case")
            case Name(name):
                return Linear(0, ((name, 1),))
            case Binary("+" | "-" as sign, left, right):
                return self._termwise(sign, expression, [self.linear(left), self.linear(right)])
            case Unary("-", operand):
                return self._termwise("-", expression, [Linear(0), self.linear(operand)])
            case Binary("*", left, right):
                factor, other = sorted(
                    (self.linear(left), self.linear(right)), key=lambda form: len(form.terms)
                )
                return self._termwise("*", expression, [other], self._known(factor, expression))
            case Binary("/", left, right):
                divisor = self._known(self.linear(right), expression)
                return self._termwise("/", expression, [self.linear(left)], divisor)
            case Conditional(condition, then, otherwise):
                test = self._known(self.linear(condition), expression)
                if not isinstance(test, Curve):
                    return self.linear(then if test else otherwise)
                return self._termwise(
                    "if", expression, [self.linear(then), self.linear(otherwise)], first=test
                )
            case Binary(name, left, right):
                return self._function(name, expression, (left, right))
            case Unary(name, operand):
                return self._function(name, expression, (operand,))
            case Call(name, fit=False) if name in OPERATIONS:
                return self._function(name, expression, positional(expression, FUNCTIONS[name]).arguments)
            case Call(name):
                known = suggestion(name, FUNCTIONS.keys() & OPERATIONS)
                raise GrammarError.at(
                    expression.span, f"`{name}` is not a function that a pattern can use{known}"
                )
        raise GrammarError.at(
            expression.span, "a pattern's arithmetic has only numbers, variables and functions"
        )

    def bounds(self, condition: Expression) -> Iterator[tuple[Linear, are.Number, are.Number]]:
        """What a `require` says, as forms with their least and greatest values."""
        match condition:
            case Binary("and", left, right):
                yield from self.bounds(left)
                yield from self.bounds(right)
                return
            case Binary("<" | "<=" | ">" | ">=" | "==" as comparison, left, right):
                form = self._termwise("-", condition, [self.linear(left), self.linear(right)])
                if form.is_curved:
                    raise GrammarError.at(
                        condition.span, "a `require` holds for the whole word, so it cannot use `row`"
                    )
                margin = 0 if "=" in comparison else STRICTLY
                yield (
                    form,
                    -math.inf if "<" in comparison else margin,
                    math.inf if ">" in comparison else -margin,
                )
                return
        message = "a pattern's `require` takes linear bounds (`<`, `<=`, `==`, `>=`, `>`), joined by `and`"
        raise GrammarError.at(condition.span, message)

    def _known(self, form: Linear, whole: Expression) -> Coefficient:
        if form.terms:
            advice = "a variable may only be added, or multiplied by an expression of constants and `row`"
            raise GrammarError.at(whole.span, f"this is not linear in `{form.names[0]}`: {advice}")
        return form.constant

    def _function(self, name: str, whole: Expression, operands: tuple[Expression, ...]) -> Linear:
        return Linear(_apply(name, whole, [self._known(self.linear(operand), whole) for operand in operands]))

    def _termwise(
        self,
        name: str,
        whole: Expression,
        forms: list[Linear],
        *last: Coefficient,
        first: Curve | None = None,
    ) -> Linear:
        def applied(coefficients: list[Coefficient]) -> Coefficient:
            return _apply(name, whole, [*([first] if first else []), *coefficients, *last])

        names = dict.fromkeys(variable for form in forms for variable, _ in form.terms)
        terms = [
            (variable, applied([dict(form.terms).get(variable, 0) for form in forms])) for variable in names
        ]
        return Linear(
            applied([form.constant for form in forms]), tuple(term for term in terms if term[1] != 0)
        )


def _apply(name: str, whole: Expression, operands: list[Coefficient]) -> Coefficient:
    operation = _OPERATIONS[name]

    rough = [float(operand) if isinstance(operand, Fraction) else operand for operand in operands]

    def value(row: are.Number) -> are.Number:
        try:
            return operation(*[value_at(each, row) for each in (rough if type(row) is float else operands)])
        except (ArithmeticError, ValueError):
            return math.nan

    depths = [operand.depth for operand in operands if isinstance(operand, Curve)]
    if depths:
        if max(depths) >= are.DEEPEST:
            raise GrammarError.at(
                whole.span, f"with its relations, this is over {are.DEEPEST} operations deep"
            )
        return Curve(value, max(depths) + 1)
    if not abs(result := value(0)) < 1e15:
        raise GrammarError.at(whole.span, "this has no value, or too large a one")
    return result if isinstance(result, int) else exact(result)
