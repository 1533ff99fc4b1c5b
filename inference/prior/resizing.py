"""Adding and removing the rows and columns of a line's table."""

from inference import codes
from inference import offsets as at
from inference.machine import Machine
from inference.prior.dropping import drop_item, drop_line
from inference.tables import Record
from inference.word.items import count_of, item_at, shape_of
from inference.word.memory import allocate, copy_cells, fail, retire, set_whole, whole
from recognizers.jit import kernel

_MOST_ITEMS = 10 * codes.MOST_NODES


@kernel
def fit_to_counts(m: Machine, node: int, line: Record) -> bool:
    """Add absent items, or drop items, at the ends. Returns whether there was any need."""
    rows, columns = shape_of(m, node, line)
    wanted_rows, wanted_columns = count_of(m, node, line.row_count), count_of(m, node, line.column_count)
    if (rows, columns) == (wanted_rows, wanted_columns):
        return False
    if wanted_columns != columns:
        splice(m, node, line, 1, min(columns, wanted_columns), wanted_columns - columns)
    if wanted_rows != rows and not m.state.failure:
        splice(m, node, line, 0, min(rows, wanted_rows), wanted_rows - rows)
    return True


@kernel
def splice(m: Machine, node: int, line: Record, axis: int, place: int, change: int) -> None:
    """Insert `change` absent rows (axis 0) or columns at `place`; if it is negative, drop that many."""
    rows, columns = shape_of(m, node, line)
    new_rows, new_columns = (rows, columns + change) if axis else (rows + change, columns)
    if new_rows * new_columns > _MOST_ITEMS:
        fail(m, codes.TOO_LARGE)
        return
    table, cells = whole(m, node + line.slot), at.ITEMS + new_rows * new_columns * line.stride
    if table and not axis and place == rows and cells <= whole(m, table + at.BLOCK_SIZE):
        for address in range(table + at.ITEMS + rows * columns * line.stride, table + cells):
            set_whole(m, address, 0)
        set_whole(m, table + at.ROWS, new_rows)
        return
    table = allocate(m, cells)
    if not table:
        return
    m.wholes[table + at.ROWS], m.wholes[table + at.COLUMNS] = new_rows, new_columns
    if not new_rows * new_columns:
        drop_line(m, node, line)
    else:
        for number in range(rows * columns - 1, -1, -1):  # last first: the reverse of how they are filled
            row, column = divmod(number, columns)
            index = column if axis else row
            if place <= index < place - change:
                drop_item(m, node, line, number)
                continue
            if index >= place:
                row, column = (row, column + change) if axis else (row + change, column)
            item = item_at(m, node, line, number)
            copy_cells(
                m.wholes,
                item,
                m.wholes,
                table + at.ITEMS + (row * new_columns + column) * line.stride,
                line.stride,
            )
            if line.kind == codes.CHILD and index >= place and whole(m, item):
                set_whole(m, whole(m, item) + at.ROW + axis, index + change)
        retire(m, whole(m, node + line.slot))
    set_whole(m, node + line.slot, table)
