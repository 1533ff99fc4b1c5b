"""Expressions as written, each with its place in the source."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from attrs import evolve, field, frozen

from dsl.errors import Span


@frozen
class Written:
    """Anything that stands in a source. Equality ignores where."""

    span: Span = field(eq=False, repr=False, kw_only=True)


@frozen
class Number(Written):
    """A literal. Its span covers the sign and digits alone, so that `train` can rewrite them."""

    value: float
    fit: bool = False


@frozen
class Text(Written):
    value: str


@frozen
class Name(Written):
    name: str


@frozen
class Subscript(Written):
    name: str
    indices: tuple[Expression, ...]


@frozen
class Field(Written):
    owner: Expression
    name: str


@frozen
class Call(Written):
    """A function, distribution or kind of evidence. Checking moves `keywords` into `arguments`."""

    name: str
    arguments: tuple[Expression, ...]
    keywords: tuple[tuple[Name, Expression], ...] = ()
    fit: bool = False


@frozen
class Unary(Written):
    operator: str  # - not
    operand: Expression


@frozen
class Binary(Written):
    operator: str  # + - * / % < <= > >= == != and or
    left: Expression
    right: Expression


@frozen
class Conditional(Written):
    condition: Expression
    then: Expression
    otherwise: Expression


Expression = Number | Text | Name | Subscript | Field | Call | Unary | Binary | Conditional


def parts(expression: Expression) -> tuple[Expression, ...]:
    """The expressions directly inside one."""
    match expression:
        case Subscript(_, indices):
            return indices
        case Field(owner, _):
            return (owner,)
        case Call(_, arguments, keywords):
            return arguments + tuple(value for _, value in keywords)
        case Unary(_, operand):
            return (operand,)
        case Binary(_, left, right):
            return left, right
        case Conditional(condition, then, otherwise):
            return condition, then, otherwise
    return ()


def walk(expression: Expression) -> Iterator[Expression]:
    """An expression and all that it contains, outermost first."""
    pending = [expression]
    while pending:
        yield (current := pending.pop())
        pending.extend(reversed(parts(current)))


def rebuilt(expression: Expression, change: Callable[[Expression], Expression]) -> Expression:
    """A copy of an expression with each of its `parts` changed."""
    match expression:
        case Subscript(_, indices):
            return evolve(expression, indices=tuple(map(change, indices)))
        case Field(owner, _):
            return evolve(expression, owner=change(owner))
        case Call(_, arguments, keywords):
            keywords = tuple((name, change(value)) for name, value in keywords)
            return evolve(expression, arguments=tuple(map(change, arguments)), keywords=keywords)
        case Unary(_, operand):
            return evolve(expression, operand=change(operand))
        case Binary(_, left, right):
            return evolve(expression, left=change(left), right=change(right))
        case Conditional(condition, then, otherwise):
            return Conditional(change(condition), change(then), change(otherwise), span=expression.span)
    return expression
