"""Making nodes, and queueing the changes that they have yet to carry through."""

from inference import codes
from inference import offsets as at
from inference.machine import Machine
from inference.tables import Record
from inference.word.items import shape_of
from inference.word.ledger import note_fresh
from inference.word.memory import add_whole, allocate, append, fail, length_of, set_whole, whole
from recognizers.jit import kernel


@kernel
def roster(symbol: int) -> int:
    return at.ROSTERS + at.HOLDER_SIZE * symbol


@kernel
def symbol_of(m: Machine, node: int) -> Record:
    return m.symbols[whole(m, node + at.SYMBOL)]


@kernel
def is_alive(m: Machine, node: int) -> bool:
    return whole(m, node + at.PLACE) >= 0


@kernel
def new_node(m: Machine, symbol: int, parent: int, group: int) -> int:
    """A node with no box and no production yet; or address 0, and the edit fails."""
    depth = whole(m, parent + at.DEPTH) + 1 if parent else 1
    if depth > codes.MOST_DEPTH or whole(m, at.NODES) >= codes.MOST_NODES:
        fail(m, codes.TOO_DEEP if depth > codes.MOST_DEPTH else codes.TOO_LARGE)
        return 0
    node = allocate(m, m.symbols[symbol].cells)
    if node:
        # An undone edit frees the block, so these need no journal.
        m.wholes[node + at.SYMBOL] = symbol
        m.wholes[node + at.PRODUCTION] = -1
        m.wholes[node + at.LINE] = -1
        m.wholes[node + at.PARENT] = parent
        m.wholes[node + at.DEPTH] = depth
        m.wholes[node + at.GROUP] = group
        m.wholes[node + at.PLACE] = length_of(m, roster(symbol))
        append(m, roster(symbol), node)
        add_whole(m, at.NODES, 1)
        note_fresh(m, node, -1, 0)
    return node


@kernel
def touch(m: Machine, terminal: int) -> None:
    """Note that a terminal's evidence is out of date."""
    if m.state.sees and not whole(m, terminal + at.IS_TOUCHED):
        set_whole(m, terminal + at.IS_TOUCHED, 1)
        set_whole(m, terminal + at.NEXT_TOUCHED, whole(m, at.TOUCHED))
        set_whole(m, at.TOUCHED, terminal)


@kernel
def schedule(m: Machine, node: int, changed: int) -> None:
    """Put a node on the agenda. The masks are all zero between edits, so they need no journal."""
    pending = whole(m, node + at.PENDING)
    if not pending:
        m.agenda[m.state.agenda_length] = node
        m.state.agenda_length += 1
    m.wholes[node + at.PENDING] = pending | changed | codes.SCHEDULED_BIT


@kernel
def schedule_range(
    m: Machine, node: int, changed: int, rows: tuple[int, int, int], columns: tuple[int, int, int]
) -> None:
    """Note that lines changed only where two indices (a count's line, from, to) are in range."""
    state = m.state
    if not state.focus_node:
        state.focus_node = node
        state.row_focus, state.row_from, state.row_to = rows
        state.column_focus, state.column_from, state.column_to = columns
    if (
        state.focus_node == node
        and (state.row_focus, state.row_from, state.row_to) == rows
        and (state.column_focus, state.column_from, state.column_to) == columns
    ):
        state.focused |= changed
        changed = 0
    schedule(m, node, changed)


@kernel
def schedule_item(m: Machine, node: int, line: Record, number: int) -> None:
    if not line.axes:
        schedule(m, node, line.bit)
        return
    row, column = divmod(number, shape_of(m, node, line)[1])
    first = max(row - 1, 0) if line.kind == codes.SPLIT else row  # a start is also an end
    schedule_range(
        m, node, line.bit, (line.row_count, first, row + 1), (line.column_count, column, column + 1)
    )
