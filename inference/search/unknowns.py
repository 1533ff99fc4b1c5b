"""Listing the random values that decide where a terminal is."""

from inference import codes
from inference import offsets as at
from inference.machine import MOST_UNKNOWNS, Machine
from inference.moves.birth import is_driven
from inference.moves.step import spread_of
from inference.tables import Record
from inference.word.items import first_free_item, is_discrete, is_random, item_count, lines_of, shape_of
from inference.word.memory import element, length_of, whole
from inference.word.nodes import roster
from recognizers.jit import kernel

# Which values of the top node are free. The line of a count stands for the values of its items.
UNSHARED = -1  # those that belong to the one child alone
ALL = -2  # all that place the child
WITH_OTHERS = -3  # and, in every node on the way, the other rows and columns too

_MOST_ON_A_PATH = 48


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
    """List the values on the way up to node `top` (the root, if that is 0), and count them."""
    count = 0
    for turn in range(3):
        takes_others = turn == 2
        child = m.state.relief if turn == 1 else terminal
        if not child or (takes_others and freedom != WITH_OTHERS):
            continue
        while child != top and whole(m, child + at.PARENT):
            node, made_by = whole(m, child + at.PARENT), m.lines[whole(m, child + at.LINE)]
            for number in lines_of(m, node):
                line = m.lines[number]
                if not _is_movable(line) or number == m.state.frozen:
                    continue
                if takes_others:
                    count = _add_others(m, count, node, line)
                elif line.bit & made_by.needs and (node != top or _is_free(m, line, made_by, freedom)):
                    count = _add_own(m, count, child, line)
            child = node
    return count


@kernel
def gather_all_unknowns(m: Machine) -> int:
    """List the values of the whole word, deepest first, and count them; none if there are too many."""
    count, depth = 0, codes.MOST_DEPTH + 1
    while depth and whole(m, at.NODES) < MOST_UNKNOWNS:
        next_depth = 0
        for symbol in range(m.distances.shape[1], len(m.symbols)):
            for place in range(length_of(m, roster(symbol))):
                node = element(m, roster(symbol), place)
                if whole(m, node + at.DEPTH) < depth:
                    next_depth = max(next_depth, whole(m, node + at.DEPTH))
                elif whole(m, node + at.DEPTH) == depth:
                    count = _add_node(m, count, node)
        depth = next_depth
    return count if count < MOST_UNKNOWNS else 0


@kernel
def _add_node(m: Machine, count: int, node: int) -> int:
    for axes in range(2, -1, -1):  # the most local first, which keeps the equations sparse
        for line_number in lines_of(m, node):
            line = m.lines[line_number]
            if line.axes == axes and _is_movable(line):
                for number in range(item_count(m, node, line)):
                    count = _append(m, count, node, line, number)
    return count


@kernel
def _is_movable(line: Record) -> bool:
    return is_random(line) and (line.is_geometric != 0 or not is_discrete(line))


@kernel
def _is_free(m: Machine, line: Record, made_by: Record, freedom: int) -> bool:
    if freedom < 0:
        return freedom != UNSHARED or line.axes == made_by.axes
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
def _add_others(m: Machine, count: int, node: int, line: Record) -> int:
    items = item_count(m, node, line)
    if line.axes < 2 and not line.is_loose and count + items * line.width <= _MOST_ON_A_PATH:
        for number in range(items):
            count = _add_item(m, count, node, line, number)
    return count


@kernel
def _add_own(m: Machine, count: int, child: int, line: Record) -> int:
    node = whole(m, child + at.PARENT)
    rows, columns = shape_of(m, node, line)
    first_row, end_row = _own_range(m, child, line.row_count, rows, 1 + first_free_item(line))
    first_column, end_column = _own_range(m, child, line.column_count, columns, 1)
    for row in range(first_row, min(end_row, first_row + _MOST_ON_A_PATH)):
        for column in range(first_column, min(end_column, first_column + _MOST_ON_A_PATH)):
            count = _add_item(m, count, node, line, row * columns + column)
    return count


@kernel
def _add_item(m: Machine, count: int, node: int, line: Record, number: int) -> int:
    for place in range(count):
        unknown = m.unknowns[place]
        if unknown.number == number and unknown.line == line.number and unknown.node == node:
            return count
    return _append(m, count, node, line, number) if count < _MOST_ON_A_PATH else count


@kernel
def _append(m: Machine, count: int, node: int, line: Record, number: int) -> int:
    for cell in range(4 if line.kind == codes.INSIDE else 1):
        if count < MOST_UNKNOWNS and number >= first_free_item(line):
            unknown = m.unknowns[count]
            unknown.node, unknown.line, unknown.number, unknown.cell = node, line.number, number, cell
            unknown.spread = max(spread_of(m, node, line, number), 1e-9)
            count += 1
    return count
