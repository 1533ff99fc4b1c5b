"""Deriving the sampler's moves, and the search's edits, from the plans of the productions."""

from collections.abc import Iterator
from itertools import combinations, islice

from attrs import Factory, evolve, field, frozen

from dsl.errors import Span
from dsl.lowering.lines import Line, Plan
from dsl.lowering.reach import Reach
from dsl.lowering.roles import Roles
from dsl.syntax.expressions import Call, Expression, Field, Name
from inference import codes

_MOST_COUPLES = 16  # of one production
_EDGES = (("left", "right"), ("top", "bottom"))


@frozen
class Move:
    kind: int
    symbol: str
    plan: Plan | None = None
    line: Line | None = None
    partner: Line | None = None
    axis: int = 0
    via: Line | None = None
    is_guided: bool = False
    amount: float = 0.0
    is_late: bool = False
    span: Span = field(default=Factory(lambda move: move.line and move.line.span, takes_self=True))


def describe_move(move: Move) -> str:
    name, partner = (line.name if line else "" for line in (move.line, move.partner))
    return {
        codes.REGROW: f"regrow {move.symbol}",
        codes.SWITCH: f"switch the production of {move.symbol}",
        codes.REDRAW: f"redraw {name}",
        codes.STEP: f"step {name}",
        codes.SHIFT: f"shift all of {name}",
        codes.COUPLE: f"step {name} and {partner} together",
        codes.BIRTH: f"birth and death in {name}",
        codes.EXTEND: f"birth and death at the ends of {name}, moving an edge of {partner}",
    }[move.kind] + (", guided by the evidence" if move.is_guided else "")


def derive_moves(
    rules: dict[str, list[Plan]], roles: dict[Plan, Roles], reach: Reach, has_evidence: bool
) -> list[Move]:
    moves = []
    for symbol, plans in rules.items():
        moves.append(Move(codes.REGROW, symbol, span=plans[0].production.span))
        if len(plans) > 1:
            moves.append(Move(codes.SWITCH, symbol, span=plans[0].production.span))
        for plan in plans:
            moves += _attribute_moves(plan, roles[plan])
            moves += islice(_couples(plan, roles[plan]), _MOST_COUPLES)
            moves += _extensions(plan, roles[plan], rules)
    return moves + [
        evolve(m, is_guided=True) for m in moves if has_evidence and _can_be_guided(m, rules, reach)
    ]


def _can_be_guided(move: Move, rules: dict[str, list[Plan]], reach: Reach) -> bool:
    """One candidate can guide one object or row, but not a whole array."""
    if move.kind == codes.SWITCH:
        has_draws = any(line.is_random for plan in rules[move.symbol] for line in plan.lines)
        return has_draws and not reach.has_loops(move.symbol)
    return move.kind == codes.BIRTH and not _bears_arrays(move, reach)


def _bears_arrays(birth: Move, reach: Reach) -> bool:
    assert birth.plan
    born = [child for child in birth.plan.children if birth.line in birth.plan.sources({child})]
    return any(reach.has_loops(child.name) for child in born)


def derive_edits(
    rules: dict[str, list[Plan]], roles: dict[Plan, Roles], reach: Reach, terminals: list[str]
) -> list[Move]:
    """Those that add least come first.

    Loose births wait for a later round, or they would take what a row explains more cheaply. So do
    births of whole arrays, which would take what a loose birth does.
    """
    edits = [Move(codes.SHIFT, terminal) for terminal in terminals]
    edits += [Move(codes.SWITCH, s, plan) for s, plans in rules.items() if len(plans) > 1 for plan in plans]
    for plan, role in roles.items():
        for line in plan.lines:
            if line in role.drivers.values():
                edits.append(
                    Move(codes.BIRTH, plan.production.symbol, plan, line, *_plots(plan, role, line, reach))
                )
            elif line in role.gating:
                edits += [Move(codes.STEP, plan.production.symbol, plan, line, amount=a) for a in (1.0, -1.0)]
    loose = [edit for edit in edits if edit.plan and edit.line in roles[edit.plan].loose]
    late = [
        edit for edit in edits if loose and edit.kind == codes.BIRTH and _bears_arrays(edit, reach)
    ] + loose
    return [edit for edit in edits if edit not in late] + [evolve(edit, is_late=True) for edit in late]


def _plots(plan: Plan, roles: Roles, driver: Line, reach: Reach) -> tuple[Line | None, int]:
    """The `Split` that a count drives, if it shares out an axis among arrays; and that axis."""
    for child in plan.children:
        if reach.has_loops(child.name) and isinstance(box := child.outputs[1], Call):
            for axis in range(2):
                for line in plan.reads(*box.arguments[axis::2]):
                    count = plan.counts_of(line)[0] if line.kind == codes.SPLIT else None
                    if count and roles.drivers.get(count) is driver and roles.multiples[count] == 1:
                        return line, axis
    return None, 0


def _attribute_moves(plan: Plan, roles: Roles) -> Iterator[Move]:
    for line in plan.lines:
        kinds = []
        if line in roles.drivers.values():
            kinds.append(codes.BIRTH)
        if line.is_random:
            kinds += [codes.STEP, codes.REDRAW]
        if line.kind == codes.INSIDE or (line.is_random and line.indices and not line.is_discrete):
            kinds.append(codes.SHIFT)
        yield from (Move(kind, plan.production.symbol, plan, line) for kind in kinds)


def _couples(plan: Plan, roles: Roles) -> Iterator[Move]:
    """Pairs of continuous draws that place a child along the same axis."""
    pairs: dict[tuple[Line, Line], None] = {}
    for child in plan.children:
        box = child.outputs[1]
        for axis in range(2) if isinstance(box, Call) else ():
            assert isinstance(box, Call)
            sources = plan.sources(plan.reads(*box.arguments[axis::2]), (codes.DEFINITION,))
            draws = [
                line
                for line in plan.lines
                if line in sources and line.is_random and not line.is_discrete and line.kind != codes.INSIDE
            ]
            for pair in combinations(draws, 2):
                one, other = sorted(pair, key=lambda line: len(line.indices))
                keeps_items = one not in plan.sources(set(plan.counts_of(other)) - roles.drivers.keys())
                if one.indices in ((), other.indices) and keeps_items:
                    pairs[one, other] = None
    return (Move(codes.COUPLE, plan.production.symbol, plan, one, other) for one, other in pairs)


def _extensions(plan: Plan, roles: Roles, rules: dict[str, list[Plan]]) -> Iterator[Move]:
    """For each `Spaced` row that spans a box drawn by `Inside`, here or in the parent."""
    symbol = plan.production.symbol
    for line in plan.lines:
        if line.kind != codes.SPACED or plan.counts_of(line)[0] not in roles.drivers:
            continue
        driver = roles.drivers[plan.counts_of(line)[0]]
        if sum(roles.multiples[count] for count, other in roles.drivers.items() if other is driver) > 1:
            continue
        match line.outputs[:2]:
            case Name(low), Name(high) if (low, high) in _EDGES:
                for parent in (parent for plans in rules.values() for parent in plans):
                    for child in parent.children:
                        if child.name == symbol and (scope := _scope(parent, child.outputs[1])):
                            yield Move(
                                codes.EXTEND, symbol, plan, line, scope, _EDGES.index((low, high)), child
                            )
            case Field(box, low), Field(same, high) if (low, high) in _EDGES and box == same:
                if scope := _scope(plan, box):
                    yield Move(codes.EXTEND, symbol, plan, line, scope, _EDGES.index((low, high)))


def _scope(plan: Plan, box: Expression | None) -> Line | None:
    line = plan.named.get(box.name) if isinstance(box, Name) else None
    return line if line and line.kind == codes.INSIDE else None
