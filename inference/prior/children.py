"""Making, moving and dropping one child of a node."""

import math

from inference import codes
from inference import offsets as at
from inference.machine import Machine
from inference.prior.dropping import drop_item
from inference.prior.evaluation import output
from inference.tables import Record
from inference.word.geometry import box_at, candidate_box
from inference.word.items import item_at
from inference.word.ledger import observe
from inference.word.memory import fail, real, set_real, set_whole, whole
from inference.word.nodes import new_node, schedule, touch
from recognizers.geometry import Box, extent, overlap
from recognizers.jit import kernel

_ROUNDING = 1e-12  # a shift changes a width by this share of it
_PINNED = 100.0
_FIRST_ARGUMENT = 5  # after the condition and the box


@kernel
def update_child(
    m: Machine, node: int, line: Record, number: int, row: int, column: int, order_bit: int
) -> None:
    if not output(m, line, 0):
        drop_item(m, node, line, number)
        return
    box = output(m, line, 1), output(m, line, 2), output(m, line, 3), output(m, line, 4)
    if not (0 < extent(box, 0) < math.inf and 0 < extent(box, 1) < math.inf):
        fail(m, codes.NO_AREA)
        return
    item = item_at(m, node, line, number)
    child, changed = whole(m, item), order_bit
    if not child:
        child = new_node(m, line.symbol, node, node + line.group if line.axes else whole(m, node + at.GROUP))
        if not child:
            return
        set_whole(m, item, child)
        m.wholes[child + at.ROW], m.wholes[child + at.COLUMN] = row, column
        changed = codes.EVERYTHING
    if whole(m, child + at.LINE) != line.number:
        set_whole(m, child + at.LINE, line.number)
        changed |= codes.ORDER_BIT
    is_terminal = m.symbols[line.symbol].terminal >= 0
    if is_terminal and m.state.is_observing:
        _observe_terminal(m, child, box)
    changed |= _set_box(m, child, box)
    for cell in range(line.parameter_cells):
        argument = output(m, line, _FIRST_ARGUMENT + cell)
        if not abs(argument) < math.inf:
            fail(m, codes.BAD_NUMBER)
        if argument != real(m, child + at.BODY + cell):
            set_real(m, child + at.BODY + cell, argument)
            changed |= 1 << min(codes.FIRST_FREE_BIT + cell, codes.LAST_BIT)
    if changed and is_terminal:
        touch(m, child)
    elif changed:
        schedule(m, child, changed)


@kernel
def _set_box(m: Machine, node: int, box: Box) -> int:
    old, changed = box_at(m, node + at.LEFT), 0
    for edge in range(4):
        if box[edge] != old[edge]:
            set_real(m, node + at.LEFT + edge, box[edge])
            changed |= codes.LEFT_BIT << edge
    for axis in range(2):
        if abs(extent(box, axis) - extent(old, axis)) > _ROUNDING * extent(box, axis):
            changed |= codes.WIDTH_BIT << axis
    return changed


@kernel
def anchor_of(m: Machine, terminal: int) -> tuple[Box, float]:
    """Where a fit should keep a terminal, and the evidence at stake; none if it may go anywhere."""
    painted, match = box_at(m, terminal + at.PAINTED_BOX), whole(m, terminal + at.MATCH) - 1
    if m.state.is_sliding and terminal != m.state.pulled:
        return painted, 0.0
    if m.state.is_pinning:
        return painted, _PINNED * max(real(m, terminal + at.KEPT_EVIDENCE), 0.0)
    if match >= 0:
        wanted = candidate_box(m, match)
        if terminal == m.state.pulled or terminal == m.state.relief or overlap(painted, wanted) > 0.3:
            return wanted, max(m.candidates[match].evidence, 1.0)
    return painted, max(real(m, terminal + at.KEPT_EVIDENCE), 0.0) / 4


@kernel
def _observe_terminal(m: Machine, terminal: int, box: Box) -> None:
    wanted, evidence = anchor_of(m, terminal)
    if evidence:
        for edge in range(4):
            # An edge that is off by a tenth of the size loses about a tenth of the evidence.
            precision = 20 * evidence / extent(wanted, edge % 2) ** 2
            observe(m, terminal + at.LEFT + edge, box[edge], wanted[edge], precision, -math.inf, math.inf)
