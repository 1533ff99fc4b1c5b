"""Checks productions, and works out what their parameters hold from the children that name them."""

from collections import deque
from collections.abc import Iterator

from attrs import evolve

from dsl.checks.arguments import in_order
from dsl.checks.constants import Constants, names_in
from dsl.checks.draws import check_draw
from dsl.checks.findings import Findings, dependency_order, place
from dsl.checks.names import Declared, claim
from dsl.checks.scope import Scope
from dsl.errors import GrammarError, Span
from dsl.syntax.expressions import Call, Expression, Name, Number, Subscript, parts, walk
from dsl.syntax.rules import Child, Definition, Draw, Production, Requirement
from dsl.syntax.signatures import DISCRETE, DISTRIBUTIONS, Kind, Signature

MOST_INDICES = 2


def expressions_of(line: Draw | Definition | Child | Requirement) -> list[Expression]:
    found: list[Expression | None]
    match line:
        case Draw():
            found = [line.distribution, line.offset, line.factor]
        case Definition():
            found = [line.value]
        case Requirement():
            found = [line.condition]
        case Child():
            found = [*line.arguments, *(value for _, value in line.keywords), line.box, line.condition]
            found += [loop.count for loop in line.loops]
    return [expression for expression in found if expression]


def uses(expressions: list[Expression]) -> Iterator[Name | Subscript]:
    return (part for each in expressions for part in walk(each) if isinstance(part, Name | Subscript))


class RuleChecker:
    def __init__(self, declared: Declared, constants: Constants, findings: Findings) -> None:
        self.declared, self.constants, self.findings = declared, constants, findings
        self.passed: dict[str, list[tuple[Kind, Span]]] = {}  # what each rule was first given, and where
        self.pending: deque[str] = deque()

    def check_all(self) -> dict[str, list[Production]]:
        """A rule with parameters waits for a child that names it; if none does, its kinds stay unknown."""
        rules, checked = self.declared.rules, {}
        self.pending += [symbol for symbol in rules if not rules[symbol][0].parameters]
        for symbol in self._in_turn():
            if symbol not in checked:
                checked[symbol] = [_ProductionChecker(self, each).check() for each in rules[symbol]]
        return checked

    def _in_turn(self) -> Iterator[str]:
        for symbol in self.declared.rules:
            while self.pending:
                yield self.pending.popleft()
            yield symbol

    def note_arguments(self, symbol: str, given: list[tuple[Kind, Span]]) -> None:
        if symbol not in self.passed:
            self.passed[symbol] = given
            self.pending.append(symbol)
        for (kind, span), (first_kind, first_span) in zip(given, self.passed[symbol], strict=True):
            if kind is not first_kind:
                message = f"this is {kind.value}, but {place(first_span, span)} gives `{symbol}`"
                raise GrammarError.at(span, f"{message} {first_kind.value} here")


class _ProductionChecker:
    def __init__(self, rules: RuleChecker, production: Production) -> None:
        self.rules, self.production, self.findings = rules, production, rules.findings
        taken: dict[str, Span] = {}

        def is_free(name: str, span: Span, role: str) -> bool:
            return claim(name, span, role, taken, self.findings)

        parameters = [
            each.name for each in production.parameters if is_free(each.name, each.span, "parameter")
        ]
        attributes = {
            each.name: each for each in production.attributes if is_free(each.name, each.span, "attribute")
        }
        self.counts: dict[str, Expression] = {}
        for loop in (loop for child in production.children for loop in child.loops):
            if loop.index.name not in self.counts and is_free(loop.index.name, loop.index.span, "index"):
                self.counts[loop.index.name] = loop.count
        passed = zip(production.parameters, rules.passed.get(production.symbol, ()), strict=False)
        kinds = {parameter.name: kind for parameter, (kind, _) in passed}
        symbols = rules.declared.symbols
        self.scope = Scope(
            rules.constants, self.findings, symbols, set(parameters), attributes, self.counts, kinds
        )

    def check(self) -> Production:
        production, attempt = self.production, self.findings.attempt
        attributes, children, requirements, weight = [], [], [], None
        for name in self._attribute_order():
            with attempt():
                attributes.append(self._attribute(self.scope.attributes[name]))
        for child in production.children:
            with attempt():
                children.append(self._child(child))
        for requirement in production.requirements:
            with attempt():
                requirements.append(self._requirement(requirement))
        with attempt():
            weight = production.weight and self._weight(production.weight)
        for line in (*production.children, *production.attributes, *production.requirements):
            with attempt():
                _refuse_stray_fit(expressions_of(line))
        return evolve(
            production,
            children=tuple(children),
            attributes=tuple(attributes),
            requirements=tuple(requirements),
            weight=weight,
            kinds=self.scope.kinds,
            counts={loop.index.name: loop.count for child in children for loop in child.loops},
        )

    def _attribute_order(self) -> list[str]:
        needs = {}
        for name, attribute in self.scope.attributes.items():
            counts = [self.counts[index.name] for index in attribute.indices if index.name in self.counts]
            needs[name] = dict.fromkeys(use.name for use in uses(counts + expressions_of(attribute)))
        return dependency_order(needs, self.scope.attributes, self.findings)

    def _indices(self, indices: list[Name], owner: str) -> Scope:
        if len(indices) > MOST_INDICES:
            message = f"{owner} has at most {MOST_INDICES} indices; move the others into a rule of their own"
            raise GrammarError.at(indices[MOST_INDICES].span, message)
        if len(indices) == 2 and indices[0] == indices[1]:
            raise GrammarError.at(
                indices[1].span, f"`{indices[1].name}` is used twice; each index needs a name"
            )
        return self.scope.within([index.name for index in indices])

    def _attribute(self, attribute: Draw | Definition) -> Draw | Definition:
        for index in attribute.indices:
            if index.name not in self.counts:
                message = f"the index `{index.name}` has no count; a child needs `for {index.name} in ...`"
                raise GrammarError.at(index.span, message)
        scope, name = self._indices(list(attribute.indices), "an attribute"), attribute.name
        if isinstance(attribute, Draw):
            if signature := DISTRIBUTIONS.get(attribute.distribution.name):
                scope.kinds[name] = signature.kind  # known even if the arguments are wrong
            attribute = check_draw(attribute, scope)
            is_fractional = attribute.distribution.name not in DISCRETE or any(
                scope.is_fractional(part) for part in (attribute.offset, attribute.factor) if part
            )
        else:
            _refuse_equals_for_tilde(attribute)
            attribute = evolve(attribute, value=scope.check(attribute.value))
            scope.kinds[name] = scope.kind(attribute.value)
            is_fractional = scope.is_fractional(attribute.value)
        if is_fractional:
            scope.fractional.add(name)
        return attribute

    def _count(self, index: Name, count: Expression) -> Expression:
        first = self.counts.get(index.name, count)
        if first != count:
            message = (
                f"`{index.name}` already counts to `{first.span.text}` in this production; use another index"
            )
            raise GrammarError.at(index.span, message)
        for use in names_in(count):
            if use.name in self.counts:
                message = (
                    f"a count cannot depend on the index `{use.name}`; move this `for` into a rule of its own"
                )
                raise GrammarError.at(use.span, message)
        if isinstance(count, Call) and count.name == "range":
            raise GrammarError.at(count.span, f"write the count alone, as in `for {index.name} in 3`")
        return self.scope.whole(count, "a count")

    def _child(self, child: Child) -> Child:
        declared, symbol = self.rules.declared, child.symbol
        if symbol not in declared.symbols:
            advice = (
                f"add a production `{symbol} -> ...`" if symbol[0].isupper() else f"add `terminal {symbol}`"
            )
            with self.findings.attempt():
                message = f"`{symbol}` is not a rule, terminal or pattern"
                raise self.findings.unknown(child.span, symbol, message, [*declared.symbols, "empty"], advice)
        scope = self._indices([loop.index for loop in child.loops], "a child")
        loops = tuple(evolve(loop, count=self._count(loop.index, loop.count)) for loop in child.loops)
        arguments: tuple[Expression, ...] = ()
        if symbol in declared.symbols:
            parameters = declared.rules[symbol][0].parameters if symbol in declared.rules else ()
            signature = Signature(tuple(parameter.name for parameter in parameters), "")
            arguments = tuple(map(scope.check, in_order(symbol, child, signature)))
        if arguments:
            self.rules.note_arguments(symbol, [(scope.kind(each), each.span) for each in arguments])
        box = child.box and scope.expect(child.box, Kind.BOX)
        condition = child.condition and scope.expect(child.condition)
        return evolve(child, arguments=arguments, keywords=(), box=box, loops=loops, condition=condition)

    def _requirement(self, requirement: Requirement) -> Requirement:
        free = dict.fromkeys(use for use in names_in(requirement.condition) if use.name in self.counts)
        return evolve(
            requirement, condition=self._indices(list(free), "`require`").expect(requirement.condition)
        )

    def _weight(self, weight: Expression) -> Expression:
        for use in uses([weight]):
            if use.name in self.scope.attributes or use.name in self.counts:
                message = (
                    f"a weight cannot use `{use.name}`: the production is chosen before its attributes exist"
                )
                raise GrammarError.at(use.span, f"{message}; use parameters, constants and the box")
        weight = self.scope.expect(weight)
        if (value := self.scope.value(weight)) is not None and value < 0:
            raise GrammarError.at(weight.span, f"a weight must be 0 or more, but this is {value:g}")
        return weight


def _refuse_equals_for_tilde(definition: Definition) -> None:
    if any(isinstance(part, Call) and part.name in DISTRIBUTIONS for part in walk(definition.value)):
        span = definition.span
        equals = span.tail(len(span.text) - span.text.index("="))
        raise GrammarError.at(equals, f"`{definition.name}` is random, so write `~` in place of `=`")


def _refuse_stray_fit(expressions: list[Expression]) -> None:
    for expression in expressions:
        if isinstance(expression, Number) and expression.fit:
            raise GrammarError.at(
                expression.span, "outside a weight, `fit` goes before a distribution's name"
            )
        if not (isinstance(expression, Call) and expression.fit):
            _refuse_stray_fit(list(parts(expression)))
