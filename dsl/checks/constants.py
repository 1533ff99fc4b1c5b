"""The values of constants, and of any expression over known numbers."""

import math
import operator
from collections.abc import Callable, Mapping

from dsl.checks.arguments import positional
from dsl.checks.findings import Findings, dependency_order
from dsl.errors import GrammarError, LoadError, suggestion
from dsl.syntax.expressions import Binary, Call, Conditional, Expression, Name, Number, Text, Unary, walk
from dsl.syntax.rules import Constant
from dsl.syntax.signatures import BOX_NAMES, DISTRIBUTIONS, FUNCTIONS, TRUTHS

OPERATIONS: dict[str, Callable[..., float]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "%": operator.mod,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
    "floor": math.floor,
    "ceil": math.ceil,
    "round": lambda value: math.floor(value + 0.5),
    "abs": abs,
    "sqrt": math.sqrt,
    "exp": math.exp,
    "log": math.log,
    "min": min,
    "max": max,
}


def evaluate(expression: Expression, values: Mapping[str, float]) -> float:
    """Raises GrammarError where the expression has no finite value."""
    match expression:
        case Number(value):
            return value
        case Name(name):
            if (known := values.get(name, TRUTHS.get(name))) is None:
                raise GrammarError.at(
                    expression.span, f"`{name}` is not a constant{suggestion(name, values)}"
                )
            return known
        case Binary("and", left, right):
            return float(bool(evaluate(left, values) and evaluate(right, values)))
        case Binary("or", left, right):
            return float(bool(evaluate(left, values) or evaluate(right, values)))
        case Binary(symbol, left, right):
            return _apply(symbol, expression, evaluate(left, values), evaluate(right, values))
        case Unary(symbol, operand):
            return -evaluate(operand, values) if symbol == "-" else float(not evaluate(operand, values))
        case Conditional(condition, then, otherwise):
            return evaluate(then if evaluate(condition, values) else otherwise, values)
        case Call(name) if name in OPERATIONS:
            arguments = positional(expression, FUNCTIONS[name]).arguments
            return _apply(name, expression, *[evaluate(argument, values) for argument in arguments])
        case Call(name) if name in DISTRIBUTIONS:
            message = "a constant cannot be random; draw it with `~` in the block of a production"
            raise GrammarError.at(expression.span, message)
        case Call(name) if name not in FUNCTIONS:
            raise GrammarError.at(expression.span, f"`{name}` is not a function{suggestion(name, FUNCTIONS)}")
    raise GrammarError.at(expression.span, "a constant number is needed here")


def _apply(name: str, expression: Expression, *operands: float) -> float:
    try:
        if math.isfinite(value := float(OPERATIONS[name](*operands))):
            return value
        message = "this number is too large"
    except ZeroDivisionError:
        message = "this divides by zero"
    except OverflowError:
        message = "this number is too large"
    except ValueError:
        message = f"`{name}` of {operands[0]:g} has no value"
    raise GrammarError.at(expression.span, message)


def names_in(expression: Expression) -> list[Name]:
    return [part for part in walk(expression) if isinstance(part, Name)]


class Constants:
    """Numbers, and the texts that evidence may use as colours and paths."""

    def __init__(
        self, declared: Mapping[str, Constant], overrides: Mapping[str, float | str], findings: Findings
    ) -> None:
        self.numbers: dict[str, float] = {}
        self.texts: dict[str, Text] = {}
        self.findings = findings
        for name in overrides:
            if name not in declared and name not in findings.doubtful:
                known = f"; it has {', '.join(declared)}" if declared else ""
                raise LoadError(f"the grammar has no constant `{name}`{suggestion(name, declared) or known}")
        needs = {name: dict.fromkeys(each.name for each in names_in(c.value)) for name, c in declared.items()}
        undefined = set(declared) - findings.doubtful
        findings.doubtful |= undefined
        for name in dependency_order(needs, declared, findings):
            with findings.attempt():
                self._define(name, declared[name].value, overrides.get(name))
                findings.doubtful -= {name} & undefined

    def _define(self, name: str, value: Expression, override: float | str | None) -> None:
        if text := self.text(value):
            self.texts[name] = text if override is None else Text(str(override), span=text.span)
        else:
            self.numbers[name] = self.number(value) if override is None else _as_number(name, override)

    def text(self, expression: Expression) -> Text | None:
        if isinstance(expression, Name):
            return self.texts.get(expression.name)
        return expression if isinstance(expression, Text) else None

    def number(self, expression: Expression) -> float:
        for part in walk(expression):
            if isinstance(part, Number) and part.fit:
                raise GrammarError.at(part.span, "`fit` marks distributions and weights, not constants")
            if not isinstance(part, Name) or part.name in self.numbers or part.name in TRUTHS:
                continue
            if part.name in self.texts:
                raise GrammarError.at(part.span, f"`{part.name}` is text, but a number is needed here")
            if part.name in BOX_NAMES:
                message = f"`{part.name}` exists only in a production; if this line belongs to one, indent it"
                raise GrammarError.at(part.span, message)
            message = f"`{part.name}` is not a constant"
            advice = "define it, or indent this line if it belongs to a block"
            raise self.findings.unknown(part.span, part.name, message, self.numbers, advice)
        return evaluate(expression, self.numbers)


def _as_number(name: str, value: float | str) -> float:
    try:
        if math.isfinite(number := float(TRUTHS.get(value, value) if isinstance(value, str) else value)):
            return number
    except (TypeError, ValueError, OverflowError):
        pass
    raise LoadError(f"the constant `{name}` needs a finite number, not {value!r}")
