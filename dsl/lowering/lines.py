"""The plan of a production: its lines in running order, and what each of them reads."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from attrs import define, field

from dsl.errors import Span
from dsl.syntax.expressions import Binary, Call, Expression, Name, Number, Subscript, walk
from dsl.syntax.rules import Child, Definition, Draw, Production
from dsl.syntax.signatures import DISCRETE, Kind
from inference import codes

WIDTHS = {Kind.NUMBER: 1, Kind.INTERVAL: 2, Kind.BOX: 4}
_LAYOUTS = {"Inside": codes.INSIDE, "Spaced": codes.SPACED, "Split": codes.SPLIT}
APART = "apart"  # `disjoint` for one item, so that a move checks only what it moved


@define(eq=False)
class Line:
    kind: int
    name: str  # of an attribute, a count's index or a child's symbol
    span: Span
    indices: tuple[str, ...]
    outputs: tuple[Expression | None, ...]  # as `codes` lists them; None is a child's default box
    written: Draw | Definition | Child | None = None
    width: int = 1
    distribution: str = ""
    # Lowering fills these in.
    number: int = -1
    slot: int = 0
    stride: int = 1
    value: int = 0
    bit: int = 0

    @property
    def is_random(self) -> bool:
        return self.kind <= codes.SPLIT

    @property
    def is_layout(self) -> bool:
        return self.kind in (codes.SPACED, codes.SPLIT)

    @property
    def is_optional(self) -> bool:
        return isinstance(self.written, Child) and bool(self.written.condition or self.written.loops)

    @property
    def is_discrete(self) -> bool:
        return self.kind == codes.DRAW and self.distribution in DISCRETE


@define(eq=False)
class Plan:
    production: Production
    weight: Line
    constants: frozenset[str]  # those that its own names do not hide
    lines: list[Line] = field(factory=list)
    named: dict[str, Line] = field(factory=dict)  # attributes, and the count of each index
    number: int = -1

    @property
    def children(self) -> list[Line]:
        return [line for line in self.lines if line.kind == codes.CHILD]

    def counts_of(self, line: Line) -> list[Line]:
        return [self.named[index] for index in line.indices]

    def reads(self, *expressions: Expression | None) -> set[Line]:
        """The attributes that expressions name, and the counts of the indices that they name."""
        return {self.named[name] for name in _names(expressions) if name in self.named}

    def sources(self, lines: set[Line], through: tuple[int, ...] | None = None) -> set[Line]:
        """Lines with all that they depend on, looking only behind the kinds in `through`."""
        found, pending = set(lines), list(lines)
        while pending:
            line = pending.pop()
            if through is None or line.kind in through:
                behind = (self.reads(*line.outputs) | set(self.counts_of(line))) - found
                found |= behind
                pending += behind
        return found


def _names(expressions: tuple[Expression | None, ...]) -> Iterator[str]:
    for expression in filter(None, expressions):
        yield from (part.name for part in walk(expression) if isinstance(part, Name | Subscript))


def plan_production(production: Production, constants: Iterable[str]) -> Plan:
    span = production.span
    weight = production.weight or Number(1.0, span=span)
    visible = frozenset(constants).difference(production.kinds, production.counts)
    plan = Plan(production, Line(codes.WEIGHT, production.symbol, weight.span, (), (weight,)), visible)
    checks = [
        _requirement(production, part)
        for requirement in production.requirements
        for part in _conjuncts(requirement.condition)
    ]
    attributes = [_attribute(production, attribute) for attribute in production.attributes]
    for line in attributes + checks + [_child(child) for child in production.children]:
        for index in line.indices:
            if index not in plan.named:
                count = production.counts[index]
                plan.named[index] = Line(codes.COUNT, index, count.span, (), (count,))
                plan.lines.append(plan.named[index])
        plan.lines.append(line)
        if line.kind <= codes.DEFINITION:
            plan.named[line.name] = line
    return plan


def _attribute(production: Production, attribute: Draw | Definition) -> Line:
    name, span, indices = attribute.name, attribute.span, tuple(index.name for index in attribute.indices)
    width = WIDTHS[production.kinds[name]]
    if isinstance(attribute, Definition):
        return Line(codes.DEFINITION, name, span, indices, (attribute.value,), attribute, width)
    call, zero = attribute.distribution, Number(0.0, span=span)
    kind = _LAYOUTS.get(call.name, codes.DRAW)
    outputs: tuple[Expression, ...]
    if kind == codes.SPACED:
        low, high, size, gaps = call.arguments
        outputs = low, high, gaps, size
    elif kind == codes.SPLIT:
        outputs = *call.arguments, zero
    else:
        if kind == codes.INSIDE:
            assert isinstance(call.arguments[0], Call)
            call = call.arguments[0]
        outputs = (
            *(*call.arguments, zero)[:2],
            attribute.offset or zero,
            attribute.factor or Number(1.0, span=span),
        )
    return Line(kind, name, span, indices, outputs, attribute, width, call.name)


def _conjuncts(condition: Expression) -> list[Expression]:
    """The parts of an `and`, if none of them needs an earlier one to hold before it is safe to run."""
    if isinstance(condition, Binary) and condition.operator == "and":
        subscripts = (part for part in walk(condition.right) if isinstance(part, Subscript))
        if all(isinstance(index, Name) for part in subscripts for index in part.indices):
            return _conjuncts(condition.left) + _conjuncts(condition.right)
    return [condition]


def _requirement(production: Production, condition: Expression) -> Line:
    span = condition.span
    slack: Expression = Number(0.0, span=span)
    match condition:
        case Call("disjoint", (Name(name),)):
            indices = next(a.indices for a in production.attributes if a.name == name)
            condition = Call(APART, (Subscript(name, indices, span=span),), span=span)
        case Binary("<" | "<=", less, more) | Binary(">" | ">=", more, less):
            slack = Binary("-", more, less, span=span)
    free = [
        part.name for part in walk(condition) if isinstance(part, Name) and part.name in production.counts
    ]
    return Line(codes.REQUIREMENT, "", span, tuple(dict.fromkeys(free)), (condition, slack))


def _child(child: Child) -> Line:
    indices = tuple(loop.index.name for loop in child.loops)
    outputs = child.condition or Number(1.0, span=child.span), child.box, *child.arguments
    return Line(codes.CHILD, child.symbol, child.span, indices, outputs, child)
