"""From a pattern's rule objects to its expression tree, star tree and conditions."""

import math
from collections.abc import Iterable
from itertools import count

from attrs import evolve, fields_dict

from dsl.checks.constants import evaluate, names_in
from dsl.checks.findings import Findings, dependency_order
from dsl.errors import GrammarError, suggestion
from dsl.patterns.relations import Relations
from dsl.program import Program
from dsl.syntax import rules
from dsl.syntax.rules import Choice, Group, Regular, Repeat, Sequence, Symbol
from recognizers.patterns.expressions import (
    ANY,
    Are,
    Band,
    Condition,
    Either,
    Expression,
    Linear,
    Loop,
    Run,
    Scope,
    Series,
    Tolerance,
    Variable,
    walk,
)

ONE = Linear(1)
MOST_PARTS = 100_000
_TOLERANCES = {"error": 1.0, "stretch": 10.0, "tilt": 180.0}  # the greatest of each


def lower_pattern(pattern: rules.Pattern, program: Program) -> Are:
    """Raises GrammarError for all that cannot be given a meaning."""
    return _Lowering(pattern, program).result()


class _Lowering:
    def __init__(self, pattern: rules.Pattern, program: Program) -> None:
        self.pattern, self.program = pattern, program
        self.unit = pattern.scale.name if pattern.scale else None
        self.symbols = {name: number for number, name in enumerate(program.terminals)} | {"_": ANY}
        self.findings = Findings()
        self.relations = Relations(program.constants)
        self.rows: dict[str, rules.Row] = {}
        self.scopes: dict[str, Scope] = {}
        self.counts: set[str] = set()
        self.options: dict[str, int] = {}
        self.stars: dict[int, str] = {}
        self.numbers, self.parts = count(1), count()

    def result(self) -> Are:
        self._read_block()
        self.findings.raise_errors()
        head = self.pattern.head
        if any(symbol.name[0].isupper() for symbol in _symbols(head)):
            tree = self._expression(head, (), in_row=False)
        else:
            tree = self._band(self.pattern.name, head, ONE, (), head)
        self.findings.raise_errors()
        conditions, derived = self._conditions()
        variables = {
            name: Variable(
                scope,
                not self.unit or name in self.counts or name in self.options,
                name in self.counts,
                self.options.get(name, 0),
            )
            for name, scope in self.scopes.items()
        }
        return Are(
            self.pattern.name,
            tree,
            variables,
            conditions,
            derived,
            self.unit,
            self._tolerance(),
            self.pattern.span,
        )

    def _read_block(self) -> None:
        for row in self.pattern.rows:
            if not row.name[0].isupper():
                self.findings.error(row.span, f"a row's name is Capitalised: write `{row.name.capitalize()}`")
            if self.rows.setdefault(row.name, row) is not row:
                self.findings.error(
                    row.span, f"the row `{row.name}` is written twice; join alternatives with `|`"
                )
        if self.pattern.scale and self.unit in {"row", *self.program.constants}:
            self.findings.error(
                self.pattern.scale.span, f"`{self.unit}` is taken; give the unit another name"
            )
        written: dict[str, rules.Definition] = {}
        for relation in self.pattern.relations:
            if relation.indices:
                self.findings.error(relation.span, "a pattern's variables have no indices")
            elif relation.name in {"row", self.unit, *written}:
                self.findings.error(relation.span, f"`{relation.name}` already has a meaning in this pattern")
            else:
                written[relation.name] = relation
        needs = {name: [each.name for each in names_in(relation.value)] for name, relation in written.items()}
        for name in dependency_order(needs, written, self.findings):
            with self.findings.attempt():
                self.relations.defined[name] = self.relations.linear(written[name].value)

    def _expression(self, written: Regular, scope: Scope, in_row: bool) -> Expression:
        if next(self.parts) > MOST_PARTS:
            raise GrammarError.at(self.pattern.span, f"this pattern has over {MOST_PARTS:,} parts")
        match written:
            case Symbol():
                return self._symbol(written, ONE, scope, in_row, written)
            case Repeat(Symbol() as symbol):
                return self._symbol(symbol, self._exponent(written, scope), scope, in_row, written)
            case Repeat(body):
                repeats = self._exponent(written, scope)
                if repeats.is_curved and not in_row:
                    self.findings.error(written.span, "the number of rows cannot depend on `row`")
                self.counts.update(repeats.names)
                inner = (*scope, next(self.numbers))
                return Loop(self._expression(body, inner, in_row), repeats, inner, origin=written.span)
            case Group(body):
                return self._expression(body, scope, in_row)
            case Sequence(items):
                return Series(tuple(self._expression(item, scope, in_row) for item in items))
            case Choice(options):
                name = f"|{len(self.options) + 1}"
                self.options[name], self.scopes[name] = len(options), scope
                return Either(tuple(self._expression(option, scope, in_row) for option in options), name)

    def _symbol(
        self, symbol: Symbol, exponent: Linear, scope: Scope, in_row: bool, whole: Regular
    ) -> Expression:
        name = symbol.name
        if in_row and name in self.symbols:
            return Run(self.symbols[name], exponent, origin=whole.span)
        if not in_row and name in self.rows:
            if exponent.is_curved:
                self.findings.error(whole.span, "the height of a band cannot depend on `row`")
            return self._band(name, self.rows[name].body, exponent, scope, whole)
        if name in self.rows:
            message = f"`{name}` is a row, and a row holds only terminals"
        elif name in self.symbols:
            message = f"`{name}` is a terminal among rows; give it a row of its own"
        elif name[0].isupper():
            message = f"this pattern has no row `{name}`{suggestion(name, self.rows)}"
        else:
            message = f"`{name}` is not a terminal{suggestion(name, self.program.terminals)}"
        self.findings.error(symbol.span, message)
        return Series(())

    def _band(self, name: str, body: Regular, height: Linear, scope: Scope, whole: Regular) -> Band:
        row = self._expression(body, scope, in_row=True)
        exponents = (
            part.length if isinstance(part, Run) else part.count
            for part in walk(row)
            if isinstance(part, Run | Loop)
        )
        return Band(name, row, height, any(exponent.is_curved for exponent in exponents), origin=whole.span)

    def _exponent(self, repeat: Repeat, scope: Scope) -> Linear:
        form = ONE
        if repeat.count is None:
            form = Linear(0, ((self.stars.setdefault(id(repeat), f"*{len(self.stars) + 1}"), 1),))
        else:
            with self.findings.attempt():
                form = self.relations.linear(repeat.count)
        if self.unit in form.names:
            self.findings.error(
                repeat.span, f"exponents are already measured in units of `{self.unit}`; leave it out"
            )
        for name in form.names:
            self.scopes[name] = _common([self.scopes.get(name, scope), scope])
        return form

    def _conditions(self) -> tuple[tuple[Condition, ...], dict[str, tuple[Linear, Scope]]]:
        conditions = []
        for requirement in self.pattern.requirements:
            for form, low, high in self.relations.bounds(requirement.condition):
                if unused := [name for name in form.names if name not in self.scopes and name != self.unit]:
                    message = (
                        f"`{unused[0]}` is in no exponent of this pattern{suggestion(unused[0], self.scopes)}"
                    )
                    raise GrammarError.at(requirement.span, message)
                conditions.append(Condition(form, low, high, (), origin=requirement.span))
        forms = {name: form for name, form in self.relations.defined.items() if not form.is_curved}
        forms = {name: form for name, form in forms.items() if self.scopes.keys() >= set(form.names)}
        for relation in self.pattern.relations:
            if not self.unit and relation.name in forms and forms[relation.name].terms:
                conditions.append(Condition(forms[relation.name], 0, math.inf, (), True, relation.span))
        # Variables of repetitions side by side can only be compared where both are known: outside both.
        while apart := [c.value for c in conditions if not self._is_nested(c.value)]:
            names = self.scopes.keys() & apart[0].names
            self.scopes.update(dict.fromkeys(names, _common(self.scopes[name] for name in names)))
        derived = {name: (form, self._home(form)) for name, form in forms.items() if self._is_nested(form)}
        return tuple(evolve(c, scope=self._home(c.value)) for c in conditions), derived

    def _home(self, form: Linear) -> Scope:
        return max((self.scopes.get(name, ()) for name in form.names), key=len, default=())

    def _is_nested(self, form: Linear) -> bool:
        home = self._home(form)
        return all(
            home[: len(scope)] == scope for scope in (self.scopes.get(name, ()) for name in form.names)
        )

    def _tolerance(self) -> Tolerance:
        settings = {}
        for name, written in self.pattern.tolerate.settings if self.pattern.tolerate else ():
            if name.name not in fields_dict(Tolerance):
                known = suggestion(name.name, _TOLERANCES) or "; there are `error`, `stretch` and `tilt`"
                raise GrammarError.at(name.span, f"`{name.name}` is not a tolerance{known}")
            settings[name.name] = evaluate(written, self.program.constants)
            if not 0 <= settings[name.name] <= _TOLERANCES[name.name]:
                raise GrammarError.at(
                    written.span, f"`{name.name}` must be from 0 to {_TOLERANCES[name.name]:g}"
                )
        return Tolerance(**settings)


def _common(scopes: Iterable[Scope]) -> Scope:
    """The innermost repetition that encloses them all. Each has its own number, so none meet again."""
    return tuple(level[0] for level in zip(*scopes, strict=False) if len(set(level)) == 1)


def _symbols(written: Regular) -> Iterable[Symbol]:
    match written:
        case Symbol():
            yield written
        case Repeat(body) | Group(body):
            yield from _symbols(body)
        case Sequence(items) | Choice(items):
            for item in items:
                yield from _symbols(item)
