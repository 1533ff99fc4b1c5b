"""Where among a node's rows or columns a new one belongs, judged from the children that it has."""

import math

from inference import codes
from inference import offsets as at
from inference.machine import Machine
from inference.moves.birth import is_driven, places_for
from inference.search.matching import separation
from inference.tables import Record
from inference.word.geometry import box_at
from inference.word.items import item_at, item_count, lines_of, shape_of
from inference.word.memory import whole
from recognizers.geometry import Box, centre
from recognizers.jit import kernel


@kernel
def place_for(m: Machine, node: int, driver: Record, box: Box) -> int:
    """Just before or just after the child nearest the box."""
    nearest, axis, least = 0, 0, math.inf
    for number in lines_of(m, node):
        line = m.lines[number]
        is_row = is_driven(m, line.row_count, driver.number)
        if line.kind != codes.CHILD or driver.is_loose:
            continue
        if is_row or is_driven(m, line.column_count, driver.number):
            for item in range(item_count(m, node, line)):
                child = whole(m, item_at(m, node, line, item))
                if child and separation(box, box_at(m, child + at.LEFT)) < least:
                    nearest, axis, least = (
                        child,
                        0 if is_row else 1,
                        separation(box, box_at(m, child + at.LEFT)),
                    )
    if not nearest:
        return places_for(m, node, driver, 1) - 1
    across, down = _offset(box_at(m, nearest + at.LEFT), box)
    onward = _onward(m, nearest, axis)
    if onward == (0.0, 0.0):  # no order yet: most run rightwards or downwards
        ahead = (across if abs(across) > abs(down) else down) * (1 if m.rng.random() < 0.75 else -1)
    else:
        ahead = across * onward[0] + down * onward[1]
    return whole(m, nearest + at.ROW + axis) + (1 if ahead > 0 else 0)


@kernel
def _offset(start: Box, end: Box) -> tuple[float, float]:
    return centre(end, 0) - centre(start, 0), centre(end, 1) - centre(start, 1)


@kernel
def _onward(m: Machine, child: int, axis: int) -> tuple[float, float]:
    """The direction in which a child's siblings follow one another along an index."""
    node, line = whole(m, child + at.PARENT), m.lines[whole(m, child + at.LINE)]
    shape, index = shape_of(m, node, line), whole(m, child + at.ROW + axis)
    number = whole(m, child + at.ROW) * shape[1] + whole(m, child + at.COLUMN)
    for other in range(shape[axis]):
        sibling = whole(m, item_at(m, node, line, number + (other - index) * (1 if axis else shape[1])))
        if sibling and other != index:
            across, down = _offset(box_at(m, child + at.LEFT), box_at(m, sibling + at.LEFT))
            return across / (other - index), down / (other - index)
    return 0.0, 0.0
