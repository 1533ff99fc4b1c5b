"""Sums of scaled distributions or evidence, however they are spelt."""

from typing import NamedTuple

from dsl.errors import GrammarError
from dsl.syntax.expressions import Binary, Call, Expression, Number, Unary, walk


class Scaled(NamedTuple):
    call: Call
    factor: Expression | None


class Linear(NamedTuple):
    offset: Expression | None
    terms: tuple[Scaled, ...]


def capitalised_calls(expression: Expression) -> list[Call]:
    return [part for part in walk(expression) if isinstance(part, Call) and part.name[0].isupper()]


def linear_form(expression: Expression, complaint: str) -> Linear:
    """Gathers the factor of each Capitalised call. Any other use of one raises the complaint."""
    match expression:
        case Call(name) if name[0].isupper():
            return Linear(None, (Scaled(expression, None),))
        case Unary("-", operand):
            form = linear_form(operand, complaint)
            return _negated(form) if form.terms else Linear(expression, ())
        case Binary("+" | "-" | "*" | "/" as operator, left, right):
            first, second = linear_form(left, complaint), linear_form(right, complaint)
            if not first.terms and not second.terms:
                return Linear(expression, ())
            if operator in "+-":
                return _added(first, _negated(second) if operator == "-" else second)
            if not second.terms:
                return _scaled(first, operator, right)
            if not first.terms and operator == "*":
                return _scaled(second, operator, left)
            raise GrammarError.at(second.terms[0].call.span, complaint)
    if calls := capitalised_calls(expression):
        raise GrammarError.at(calls[0].span, complaint)
    return Linear(expression, ())


def _negated(form: Linear) -> Linear:
    offset = form.offset and Unary("-", form.offset, span=form.offset.span)
    terms = (
        Scaled(call, Unary("-", factor, span=factor.span) if factor else Number(-1.0, span=call.span))
        for call, factor in form.terms
    )
    return Linear(offset, tuple(terms))


def _added(first: Linear, second: Linear) -> Linear:
    offset = first.offset or second.offset
    if first.offset and second.offset:
        offset = Binary("+", first.offset, second.offset, span=first.offset.span)
    return Linear(offset, first.terms + second.terms)


def _scaled(form: Linear, operator: str, by: Expression) -> Linear:
    def scale(value: Expression | None) -> Expression:
        if value is None and operator == "*":
            return by
        return Binary(operator, value or Number(1.0, span=by.span), by, span=by.span)

    terms = tuple(Scaled(call, scale(factor)) for call, factor in form.terms)
    return Linear(form.offset and scale(form.offset), terms)
