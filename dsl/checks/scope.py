"""The names that a production's expressions may use, and the kind of value that each expression has."""

from collections.abc import Collection, Mapping

from attrs import define, evolve, field

from dsl.checks.arguments import plural, positional
from dsl.checks.constants import OPERATIONS, Constants, evaluate
from dsl.checks.findings import Findings, Unsure
from dsl.errors import GrammarError, suggestion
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
    parts,
    rebuilt,
    walk,
)
from dsl.syntax.rules import Definition, Draw
from dsl.syntax.signatures import (
    AGGREGATES,
    BOX_NAMES,
    DISTRIBUTIONS,
    EVIDENCE,
    FIELDS,
    FUNCTIONS,
    TRUTHS,
    Kind,
)


def kind_of(expression: Expression, kinds: Mapping[str, Kind]) -> Kind:
    """The kind of a checked expression, given its production's `kinds`."""
    match expression:
        case Name(name) | Subscript(name):
            return kinds.get(name, Kind.NUMBER)
        case Call(name):
            return FUNCTIONS[name].kind
        case Conditional(_, then, _):
            return kind_of(then, kinds)
    return Kind.NUMBER


@define
class Scope:
    """A production's own names hide constants."""

    constants: Constants
    findings: Findings
    symbols: Collection[str]
    parameters: Collection[str]
    attributes: Mapping[str, Draw | Definition]
    indices: Collection[str]
    kinds: dict[str, Kind]  # of the parameters, and of the attributes checked so far
    fractional: set[str] = field(factory=set)  # attributes that are not whole numbers
    bound: Collection[str] = ()  # the indices that have a value here

    def within(self, indices: Collection[str]) -> "Scope":
        return evolve(self, bound=indices)

    def is_local(self, name: str) -> bool:
        return name in self.attributes or name in self.parameters or name in self.indices

    def kind(self, expression: Expression) -> Kind:
        return kind_of(expression, self.kinds)

    def expect(self, expression: Expression, kind: Kind = Kind.NUMBER) -> Expression:
        checked = self.check(expression)
        if (found := self.kind(checked)) is not kind:
            if kind is Kind.BOX:
                advice = "make one with `box(left, top, right, bottom)` or `around(x, y, width, height)`"
            else:
                advice = f"take one of its fields, such as `.{FIELDS[found][0]}`"
            raise GrammarError.at(
                expression.span, f"this is {found.value}, but {kind.value} is needed; {advice}"
            )
        return checked

    def whole(self, expression: Expression, role: str) -> Expression:
        checked = self.expect(expression)
        if (value := self.value(checked)) is not None:
            if value < 0 or not value.is_integer():
                raise GrammarError.at(
                    checked.span, f"{role} must be a whole number from 0 up, but is {value:g}"
                )
        elif self.is_fractional(checked):
            message = (
                f"{role} must be a whole number, and this need not be; use `floor(...)` or a discrete draw"
            )
            raise GrammarError.at(checked.span, message)
        return checked

    def check(self, expression: Expression) -> Expression:
        """The expression with its arguments in order. Raises the first mistake in it."""
        match expression:
            case Name():
                return self._name(expression)
            case Text():
                raise GrammarError.at(
                    expression.span, "text is only for colours and files; a number is needed"
                )
            case Subscript():
                return self._subscript(expression)
            case Field():
                return self._field(expression)
            case Call():
                return self._call(expression)
            case Conditional(condition, then, otherwise):
                condition, then, otherwise = self.expect(condition), self.check(then), self.check(otherwise)
                if (first := self.kind(then)) is not (second := self.kind(otherwise)):
                    message = f"this is {second.value}, but the value before `if` is {first.value}"
                    raise GrammarError.at(otherwise.span, message)
                return Conditional(condition, then, otherwise, span=expression.span)
            case Binary("/" | "%", _, Number(0)):
                raise GrammarError.at(expression.right.span, "this divides by zero")
        return rebuilt(expression, self.expect)

    def value(self, expression: Expression) -> float | None:
        """The value of a checked expression, if it is the same in every word."""
        for part in walk(expression):
            if isinstance(part, Name | Subscript) and (self.is_local(part.name) or part.name in BOX_NAMES):
                return None
            if isinstance(part, Call) and part.name not in OPERATIONS:
                return None
        return evaluate(expression, self.constants.numbers)

    def is_fractional(self, expression: Expression) -> bool:
        match expression:
            case Number(value):
                return not value.is_integer()
            case Name(name) | Subscript(name):
                if self.is_local(name):
                    return name in self.fractional
                return name in BOX_NAMES or not self.constants.numbers[name].is_integer()
            case Field():
                return True
            case Call("floor" | "ceil" | "round" | "disjoint"):
                return False
            case Conditional(_, then, otherwise):
                return self.is_fractional(then) or self.is_fractional(otherwise)
            case Binary(operator) if operator not in "+-*/%":
                return False
        return getattr(expression, "operator", "") != "not" and any(
            map(self.is_fractional, parts(expression))
        )

    def _known(self, use: Name | Subscript) -> None:
        name = use.name
        if self.is_local(name):
            if name not in self.kinds and name not in self.indices:
                raise Unsure
        elif name in self.constants.texts:
            raise GrammarError.at(use.span, f"`{name}` is text, but a number is needed here")
        elif name not in BOX_NAMES and name not in self.constants.numbers:
            if name in self.symbols:
                raise GrammarError.at(use.span, f"`{name}` is a symbol, which has no value")
            if signature := FUNCTIONS.get(name) or DISTRIBUTIONS.get(name):
                hint = suggestion(name, self.attributes) or f"; the built-in is `{signature.spell(name)}`"
                raise GrammarError.at(use.span, f"`{name}` is not defined{hint}")
            known = [*self.attributes, *self.parameters, *self.indices, *self.constants.numbers, *BOX_NAMES]
            raise self.findings.unknown(use.span, name, f"`{name}` is not defined", [*known, *TRUTHS])

    def _name(self, use: Name) -> Expression:
        name = use.name
        if name in TRUTHS and not self.is_local(name) and name not in self.constants.numbers:
            return Number(TRUTHS[name], span=use.span)
        self._known(use)
        if name in self.indices and name not in self.bound:
            message = f"the index `{name}` has no value here; it needs `for {name} in ...` on this child"
            raise GrammarError.at(use.span, f"{message}, or `[{name}]` after this attribute's name")
        if name in self.attributes and (indices := self.attributes[name].indices):
            example = f"{name}[{', '.join(index.name for index in indices)}]"
            raise GrammarError.at(use.span, f"`{name}` has many values; say which, as in `{example}`")
        return use

    def _subscript(self, use: Subscript) -> Expression:
        self._known(use)
        wanted = len(self.attributes[use.name].indices) if use.name in self.attributes else 0
        if not wanted:
            raise GrammarError.at(use.span, f"`{use.name}` has one value, so it takes no subscript")
        if wanted != len(use.indices):
            message = f"`{use.name}` takes {plural(wanted, 'subscript')}, not {len(use.indices)}"
            raise GrammarError.at(use.span, message)
        return rebuilt(use, lambda index: self.whole(index, "a subscript"))

    def _field(self, use: Field) -> Expression:
        owner = self.check(use.owner)
        if (kind := self.kind(owner)) is Kind.NUMBER:
            raise GrammarError.at(use.span, f"this is a number, so it has no field `{use.name}`")
        if use.name not in FIELDS[kind]:
            hint = suggestion(use.name, FIELDS[kind]) or f"; it has {', '.join(FIELDS[kind])}"
            raise GrammarError.at(
                use.span.tail(len(use.name)), f"{kind.value} has no field `{use.name}`{hint}"
            )
        return evolve(use, owner=owner)

    def _call(self, call: Call) -> Expression:
        name = call.name
        if name in DISTRIBUTIONS:
            message = (
                f"`{name}` is a distribution; draw from it on a line of its own, as in `a ~ {name}(...)`"
            )
            raise GrammarError.at(call.span, message)
        if name in EVIDENCE:
            raise GrammarError.at(call.span, f"`{name}` is evidence, which belongs on a `terminal` line")
        if name in self.attributes and name not in FUNCTIONS:
            raise GrammarError.at(
                call.span, f"`{name}` is an attribute; a subscript is written `{name}[...]`"
            )
        if name not in FUNCTIONS:
            hint = suggestion(name, [*FUNCTIONS, *DISTRIBUTIONS])
            raise GrammarError.at(call.span, f"`{name}` is not a function{hint}")
        if call.fit:
            raise GrammarError.at(
                call.span, "`fit` goes before a distribution, or before a number in a weight"
            )
        call = positional(call, FUNCTIONS[name])
        return self._aggregate(call) if name in AGGREGATES else rebuilt(call, self.expect)

    def _aggregate(self, call: Call) -> Expression:
        (argument,) = call.arguments
        if isinstance(argument, Name):
            self._known(argument)
            if argument.name in self.attributes and self.attributes[argument.name].indices:
                kind = self.kinds[argument.name]
                if (kind is Kind.NUMBER) != (call.name == "disjoint"):
                    return call
                wanted = "boxes or intervals" if call.name == "disjoint" else "numbers"
                message = f"`{call.name}` needs {wanted}, but each `{argument.name}` is {kind.value}"
                raise GrammarError.at(argument.span, message)
        example = argument.name if isinstance(argument, Subscript) else "a"
        message = f"`{call.name}` takes the bare name of an indexed attribute, as in `{call.name}({example})`"
        raise GrammarError.at(argument.span, message)
