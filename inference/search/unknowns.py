"""Listing the random values that decide where a terminal is."""

from inference import codes
from inference import offsets as at
from inference.machine import MOST_UNKNOWNS, Machine
from inference.moves.birth import is_driven
from inference.moves.step import spread_of
from inference.tables import Record
from inference.word.items import first_free_item, is_discrete, is_random, lines_of, shape_of
from inference.word.memory import whole
from recognizers.jit import kernel

# Which values of the top node are free, other than those of one count's items (that count's line).
ALL, UNSHARED = -1, -2


@kernel
def nearest_loop(m: Machine, terminal: int) -> int:
    """The node whose `for` is nearest above a terminal; without one, its parent."""
    node = terminal
    while whole(m, node + at.PARENT):
        if m.lines[whole(m, node + at.LINE)].axes:
            return whole(m, node + at.PARENT)
        node = whole(m, node + at.PARENT)
    return whole(m, terminal + at.PARENT)


@kernel
def gather_unknowns(m: Machine, terminal: int, top: int, freedom: int) -> int:
    """List the values on the way up to node `top`, and count them.

    With no `top` the way goes to the root, and the other rows and columns are free as well.
    """
    count = 0
    for takes_others in range(1 if top else 2):
        child = terminal
        while child != top and whole(m, child + at.PARENT):
            node, made_by = whole(m, child + at.PARENT), m.lines[whole(m, child + at.LINE)]
            for number in lines_of(m, node):
                line = m.lines[number]
                is_movable = is_random(line) and (line.is_geometric or not is_discrete(line))
                if (
                    is_movable
                    and line.bit & made_by.needs
                    and (node != top or _is_free(m, line, made_by, freedom))
                ):
                    count = _add_line(m, count, child, line, takes_others == 1)
            child = node
    return count


@kernel
def _is_free(m: Machine, line: Record, made_by: Record, freedom: int) -> bool:
    if freedom < 0:
        return freedom == ALL or line.axes == made_by.axes
    return is_driven(m, line.row_count, freedom) or is_driven(m, line.column_count, freedom)


@kernel
def _own_range(m: Machine, child: int, count_line: int, length: int, reach: int) -> tuple[int, int]:
    """The child's value of an index; all values, if the child does not have that index."""
    made_by = m.lines[whole(m, child + at.LINE)]
    for axis in range(made_by.axes):
        if count_line == (made_by.column_count if axis else made_by.row_count):
            index = whole(m, child + at.ROW + axis)
            return index, min(index + reach, length)
    return 0, length


@kernel
def _add_line(m: Machine, count: int, child: int, line: Record, takes_others: bool) -> int:
    node = whole(m, child + at.PARENT)
    rows, columns = shape_of(m, node, line)
    first_row, end_row = _own_range(m, child, line.row_count, rows, 1 + first_free_item(line))
    first_column, end_column = _own_range(m, child, line.column_count, columns, 1)
    if takes_others:
        if line.axes == 1 and count + rows * line.width <= MOST_UNKNOWNS:
            for row in range(rows):
                if not first_row <= row < end_row:
                    count = _add_item(m, count, node, line, row)
        return count
    for row in range(first_row, min(end_row, first_row + MOST_UNKNOWNS)):
        for column in range(first_column, min(end_column, first_column + MOST_UNKNOWNS)):
            count = _add_item(m, count, node, line, row * columns + column)
    return count


@kernel
def _add_item(m: Machine, count: int, node: int, line: Record, number: int) -> int:
    for cell in range(4 if line.kind == codes.INSIDE else 1):
        if count < MOST_UNKNOWNS and number >= first_free_item(line):
            unknown = m.unknowns[count]
            unknown.node, unknown.line, unknown.number, unknown.cell = node, line.number, number, cell
            unknown.spread = max(spread_of(m, node, line, number), 1e-9)
            count += 1
    return count
