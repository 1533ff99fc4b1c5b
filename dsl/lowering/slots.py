"""Giving each line its place in the nodes of its symbol."""

from collections import Counter
from collections.abc import Hashable

from attrs import frozen

from dsl.lowering.assembly import bit
from dsl.lowering.lines import WIDTHS, Line, Plan
from inference import codes
from inference import offsets as at

# The length of an item, and where its values start.
_ITEMS = {
    codes.DRAW: (at.NUDGE + 1, at.VALUE),
    codes.INSIDE: (at.STANDARD_AREA + 1, at.VALUE),
    codes.SPACED: (at.GAP + 1, at.POSITION),
    codes.SPLIT: (at.GAP + 1, at.POSITION),
    codes.REQUIREMENT: (at.SLACK + 1, 0),
}


@frozen
class NodeLayout:
    size: int
    parameter_cells: int
    shares: int


def assign_slots(plans: list[Plan], group_size: int) -> NodeLayout:
    """Lay out one symbol's productions. Identical draws, and children with equal symbols, share a slot."""
    first = plans[0].production
    parameter_cells = sum(WIDTHS[first.kinds[parameter.name]] for parameter in first.parameters)
    shares = at.BODY + parameter_cells
    size = shares + len(plans)
    slots: dict[Hashable, int] = {}
    for plan in plans:
        seen: Counter[Hashable] = Counter()
        for number, line in enumerate(plan.lines):
            line.bit = bit(parameter_cells + number)
            line.stride, line.value = _ITEMS.get(line.kind, (line.width, 0))
            seen[identity := _identity(line)] += 1
            if (key := (identity, seen[identity])) not in slots:
                slots[key] = size
                size += _slot_size(line, group_size)
            line.slot = slots[key]
    return NodeLayout(size, parameter_cells, shares)


def _identity(line: Line) -> Hashable:
    if line.kind == codes.CHILD:
        return line.name, len(line.indices)
    return line.written if line.is_random else line


def _slot_size(line: Line, group_size: int) -> int:
    if line.is_layout:
        return at.LAYOUT_SLOT_SIZE
    if not line.indices:
        return line.stride
    return 1 + (group_size if line.kind == codes.CHILD else 0)
