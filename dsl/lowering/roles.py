"""What a production uses each of its draws for."""

from dsl.lowering.lines import Line, Plan
from dsl.lowering.reach import Reach
from dsl.syntax.expressions import Binary, Expression, Name, Number, Subscript, walk
from inference import codes

_DERIVED = (codes.DEFINITION, codes.COUNT)


def _driver_of(plan: Plan, expression: Expression | None, multiple: float = 1) -> tuple[Line, int] | None:
    """The draw D of a count that comes to `k + multiple * D`, with that multiple."""
    match expression:
        case Binary("+" | "-", varying, fixed) if _is_fixed(plan, fixed):
            return _driver_of(plan, varying, multiple)
        case Binary("+", fixed, varying) if _is_fixed(plan, fixed):
            return _driver_of(plan, varying, multiple)
        case Binary("*", Number(factor), varying) | Binary("*", varying, Number(factor)):
            return _driver_of(plan, varying, multiple * factor)
        case Name(name) if name in plan.named and plan.named[name].kind == codes.DEFINITION:
            return _driver_of(plan, plan.named[name].outputs[0], multiple)
        case Name(name) if name in plan.named and plan.named[name].is_discrete:
            *_, offset, scale = plan.named[name].outputs
            multiple *= scale.value if isinstance(scale, Number) else 0
            if _is_fixed(plan, offset) and 1 <= multiple <= codes.MOST_NODES and multiple % 1 == 0:
                return plan.named[name], int(multiple)
    return None


def _is_fixed(plan: Plan, expression: Expression | None) -> bool:
    assert expression is not None
    return all(part.name in plan.constants for part in walk(expression) if isinstance(part, Name | Subscript))


class Roles:
    def __init__(self, plan: Plan, reach: Reach) -> None:
        counts = [line for line in plan.lines if line.kind == codes.COUNT]
        driven = {count: found for count in counts if (found := _driver_of(plan, count.outputs[0]))}
        self.drivers = {count: driver for count, (driver, _) in driven.items()}
        self.multiples = {count: multiple for count, (_, multiple) in driven.items()}
        self.counting = {line for line in plan.sources(set(counts), _DERIVED) if line.is_discrete}
        conditions = plan.reads(*(child.outputs[0] for child in plan.children))
        arguments = plan.reads(*(part for child in plan.children for part in child.outputs[2:]))
        boxes = plan.reads(*(child.outputs[1] for child in plan.children))
        # A whole number that a child is given may be a count or a condition there.
        self.gating = self.counting | {
            line for line in plan.sources(conditions | arguments, (codes.DEFINITION,)) if line.is_discrete
        }
        self.geometric = {
            line
            for line in plan.sources(boxes, (codes.DEFINITION,)) - self.gating
            if line.is_discrete and line.distribution != "Bernoulli"
        }
        self.loose, self.lattice = set(), set()
        for driver in self.drivers.values():
            indices = {count.name for count, other in self.drivers.items() if other is driver}
            lines = [line for line in plan.lines if indices.intersection(line.indices)]
            if any(line.is_layout for line in lines):
                continue
            if any(counts_with(line, indices) for line in lines):
                self.lattice.add(driver)
            elif all(len(line.indices) == 1 and not _is_nested(line, reach) for line in lines):
                self.loose.add(driver)  # simple items, each placed with no regard to its index


def _is_nested(line: Line, reach: Reach) -> bool:
    return line.kind == codes.CHILD and reach.has_loops(line.name)


def counts_with(line: Line, indices: set[str]) -> bool:
    """Whether a line uses one of the indices as a number, and not only as a bare subscript."""
    parts = [part for output in filter(None, line.outputs) for part in walk(output)]
    subscripts = [index for part in parts if isinstance(part, Subscript) for index in part.indices]
    uses, bare = (
        sum(isinstance(p, Name) and p.name in indices for p in each) for each in (parts, subscripts)
    )
    return uses > bare
