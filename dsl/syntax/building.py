"""Makes a rule object from each phrase of `grammar.lark`, as the parser recognises it."""

import math
from typing import Any

from attrs import evolve, frozen

from dsl.errors import GrammarError, Span, suggestion
from dsl.syntax import rules
from dsl.syntax.expressions import (
    Binary,
    Call,
    Conditional,
    Expression,
    Field,
    Name,
    Number,
    Subscript,
    Text,
    Unary,
    Written,
    rebuilt,
    walk,
)
from dsl.syntax.linear import linear_form
from dsl.syntax.lines import DEEPEST, TOO_DEEP, Token
from dsl.syntax.signatures import DISTRIBUTIONS

Parts = list[Any]
LONGEST_CHAIN = 32
ONE_DRAW = "a distribution can only be shifted and scaled, as in `offset + D * factor`"


@frozen
class Weight(Written):
    value: Expression


@frozen
class Scale(Written):
    unit: Name


@frozen
class Transparent(Written):
    pass


@frozen
class Keyword(Written):
    name: Name
    value: Expression


@frozen
class Arguments(Written):
    positional: tuple[Expression, ...]
    keywords: tuple[tuple[Name, Expression], ...]


@frozen
class Placing(Written):
    box: Expression | None
    loops: tuple[rules.Loop, ...]
    condition: Expression | None


def _over(parts: Parts) -> Span:
    first = parts[0].span
    return Span(first.source, first.line, first.column, first.start, parts[-1].span.end)


def _name(token: Token) -> Name:
    return Name(token.text, span=token.span)


def _chain(parts: Parts) -> Expression:
    result = parts[0]
    for operator, operand in zip(parts[1::2], parts[2::2], strict=True):
        result = Binary(operator.text, result, operand, span=_over([result, operand]))
    return result


def _shallow_chain(parts: Parts) -> Expression:
    """A long sum is not deep to its writer, so it is halved until the tree is not deep either."""
    if len(parts) <= 2 * LONGEST_CHAIN:
        return _chain(parts)
    middle = len(parts) // 4 * 2 + 1
    operator, rest = parts[middle], parts[middle + 1 :]
    if operator.text == "-":
        rest[1::2] = [sign._replace(text="+" if sign.text == "-" else "-") for sign in rest[1::2]]
    return _chain([_shallow_chain(parts[:middle]), operator, _shallow_chain(rest)])


def _fitted(expression: Expression) -> Expression:
    return evolve(expression, fit=True) if isinstance(expression, Number) else rebuilt(expression, _fitted)


def refuse_depth(written: Any) -> None:
    """Called before anything recurses into what the user wrote."""
    level = [written]
    for _ in range(DEEPEST + 2):
        level = [inner for outer in level for inner in _inside(outer)]
        if not level:
            return
    raise GrammarError.at(written.span, TOO_DEEP)


def _inside(value: Any) -> list[Written]:
    pending, found = [getattr(value, field.name) for field in value.__attrs_attrs__], []
    while pending:
        if isinstance(item := pending.pop(), tuple):
            pending += item
        elif isinstance(item, Written):
            found.append(item)
    return found


class Builder:
    """One method for each rule or alias of the Lark grammar."""

    def name(self, parts: Parts) -> Name:
        return _name(parts[0])

    def number(self, parts: Parts) -> Number:
        token = parts[0]
        if math.isinf(value := float(token.text)):
            raise GrammarError.at(token.span, "this number is too large")
        return Number(value, span=token.span)

    def text(self, parts: Parts) -> Text:
        return Text(parts[0].text[1:-1], span=parts[0].span)

    def bracketed(self, parts: Parts) -> Expression:
        return parts[1] if isinstance(parts[1], Name | Number) else evolve(parts[1], span=_over(parts))

    def keyword(self, parts: Parts) -> Keyword:
        return Keyword(_name(parts[0]), parts[2], span=_over(parts))

    def arguments(self, parts: Parts) -> Arguments:
        positional: list[Expression] = []
        keywords = []
        for argument in parts[1:-1:2]:
            if isinstance(argument, Keyword):
                keywords.append((argument.name, argument.value))
            elif keywords:
                raise GrammarError.at(argument.span, "an argument without a name cannot follow a named one")
            else:
                positional.append(argument)
        return Arguments(tuple(positional), tuple(keywords), span=_over(parts))

    def call(self, parts: Parts) -> Call:
        return Call(parts[0].text, parts[1].positional, parts[1].keywords, span=_over(parts))

    def fitted_call(self, parts: Parts) -> Expression:
        refuse_depth(call := self.call(parts[1:]))
        return _fitted(evolve(call, fit=True))

    def fitted_number(self, parts: Parts) -> Number:
        return evolve(self.number(parts[1:]), fit=True)

    def subscript(self, parts: Parts) -> Subscript:
        return Subscript(parts[0].text, tuple(parts[2::2]), span=_over(parts))

    def field(self, parts: Parts) -> Field:
        return Field(parts[0], parts[2].text, span=_over(parts))

    def unary(self, parts: Parts) -> Expression:
        operator, operand = parts
        if operator.text == "+":
            return operand
        between = operator.span.source.text[operator.span.end : operand.span.start]
        if operator.text == "-" and isinstance(operand, Number) and not between.strip():
            return Number(-operand.value, span=_over(parts))
        return Unary(operator.text, operand, span=_over(parts))

    def product(self, parts: Parts) -> Expression:
        return _chain(parts)

    def sum(self, parts: Parts) -> Expression:
        return _shallow_chain(parts)

    conjunction = disjunction = sum

    def comparison(self, parts: Parts) -> Expression:
        # Middle operands are used twice, so chains within chains would double at each level.
        for middle in parts[2:-1:2]:
            if any(isinstance(part, Binary) and part.operator == "and" for part in walk(middle)):
                raise GrammarError.at(middle.span, "write this chain as single comparisons joined by `and`")
        joined: Parts = []
        for start in range(0, len(parts) - 1, 2):
            joined += [parts[start + 1]._replace(text="and"), _chain(parts[start : start + 3])]
        return _shallow_chain(joined[1:])

    def conditional(self, parts: Parts) -> Conditional:
        return Conditional(parts[2], parts[0], parts[4], span=_over(parts))

    def symbol(self, parts: Parts) -> rules.Symbol:
        return rules.Symbol(parts[0].text, span=parts[0].span)

    def group(self, parts: Parts) -> rules.Group:
        return rules.Group(parts[1], span=_over(parts))

    def repeat(self, parts: Parts) -> rules.Repeat:
        return rules.Repeat(parts[0], parts[2], span=_over(parts))

    def star(self, parts: Parts) -> rules.Repeat:
        return rules.Repeat(parts[0], None, span=_over(parts))

    def sequence(self, parts: Parts) -> rules.Sequence:
        return rules.Sequence(tuple(parts), span=_over(parts))

    def choice(self, parts: Parts) -> rules.Choice:
        return rules.Choice(tuple(parts[::2]), span=_over(parts))

    def row(self, parts: Parts) -> rules.Row:
        return rules.Row(parts[0].text, parts[2], span=_over(parts))

    def pattern(self, parts: Parts) -> rules.Pattern:
        return rules.Pattern(parts[1].text, parts[3], span=_over(parts[1:]))

    def scale(self, parts: Parts) -> Scale:
        return Scale(_name(parts[1]), span=_over(parts))

    def loop(self, parts: Parts) -> rules.Loop:
        return rules.Loop(_name(parts[1]), parts[3], span=_over(parts))

    def repetition(self, parts: Parts) -> Placing:
        if isinstance(parts[-1], rules.Loop):
            return Placing(None, tuple(parts), None, span=_over(parts))
        return Placing(None, tuple(parts[:-2]), parts[-1], span=_over(parts))

    def placing(self, parts: Parts) -> Placing:
        if len(parts) == 1:
            return Placing(parts[0], (), None, span=parts[0].span)
        return evolve(parts[1], box=parts[0], span=_over(parts))

    def conditional_placing(self, parts: Parts) -> Placing:
        return evolve(parts[4], box=self.conditional([*parts[:4], parts[4].box]), span=_over(parts))

    def child(self, parts: Parts) -> rules.Child:
        child = rules.Child(parts[0].text, span=_over(parts))
        for part in parts[1:]:
            if isinstance(part, Arguments):
                child = evolve(child, arguments=part.positional, keywords=part.keywords)
            elif isinstance(part, Placing):
                child = evolve(child, box=part.box, loops=part.loops, condition=part.condition)
        return child

    def children(self, parts: Parts) -> Parts:
        return parts[::2]

    def names(self, parts: Parts) -> tuple[Name, ...]:
        return tuple(map(_name, parts[::2]))

    def parameters(self, parts: Parts) -> tuple[Name, ...]:
        return parts[1] if len(parts) == 3 else ()

    indices = parameters

    def production(self, parts: Parts) -> rules.Production:
        parameters = parts[1] if len(parts) == 4 else ()
        children = tuple(child for child in parts[-1] if isinstance(child, rules.Child))
        return rules.Production(parts[0].text, parameters, children, span=_over([parts[0], parts[-1][-1]]))

    def definition(self, parts: Parts) -> rules.Definition:
        indices = parts[1] if len(parts) == 4 else ()
        return rules.Definition(parts[0].text, indices, parts[-1], span=_over(parts))

    def draw(self, parts: Parts) -> rules.Draw:
        refuse_depth(value := parts[-1])
        offset, terms = linear_form(value, f"{ONE_DRAW}; draw it into an attribute of its own first")
        if not terms:
            raise _no_distribution(parts[0].text, parts[-2], value)
        if len(terms) > 1:
            raise GrammarError.at(
                terms[1].call.span, "a line draws once; give this draw an attribute of its own"
            )
        indices = parts[1] if len(parts) == 4 else ()
        return rules.Draw(parts[0].text, indices, terms[0].call, offset, terms[0].factor, span=_over(parts))

    def weight(self, parts: Parts) -> Weight:
        return Weight(parts[1], span=_over(parts))

    def requirement(self, parts: Parts) -> rules.Requirement:
        return rules.Requirement(parts[1], span=_over(parts))

    def tolerate(self, parts: Parts) -> rules.Tolerate:
        return rules.Tolerate(tuple((each.name, each.value) for each in parts[1::2]), span=_over(parts))

    def terminals(self, parts: Parts) -> rules.Terminals:
        evidence = parts[3] if len(parts) == 4 else None
        return rules.Terminals(parts[1], evidence, span=_over([parts[0], evidence or parts[1][-1]]))

    def transparent(self, parts: Parts) -> Transparent:
        return Transparent(span=parts[0].span)

    def rectify(self, parts: Parts) -> rules.Rectify:
        return rules.Rectify(span=parts[0].span)

    def import_(self, parts: Parts) -> rules.Import:
        return rules.Import(parts[1].text[1:-1], span=parts[1].span)


def _no_distribution(name: str, tilde: Token, value: Expression) -> GrammarError:
    for part in walk(value):
        if isinstance(part, Name) and part.name in DISTRIBUTIONS:
            return GrammarError.at(
                part.span, f"this needs arguments: `{DISTRIBUTIONS[part.name].spell(part.name)}`"
            )
        if isinstance(part, Call) and (hint := suggestion(part.name, DISTRIBUTIONS)):
            return GrammarError.at(part.span, f"`{part.name}` is not a distribution{hint}")
    return GrammarError.at(tilde.span, f"`~` needs a distribution; to compute `{name}`, write `=`")
